// Package syntax reads single lines of a hosts file as resolvers do, and checks,
// compares and indexes the names on them. It knows nothing about blocks.
//
// It works on byte slices and reuses its buffers, because a file can be a blocklist
// of a million lines.
package syntax

import (
	"bytes"
	"iter"
	"net/netip"
)

const (
	Blanks = " \t\r\v\f"    // the characters other than LF that resolvers treat as white space
	BOM    = "\xef\xbb\xbf" // the byte order mark of UTF-8

	// OffMark starts a disabled entry. It is not a plain "#", so that enabling a
	// block does not also enable the entries that a person has commented out.
	OffMark = "#off "

	// SplitNote starts the comment that lists the original names of a disabled entry that
	// was split from a longer one. An entry's own comment is written after a space instead.
	SplitNote = "\t# split from: "

	MaxLine  = 511 // bytes in a line, with its ending: musl reads any more as a new line
	MaxNames = 9   // names on a line: Windows ignores the tenth
)

// Text is a string or a byte slice.
type Text interface{ string | []byte }

// A Picker reports whether to select one name of an entry.
type Picker func(addr netip.Addr, name []byte) bool

// Every is the Picker that selects every name.
func Every(netip.Addr, []byte) bool { return true }

// Nothing is the Picker that selects no name.
func Nothing(netip.Addr, []byte) bool { return false }

// Or returns a Picker for the names that p or q selects. Each may be nil.
func (p Picker) Or(q Picker) Picker {
	if p == nil {
		return q
	}
	if q == nil {
		return p
	}
	return func(addr netip.Addr, name []byte) bool { return p(addr, name) || q(addr, name) }
}

// A Line is the result of scanning one line. Its slices point into that line, and the
// next scan overwrites Words.
//
//	#off 192.0.2.1 db db2 # note
//	     [ Words        ][ Rest ]
//	     [ Text                 ]
type Line struct {
	Raw   []byte   // the whole line
	Text  []byte   // without a byte order mark, OffMark and trailing white space
	Off   bool     // whether the line starts with OffMark, and so is a comment to resolvers
	Words [][]byte // the words of Text that come before any comment
	Rest  []byte   // the text after the last word

	addrs addrParser
}

// Scan sets l to raw, which is one line with or without its ending.
func (l *Line) Scan(raw []byte) {
	l.Raw = raw
	l.Text = bytes.TrimPrefix(raw, []byte(BOM))
	l.Text, l.Off = bytes.CutPrefix(l.Text, []byte(OffMark))
	l.Text = TrimRight(l.Text)
	l.Words = l.Words[:0]
	l.Rest = l.Text
	for word, rest := cutWord(l.Rest); len(word) > 0; word, rest = cutWord(rest) {
		l.Words = append(l.Words, word)
		l.Rest = rest
	}
}

// Lines scans each line of text, and yields its offset too.
func Lines(text []byte) iter.Seq2[int, *Line] {
	return func(yield func(int, *Line) bool) {
		var l Line
		off := 0
		for raw := range bytes.Lines(text) {
			l.Scan(raw)
			if !yield(off, &l) {
				return
			}
			off += len(raw)
		}
	}
}

// cutWord returns the first word of text, and the text after it. The word is empty
// if a comment or the end of text comes first.
func cutWord(text []byte) (word, rest []byte) {
	text = TrimLeft(text)
	n := 0
	for n < len(text) && text[n] != '#' && !IsBlank(text[n]) {
		n++
	}
	return text[:n], text[n:]
}

// Offset returns the position in l.Raw of part, which is one of l's slices.
func (l *Line) Offset(part []byte) int { return cap(l.Raw) - cap(part) }

// Addr returns the address of an entry, enabled or not. For any other line, it
// returns the zero Addr.
func (l *Line) Addr() netip.Addr {
	if len(l.Words) < 2 {
		return netip.Addr{}
	}
	return l.addrs.parse(l.Words[0])
}

// Names returns the names of an entry, enabled or not. For any other line, it returns nil.
func (l *Line) Names() [][]byte {
	if !l.Addr().IsValid() {
		return nil
	}
	return l.Words[1:]
}

// IsEntry reports whether l is an entry, enabled or not.
func (l *Line) IsEntry() bool { return l.Addr().IsValid() }

// IsEnabled reports whether l is an entry that resolvers read.
func (l *Line) IsEnabled() bool { return !l.Off && l.IsEntry() }

// IsDisabled reports whether l has the form of a disabled entry.
func (l *Line) IsDisabled() bool { return l.Off && l.IsEntry() }

// Prefix returns OffMark if l starts with it, and otherwise "".
func (l *Line) Prefix() string {
	if l.Off {
		return OffMark
	}
	return ""
}

// Comment returns l's comment with the white space before it, unless that is a SplitNote.
func (l *Line) Comment() []byte {
	if bytes.HasPrefix(l.Rest, []byte(SplitNote)) {
		return nil
	}
	return l.Rest
}

// Count returns the number of l's names that pick selects.
func (l *Line) Count(pick Picker) (n int) {
	addr := l.Addr()
	for _, name := range l.Names() {
		if pick(addr, name) {
			n++
		}
	}
	return n
}

// Cut calls remove for each name that pick selects, with the range of l.Raw that holds the
// name and the white space to remove with it. It reports whether it selected every name.
//
//	192.0.2.1 [a ]b[ c] # note
func (l *Line) Cut(pick Picker, remove func(start, stop int)) (all bool) {
	addr := l.Addr()
	kept := false
	for i, name := range l.Names() {
		start := l.Offset(name)
		stop := start + len(name)
		after := l.Raw[stop : l.Offset(l.Text)+len(l.Text)]
		switch {
		case pick == nil || !pick(addr, name):
			kept = true
			continue
		case !kept:
			stop = l.Offset(TrimLeft(after))
		case !bytes.HasPrefix(after, []byte("#")): // some resolvers would read "b#note" as a name
			start = l.Offset(l.Words[i]) + len(l.Words[i])
		}
		remove(start, stop)
	}
	return addr.IsValid() && !kept
}

// AppendWithout appends l.Text to text, without the names that pick selects. The other
// names, their spacing and any comment are kept. It reports whether it dropped every name.
func (l *Line) AppendWithout(text []byte, pick Picker) (_ []byte, all bool) {
	off := l.Offset(l.Text)
	end := off + len(l.Text)
	all = l.Cut(pick, func(start, stop int) {
		text = append(text, l.Raw[off:start]...)
		off = stop
	})
	return append(text, l.Raw[off:end]...), all
}

// An addrParser remembers the last address, because the lines of a blocklist share one,
// and parsing it again would allocate a string.
type addrParser struct {
	text string
	addr netip.Addr
}

// parse returns the address in word, or the zero Addr.
func (p *addrParser) parse(word []byte) netip.Addr {
	if string(word) != p.text {
		p.text = string(word)
		p.addr, _ = netip.ParseAddr(p.text)
	}
	return p.addr
}

// IsBlank reports whether c is one of Blanks, or LF.
func IsBlank(c byte) bool { return c == ' ' || '\t' <= c && c <= '\r' }

// TrimRight removes trailing white space and the line ending. It runs several times
// for each line of a block, and bytes.TrimRight is much slower.
func TrimRight(line []byte) []byte {
	for len(line) > 0 && IsBlank(line[len(line)-1]) {
		line = line[:len(line)-1]
	}
	return line
}

// TrimLeft removes leading white space.
func TrimLeft(line []byte) []byte {
	n := 0
	for n < len(line) && IsBlank(line[n]) {
		n++
	}
	return line[n:]
}
