//go:build linux

package main

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"net/netip"
	"os"
	"slices"
	"strings"

	goodhosts "github.com/goodhosts/hostsfile"
	"github.com/txn2/txeh"

	"github.com/hostsfile/hostsfile"
)

// In these benchmarks, the argument of a call is a whole list. This file has the
// cases and the tables, and listrun.go runs one case.

var (
	listEntries = flag.Int("entries", blockEntries, "the `number` of entries in a whole list")
	listFilter  = flag.String("case", "", "run only the whole-list rows whose first cell contains this `text`")
)

// A listCase is a job that is done on a file with a whole list.
type listCase struct {
	name    string
	command string   // the command's arguments; it gets the list on standard input
	call    listCall // the library call, if command is empty
	start   listFile
	want    listCount // the result, in multiples of the list
	shared  bool      // whether all the entries have the same first name
	oneMode bool      // whether the write mode does not apply
}

// A listFile says what a file has besides localhost.
type listFile struct {
	outside, inside string // the list's address outside and inside the block, or "" if it is not there
	half            bool   // whether the block has only the first half of the list
	disabled        bool   // whether the block's entries are disabled
	section         bool   // whether the outside lines are between oldBegin and oldEnd
}

const (
	blocked   = "0.0.0.0"
	elsewhere = "192.0.2.1"
	firstName = "shared.test"
	oldBegin  = "#old"
	oldEnd    = "#/old"
)

func (c listCase) names(i int) []string {
	if c.shared {
		return []string{firstName, blockedName(i)}
	}
	return []string{blockedName(i)}
}

// A listCall builds the argument for a list of n entries, and returns the call to
// measure.
type listCall func(c listCase, f hostsfile.File, n int) func() error

var (
	hasList   = listFile{inside: blocked}
	bareLines = listFile{outside: blocked}
	conflicts = listFile{outside: elsewhere}
	inSection = listFile{outside: blocked, section: true}
	ownedOnly = listCount{owned: 1}
	bothSides = listCount{owned: 1, other: 1}
)

var (
	setIntoEmpty = both("into an empty block", "set a -", "Update", listCase{want: ownedOnly})
	addIntoEmpty = both("into an empty block", "add a -", "Add", listCase{want: ownedOnly})
)

var listCases = slices.Concat(
	setIntoEmpty,
	addIntoEmpty,
	both("the block has the list", "add a -", "Add", listCase{start: hasList, want: ownedOnly}),
	both("the block has other addresses", "add a -", "Add", listCase{start: listFile{inside: elsewhere}, want: ownedOnly}),
	both("bare lines", "add -adopt a -", "Add with SameNames", listCase{start: bareLines, want: ownedOnly}),
	both("bare lines", "set -adopt a -", "Update with SameNames", listCase{start: bareLines, want: ownedOnly}),
	both("bare lines", "delete -adopt a -", "Delete with SameNames", listCase{start: bareLines}),
	both("an old section", "add -adopt-begin "+oldBegin+" -adopt-end "+oldEnd+" a -", "Add with Begin and End", listCase{start: inSection, want: ownedOnly}),
	both("every name conflicts", "set a -", "Update", listCase{start: conflicts, want: bothSides}),
	both("every name conflicts", "check", "Problems", listCase{start: listFile{outside: elsewhere, inside: blocked}, want: bothSides, oneMode: true}),
	both("no name conflicts", "check", "Problems", listCase{start: hasList, want: ownedOnly, oneMode: true}),
	both("the whole list", "delete a -", "Delete", listCase{start: hasList}),
	[]listCase{{name: "Delete, the whole list as entries", call: deleteEntries, start: hasList}},
	both("the whole list", "disable a -", "Disable", listCase{start: hasList, want: listCount{disabled: 1}}),
	both("the whole list", "enable a -", "Enable", listCase{start: listFile{inside: blocked, disabled: true}, want: ownedOnly}),
	both("one first name", "add a -", "Add", listCase{start: listFile{inside: blocked, half: true}, want: ownedOnly, shared: true}),
)

// both returns the case c for the command and for the library.
func both(situation, command, call string, c listCase) []listCase {
	byCommand, byCall := c, c
	byCommand.name = command + ", " + situation
	byCommand.command = command
	byCall.name = call + ", " + situation
	byCall.call = listCalls[call]
	return []listCase{byCommand, byCall}
}

var listCalls = map[string]listCall{
	"Add":                    withEntries(hostsfile.File.Add, nil),
	"Update":                 withEntries(hostsfile.File.Update, nil),
	"Add with SameNames":     withEntries(hostsfile.File.Add, &hostsfile.Adopt{SameNames: true}),
	"Update with SameNames":  withEntries(hostsfile.File.Update, &hostsfile.Adopt{SameNames: true}),
	"Add with Begin and End": withEntries(hostsfile.File.Add, &hostsfile.Adopt{Begin: oldBegin, End: oldEnd}),
	"Delete":                 withNames(hostsfile.File.Delete, nil),
	"Delete with SameNames":  withNames(hostsfile.File.Delete, &hostsfile.Adopt{SameNames: true}),
	"Disable":                withNames(hostsfile.File.Disable, nil),
	"Enable":                 withNames(hostsfile.File.Enable, nil),
	"Problems": func(c listCase, f hostsfile.File, n int) func() error {
		return func() error {
			data, err := f.Read(ctx)
			check(err)
			hosts, err := hostsfile.Parse(data)
			check(err)
			want := 2 * n * c.want.other // a conflict is reported on both of its lines
			if found := len(hosts.Problems()); found != want {
				return fmt.Errorf("found %d problems, want %d", found, want)
			}
			return nil
		}
	},
}

// An entriesMethod is File.Add or File.Update.
type entriesMethod func(hostsfile.File, context.Context, string, []hostsfile.Entry) (hostsfile.Result, error)

func withEntries(method entriesMethod, adopt *hostsfile.Adopt) listCall {
	return func(c listCase, f hostsfile.File, n int) func() error {
		f.Adopt = adopt
		entries := make([]hostsfile.Entry, n)
		for i := range entries {
			entries[i] = hostsfile.Entry{Addr: netip.IPv4Unspecified(), Names: c.names(i)}
		}
		return func() error { return second(method(f, ctx, "a", entries)) }
	}
}

// A namesMethod is File.Delete, File.Disable or File.Enable.
type namesMethod func(hostsfile.File, context.Context, string, ...string) (hostsfile.Result, error)

func withNames(method namesMethod, adopt *hostsfile.Adopt) listCall {
	return func(_ listCase, f hostsfile.File, n int) func() error {
		f.Adopt = adopt
		names := blockedNames(n)
		return func() error { return second(method(f, ctx, "a", names...)) }
	}
}

// deleteEntries passes each name to Delete together with its address.
func deleteEntries(_ listCase, f hostsfile.File, n int) func() error {
	entries := blockedNames(n)
	for i, name := range entries {
		entries[i] = blocked + " " + name
	}
	return func() error { return second(f.Delete(ctx, "a", entries...)) }
}

func blockedNames(n int) []string {
	names := make([]string, n)
	for i := range names {
		names[i] = blockedName(i)
	}
	return names
}

// peerTag is the comment that marks a peer's lines, since the peers have no blocks.
const peerTag = "owned-by-a"

// peerCases are the jobs that the peers can do too. To take over a list, a peer
// removes its names and adds them again with peerTag.
var peerCases = []listCase{
	{name: "Import, hostsfile", call: listCalls["Add"], want: ownedOnly},
	{name: "Import, txeh", call: withTxeh, want: ownedOnly, oneMode: true},
	{name: "Import, goodhosts", call: withGoodhosts, want: ownedOnly, oneMode: true},
	{name: "Take over, hostsfile", call: listCalls["Add with SameNames"], start: bareLines, want: ownedOnly},
	{name: "Take over, txeh", call: withTxeh, start: bareLines, want: ownedOnly, oneMode: true},
	{name: "Take over, goodhosts", call: withGoodhosts, start: bareLines, want: ownedOnly, oneMode: true},
}

// withTxeh limits the names on a line as this library does. By default, txeh puts the
// whole list on one line, which resolvers cannot read.
func withTxeh(c listCase, f hostsfile.File, n int) func() error {
	names := blockedNames(n)
	return func() error {
		hosts, err := txeh.NewHosts(&txeh.HostsConfig{ReadFilePath: f.Path, WriteFilePath: f.Path, MaxHostsPerLine: 9})
		check(err)
		if c.start == bareLines {
			hosts.RemoveHosts(names)
		}
		hosts.AddHostsWithComment(blocked, names, peerTag)
		return hosts.Save()
	}
}

// withGoodhosts uses AddRaw, which does not look for names that the file already has.
// Add would put the whole list on one line, which goodhosts cannot read back.
func withGoodhosts(c listCase, f hostsfile.File, n int) func() error {
	names := blockedNames(n)
	lines := make([]string, n)
	for i, name := range names {
		lines[i] = blocked + " " + name + " # " + peerTag
	}
	return func() error {
		hosts, err := goodhosts.NewCustomHosts(f.Path)
		check(err)
		if c.start == bareLines {
			check(hosts.Remove(blocked, names...))
		}
		check(hosts.AddRaw(lines...))
		return hosts.Flush()
	}
}

// A listRow is a case in one write mode.
type listRow struct {
	listCase
	title   string
	inPlace bool
}

// listRows returns the rows of cases that the -case flag selects.
func listRows(cases []listCase) (rows []listRow) {
	for _, c := range cases {
		if c.oneMode {
			rows = append(rows, listRow{c, c.name, false})
		} else {
			rows = append(rows, listRow{c, c.name + ", by rename", false}, listRow{c, c.name + ", in place", true})
		}
	}
	return slices.DeleteFunc(rows, func(r listRow) bool { return !strings.Contains(r.title, *listFilter) })
}

func lists() {
	table(fmt.Sprintf("A whole list of %d entries", *listEntries), "Case", "Peak memory, × list", "CPU, s", "Wall, s")
	for _, r := range listRows(listCases) {
		row(append([]string{r.title}, r.runOnce(dir, *listEntries).cells()...)...)
	}
}

// listAdd compares adding a whole list with setting it. The two run in turn, so that a
// slow period affects both, and each figure compares the medians of three runs.
func listAdd() {
	table(fmt.Sprintf("Adding %d entries, × set or Update with the same list", *listEntries), "Case", "CPU", "Wall")
	for i := range addIntoEmpty {
		for _, add := range listRows(addIntoEmpty[i : i+1]) {
			set := listRow{listCase: setIntoEmpty[i], inPlace: add.inPlace}
			row(append([]string{add.title}, add.against(set)...)...)
		}
	}
}

// against returns the CPU time and the wall time of r as multiples of those of base.
func (r listRow) against(base listRow) []string {
	var costs, baseCosts []listCost
	for range 3 {
		costs = append(costs, r.run(dir, *listEntries))
		baseCosts = append(baseCosts, base.run(dir, *listEntries))
	}
	cost := medianCost(costs)
	baseCost := medianCost(baseCosts)
	if failure := cmp.Or(cost.Failure, baseCost.Failure); failure != "" {
		return []string{failure, ""}
	}
	return []string{ratio(cost.CPU, baseCost.CPU), ratio(cost.Wall, baseCost.Wall)}
}

// medianCost returns the run with the median CPU time, or the first run that failed.
func medianCost(runs []listCost) listCost {
	for _, c := range runs {
		if c.Failure != "" {
			return c
		}
	}
	slices.SortFunc(runs, func(a, b listCost) int { return cmp.Compare(a.CPU, b.CPU) })
	return runs[len(runs)/2]
}

func listScale() {
	memory, err := os.MkdirTemp("/dev/shm", "hostsfile-bench")
	check(err)
	defer os.RemoveAll(memory)
	n := *listEntries
	table(fmt.Sprintf("CPU time for %d entries, × the time for %d", n, n/10), "Case", "On disk", "On tmpfs")
	for _, r := range listRows(listCases) {
		row(r.title, r.growth(dir, n), r.growth(memory, n))
	}
}

// growth compares the CPU time for n entries with the median of three runs for a
// tenth as many.
func (r listRow) growth(root string, n int) string {
	var small []listCost
	for range 3 {
		c := r.run(root, n/10)
		if c.Failure != "" {
			return fmt.Sprintf("%s at %d", c.Failure, n/10)
		}
		small = append(small, c)
	}
	large := r.runOnce(root, n)
	if large.Failure != "" {
		return large.Failure
	}
	return ratio(large.CPU, medianCost(small).CPU)
}

// listPeers measures each writer with a part of the list and then with all of it. It
// leaves out the second run if even linear growth would pass the time limit.
func listPeers() {
	const parts = 25 // so that a quadratic writer takes seconds
	n := *listEntries
	table("Importing and taking over a whole list", "Job and writer", "Entries", "Peak memory, × list", "CPU, s", "Wall, s")
	for _, r := range listRows(peerCases) {
		small := r.run(dir, n/parts)
		row(append([]string{r.title, fmt.Sprint(n / parts)}, small.cells()...)...)
		if small.Failure != "" {
			continue
		}
		large := listCost{Failure: fmt.Sprint("not run: needs over ", *listLimit)}
		if small.CPU*parts <= *listLimit {
			large = r.run(dir, n)
		}
		row(append([]string{r.title, fmt.Sprint(n)}, large.cells()...)...)
	}
}
