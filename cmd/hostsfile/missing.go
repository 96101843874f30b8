package main

import (
	"fmt"
	"net/netip"
	"slices"

	"github.com/hostsfile/hostsfile"
	"github.com/hostsfile/hostsfile/internal/entry"
	"github.com/hostsfile/hostsfile/internal/format"
)

// This file has the notes about arguments that matched nothing, or more than was meant.

// noteNoBlock says that owner has no block in data. If data has a host of that name,
// the user probably wanted to run command on that name, so the note says how.
// Otherwise it names an owner that is spelled nearly the same, if there is one.
func (c *call) noteNoBlock(command, owner string, data []byte) {
	others := slices.DeleteFunc(ownersIn(data), func(other string) bool { return other == owner })
	hint := didYouMean(owner, others, min(maxTypo, len(owner)-1)) // any two short names would count as near
	key := format.NameKey(owner)
	for p := range find(data, func(_ netip.Addr, name string) bool { return format.NameKey(name) == key }) {
		switch {
		case command == "disable" && p.Disabled:
			continue
		case command == "lookup":
			hint = "; to look up the name, run: " + c.suggest(command, owner)
		case p.Owner != "":
			hint = "; to " + command + " the name, run: " + c.suggest(command, p.Owner, owner)
		case command == "delete" && !format.IsStockName(owner):
			hint = "; to delete the name, which is in no block, run: " + c.suggestDeleteOutside([]string{owner})
		}
		break
	}
	c.warnf("%q has no block in %s%s", owner, c.file.Path, hint)
}

// noteMissing names the arguments of command that matched nothing in owner's block or
// in the lines that it adopted, and says where else in the file they are.
func (c *call) noteMissing(command, owner string, selection entry.Selection, result hostsfile.Result) {
	text := blockText(result.Before, owner)
	noBlock := len(text) == 0 && !result.Changed
	if noBlock {
		c.noteNoBlock(command, owner, result.After)
	}
	if c.adopt || c.file.Adopt.Begin != "" || c.file.Adopt.Tag != "" {
		removed, _ := diff(result.Before, result.After)
		for line := range removed {
			text = append(text, line+"\n"...)
		}
	}
	var listed []string
	more := 0
	for arg := range selection.Missing(text) {
		if len(listed) < maxWarnings {
			listed = append(listed, arg)
		} else {
			more++
		}
	}
	if len(listed) == 0 {
		return
	}

	if c.file.DryRun {
		result.After = result.Before // the line numbers must match the file on disk
	}
	for i, p := range firstPlaces(result.After, listed) {
		hint := c.whereInstead(command, owner, listed[i], p)
		if !noBlock || hint != "" || c.adopt {
			c.warnf("%q is not in the block of %q%s", listed[i], owner, hint)
		}
	}
	if more > 0 && !noBlock {
		c.warnf("and %d more are not in the block of %q", more, owner)
	}
}

// firstPlaces returns the first place in data that each of args selects, or the zero
// place. The args must have been accepted by entry.Select.
func firstPlaces(data []byte, args []string) []place {
	all, _ := entry.Select(args)
	each := make([]entry.Selection, len(args))
	for i := range args {
		each[i], _ = entry.Select(args[i : i+1])
	}
	places := make([]place, len(args))
	for p := range find(data, all.Has) {
		for i, s := range each {
			if places[i].line > 0 {
				continue
			}
			if n := slices.IndexFunc(p.Names, func(name string) bool { return s.Has(p.Addr, name) }); n >= 0 {
				places[i] = p
				places[i].Names = p.Names[n : n+1]
			}
		}
	}
	return places
}

// whereInstead returns the end of a note that arg is not in owner's block. It says
// that arg is at p, and how to run command on it there.
func (c *call) whereInstead(command, owner, arg string, p place) string {
	if p.line == 0 {
		return ""
	}
	if p.Owner != "" {
		return fmt.Sprintf("; it is in the block of %q; to %s it, run: %s", p.Owner, command, c.suggest(command, p.Owner, arg))
	}
	where := fmt.Sprintf("; it is on line %d, outside every block", p.line)
	switch {
	case format.IsStockName(p.Names[0]):
		return where + ", and only edit changes the system's own names"
	case command == "disable":
		return where + "; to move it into the block first, run: " + c.suggest("add -adopt", owner, p.spec())
	case command == "enable" || c.adopt: // for -adopt, see warnOfUnadopted
		return where
	case entry.IsAddr(arg):
		arg = p.spec() // -adopt takes nothing by address alone
	}
	return where + "; to delete " + entry.Quote(arg) + " there, run: " + c.suggest("delete -adopt", owner, arg)
}
