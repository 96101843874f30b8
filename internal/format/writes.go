package format

import (
	"bytes"
	"slices"

	"github.com/hostsfile/hostsfile/internal/patch"
)

// This file has every write that a plan in place can make.
//
// A disk writes a sector whole, but promises no order among sectors until the
// next sync. So a crash can leave any mix of old and new sectors of one step,
// and a reader that takes no lock can see such a mix too. Each operation here
// says why its mixes are harmless, and checks what that relies on. None changes
// a foreign byte, or the newline in front of one.

const (
	sectorSize = 512                         // the least that a disk writes whole
	minFree    = len(freeText) + len("\r\n") // the shortest free line
)

// A planError describes a condition that a write relies on and that did not hold.
// The planner panics with it, and InPlace recovers it.
type planError string

// require abandons the plan unless ok is true.
func require(ok bool, condition string) {
	if !ok {
		panic(planError(condition))
	}
}

// writeFree lays out anew the free space or blanks at off, or appends some, as stretches
// of the given sizes that each start a line. However free lines tear, they have
// no text that could resolve or be a marker.
func (p *planner) writeFree(off int, sizes ...int) {
	text := p.freeLines(sizes...)
	require(off == len(p.Data) && !unterminated(p.Data) || p.isFree(off, off+len(text)), "free lines go over free lines, or at the end")
	p.Write(off, text)
}

// cutFree cuts off the free space at the end of the file, if there is any.
func (p *planner) cutFree() {
	if n := len(p.free) - 1; n >= 0 && p.free[n].Stop == len(p.Data) && p.free[n].bare() {
		require(p.isFree(p.free[n].Start, len(p.Data)), "only free lines are cut off")
		p.Truncate(p.free[n].Start)
		p.free = p.free[:n]
	}
}

// terminate ends the last line, in a step of its own so that nothing joins it.
func (p *planner) terminate() {
	if unterminated(p.Data) {
		p.bySector(len(p.Data), []byte(p.eol), false)
		p.rescan()
	}
}

// writeMarker writes a marker over the free line at off. If that spans two
// sectors, its head comes last. Until then the line is a plain comment, whereas
// the head alone could be the marker of an owner with a shorter name.
func (p *planner) writeMarker(off int, marker []byte) {
	stop := LineStop(p.Data, off)
	require(p.isFree(off, stop) && stop-off >= len(marker), "a marker goes over one free line")
	p.bySector(off, marker, true)
}

// eraseMarker turns the owner's marker at off, and any blanks from there to
// stop, into one free line. Its head goes first, for the same reason.
func (p *planner) eraseMarker(off, stop int) {
	require(p.isMarker(off, Begin) || p.isMarker(off, End), "only the owner's markers are erased")
	require(len(bytes.TrimLeft(p.Data[LineStop(p.Data, off):stop], " \n")) == 0, "only blanks go with a marker")
	require(stop-off >= len(freeText)+len(p.eol), "a marker is long enough to become a free line")
	p.bySector(off, fillLine(freeText, stop-off, p.eol), false)
}

// turnMarker makes an End of an orphan Begin. Half done, it is no Begin either.
func (p *planner) turnMarker(m Piece) {
	require(p.isMarker(m.Start, Begin), "only the owner's Begin is turned")
	p.bySector(m.Start, fillLine(endPrefix+p.owner, m.Stop-m.Start, p.eol), false)
}

// writeBody overwrites all that lies between the markers of b. Both are synced
// by now, so whatever a crash leaves between them is the owner's to replace.
//
// The markers, and the newline before them, are written again as they are. If
// another program rewrites the file in that instant, and our write lands in the
// wrong place, the lines are then still a block, which the next update clears.
func (p *planner) writeBody(b Piece, text []byte) {
	require(p.isMarker(b.Start, Begin) && p.isMarker(b.Tail, End), "a body goes between the owner's markers")
	require(len(text) == b.Tail-b.Body && !unterminated(text), "a body fills its block with whole lines")
	require(len(p.exposed(b, text)) == 0, "no line across a boundary is overwritten")
	if !bytes.Equal(text, p.Data[b.Body:b.Tail]) {
		p.Do(patch.Step{Off: b.Body, Size: len(text), New: text, Lead: b.Body - max(b.Start-1, 0), Trail: LineStop(p.Data, b.Tail) - b.Tail})
	}
}

// A span is text on one line: all of it, or if isName, one of its names.
type span struct {
	start, stop int
	isName      bool
}

// blank overwrites spans with blanks. One that crosses a sector boundary could
// tear into another name or address, so it takes three steps. The first byte
// switches it off: a line becomes a comment, and a name one that nobody has.
//
//	10.0.0.1 etcd-|10  ->  #0.0.0.1 etcd-|10  ->  #0.0.0.1 etcd-|__  ->  blanks
func (p *planner) blank(spans []span) {
	for i, s := range spans { // blanks at either end can stay as they are
		text := trimRight(p.Data[s.start:s.stop])
		spans[i].start, spans[i].stop = s.start+len(text)-len(bytes.TrimLeft(text, Blanks)), s.start+len(text)
		require(bytes.IndexByte(text, '\n') < 0, "no newline is blanked")
	}
	p.Steps = slices.Grow(p.Steps, 3*len(spans))
	for step := range 3 {
		first := len(p.Steps)
		for _, s := range spans {
			switch boundary := min(sectorStart(s.start)+sectorSize, s.stop); {
			case step == 0 && boundary < s.stop && s.isName:
				p.Write(s.start, []byte("!"))
			case step == 0 && boundary < s.stop:
				p.Write(s.start, []byte("#"))
			case step == 1:
				p.Write(boundary, fillLine("", s.stop-boundary, ""))
			case step == 0 || boundary < s.stop:
				p.Write(s.start, fillLine("", boundary-s.start, ""))
			}
		}
		p.Join(first)
	}
}

// bySector writes text as one step for each sector, so that no step can tear.
func (p *planner) bySector(off int, text []byte, backward bool) {
	n := sectorSize - off%sectorSize
	switch {
	case len(text) <= n:
		p.Write(off, text)
	case backward:
		p.bySector(off+n, text[n:], backward)
		p.Write(off, text[:n])
	default:
		p.Write(off, text[:n])
		p.bySector(off+n, text[n:], backward)
	}
}

// isMarker reports whether the line from off on is a marker of the owner.
func (p *planner) isMarker(off int, kind Kind) bool {
	m := find(p.Data[off:LineStop(p.Data, off)], 0)
	return m.Kind == kind && string(m.Owner) == p.owner
}

// isFree reports whether only whole free lines, or blanked ones, lie from off to stop.
func (p *planner) isFree(off, stop int) bool {
	if stop > len(p.Data) {
		return false
	}
	for line := range bytes.Lines(p.Data[off:stop]) {
		if f := find(line, 0); len(trimRight(line)) > 0 && (f.Kind != Free || !f.bare()) {
			return false
		}
	}
	return !unterminated(p.Data[:off]) && LineStop(p.Data, stop-1) == stop
}

// freeLines returns free lines in stretches of the given sizes. They are as wide
// as a Begin, so that the first can become one; the last takes up the remainder.
func (p *planner) freeLines(sizes ...int) (text []byte) {
	width := len(p.beginMarker())
	for _, size := range sizes {
		if n := max(size-minFree, 0) / width; size > 0 {
			text = slices.Grow(text, size)
			for line := fillLine(freeText, width, p.eol); n > 0; n, size = n-1, size-width {
				text = append(text, line...)
			}
			text = append(text, fillLine(freeText, size, p.eol)...)
		}
	}
	return text
}

// fillLine pads text with spaces to size bytes, counting eol.
func fillLine(text string, size int, eol string) []byte {
	require(len(text)+len(eol) <= size, "a line has room for its text")
	line := bytes.Repeat([]byte(" "), size)
	copy(line[size-len(eol):], eol)
	copy(line, text)
	return line
}
