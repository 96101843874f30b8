package body

import (
	"bytes"
	"net/netip"
	"slices"

	"github.com/hostsfile/hostsfile/internal/format"
	"github.com/hostsfile/hostsfile/internal/syntax"
)

// If only some names of a line are disabled, the line is split in two. The second part
// has a note of the original names, so that the parts can be joined again in that order:
//
//	192.0.2.1 box.test # the comment
//	#off 192.0.2.1 box<tab># split from: box.test box

// Disable disables the selected names in a block.
func Disable(text []byte, selected syntax.Picker) []byte { return switchTo(text, selected, true) }

// Enable enables the selected names in a block.
func Enable(text []byte, selected syntax.Picker) []byte { return switchTo(text, selected, false) }

func switchTo(text []byte, selected syntax.Picker, off bool) []byte {
	var l, part syntax.Line
	var lineWasOff bool // a copy of l.Off, which appendSplit changes
	wasOff := func(name []byte) bool { return lineWasOff || contains(part.Words, name) }
	switches := func(addr netip.Addr, name []byte) bool { return wasOff(name) != off && selected(addr, name) }
	endsOff := func(addr netip.Addr, name []byte) bool { return wasOff(name) != switches(addr, name) }

	out := make([]byte, 0, len(text)+syntax.MaxLine+len(syntax.OffMark)*bytes.Count(text, []byte("\n")))
	for raw, rest := format.CutLine(text); raw != nil; raw, rest = format.CutLine(rest) {
		l.Scan(raw)
		lineWasOff = l.Off
		rest = scanPart(&part, &l, rest)
		if l.Count(switches)+part.Count(switches) == 0 {
			out = appendLine(out, &l)
			if part.Raw != nil {
				out = appendLine(out, &part)
			}
			continue
		}
		if part.Raw != nil {
			join(&l, &part)
		}
		out = appendSplit(out, &l, endsOff)
	}
	return out
}

// scanPart sets part to the first line of text if that was split from l, and otherwise
// to no line. It returns the text after part.
func scanPart(part, l *syntax.Line, text []byte) []byte {
	raw, rest := format.CutLine(text)
	if len(raw) <= maxText && bytes.Contains(raw, []byte(syntax.SplitNote)) {
		part.Scan(raw)
		note, hasNote := bytes.CutPrefix(part.Rest, []byte(syntax.SplitNote))
		original := bytes.Fields(note)
		isNew := func(_ netip.Addr, name []byte) bool { return !contains(original, name) }
		if hasNote && part.IsDisabled() && part.Addr() == l.Addr() && l.Count(isNew)+part.Count(isNew) == 0 {
			return rest
		}
	}
	part.Scan(nil)
	return text
}

// join gives l the names of part too, in their original order.
func join(l, part *syntax.Line) {
	deleted := func(name []byte) bool { return !contains(l.Words, name) && !contains(part.Words, name) }
	original := bytes.Fields(part.Rest[len(syntax.SplitNote):])
	names := slices.DeleteFunc(original, deleted)
	head := l.Raw[:l.Offset(l.Words[1])]
	l.Scan(slices.Concat(head, bytes.Join(names, []byte(" ")), l.Comment()))
}

// appendSplit appends l with the names that isOff selects disabled, and the others enabled.
func appendSplit(out []byte, l *syntax.Line, isOff syntax.Picker) []byte {
	bare := l.Text[:len(l.Text)-len(l.Rest)]
	l.Text = l.Text[:len(bare)+len(l.Comment())] // without an old note
	count := l.Count(isOff)
	l.Off = count == len(l.Names())
	if l.Off || count == 0 {
		return appendWithout(out, l, nil)
	}
	out = appendWithout(out, l, isOff)

	isOn := func(addr netip.Addr, name []byte) bool { return !isOff(addr, name) }
	note := slices.Concat([]byte(syntax.SplitNote), bytes.Join(l.Names(), []byte(" ")))
	l.Off = true
	commented := l.Text
	l.Text = bare
	part := appendWithout(nil, l, isOn)
	newline := len(part) - 1
	if newline+len(note) <= maxText {
		return append(out, slices.Insert(part, newline, note...)...)
	}
	l.Text = commented // without a note the parts are never joined, so each needs the comment
	return appendWithout(out, l, isOn)
}

func contains(names [][]byte, name []byte) bool {
	return slices.ContainsFunc(names, func(other []byte) bool { return bytes.Equal(other, name) })
}
