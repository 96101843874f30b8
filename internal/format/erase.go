package format

import "github.com/hostsfile/hostsfile/internal/syntax"

// This file erases adopted text in place.

// eraseAdopted overwrites the adopted text with spaces, and then turns each run
// of entirely adopted lines into free space.
//
//	X old old X  ->  X ___ ___ X  ->  X ....... X
//
// A run that comes before a foreign comment stays white space. Many tools replace
// everything between two comments of theirs, and would delete a block that moved there.
func (p *planner) eraseAdopted(cuts []cut) {
	if len(cuts) == 0 {
		return
	}
	p.blankAdopted(cuts)
	comment := lastForeignComment(p.Data)
	first := len(p.Steps)
	start := nowhere
	for i, c := range cuts {
		if !c.bare() {
			continue
		}
		if start == nowhere {
			start = c.start
		}
		adjoinsNext := i+1 < len(cuts) && cuts[i+1].start == c.stop && !p.endsRun(c.stop)
		if adjoinsNext {
			continue
		}
		stop := LineStop(p.Data, c.stop-1) // the last line may have been given an ending
		switch {
		case p.runAt(start).held: // a free line would end the run
			p.mergeBlank(start, stop, filler)
		case start > comment && stop-start >= minFree:
			p.writeFree(start, stop-start)
		case p.endsRun(start): // an empty line still ends the run, but white space would not
			p.Write(start, []byte("\n"))
		default:
			p.mergeBlank(start, stop, "")
		}
		start = nowhere
	}
	p.Join(first)
}

// lastForeignComment returns the offset of the last comment that has a line to itself
// and is in no block, or nowhere. Markers and free lines do not count.
func lastForeignComment(data []byte) int {
	last := nowhere
	for _, r := range Regions(data) {
		for at, l := range syntax.Lines(data[r.Start:r.Stop]) {
			isComment := l.Off || len(l.Words) == 0 && len(l.Rest) > 0
			if r.Kind == 0 && isComment && !isFreeLine(l.Raw) {
				last = r.Start + at
			}
		}
	}
	return last
}

func (p *planner) blankAdopted(cuts []cut) {
	var rounds [3][]span
	for _, c := range cuts {
		c.byName = c.byName || p.runAt(c.start).stop > c.start // so that a half-erased line does not end the run
		rounds[c.round] = append(rounds[c.round], c.span)
	}
	for _, spans := range rounds {
		p.blank(spans)
	}
}
