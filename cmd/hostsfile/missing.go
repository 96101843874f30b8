package main

import (
	"net/netip"
	"slices"
	"strings"

	"github.com/hostsfile/hostsfile"
)

// maxChecked is the longest list whose absent names get notes. A longer one is a blocklist,
// which would take much memory to check, and whose absent names are no surprise.
const maxChecked = 1000

// noteAbsent says that something to remove or switch was not there, unless -quiet is set.
func (c *call) noteAbsent(format string, args ...any) {
	if !c.quiet {
		c.warnf(format, args...)
	}
}

// noteMissing names the args that selected nothing in the update that had result.
func (c *call) noteMissing(owner string, args []string, result hostsfile.Result) {
	switchedAll := len(args) == 0 && result.Changed
	if len(args) > maxChecked || switchedAll {
		return
	}
	var wanted []string
	for _, arg := range args {
		wanted = append(wanted, selectors(arg)...)
	}
	found := map[string]bool{}
	for _, selector := range wanted {
		found[key(selector)] = false
	}
	mark := func(selector string) {
		if _, ok := found[selector]; ok {
			found[selector] = true
		}
	}
	adopt := c.file.Adopt
	adopted := result.Changed && (adopt.GivenNames || adopt.Begin != "" || adopt.Tag != "")
	hasEntries := false
	hostsfile.Scan(result.Before, func(m hostsfile.Match, e hostsfile.Entry, _ bool) {
		if m.Owner != owner && (m.Owner != "" || !adopted) {
			return
		}
		hasEntries = true
		addr := e.Addr.Unmap().String()
		mark(key(addr))
		for _, name := range e.Names {
			mark(key(name))
			mark(key(addr + " " + name))
		}
	}, nil)

	if !hasEntries && len(args) == 0 {
		c.noteAbsent("%q has no entries in %s", owner, c.file.Path)
	}
	missing := slices.DeleteFunc(wanted, func(selector string) bool { return found[key(selector)] })
	for _, selector := range missing[:min(len(missing), maxWarnings)] {
		c.noteAbsent("%q is not in the block of %q", selector, owner)
	}
	if more := len(missing) - maxWarnings; more > 0 {
		c.noteAbsent("and %d more are not in the block of %q", more, owner)
	}
}

// selectors returns what arg selects, as "NAME", "ADDRESS" or, for each name of an entry, "ADDRESS NAME".
func selectors(arg string) (list []string) {
	if isAddr(arg) {
		return []string{netip.MustParseAddr(arg).Unmap().String()}
	}
	entries, err := hostsfile.ParseEntries(arg)
	if err != nil {
		return []string{arg}
	}
	for _, name := range entries[0].Names {
		list = append(list, entries[0].Addr.String()+" "+name)
	}
	return list
}

// key returns a string that is equal for the selectors that match.
func key(selector string) string { return strings.ToLower(strings.TrimSuffix(selector, ".")) }
