package hostsfile

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"

	"github.com/hostsfile/hostsfile/internal/format"
	"github.com/hostsfile/hostsfile/internal/syntax"
)

// maxListLine bounds the memory for one line of a list. It allows far more names
// than one address ever has.
const maxListLine = 1 << 20

// ReadEntries returns an iterator over the entries in a list, such as a
// downloaded blocklist. Each line of the list has one entry, in any form that
// [ParseEntries] accepts. A comment starts at any "#". ReadEntries skips
// lines that are blank or have only a comment. It ignores a name that equals its own address, as in the
// line "0.0.0.0 0.0.0.0".
//
// ReadEntries does not filter by address. Many blocklists begin with lines for
// localhost, and any list could send a name to another machine. To import a
// blocklist safely, keep only the entries whose address is 0.0.0.0.
//
// If a line has no address or has an invalid name, the iterator yields an error
// that matches [ErrInvalid] and gives the line number. The caller may skip the
// whole line by continuing the loop.
//
// Any other error means that the list is incomplete, and ends the iteration.
// That happens if r returns an error, if a line is longer than 1 MiB, if the
// list is larger than 256 MiB ([ErrTooLarge]), or if it contains NUL bytes or
// lines that end in CR alone ([ErrEncoding]).
func ReadEntries(r io.Reader) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		limited := &io.LimitedReader{R: r, N: format.MaxSize + 1}
		lines := bufio.NewScanner(limited)
		lines.Buffer(nil, maxListLine)
		n := 1
		fail := func(err error) bool { return yield(Entry{}, fmt.Errorf("line %d: %w", n, err)) }

		parser := specParser{isList: true}
		for ; lines.Scan(); n++ {
			if lines.Err() != nil || limited.N == 0 {
				break // the line may have been cut short
			}
			line := bytes.TrimPrefix(lines.Bytes(), []byte(syntax.BOM))
			line = bytes.TrimSpace(line)
			if bytes.IndexByte(line, 0) >= 0 {
				fail(fmt.Errorf("%w: NUL bytes: if this is UTF-16, convert it to UTF-8", ErrEncoding))
				return
			}
			if bytes.IndexByte(line, '\r') >= 0 {
				fail(fmt.Errorf("%w: lines end in CR alone: convert them to LF", ErrEncoding))
				return
			}
			e, err := parser.parse(line)
			if err != nil && !fail(invalid(err)) {
				return
			}
			if e.Names != nil && !yield(e, nil) {
				return
			}
		}
		switch err := lines.Err(); {
		case err == bufio.ErrTooLong:
			fail(errors.New("longer than 1 MiB"))
		case err != nil:
			fail(err)
		case limited.N == 0:
			fail(fmt.Errorf("%w: the list does not fit in a hosts file", ErrTooLarge))
		}
	}
}
