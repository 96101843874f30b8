package format

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/hostsfile/hostsfile/internal/patch"
)

// This file decides where a block goes when the file is written in place, and
// in which order the writes happen. The writes themselves are in writes.go.
//
// In the pictures, B and E are the owner's markers, "old" and "new" are its
// lines, dots are free lines, underscores are padding and X is a foreign line.
//
// An End is always written before its Begin and erased after it. Older releases
// of etcd-manager delete everything from an unmatched Begin to the end of the
// file.

// A planner holds the steps planned so far, and the layout as of the last
// rescan.
type planner struct {
	patch.Script
	Change
	taken []cut // the text to adopt; foreign lines never move, so its offsets stay valid

	// oldEnd is the size of the file before it grows. A reader that has reached
	// it continues from there, so it is a boundary like those between sectors.
	oldEnd int

	rival int // the offset of the nearest rival below the block, once insert has looked for it
}

// InPlace returns the steps that apply c to a file whose content is disk.
// Normally disk is the content that was surveyed. If it is only the start of that
// content, as when the file is empty, the steps begin by appending the rest.
//
// The error matches ErrNoRoom if the block has no room. Any other error indicates a bug
// in this package. The file is unharmed, since planning writes nothing.
func (c Change) InPlace(disk []byte) (_ patch.Script, err error) {
	defer func() {
		switch failed := recover().(type) {
		case nil:
		case planError:
			err = fmt.Errorf("internal error, so nothing was written: the plan requires that %s", failed)
		default:
			panic(failed)
		}
	}()
	c.pick = nil // so that its memory can be freed
	require(bytes.HasPrefix(c.data, disk), "the file has the surveyed content")
	p, ok := c.planSteps(disk)
	if !ok {
		return c.shift(disk, p.rival)
	}
	require(p.Done(), "the steps lead to the wanted block")
	return p.Script, nil
}

// newPlanner returns a planner for a file whose content is disk, with memory for the file
// to grow by growth bytes. Its first step appends any content that disk lacks.
func (c Change) newPlanner(disk []byte, growth int) *planner {
	p := &planner{Script: patch.NewScript(disk, growth), Change: c, taken: c.adopted}
	p.Write(len(disk), c.data[len(disk):])
	return p
}

// planSteps plans the steps that move no foreign line. It returns false if there are
// none, because the block would have to pass a rival; see order.go.
func (c Change) planSteps(disk []byte) (_ *planner, ok bool) {
	// Reserve memory for the file to grow by a padded body and its markers.
	growth := len(c.Body) + c.room() + maxGap
	if home := c.home(); home != nowhere && c.own[home].Stop == len(c.data) {
		oldBody := c.own[home].Tail - c.own[home].Body
		growth = max(growth-oldBody, 0) + oldBody/8 // the last block does not move, but replaceBody may copy some lines
	}
	p := c.newPlanner(disk, growth+4*sectorSize)
	if c.Done() {
		return p, true
	}
	for _, own := range p.own {
		p.Rely(own.Line, own.Stop)
	}
	if p.mayWriteLastLine() {
		p.terminate()
	}
	if p.runAt(len(c.data) - 1).held { // so that a line that is appended later does not join the run
		p.Write(len(p.Data), []byte(p.eol))
	}
	p.blankAdopted(p.dropped)
	p.clearOrphans()
	p.oldEnd = len(p.Data)

	// The new block must be on disk before old blocks and the remaining adopted text are erased.
	start := nowhere
	if len(p.Body) > 0 {
		start = p.placeBody(c.site())
		if start == nowhere {
			return p, false
		}
	}
	p.rescan()
	home := slices.IndexFunc(p.own, func(b Piece) bool { return b.Start == start })
	p.Interleave(len(p.own), func(i int) {
		if b := p.own[i]; b.Kind == Block && i != home {
			p.erase(b, p.isFence(i, home))
		}
	})
	p.eraseAdopted(p.taken)
	p.Interleave(len(p.own), func(i int) { // last, since a crash must not leave stranded names without their mark
		if m := p.own[i]; m.Kind == Mark && !p.isFence(i, home) && !p.runAt(m.Stop).held {
			p.eraseMarker(m.Start, m.Stop)
		}
	})
	p.rescan()
	p.cutFree()
	p.mergeFree()
	return p, true
}

// mayWriteLastLine reports whether the last line is the owner's, free, adopted or stranded.
func (p *planner) mayWriteLastLine() bool {
	isLast := func(piece Piece) bool { return piece.Stop == len(p.Data) }
	adoptsIt := len(p.taken) > 0 && LineStop(p.Data, p.taken[len(p.taken)-1].stop-1) == len(p.Data)
	return adoptsIt || p.runAt(len(p.Data)-1).held || slices.ContainsFunc(p.own, isLast) || slices.ContainsFunc(p.free, isLast)
}

// clearOrphans erases the owner's orphans, apart from fences. Otherwise a new End could
// pair with an orphan Begin and capture foreign lines. A Begin that has a run becomes a mark.
func (p *planner) clearOrphans() {
	home := p.home()
	p.Interleave(len(p.own), func(i int) {
		switch orphan := p.own[i]; {
		case orphan.Kind == Block || orphan.Kind == Mark || p.isFence(i, home):
		case orphan.Kind == Begin && p.runAt(orphan.Stop).start == orphan.Stop:
			p.markBegin(orphan)
		default:
			p.eraseMarker(orphan.Start, orphan.Stop)
		}
	})
	p.Interleave(len(p.own), func(i int) { // see mustTurn; this comes second, so that no orphan Begin pairs with the new End
		if p.isFence(i, home) && p.mustTurn(p.own[i]) {
			p.turnMarker(p.own[i])
		}
	})
	p.rescan()
}

// rescan updates the layout after some steps. It looks for adopted sections,
// because they affect fences and free space, but not for other adopted lines.
func (p *planner) rescan() {
	p.Layout = Layout{data: p.Data, owner: p.owner, eol: p.eol, begin: p.begin, end: p.end, runs: p.runs}.survey()
}

// placeBody writes Body to the existing block or to a new one, and returns the offset
// at which that block starts. It returns nowhere if every place with enough room is
// beyond a rival, as seen from the offset site.
func (p *planner) placeBody(site int) int {
	home := p.home()
	if home == nowhere {
		return p.insert(site, len(p.Data))
	}
	b := p.own[home]

	// Keeping each name in its sector leaves gaps where lines were removed. If the
	// gaps become too large, the block is packed instead, although a concurrent
	// lookup may then miss a name.
	text := p.alignLines(p.Body, b.Body, p.floorsOf(b))
	if gaps := len(text) - len(p.Body); gaps > p.blockSize() {
		text = p.alignLines(p.Body, b.Body, nil)
	}
	if p.refill(b, text) {
		return b.Start
	}
	if start := p.insert(b.Start, b.Start); start != nowhere {
		return start
	}
	if p.refill(b, p.alignLines(p.Body, b.Body, nil)) {
		return b.Start
	}
	return nowhere
}

// blockSize returns the size of the new block without padding.
func (c Change) blockSize() int { return len(c.beginMarker()) + len(c.Body) + len(c.endMarker()) }

// room returns the number of bytes of padding that a block gets when it takes new space,
// so that it can grow later without moving. A small block can double. A large one gets
// enough to disable every entry of a blocklist.
func (c Change) room() int {
	const maxDoubled = 16 << 10 // doubling a blocklist would slow every lookup down
	room := max(min(c.blockSize(), maxDoubled), len(c.Body)/8*3)
	spare := MaxSize - len(c.data) - c.blockSize() // room must not make a file too large
	return min(room, max(spare/2, 0))
}

// withRoom pads text, the new body at off, until the block has its room.
func (p *planner) withRoom(text []byte, off int) []byte {
	return p.padTo(text, off, off+len(p.Body)+p.room(), "")
}

// refill makes text the body of b, without moving b. It reports whether there was room.
func (p *planner) refill(b Piece, text []byte) bool {
	size := max(len(text), len(p.Body)+p.room())
	if surplus := b.Tail - b.Body - size; surplus > p.blockSize()/2+len(p.endMarker())+minFree {
		p.shrink(b, p.withRoom(text, b.Body))
		return true
	}
	text, ok := p.pad(text, b.Body, b.Tail, "")
	if ok && b.Body+len(text) == b.Tail {
		p.replaceBody(b, text)
		return true
	}

	// The block has to grow, into free space or past the end of the file.
	after := Piece{Start: b.Stop, Stop: b.Stop}
	if i := slices.IndexFunc(p.free, func(f Piece) bool { return f.Start == b.Stop }); i >= 0 {
		after = p.free[i]
	}
	text = p.padTo(text, b.Body, b.Stop+minFree, "")
	text, ok = p.padForEnd(text, b.Body, after)
	if ok {
		b = p.extend(b, b.Body+len(text))
		p.replaceBody(b, text)
	}
	return ok
}

// tooSparse reports whether more than half of data would be padding and free space if
// it grew by extra bytes. If so, the planner gives up some safety for readers to save space.
func tooSparse(data []byte, extra int) bool {
	live := 0
	for line := range bytes.Lines(data) {
		if !isPadding(line) {
			live += len(line)
		}
	}
	return len(data)+extra > 2*live
}

// insert writes a new block with Body into the first free space that is large enough,
// or else at the end of the file. It returns the block's offset, or nowhere if a rival
// lies between site and each such place.
//
// It prefers free space at or after the offset from. A block that moves passes its old
// offset, because a reader could pass an earlier offset before the new block is there,
// and reach the old offset after the old block is gone. A new block passes the end of
// the file, which is where a rename would put it. Earlier free space is used only to
// avoid a shift, or if more than half of the file would otherwise be wasted.
func (p *planner) insert(site, from int) int {
	first, last := p.betweenRivals(site)
	p.rival = last
	mayAppend := last == len(p.Data)
	sparse := len(p.free) > 0 && tooSparse(p.Data, len(p.Body))
	if mayAppend && !sparse {
		first = max(first, from)
	}
	// Free space is not used while there is a fence. The fence may be a Begin of
	// this owner, and the new End, which is written first, would pair with it and
	// capture foreign lines. That cannot happen at the end of the file.
	hasFence := len(p.fences) > 0
	for _, f := range p.free {
		body := f.Start + len(p.beginMarker())
		tooSmall := f.Stop < body+p.gap() || f.Stop < body+len(p.Body) && f.Stop < len(p.Data)
		tooEarly := f.Start < first && f.Stop < len(p.Data)
		if hasFence || tooEarly || f.Start > last || !f.bare() || tooSmall {
			continue
		}
		text := p.alignLines(p.Body, body, nil)
		if text, ok := p.padForEnd(text, body, f); ok {
			return p.writeBlock(f.Start, text)
		}
	}
	if !mayAppend {
		return nowhere
	}
	if sparse { // only doubling keeps the total size of the holes in proportion to the block
		return p.appendBlock(p.Body, len(p.Body))
	}
	p.terminate()
	p.writeFree(len(p.Data), p.gap())
	return p.appendBlock(p.Body, p.room())
}

// maxGap is the largest gap. It holds several hundred entries.
const maxGap = 16 << 10

// gap returns the number of bytes of free space to leave before the block if it is appended. A
// large block leaves some for the earlier blocks, since it may be their rival and cannot be shifted.
func (p *planner) gap() int {
	gap := min(p.room()/2, maxGap)
	if gap < 2*sectorSize || !bytes.Contains(p.data, []byte(BeginPrefix)) {
		return 0
	}
	return gap
}

// appendBlock appends a block that has body, and room for spare more bytes.
func (p *planner) appendBlock(body []byte, spare int) int {
	p.terminate()
	start := len(p.Data)
	off := start + len(p.beginMarker())
	text := p.alignLines(body, off, nil)
	text = p.padTo(text, off, off+len(body)+spare, "")
	return p.writeBlock(start, text)
}

// writeBlock writes a block whose body is text at start, which is in free space
// or at the end of the file.
//
//	X .......  ->  X ..... E  ->  X B ... E  ->  X B new E
func (p *planner) writeBlock(start int, text []byte) int {
	b := Piece{Start: start, Body: start + len(p.beginMarker())}
	b.Tail = b.Body + len(text)
	p.placeEnd(b.Start, b.Tail)
	if LineStop(p.Data, b.Start) < b.Body { // the first free line is too short for a Begin
		p.writeFree(b.Start, b.Tail-b.Start)
	}
	p.writeMarker(b.Start, p.beginMarker())
	p.writeBody(b, text)
	return start
}

// extend moves b's End to tail, in the free space or past the end of the file.
//
//	B old E .....  ->  B old E ... E  ->  B old ..... E
func (p *planner) extend(b Piece, tail int) Piece {
	p.placeEnd(b.Stop, tail)
	p.eraseMarker(b.Tail, b.Stop)
	b.Tail = tail
	b.Stop = tail + len(p.endMarker())
	return b
}

// shrink writes text into b, moves the End up to it and frees the rest.
//
//	B old old E  ->  B new ... E  ->  B new E . E  ->  B new E ...
func (p *planner) shrink(b Piece, text []byte) {
	tail := b.Body + len(text)
	size := len(p.endMarker())
	text = append(text, p.freeLines(size, b.Tail-tail-size)...)
	p.replaceBody(b, text)
	p.writeMarker(tail, p.endMarker())
	p.eraseMarker(b.Tail, b.Stop)
}

// replaceBody overwrites the body of b with text, which has the same length.
//
//	B old old E  ->  B new ___ E
//
// An old line that crosses a sector boundary (|) must first be overwritten with
// spaces. So that its names still resolve in the meantime, it is copied to a
// temporary second block, which planSteps erases later.
//
//	B o|ld E X  ->  B o|ld E X B old E  ->  B _|__ E X B old E  ->  B _|new E X B old E
func (p *planner) replaceBody(b Piece, text []byte) {
	exposed := p.exposed(b, text)
	var copies []byte
	for _, s := range exposed {
		if p.Data[s.start] != '#' {
			copies = append(copies, p.Data[s.start:s.stop]...)
			copies = append(copies, p.eol...)
		}
	}
	if len(copies) > 0 {
		p.appendBlock(copies, 0)
	}
	p.blank(exposed)
	p.writeBody(b, text)
}

// erase turns b into free space. If fence is set, the End is kept, below an empty line.
//
//	B old E  ->  B ... E  ->  ..... E  ->  .......
func (p *planner) erase(b Piece, fence bool) {
	var text []byte
	room := b.Tail - b.Body
	empty := ""
	if fence && room >= len(p.eol) {
		empty = p.eol
		room -= len(empty)
	}
	stop := b.Body
	if 0 < room && room < minFree {
		// The body is too short to hold a free line. It is overwritten with spaces,
		// which then become part of the free line that replaces the Begin.
		text = fillLine("", room, "\n")
		stop += room
	} else {
		text = p.freeLines(room)
	}
	text = append(text, empty...)
	p.blank(p.exposed(b, text))
	p.writeBody(b, text)
	p.eraseMarker(b.Start, stop)
	if !fence {
		p.eraseMarker(b.Tail, b.Stop)
	}
}

// padForEnd pads text, a body at off, until an End can follow it in the free space f, and
// reports whether that is possible. The End must leave room for a free line after it, or
// none. If f ends the file, the End may instead come entirely after f. The block
// gets its room too, if f is large enough.
func (p *planner) padForEnd(text []byte, off int, f Piece) (_ []byte, ok bool) {
	if need := len(p.Body) + p.room() + len(p.endMarker()) + 2*minFree; off+need <= f.Stop || f.Stop == len(p.Data) {
		text = p.withRoom(text, off)
	}
	tail := off + len(text)
	stop := tail + len(p.endMarker())
	if stop > f.Stop && f.Stop < len(p.Data) {
		return text, false
	}
	if stop > f.Stop {
		if tail == f.Stop {
			return text, true
		}
		return p.padTo(text, off, f.Stop+minFree, ""), true
	}
	if rest := LineStop(p.Data, stop-1) - stop; rest < minFree {
		return p.pad(text, off, tail+rest, "")
	}
	return text, true
}

// placeEnd writes an End at tail. A marker may only replace one whole free
// line. So placeEnd first rewrites the free space that starts at off, or
// appends some, so that a free line of the right size starts at tail.
func (p *planner) placeEnd(off, tail int) {
	size := len(p.endMarker())
	if tail < len(p.Data) {
		rest := LineStop(p.Data, tail+size-1) - tail - size
		p.writeFree(off, tail-off, size, rest)
	} else {
		end := len(p.Data)
		p.writeFree(end, tail-end, size)
	}
	p.writeMarker(tail, p.endMarker())
}
