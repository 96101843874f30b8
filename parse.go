package hostsfile

import (
	"bytes"
	"fmt"
	"iter"

	"github.com/hostsfile/hostsfile/internal/sys"
)

// The lines that mean something to this package. All others are opaque.
const (
	beginPrefix = "# Begin host entries managed by "
	beginSuffix = " - do not edit"
	endPrefix   = "# End host entries managed by "
	freeText    = "# free space kept by hostsfile"
)

const (
	blanks = " \t\r\v\f"
	bom    = "\xef\xbb\xbf"

	// maxSize bounds memory, since an update holds the file at least twice. It is
	// about ten times a blocklist of a million lines.
	maxSize = 256 << 20
)

type pieceKind int

const (
	blockPiece pieceKind = iota + 1
	beginPiece           // a Begin marker on its own
	endPiece             // an End marker on its own
	freePiece
)

// A piece is a block, an orphan marker or free space, as offsets into a file.
type piece struct {
	kind  pieceKind
	owner []byte
	line  int // where its first line starts
	start int // past a BOM or NULs on that line, which are not ours to remove
	body  int // in a block: past the Begin line
	tail  int // in a block: where the End line starts
	end   int // past its last line
}

// pieces yields the pieces of data in order.
func pieces(data []byte) iter.Seq[piece] {
	return func(yield func(piece) bool) {
		for p := nextLine(data, 0); p.kind != 0; p = nextLine(data, p.end) {
			if p.kind == beginPiece {
				next := nextLine(data, p.end)
				for next.kind == freePiece {
					next = nextLine(data, next.end)
				}
				if next.kind == endPiece && bytes.Equal(next.owner, p.owner) {
					p.kind, p.body, p.tail, p.end = blockPiece, p.end, next.line, next.end
				}
			}
			if !yield(p) {
				return
			}
		}
	}
}

// nextLine returns the first marker or free line from the line at off on, or
// the zero piece. It jumps from comment to comment, so entries cost no time.
func nextLine(data []byte, off int) piece {
	for {
		i := bytes.IndexByte(data[off:], '#')
		if i < 0 {
			return piece{}
		}
		hash := off + i
		if off = hash + 1; !mayBeOurs(data[hash:]) {
			continue
		}
		off = lineEnd(data, hash)
		kind, owner := classify(data[hash:off])
		if kind == 0 {
			continue
		}
		line := bytes.LastIndexByte(data[:hash], '\n') + 1
		lead := bytes.TrimRight(data[line:hash], blanks)
		if len(bytes.TrimLeft(lead, blanks+bom+"\x00")) == 0 {
			return piece{kind: kind, owner: owner, line: line, start: line + len(lead), end: off}
		}
	}
}

// mayBeOurs rules out nearly every comment at a glance.
func mayBeOurs(comment []byte) bool {
	head := string(comment[:min(len(comment), 4)])
	return head == beginPrefix[:4] || head == endPrefix[:4] || head == freeText[:4]
}

// classify says what a comment would be if it had the line to itself.
func classify(comment []byte) (kind pieceKind, owner []byte) {
	comment = bytes.TrimRight(comment, blanks+"\n")
	if rest, ok := bytes.CutPrefix(comment, []byte(beginPrefix)); ok {
		if owner, ok := bytes.CutSuffix(rest, []byte(beginSuffix)); ok && len(owner) > 0 {
			return beginPiece, owner
		}
	}
	if owner, ok := bytes.CutPrefix(comment, []byte(endPrefix)); ok {
		return endPiece, owner
	}
	if string(comment) == freeText {
		return freePiece, nil
	}
	return 0, nil
}

// lineEnd returns the offset past the line that holds data[off].
func lineEnd(data []byte, off int) int {
	if i := bytes.IndexByte(data[off:], '\n'); i >= 0 {
		return off + i + 1
	}
	return len(data)
}

// lineEnding returns the ending of data's first line, or else the system's.
func lineEnding(data []byte) string {
	switch i := bytes.IndexByte(data, '\n'); {
	case i < 0:
		return sys.LineEnding
	case i > 0 && data[i-1] == '\r':
		return "\r\n"
	}
	return "\n"
}

func unterminated(data []byte) bool {
	return len(data) > 0 && data[len(data)-1] != '\n'
}

// checkText refuses data in which lines cannot be found.
func checkText(data []byte) error {
	switch order := utf16Order(data); {
	case len(data) > maxSize:
		return ErrTooLarge
	case order != "":
		return fmt.Errorf("%w: the file looks like UTF-16; convert it to UTF-8, such as with iconv -f UTF-16%s -t UTF-8", ErrEncoding, order)
	case bytes.IndexByte(data, '\n') < 0 && bytes.IndexByte(data, '\r') >= 0:
		return fmt.Errorf(`%w: lines end in CR alone; convert them to LF, such as with tr '\r' '\n'`, ErrEncoding)
	}
	return nil
}

// utf16Order returns "LE" or "BE" if data is UTF-16, or else "". It looks for a
// byte order mark, or for ASCII with a NUL in every other byte. The NULs must
// start on the first line, or UTF-16 was only appended, and not as a run, which
// a crash leaves.
func utf16Order(data []byte) string {
	const sample = 1024 // enough to get past a first comment that is not ASCII
	data = data[:min(len(data), sample)]
	switch string(data[:min(len(data), 2)]) {
	case "\xff\xfe":
		return "LE"
	case "\xfe\xff":
		return "BE"
	}
	first := bytes.IndexByte(data, 0)
	if first < 0 || first > lineEnd(data, 0) || bytes.HasPrefix(data[first:], []byte{0, 0, 0}) {
		return ""
	}
	for i := first + 2; i < len(data); i++ {
		if data[i-2] == 0 && data[i-1] != 0 && data[i] == 0 {
			return [2]string{"BE", "LE"}[first%2]
		}
	}
	return ""
}
