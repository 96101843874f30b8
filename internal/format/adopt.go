package format

import (
	"net/netip"
	"slices"
	"strings"
)

// Adopt picks the lines and names, outside every block, that an update takes
// away. It is hostsfile.Adopt, checked, and with no blanks around its texts.
type Adopt struct {
	Begin, End string
	Tag        string
	Name       func(addr netip.Addr, name string) bool
	SameNames  bool
}

// An adoptedLine is a line that is adopted, or some of whose names are.
type adoptedLine struct {
	Piece        // Line, Start and Stop
	names []span // if it is picked by name
	whole bool

	// In place, lines go in three rounds. A section's own two lines go in the
	// later two, so that after a crash they still show what is left.
	round int
}

// An adopter follows the sections while Survey passes through a file. A section
// runs from the adopted tool's Begin line to its End line.
//
// This update must not make a lone Begin and a later lone End face each other, or
// the next would adopt the foreign lines between. So a section between them
// leaves its own two lines behind, and the owner's markers there are a fence.
type adopter struct {
	open, lone *mark // the latest Begin, while it may yet be closed; and one that was not
}

// A mark is an offset, and the lengths of a layout's lists when Survey got there.
type mark struct{ off, own, free, adopted int }

// adopt looks at the lines from off to stop, which hold no piece.
func (l *Layout) adopt(a *adopter, off, stop int) {
	if l.rule.Begin == "" && l.rule.Tag == "" && l.rule.Name == nil {
		return
	}
	for line := range strings.Lines(string(l.data[off:stop])) {
		t := l.wholeLine(off)
		switch text := strings.Trim(line[t.Start-off:], Blanks+"\n"); {
		case text == "":
		case text == l.rule.Begin:
			a.interrupt()
			a.open = &mark{off, len(l.own), len(l.free), len(l.adopted)}
		case text == l.rule.End:
			l.closeSection(a, t.Stop)
		case l.rule.Tag != "" && strings.HasSuffix(text, l.rule.Tag):
			l.adopted = append(l.adopted, t)
		case l.rule.Name != nil:
			if t.names, t.whole = pickNames(line, off, butLocalhost(l.rule.Name)); t.names != nil {
				l.adopted = append(l.adopted, t)
			}
		}
		off = t.Stop
	}
}

// butLocalhost returns pick, less the one name that is never adopted on its own.
func butLocalhost(pick picker) picker {
	return func(addr netip.Addr, name string) bool { return NameKey(name) != "localhost" && pick(addr, name) }
}

func (l *Layout) wholeLine(off int) adoptedLine {
	t := adoptedLine{Piece: Piece{Line: off, Start: off, Stop: LineStop(l.data, off)}, whole: true}
	if string(l.data[off:min(off+len(BOM), t.Stop)]) == BOM {
		t.Start += len(BOM)
	}
	return t
}

// interrupt is for a marker or a second Begin, which leave an open Begin lone.
func (a *adopter) interrupt() {
	if a.open != nil {
		a.open, a.lone = nil, a.open
	}
}

// closeSection is for an End line that stops at stop.
func (l *Layout) closeSection(a *adopter, stop int) {
	switch {
	case a.open != nil:
		l.free, l.adopted = l.free[:a.open.free], l.adopted[:a.open.adopted]
		for off := a.open.off; off < stop; off = LineStop(l.data, off) {
			l.adopted = append(l.adopted, l.wholeLine(off))
		}
		// Tools cope better with a lone End, so the Begin goes first, unless
		// the End would then close an earlier, lone Begin.
		begin, end := &l.adopted[a.open.adopted], &l.adopted[len(l.adopted)-1]
		if begin.round, end.round = 1, 2; a.lone != nil {
			begin.round, end.round = 2, 1
		}
		a.open = nil
	case a.lone != nil:
		l.adopted = append(l.adopted[:a.lone.adopted], slices.DeleteFunc(l.adopted[a.lone.adopted:], func(t adoptedLine) bool {
			return t.round > 0 || saysNothing(l.data[t.Start:t.Stop])
		})...)
		if last := len(l.own) - 1; last >= a.lone.own {
			l.fences[last] = max(l.fences[last], a.lone.own)
		}
		a.lone = nil
	}
}

// adoptedText returns what is taken, as lines.
func (l Layout) adoptedText() []byte {
	var text []byte
	for _, t := range l.adopted {
		if line := l.data[t.Start:t.Stop]; t.whole {
			text = append(text, line...)
		} else {
			words := Words(string(line))[:1]
			for _, s := range t.names {
				words = append(words, strings.Trim(string(l.data[s.start:s.stop]), Blanks))
			}
			text = append(text, words[0]+"\t"+strings.Join(words[1:], " ")+"\n"...)
		}
	}
	return text
}

// withSameNames returns c with the names adopted too that its block has or gets.
func (c Change) withSameNames() Change {
	c.adopted = nil
	has, gets := NamesIn(string(c.Text())), NamesIn(string(c.Body))
	c.dropped = func(_ netip.Addr, name string) bool {
		return has.keys[NameKey(name)] && !gets.keys[NameKey(name)] && !IsStockName(name)
	}
	rule, byName := c.rule, c.rule.Name
	rule.Name = func(addr netip.Addr, name string) bool {
		return gets.Replaces(addr, name) || c.dropped(addr, name) || byName != nil && byName(addr, name)
	}
	c.Layout = Survey(c.data, c.owner, c.eol, rule)
	return c
}

// blankDroppedNames blanks the adopted names that the block has and is about to lose.
// Once it has lost them, the update after a crash could not tell that they are
// the owner's. So they alone go before the block is written.
func (p *planner) blankDroppedNames(lines []adoptedLine) {
	var early []adoptedLine
	for _, t := range lines {
		if p.dropped != nil && t.names != nil {
			t.names, t.whole = pickNames(string(p.Data[t.Line:t.Stop]), t.Line, p.dropped)
			early = append(early, t)
		}
	}
	p.blankAdopted(early)
}

// eraseAdopted blanks what is adopted, and makes free space of whole lines.
//
//	X old old X  ->  X ___ ___ X  ->  X ....... X
func (p *planner) eraseAdopted(lines []adoptedLine) {
	p.blankAdopted(lines)
	first, start := len(p.Steps), nowhere
	for i, t := range lines {
		if !t.whole || !t.bare() {
			continue
		}
		if start == nowhere {
			start = t.Start
		}
		if i+1 == len(lines) || lines[i+1].Start != t.Stop || !lines[i+1].whole { // the run ends here
			if stop := LineStop(p.Data, t.Start); stop-start >= minFree {
				p.writeFree(start, stop-start)
			}
			start = nowhere
		}
	}
	p.Join(first)
}

func (p *planner) blankAdopted(lines []adoptedLine) {
	var rounds [3][]span
	for _, t := range lines {
		if t.whole {
			t.names = []span{{start: t.Start, stop: t.Stop}}
		}
		rounds[t.round] = append(rounds[t.round], t.names...)
	}
	for _, spans := range rounds {
		p.blank(spans)
	}
}
