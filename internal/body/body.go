// Package body edits the lines between a block's markers.
//
// Its functions take a block's text, which may have padding and any line endings, and
// return new text whose lines end in LF. They keep the spacing and comments of every
// line that they do not need to change.
package body

import (
	"bytes"

	"github.com/hostsfile/hostsfile/internal/format"
	"github.com/hostsfile/hostsfile/internal/syntax"
)

// Delete removes the selected names from a block, including from disabled entries.
// If that removes the last entry, it returns no text, so that comments do not keep
// the block alive.
func Delete(text []byte, selected syntax.Picker) []byte {
	out := make([]byte, 0, len(text)+syntax.MaxLine)
	deleted, hasEntry := false, false
	for l := range format.Lines(text) {
		count := l.Count(selected)
		deleted = deleted || count > 0
		hasEntry = hasEntry || count < len(l.Names())
		if count == 0 {
			out = appendLine(out, l)
		} else if count < len(l.Names()) {
			out = appendWithout(out, l, selected)
		}
	}
	if deleted && !hasEntry {
		return nil
	}
	return out
}

// KeepDisabled returns lines, the new entries of a block, together with the disabled
// entries in old, the block's current text. Each of those keeps its position among
// the entries. As in Add, it loses the names that lines has in the same address family.
func KeepDisabled(old, lines []byte) []byte {
	if !bytes.Contains(old, []byte(syntax.OffMark)) {
		return lines
	}
	enabled := syntax.NamesIn(lines, (*syntax.Line).IsEnabled).Picker(syntax.SameFamily)
	out := make([]byte, 0, len(lines)+syntax.MaxLine)
	for l := range format.Lines(old) {
		if l.IsDisabled() {
			out = appendWithout(out, l, enabled)
		} else if l.IsEntry() {
			n := format.LineStop(lines, 0)
			out = append(out, lines[:n]...)
			lines = lines[n:]
		}
	}
	return append(out, lines...)
}

// appendLine appends l as it is.
func appendLine(out []byte, l *syntax.Line) []byte {
	out = append(out, syntax.TrimRight(l.Raw)...)
	return append(out, '\n')
}

// appendWithout appends the entry l, without the names that drop selects. If that is all of
// them, it appends nothing. If the line is too long, it is wrapped as AppendEntry does.
func appendWithout(out []byte, l *syntax.Line, drop syntax.Picker) []byte {
	mark := l.Prefix()
	start := len(out)
	out = append(out, mark...)
	out, all := l.AppendWithout(out, drop)
	switch {
	case all:
		return out[:start]
	case len(out)-start > maxText:
		var long syntax.Line
		long.Scan(bytes.Clone(out[start:]))
		head := mark + l.Addr().Unmap().String() + "\t"
		return AppendEntry(out[:start], []byte(head), long.Names(), spaced(long.Comment()))
	}
	return append(out, '\n')
}
