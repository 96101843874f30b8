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
			{args: "disable|a|-", stdin: "# list\n0.0.0.0\n::1", after: "#off 0.0.0.0 one two\n#off ::1 one\n"},
			{args: "delete|a|-", stdin: "#off one\n#off ::1\n#off the list\ntwo\n", after: "0.0.0.0 one\n::1 one\n"},
			{args: "disable|a|-", stdin: "three\n", stderr: ": three"},

			{args: "delete|a|-", code: 2, stderr: "no names or entries"},
			{args: "disable|a|-", stdin: "# none\n\n", code: 2, stderr: "no names or entries"},
			{args: "enable|a|-", code: 2, stderr: "no names or entries"},
			{args: "delete|a|one|-", stdin: "two\n", code: 2, stderr: "cannot be combined"},
			{args: "delete|a|-", stdin: "0.0.0.0 one\n0.0.0.0", code: 1, stderr: "line 2: an address alone"},
			{args: "delete|a|-", stdin: "0.0.0.0 one\n0.0.0.0\n", code: 1, stderr: "line 2: an address alone"},
			{args: "delete|a|-", stdin: "one\n0.0.0.0 #gone\nx\n", code: 1, stderr: "line 2: an address alone"},
			{args: "delete|a|-", stdin: "0.0.0.0 0.0.0.0\n0.0.0.0\n", code: 1, stderr: "line 2: an address alone"},
			{args: "disable|a|-", stdin: "\ufeff0.0.0.0 \t\r\n\nx\r\n", code: 1, stderr: "line 1: an address alone"},
			{args: "enable|a|-", stdin: "#off ::1 one\n  ::1\n", code: 1, stderr: "line 2: an address alone"},
			{args: "delete|a|::1 one|0.0.0.0", code: 2, stderr: `"0.0.0.0 NAME"`},
			{args: "disable|a|0.0.0.0|one=::1", code: 2, stderr: "0.0.0.0 alone"},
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

// netip.ParseAddr accepts white space in a zone, so it takes these entries for addresses.
func TestEntryWithZoneIsNotAnAddress(t *testing.T) {
	for _, blank := range []string{" ", "\t", "\v", "\f"} {
		path := tk.Scratch(t, tk.Base+block("a", "#off fe80::1%eth0 web\n::2 db\n"))
		code, _, stderr := invoke(path, "enable|a|db|fe80::1%eth0"+blank+"web", strings.NewReader(""))
		if code != 0 {
			t.Errorf("%q: exit %d, with %q", blank, code, stderr)
		}
		tk.WantCompact(t, path, tk.Base+block("a", "fe80::1%eth0 web\n::2 db\n"))
	}
}

func TestEnableFailsIfANameIsAbsent(t *testing.T) {
	const before = "#off 192.0.2.1 db *.x\n::ffff:192.0.2.2 web\nabcd:1::2 six\n"
	const after = "192.0.2.1 db *.x\n::ffff:192.0.2.2 web\nabcd:1::2 six\n"
	const others = tk.Base + "192.0.2.9 outside\n"
	long := ""
	for i := range maxWarnings + 5 {
		long += fmt.Sprintf("n%02d\n", i)
	}
	tk.BothModes(t, func(t *testing.T, inPlace bool) {
		for _, c := range []struct{ args, stdin, failure, after string }{
			{args: "a", after: after},
			{args: "a|DB.|*.x|192.0.2.2 web|six=abcd:1:0::2", after: after},
			{args: "a|::ffff:192.0.2.1|192.0.2.2|abcd:1::2", after: after},
			{args: "a|web", after: before},
			{args: "a|192.0.2.1 DB.|192.0.2.2\tweb| 192.0.2.2 web|192.0.2.2 web # c|abcd:1:0::2 six|*.x", after: after},
			{args: "a|-", stdin: "192.0.2.2\tWEB.\r\n\n192.0.2.2 \t web # c\n::ffff:192.0.2.2\tweb\nsix", after: before},

			{args: "a|Dbb", failure: `not in the block of "a" (1): dbb`, after: before},
			{args: "a|dbb|-dry-run|-json", failure: ": dbb", after: before},
			{args: "a|outside|theirs", failure: ": outside, theirs", after: before},
			{args: "a|db=192.0.2.2", failure: ": 192.0.2.2 db", after: before},
			{args: "a|192.0.2.2 web www", failure: "(1): 192.0.2.2 www", after: before},
			{args: "a|192.0.2.2 DB", failure: "(1): 192.0.2.2 db", after: before},
			{args: "a|-", stdin: "192.0.2.2\tweb\n192.0.2.2\tdb\n", failure: "(1): 192.0.2.2 db", after: before},
			{args: "a|192.0.2.9", failure: ": 192.0.2.9", after: before},
			{args: "a|db|*.x|dbb", failure: "(1): dbb", after: after},
			{args: "a|-", stdin: "web\n" + long, failure: "(25): n00, n01", after: before},
			{args: "A", failure: `"A" has no entries`, after: before},
			{args: "A|db", failure: `"A" (1): db`, after: before},
		} {
			path := tk.Scratch(t, others+block("b", "#off ::3 theirs\n")+block("a", before))
			code, _, stderr := invoke(path, fmt.Sprintf("-in-place=%t|-quiet|enable|%s", inPlace, c.args), strings.NewReader(c.stdin))
			if code != min(len(c.failure), 1) || !strings.Contains(stderr, c.failure) || strings.Contains(stderr, "n20") {
				t.Errorf("%s: exit %d, with %q", c.args, code, stderr)
			}
			tk.WantCompact(t, path, others+block("b", "#off ::3 theirs\n")+block("a", c.after))
		}
	})
}
