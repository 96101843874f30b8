package main

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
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

// checkOwner catches a forgotten owner.
func checkOwner(arg string) error {
	if readsAsEntry(arg) {
		return usageError(fmt.Sprintf("%q is an entry, but the owner has to come first", arg))
	}
	return nil
}

// An input is the entries of set or add, which are never none.
type input struct {
	entries  []hostsfile.Entry
	comments map[int]string // by entry, with no '#'; nil if they are not kept
}

func (in input) keepComment(i int, spec string) {
	if _, comment, _ := strings.Cut(spec, "#"); in.comments != nil && comment != "" {
		in.comments[i] = strings.TrimRight(comment, blanks+"\n")
	}
}

// tail returns the comment of entry i as it goes behind the names, or else old.
func (in input) tail(i int, old string) string {
	if comment := in.comments[i]; comment != "" {
		return " #" + comment
	}
	return old
}

// entries parses the arguments OWNER ENTRY..., and hands their names to -adopt.
func (c *call) entries(args []string, keepComments bool) (in input, err error) {
	if err := checkOwner(args[0]); err != nil {
		return in, err
	}
	if keepComments {
		in.comments = map[int]string{}
	}
	switch specs := args[1:]; {
	case len(specs) == 1 && specs[0] == "-":
		err = c.readEntries(&in)
	case slices.Contains(specs, "-"):
		err = usageError("- reads the entries from standard input, and goes with no other entry")
	case c.skipInvalid:
		err = usageError("-skip-invalid is for entries from standard input, so it goes with -")
	default:
		err = in.parseArgs(specs)
	}
	if c.adopt {
		var names []string
		for _, e := range in.entries {
			names = append(names, e.Names...)
		}
		c.adoptNames(names)
	}
	return in, err
}

func (in *input) parseArgs(specs []string) (err error) {
	if in.entries, err = hostsfile.ParseEntries(specs...); err != nil && len(specs) > 1 {
		joined := strings.Join(specs, " ")
		if _, again := hostsfile.ParseEntries(joined); again == nil {
			return fmt.Errorf("%w; an entry is one argument, so quote it: %q", err, joined)
		}
	}
	for i, spec := range specs {
		in.keepComment(i, spec)
	}
	return err
}

func (c *call) readEntries(in *input) error {
	n := 1
	onLine := func(err error) error { return fmt.Errorf("standard input, line %d: %w", n, err) }

	// Entries take many times the memory of their text, so the size is checked first.
	data, err := io.ReadAll(io.LimitReader(c.stdin, maxInput+1))
	if len(data) > maxInput {
		data, err = data[:maxInput], hostsfile.ErrTooLarge
	}
	if err != nil {
		n += bytes.Count(data, []byte("\n"))
		return onLine(err)
	}

	lines := bufio.NewScanner(bytes.NewReader(data))
	lines.Buffer(nil, maxInputLine)
	var firstSkipped error
	for ; lines.Scan(); n++ {
		line := strings.TrimSpace(strings.TrimPrefix(lines.Text(), bom))
		switch {
		case strings.Contains(line, "\x00"):
			return onLine(errors.New("NUL bytes: if this is UTF-16, convert it to UTF-8"))
		case strings.Contains(line, "\r"):
			return onLine(errors.New("lines end in CR alone: convert them to LF"))
		}
		switch parsed, err := parseInputLine(line); {
		case err != nil && !c.skipInvalid:
			return onLine(fmt.Errorf("%w; -skip-invalid skips such lines", err))
		case err != nil:
			firstSkipped = cmp.Or(firstSkipped, onLine(err))
			c.skipped++
		case parsed != nil:
			in.keepComment(len(in.entries), line)
			in.entries = append(in.entries, parsed...)
		}
	}
	switch {
	case lines.Err() == bufio.ErrTooLong:
		return onLine(errors.New("longer than 1 MiB"))
	case len(in.entries) == 0 && c.skipped > 0:
		return fmt.Errorf("no line is a good entry: %w", firstSkipped)
	case len(in.entries) == 0:
		return usageError("no entries on standard input; to remove the block, use remove")
	case c.skipped > 0:
		c.warn(fmt.Sprintf("warning: bad lines skipped: %d; the first is %v", c.skipped, firstSkipped))
	}
	return nil
}

// parseInputLine returns the entry of a line, if it has one. As for resolvers, a
// comment starts at any '#'. An address that is its own name, as in the
// "0.0.0.0 0.0.0.0" of popular blocklists, says nothing, and is dropped.
func parseInputLine(text string) ([]hostsfile.Entry, error) {
	spec, _, _ := strings.Cut(text, "#")
	if spec = strings.TrimRight(spec, blanks); spec == "" {
		return nil, nil
	}
	entries, err := hostsfile.ParseEntries(spec)
	if err == nil {
		return entries, nil
	}
	l := parseLine(spec)
	if !l.drop(func(key string) bool { return key == nameKey(strings.Trim(l.head, blanks)) }) {
		return nil, err
	}
	if len(l.names) == 0 {
		return nil, nil
	}
	return hostsfile.ParseEntries(l.head + strings.Join(l.texts(), " "))
}
