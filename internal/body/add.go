package body

import (
	"bytes"
	"net/netip"
	"slices"

	"github.com/hostsfile/hostsfile/internal/format"
	"github.com/hostsfile/hostsfile/internal/syntax"
)

// A progress says what has become of an addition.
type progress uint8

const (
	pending  progress = iota
	repeated          // an earlier addition is the same
	present           // the block already has it
	written           // Add has written it
)

// An adder holds the state of Add. Only the additions are indexed, so each name in
// the block needs a few lookups, however many additions there are.
type adder struct {
	additions
	progress []progress      // for each addition
	moving   *syntax.NameSet // the names of the additions that have to be written
	resume   []int32         // for the first name of each kind, where nextPending has got to

	// These are reused for each line.
	addition syntax.Line
	needed   [][]byte
	head     []byte
}

// Add adds the entries in lines, which AppendEntry has written, to a block. Afterwards,
// each of their names has only the given addresses in their address families. The result
// may share memory with lines.
//
// An entry that no line provides yet is written as given, and its names are removed from
// other lines. If that leaves a line with no names, the entry takes over the line's place,
// spacing and comment.
func Add(text, lines []byte) []byte {
	a := &adder{additions: additions{NameSet: syntax.NamesIn(lines, (*syntax.Line).IsEnabled), text: lines}}
	a.progress = make([]progress, a.Len())
	a.markRepeats()
	if len(text) == 0 && !slices.Contains(a.progress, repeated) {
		return lines
	}

	a.setAnchors(func(addition int) bool { return a.progress[addition] == repeated })
	room := len(text) + len(lines) + len("\n")
	for l := range format.Lines(text) {
		if !a.IsOn(l) {
			continue
		}
		for addition := range a.providedBy(l) {
			if a.progress[addition] == pending {
				room -= len(a.line(addition))
			}
			a.progress[addition] = present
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
	for addition := range a.all() {
		if a.progress[addition] == pending {
			out = append(out, a.line(addition)...)
		}
	}
	return out
}

func (a *adder) markRepeats() {
	firstNames := a.Only(func(i int) bool { return a.of(i) == i })
	for addition := range a.all() {
		if next := firstNames.Next(syntax.SameLine, addition); next != syntax.None {
			a.progress[next] = repeated
		}
	}
}

// appendEdited appends what remains of l, or what replaces it.
func (a *adder) appendEdited(out []byte, l *syntax.Line) []byte {
	a.needed = a.needed[:0]
	for addition := range a.providedBy(l) {
		for i := addition; i < a.stop(addition); i++ {
			a.needed = append(a.needed, a.Name(i))
		}
	}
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
		a.addition.Scan(a.line(addition))
		addr, names, comment := a.addition.Words[0], a.addition.Words[1:], a.addition.Rest
		if len(comment) == 0 {
			comment = l.Comment()
		}
		if bytes.HasPrefix(comment, []byte("#")) {
			comment = spaced(comment)
		}
		gap := l.Raw[l.Offset(l.Words[0])+len(l.Words[0]) : l.Offset(l.Words[1])]
		if len(addr)+len(gap)+joinedSize(names)+len(comment) > maxText {
			gap, comment = []byte("\t"), spaced(comment)
		}
		a.head = append(a.head[:0], addr...)
		a.head = append(a.head, gap...)
		return appendEntryLine(out, a.head, names[0], names[1:], comment) // if it were wrapped, no line would provide it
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
