package format

import (
	"errors"
	"fmt"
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
// So an update takes only the names that its caller mentions from these lines. To let later
// updates do the same, it turns the Begin into a mark, which stays until no name is left.
// An End gets no mark, because the system's own lines usually come directly before a block.

// A run is the entries that directly follow an orphan Begin or a mark, or that directly
// precede an orphan End. People set their own entries apart with an empty line or a comment,
// so either ends a run.
type run struct {
	span
	beforeEnd bool
	isFence   bool // whether its marker stays in any case
	held      bool // whether its mark is needed, because names remain after the change
}

// continuesRun reports whether raw is an entry, padding or a line that a crash has left half
// erased; see blank. It uses l to scan raw.
func continuesRun(l *syntax.Line, raw []byte) bool {
	l.Scan(raw)
	return l.IsEntry() || raw[0] == '!' || isPadding(raw) && !isFreeLine(raw)
}

// RunStop returns the end of the run that starts at off.
func RunStop(data []byte, off int) int {
	var l syntax.Line
	for off < len(data) && continuesRun(&l, data[off:LineStop(data, off)]) {
		off = LineStop(data, off)
	}
	return off
}

// runStart returns the start of the run that ends at off.
func runStart(data []byte, off int) int {
	var l syntax.Line
	for off > 0 && continuesRun(&l, data[lineStart(data, off-1):off]) {
		off = lineStart(data, off-1)
	}
	return off
}

// CanStrand reports whether a name in a run may be the owner's. A stock name is the system's.
func CanStrand(_ netip.Addr, name []byte) bool { return !syntax.IsStockName(name) }

// findRuns returns the owner's runs, in order.
//
// Not every orphan End has lost its Begin. Updates leave fences on purpose, and a crash
// can leave an End, in which case the owner's entries are still in a block. A former fence
// may also end another owner's run, whose entries are left to that owner.
func (l Layout) findRuns() (runs []run) {
	hasBlock := slices.ContainsFunc(l.own, Piece.isBlock)
	for i, p := range l.own {
		r := run{beforeEnd: p.Kind == End, isFence: l.isFence(i, nowhere)}
		switch {
		case p.Kind == Begin || p.Kind == Mark:
			r.span = span{start: p.Stop, stop: RunStop(l.data, p.Stop)}
		case p.Kind == End && !hasBlock && !r.isFence && !l.runEnds[p.Line]:
			r.span = span{start: runStart(l.data, p.Line), stop: p.Line}
		}
		if r.start < r.stop {
			runs = append(runs, r)
		}
	}
	return runs
}

// runAt returns the owner's run that contains the byte at off, or the zero run.
func (l *Layout) runAt(off int) run {
	if i, ok := slices.BinarySearchFunc(l.runs, off, run.compare); ok {
		return l.runs[i]
	}
	return run{}
}

// endsRun reports whether the line at off ends a run of any owner that remains after the change.
func (l *Layout) endsRun(off int) bool {
	return l.runEnds[off] || l.runAt(off-1).held && !l.runAt(off).held
}

// Reclaim returns l, extended to adopt the names that mentioned selects in the owner's runs.
// Text leaves out those that the block has too, since the block's copy is the newer one.
func (l Layout) Reclaim(mentioned syntax.Picker) Layout {
	l.mentioned = mentioned
	if l.runs = l.findRuns(); l.runs == nil {
		return l
	}
	inBlock := syntax.NamesIn(l.blockText(), (*syntax.Line).IsEntry).Picker(syntax.SameFamily)
	l.reclaim = func(addr netip.Addr, name []byte) bool { return mentioned(addr, name) && !inBlock(addr, name) }
	return l.survey()
}

// reclaiming returns c, extended to adopt from the owner's runs the names that were mentioned,
// those in Body, and those that a crash has left half erased.
func (c Change) reclaiming() Change {
	if c.runs = c.findRuns(); c.runs == nil {
		return c
	}
	pick := c.mentioned.Or(syntax.NamesIn(c.Body, (*syntax.Line).IsEntry).Picker(syntax.SameFamily))
	c.reclaim = func(addr netip.Addr, name []byte) bool {
		return CanStrand(addr, name) && (name[0] == '!' || pick(addr, name))
	}
	c.Layout = c.survey().holdRuns()

	enabled := syntax.NamesIn(c.Body, (*syntax.Line).IsEnabled)
	isStale := func(addr netip.Addr, name []byte) bool {
		return c.reclaim(addr, name) && !enabled.Has(syntax.SameAddr, addr, name)
	}
	for _, r := range c.runs {
		if r.beforeEnd {
			c.dropped = appendAllPicked(c.dropped, c.data, r.start, r.stop, isStale)
		}
	}
	return c
}

// holdRuns returns l with each run below a marker held if it has a name that is not adopted.
// The other such runs are adopted whole, with their padding.
func (l Layout) holdRuns() Layout {
	var rest []cut
	for i, r := range l.runs {
		l.runs[i].held = !r.beforeEnd && l.firstLeft(r, syntax.Every) != nowhere
		if r.beforeEnd || r.isFence || l.runs[i].held {
			continue
		}
		for at, line := range syntax.Lines(l.data[r.start:r.stop]) {
			if !line.IsEntry() && !hasCutAt(l.adopted, r.start+at) {
				rest = appendLine(rest, wholeEntry(l.data, r.start+at))
			}
		}
	}
	l.adopted = append(l.adopted, rest...)
	slices.SortFunc(l.adopted, func(a, b cut) int { return a.start - b.start })
	return l
}

// firstLeft returns the offset of the first line in r that has a name which pick selects and
// which is not adopted, or nowhere.
func (l Layout) firstLeft(r run, pick syntax.Picker) int {
	for at, line := range syntax.Lines(l.data[r.start:r.stop]) {
		off := r.start + at
		left := line.Count(func(addr netip.Addr, name []byte) bool {
			return CanStrand(addr, name) && pick(addr, name) && !hasCutAt(l.adopted, off+line.Offset(name))
		})
		if left > 0 {
			return off
		}
	}
	return nowhere
}

// ErrStranded is hostsfile.ErrStranded.
var ErrStranded = errors.New("the block lost its End marker, and entries that may be its own remain")

// CheckStranded returns an error if pick selects a name below one of owner's marks.
// A nil pick selects every name if the owner has no block, and otherwise none.
func CheckStranded(data []byte, owner string, pick syntax.Picker) error {
	l := Survey(data, owner, "")
	if pick == nil {
		removed := !slices.ContainsFunc(l.own, Piece.isBlock)
		pick = func(netip.Addr, []byte) bool { return removed }
	}
	for _, r := range l.findRuns() {
		if off := l.firstLeft(r, pick); off != nowhere && !r.beforeEnd {
			const advice = "delete them by name or, to keep them, delete the #?Begin line above them"
			return fmt.Errorf("%w, such as %s; %s", ErrStranded, describe(data, off), advice)
		}
	}
	return nil
}
