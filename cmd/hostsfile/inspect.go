package main

import (
	"bytes"
	"fmt"
	"iter"
	"net/netip"
	"slices"
	"strings"

	"github.com/hostsfile/hostsfile"
	"github.com/hostsfile/hostsfile/internal/entry"
	"github.com/hostsfile/hostsfile/internal/format"
	"github.com/hostsfile/hostsfile/internal/lint"
)

// This file has the commands that only read. They print each entry as they parse it,
// because the entries of a blocklist take several times the memory of its text.

func (c *call) list(args []string) error {
	data, err := c.readText()
	if err != nil {
		return err
	}
	// Lines outside every block come first, then each owner in order of appearance.
	regions := format.Regions(data)
	rank := map[string]int{}
	for i, r := range regions {
		if r.Kind == format.Block && rank[r.Owner] == 0 {
			rank[r.Owner] = i + 1
		}
	}
	regions = slices.DeleteFunc(regions, func(r format.Region) bool { return len(args) > 0 && r.Owner != args[0] })
	slices.SortStableFunc(regions, func(a, b format.Region) int { return rank[a.Owner] - rank[b.Owner] })

	out := newList[entryJSON](c)
	hidden := 0
	for _, r := range regions {
		for _, e := range entriesIn(data, r) {
			line := e.Addr.String() + "\t" + strings.Join(e.Names, " ")
			if len(args) == 0 && e.Owner != "" {
				line += "\t# " + e.Owner
			}
			switch {
			case !e.Disabled:
				out.print(e, line)
			case r.Kind != format.Block: // outside a block, the line is only a comment
			case c.all:
				out.print(e, entry.OffMark+line)
			default:
				hidden++
			}
		}
	}
	out.end()
	if len(args) > 0 && args[0] != "" && len(regions) == 0 {
		c.noteNoBlock("lookup", args[0], data)
	}
	if hidden > 0 && len(args) > 0 {
		c.warnf("the block of %q has disabled entries (%d); to see them, run: %s", args[0], hidden, c.suggest("list -all", args[0]))
	}
	return nil
}

// entriesIn yields the line number and entry of each enabled or disabled entry in a
// region of data.
func entriesIn(data []byte, r format.Region) iter.Seq2[int, entryJSON] {
	return func(yield func(int, entryJSON) bool) {
		n := r.Line
		for line := range bytes.Lines(data[r.Start:r.Stop]) {
			line, off := entry.CutOffMark(line)
			addr, names := format.ParseLine(string(line))
			if names != nil && !yield(n, entryJSON{addr, names, r.Owner, off}) {
				return
			}
			n++
		}
	}
}

func (c *call) status([]string) error {
	data, err := c.readText()
	if err != nil {
		return err
	}
	out := newList[statusJSON](c)
	for p := range format.Pieces(data) {
		if p.Kind == format.Block {
			count := map[bool]int{}
			for _, off := range entry.All(data[p.Body:p.Tail]) {
				count[off]++
			}
			status := statusJSON{string(p.Owner), count[false], count[true]}
			out.print(status, fmt.Sprintf("%s\t%d on\t%d disabled", status.Owner, status.Entries, status.Disabled))
		}
	}
	out.end()
	return nil
}

func (c *call) lookup(args []string) error {
	hosts, err := c.parse()
	if err != nil {
		return err
	}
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
		return c.notFound(hosts, args[0])
	}
	return nil
}

// notFound returns the error for a name or address that does not resolve. If a
// disabled entry has it, the error says so.
func (c *call) notFound(hosts *hostsfile.Hosts, arg string) error {
	absent := fmt.Errorf("%q is not in %s", arg, c.file.Path)
	selection, err := entry.Select([]string{arg})
	if err != nil {
		return absent
	}
	for _, owner := range hosts.Owners() {
		for _, e := range hosts.Disabled(owner) {
			if slices.ContainsFunc(e.Names, func(name string) bool { return selection.Has(e.Addr, name) }) {
				return fmt.Errorf("%q is disabled in %s; to enable it, run: %s", arg, c.file.Path, c.suggest("enable", owner, arg))
			}
		}
	}
	return absent
}

func (c *call) check([]string) error {
	data, err := c.readText()
	if err != nil {
		return err
	}
	out := newList[problemJSON](c)
	for p := range lint.Problems(data) {
		out.print(toJSON(p), c.describe(p))
	}
	out.end()

	// Only the result of an update says whether the file is detached, so check does
	// a dry run. Its error is ignored, because at worst a warning is missed.
	ctx, cancel := c.lockContext()
	defer cancel()
	result, _ := hostsfile.File{Path: c.file.Path, DryRun: true}.Update(ctx, "hostsfile check", nil)
	if result.Detached {
		c.warnf("warning: %s: %v", c.file.Path, hostsfile.ErrDetached)
	}
	if out.count > 0 {
		return errReported
	}
	return nil
}

func (c *call) read() ([]byte, error) {
	ctx, cancel := c.lockContext()
	defer cancel()
	return c.file.Read(ctx)
}

// readText is like read, but fails if the content cannot be split into lines.
func (c *call) readText() ([]byte, error) {
	data, err := c.read()
	if cause := format.EncodingFault(data); cause != "" {
		return nil, fmt.Errorf("%s: %w: %s", c.file.Path, hostsfile.ErrEncoding, cause)
	}
	return data, err
}

func (c *call) parse() (*hostsfile.Hosts, error) {
	data, err := c.readText()
	if err != nil {
		return nil, err
	}
	return hostsfile.Parse(data)
}
