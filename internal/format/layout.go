package format

import (
	"bytes"
	"slices"
	"strings"

	"github.com/hostsfile/hostsfile/internal/syntax"
)

// A Layout describes a file from the point of view of one owner.
//
// An update removes the owner's orphans and extra blocks, with one exception.
// If removing a marker would let two orphans of another owner pair up into a
// block, the marker is kept. Such a marker is called a fence:
//
//	# Begin ... b            an orphan, since the next marker is not b's End
//	192.0.2.9 mine.test
//
//	# End ... a              a fence: without it, b would own mine.test
//	# End ... b              an orphan
//
// A new fence gets an empty line above it. Otherwise, once b's orphans were gone,
// mine.test would look like a stranded entry of a.
type Layout struct {
	data       []byte
	owner, eol string

	begin, end, tag string        // the comments that select lines to adopt; see Adopting
	pick            syntax.Picker // selects the names to adopt; may be nil
	reclaim         syntax.Picker // selects more of them in runs; may be nil
	mentioned       syntax.Picker // see Reclaim
	omit            syntax.Picker // see Omitting
	runs            []run         // the owner's stranded entries

	adopted []cut        // the text that is adopted
	own     []Piece      // the owner's blocks, orphans and marks
	free    []Piece      // runs of free lines outside every block
	runEnds map[int]bool // the offsets of the lines that end other owners' runs; see stranded.go

	// fences records where a fence is needed. fences[j] == i means that own[i]
	// through own[j] are the only pieces between two lines that must not pair up,
	// so one of them has to remain. The two lines are another owner's orphans, or
	// an old tool's unmatched section lines (see adopter).
	fences map[int]int
}

// nowhere is the index or offset of a block that does not exist.
const nowhere = -1

// Survey scans data and returns its layout for owner. New lines will end in
// eol.
func Survey(data []byte, owner, eol string) Layout {
	return Layout{data: data, owner: owner, eol: eol}.survey()
}

// LineEnding returns the ending of new lines.
func (l Layout) LineEnding() string { return l.eol }

// survey returns l with its lists computed again.
func (l Layout) survey() Layout {
	data, owner := l.data, l.owner
	l.adopted, l.own, l.free = nil, nil, nil
	l.runEnds = map[int]bool{}
	l.fences = map[int]int{}
	var other Piece // the most recent block or orphan of another owner
	var since int   // the index in l.own of the first piece after other
	var marker int  // the index in l.own of the most recent block or orphan
	var sections adopter
	off := 0
	for p := range Pieces(data) {
		l.adopt(&sections, off, p.Line)
		off = p.Stop
		if p.Kind != Free {
			sections.interrupt()
		}
		if (p.Kind == Begin || p.Kind == Mark) && string(p.Owner) != owner {
			l.runEnds[RunStop(data, p.Stop)] = true
		}
		switch last := len(l.free) - 1; {
		case p.Kind == Free && last >= 0 && l.free[last].Stop == p.Start && l.free[last].bare():
			l.free[last].Stop = p.Stop
		case p.Kind == Free:
			l.free = append(l.free, p)
		case string(p.Owner) == owner:
			if p.Kind != Mark {
				marker = len(l.own)
			}
			l.own = append(l.own, p)
		case p.Kind != Mark:
			if other.Kind == Begin && p.Kind == End && bytes.Equal(other.Owner, p.Owner) {
				l.fences[marker] = max(l.fences[marker], since)
			}
			other = p
			since = len(l.own)
			sections.lone = nil
		}
	}
	l.adopt(&sections, off, len(data))
	return l
}

func (l Layout) beginMarker() []byte { return []byte(BeginPrefix + l.owner + BeginSuffix + l.eol) }
func (l Layout) endMarker() []byte   { return []byte(endPrefix + l.owner + l.eol) }

// isFence reports whether the last marker of own[i] must be kept as a fence.
// That is unnecessary if the block own[home], which is kept anyway, lies
// between the same two orphans.
func (l Layout) isFence(i, home int) bool {
	first, ok := l.fences[i]
	homeBetween := first <= home && home <= i
	return ok && !homeBetween
}

// mustTurn reports whether the fence p is a Begin that must be turned into an
// End. A Begin is a safe fence only if another owner's marker follows it.
// Between an old tool's section lines, none does:
//
//	# <tool>
//	# Begin ... a            the fence
//	# </tool>
//	192.0.2.9 mine.test      a later End of a would capture this line
func (l Layout) mustTurn(p Piece) bool { return p.Kind == Begin && l.begin != "" }

// A Change replaces the owner's blocks with one block that contains Body, or
// removes them if Body is empty. Each line of Body ends in the layout's line
// ending.
type Change struct {
	Layout
	Body  []byte
	exact bool // whether empty lines and the spacing between words count as a difference

	// dropped is the adopted text that is erased before the block is written in place,
	// because after a crash the next update could not tell that it is the owner's. It has
	// the stale names above an orphan End, and the outside copies of names that the block is losing.
	dropped []cut
}

// Change returns the change that gives the block body, whose lines end in LF. See sameBody
// for exact. It also adopts the names of body from the owner's stranded entries.
func (l Layout) Change(body []byte, exact bool) Change {
	if l.eol != "\n" {
		body = bytes.ReplaceAll(body, []byte("\n"), []byte(l.eol))
	}
	l.omit = nil // so that its memory can be freed before the write
	return Change{Layout: l, Body: body, exact: exact}.reclaiming()
}

// home returns the index in c.own of the block that will hold Body, which is
// the owner's first block. It returns nowhere if there is no block or Body is
// empty.
func (c Change) home() int {
	if len(c.Body) == 0 {
		return nowhere
	}
	return slices.IndexFunc(c.own, Piece.isBlock)
}

// Done reports whether the file already has the content that c asks for.
func (c Change) Done() bool {
	home := c.home()
	for i, p := range c.own {
		if i == home {
			continue
		}
		staysAsFence := p.Kind != Block && c.isFence(i, home) && !c.mustTurn(p)
		staysAsMark := p.Kind == Mark && c.runAt(p.Stop).held
		if !staysAsFence && !staysAsMark {
			return false
		}
	}
	if len(c.adopted) > 0 {
		return false
	}
	if home == nowhere {
		return len(c.Body) == 0
	}
	b := c.own[home]
	return sameBody(c.data[b.Body:b.Tail], c.Body, c.exact)
}

// sameBody reports whether old has the same lines as body, ignoring padding in old
// and line endings. Unless exact is set, it also ignores empty lines in old and the
// amount of space between words. Indentation always counts, since musl skips
// indented lines.
func sameBody(old, body []byte, exact bool) bool {
	for line := range bytes.Lines(old) {
		if exact && isPadding(line) {
			continue
		}
		line = syntax.TrimRight(line)
		if !exact && len(line) == 0 || isFiller(line) {
			continue
		}
		if len(body) == 0 {
			return false
		}
		want := body[:LineStop(body, 0)]
		body = body[len(want):]
		want = syntax.TrimRight(want)
		if bytes.Equal(line, want) {
			continue
		}
		if exact {
			return false
		}
		indented := syntax.IsBlank(line[0])
		if indented || !sameWords(line, want) {
			return false
		}
	}
	return len(body) == 0
}

// sameWords reports whether a and b differ only in their white space.
func sameWords(a, b []byte) bool {
	isBlank := func(r rune) bool { return strings.ContainsRune(syntax.Blanks, r) }
	return slices.EqualFunc(bytes.FieldsFunc(a, isBlank), bytes.FieldsFunc(b, isBlank), bytes.Equal)
}
