package format

import (
	"net/netip"
	"slices"

	"github.com/hostsfile/hostsfile/internal/syntax"
)

// If another program deletes one of a block's markers, the block's entries are stranded:
// they still resolve, but belong to nobody. The remaining marker shows where they start
// or end, but not how far they reach, so a person's entries may follow without a gap:
//
//	# Begin ... a
//	192.0.2.1 db          stranded
//	192.0.2.9 mine.test   perhaps stranded
//
// So an update takes only the names that its caller mentions from these lines.

// Reclaim returns l, extended to adopt the names that pick selects in the owner's stranded
// entries. It never adopts a stock name.
func (l Layout) Reclaim(pick syntax.Picker) Layout {
	l.reclaim = l.reclaim.Or(func(addr netip.Addr, name []byte) bool { return !syntax.IsStockName(name) && pick(addr, name) })
	l.stranded = l.findStranded()
	if len(l.stranded) == 0 {
		l.reclaim = nil
		return l
	}
	return l.survey()
}

// findStranded returns the runs of entries that directly follow an orphan Begin of the
// owner, or directly precede an orphan End, in order. It leaves out each run in which
// l.reclaim selects nothing.
//
// Not every orphan has lost its partner. Updates leave fences on purpose, and a crash
// can leave an End, in which case the owner's entries are still in a block.
func (l Layout) findStranded() (runs []span) {
	hasBlock := slices.ContainsFunc(l.own, func(p Piece) bool { return p.Kind == Block })
	var scanned syntax.Line
	var picked int                            // names in the current run
	mayBeStranded := func(line []byte) bool { // people set their own entries apart with an empty line or a comment
		scanned.Scan(line)
		picked += scanned.Count(l.reclaim)
		return scanned.IsEntry() || len(scanned.Text) == 0 && isPadding(line)
	}
	for i, p := range l.own {
		run := span{start: p.Line, stop: p.Line}
		picked = 0
		switch {
		case l.isFence(i, nowhere):
		case p.Kind == Begin:
			start := skipComments(l.data, p.Stop)
			run = span{start: start, stop: start}
			for run.stop < len(l.data) && mayBeStranded(l.data[run.stop:LineStop(l.data, run.stop)]) {
				run.stop = LineStop(l.data, run.stop)
			}
		case p.Kind == End && !hasBlock:
			for run.start > 0 && mayBeStranded(l.data[lineStart(l.data, run.start-1):run.start]) {
				run.start = lineStart(l.data, run.start-1)
			}
		}
		if picked > 0 {
			runs = append(runs, run)
		}
	}
	return runs
}

// skipComments returns the offset of the first line from off that is not a plain comment.
// The comments that directly follow a Begin were in its block.
func skipComments(data []byte, off int) int {
	for off < len(data) && data[off] == '#' && !IsOurs(data[off:LineStop(data, off)]) {
		off = LineStop(data, off)
	}
	return off
}

// pickerAt returns the picker of the names to adopt from the line at off, or nil.
func (l *Layout) pickerAt(off int) syntax.Picker {
	i, _ := slices.BinarySearchFunc(l.stranded, off, func(s span, off int) int { return s.stop - 1 - off })
	if i < len(l.stranded) && l.stranded[i].start <= off {
		return l.reclaim.Or(l.pick)
	}
	return l.pick
}

// blankStale erases the reclaimed names that the new block does not have at the same address.
// This has to happen while the orphans are still there, or after a crash nothing would show that
// they were the owner's. The other names are erased later, so that they keep resolving.
func (p *planner) blankStale() {
	if len(p.stranded) == 0 {
		return
	}
	kept := syntax.NamesIn(p.Body, (*syntax.Line).IsEnabled)
	isStale := func(addr netip.Addr, name []byte) bool {
		return p.reclaim(addr, name) && !kept.Has(syntax.SameAddr, addr, name)
	}
	var cuts []cut
	for _, run := range p.stranded {
		cuts = appendAllPicked(cuts, p.Data, run.start, run.stop, isStale)
	}
	p.blankAdopted(cuts)
}
