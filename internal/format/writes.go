package format

import (
	"bytes"
	"iter"
	"slices"

	"github.com/hostsfile/hostsfile/internal/patch"
	"github.com/hostsfile/hostsfile/internal/syntax"
)

// This file contains the writes from which an in-place plan is built. The others only add
// a line ending or the initial content, or are a shift; see order.go.
//
// A disk writes each sector atomically, but until the next sync it may write
// sectors in any order. So a crash can leave any mix of the old and new sectors
// of one step, and a reader that takes no lock can see such a mix too. Each
// function here explains why those mixes are harmless, and checks the
// conditions that this depends on. No function changes a foreign byte, or the
// newline before one.

const (
	sectorSize = 512                         // the smallest unit that a disk writes atomically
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

// writeFree writes free lines at off, either over existing free space or
// spaces, or at the end of the file. It writes one run of free lines for each
// of sizes. No mix of free lines can form an entry or a marker.
//
// The lines of a long append end at sector boundaries. Otherwise a kill, which cuts a write
// short at such a boundary, would leave part of a line, and the next "echo >>" would join it.
func (p *planner) writeFree(off int, sizes ...int) {
	size := total(sizes)
	appends := off == len(p.Data) && !unterminated(p.Data)
	require(appends || p.isFree(off, off+size), "free lines go over free lines, or at the end")
	first := sectorStart(off+len(p.beginMarker())) + sectorSize - off
	if appends && sizes[0] >= first+minFree {
		sizes = slices.Concat([]int{first, sizes[0] - first}, sizes[1:])
	}
	p.Fill(off, size, p.freeFiller(sizes))
}

// cutFree removes the free space at the end of the file, if it is left from removing the
// block or is most of the file. Otherwise it is kept for reuse, because a truncation can
// lose a line that another program appends at the same instant.
func (p *planner) cutFree() {
	if len(p.free) == 0 {
		return
	}
	last := p.free[len(p.free)-1]
	removed := len(p.Body) == 0 && p.To >= last.Start
	large := last.Stop-last.Start > max(len(p.Data)/2, sectorSize)
	if last.Stop == len(p.Data) && last.bare() && (removed || large) {
		require(p.isFree(last.Start, len(p.Data)), "only free lines are cut off")
		p.Truncate(last.Start)
		p.free = p.free[:len(p.free)-1]
	}
}

// mergeFree rewrites each run of free space that has more lines than it needs.
func (p *planner) mergeFree() {
	const bytesPerLine = 500 // less than writeFree uses, so that a small change does not rewrite a long run
	first := len(p.Steps)
	for _, f := range p.free {
		size := f.Stop - f.Start
		lines := bytes.Count(p.Data[f.Start:f.Stop], []byte("\n"))
		if f.bare() && (lines-1)*bytesPerLine >= size {
			p.writeFree(f.Start, size)
		}
	}
	p.Join(first)
}

// mergeBlank rewrites the lines of white space from off to stop as one line in each sector.
// Each line has word, which is filler or "".
func (p *planner) mergeBlank(off, stop int, word string) {
	require(p.isFree(off, stop), "only white space is merged")
	p.Fill(off, stop-off, func(text []byte) { p.pad(text[:0], off, stop, word) })
}

// terminate adds a line ending to the last line if it has none. This is a
// separate step, so that a crash cannot join later text to that line.
func (p *planner) terminate() {
	if unterminated(p.Data) {
		p.bySector(len(p.Data), []byte(p.eol), false)
		p.rescan()
	}
}

// writeMarker writes a marker over the free line at off. If the line spans two
// sectors, the first sector is written last, and until then the line is an
// ordinary comment. The first part alone could be the marker of an owner with a
// shorter name.
func (p *planner) writeMarker(off int, marker []byte) {
	stop := LineStop(p.Data, off)
	require(p.isFree(off, stop) && stop-off >= len(marker), "a marker goes over one free line")
	p.bySector(off, marker, true)
}

// eraseMarker turns the owner's marker or mark at off, and any white space from there
// to stop, into one free line. It writes the first sector first, for the reason
// given at writeMarker.
func (p *planner) eraseMarker(off, stop int) {
	require(p.isMarker(off, Begin) || p.isMarker(off, End) || p.isMarker(off, Mark), "only the owner's markers are erased")
	after := p.Data[LineStop(p.Data, off):stop]
	require(len(bytes.TrimLeft(after, " \n")) == 0, "only blanks go with a marker")
	require(stop-off >= len(freeText)+len(p.eol), "a marker is long enough to become a free line")
	p.bySector(off, fillLine(freeText, stop-off, p.eol), false)
}

// markBegin turns an orphan Begin into a mark, by changing one byte.
func (p *planner) markBegin(m Piece) {
	require(p.isMarker(m.Start, Begin), "only the owner's Begin is marked")
	hash := m.Start + bytes.IndexByte(p.Data[m.Start:], '#')
	p.Write(hash, []byte(markPrefix))
}

// turnMarker turns an orphan Begin into an empty line and an End. If it is interrupted,
// the line is no longer a Begin, so it cannot capture anything.
func (p *planner) turnMarker(m Piece) {
	require(p.isMarker(m.Start, Begin), "only the owner's Begin is turned")
	p.bySector(m.Start, fillLine(p.eol+endPrefix+p.owner, m.Stop-m.Start, p.eol), false)
}

// writeBody overwrites everything between the markers of b. Both markers are
// already on disk, so whatever a crash leaves between them belongs to the
// owner, whose next update replaces it.
//
// The same write also repeats the markers and the newline before them. If
// another program rewrites the file at that instant and our write lands in the
// wrong place, the lines are then still inside a block, which the next update
// removes.
func (p *planner) writeBody(b Piece, text []byte) {
	require(p.isMarker(b.Start, Begin) && p.isMarker(b.Tail, End), "a body goes between the owner's markers")
	require(len(text) == b.Tail-b.Body && !unterminated(text), "a body fills its block with whole lines")
	require(len(p.exposed(b, text)) == 0, "no line across a boundary is overwritten")
	if !bytes.Equal(text, p.Data[b.Body:b.Tail]) {
		lead := b.Body - max(b.Start-1, 0)
		trail := LineStop(p.Data, b.Tail) - b.Tail
		p.Do(patch.Step{Off: b.Body, Size: len(text), New: text, Lead: lead, Trail: trail})
	}
}

// A span is a range of bytes.
type span struct {
	start, stop int
	byName      bool // whether it is a name, or lines that were matched by name
}

// compare returns 0 if s contains the byte at off, and otherwise the sign of s's distance from it.
func (s span) compare(off int) int { return min(max(off, s.start), s.stop-1) - off }

// blank overwrites spans with spaces, but keeps their line endings. If only half
// of a line or name that crosses a sector boundary were written, the rest could be
// a different name or address. So such text takes three steps. The first step
// disables it by changing one byte. Text that was matched by name then starts with "!",
// as no address or name does, and unlike a comment it does not end a run of stranded
// entries. Any other line becomes a comment.
//
//	10.0.0.1 etcd-|10  ->  #0.0.0.1 etcd-|10  ->  #0.0.0.1 etcd-|__  ->  spaces
func (p *planner) blank(spans []span) {
	crossing := make([]span, 0, len(spans))
	p.Steps = slices.Grow(p.Steps, 3*len(spans))
	first := len(p.Steps)
	for _, s := range spans {
		for words := range wordsOfLines(p.Data[s.start:s.stop], s.start) {
			if crosses(words.start, words.stop) {
				crossing = append(crossing, words)
			}
		}
		p.Fill(s.start, s.stop-s.start, s.blankOrDisable)
	}
	p.Join(first)

	p.Steps = slices.Grow(p.Steps, 2*len(crossing))
	first = len(p.Steps)
	for _, s := range crossing {
		boundary := sectorStart(s.start) + sectorSize
		p.Write(boundary, fillLine("", s.stop-boundary, ""))
	}
	p.Join(first)

	first = len(p.Steps)
	for _, s := range crossing {
		boundary := sectorStart(s.start) + sectorSize
		p.Write(s.start, fillLine("", boundary-s.start, ""))
	}
	p.Join(first)
}

// blankOrDisable makes the first step of blank in text, which holds the bytes of s.
func (s span) blankOrDisable(text []byte) {
	for w := range wordsOfLines(text, s.start) {
		words := text[w.start-s.start : w.stop-s.start]
		switch {
		case !crosses(w.start, w.stop):
			for i := range words {
				words[i] = ' '
			}
		case s.byName:
			words[0] = '!'
		default:
			words[0] = '#'
		}
	}
}

// wordsOfLines yields the span of each line of text, which is at off, without the white
// space at either end. It skips lines that have nothing else.
func wordsOfLines(text []byte, off int) iter.Seq[span] {
	return func(yield func(span) bool) {
		for line := range bytes.Lines(text) {
			stop := off + len(syntax.TrimRight(line))
			start := stop - len(syntax.TrimLeft(syntax.TrimRight(line)))
			if start < stop && !yield(span{start: start, stop: stop}) {
				return
			}
			off += len(line)
		}
	}
}

// bySector writes text with one step for each sector, so that each step is
// atomic. If backward is set, it writes the last sector first.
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

// isMarker reports whether one of the owner's markers, of the given kind,
// starts at off.
func (p *planner) isMarker(off int, kind Kind) bool {
	m := find(p.Data[off:LineStop(p.Data, off)], 0)
	return m.Kind == kind && string(m.Owner) == p.owner
}

// isFree reports whether the range from off to stop consists of whole lines
// that are free lines or white space.
func (p *planner) isFree(off, stop int) bool {
	if stop > len(p.Data) {
		return false
	}
	for line := range bytes.Lines(p.Data[off:stop]) {
		if len(syntax.TrimRight(line)) == 0 {
			continue
		}
		if f := find(line, 0); f.Kind != Free || !f.bare() {
			return false
		}
	}
	return !unterminated(p.Data[:off]) && LineStop(p.Data, stop-1) == stop
}

// freeLines returns a run of free lines for each of sizes.
func (l Layout) freeLines(sizes ...int) []byte {
	text := make([]byte, total(sizes))
	fill := l.freeFiller(sizes)
	fill(text)
	return text
}

// freeFiller returns a function that overwrites text with a run of free lines for each
// of sizes. The last line of a run takes up the remainder. The others are as long as a
// sector, which no resolver minds, and long enough for any Begin to replace them.
func (l Layout) freeFiller(sizes []int) func(text []byte) {
	eol := l.eol
	line := fillLine(freeText, max(sectorSize, len(l.beginMarker())), eol)
	return func(text []byte) {
		text = text[:0]
		for _, size := range sizes {
			for ; size >= len(line)+minFree; size -= len(line) {
				text = append(text, line...)
			}
			if size > 0 {
				text = append(text, fillLine(freeText, size, eol)...)
			}
		}
	}
}

// total returns the sum of the sizes that are positive.
func total(sizes []int) (sum int) {
	for _, size := range sizes {
		sum += max(size, 0)
	}
	return sum
}

// fillLine pads text with spaces to size bytes, counting eol.
func fillLine(text string, size int, eol string) []byte {
	require(len(text)+len(eol) <= size, "a line has room for its text")
	line := bytes.Repeat([]byte(" "), size)
	copy(line[size-len(eol):], eol)
	copy(line, text)
	return line
}
