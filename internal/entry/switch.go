package entry

import (
	"bytes"
	"iter"
	"slices"

	"github.com/hostsfile/hostsfile/internal/format"
)

// If only some names of a line are disabled, the line is split in two. The second part
// has a note of the original names, so that the parts can be joined again in that order:
//
//	192.0.2.1 box.test # the comment
//	#off 192.0.2.1 box<tab># split from: box.test box
//
// An entry's own comment cannot pass for the note, because it follows a space.
const splitNote = "\t# split from: "

// Switch disables the selected names if off is true, and otherwise enables them. An
// empty selection switches every entry.
func (s Selection) Switch(text []byte, eol string, off bool) ([]byte, error) {
	if err := s.checkPatterns(text); err != nil {
		return nil, err
	}
	out := make([]byte, 0, format.SizeWith(text, eol)+MaxLine+len(OffMark)*bytes.Count(text, []byte("\n")))
	var l, part line
	wasOff := func(name []byte) bool { return l.off || contains(part.names, name) }
	isOff := func(name []byte) bool {
		if len(s.args) == 0 || s.has(l.addr, name) {
			return off
		}
		return wasOff(name)
	}
	switches := func(name []byte) bool { return isOff(name) != wasOff(name) }

	for raw, rawPart := range withParts(text) {
		l.parse(raw)
		part.parse(rawPart)
		if rawPart != nil {
			l.join(part)
		}
		if slices.ContainsFunc(l.names, switches) {
			out = l.appendSplit(out, eol, isOff)
			continue
		}
		out = append(out, raw...)
		out = append(out, eol...)
		if rawPart != nil {
			out = append(out, rawPart...)
			out = append(out, eol...)
		}
	}
	return out, nil
}

// withParts yields each line of text together with the part that was split from it,
// which is usually nil.
func withParts(text []byte) iter.Seq2[[]byte, []byte] {
	return func(yield func(raw, part []byte) bool) {
		var held []byte // the previous line, if it has not been yielded
		for raw := range format.Lines(text) {
			var part []byte
			if isPartOf(raw, held) {
				part, raw = raw, nil
			}
			if held != nil && !yield(held, part) {
				return
			}
			held = raw
		}
		if held != nil {
			yield(held, nil)
		}
	}
}

// isPartOf reports whether rawPart was split from the line raw.
func isPartOf(rawPart, raw []byte) bool {
	if len(rawPart) > maxText || !bytes.Contains(rawPart, []byte(splitNote)) {
		return false
	}
	var l, part line
	if !l.parse(raw) || !part.parse(rawPart) || !part.off || l.addr != part.addr {
		return false
	}
	original := part.originalNames()
	isNew := func(name []byte) bool { return !contains(original, name) }
	return l.count(isNew)+part.count(isNew) == 0
}

// originalNames returns the names in l's note, or nil if it has none.
func (l line) originalNames() [][]byte {
	note, ok := bytes.CutPrefix(l.rest(), []byte(splitNote))
	if !ok {
		return nil
	}
	return bytes.Fields(note)
}

// join gives l the names of part too, in their original order.
func (l *line) join(part line) {
	deleted := func(name []byte) bool { return !contains(l.names, name) && !contains(part.names, name) }
	names := slices.DeleteFunc(part.originalNames(), deleted)
	head := l.text[:cap(l.text)-cap(l.names[0])]
	l.text = slices.Concat(head, bytes.Join(names, []byte(" ")), l.comment())
	l.names = names
}

// appendSplit appends l with the names that isOff selects disabled, and the others enabled.
func (l line) appendSplit(out []byte, eol string, isOff nameTest) []byte {
	bare := bytes.TrimSuffix(l.text, l.rest())
	if l.originalNames() != nil {
		l.text = bare
	}
	l.off = l.count(isOff) == len(l.names)
	if l.off {
		return l.append(out, eol)
	}
	out = l.appendWithout(out, eol, isOff)

	start := len(out)
	l.text = bare // the comment stays with the enabled names
	l.off = true
	out = l.appendWithout(out, eol, func(name []byte) bool { return !isOff(name) })
	size := len(out) - len(eol) - start
	if size <= 0 || size+len(splitNote)+joinedSize(l.names) > maxText {
		return out
	}
	note := slices.Concat([]byte(splitNote), bytes.Join(l.names, []byte(" ")))
	return slices.Insert(out, start+size, note...)
}

func contains(names [][]byte, name []byte) bool {
	return slices.ContainsFunc(names, func(other []byte) bool { return bytes.Equal(other, name) })
}
