package format

import (
	"bytes"
	"net/netip"
)

// Adopt selects the lines and names outside every block that an update removes.
// It is a hostsfile.Adopt that has been checked, and whose comments have no
// surrounding white space.
type Adopt struct {
	Begin, End string
	Tag        string
	Name       func(addr netip.Addr, name string) bool
	SameNames  bool
	Given      picker
}

// A cut is adopted text: either one name, or whole lines. Neighboring lines share a
// cut where they can, so that adopting a whole blocklist takes little memory.
type cut struct {
	span
	line   int  // the offset of the first line; whole lines start later if a byte order mark comes first
	byName bool // whether the text was matched by name

	// round orders the erasing of lines in place, and is 0, 1 or 2. The two lines
	// that delimit a section are erased in rounds 1 and 2, after its contents, so
	// that the next update can still find the section after a crash.
	round uint8
}

// bare reports whether c is whole lines, with no foreign bytes before them.
func (c cut) bare() bool { return c.line == c.start }

// wholeLine returns the cut of the line at off.
func wholeLine(data []byte, off int) cut {
	return cut{span: span{start: off + bomLen(data[off:]), stop: LineStop(data, off)}, line: off}
}

// appendLine appends c, which is one whole line, to cuts, or extends the last cut with it.
func appendLine(cuts []cut, c cut) []cut {
	if len(cuts) > 0 {
		last := &cuts[len(cuts)-1]
		adjacent := last.bare() && last.stop == c.start
		if adjacent && last.round == 0 && last.byName == c.byName {
			last.stop = c.stop
			return cuts
		}
	}
	return append(cuts, c)
}

// appendPicked appends to cuts the names that pick selects in the line at off, or
// the whole line if it selects them all.
func appendPicked(cuts []cut, data []byte, off int, pick picker) []cut {
	if pick == nil {
		return cuts
	}
	var buf [16]span // enough for most lines, so that the spans need no allocation
	line := wholeLine(data, off)
	line.byName = true
	names, all := pickNames(buf[:0], data[off:line.stop], off, pick)
	if all {
		return appendLine(cuts, line)
	}
	for _, name := range names {
		cuts = append(cuts, cut{span: name, line: off, byName: true})
	}
	return cuts
}

// picker returns a picker for the names that a selects, or nil. It never
// selects localhost.
func (a Adopt) picker() picker {
	if a.Name == nil {
		return a.Given
	}
	return either(a.Given, func(addr netip.Addr, name []byte) bool {
		text := string(name)
		return NameKey(text) != "localhost" && a.Name(addr, text)
	})
}

// An adopter tracks sections while Survey scans a file. A section runs from an
// old tool's begin line (Adopt.Begin) to its end line (Adopt.End). A begin line
// is unmatched if a marker or a second begin line comes before any end line.
//
// An update must not remove everything that separates an unmatched begin line
// from a later unmatched end line. The two would then form a section, and the
// next update would adopt the foreign lines between them. So if a section lies
// between two such lines, its own begin and end lines are kept, and if the
// owner's markers lie between them, one is kept as a fence.
type adopter struct {
	open *mark // the most recent begin line, if an end line can still match it
	lone *mark // an earlier begin line that was left unmatched
}

// A mark records the offset of a begin line, and the lengths of the layout's
// lists when Survey reached it.
type mark struct{ off, own, free, adopted int }

// adopt records which lines between off and stop are adopted. That range
// contains no marker or free line.
func (l *Layout) adopt(a *adopter, off, stop int) {
	if l.rule.Begin == "" && l.rule.Tag == "" && l.pick == nil && l.reclaim == nil {
		return
	}
	tag := []byte(l.rule.Tag)
	for off < stop {
		line := wholeLine(l.data, off)
		switch text := trimLeft(trimRight(l.data[line.start:line.stop])); {
		case len(text) == 0:
		case string(text) == l.rule.Begin:
			a.interrupt()
			a.open = &mark{off, len(l.own), len(l.free), len(l.adopted)}
		case string(text) == l.rule.End:
			l.closeSection(a, line)
		case len(tag) > 0 && bytes.HasSuffix(text, tag):
			l.adopted = appendLine(l.adopted, line)
		default:
			l.adopted = appendPicked(l.adopted, l.data, off, l.pickerAt(off))
		}
		off = line.stop
	}
}

// interrupt marks the open begin line, if there is one, as unmatched.
func (a *adopter) interrupt() {
	if a.open != nil {
		a.open, a.lone = nil, a.open
	}
}

// closeSection handles end, which is the old tool's end line.
func (l *Layout) closeSection(a *adopter, end cut) {
	switch {
	case a.open != nil:
		// After a crash, old tools cope better with an unmatched end line than with an
		// unmatched begin line, so the begin line is erased first. The order is
		// reversed if the end line would then match an earlier, unmatched begin line.
		begin := wholeLine(l.data, a.open.off)
		begin.round, end.round = 1, 2
		if a.lone != nil {
			begin.round, end.round = 2, 1
		}
		l.free = l.free[:a.open.free]
		l.adopted = append(l.adopted[:a.open.adopted], begin)
		for off := begin.stop; off < end.line; off = LineStop(l.data, off) {
			l.adopted = appendLine(l.adopted, wholeLine(l.data, off))
		}
		l.adopted = append(l.adopted, end)
		a.open = nil
	case a.lone != nil: // keep the lines that separate the two unmatched lines; see adopter
		l.adopted = append(l.adopted[:a.lone.adopted], l.contentOf(l.adopted[a.lone.adopted:])...)
		if last := len(l.own) - 1; last >= a.lone.own {
			l.fences[last] = max(l.fences[last], a.lone.own)
		}
		a.lone = nil
	}
}

// contentOf returns cuts without the lines that delimit sections, and without the
// lines that say nothing.
func (l *Layout) contentOf(cuts []cut) (content []cut) {
	for _, c := range cuts {
		switch {
		case c.round > 0:
		case c.byName:
			content = append(content, c)
		default:
			for off := c.line; off < c.stop; off = LineStop(l.data, off) {
				if line := wholeLine(l.data, off); !saysNothing(l.data[line.start:line.stop]) {
					content = appendLine(content, line)
				}
			}
		}
	}
	return content
}

// appendAdopted appends the adopted lines to text, without the adopted names that omit
// selects. For a line that is adopted in part, it appends the address and the adopted names.
func (l Layout) appendAdopted(text []byte, omit picker) []byte {
	var partial []byte
	for i, c := range l.adopted {
		switch {
		case !c.byName:
			text = append(text, l.data[c.start:c.stop]...)
		case !c.isName:
			for line := range bytes.Lines(l.data[c.start:c.stop]) {
				text = appendAdoptedNames(text, line, omit)
			}
		default:
			if len(partial) == 0 {
				start, stop := nextWord(l.data, wholeLine(l.data, c.line).start)
				partial = append(partial, l.data[start:stop]...)
				partial = append(partial, '\t')
			}
			partial = append(partial, trimLeft(trimRight(l.data[c.start:c.stop]))...)
			partial = append(partial, ' ')
			if i+1 == len(l.adopted) || l.adopted[i+1].line != c.line {
				text = appendAdoptedNames(text, partial, omit)
				partial = partial[:0]
			}
		}
	}
	return text
}

// appendAdoptedNames appends the entry on line, without the names that omit selects.
// Its comment gets a line of its own, because the comment may be the tag of a tool that
// deletes every line with that tag.
func appendAdoptedNames(text, line []byte, omit picker) []byte {
	entry, comment, hasComment := bytes.Cut(trimRight(line), []byte("#"))
	start := len(text)
	if hasComment {
		comment = line[len(entry) : len(entry)+len("#")+len(comment)]
		if IsOurs(string(comment)) || bytes.HasPrefix(comment, []byte(OffMark)) {
			text = append(text, '#') // so that it stays a plain comment
		}
		text = append(text, comment...)
		text = append(text, '\n')
	}
	text, all := AppendWithout(text, trimRight(entry), omit)
	if all {
		return text[:start]
	}
	return append(text, '\n')
}

// withSameNames returns c, extended to adopt each name that is in the old or
// the new block.
func (c Change) withSameNames() Change {
	c.adopted = nil // so that Text returns only the block: an adopted name does not make its other lines ours
	old := c.Layout
	gets := NamesIn(c.Body)
	has := NamesIn(old.Text(nil))
	dropped := func(addr netip.Addr, name []byte) bool {
		return !gets.Has(SameName, addr, name) && has.Replaces(addr, name)
	}
	pick := func(addr netip.Addr, name []byte) bool {
		if gets.Replaces(addr, name) || dropped(addr, name) {
			return true
		}
		return old.pick != nil && old.pick(addr, name)
	}
	c.pick = pick
	c.Layout = c.survey()
	c.pick = nil // so that the two sets can be freed before the write

	for i, t := range c.adopted {
		startsLine := i == 0 || c.adopted[i-1].line != t.line
		if !t.byName || !startsLine {
			continue
		}
		for off := t.line; off < t.stop; off = LineStop(c.data, off) {
			c.dropped = appendPicked(c.dropped, c.data, off, dropped)
		}
	}
	return c
}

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
		runContinues := i+1 < len(cuts) && cuts[i+1].start == c.stop
		if runContinues {
			continue
		}
		stop := LineStop(p.Data, c.stop-1) // the last line may have been given an ending
		if start > comment && stop-start >= minFree {
			p.writeFree(start, stop-start)
		} else {
			p.mergeBlank(start, stop)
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
		if r.Kind != 0 {
			continue
		}
		off := r.Start
		for line := range bytes.Lines(data[r.Start:r.Stop]) {
			text := trimLeft(line[bomLen(line):])
			if bytes.HasPrefix(text, []byte("#")) && !IsFree(line) {
				last = off
			}
			off += len(line)
		}
	}
	return last
}

func (p *planner) blankAdopted(cuts []cut) {
	var rounds [3][]span
	for _, c := range cuts {
		rounds[c.round] = append(rounds[c.round], c.span)
	}
	for _, spans := range rounds {
		p.blank(spans)
	}
}
