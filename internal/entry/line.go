package entry

import (
	"bytes"
	"iter"
	"net/netip"

	"github.com/hostsfile/hostsfile/internal/format"
)

// The functions that edit a block take its text, which may contain padding, and
// return new text whose lines end in eol. They keep the spacing and comments of
// every line that they do not need to change. They work on byte slices and reuse
// their buffers, because a block can be a blocklist of a million lines.

// OffMark starts a disabled entry.
const OffMark = format.OffMark

// CutOffMark returns line without any leading byte order mark and OffMark, and
// reports whether it had OffMark.
func CutOffMark[T format.Text](line T) (rest T, off bool) {
	line, _ = cutPrefix(line, format.BOM)
	return cutPrefix(line, OffMark)
}

func cutPrefix[T format.Text](text T, prefix string) (rest T, found bool) {
	if len(text) < len(prefix) || string(text[:len(prefix)]) != prefix {
		return text, false
	}
	return text[len(prefix):], true
}

// All yields each entry in a block's text, and whether it is disabled.
func All(text []byte) iter.Seq2[Entry, bool] {
	return func(yield func(Entry, bool) bool) {
		for raw := range format.Lines(text) {
			line, off := CutOffMark(string(raw))
			addr, names := format.ParseLine(line)
			if names != nil && !yield(Entry{addr.Unmap(), names}, off) {
				return
			}
		}
	}
}

// A line is a line of a block. If it is not an entry, it has no names.
type line struct {
	addr  netip.Addr
	names [][]byte
	off   bool   // whether the entry is disabled
	text  []byte // without OffMark and the line ending
}

// parse sets l to raw, and reports whether that is an entry. It overwrites l.names.
func (l *line) parse(raw []byte) bool {
	l.text, l.off = CutOffMark(raw)
	l.addr, l.names = format.ParseLineBytes(l.text, l.names)
	l.addr = l.addr.Unmap()
	return len(l.names) > 0
}

// rest returns what follows the names of an entry.
func (l line) rest() []byte {
	names, _, _ := bytes.Cut(l.text, []byte("#"))
	return l.text[len(bytes.TrimRight(names, format.Blanks)):]
}

// comment returns the comment of an entry, with the white space before it.
func (l line) comment() []byte {
	if bytes.HasPrefix(l.rest(), []byte(splitNote)) {
		return nil
	}
	return l.rest()
}

// gap returns the white space between the address of an entry and its first name.
func (l line) gap() []byte {
	text, _ := cutPrefix(l.text, format.BOM)
	text = bytes.TrimLeft(text, format.Blanks)
	text = text[bytes.IndexAny(text, format.Blanks):]
	names := bytes.TrimLeft(text, format.Blanks)
	return text[:len(text)-len(names)]
}

// A nameTest reports whether one name of a line is wanted.
type nameTest func(name []byte) bool

// count returns the number of l's names that pass test.
func (l line) count(test nameTest) (n int) {
	for _, name := range l.names {
		if test(name) {
			n++
		}
	}
	return n
}

// append appends l, which is an entry, to out. If l has become too long, it is wrapped.
func (l line) append(out []byte, eol string) []byte {
	return l.appendWithout(out, eol, func([]byte) bool { return false })
}

// appendWithout is like append, but it leaves out the names that drop selects. If
// that is all of them, it appends nothing.
func (l line) appendWithout(out []byte, eol string, drop nameTest) []byte {
	mark := ""
	if l.off {
		mark = OffMark
	}
	start := len(out)
	out = append(out, mark...)
	out, all := format.AppendWithout(out, l.text, func(_ netip.Addr, name []byte) bool { return drop(name) })
	switch {
	case all:
		return out[:start]
	case len(out)-start > maxText:
		var long line
		long.parse(bytes.Clone(out[start:]))
		head := mark + l.addr.String() + "\t"
		return appendWrapped(out[:start], []byte(head), long.names, long.comment(), eol)
	}
	return append(out, eol...)
}

// mayHave returns a function that reports whether a line has a name that passes test.
// It does not parse the address, so the other lines of a large block cost little.
func mayHave(test nameTest) func(raw []byte) bool {
	return func(raw []byte) bool {
		text, _ := CutOffMark(raw)
		return format.AnyName(text, test)
	}
}

func anyLine([]byte) bool { return true }

// rewrite returns a copy of text with room for extra more bytes. It passes each
// entry that wanted selects to edit, which appends the lines that replace it and
// returns true, or returns false to keep the line as it is.
func rewrite(text []byte, eol string, extra int, wanted func(raw []byte) bool, edit func(out []byte, l line) ([]byte, bool)) []byte {
	out := make([]byte, 0, format.SizeWith(text, eol)+extra)
	var l line
	for raw := range format.Lines(text) {
		edited := false
		if wanted(raw) && l.parse(raw) {
			out, edited = edit(out, l)
		}
		if !edited {
			out = append(out, raw...)
			out = append(out, eol...)
		}
	}
	return out
}
