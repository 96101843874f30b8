package format

import "slices"

// This file computes the complete new file, for a rename.

// seat says what the new block replaces in a rename: c.own[home], or the line c.adopted[section]
// that starts an adopted section. Both are nowhere if the block is appended, or is empty.
//
// The order of lines can decide which address a program uses. So that the owner's entries stay
// ahead of later lines, a new block takes the place of the first adopted section or, if there is
// none, of the owner's first orphan or mark.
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
func (c Change) Whole() [][]byte {
	type edit struct {
		span
		with [][]byte
	}
	block := [][]byte{c.beginMarker(), c.Body, c.endMarker()}
	home, section := c.seat()

	edits := make([]edit, 0, len(c.own)+len(c.free)+len(c.adopted))
	eol := []byte(c.eol)
	replace := func(line, start, stop int, with [][]byte) {
		// Keep the line if the next one would otherwise follow a BOM or NULs, or join stranded entries.
		endsRun := c.endsRun(line) && stop < len(c.data)
		if with == nil && (line != start || endsRun) {
			with = [][]byte{eol}
		}
		edits = append(edits, edit{span{start: start, stop: stop}, with})
	}
	for i, p := range c.own {
		var with [][]byte
		switch {
		case i == home:
			with = block
		case !c.isFence(i, home):
		case p.Kind == Block || c.mustTurn(p):
			with = [][]byte{eol, c.endMarker()}
		default:
			continue
		}
		if c.runAt(p.Stop).held && (i == home || !c.isFence(i, home)) {
			with = append(with, []byte(markPrefix+c.owner+BeginSuffix+c.eol))
		}
		replace(p.Line, p.Start, p.Stop, with)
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
	var tail [][]byte
	if c.runAt(len(c.data) - 1).held { // so that a line that is appended later does not join the run
		tail = append(tail, eol)
	}
	if home == nowhere && section == nowhere && len(c.Body) > 0 {
		tail = append(tail, block...)
	}
	if tail != nil && len(parts) > 0 && unterminated(parts[len(parts)-1]) {
		parts = append(parts, eol)
	}
	return append(parts, tail...)
}

// Size returns the number of bytes in parts.
func Size(parts [][]byte) (size int) {
	for _, part := range parts {
		size += len(part)
	}
	return size
}
