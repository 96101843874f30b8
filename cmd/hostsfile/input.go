package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/hostsfile/hostsfile"
)

// slowOnWindows is the number of names at which a list gets a warning on Windows. Users
// report stalls of several minutes at under 100,000 names, and no safe size is documented.
const slowOnWindows = 20_000

// maxInput is the size of the largest hosts file; see hostsfile.ErrTooLarge.
const maxInput = 256 << 20

// readAll is like io.ReadAll, but it refuses more than a hosts file can hold.
func readAll(r io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, maxInput+1))
	if len(data) > maxInput {
		return nil, hostsfile.ErrTooLarge
	}
	return data, err
}

// readFile is like os.ReadFile, with the limit of readAll. It takes no lock.
func readFile(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return readAll(f)
}

// readStdin returns all of standard input if args is "-", and otherwise nil. Parsing is much
// slower than reading, so input that is too large is refused before any of it is parsed.
func (c *call) readStdin(args []string) ([]byte, error) {
	if !slices.Contains(args, "-") {
		return nil, nil
	}
	if len(args) > 1 {
		return nil, usageError("- reads standard input, so it cannot be combined with other entries or names")
	}
	data, err := readAll(c.stdin)
	if err != nil {
		return nil, fmt.Errorf("standard input: %w", err)
	}
	return data, nil
}

// readEntries returns the entries for set or add, from args or from standard input.
func (c *call) readEntries(args []string) (iter.Seq2[hostsfile.Entry, error], error) {
	stdin, err := c.readStdin(args)
	switch {
	case err != nil:
		return nil, err
	case stdin != nil:
		return c.parseList(stdin), nil
	case c.skipInvalid:
		return nil, usageError("-skip-invalid applies only to entries from standard input; pass - to read them")
	}
	if _, err := hostsfile.ParseEntries(args...); err != nil { // it is stricter than ReadEntries
		return nil, fmt.Errorf(`%w; the owner comes first, and each entry is one argument, as in: myapp "192.0.2.1 db"`, err)
	}
	return hostsfile.ReadEntries(strings.NewReader(strings.Join(args, "\n"))), nil
}

// parseList yields the entries in stdin. It ends with an error if there is none, so that a
// pipe that has failed cannot wipe a block.
func (c *call) parseList(stdin []byte) iter.Seq2[hostsfile.Entry, error] {
	return func(yield func(hostsfile.Entry, error) bool) {
		fail := func(err error) { yield(hostsfile.Entry{}, err) }
		for line := range bytes.Lines(bytes.TrimPrefix(stdin, []byte("\ufeff"))) {
			if isDisabled(line) { // ReadEntries would skip it as a comment, and the entry would be lost
				fail(fmt.Errorf("standard input has the disabled entry %.80q, which set and add cannot write; leave out such lines, or use edit", bytes.TrimSpace(line)))
				return
			}
		}
		var firstSkipped error
		names := 0
		for e, err := range hostsfile.ReadEntries(bytes.NewReader(stdin)) {
			switch {
			case err == nil:
				names += len(e.Names)
				if !yield(e, nil) {
					return
				}
			case !errors.Is(err, hostsfile.ErrInvalid):
				fail(fmt.Errorf("standard input, %w", err))
				return
			case !c.skipInvalid:
				fail(fmt.Errorf("standard input, %w; -skip-invalid skips such lines", err))
				return
			default:
				firstSkipped = cmp.Or(firstSkipped, err)
				c.skipped++
			}
		}
		stdin = nil // so that it can be freed before the update
		switch {
		case names == 0 && c.skipped > 0:
			fail(fmt.Errorf("no line is a good entry: standard input, %w", firstSkipped))
		case names == 0:
			fail(usageError("no entries on standard input; to remove the block, use remove"))
		case c.skipped > 0:
			c.warnf("warning: bad lines skipped: %d; the first is standard input, %v", c.skipped, firstSkipped)
		}
		if runtime.GOOS == "windows" && names >= slowOnWindows {
			c.warnf("warning: the list has %d names; with that many in the hosts file, the DNS Client service of Windows can block the network for minutes", names)
		}
	}
}

// isDisabled reports whether line is a disabled entry, and not a comment such as "#off topic".
func isDisabled(line []byte) bool {
	entry, ok := bytes.CutPrefix(line, []byte(offMark))
	return ok && hasEntry(entry)
}

func hasEntry(data []byte) (found bool) {
	scanEntries(data, func(entryJSON) { found = true })
	return found
}
