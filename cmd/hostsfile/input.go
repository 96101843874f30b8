package main

import (
	"bufio"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/hostsfile/hostsfile"
)

const (
	maxInput     = 256 << 20 // as for the file itself
	maxInputLine = 1 << 20   // far more names than one address has
)

// readsAsEntry reports whether arg is an entry, or a hosts line with a bad name.
func readsAsEntry(arg string) bool {
	first, _, more := strings.Cut(arg, " ")
	if _, err := netip.ParseAddr(first); err == nil && more {
		return true
	}
	_, err := hostsfile.ParseEntries(arg)
	return err == nil
}

// entries parses the entries of set, which are never none.
func (c *call) entries(specs []string) ([]hostsfile.Entry, error) {
	switch {
	case len(specs) == 1 && specs[0] == "-":
		return c.readEntries()
	case slices.Contains(specs, "-"):
		return nil, usageError("- reads the entries from standard input, and goes with no other entry")
	}
	entries, err := hostsfile.ParseEntries(specs...)
	if err != nil && len(specs) > 1 {
		joined := strings.Join(specs, " ")
		if _, again := hostsfile.ParseEntries(joined); again == nil {
			return nil, fmt.Errorf("%w; an entry is one argument, so quote it: %q", err, joined)
		}
	}
	return entries, err
}

func (c *call) readEntries() ([]hostsfile.Entry, error) {
	var entries []hostsfile.Entry
	lines := bufio.NewScanner(c.stdin)
	lines.Buffer(nil, maxInputLine)
	n, size := 1, 0
	fail := func(err error) ([]hostsfile.Entry, error) {
		return nil, fmt.Errorf("standard input, line %d: %w", n, err)
	}
	for ; lines.Scan(); n++ {
		line := strings.TrimSpace(strings.TrimPrefix(lines.Text(), "\ufeff"))
		switch size += len(lines.Bytes()) + 1; {
		case size > maxInput:
			return fail(hostsfile.ErrTooLarge)
		case strings.Contains(line, "\x00"):
			return fail(errors.New("NUL bytes: if this is UTF-16, convert it to UTF-8"))
		case strings.Contains(line, "\r"):
			return fail(errors.New("lines end in CR alone: convert them to LF"))
		case line == "" || line[0] == '#':
			continue
		}
		parsed, err := hostsfile.ParseEntries(line)
		if err != nil {
			return fail(err)
		}
		entries = append(entries, parsed...)
	}
	switch err := lines.Err(); {
	case err == bufio.ErrTooLong:
		return fail(errors.New("longer than 1 MiB"))
	case err != nil:
		return fail(err)
	case len(entries) == 0:
		return nil, usageError("no entries on standard input; to remove the block, use remove")
	}
	return entries, nil
}
