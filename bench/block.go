//go:build linux

package main

import (
	"context"
	"fmt"
	"io"
	"math"
	"net/netip"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/hostsfile/hostsfile"
)

// In these benchmarks, the caller's own block is nearly the whole file.

const blockEntries = 500_000

var ctx = context.Background()

func blockOf(owner, lines string) string {
	return "# Begin host entries managed by " + owner + " - do not edit\n" + lines + "# End host entries managed by " + owner + "\n"
}

func blockedName(i int) string { return fmt.Sprintf("ads-%d.tracker.test", i) }

// block measures updates that add one entry to a large block.
func block() {
	entries := make([]hostsfile.Entry, blockEntries)
	for i := range entries {
		entries[i] = hostsfile.Entry{Addr: netip.IPv4Unspecified(), Names: []string{blockedName(i)}}
	}
	data, err := hostsfile.Apply([]byte(localhost), "a", entries, nil)
	check(err)
	content := string(data)

	names := []string{"floor"}
	fns := []func() error{floorOf(content, (*os.File).Sync)}
	add := func(name string, fn func() error) {
		names = append(names, name)
		fns = append(fns, fn)
	}
	// growing returns a function that calls update with one more entry each time.
	// The entries are inserted at a fraction of the way through the block.
	growing := func(at float64, update func(entries []hostsfile.Entry) error) func() error {
		list := slices.Grow(slices.Clone(entries), 100)
		return func() error {
			i := int(at * float64(len(list)))
			list = slices.Insert(list, i, oneEntry(blockedName(len(list)), "0.0.0.0")...)
			return update(list)
		}
	}
	update := func(f hostsfile.File) func([]hostsfile.Entry) error {
		return func(list []hostsfile.Entry) error { return second(f.Update(ctx, "a", list)) }
	}
	// padded returns a file whose block was written in place.
	padded := func() hostsfile.File {
		f := hostsfile.File{Path: scratch(localhost), InPlace: true}
		check(update(f)(entries))
		return f
	}

	same, renamed := scratch(content), scratch(content)
	add("Update, nothing changes", func() error { return hostsfile.Update(same, "a", entries) })
	add("Update by rename", growing(1, func(list []hostsfile.Entry) error { return hostsfile.Update(renamed, "a", list) }))
	add("File.Update by rename", growing(1, update(hostsfile.File{Path: scratch(content)})))
	for i, place := range []string{"front", "middle", "end"} {
		add("File.Update in place, at the "+place, growing(float64(i)/2, update(padded())))
	}
	add("File.Update in place, at the end, after a rename", growing(1, update(hostsfile.File{Path: scratch(content), InPlace: true})))
	// These two need a fresh file for each run, so their times include copying it.
	for _, c := range []struct {
		name, content string
		at            float64
	}{{"at the front, after a rename", content, 0}, {"the block has to move", content + localhost, 1}} {
		f := hostsfile.File{Path: scratch(""), InPlace: true}
		data := []byte(c.content)
		run := growing(c.at, update(f))
		add("File.Update in place, "+c.name, func() error {
			check(os.WriteFile(f.Path, data, 0o644))
			return run()
		})
	}
	for _, w := range slices.Concat(writers[2:], []writer{adder(false), adder(true)}) {
		path := scratch(content)
		n := 0
		add(w.name, func() error {
			n++
			return w.set(path, fmt.Sprint("new-", n), "192.0.2.1", true)
		})
	}

	table("One new entry in a block of 500,000", "Call", "ms", "× floor", "× Update by rename", "Allocated, × file")
	costs := measure(11, fns...)
	for i, c := range costs {
		row(names[i], ms(c.time), ratio(c.time, costs[0].time), ratio(c.time, costs[2].time), ratio(c.bytes, uint64(len(content))))
	}
}

func adder(inPlace bool) writer {
	return writer{fmt.Sprint("File.Add, InPlace ", inPlace), func(path, name, addr string, _ bool) error {
		_, err := hostsfile.File{Path: path, InPlace: inPlace}.Add(ctx, "a", oneEntry(name, addr))
		return err
	}}
}

func second(_ hostsfile.Result, err error) error { return err }

// blockCalls are the library calls that blockMemory runs in a child process.
var blockCalls = map[string]func(hostsfile.File) error{
	"Add":    func(f hostsfile.File) error { return second(f.Add(ctx, "a", oneEntry("new.test", "0.0.0.0"))) },
	"Delete": func(f hostsfile.File) error { return second(f.Delete(ctx, "a", blockedName(7))) },
	"UpdateText": func(f hostsfile.File) error {
		return second(f.UpdateText(ctx, "a", func(text []byte) ([]byte, error) { return append(text, "0.0.0.0 new.test\n"...), nil }))
	},
	"UpdateFunc": func(f hostsfile.File) error {
		return second(f.UpdateFunc(ctx, "a", func(list []hostsfile.Entry) ([]hostsfile.Entry, error) {
			return append(list, oneEntry("new.test", "0.0.0.0")...), nil
		}))
	},
}

// blockMemory reports the peak resident memory of a process that changes a large block.
func blockMemory() {
	write := func(head, tail string) (path string, size uint64) {
		path = scratch("")
		info := writeSynced(path, func(w io.Writer) {
			io.WriteString(w, head)
			listCase{}.writeList(w, blocked, blockEntries)
			io.WriteString(w, tail)
		})
		return path, uint64(info.Size())
	}
	begin, end, _ := strings.Cut(blockOf("a", "|"), "|")
	list, _ := write("", "0.0.0.0 new.test\n")
	program := buildCommand()

	table("Peak memory for a block of 500,000, × file", "Call", "By rename", "In place")
	for _, call := range []string{"Add", "Delete", "UpdateText", "UpdateFunc", "set a -", "add a new.test=0.0.0.0", "remove a"} {
		cells := []string{call}
		for _, inPlace := range []string{"false", "true"} {
			path, size := write(localhost+begin, end)
			cmd := exec.Command("/proc/self/exe", "call", call, path, inPlace)
			if blockCalls[call] == nil {
				cmd = exec.Command(program, append([]string{"-file", path, "-in-place=" + inPlace}, strings.Fields(call)...)...)
			}
			stdin, err := os.Open(list)
			check(err)
			cmd.Stdin = stdin
			cells = append(cells, ratio(peak(cmd), size))
			stdin.Close()
		}
		row(cells...)
	}
}

// debris measures cases that could take quadratic time, on a file system in memory
// so that syncs do not hide it.
func debris() {
	memory, err := os.MkdirTemp("/dev/shm", "hostsfile-bench")
	check(err)
	defer os.RemoveAll(memory)
	f := hostsfile.File{Path: memory + "/hosts", InPlace: true}
	from := func(content string, call func() error) func() error {
		return func() error {
			check(os.WriteFile(f.Path, []byte(content), 0o644))
			return call()
		}
	}
	repair := func(text string) func(n int) func() error {
		return func(n int) func() error {
			return from(strings.Repeat(text, n), func() error { return second(f.Update(ctx, "a", oneEntry("db", "::2"))) })
		}
	}
	begin, _, _ := strings.Cut(blockOf("a", "|"), "|")
	table("Time for ten times the input, in place", "Input", "ms for 1,000", "ms for 10,000", "Ratio")
	for _, c := range []struct {
		name string
		make func(n int) func() error
	}{
		{"duplicate blocks", repair(blockOf("a", "::1 db\n"))},
		{"orphan markers", repair(begin + localhost)},
		{"addresses for one name", func(n int) func() error {
			var entries []hostsfile.Entry
			old := ""
			for i := range n {
				entries = append(entries, oneEntry("db", fmt.Sprintf("2001:db8::%x", i))...)
				old += fmt.Sprintf("2001:db8::%x db\n", i+n/2)
			}
			return from(blockOf("a", old), func() error { return second(f.Add(ctx, "a", entries)) })
		}},
		{"a grid of name pairs", func(n int) func() error {
			var entries []hostsfile.Entry
			side := int(math.Sqrt(float64(n)))
			for i := range n {
				names := []string{fmt.Sprint("a", i/side), fmt.Sprint("b", i%side)}
				entries = append(entries, hostsfile.Entry{Addr: netip.IPv6Loopback(), Names: names})
			}
			old, err := hostsfile.Format(entries[:n-1])
			check(err)
			return from(blockOf("a", string(old)), func() error { return second(f.Add(ctx, "a", entries)) })
		}},
	} {
		costs := measure(9, c.make(1000), c.make(10_000))
		row(c.name, ms(costs[0].time), ms(costs[1].time), ratio(costs[1].time, costs[0].time))
	}
}
