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
// its names in the same order, and its comment if it has one.

// A progress says what has become of an addition.
type progress uint8

const (
	pending  progress = iota
	repeated          // an earlier addition is the same
	present           // the block already has it
	written           // Add has written it
	unused            // the name is not the last on its line, so its number is no addition
)

// An adder holds the state of Add. Only the additions are indexed, so each name in
// the block needs a few lookups, however many additions there are.
type adder struct {
	*syntax.NameSet        // the names of the additions
	lines           []byte // their text

	progress []progress      // for each addition
	unique   *syntax.NameSet // the names of the additions that are not repeated
	moving   *syntax.NameSet // the names of the additions that have to be written
	resume   []int32         // for the first name of each kind, where nextPending has got to

	// These are reused for each line of the block.
	scanned syntax.Line          // an addition
	sorted  []int                // the positions of the line's names, sorted by name
	needed  [][]byte             // the names of the additions that the line provides
	buf     [syntax.MaxLine]byte // for search
}

// Add adds the entries in lines, which AppendEntry has written, to a block. Afterwards,
// each of their names has only the given addresses in their address families. The result
// may share memory with lines.
//
// An entry that no line provides yet is written as given, and its names are removed from
// other lines. If that leaves a line with no names, the entry takes over the line's place,
// spacing and comment.
func Add(text, lines []byte) []byte {
	a := &adder{NameSet: syntax.NamesIn(lines, (*syntax.Line).IsEnabled), lines: lines}
	a.setProgress()
	if len(text) == 0 && !slices.Contains(a.progress, repeated) {
		return lines
	}

	a.unique = a.Only(func(i int) bool { return a.progress[a.of(i)] != repeated })
	for l := range format.Lines(text) {
		if a.IsOn(l) {
			a.match(l)
		}
	}
	room := len(text) + len("\n")
	for addition, state := range a.progress {
		if state == pending {
			room += len(a.line(addition))
		}
	}

	a.moving = a.Only(func(i int) bool { return a.progress[a.of(i)] == pending || a.progress[a.of(i)] == written })
	out := make([]byte, 0, room)
	for l := range format.Lines(text) {
		if a.IsOn(l) {
			out = a.appendEdited(out, l)
		} else {
			out = appendLine(out, l)
		}
	}

	// Empty lines at the end may be padding that an editor has trimmed. If the End
	// were lost, entries below them would not be known to be stranded.
	stop := format.LineStop(out, len(syntax.TrimRight(out)))
	empty := string(out[stop:])
	out = out[:stop]
	for addition, state := range a.progress {
		if state == pending {
			out = append(out, a.line(addition)...)
		}
	}
	return append(out, empty...)
}

// setProgress sets the initial value of a.progress.
func (a *adder) setProgress() {
	a.progress = make([]progress, a.Len())
	lastNames := a.Only(a.IsLast)
	for i := range a.Len() {
		if !a.IsLast(i) {
			a.progress[i] = unused
		} else if next := lastNames.Next(syntax.SameStart, i); next != syntax.None {
			a.progress[next] = repeated
		}
	}
}

// appendEdited appends what remains of l, or what replaces it.
func (a *adder) appendEdited(out []byte, l *syntax.Line) []byte {
	a.match(l)
	slices.SortFunc(a.needed, bytes.Compare)

	loses := func(addr netip.Addr, name []byte) bool {
		_, needed := slices.BinarySearchFunc(a.needed, name, bytes.Compare)
		if needed || !a.Has(syntax.SameFamily, addr, name) {
			return false
		}
		isStale := l.Off || !a.Has(syntax.SameAddr, addr, name)
		return isStale || a.moving.Has(syntax.SamePair, addr, name)
	}
	switch l.Count(loses) {
	case 0:
		return appendLine(out, l)
	case len(l.Names()):
		return a.appendInsteadOf(out, l)
	}
	return appendWithout(out, l, loses)
}

// appendInsteadOf appends the first pending addition that takes a name from l, in the
// style of l. If there is no such addition, it appends nothing.
func (a *adder) appendInsteadOf(out []byte, l *syntax.Line) []byte {
	for _, name := range l.Names() {
		addition := a.nextPending(l.Addr(), name)
		if addition == syntax.None {
			continue
		}
		a.progress[addition] = written
		a.scanned.Scan(a.line(addition))
		comment := a.scanned.Rest
		addr, names, _ := bytes.Cut(bytes.TrimSuffix(a.scanned.Text, comment), []byte("\t"))
		if len(comment) == 0 {
			comment = l.Comment()
		}
		if bytes.HasPrefix(comment, []byte("#")) {
			comment = spaced(comment)
		}
		gap := l.Raw[l.Offset(l.Words[0])+len(l.Words[0]) : l.Offset(l.Words[1])]
		if len(addr)+len(gap)+len(names)+len(comment) > maxText {
			gap, comment = []byte("\t"), spaced(comment)
		}
		start := len(out)
		out = append(out, addr...)
		out = append(out, gap...)
		out = append(out, names...)
		return endLine(out, start, comment) // if it were wrapped, no line would provide the addition
	}
	return out
}

// nextPending returns the first pending addition that has name in the family of addr,
// or syntax.None. Some addition must have that name. Each search continues where the
// previous one for the name stopped, since many additions can share a name.
func (a *adder) nextPending(addr netip.Addr, name []byte) int {
	if a.resume == nil {
		a.resume = make([]int32, a.Len())
	}
	first := a.First(syntax.SameFamily, addr, name)
	start := max(first, int(a.resume[first]))
	for i := start; i != syntax.None; i = a.Next(syntax.SameFamily, i) {
		a.resume[first] = int32(i)
		if addition := a.of(i); a.progress[addition] == pending {
			return addition
		}
	}
	return syntax.None
}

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
