package format

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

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

	// oldEnd is the size of the file before it grows. A reader that has reached
	// it continues from there, so it is a boundary like those between sectors.
	oldEnd int
}

// InPlace returns the steps that apply c to a file whose content is disk.
// Normally disk is the content that was surveyed. If it is only the start of that
// content, as when the file is empty, the steps begin by appending the rest.
//
// An error indicates a bug in this package. The file is unharmed, since
// planning writes nothing.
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
	// Reserve memory for the file to grow by a padded body and its markers.
	room := len(c.Body) + len(c.Body)/4
	if home := c.home(); home != nowhere && c.own[home].Stop == len(c.data) {
		oldBody := c.own[home].Tail - c.own[home].Body
		room = max(room-oldBody, oldBody/8) // the last block does not move, but replaceBody may copy some lines
	}
	p := planner{Script: patch.NewScript(disk, room+4*sectorSize), Change: c}
	require(bytes.HasPrefix(c.data, disk), "the file has the surveyed content")
	p.Write(len(disk), c.data[len(disk):])
	if !c.Done() {
		p.plan()
	}
	require(p.Done(), "the steps lead to the wanted block")
	return p.Script, nil
}

func (p *planner) plan() {
	for _, own := range p.own {
		p.Rely(own.Line, own.Stop)
	}
	adopted := p.adopted // foreign lines never move, so these offsets stay valid
	ownsLastLine := len(p.own) > 0 && p.own[len(p.own)-1].Stop == len(p.Data)
	adoptsLastLine := len(adopted) > 0 && LineStop(p.Data, adopted[len(adopted)-1].stop-1) == len(p.Data)
	p.blankReclaimed()
	if ownsLastLine || adoptsLastLine {
		p.terminate()
	}
	p.blankAdopted(p.dropped)

	// Erase the orphans first. Otherwise a new End could pair with an orphan Begin
	// and capture foreign lines.
	home := p.home()
	p.Interleave(len(p.own), func(i int) {
		if orphan := p.own[i]; orphan.Kind != Block && !p.isFence(i, home) {
			p.eraseMarker(orphan.Start, orphan.Stop)
		}
	})
	for i, orphan := range p.own { // see mustTurn; this comes second, so that no orphan Begin pairs with the new End
		if p.isFence(i, home) && p.mustTurn(orphan) {
			p.turnMarker(orphan)
		}
	}
	p.rescan()
	p.oldEnd = len(p.Data)

	// The new block must be on disk before old blocks and adopted lines are erased.
	start := p.placeBody()
	p.rescan()
	home = slices.IndexFunc(p.own, func(b Piece) bool { return b.Start == start })
	p.Interleave(len(p.own), func(i int) {
		if b := p.own[i]; b.Kind == Block && i != home {
			p.erase(b, p.isFence(i, home))
		}
	})
	p.eraseAdopted(adopted)
	p.rescan()
	p.cutFree()
}

// rescan updates the layout after some steps. It looks for adopted sections,
// because they affect fences and free space, but not for other adopted lines.
func (p *planner) rescan() {
	p.Layout = Survey(p.Data, p.owner, p.eol, Adopt{Begin: p.rule.Begin, End: p.rule.End})
}

// placeBody writes Body to the existing block or to a new one, and returns the
// offset at which that block starts.
func (p *planner) placeBody() int {
	if len(p.Body) == 0 {
		return nowhere
	}
	home := p.home()
	if home == nowhere {
		return p.insert(0)
	}
	b := p.own[home]

	// Keeping each name in its sector leaves gaps where lines were removed. If the
	// gaps become too large, the block is packed instead, although a concurrent
	// lookup may then miss a name.
	text := p.alignLines(p.Body, b.Body, p.floorsOf(b))
	size := len(p.beginMarker()) + len(p.Body) + len(p.endMarker())
	gaps := len(text) - len(p.Body)
	mostlyGaps := gaps > size
	wastesSpace := !mostlyGaps && gaps > size/2 && p.tooSparse(0)
	if mostlyGaps || wastesSpace {
		text = p.alignLines(p.Body, b.Body, nil)
	}

	// A reader that continues from the old end of the file may see only the last
	// part of the End marker. That part can look like an entry only if the owner's
	// name contains a space.
	at := b.Body + len(text)
	endMoves := at != b.Tail
	crossesOldEnd := at < p.oldEnd && p.oldEnd < at+len(p.endMarker())
	if endMoves && crossesOldEnd && strings.Contains(p.owner, " ") {
		text = p.padTo(text, b.Body, p.oldEnd)
	}

	tail := b.Body + len(text)                        // where the End belongs
	minOldTail := tail + len(p.endMarker()) + minFree // the first offset at which the old End leaves room for the new one
	switch {
	case tail != b.Tail && b.Stop == len(p.Data): // the block is last in the file, so it is resized to fit
		if b.Tail < minOldTail {
			b = p.extend(b, minOldTail)
		}
		p.shrink(b, text)
		return b.Start
	case b.Tail-b.Body-len(p.Body) > size && b.Tail >= minOldTail: // the block would be mostly padding
		p.shrink(b, text)
		return b.Start
	case tail > b.Tail: // the block must grow into the free space after it, if there is any
		if i := slices.IndexFunc(p.free, func(f Piece) bool { return f.Start == b.Stop }); i >= 0 {
			tail = p.endIn(p.free[i], max(tail, b.Stop+minFree))
		} else {
			tail = nowhere
		}
	default:
		tail = b.Tail
	}
	text, ok := p.pad(text, b.Body, tail)
	if !ok || tail == nowhere {
		return p.insert(b.Start)
	}
	if tail > b.Tail {
		b = p.extend(b, tail)
	}
	p.replaceBody(b, text)
	return b.Start
}

// tooSparse reports whether more than half of the file would be padding and
// free space if it grew by extra bytes. If so, blocks are packed and may move
// to an earlier offset, which keeps the file within 3 times the size of its
// content.
func (p *planner) tooSparse(extra int) bool {
	live := 0
	for line := range bytes.Lines(p.Data) {
		if !isPadding(line) {
			live += len(line)
		}
	}
	return len(p.Data)+extra > 2*live
}

// insert writes a new block with Body into the first free space that is large
// enough, or else at the end of the file. It returns the block's offset.
//
// The free space must start at or after from. A block that moves passes its old
// offset, because a reader could pass an earlier offset before the new block is
// there, and reach the old offset after the old block is gone.
func (p *planner) insert(from int) int {
	if from > 0 && len(p.free) > 0 && p.tooSparse(len(p.Body)) {
		from = 0
	}
	for _, f := range p.free {
		// Free space is not used while there is a fence. The fence may be a Begin of
		// this owner, and the new End, which is written first, would pair with it and
		// capture foreign lines. That cannot happen at the end of the file.
		if len(p.fences) > 0 {
			break
		}
		tooSmall := f.Stop-f.Start < len(p.Body)
		if f.Start < from || !f.bare() || tooSmall {
			continue
		}
		body := f.Start + len(p.beginMarker())
		text := p.alignLines(p.Body, body, nil)
		if tail := p.endIn(f, body+len(text)); tail != nowhere {
			if text, ok := p.pad(text, body, tail); ok {
				return p.writeBlock(f.Start, text)
			}
		}
	}
	return p.appendBlock(p.Body)
}

func (p *planner) appendBlock(body []byte) int {
	p.terminate()
	start := len(p.Data)
	text := p.alignLines(body, start+len(p.beginMarker()), nil)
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
	p.writeMarker(b.Start, p.beginMarker())
	p.writeBody(b, text)
	return start
}

// extend moves b's End to tail, in the free space or past the end of the file.
//
//	B old E .....  ->  B old E ... E  ->  B old ..... E
func (p *planner) extend(b Piece, tail int) Piece {
	tail = max(tail, b.Stop+minFree)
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
// temporary second block, which plan erases later.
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
		p.appendBlock(copies)
	}
	p.blank(exposed)
	p.writeBody(b, text)
}

// erase turns b into free space. If fence is set, the End is kept.
//
//	B old E  ->  B ... E  ->  ..... E  ->  .......
func (p *planner) erase(b Piece, fence bool) {
	var text []byte
	room := b.Tail - b.Body
	stop := b.Body
	if 0 < room && room < minFree {
		// The body is too short to hold a free line. It is overwritten with spaces,
		// which then become part of the free line that replaces the Begin.
		text = fillLine("", room, "\n")
		stop = b.Tail
	} else {
		text = p.freeLines(room)
	}
	p.blank(p.exposed(b, text))
	p.writeBody(b, text)
	p.eraseMarker(b.Start, stop)
	if !fence {
		p.eraseMarker(b.Tail, b.Stop)
	}
}

// endIn returns the offset in the free space f at which to write an End, or
// nowhere if it does not fit. The offset is tail, or slightly later if the
// space left after the End would be too short for a free line.
func (p *planner) endIn(f Piece, tail int) int {
	stop := tail + len(p.endMarker())
	if stop > f.Stop {
		return nowhere
	}
	if rest := LineStop(p.Data, stop-1) - stop; rest < minFree {
		return tail + rest
	}
	return tail
}

// placeEnd writes an End at tail. A marker may only replace one whole free
// line. So placeEnd first rewrites the free space that starts at off, or
// appends some, so that a free line of the right size starts at tail.
func (p *planner) placeEnd(off, tail int) {
	rest := 0
	if off < len(p.Data) {
		stop := tail + len(p.endMarker())
		rest = LineStop(p.Data, stop-1) - stop
	}
	p.writeFree(off, tail-off, len(p.endMarker()), rest)
	p.writeMarker(tail, p.endMarker())
}
