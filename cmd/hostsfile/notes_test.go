package main

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	tk "github.com/hostsfile/hostsfile/internal/testkit"
)

// A note is a run of the command that succeeds, with what it has to say.
type note struct {
	before, args string
	stderr       string // part of it, or "" if the command has to say nothing
}

func runNotes(t *testing.T, notes []note) {
	tk.BothModes(t, func(t *testing.T, inPlace bool) {
		for _, c := range notes {
			code, _, stderr := invoke(tk.Scratch(t, tk.Base+c.before), fmt.Sprintf("-in-place=%t|%s", inPlace, c.args), nil)
			stderr = strings.ReplaceAll(stderr, " -in-place", "")
			if code != 0 || !strings.Contains(stderr, c.stderr) || c.stderr == "" && stderr != "" {
				t.Errorf("%s: exit %d, with %q, want %q", c.args, code, stderr, c.stderr)
			}
		}
	})
}

func TestNotesOnMissingNames(t *testing.T) {
	file := "192.0.2.9 wiki api\n#off ::9 comment\n" + block("shop", "192.0.2.1 one two\n") + block("lab", "#off ::5 old\n")
	runNotes(t, []note{
		{file, "list|shpo", `"shpo" has no block in FILE; did you mean "shop"?`},
		{file, "remove|Shop", `did you mean "shop"?`},
		{file, "disable|labs", `did you mean "lab"?`},
		{file, "list|nothing", "has no block in FILE\n"},
		{file, "list|one", "run: hostsfile lookup -file FILE one"},
		{file, "enable|old", "run: hostsfile enable -file FILE lab old"},
		{file + block("c", "::6 old\n"), "disable|old", "run: hostsfile disable -file FILE c old"},
		{file, "delete|shop|wiki", `it is on line 2, outside every block; to delete "wiki" there, run: hostsfile delete -adopt -file FILE shop wiki`},
		{file, "delete|nobody|wiki", "it is on line 2"},
		{file, "delete|shop|192.0.2.9", `run: hostsfile delete -adopt -file FILE shop "192.0.2.9 wiki"`},
		{file, "disable|shop|api", `run: hostsfile add -adopt -file FILE shop "192.0.2.9 api"`},
		{file, "enable|shop|old", `it is in the block of "lab"; to enable it, run: hostsfile enable -file FILE lab old`},
		{file, "delete|shop|localhost|-adopt", "only edit changes"},
		{file, "delete|shop|comment", `"comment" is not in the block of "shop"` + "\n"},
		{file, "delete|shop|one=192.0.2.2", `"192.0.2.2 one" is not in the block`},
		{file, "delete|nobody|nope|-adopt", `"nope" is not in the block`},
		{file, "delete|shop|wiki|one|-adopt", ""},
		{"::1 x # old\n", "delete|a|x|-adopt-tag|# old", ""},
		{file, "delete|shop" + strings.Repeat("|x", maxWarnings+3), "and 3 more"},
		{file, "delete|shop|192.0.2.1", ""},
	})
}

func TestCreatingTheFileIsNoted(t *testing.T) {
	path := filepath.Join(tk.Dir(t), "host")
	for _, want := range []string{"hostsfile: FILE did not exist, and was created\n", ""} {
		_, _, stderr := invoke(path, "add|a|x=::1", nil)
		tk.Same(t, stderr, want)
	}
}
