package format

import "slices"

// This file computes the complete new file, for a rename.

// seat says what the new block replaces in a rename: c.own[home], or the line c.adopted[section]
// that starts an adopted section. Both are nowhere if the block is appended, or is empty.
//
// The order of lines can decide which address a program uses. So that the owner's entries stay
// ahead of later lines, a new block takes the place of the first adopted section or, if there is
// none, of the owner's first orphan.
func (c Change) seat() (home, section int) {
	home = c.home()
	if home != nowhere || len(c.Body) == 0 {
		return home, nowhere
	}
	section = nowhere
	if len(c.own) == 0 || len(c.fences) == 0 {
		section = slices.IndexFunc(c.adopted, func(t cut) bool { return t.round > 0 })
	}
	if section == nowhere && len(c.own) > 0 {
		return 0, nowhere
	}
	return nowhere, section
}

// Whole returns the complete new file, as parts to be concatenated. The owner's
// block has no padding, and free space is dropped. The parts share memory
// with the old file.
func (c Change) Whole() [][]byte { return c.wholeWith(nil) }

// wholeWith is like Whole, but it puts spare directly after the block.
func (c Change) wholeWith(spare []byte) [][]byte {
	type edit struct {
		span
		with [][]byte
	}
	block := [][]byte{c.beginMarker(), c.Body, c.endMarker(), spare}
	home, section := c.seat()

	edits := make([]edit, 0, len(c.own)+len(c.free)+len(c.adopted))
	replace := func(line, start, stop int, with [][]byte) {
		if with == nil && line != start {
			with = [][]byte{[]byte(c.eol)} // keep the line, or its BOM or NULs would hide the next one
		}
		edits = append(edits, edit{span{start: start, stop: stop}, with})
	}
	for i, p := range c.own {
		switch {
		case i == home:
			replace(p.Line, p.Start, p.Stop, block)
		case !c.isFence(i, home):
			replace(p.Line, p.Start, p.Stop, nil)
		case p.Kind == Block || c.mustTurn(p):
			replace(p.Line, p.Start, p.Stop, [][]byte{c.endMarker()})
		}
	}
	for _, p := range c.free {
		// Free space before an orphan End shows that a crash left it, and that the
		// entries above it are not stranded. So it stays until that owner's next update.
		next := find(c.data[p.Stop:LineStop(c.data, p.Stop)], 0)
		if next.Kind != End || string(next.Owner) == c.owner {
			replace(p.Line, p.Start, p.Stop, nil)
		}
	}
	for i, t := range c.adopted {
		switch {
		case i == section:
			replace(t.line, t.start, t.stop, block)
		case t.isName:
			edits = append(edits, edit{span: t.span})
		default:
			replace(t.line, t.start, t.stop, nil)
		}
	}
	slices.SortFunc(edits, func(a, b edit) int { return a.start - b.start })

	parts := make([][]byte, 0, len(edits)+2*len(block))
	off := 0
	for _, e := range edits {
		parts = append(parts, c.data[off:e.start])
		parts = append(parts, e.with...)
		off = e.stop
	}
	parts = append(parts, c.data[off:])
	parts = slices.DeleteFunc(parts, func(part []byte) bool { return len(part) == 0 })
	placed := home != nowhere || section != nowhere
	if placed || len(c.Body) == 0 {
		return parts
	}
	if len(parts) > 0 && unterminated(parts[len(parts)-1]) {
		parts = append(parts, []byte(c.eol))
	}
	return append(parts, block...)
}
