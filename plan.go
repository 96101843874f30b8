package hostsfile

import (
	"bytes"
	"slices"
)

// This file plans an update in place. It does no I/O.
//
// A crash, or a reader, can see any mix of old and new sectors of one step.
// Every mix is safe because a step is one of only three things:
//
//  1. Free space is appended, laid out anew or cut off. It has no text that
//     could resolve or be a marker, however it tears.
//  2. One free line becomes a marker, or the reverse, a sector at a time. The
//     head of the line is the last to come and the first to go, so that a part
//     of a marker is a plain comment, never the marker of a shorter name.
//  3. The lines between the owner's two synced markers are overwritten.
//
// No step changes the newline in front of a line that is not the owner's. An
// End comes before its Begin and goes after it, because an older etcd-manager
// deletes from a lone Begin of its own to the end of the file.

const (
	sectorSize = 512                         // the least that a disk writes whole
	minFree    = len(freeText) + len("\r\n") // the shortest line of free space
)

type planner struct {
	script
	view  layout // of script.data, as of the last look
	owner string
}

// planUpdate returns the steps after which the owner has just body. If the
// file is empty, it first gets initial.
func planUpdate(before, initial []byte, owner, eol string, body []byte) script {
	const markers = 4 * maxLine // a Begin, two Ends and the space between those
	p := planner{script: newScript(before, len(body)+markers), view: layout{eol: eol}, owner: owner}
	if len(before) == 0 {
		p.write(0, initial)
	}
	p.look()
	if p.view.holds(body) {
		return p.script
	}
	if n := len(p.view.own); n > 0 && p.view.own[n-1].end == len(p.data) {
		p.terminate()
	}

	// Orphans go first, or a new End could pair with one and capture lines.
	home := p.view.home(body)
	for i, orphan := range p.view.own {
		if orphan.kind != blockPiece && !p.view.fence(i, home) {
			p.lower(orphan.start, orphan.end)
		}
	}
	p.tidy()

	// The new block is durable before any old one goes.
	start := p.put(body)
	p.look()
	home = slices.IndexFunc(p.view.own, func(b piece) bool { return b.start == start })
	for i, b := range p.view.own {
		if b.kind == blockPiece && i != home {
			p.erase(b, p.view.fence(i, home))
		}
	}
	p.tidy()
	return p.script
}

func (p *planner) look() { p.view = survey(p.data, p.owner, p.view.eol) }

// tidy cuts off the free space at the end of the file.
func (p *planner) tidy() {
	p.look()
	if n := len(p.view.free); n > 0 && p.view.free[n-1].end == len(p.data) && p.view.free[n-1].bare() {
		p.truncate(p.view.free[n-1].start)
		p.view.free = p.view.free[:n-1]
	}
}

// terminate ends the last line, in a step of its own so that nothing joins it.
func (p *planner) terminate() {
	if unterminated(p.data) {
		p.bySector(len(p.data), []byte(p.view.eol), false)
		p.look()
	}
}

// put makes some block hold body, and returns where that block starts.
func (p *planner) put(body []byte) int {
	if len(body) == 0 {
		return nowhere
	}
	home := p.view.home(body)
	if home == nowhere {
		return p.insert(body)
	}
	b := p.view.own[home]
	tail := b.body + len(body) // where the End belongs
	end := tail + len(p.view.end)
	switch {
	case tail != b.tail && b.end == len(p.data):
		// The last block gets no padding. Its new End must not overlap the
		// current one, which therefore may have to step out of the way.
		if b.tail < end+minFree {
			b = p.extend(b, end+minFree)
		}
		p.shrink(b, body)
	case b.tail-tail > end-b.start: // it would be mostly padding
		p.shrink(b, body)
	case tail <= b.tail:
		p.fill(b, body)
	case slices.ContainsFunc(p.view.free, func(f piece) bool {
		return f.start == b.end && f.end >= max(tail, b.end+minFree)+len(p.view.end)
	}):
		p.fill(p.extend(b, tail), body)
	default:
		return p.insert(body)
	}
	return b.start
}

// insert adds a block in the first free space that fits, or at the end.
func (p *planner) insert(body []byte) int {
	size := len(p.view.begin) + len(body) + len(p.view.end)
	i := slices.IndexFunc(p.view.free, func(f piece) bool { return f.bare() && f.end-f.start >= size })
	var b piece
	if i >= 0 && len(p.view.fences) == 0 { // a fence could pair with the new End
		b.start = p.view.free[i].start
	} else {
		p.terminate()
		b.start = len(p.data)
	}
	b.body = b.start + len(p.view.begin)
	b.tail = p.placeEnd(b.start, b.body+len(body))
	p.raise(b.start, p.view.begin)
	p.fill(b, body)
	return b.start
}

// extend moves b's End to tail or later, into the free space or the end of the
// file that follows b.
func (p *planner) extend(b piece, tail int) piece {
	tail = p.placeEnd(b.end, max(tail, b.end+minFree))
	p.lower(b.tail, b.end)
	b.tail, b.end = tail, tail+len(p.view.end)
	return b
}

// shrink writes body into b, moves the End up to it and frees the rest.
func (p *planner) shrink(b piece, body []byte) {
	tail := b.body + len(body)
	end := tail + len(p.view.end)
	p.write(b.body, slices.Concat(body, p.lines(freeText, end-tail), p.lines(freeText, b.tail-end)))
	p.raise(tail, p.view.end)
	p.lower(b.tail, b.end)
}

// fill writes body between b's markers, and pads it with blanks.
func (p *planner) fill(b piece, body []byte) {
	room := b.tail - b.body - len(body)
	if 0 < room && room < len(p.view.eol) { // too little for a line of its own
		p.write(b.body, slices.Insert(bytes.Clone(body), len(body)-len(p.view.eol), ' '))
		return
	}
	p.write(b.body, append(slices.Clip(body), p.lines("", room)...))
}

// erase turns b into free space, all but its End if that is a fence.
func (p *planner) erase(b piece, fence bool) {
	if room := b.tail - b.body; 0 < room && room < minFree { // too little for a free line, so it joins the Begin's
		p.write(b.body, line("", room, "\n"))
		p.lower(b.start, b.tail)
	} else {
		p.write(b.body, p.lines(freeText, room))
		p.lower(b.start, b.body)
	}
	if !fence {
		p.lower(b.tail, b.end)
	}
}

// placeEnd lays out the free space from off on, or appends some, so that one
// line can become an End, and raises that. It returns where: at tail, or a
// little later if the rest would be too short for a free line.
func (p *planner) placeEnd(off, tail int) int {
	rest := 0
	if end := tail + len(p.view.end); off < len(p.data) {
		rest = lineEnd(p.data, end-1) - end
	}
	if rest < minFree {
		tail, rest = tail+rest, 0
	}
	p.write(off, slices.Concat(p.lines(freeText, tail-off), p.lines(freeText, len(p.view.end)), p.lines(freeText, rest)))
	p.raise(tail, p.view.end)
	return tail
}

// raise writes a marker over the head of the free line at off.
func (p *planner) raise(off int, marker []byte) { p.bySector(off, marker, true) }

// lower turns the marker from off to end into one free line.
func (p *planner) lower(off, end int) { p.bySector(off, line(freeText, end-off, p.view.eol), false) }

// bySector writes text in steps that cannot tear.
func (p *planner) bySector(off int, text []byte, backward bool) {
	n := sectorSize - off%sectorSize
	switch {
	case len(text) <= n:
		p.write(off, text)
	case backward:
		p.bySector(off+n, text[n:], backward)
		p.write(off, text[:n])
	default:
		p.write(off, text[:n])
		p.bySector(off+n, text[n:], backward)
	}
}

// lines returns size bytes of lines that say text. They are as wide as a
// Begin, so that the first can become one; the last takes up the remainder.
func (p *planner) lines(text string, size int) []byte {
	if size == 0 {
		return nil
	}
	width := len(p.view.begin)
	n := max(size-minFree, 0) / width
	return append(bytes.Repeat(line(text, width, p.view.eol), n), line(text, size-n*width, p.view.eol)...)
}

// line pads text with spaces to size bytes, counting eol.
func line(text string, size int, eol string) []byte {
	out := bytes.Repeat([]byte(" "), size)
	copy(out, text)
	copy(out[size-len(eol):], eol)
	return out
}
