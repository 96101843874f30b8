package body

import (
	"bytes"
	"cmp"
	"net/netip"
	"slices"

	"github.com/hostsfile/hostsfile/internal/format"
	"github.com/hostsfile/hostsfile/internal/syntax"
)

// An addition is an entry that Add has to provide. It is one line of text, as AppendEntry
// writes it, and is identified by the number of its last name in that text.
//
// A line of the block provides an addition if it is enabled, and has the addition's address,
// its names in the same order, and its comment if it has one. This file finds such additions.

// of returns the addition that has name i.
func (a *adder) of(i int) int {
	for !a.IsLast(i) {
		i++
	}
	return i
}

// line returns the line of an addition.
func (a *adder) line(addition int) []byte {
	start := a.Start(addition)
	return a.lines[start:format.LineStop(a.lines, start)]
}

// match marks the additions that l provides as present, and sets a.needed to their names.
func (a *adder) match(l *syntax.Line) {
	a.needed = a.needed[:0]
	if !l.IsEnabled() {
		return
	}
	names := l.Names()
	a.sorted = a.sorted[:0] // some tools put a whole list on one line, which is too long to scan
	for position := range names {
		a.sorted = append(a.sorted, position)
	}
	slices.SortFunc(a.sorted, func(p, q int) int { return compare(names[p], p, names[q], q) })

	start := l.Addr().Unmap().AppendTo(a.buf[:0])
	a.search(l, append(start, '\t'), 0)
}

// search is match for the additions whose lines begin with start, and continue with names that
// l has at position from or later. Looking for them by any single name would be slow if many
// additions shared each name.
func (a *adder) search(l *syntax.Line, start []byte, from int) {
	names := l.Names()
	for p := from; p < len(names); p++ {
		if a.position(names, names[p], from) != p {
			continue // an earlier copy of the name has been searched
		}
		longer := append(start, names[p]...)
		if addition := a.unique.First(syntax.SameStart, netip.Addr{}, longer); addition != syntax.None {
			a.try(addition, l)
		}
		if p == len(names)-1 {
			return
		}

		// Try each addition that has more names, unless they outnumber the remaining names of l.
		longer = append(longer, ' ')
		i := a.unique.First(syntax.SameStart, netip.Addr{}, longer)
		for rest := len(names[p+1:]); rest > 0 && i != syntax.None; rest-- {
			a.try(a.of(i), l)
			i = a.unique.Next(syntax.SameStart, i)
		}
		if i != syntax.None {
			a.search(l, longer, p+1)
		}
	}
}

// try is match for one addition, which has the address of l.
func (a *adder) try(addition int, l *syntax.Line) {
	a.scanned.Scan(a.line(addition))
	names, comment := a.scanned.Words[1:], syntax.TrimLeft(a.scanned.Rest)
	p := -1
	for _, name := range names {
		p = a.position(l.Names(), name, p+1)
		if p == syntax.None {
			return
		}
	}
	if len(comment) == 0 || bytes.Equal(comment, syntax.TrimLeft(l.Rest)) {
		a.progress[addition] = present
		a.needed = append(a.needed, names...)
	}
}

// position returns the first position of name in names that is at least from, or syntax.None.
func (a *adder) position(names [][]byte, name []byte, from int) int {
	n, _ := slices.BinarySearchFunc(a.sorted, name, func(p int, name []byte) int { return compare(names[p], p, name, from) })
	if n == len(a.sorted) || !bytes.Equal(names[a.sorted[n]], name) {
		return syntax.None
	}
	return a.sorted[n]
}

// compare orders two names of a line by name, and then by their positions p and q.
func compare(a []byte, p int, b []byte, q int) int {
	return cmp.Or(bytes.Compare(a, b), cmp.Compare(p, q))
}
