package main

import (
	"fmt"
	"strings"
	"testing"

	tk "github.com/hostsfile/hostsfile/internal/testkit"
)

func TestNamesFromStandardInput(t *testing.T) {
	const lines = "0.0.0.0 one two\n::1 one\n"
	tk.BothModes(t, func(t *testing.T, inPlace bool) {
		for _, c := range []struct {
			args, stdin   string
			code          int
			stderr, after string
		}{
			{args: "delete|a|-", stdin: "one\n", after: "0.0.0.0 two\n"},
			{args: "delete|a|-", stdin: "\ufeff# list\r\n\r\n  TWO. # why\r\none=::1", after: "0.0.0.0 one\n"},
			{args: "delete|a|-", stdin: "\ufefftwo#why\n", after: "0.0.0.0 one\n::1 one\n"},
			{args: "delete|a|-", stdin: "0.0.0.0 0.0.0.0\n0.0.0.0\tone\n", after: "0.0.0.0 two\n::1 one\n"},
			{args: "disable|a|-", stdin: "::1 one\n", after: "0.0.0.0 one two\n#off ::1 one\n"},
			{args: "delete|a|-", stdin: "#off ::1\tone\n0.0.0.0\ttwo\n", after: "0.0.0.0 one\n"},
			{args: "disable|a|-", stdin: "0.0.0.0\n", after: "#off 0.0.0.0 one two\n::1 one\n"},
			{args: "delete|a|-", stdin: "0::1 # why\n", after: "0.0.0.0 one two\n"},
			{args: "enable|a|-", stdin: "three\n", stderr: ": three"},

			{args: "delete|a|-", code: 2, stderr: "no names or entries"},
			{args: "disable|a|-", stdin: "# none\n\n", code: 2, stderr: "no names or entries"},
			{args: "enable|a|-", code: 2, stderr: "no names or entries"},
			{args: "delete|a|one|-", stdin: "two\n", code: 2, stderr: "cannot be combined"},
			{args: "delete|a|-", stdin: "0.0.0.0 one\n0.0.0.0", code: 1, stderr: "cut short"},
			{args: "delete|a|-", stdin: "one\n\none two\n", code: 1, stderr: "line 3"},
			{args: "delete|a|-", stdin: "one ::1\n", code: 1, stderr: "swapped"},
			{args: "delete|a|-", stdin: "one,two\n", code: 1, stderr: "contains ','"},
			{args: "delete|a|-", stdin: "*.test\n", code: 1, stderr: "pattern"},
			{args: "delete|a|-", stdin: "one\rtwo\r", code: 1, stderr: "CR"},
			{args: "delete|a|-", stdin: "\xff\xfeo\x00n\x00e\x00", code: 1, stderr: "UTF-16"},
			{args: "delete|a|-", stdin: "one\n" + strings.Repeat("x", 2<<20), code: 1, stderr: "longer"},
		} {
			path := tk.Scratch(t, tk.Base+block("a", lines))
			code, _, stderr := invoke(path, fmt.Sprintf("%s|-in-place=%t", c.args, inPlace), strings.NewReader(c.stdin))
			if code != c.code || !strings.Contains(stderr, c.stderr) || c.stderr == "" && stderr != "" {
				t.Errorf("%s <%.40q: exit %d, with %q", c.args, c.stdin, code, stderr)
			}
			if c.after == "" {
				c.after = lines
			}
			if got := tk.Compact(tk.Read(t, path)); got != tk.Base+block("a", c.after) {
				t.Errorf("%s <%.40q: the file has %q", c.args, c.stdin, got)
			}
		}
	})
}
