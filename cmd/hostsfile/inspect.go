package main

import (
	"errors"
	"fmt"
	"io"
	"net/netip"
	"strings"

	"github.com/hostsfile/hostsfile"
)

// This file has the commands that only read. They print each entry as they parse it,
// because the entries of a blocklist take several times the memory of its text.

// offMark starts a disabled entry, in the file and in the output of list.
const offMark = "#off "

func (c *call) list(args []string) error {
	data, err := c.read()
	if err != nil {
		return err
	}
	out := newList[entryJSON](c)
	hidden := 0
	show := func(e entryJSON) {
		line := e.Addr.String() + "\t" + strings.Join(e.Names, " ")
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

	scanEntries(data, func(e entryJSON) {
		if e.Owner == args[0] {
			show(e)
		}
	})
	out.end()
	if hidden > 0 {
		c.warnf("the block of %q has disabled entries (%d), which -all lists", args[0], hidden)
	} else if out.count == 0 && args[0] != "" {
		c.warnf("%q has no entries in %s", args[0], c.file.Path)
	}
	return nil
}

// scanEntries passes each entry in data, which read has returned, to found.
func scanEntries(data []byte, found func(entryJSON)) {
	hostsfile.Scan(data, func(m hostsfile.Match, e hostsfile.Entry, disabled bool) {
		found(entryJSON{e.Addr, e.Names, m.Owner, disabled})
	}, nil)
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
		if count[e.Owner] == 0 {
			return
		}
		found(e)
		count[e.Owner]--
		if count[e.Owner] == 0 {
			for _, e := range later[e.Owner] {
				found(e)
			}
		}
	})
}

func (c *call) status([]string) error {
	data, err := c.read()
	if err != nil {
		return err
	}
	on, off := map[string]int{}, map[string]int{}
	scanEntries(data, func(e entryJSON) {
		if e.Disabled {
			off[e.Owner]++
		} else {
			on[e.Owner]++
		}
	})
	hosts, _ := hostsfile.Parse(data) // read has checked it
	out := newList[statusJSON](c)
	for _, owner := range hosts.Owners() {
		out.print(statusJSON{owner, on[owner], off[owner]}, fmt.Sprintf("%s\t%d on\t%d disabled", owner, on[owner], off[owner]))
	}
	out.end()
	return nil
}

func (c *call) lookup(args []string) error {
	data, err := c.read()
	if err != nil {
		return err
	}
	hosts, _ := hostsfile.Parse(data) // read has checked it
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

func (c *call) check([]string) error {
	data, err := c.read()
	if err != nil {
		return err
	}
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
	_, err = hostsfile.File{Path: c.file.Path, DryRun: true}.Update(ctx, "hostsfile check", nil)
	if errors.Is(err, hostsfile.ErrDetached) {
		c.warnf("warning: %s: %v", c.file.Path, hostsfile.ErrDetached)
	}
	if out.count > 0 {
		return errReported
	}
	return nil
}

// read returns the content of the file, and fails if that cannot be split into lines.
func (c *call) read() ([]byte, error) {
	ctx, cancel := c.lockContext()
	defer cancel()
	data, err := c.file.Read(ctx)
	if err != nil {
		return nil, err
	}
	return data, c.checkEncoding(data)
}

// checkEncoding returns an error if data cannot be split into lines.
func (c *call) checkEncoding(data []byte) error {
	if err := hostsfile.Scan(data, nil, nil); err != nil {
		return fmt.Errorf("%s: %w", c.file.Path, err)
	}
	return nil
}
