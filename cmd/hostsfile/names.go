package main

import (
	"bytes"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/hostsfile/hostsfile"
	"github.com/hostsfile/hostsfile/internal/entry"
	"github.com/hostsfile/hostsfile/internal/format"
)

// readNames returns the names and entries for delete, disable or enable. They are args
// themselves, or the lines of standard input if args is "-".
func (c *call) readNames(args []string) ([]string, error) {
	if !slices.Contains(args, "-") {
		return args, nil
	}
	if len(args) > 1 {
		return nil, usageError("- reads the names from standard input, so it cannot be combined with other names")
	}
	chunks, err := c.spoolStdin()
	if err != nil {
		return nil, err
	}
	data := bytes.Join(chunks, nil)
	for line := range bytes.Lines(data) { // "list -all" marks disabled entries, which must not be skipped as comments
		if rest, off := entry.CutOffMark(line); off {
			mark := line[:len(line)-len(rest)]
			copy(mark, bytes.Repeat([]byte(" "), len(mark)))
		}
	}
	lineAt := lineFinder(data)

	names := make([]string, 0, bytes.Count(data, []byte("\n"))+1)
	for e, failure := range entry.ReadList(bytes.NewReader(data)) {
		if failure == nil {
			names = append(names, entryJSON{Addr: e.Addr, Names: e.Names}.spec())
			continue
		}
		if failure.Kind != entry.BadLine {
			return nil, fmt.Errorf("standard input, %w", failure.Wrap(nil))
		}
		name, err := loneName(string(lineAt(failure.Line)), failure.Err)
		if err != nil {
			return nil, fmt.Errorf("standard input, line %d: %w; give one name or entry on each line", failure.Line, err)
		}
		names = append(names, name)
	}
	if len(names) == 0 { // with no names, disable and enable would switch the whole block
		return nil, usageError("no names or entries on standard input")
	}
	return names, nil
}

// loneName returns the name on a line that is not an entry, for the reason in notEntry.
// An address is an error. It would select every name at that address, and it is what
// remains of an entry if a download is cut short.
func loneName(line string, notEntry error) (string, error) {
	words := format.Words(strings.TrimSpace(strings.TrimPrefix(line, format.BOM)))
	if len(words) != 1 || entry.IsAddr(words[0]) || strings.ContainsAny(words[0], ":=") {
		return "", notEntry
	}
	return words[0], entry.CheckName(words[0])
}

// checkEntryIsQuoted returns an error if args have both an address and bare names. They
// were probably meant as one entry, and the address alone would select all its names.
func checkEntryIsQuoted(args []string) error {
	i := slices.IndexFunc(args, isAddr)
	names := slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return hostsfile.CheckName(arg) != nil })
	if i < 0 || len(names) == 0 {
		return nil
	}
	entry := args[i] + " " + strings.Join(names, " ")
	return usageError(fmt.Sprintf("%s alone selects every name at that address; give an entry as one argument, as in %q, or give addresses and names in separate commands", args[i], entry))
}

func isAddr(text string) bool {
	_, err := netip.ParseAddr(text)
	return err == nil
}
