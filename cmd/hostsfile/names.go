package main

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"github.com/hostsfile/hostsfile"
)

// readNames returns the arguments for delete, disable or enable, from args or from standard input.
// They are either all addresses, or all names and entries. An address among the others is probably
// part of a broken entry, and would select every name at that address.
func (c *call) readNames(args []string) ([]string, error) {
	stdin, err := c.readStdin(args)
	if err != nil {
		return nil, err
	}
	if stdin == nil {
		return args, checkEntryIsQuoted(args)
	}
	// Parsing causes many garbage collections, and each would have to scan a slice of
	// names. So the names are collected as lines of one string, and split at the end.
	var names strings.Builder
	names.Grow(len(stdin) + len("\n"))
	n, addrLine, hasOthers := 0, 0, false
	for line := range strings.Lines(string(stdin)) {
		n++
		text, err := withoutComment(line)
		if isAddr(text) {
			addrLine = n
		} else if text != "" {
			hasOthers = true
			text, err = parseName(text)
		}
		if err != nil {
			return nil, fmt.Errorf("standard input, line %d: %w; give one name, address or entry on each line", n, err)
		}
		if addrLine > 0 && hasOthers {
			return nil, fmt.Errorf("standard input, line %d: an address alone selects every name at that address, so it cannot be mixed with names or entries; remove the line, or give addresses in a separate command", addrLine)
		}
		if text != "" {
			names.WriteString(strings.ReplaceAll(text, "\t", " ") + "\n") // checkPresent need not parse an entry with one space
		}
	}
	if names.Len() == 0 { // with no names, disable and enable would switch the whole block
		return nil, usageError("no names or entries on standard input")
	}
	lines := strings.TrimSuffix(names.String(), "\n")
	return strings.Split(lines, "\n"), nil
}

// withoutComment returns the text on a line of standard input. A disabled entry is not a comment.
func withoutComment(line string) (string, error) {
	if strings.ContainsAny(strings.TrimSpace(line), "\r\x00") {
		return "", fmt.Errorf("%w: convert UTF-16 to UTF-8, and CR line endings to LF", hostsfile.ErrEncoding)
	}
	line = strings.TrimPrefix(line, "\ufeff")
	if isDisabled([]byte(line)) { // from "list -all"
		line = strings.TrimPrefix(line, offMark)
	}
	text, _, _ := strings.Cut(line, "#")
	return strings.TrimSpace(text), nil
}

// parseName checks the name or entry in text, and returns it as an argument for the library.
// The result is "" if the entry's only name is its own address, as in "0.0.0.0 0.0.0.0".
func parseName(text string) (string, error) {
	if !strings.ContainsAny(text, " \t\v\f:=") {
		return text, hostsfile.CheckName(text)
	}
	if _, err := hostsfile.ParseEntries(text); err == nil {
		return text, nil
	}
	// Unlike an argument, a line of a list may repeat its address as a name.
	for e, err := range hostsfile.ReadEntries(strings.NewReader(text)) {
		return e.Addr.String() + " " + strings.Join(e.Names, " "), errors.Unwrap(err)
	}
	return "", nil
}

// checkEntryIsQuoted returns an error if args have an address and anything other than addresses.
func checkEntryIsQuoted(args []string) error {
	i := slices.IndexFunc(args, isAddr)
	if i < 0 || !slices.ContainsFunc(args, func(arg string) bool { return !isAddr(arg) }) {
		return nil
	}
	names := slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return hostsfile.CheckName(arg) != nil })
	entry := args[i] + " " + cmp.Or(strings.Join(names, " "), "NAME")
	return usageError(fmt.Sprintf("%s alone selects every name at that address; give an entry as one argument, as in %q, or give addresses in a separate command", args[i], entry))
}

// checkPresent returns an error unless owner's block in data has everything that args
// select, enabled or not. With no args, the block has to have some entry.
// The library must have accepted args, so that each one that has a space is a valid entry.
func checkPresent(owner string, args []string, data []byte) error {
	missing := make(map[string]bool, len(args)) // each key is "NAME", "ADDRESS" or "ADDRESS NAME"
	for _, arg := range args {
		// Most arguments are a name, an IPv4 address, or both with a space between them.
		// These need no parsing, because an IPv4 address has only one spelling.
		if !strings.ContainsAny(arg, "\t\v\f\r\n:=") && strings.Count(arg, " ") <= 1 {
			missing[nameKey(arg)] = true
		} else if isAddr(arg) {
			missing[netip.MustParseAddr(arg).Unmap().String()] = true
		} else if entries, err := hostsfile.ParseEntries(arg); err == nil {
			for _, name := range entries[0].Names {
				missing[entries[0].Addr.String()+" "+nameKey(name)] = true
			}
		} else {
			missing[nameKey(arg)] = true
		}
	}
	err := fmt.Errorf("%q has no entries", owner)
	scanOwner(data, owner, func(e entryJSON) {
		err = nil
		addr := e.Addr.Unmap().String()
		delete(missing, addr)
		for _, name := range e.Names {
			delete(missing, nameKey(name))
			delete(missing, addr+" "+nameKey(name))
		}
	})
	if len(missing) == 0 {
		return err
	}
	first := slices.Sorted(maps.Keys(missing))[:min(len(missing), maxWarnings)]
	return fmt.Errorf("not in the block of %q (%d): %s", owner, len(missing), strings.Join(first, ", "))
}

// nameKey returns the same text for all the spellings of a name.
func nameKey(name string) string { return strings.ToLower(strings.TrimSuffix(name, ".")) }

func isAddr(text string) bool {
	_, err := netip.ParseAddr(text)
	return err == nil && !strings.ContainsAny(text, " \t\v\f\r\n") // ParseAddr takes the names of an entry for part of a zone
}
