package body

import (
	"bytes"
	"cmp"
	"iter"
	"net/netip"
	"slices"

	"github.com/hostsfile/hostsfile/internal/format"
	"github.com/hostsfile/hostsfile/internal/syntax"
)

// An addition is an entry that Add has to provide. It is one line of text, as AppendEntry
// writes it, and is identified by the number of its first name in that text.
type additions struct {
	*syntax.NameSet
	text []byte

	// anchors has the rarest name of each addition. Finding additions by their first
	// names would take quadratic time if many of them shared one.
	anchors *syntax.NameSet

	sorted []int // the positions of a line's names, sorted by name; reused for each line
}

// of returns the addition that has name i.
func (a *additions) of(i int) int {
	for i > 0 && a.Start(i-1) == a.Start(i) {
		i--
	}
	return i
}

// stop returns the number of the name that follows the names of addition.
func (a *additions) stop(addition int) int {
	i := addition + 1
	for i < a.Len() && a.Start(i) == a.Start(addition) {
		i++
	}
	return i
}

// all yields each addition.
func (a *additions) all() iter.Seq[int] {
	return func(yield func(int) bool) {
		for addition := 0; addition < a.Len() && yield(addition); {
			addition = a.stop(addition)
		}
	}
}

// line returns the line of an addition.
func (a *additions) line(addition int) []byte {
	start := a.Start(addition)
	return a.text[start:format.LineStop(a.text, start)]
}

// setAnchors chooses the anchors, leaving out the additions that skip selects.
func (a *additions) setAnchors(skip func(addition int) bool) {
	firstCopy := func(i int) int { return a.First(syntax.SameName, netip.Addr{}, a.Name(i)) }
	copies := make([]int32, a.Len()) // for each first copy, in the additions that have a choice
	for addition := range a.all() {
		stop := a.stop(addition)
		for i := addition; i < stop && stop-addition > 1; i++ {
			copies[firstCopy(i)]++
		}
	}
	isAnchor := make([]bool, a.Len())
	for addition := range a.all() {
		rarest := addition
		for i := addition + 1; i < a.stop(addition); i++ {
			if copies[firstCopy(i)] < copies[firstCopy(rarest)] {
				rarest = i
			}
		}
		isAnchor[rarest] = !skip(addition)
	}
	a.anchors = a.Only(func(i int) bool { return isAnchor[i] })
}

// providedBy yields the additions that l already provides. Such a line is enabled, and has
// the addition's address, its names in the same order, and its comment if it has one.
func (a *additions) providedBy(l *syntax.Line) iter.Seq[int] {
	return func(yield func(int) bool) {
		if l.Off {
			return
		}
		names := l.Names()
		a.sorted = a.sorted[:0] // some tools put a whole list on one line, which is too long to scan
		for position := range names {
			a.sorted = append(a.sorted, position)
		}
		slices.SortFunc(a.sorted, func(p, q int) int { return compare(names[p], p, names[q], q) })

		for _, name := range names {
			for i := a.anchors.First(syntax.SamePair, l.Addr(), name); i != syntax.None; i = a.anchors.Next(syntax.SamePair, i) {
				addition := a.of(i)
				if a.isSubsequence(addition, names) && a.hasComment(addition, l) && !yield(addition) {
					return
				}
			}
		}
	}
}

// compare orders two names of a line by name, and then by their positions p and q.
func compare(a []byte, p int, b []byte, q int) int {
	return cmp.Or(bytes.Compare(a, b), cmp.Compare(p, q))
}

// isSubsequence reports whether names has the names of addition in the same order.
func (a *additions) isSubsequence(addition int, names [][]byte) bool {
	from := 0 // the first position that the next name may have
	for i := addition; i < a.stop(addition); i++ {
		n, _ := slices.BinarySearchFunc(a.sorted, a.Name(i), func(p int, name []byte) int { return compare(names[p], p, name, from) })
		if n == len(a.sorted) || !bytes.Equal(names[a.sorted[n]], a.Name(i)) {
			return false
		}
		from = a.sorted[n] + 1
	}
	return true
}

// hasComment reports whether l has any comment that follows the names of addition.
func (a *additions) hasComment(addition int, l *syntax.Line) bool {
	line := a.line(addition)
	i := bytes.IndexByte(line, '#')
	return i < 0 || bytes.Equal(syntax.TrimRight(line[i:]), syntax.TrimLeft(l.Rest))
}
