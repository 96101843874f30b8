package format

import (
	"bytes"
	"iter"
	"net/netip"
	"slices"

	"github.com/hostsfile/hostsfile/internal/syntax"
)

// Text returns the owner's lines: those of its blocks, and then those that it adopts,
// without duplicates. The result may contain padding and CRLF line endings, and may share
// memory with the file. Use Lines, CutLine or Normalize to read it.
func (l Layout) Text() []byte {
	own := l.blockText()
	if len(l.adopted) == 0 {
		return own
	}
	adopted := l.adoptedText()
	if len(own) == 0 {
		return adopted
	}
	// An adopted name keeps its spelling, because glibc treats "db" and "db." as
	// different names, and musl does the same for "db" and "DB".
	isDuplicate := syntax.NamesIn(own, (*syntax.Line).IsEnabled).Picker(syntax.SamePair)
	seen := map[string]bool{}
	addOtherLines(seen, own)
	text := make([]byte, 0, len(own)+len(adopted)+len("\n"))
	text = append(text, own...)
	return appendNewLines(text, adopted, seen, isDuplicate, nil)
}

// Omitting returns l, extended so that Text leaves out the names that are adopted by name
// and that omit selects.
func (l Layout) Omitting(omit syntax.Picker) Layout {
	l.omit = l.omit.Or(omit)
	return l
}

// blockText returns the lines of the owner's blocks.
//
// If a crash has left several blocks, a name's IPv4 addresses all come from one of them,
// and likewise its IPv6 addresses. That is the first block in which the name is enabled,
// since resolvers find that one, or else the first in which it is disabled.
func (l Layout) blockText() (text []byte) {
	blocks := slices.DeleteFunc(slices.Clone(l.own), func(p Piece) bool { return p.Kind != Block })
	if len(blocks) == 1 {
		return l.data[blocks[0].Body:blocks[0].Tail]
	}
	names := syntax.NewNameSet(l.data)
	for _, state := range []func(*syntax.Line) bool{(*syntax.Line).IsEnabled, (*syntax.Line).IsDisabled} {
		for _, b := range blocks {
			names.Include(b.Body, b.Tail, state)
		}
	}
	seen := map[string]bool{}
	for _, b := range blocks {
		isElsewhere := func(addr netip.Addr, name []byte) bool {
			off := names.Start(names.First(syntax.SameFamily, addr, name))
			return off < b.Body || off >= b.Tail
		}
		text = appendNewLines(text, l.data[b.Body:b.Tail], seen, isElsewhere, isElsewhere)
		addOtherLines(seen, l.data[b.Body:b.Tail])
	}
	return text
}

// appendNewLines appends the lines of more to text. It leaves out the lines in seen, the
// enabled names that drop selects, and the disabled names that dropOff selects.
func appendNewLines(text, more []byte, seen map[string]bool, drop, dropOff syntax.Picker) []byte {
	for l := range Lines(more) {
		pick := drop
		if l.Off {
			pick = dropOff
		}
		longer := append(text, l.Raw[:l.Offset(l.Text)]...)
		longer, all := l.AppendWithout(longer, pick)
		if !all && !seen[string(l.Raw)] {
			text = append(longer, '\n')
		}
	}
	return text
}

// addOtherLines adds to set the lines of text that are not enabled entries.
func addOtherLines(set map[string]bool, text []byte) {
	for l := range Lines(text) {
		if !l.IsEnabled() {
			set[string(l.Raw)] = true
		}
	}
}

// adoptedText returns the adopted lines, without the adopted names that l.omit selects. For a
// line that is adopted in part, it has the address and the adopted names.
func (l Layout) adoptedText() []byte {
	size := 0
	for _, c := range l.adopted {
		size += c.stop - c.start
	}
	text := make([]byte, 0, size)
	var partial []byte
	for i, c := range l.adopted {
		taken := l.data[c.start:c.stop]
		switch {
		case !c.byName:
			text = append(text, taken...)
		case !c.isName:
			text = appendAdoptedNames(text, taken, l.omit, l.runAt(c.start).stop > c.start)
		default:
			if len(partial) == 0 {
				var line syntax.Line
				line.Scan(l.data[c.line:c.start])
				partial = append(partial, line.Prefix()...)
				partial = append(partial, line.Words[0]...)
				partial = append(partial, '\t')
			}
			partial = append(partial, syntax.TrimLeft(syntax.TrimRight(taken))...)
			partial = append(partial, ' ')
			if i+1 == len(l.adopted) || l.adopted[i+1].line != c.line {
				text = appendAdoptedNames(text, partial, l.omit, false)
				partial = partial[:0]
			}
		}
	}
	return text
}

// appendAdoptedNames appends entries to text, without the names that omit selects. Unless
// the entries are stranded, each comment gets a line of its own, because it may be the tag
// of a tool that deletes every line with that tag.
func appendAdoptedNames(text, entries []byte, omit syntax.Picker, stranded bool) []byte {
	for _, l := range syntax.Lines(entries) {
		longer := text
		if comment := syntax.TrimLeft(l.Comment()); len(comment) > 0 && !stranded {
			if IsOurs(comment) || bytes.HasPrefix(comment, []byte(syntax.OffMark)) {
				longer = append(longer, '#') // so that it stays a plain comment
			}
			longer = append(longer, comment...)
			longer = append(longer, '\n')
			l.Text = l.Text[:len(l.Text)-len(l.Rest)]
		}
		longer = append(longer, l.Prefix()...)
		longer, all := l.AppendWithout(longer, omit)
		if !all {
			text = append(longer, '\n')
		}
	}
	return text
}

// CutLine returns the first line of a block's text that is not padding, without trailing white
// space and its ending, and the text after it. If there is no such line, it returns nil.
func CutLine(text []byte) (line, rest []byte) {
	for len(text) > 0 {
		n := LineStop(text, 0)
		line, text = text[:n], text[n:]
		if !isPadding(line) {
			return syntax.TrimRight(line), text
		}
	}
	return nil, nil
}

// Lines scans each line that CutLine finds in text.
func Lines(text []byte) iter.Seq[*syntax.Line] {
	return func(yield func(*syntax.Line) bool) {
		var l syntax.Line
		for raw, rest := CutLine(text); raw != nil; raw, rest = CutLine(rest) {
			l.Scan(raw)
			if !yield(&l) {
				return
			}
		}
	}
}

// Normalize returns a copy of a block's text with no padding, and with lines that end in LF.
func Normalize(text []byte) []byte {
	out := make([]byte, 0, len(text)+sectorSize) // room for a callback to append a line
	for line, rest := CutLine(text); line != nil; line, rest = CutLine(rest) {
		out = append(out, line...)
		out = append(out, '\n')
	}
	return out
}
