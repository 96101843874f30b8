package format

import (
	"bytes"
	"slices"
	"strings"

	"github.com/hostsfile/hostsfile/internal/syntax"
)

// This file arranges the lines of a body so that overwriting it in place can
// never splice two lines together.
//
// A resolver reads 1 or 4 KiB at a time, and a disk writes one sector at a
// time. So a reader, or a crash, can combine an old sector with a new one. If a
// line crossed the boundary (|), half of it would be joined to half of another
// line:
//
//	old     10.0.0.1 etcd-|1\n10.0.0.2 etcd-2\n
//	new     10.0.0.2 etcd-|2\n
//	mixed   10.0.0.1 etcd-|2\n
//
// Padding is inserted to enforce two rules:
//
//  1. No line is written across a boundary, so any mix of sectors consists of
//     whole lines. The old end of the file counts as a boundary too.
//  2. No name moves to an earlier sector, which a reader may already have
//     passed. This rule is waived if the file would otherwise grow without
//     limit.
//
// Writing a new copy of the block each time would be simpler. But a reader could
// miss both copies, and the block would keep moving.

// A floor is the lowest offset at which a line obeys rule 2. A floorFunc must be
// called for each line of the new body in order, and returns that line's floor.
type floorFunc func(line []byte) int

// floorsOf returns the floors for replacing the body of b.
//
// Most lines of a large block do not change, and are found by walking the old and
// new bodies together. Only the other old lines are parsed and indexed by name.
func (p *planner) floorsOf(b Piece) floorFunc {
	changed := syntax.NewNameSet(p.Data)
	next := b.Body // the first old line that the walk has not passed
	for line := range bytes.Lines(p.Body) {
		if start, stop := findLine(p.Data[:b.Tail], next, line); start != nowhere {
			changed.Include(next, start, (*syntax.Line).IsEnabled)
			next = stop
		}
	}
	changed.Include(next, b.Tail, (*syntax.Line).IsEnabled)

	var l syntax.Line
	next = b.Body
	return func(line []byte) (floor int) {
		if start, stop := findLine(p.Data[:b.Tail], next, line); start != nowhere {
			next = stop
			if crosses(start, stop) {
				return start // moving this line would move all the lines after it too
			}
			return sectorStart(start)
		}
		l.Scan(line)
		if l.Off {
			return 0
		}
		addr := l.Addr()
		for _, name := range l.Names() {
			old := changed.First(syntax.SameSpelling, addr, name)
			if old == syntax.None {
				continue
			}
			hasSeveral := changed.Next(syntax.SameSpelling, old) != syntax.None
			if hasSeveral { // prefer the line with the same address, which cannot come earlier
				old = max(old, changed.First(syntax.SamePair, addr, name))
			}
			floor = max(floor, sectorStart(changed.Start(old)))
		}
		return floor
	}
}

// findLine looks for the entry line among the next few lines of data from off, and
// returns the bounds of the match, or nowhere. It ignores padding.
func findLine(data []byte, off int, line []byte) (start, stop int) {
	const lookahead = 32 // lines; after a larger deletion, the rest of the block is indexed
	line = syntax.TrimRight(line)
	if len(line) == 0 || line[0] == '#' {
		return nowhere, nowhere
	}
	for n := 0; n < lookahead && off < len(data); n++ {
		stop = LineStop(data, off)
		if bytes.Equal(syntax.TrimRight(data[off:stop]), line) {
			return off, stop
		}
		off = stop
	}
	return nowhere, nowhere
}

func sectorStart(off int) int { return off - off%sectorSize }

// crosses reports whether a sector boundary lies between start and stop.
func crosses(start, stop int) bool { return sectorStart(stop-1) > start }

// alignLines returns body with the padding that it needs if it is written at
// off. It always enforces rule 1, and enforces rule 2 if floorOf is not nil.
//
// A line may cross a sector boundary if the file already has it there, since it
// is then not rewritten, or if it is longer than a sector.
func (p *planner) alignLines(body []byte, off int, floorOf floorFunc) []byte {
	text := make([]byte, 0, len(body)+len(body)/8*3+2*sectorSize) // enough for the padding of a large block
	for line := range bytes.Lines(body) {
		least := 0
		if floorOf != nil {
			least = floorOf(line)
		}
		for {
			at := off + len(text)
			if crosses(at, at+len(line)) && len(line) <= sectorSize && !p.hasLine(at, line) {
				least = max(least, sectorStart(at)+sectorSize)
			}
			if at < p.oldEnd && p.oldEnd < at+len(line) {
				least = max(least, p.oldEnd)
			}
			if at >= least {
				break
			}
			text = p.padTo(text, off, least, filler)
		}
		text = append(text, line...)
	}
	return text
}

// padTo pads text, which is at off, up to stop or, failing that, just past it.
func (p *planner) padTo(text []byte, off, stop int, word string) []byte {
	text, ok := p.pad(text, off, stop, word)
	if !ok {
		text, _ = p.pad(text, off, stop+len(word)+len(p.eol), word)
	}
	return text
}

// hasLine reports whether a line equal to line starts at off.
func (p *planner) hasLine(off int, line []byte) bool {
	return off < len(p.Data) && p.Data[off-1] == '\n' && bytes.HasPrefix(p.Data[off:], line)
}

// pad extends text, which is to be written at off, until it reaches the offset
// stop. It adds lines of spaces, which end at sector boundaries. Each also has
// word, which is filler or "".
//
// An empty line would count as content. So if a gap is too small for a line of
// padding, pad adds the spaces to the end of an entry in the same
// sector, and fails if there is none. It never pads a line that has a comment,
// because other programs compare such lines exactly.
func (p *planner) pad(text []byte, off, stop int, word string) (_ []byte, ok bool) {
	shortest := max(len(word), len(" ")) + len(p.eol)
	if len(text) > 0 && off+len(text) < stop {
		if last := lineStart(text, len(text)-1); isPadding(text[last:]) {
			text = text[:last] // it is written again, longer
		}
	}
	for at := off + len(text); at < stop; at = off + len(text) {
		n := min(stop, sectorStart(at)+sectorSize) - at
		if n < shortest {
			from := sectorStart(at)
			if p.oldEnd <= at {
				from = max(from, p.oldEnd)
			}
			if i := p.lastEntryEnd(text, from-off); i != nowhere {
				text = slices.Insert(text, i, fillLine("", n, "")...)
				continue
			}
			n = min(stop-at, n+sectorSize)
			if n < shortest {
				return text, false
			}
		}
		if stop-at-n < shortest {
			n = stop - at
		}
		indent := max(sectorStart(at+n-shortest)-at, 0) // in a torn line, word would hide the next sector's entry
		text = append(text, fillLine(strings.Repeat(" ", indent)+word, n, p.eol)...)
	}
	return text, true
}

// lastEntryEnd finds the last line in text that starts at or after from, is not
// empty and has no comment. It returns the offset of its line ending, or
// nowhere.
func (p *planner) lastEntryEnd(text []byte, from int) int {
	for stop := len(text); stop > max(from, 0); {
		start := lineStart(text, stop-1)
		isEmpty := stop-start <= len(p.eol)
		hasComment := bytes.IndexByte(text[start:stop], '#') >= 0
		if start >= from && !isEmpty && !hasComment {
			return stop - len(p.eol)
		}
		stop = start
	}
	return nowhere
}

// exposed returns the lines of b that could be spliced if its body were
// overwritten with text. Those are the lines that change and that cross a
// sector boundary, as lines written by a rename or by another program may.
// Padding and free lines are left out, because no part of them is an entry.
func (p *planner) exposed(b Piece, text []byte) (lines []span) {
	for boundary := sectorStart(b.Body) + sectorSize; boundary < b.Tail; boundary += sectorSize {
		start := lineStart(p.Data, boundary)
		stop := LineStop(p.Data, boundary)
		line := p.Data[start:stop]
		at := start - b.Body // the same place in text
		startsLine := at == 0 || text[at-1] == '\n'
		stays := startsLine && bytes.HasPrefix(text[at:], line)
		if start < boundary && !stays && !saysNothing(line) {
			if lines == nil { // if one line is exposed, most of the rest usually are too
				lines = make([]span, 0, (b.Tail-boundary)/sectorSize+1)
			}
			lines = append(lines, span{start: start, stop: start + len(syntax.TrimRight(line))})
		}
		boundary = sectorStart(stop - 1)
	}
	return lines
}

// isPadding reports whether a line in a block is a line of white space, a filler
// line or a free line. An empty line is not padding.
func isPadding(line []byte) bool {
	if len(syntax.TrimRight(line)) == 0 {
		return string(line) != "\n" && string(line) != "\r\n"
	}
	return isFiller(line) || isFreeLine(line)
}

// isFiller reports whether line is a filler line.
func isFiller(line []byte) bool { return string(syntax.TrimLeft(syntax.TrimRight(line))) == filler }

// isFreeLine reports whether line is a free line.
func isFreeLine(line []byte) bool { return find(line, 0).Kind == Free }

// saysNothing reports whether a line is padding or empty.
func saysNothing(line []byte) bool { return len(syntax.TrimRight(line)) == 0 || isPadding(line) }
