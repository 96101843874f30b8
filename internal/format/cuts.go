package format

import (
	"bytes"
	"net/netip"
	"slices"

	"github.com/hostsfile/hostsfile/internal/syntax"
)

// Adopting returns l, extended to adopt text that is outside every block: each section
// from a line begin to a line end, each line that ends in tag, and each name that pick
// selects. The comments have no surrounding white space. Any argument may be zero.
func (l Layout) Adopting(begin, end, tag string, pick syntax.Picker) Layout {
	l.begin, l.end, l.tag = begin, end, tag
	l.pick = pick
	return l.survey()
}

// A cut is adopted text: either one name, or whole lines. Neighboring lines share a
// cut where they can, so that adopting a whole blocklist takes little memory.
type cut struct {
	span
	line   int  // the offset of the first line; whole lines start later if a byte order mark comes first
	isName bool // whether it is one name

	// round orders the erasing of lines in place, and is 0, 1 or 2. The two lines
	// that delimit a section are erased in rounds 1 and 2, after its contents, so
	// that the next update can still find the section after a crash.
	round uint8
}

// bare reports whether c is whole lines, with no foreign bytes before them.
func (c cut) bare() bool { return c.line == c.start }

// wholeLine returns the cut of the line at off.
func wholeLine(data []byte, off int) cut {
	c := cut{span: span{start: off, stop: LineStop(data, off)}, line: off}
	if bytes.HasPrefix(data[off:], []byte(syntax.BOM)) {
		c.start += len(syntax.BOM)
	}
	return c
}

// wholeEntry is like wholeLine, for a line that is matched by name.
func wholeEntry(data []byte, off int) cut {
	c := wholeLine(data, off)
	c.byName = true
	return c
}

// hasCutAt reports whether one of cuts, which are in order, contains the byte at off.
func hasCutAt(cuts []cut, off int) bool {
	_, found := slices.BinarySearchFunc(cuts, off, cut.compare)
	return found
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

// appendPicked appends to cuts the names that pick selects in line, or the
// whole line if it selects them all. The line is at the offset off of data.
func appendPicked(cuts []cut, data []byte, off int, line *syntax.Line, pick syntax.Picker) []cut {
	count := len(cuts)
	all := line.Cut(pick, func(start, stop int) {
		cuts = append(cuts, cut{span: span{off + start, off + stop, true}, line: off, isName: true})
	})
	if !all {
		return cuts
	}
	return appendLine(cuts[:count], wholeEntry(data, off))
}

// appendAllPicked is appendPicked for each enabled entry from off to stop.
func appendAllPicked(cuts []cut, data []byte, off, stop int, pick syntax.Picker) []cut {
	for at, line := range syntax.Lines(data[off:stop]) {
		if !line.Off {
			cuts = appendPicked(cuts, data, off+at, line, pick)
		}
	}
	return cuts
}

// An adopter tracks sections while Survey scans a file. A section runs from an
// old tool's begin line to its end line. A begin line
// is unmatched if a marker or a second begin line comes before any end line.
//
// An update must not remove everything that separates an unmatched begin line
// from a later unmatched end line. The two would then form a section, and the
// next update would adopt the foreign lines between them. So if a section lies
// between two such lines, its own begin and end lines are kept, and if the
// owner's markers lie between them, one is kept as a fence.
type adopter struct {
	open *opening // the most recent begin line, if an end line can still match it
	lone *opening // an earlier begin line that was left unmatched

	line syntax.Line // reused for each line
}

// An opening records the offset of a begin line, and the lengths of the layout's
// lists when Survey reached it.
type opening struct{ off, own, free, adopted int }

// adopt records which lines between off and stop are adopted. That range
// contains no marker or free line.
func (l *Layout) adopt(a *adopter, off, stop int) {
	picks := l.pick != nil || l.reclaim != nil
	if l.begin == "" && l.tag == "" && !picks {
		return
	}
	for off < stop {
		if !picks { // only comments matter, so skip the other lines
			hash := bytes.IndexByte(l.data[off:stop], '#')
			if hash < 0 {
				return
			}
			off = lineStart(l.data, off+hash)
		}
		line := wholeLine(l.data, off)
		switch text := syntax.TrimLeft(syntax.TrimRight(l.data[line.start:line.stop])); {
		case len(text) == 0:
		case string(text) == l.begin:
			a.interrupt()
			a.open = &opening{off, len(l.own), len(l.free), len(l.adopted)}
		case string(text) == l.end:
			l.closeSection(a, line)
		case l.tag != "" && bytes.HasSuffix(text, []byte(l.tag)):
			l.adopted = appendLine(l.adopted, line)
		case picks:
			a.line.Scan(l.data[off:line.stop])
			l.adopted = appendPicked(l.adopted, l.data, off, &a.line, l.pickerFor(&a.line, off))
		}
		off = line.stop
	}
}

// pickerFor returns the picker of the names to adopt from line, which is at off, or nil.
// Outside a block, a disabled entry is only a comment, unless it is in a run.
func (l *Layout) pickerFor(line *syntax.Line, off int) (pick syntax.Picker) {
	if !line.Off {
		pick = l.pick
	}
	if l.runAt(off).stop > off {
		pick = pick.Or(l.reclaim)
	}
	return pick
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

// WithSameNames returns c, extended to adopt each name that is in the old or
// the new block.
func (c Change) WithSameNames() Change {
	gets := syntax.NamesIn(c.Body, (*syntax.Line).IsEnabled)
	has := syntax.NamesIn(c.blockText(), (*syntax.Line).IsEnabled)
	dropped := func(addr netip.Addr, name []byte) bool {
		return has.Replaces(addr, name) && !gets.Has(syntax.SameName, addr, name)
	}
	c.pick = syntax.Picker(gets.Replaces).Or(dropped).Or(c.pick)
	c.Layout = c.survey().holdRuns()
	c.pick = nil // so that the two sets can be freed before the write

	for i, t := range c.adopted {
		startsLine := i == 0 || c.adopted[i-1].line != t.line
		if t.byName && startsLine {
			c.dropped = appendAllPicked(c.dropped, c.data, t.line, LineStop(c.data, t.stop-1), dropped)
		}
	}
	return c
}
