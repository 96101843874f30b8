// Package format finds the blocks in a hosts file and works out what an update
// makes of it. It deals in bytes alone, and does no I/O.
//
// Three kinds of line mean something here. All others are opaque.
//
//	# Begin host entries managed by OWNER - do not edit
//	# End host entries managed by OWNER
//	# free space kept by hostsfile
//
// The first two are markers. A block is a Begin, then an End of the same owner,
// with no marker between; the lines between the two are its body. Any other
// marker is an orphan, and owns nothing. The third is a free line: it fills
// space that a block has left, for any owner to use again. All else, and another
// owner's blocks and markers, is foreign: only adoption changes a foreign line.
//
// docs/format.md in the module is the specification.
package format

import (
	"bytes"
	"iter"
	"strings"
)

// The text of the markers and of a free line.
const (
	BeginPrefix = "# Begin host entries managed by "
	BeginSuffix = " - do not edit"
	endPrefix   = "# End host entries managed by "
	freeText    = "# free space kept by hostsfile"
)

const (
	Blanks = " \t\r\v\f"    // with LF, what resolvers take for white space
	BOM    = "\xef\xbb\xbf" // the byte order mark of UTF-8
)

// MaxSize is the largest file that is accepted. It bounds memory, since an update
// holds the whole file, and is about ten times a blocklist of a million lines.
const MaxSize = 256 << 20

// A Kind says what a Piece is.
type Kind int

// The kinds of piece. The zero Kind is none of them.
const (
	Block Kind = iota + 1
	Begin      // a Begin marker on its own
	End        // an End marker on its own
	Free       // a free line, or a run of them
)

// A Piece is a block, an orphan or free space, as offsets into a file:
//
//	<BOM># Begin ...\n192.0.2.1 db\n# End ...\n
//	^    ^            ^             ^          ^
//	Line Start        Body          Tail       Stop
//
// Line and Start differ only if a BOM, or NULs from a crash, stand in front of
// the marker. Those are foreign. Only a block has Body and Tail.
type Piece struct {
	Kind                          Kind
	Owner                         []byte
	Line, Start, Body, Tail, Stop int
}

// bare reports whether p has its first line to itself.
func (p Piece) bare() bool { return p.Line == p.Start }

// Pieces yields the pieces of data in order.
func Pieces(data []byte) iter.Seq[Piece] {
	return func(yield func(Piece) bool) {
		for p := find(data, 0); p.Kind != 0; p = find(data, p.Stop) {
			if p.Kind == Begin {
				next := find(data, p.Stop)
				for next.Kind == Free {
					next = find(data, next.Stop)
				}
				if next.Kind == End && bytes.Equal(next.Owner, p.Owner) {
					p.Kind, p.Body, p.Tail, p.Stop = Block, p.Stop, next.Line, next.Stop
				}
			}
			if !yield(p) {
				return
			}
		}
	}
}

// A Section is a block, an orphan marker, or the text between such pieces. Its
// lines are not parsed, so a blocklist takes no more memory than its text.
type Section struct {
	Kind  Kind   // 0 for the text between pieces
	Owner string // of the block or the marker
	Line  int    // the number of its first line, counting from 1
	Text  string
}

// Sections splits a copy of data into sections.
func Sections(data []byte) []Section {
	text := string(data)
	sections := make([]Section, 0, 2*strings.Count(text, BeginPrefix)+1)
	off, line := 0, 1
	add := func(kind Kind, owner string, end int) {
		if end > off {
			sections = append(sections, Section{kind, owner, line, text[off:end]})
			off, line = end, line+strings.Count(text[off:end], "\n")
		}
	}
	for p := range Pieces(data) {
		if p.Kind != Free {
			add(0, "", p.Line)
			add(p.Kind, string(p.Owner), p.Stop)
		}
	}
	add(0, "", len(text))
	return sections
}

// find returns the first marker or free line at or after the line at off, or
// the zero Piece. It jumps from comment to comment, so entries cost no time.
func find(data []byte, off int) Piece {
	for {
		i := bytes.IndexByte(data[off:], '#')
		if i < 0 {
			return Piece{}
		}
		hash := off + i
		if off = hash + 1; !mayBeOurs(data[hash:]) {
			continue
		}
		off = LineStop(data, hash)
		kind, owner := classify(data[hash:off])
		if kind == 0 {
			continue
		}
		line := bytes.LastIndexByte(data[:hash], '\n') + 1
		lead := bytes.TrimRight(data[line:hash], Blanks)
		if len(bytes.TrimLeft(lead, Blanks+BOM+"\x00")) == 0 {
			return Piece{Kind: kind, Owner: owner, Line: line, Start: line + len(lead), Stop: off}
		}
	}
}

// mayBeOurs rules out nearly every comment at a glance.
func mayBeOurs(comment []byte) bool {
	head := string(comment[:min(len(comment), 4)])
	return head == BeginPrefix[:4] || head == endPrefix[:4] || head == freeText[:4]
}

// classify says what a comment would be if it had the line to itself.
func classify(comment []byte) (kind Kind, owner []byte) {
	comment = bytes.TrimRight(comment, Blanks+"\n")
	if rest, ok := bytes.CutPrefix(comment, []byte(BeginPrefix)); ok {
		if owner, ok := bytes.CutSuffix(rest, []byte(BeginSuffix)); ok && len(owner) > 0 {
			return Begin, owner
		}
	}
	if owner, ok := bytes.CutPrefix(comment, []byte(endPrefix)); ok {
		return End, owner
	}
	if string(comment) == freeText {
		return Free, nil
	}
	return 0, nil
}

// LineStop returns the offset past the line that holds data[off].
func LineStop(data []byte, off int) int {
	if i := bytes.IndexByte(data[off:], '\n'); i >= 0 {
		return off + i + 1
	}
	return len(data)
}

// LineEnding returns the ending of data's first line, or else fallback.
func LineEnding(data []byte, fallback string) string {
	switch i := bytes.IndexByte(data, '\n'); {
	case i < 0:
		return fallback
	case i > 0 && data[i-1] == '\r':
		return "\r\n"
	}
	return "\n"
}

func unterminated(data []byte) bool {
	return len(data) > 0 && data[len(data)-1] != '\n'
}

// IsBlank reports whether r is one of Blanks, or LF.
func IsBlank(r rune) bool { return r == ' ' || '\t' <= r && r <= '\r' }

// UTF16Order returns "LE" or "BE" if data is UTF-16, or else "". It looks for a
// byte order mark, or for ASCII with a NUL in every other byte. The NULs must
// start on the first line, or UTF-16 was only appended, and not as a run, which
// a crash leaves.
func UTF16Order(data []byte) string {
	const sample = 1024 // enough to get past a first comment that is not ASCII
	data = data[:min(len(data), sample)]
	switch string(data[:min(len(data), 2)]) {
	case "\xff\xfe":
		return "LE"
	case "\xfe\xff":
		return "BE"
	}
	first := bytes.IndexByte(data, 0)
	if first < 0 || first > LineStop(data, 0) || bytes.HasPrefix(data[first:], []byte{0, 0, 0}) {
		return ""
	}
	for i := first + 2; i < len(data); i++ {
		if data[i-2] == 0 && data[i-1] != 0 && data[i] == 0 {
			return [2]string{"BE", "LE"}[first%2]
		}
	}
	return ""
}

// IsOurs reports whether line is a marker or a free line.
func IsOurs(line string) bool { return find([]byte(line), 0).Kind != 0 }
