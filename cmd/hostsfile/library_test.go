package main

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/hostsfile/hostsfile"
	tk "github.com/hostsfile/hostsfile/internal/testkit"
)

func TestCommandAndLibraryWriteTheSameBytes(t *testing.T) {
	const start = tk.Base + "192.0.2.9 wiki # mine\n::9 db # old\n"
	addrs := []string{"192.0.2.1", "192.0.2.2", "::1", "2001:db8::1"}
	names := []string{"db", "DB", "db.", "web", "wiki", "box.test", "box", strings.Repeat("n", 250)}
	commands := []string{"set", "add", "add", "add", "delete", "disable", "disable", "enable", "remove"}

	tk.BothModes(t, func(t *testing.T, inPlace bool) {
		for seed := range uint64(tk.Size(4, 100)) {
			random := rand.New(rand.NewPCG(seed, 0))
			pick := func(from ...string) string { return from[random.IntN(len(from))] }
			anEntry := func() string {
				spec := pick(addrs...)
				for range 1 + random.IntN(3) {
					spec += " " + pick(names...)
				}
				return spec + pick("", "", " # why", " #tag")
			}
			content := start
			if seed%2 == 1 {
				content = tk.CRLF(start)
			}
			path, file := tk.Scratch(t, content), tk.File(t, content, inPlace)

			for step := range 50 {
				command, owner := pick(commands...), pick("a", "b")
				var args []string
				switch command {
				case "set", "add":
					args = []string{anEntry(), anEntry()}[:1+random.IntN(2)]
				case "delete":
					args = []string{pick(pick(names...), pick(addrs...), anEntry())}
				case "disable", "enable":
					args = []string{anEntry(), pick(names...)}[:random.IntN(3)]
					if random.IntN(4) == 0 {
						args = []string{pick(addrs...)}
					}
				}

				line := []string{fmt.Sprint("-in-place=", inPlace), command, owner}
				file.Adopt = nil
				if command != "disable" && command != "enable" && random.IntN(10) == 0 {
					file.Adopt = &hostsfile.Adopt{Tag: "# old"}
					line = append(line, "-adopt-tag", "# old")
				}
				typed := args
				if len(args) > 0 && random.IntN(2) == 0 {
					typed = []string{"-"}
				}
				line = append(line, typed...)
				code, _, stderr := invoke(path, strings.Join(line, "|"), strings.NewReader(strings.Join(args, "\n")+"\n"))
				isAbsent := strings.Contains(stderr, "not in the block") || strings.Contains(stderr, "has no entries")
				if code != 0 && !(command == "enable" && isAbsent) {
					t.Fatalf("seed %d, step %d, %s %q: exit %d, with %q", seed, step, command, args, code, stderr)
				}
				tk.Must(t, callLibrary(t, file, command, owner, args))
				if got, want := tk.Read(t, path), tk.Read(t, file.Path); got != want {
					t.Fatalf("seed %d, step %d, %s %s %q: the command wrote\n%q\nand the library\n%q", seed, step, command, owner, args, got, want)
				}
			}
		}
	})
}

func callLibrary(t *testing.T, file hostsfile.File, command, owner string, args []string) (err error) {
	switch ctx := t.Context(); command {
	case "set", "remove":
		_, err = file.Update(ctx, owner, tk.Specs(args...))
	case "add":
		_, err = file.Add(ctx, owner, tk.Specs(args...))
	case "delete":
		_, err = file.Delete(ctx, owner, args...)
	case "disable":
		_, err = file.Disable(ctx, owner, args...)
	case "enable":
		_, err = file.Enable(ctx, owner, args...)
	}
	return err
}
