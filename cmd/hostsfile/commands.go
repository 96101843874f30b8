package main

import (
	"fmt"
	"math"
	"net/netip"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/hostsfile/hostsfile"
)

type command struct {
	name, args       string
	minArgs, maxArgs int
	run              func(c *call, args []string) error
	summary, details string
}

var commands = []command{
	{"set", "OWNER ENTRY...", 2, math.MaxInt, (*call).set, "make these entries the whole of OWNER's block",
		`Each ENTRY is one argument: "ADDRESS NAME...", "NAME...:ADDRESS" or "NAME...=ADDRESS".
A single - reads them from standard input, one a line; blank lines and comments are skipped.
Having no entries is refused, so that a failed pipe cannot wipe the block: use remove.

  hostsfile set myapp "192.0.2.10 db.internal db" cache:192.0.2.11`},
	{"remove", "OWNER", 1, 1, (*call).remove, "remove OWNER's block",
		"A missing block or file is no error."},
	{"list", "[OWNER]", 0, 1, (*call).list, "print all entries, or OWNER's",
		`Without OWNER, an entry in a block has its owner in a comment.
The owner "" has the entries outside every block.`},
	{"lookup", "NAME", 1, 1, (*call).lookup, "print the addresses that the file gives NAME",
		"Case and a trailing dot are ignored. It exits with 1 if there is no such name."},
	{"check", "", 0, 0, (*call).check, "print the file's problems",
		"It finds damaged markers, conflicts between owners and lines that resolvers cannot read,\nand exits with 1 if there is any."},
	{"version", "", 0, 0, (*call).version, "print the version",
		"It is the version of the module that this program was built from."},
}

// The shapes of -json output. They may gain fields, and never lose one.
type (
	updateJSON struct {
		Changed  bool          `json:"changed"`
		InPlace  bool          `json:"in_place"`
		DryRun   bool          `json:"dry_run"`
		Removed  []string      `json:"removed"`
		Added    []string      `json:"added"`
		Problems []problemJSON `json:"problems"`
	}
	entryJSON struct {
		Addr  netip.Addr `json:"addr"`
		Names []string   `json:"names"`
		Owner string     `json:"owner"`
	}
	matchJSON struct {
		Addr  netip.Addr `json:"addr"`
		Owner string     `json:"owner"`
		Line  int        `json:"line"`
	}
	problemJSON struct {
		Line    int                   `json:"line"`
		Kind    hostsfile.ProblemKind `json:"kind"`
		Owner   string                `json:"owner"`
		Message string                `json:"message"`
	}
	versionJSON struct {
		Version string `json:"version"`
	}
)

func (c *call) set(args []string) error {
	if readsAsEntry(args[0]) {
		return usageError(fmt.Sprintf("%q is an entry, but the owner has to come first", args[0]))
	}
	entries, err := c.entries(args[1:])
	if err != nil {
		return err
	}
	return c.update(args[0], entries)
}

func (c *call) remove(args []string) error { return c.update(args[0], nil) }

func (c *call) update(owner string, entries []hostsfile.Entry) error {
	ctx, cancel := c.lockContext()
	defer cancel()
	result, err := c.file.Update(ctx, owner, entries)
	if err != nil {
		return err
	}
	c.changed = result.Changed && !c.file.DryRun

	out := updateJSON{
		Changed: result.Changed, InPlace: result.InPlace, DryRun: c.file.DryRun,
		Removed: []string{}, Added: []string{}, Problems: []problemJSON{},
	}
	if result.Changed {
		out.Removed, out.Added = diff(string(result.Before), string(result.After))
	}
	if len(entries) > 0 {
		out.Problems = c.warnOfProblems(owner, result.After)
	}
	if c.json {
		return printJSON(c, out)
	}
	for _, line := range out.Removed {
		c.print("- " + line)
	}
	for _, line := range out.Added {
		c.print("+ " + line)
	}
	return nil
}

// warnOfProblems prints and returns the problems in data that concern owner.
func (c *call) warnOfProblems(owner string, data []byte) []problemJSON {
	problems := []problemJSON{}
	hosts, err := hostsfile.Parse(data)
	if err != nil {
		return problems // the update has succeeded all the same
	}
	for _, p := range hosts.Problems() {
		if p.Owner == owner {
			c.warn("warning: " + c.describe(p))
			problems = append(problems, problemJSON(p))
		}
	}
	return problems
}

func (c *call) list(args []string) error {
	hosts, err := c.parse()
	if err != nil {
		return err
	}
	owners := args
	if len(args) == 0 {
		owners = slices.Insert(hosts.Owners(), 0, "")
	}
	out := []entryJSON{}
	for _, owner := range owners {
		for _, e := range hosts.Entries(owner) {
			out = append(out, entryJSON{Addr: e.Addr, Names: e.Names, Owner: owner})
		}
	}
	if c.json {
		return printJSON(c, out)
	}
	for _, e := range out {
		line := e.Addr.String() + "\t" + strings.Join(e.Names, " ")
		if len(args) == 0 && e.Owner != "" {
			line += "\t# " + e.Owner
		}
		c.print(line)
	}
	return nil
}

func (c *call) lookup(args []string) error {
	hosts, err := c.parse()
	if err != nil {
		return err
	}
	out := []matchJSON{}
	for _, m := range hosts.Lookup(args[0]) {
		out = append(out, matchJSON(m))
		if !c.json {
			c.print(m.Addr.String())
		}
	}
	if c.json {
		err = printJSON(c, out)
	}
	if err == nil && len(out) == 0 {
		return fmt.Errorf("%q is not in %s", args[0], c.file.Path)
	}
	return err
}

func (c *call) check([]string) error {
	hosts, err := c.parse()
	if err != nil {
		return err
	}
	out := []problemJSON{}
	for _, p := range hosts.Problems() {
		out = append(out, problemJSON(p))
		if !c.json {
			c.print(c.describe(p))
		}
	}
	if c.json {
		err = printJSON(c, out)
	}
	if err == nil && len(out) > 0 {
		return errReported
	}
	return err
}

func (c *call) version([]string) error {
	out := versionJSON{Version: "(devel)"}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		out.Version = info.Main.Version
	}
	if c.json {
		return printJSON(c, out)
	}
	c.print("hostsfile " + out.Version)
	return nil
}

func (c *call) parse() (*hostsfile.Hosts, error) {
	ctx, cancel := c.lockContext()
	defer cancel()
	data, err := c.file.Read(ctx)
	if err != nil {
		return nil, err
	}
	hosts, err := hostsfile.Parse(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", c.file.Path, err)
	}
	return hosts, nil
}

func (c *call) describe(p hostsfile.Problem) string {
	if p.Line == 0 {
		return fmt.Sprintf("%s: %s: %s", c.file.Path, p.Kind, p.Message)
	}
	return fmt.Sprintf("%s:%d: %s: %s", c.file.Path, p.Line, p.Kind, p.Message)
}
