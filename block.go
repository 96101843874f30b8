package hostsfile

import (
	"bytes"
	"slices"
)

// A layout is a file as one owner sees it.
type layout struct {
	data       []byte
	eol        string
	begin, end []byte  // the owner's marker lines
	own        []piece // its blocks and orphans
	free       []piece // runs of free space

	// fences has an entry for each stretch of own pieces that alone keeps
	// another owner's orphan Begin from pairing with its orphan End. It maps
	// the index of the last piece in the stretch to that of the first.
	fences map[int]int
}

// nowhere is the index or offset of a block that does not exist.
const nowhere = -1

func survey(data []byte, owner, eol string) layout {
	l := layout{
		data:   data,
		eol:    eol,
		begin:  []byte(beginPrefix + owner + beginSuffix + eol),
		end:    []byte(endPrefix + owner + eol),
		fences: map[int]int{},
	}
	var other piece // the latest piece of another owner
	var since int   // the first own piece after it
	for p := range pieces(data) {
		switch last := len(l.free) - 1; {
		case p.kind == freePiece && last >= 0 && l.free[last].end == p.start && l.free[last].bare():
			l.free[last].end = p.end
		case p.kind == freePiece:
			l.free = append(l.free, p)
		case string(p.owner) == owner:
			l.own = append(l.own, p)
		default:
			if other.kind == beginPiece && p.kind == endPiece && bytes.Equal(other.owner, p.owner) {
				l.fences[len(l.own)-1] = since
			}
			other, since = p, len(l.own)
		}
	}
	return l
}

// bare reports whether p has its first line to itself.
func (p piece) bare() bool { return p.line == p.start }

// home returns the index of the block that is to hold body: the first.
func (l layout) home(body []byte) int {
	if len(body) == 0 {
		return nowhere
	}
	return slices.IndexFunc(l.own, func(p piece) bool { return p.kind == blockPiece })
}

// fence reports whether the last marker of own[i] must stay, given that the
// block at index home does. Without it another owner would capture lines.
func (l layout) fence(i, home int) bool {
	first, ok := l.fences[i]
	return ok && (home < first || home > i)
}

// holds reports whether the owner has just body, so that nothing needs doing.
func (l layout) holds(body []byte) bool {
	home := l.home(body)
	for i, p := range l.own {
		if i != home && (p.kind == blockPiece || !l.fence(i, home)) {
			return false
		}
	}
	if home == nowhere {
		return len(body) == 0
	}
	return sameButPadding(l.data[l.own[home].body:l.own[home].tail], body)
}

// sameButPadding compares a block's lines with rendered ones, ignoring blank
// lines and the width of gaps. An indent counts: musl skips such lines.
func sameButPadding(old, body []byte) bool {
	for line := range bytes.Lines(old) {
		if line = bytes.TrimRight(line, blanks+"\n"); len(line) == 0 {
			continue
		}
		want := body[:lineEnd(body, 0)]
		body = body[len(want):]
		if want = bytes.TrimRight(want, "\r\n"); bytes.Equal(line, want) {
			continue
		}
		if isBlank(rune(line[0])) || !slices.Equal(fields(string(line)), fields(string(want))) {
			return false
		}
	}
	return len(body) == 0
}

// rewrite returns a new file in which the owner has just body, unpadded, and
// there is no free space. It is what a rename publishes.
func (l layout) rewrite(body []byte) []byte {
	home := l.home(body)
	if home == nowhere && len(body) > 0 && len(l.own) > 0 {
		home = 0 // where the first orphan is, ahead of the stale lines behind it
	}

	var parts [][]byte
	off := 0
	replace := func(p piece, with ...[]byte) {
		if len(with) == 0 && !p.bare() {
			with = [][]byte{[]byte(l.eol)} // or its BOM or NULs would hide the next line
		}
		parts, off = append(append(parts, l.data[off:p.start]), with...), p.end
	}

	free := l.free
	for i, p := range l.own {
		for ; len(free) > 0 && free[0].start < p.start; free = free[1:] {
			replace(free[0])
		}
		switch {
		case i == home:
			replace(p, l.begin, body, l.end)
		case !l.fence(i, home):
			replace(p)
		case p.kind == blockPiece:
			replace(p, l.end)
		}
	}
	for _, p := range free {
		replace(p)
	}
	parts = append(parts, l.data[off:])

	if home == nowhere && len(body) > 0 {
		if unterminated(l.data[off:]) {
			parts = append(parts, []byte(l.eol))
		}
		parts = append(parts, l.begin, body, l.end)
	}
	return bytes.Join(parts, nil)
}

// entries returns one entry for each line of the owner's blocks that parses.
func (l layout) entries() []Entry {
	var entries []Entry
	for _, p := range l.own {
		for _, e := range (section{text: string(l.data[p.body:p.tail])}).entries {
			entries = append(entries, e)
		}
	}
	return entries
}
