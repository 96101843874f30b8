package main

import (
	"errors"
	"fmt"
	"io"
	"net/netip"
	"os"
	"strings"

	"github.com/hostsfile/hostsfile"
)

// This file has the commands that only read. They print each entry as they parse it,
// because the entries of a blocklist take several times the memory of its text.

// reading returns a command that passes the content of the file to inspect.
// The command fails if the content cannot be split into lines.
func reading(inspect func(c *call, data []byte, args []string) error) func(*call, []string) error {
	return func(c *call, args []string) error {
		ctx, cancel := c.lockContext()
		defer cancel()
		data, err := c.file.Read(ctx)
		if err != nil {
			return err
		}
		if err := hostsfile.Scan(data, nil, nil); err != nil {
			return fmt.Errorf("%s: %w", c.file.Path, err)
		}
		return inspect(c, data, args)
	}
}

// offMark starts a disabled entry, in the file and in the output of list.
const offMark = "#off "

func (c *call) list(data []byte, args []string) error {
	out := newList[entryJSON](c)
	hidden := 0
	// Names are always escaped, but "list OWNER | set OWNER -" must get each comment as it is.
	out.unescaped = len(args) > 0 && !isTerminal(os.Stdout)
	show := func(e entryJSON) {
		line := printable(e.Addr.String() + "\t" + strings.Join(e.Names, " "))
		if strings.HasPrefix(e.Comment, "#") {
			line += " " + e.Comment
		} else if e.Comment != "" {
			line += " # " + e.Comment
		}
		if len(args) == 0 && e.Owner != "" {
			line += "\t# " + e.Owner
		}
		switch {
		case !e.Disabled:
			out.print(e, line)
		case c.all:
			out.print(e, offMark+line)
		default:
			hidden++
		}
	}
	if len(args) == 0 {
		scanByOwner(data, show)
		out.end()
		return nil
	}

	scanOwner(data, args[0], show)
	out.end()
	if hidden > 0 {
		c.warnf("the block of %q has disabled entries (%d), which -all lists", args[0], hidden)
	} else if out.count == 0 && args[0] != "" {
		c.warnf("%q has no entries in %s", args[0], c.file.Path)
	}
	return nil
}

// scanEntries passes each entry in data to found. It finds none if data cannot be split into lines.
func scanEntries(data []byte, found func(entryJSON)) {
	hostsfile.Scan(data, func(m hostsfile.Match, e hostsfile.Entry, disabled bool) {
		found(entryJSON{e.Addr, e.Names, m.Owner, e.Comment, disabled})
	}, nil)
}

// scanOwner is like scanEntries, but it passes only the entries in owner's block.
func scanOwner(data []byte, owner string, found func(entryJSON)) {
	scanEntries(data, func(e entryJSON) {
		if e.Owner == owner {
			found(e)
		}
	})
}

// scanByOwner is like scanEntries, but it starts with the lines outside every block, and
// continues with each owner in order of appearance.
func scanByOwner(data []byte, found func(entryJSON)) {
	count := map[string]int{}         // of each owner's entries, up to the first entry of another owner
	later := map[string][]entryJSON{} // the rest of them, which only a duplicate block has
	previous := ""
	scanEntries(data, func(e entryJSON) {
		switch {
		case e.Owner == "":
			found(e)
		case e.Owner == previous || count[e.Owner] == 0:
			count[e.Owner]++
			previous = e.Owner
		default:
			later[e.Owner] = append(later[e.Owner], e)
			previous = ""
		}
	})
	scanEntries(data, func(e entryJSON) {
		if count[e.Owner] > 0 {
			found(e)
		}
		if count[e.Owner] == 1 {
			for _, e := range later[e.Owner] {
				found(e)
			}
		}
		count[e.Owner]--
	})
}

func (c *call) status(data []byte, _ []string) error {
	on, off := map[string]int{}, map[string]int{}
	scanEntries(data, func(e entryJSON) {
		if e.Disabled {
			off[e.Owner]++
		} else {
			on[e.Owner]++
		}
	})
	hosts, _ := hostsfile.Parse(data) // reading has checked it
	out := newList[statusJSON](c)
	for _, owner := range hosts.Owners() {
		out.print(statusJSON{owner, on[owner], off[owner]}, fmt.Sprintf("%s\t%d on\t%d disabled", owner, on[owner], off[owner]))
	}
	out.end()
	return nil
}

func (c *call) lookup(data []byte, args []string) error {
	hosts, _ := hostsfile.Parse(data) // reading has checked it
	out := newList[matchJSON](c)
	if addr, err := netip.ParseAddr(args[0]); err != nil {
		for _, m := range hosts.Lookup(args[0]) {
			out.print(matchJSON{m.Addr, m.Owner, m.Line, nil}, m.Addr.String())
		}
	} else {
		for m, names := range hosts.All() {
			if m.Addr.Unmap() == addr.Unmap() {
				out.print(matchJSON{m.Addr, m.Owner, m.Line, names}, names...)
			}
		}
	}
	out.end()
	if out.count == 0 {
		return fmt.Errorf("%q has no enabled entry in %s", args[0], c.file.Path)
	}
	return nil
}

func (c *call) check(data []byte, _ []string) error {
	if c.quiet {
		c.stdout.Reset(io.Discard)
		c.stderr = io.Discard
	}
	out := newList[problemJSON](c)
	hostsfile.Scan(data, nil, func(p hostsfile.Problem) { out.print(problemJSON(p), c.describe(p)) })
	out.end()

	// Only an update says whether the file is detached, so check does a dry run.
	ctx, cancel := c.lockContext()
	defer cancel()
	_, err := hostsfile.File{Path: c.file.Path, DryRun: true}.Update(ctx, "hostsfile check", nil)
	if errors.Is(err, hostsfile.ErrDetached) {
		c.warnf("warning: %s: %v", c.file.Path, hostsfile.ErrDetached)
	}
	if out.count > 0 {
		return errReported
	}
	return nil
}
