package format

import (
	"bytes"
	"iter"
	"net/netip"
	"slices"
)

// Text returns the owner's lines: those of its blocks, and then those that it adopts,
// without duplicates. It leaves out each name that is adopted by name and that omit, which
// may be nil, selects. The result may contain padding and CRLF line endings, and may share
// memory with the file. Use Lines or Normalize to read it.
func (l Layout) Text(omit func(addr netip.Addr, name []byte) bool) []byte {
	own := l.blockText()
	if len(l.adopted) == 0 {
		return own
	}
	size := len(own) + len("\n")
	for _, c := range l.adopted {
		size += c.stop - c.start
	}
	adopted := l.appendAdopted(make([]byte, 0, size-len(own)), omit)
	if len(own) == 0 {
		return adopted
	}
	// An adopted name keeps its spelling, because glibc treats "db" and "db." as
	// different names, and musl does the same for "db" and "DB".
	names := NamesIn(own)
	isDuplicate := func(addr netip.Addr, name []byte) bool { return names.Has(SamePair, addr, name) }
	text := append(make([]byte, 0, size), own...)
	return appendNewLines(text, adopted, otherLines(own, map[string]bool{}), isDuplicate, nil)
}

// blockText returns the lines of the owner's blocks.
//
// If a crash has left several blocks, a name's IPv4 addresses all come from one of them,
// and likewise its IPv6 addresses. That is the first block in which the name is enabled,
// since resolvers find that one, or else the first in which it is disabled.
func (l Layout) blockText() []byte {
	blocks := slices.DeleteFunc(slices.Clone(l.own), func(p Piece) bool { return p.Kind != Block })
	if len(blocks) == 1 {
		return l.data[blocks[0].Body:blocks[0].Tail]
	}
	enabled, disabled := NewNameSet(l.data), NewNameSet(l.data)
	for _, b := range blocks {
		enabled.Include(b.Body, b.Tail)
		for off := b.Body; off < b.Tail; off = LineStop(l.data, off) {
			if bytes.HasPrefix(l.data[off:], []byte(OffMark)) {
				disabled.Include(off+len(OffMark), LineStop(l.data, off))
			}
		}
	}
	var text []byte
	seen := map[string]bool{}
	for _, b := range blocks {
		isElsewhere := func(addr netip.Addr, name []byte) bool {
			names := enabled
			if !names.Has(SameFamily, addr, name) {
				names = disabled
			}
			off := names.Line(names.First(SameFamily, addr, name))
			return off < b.Body || off >= b.Tail
		}
		body := l.data[b.Body:b.Tail]
		text = appendNewLines(text, body, seen, isElsewhere, isElsewhere)
		otherLines(body, seen)
	}
	return text
}

// Lines yields the lines of a block's text that are not padding, without trailing
// white space and line endings.
func Lines(text []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for line := range bytes.Lines(text) {
			if !isPadding(line) && !yield(trimRight(line)) {
				return
			}
		}
	}
}

// SizeWith returns an upper bound on the size of Lines(text) if each ends in eol.
func SizeWith(text []byte, eol string) int {
	return len(text) + (len(eol)-1)*bytes.Count(text, []byte("\n")) + len(eol)
}

// Normalize returns a copy of a block's text with no padding, and with lines that
// end in eol.
func Normalize(text []byte, eol string) []byte {
	out := make([]byte, 0, SizeWith(text, eol)+sectorSize) // room for a callback to append a line
	for line := range Lines(text) {
		out = append(out, line...)
		out = append(out, eol...)
	}
	return out
}

// appendNewLines appends the lines of more to text. It leaves out the lines in seen, the
// enabled names that drop selects, and the disabled names that dropOff selects.
func appendNewLines(text, more []byte, seen map[string]bool, drop, dropOff picker) []byte {
	for line := range Lines(more) {
		entry, off := bytes.CutPrefix(line, []byte(OffMark))
		longer, pick := text, drop
		if off {
			longer, pick = append(text, OffMark...), dropOff
		}
		longer, all := AppendWithout(longer, entry, pick)
		if !all && !seen[string(line)] {
			text = append(longer, '\n')
		}
	}
	return text
}

// otherLines adds to set the lines of text that are not enabled entries, and returns set.
func otherLines(text []byte, set map[string]bool) map[string]bool {
	var names [][]byte
	for line := range Lines(text) {
		if _, names = ParseLineBytes(line, names); len(names) == 0 {
			set[string(line)] = true
		}
	}
	return set
}
