package main

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/hostsfile/hostsfile"
)

// readNames returns the arguments for delete, disable or enable, from args or from standard input.
func (c *call) readNames(args []string) ([]string, error) {
	stdin, err := c.readStdin(args)
	if err != nil {
		return nil, err
	}
	if stdin == nil {
		return args, checkEntryIsQuoted(args)
	}
	text := string(stdin)
	names := make([]string, 0, strings.Count(text, "\n")+1)
	n := 0
	for line := range strings.Lines(text) {
		n++
		name, err := parseName(line)
		if n > 1 && isAddr(line) { // it has no newline, and would select every name at that address
			err = errors.New("the input ends in an address, as if an entry had been cut short")
		}
		if err != nil {
			return nil, fmt.Errorf("standard input, line %d: %w; give one name, address or entry on each line", n, err)
		}
		if name != "" {
			names = append(names, name)
		}
	}
	if len(names) == 0 { // with no names, disable and enable would switch the whole block
		return nil, usageError("no names or entries on standard input")
	}
	return names, nil
}

// parseName returns the name, address or entry on a line of standard input, or "" if it has none.
func parseName(line string) (string, error) {
	line = strings.TrimPrefix(line, "\ufeff")
	line = strings.TrimPrefix(line, offMark) // from "list -all"
	text, _, _ := strings.Cut(line, "#")
	text = strings.TrimSpace(text)
	if strings.ContainsAny(strings.TrimSpace(line), "\r\x00") {
		return "", fmt.Errorf("%w: convert UTF-16 to UTF-8, and CR line endings to LF", hostsfile.ErrEncoding)
	}
	if !strings.ContainsAny(text, " \t\v\f:=") && text != "" && !isAddr(text) {
		return text, hostsfile.CheckName(text)
	}
	if _, err := hostsfile.ParseEntries(text); err == nil || text == "" || isAddr(text) {
		return text, nil
	}
	// Unlike an argument, a line of a list may repeat its address as a name.
	for e, err := range hostsfile.ReadEntries(strings.NewReader(text)) {
		return e.Addr.String() + " " + strings.Join(e.Names, " "), errors.Unwrap(err)
	}
	return "", nil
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
	if strings.ContainsAny(text, " \t\n") { // ParseAddr would take the names of an entry for part of a zone
		return false
	}
	_, err := netip.ParseAddr(text)
	return err == nil
}
