// Package format finds the blocks in a hosts file and computes the result of an
// update. It works on byte slices and does no I/O.
//
// Only four kinds of line have a meaning outside a block:
//
//	# Begin host entries managed by OWNER - do not edit
//	# End host entries managed by OWNER
//	# free space kept by hostsfile
//	#?Begin host entries managed by OWNER - do not edit
//
// The first two are markers. A block is a Begin marker followed by an End
// marker of the same owner, with no other marker between them. The lines
// between the two are the block's body. A marker that is not part of a block is
// an orphan, and owns no lines.
//
// The third is a free line. Writing in place avoids moving the rest of the file,
// so free lines fill the space that a block no longer needs, and any owner may
// reuse them. Inside a body, unused space is filled with padding: lines of
// spaces, filler lines, and spaces at the end of a line.
//
// The fourth is a mark. It replaces a Begin whose End another program has deleted;
// see stranded.go. Like any other comment, it neither starts nor interrupts a block.
//
// Everything else, including other owners' blocks and markers, is foreign. An
// update changes a foreign line only if it is stranded, or the caller asks to adopt it.
//
// The file docs/format.md in the module specifies the format.
package format

import (
	"bytes"
	"fmt"
	"iter"

	"github.com/hostsfile/hostsfile/internal/syntax"
)

// The text of the markers, a mark and a free line.
const (
	BeginPrefix = "# Begin host entries managed by "
	BeginSuffix = " - do not edit"
	endPrefix   = "# End host entries managed by "
	markPrefix  = "#?Begin host entries managed by " // one byte differs, so a crash cannot tear the change
	freeText    = "# free space kept by hostsfile"

	// filler is the text of a line of padding that has entries below it. Programs that trim
	// lines would turn a line of spaces into an empty line, which ends a run of stranded entries.
	filler = "#~"
)

// MaxSize is the largest file that is accepted. It bounds memory, since an update
// holds the whole file, and is about ten times a blocklist of a million lines.
const MaxSize = 256 << 20

// A Kind says what a Piece is.
type Kind int

// The kinds of piece. The zero Kind is none of them.
const (
	Block Kind = iota + 1
	Begin      // an orphan Begin marker
	End        // an orphan End marker
	Free       // a free line, or a run of them
	Mark       // a mark
)

// A Piece is a block, an orphan, a mark or free space, described by offsets into
// a file:
//
//	<BOM># Begin ...\n192.0.2.1 db\n# End ...\n
//	^    ^            ^             ^          ^
//	Line Start        Body          Tail       Stop
//
// Line and Start differ only if a byte order mark, or NULs left by a crash,
// come before the marker. Those bytes are foreign. Body and Tail are set only
// for a block.
type Piece struct {
	Kind                          Kind
	Owner                         []byte
	Line, Start, Body, Tail, Stop int
}

// bare reports whether no foreign bytes come before p on its first line.
func (p Piece) bare() bool { return p.Line == p.Start }

func (p Piece) isBlock() bool { return p.Kind == Block }

// Pieces yields the pieces of data in order.
func Pieces(data []byte) iter.Seq[Piece] {
	return func(yield func(Piece) bool) {
		for p := find(data, 0); p.Kind != 0; p = find(data, p.Stop) {
			if p.Kind == Begin {
				next := find(data, p.Stop)
				for next.Kind == Free || next.Kind == Mark {
					next = find(data, next.Stop)
				}
				if next.Kind == End && bytes.Equal(next.Owner, p.Owner) {
					p.Kind = Block
					p.Body = p.Stop
					p.Tail = next.Line
					p.Stop = next.Stop
				}
			}
			if !yield(p) {
				return
			}
		}
	}
}

// A Region is a block, an orphan marker, a mark, or the text between such pieces.
type Region struct {
	Kind        Kind   // 0 for the text between pieces
	Owner       string // of the block or the marker
	Line        int    // the number of its first line, counting from 1
	Start, Stop int
}

// Regions splits data into regions.
func Regions(data []byte) []Region {
	regions := make([]Region, 0, 2*bytes.Count(data, []byte(BeginPrefix))+1)
	off := 0
	line := 1
	add := func(kind Kind, owner string, stop int) {
		if stop > off {
			regions = append(regions, Region{kind, owner, line, off, stop})
			line += bytes.Count(data[off:stop], []byte("\n"))
			off = stop
		}
	}
	for p := range Pieces(data) {
		if p.Kind != Free {
			add(0, "", p.Line)
			add(p.Kind, string(p.Owner), p.Stop)
		}
	}
	add(0, "", len(data))
	return regions
}

// find returns the first marker, mark or free line at or after the line that starts
// at off, or the zero Piece if there is none. It only examines comments, so it
// skips entries quickly.
func find(data []byte, off int) Piece {
	for {
		i := bytes.IndexByte(data[off:], '#')
		if i < 0 {
			return Piece{}
		}
		hash := off + i
		off = LineStop(data, hash)
		kind, owner := classify(data[hash:off])
		if kind == 0 {
			continue
		}
		line := lineStart(data, hash)
		lead := bytes.TrimRight(data[line:hash], syntax.Blanks)
		if len(bytes.TrimLeft(lead, syntax.Blanks+syntax.BOM+"\x00")) == 0 {
			return Piece{Kind: kind, Owner: owner, Line: line, Start: line + len(lead), Stop: off}
		}
	}
}

// classify returns the kind and the owner of comment, assuming that nothing
// comes before it on its line.
func classify(comment []byte) (kind Kind, owner []byte) {
	comment = syntax.TrimRight(comment)
	head, hasSuffix := bytes.CutSuffix(comment, []byte(BeginSuffix))
	if owner, ok := bytes.CutPrefix(head, []byte(BeginPrefix)); ok && hasSuffix && len(owner) > 0 {
		return Begin, owner
	}
	if owner, ok := bytes.CutPrefix(head, []byte(markPrefix)); ok && hasSuffix && len(owner) > 0 {
		return Mark, owner
	}
	if owner, ok := bytes.CutPrefix(comment, []byte(endPrefix)); ok {
		return End, owner
	}
	if string(comment) == freeText {
		return Free, nil
	}
	return 0, nil
}

// LineStop returns the offset just past the end of the line that contains
// data[off].
func LineStop(data []byte, off int) int {
	if i := bytes.IndexByte(data[off:], '\n'); i >= 0 {
		return off + i + 1
	}
	return len(data)
}

// lineStart returns the offset of the line that contains data[off].
func lineStart(data []byte, off int) int { return bytes.LastIndexByte(data[:off], '\n') + 1 }

// describe returns the number and the text of the line at off, for an error message.
func describe(data []byte, off int) string {
	text := syntax.TrimRight(data[off:LineStop(data, off)])
	return fmt.Sprintf("line %d, %s", 1+bytes.Count(data[:off], []byte("\n")), syntax.Quote(string(text)))
}

// LineEnding returns the line ending of data's first line, or fallback if data
// has no complete line.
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

// IsOurs reports whether line is a marker, a mark or a free line.
func IsOurs(line []byte) bool { return find(line, 0).Kind != 0 }
