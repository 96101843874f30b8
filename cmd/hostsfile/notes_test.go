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
			if code != 0 || !strings.Contains(stderr, c.stderr) || c.stderr == "" && stderr != "" {
				t.Errorf("%s: exit %d, with %q, want %q", c.args, code, stderr, c.stderr)
			}
		}
	})
}

func TestNotesOnMissingNames(t *testing.T) {
	file := "192.0.2.9 wiki api\n#off ::9 comment\n" + block("shop", "192.0.2.1 one two\n#off ::5 old\n")
	runNotes(t, []note{
		{file, "remove|Shop", `"Shop"`},
		{file, "disable|nobody", `"nobody"`},
		{file, "delete|shop|wiki", `: wiki`},
		{file, "delete|shop|192.0.2.9", "nothing to change"},
		{file, "delete|shop|localhost|-adopt", ": localhost"},
		{file, "delete|shop|comment|-adopt", ": comment"},
		{file, "delete|shop|one=192.0.2.2", "nothing to change"},
		{file, "delete|shop|ONE.|old|x", `"shop" (1): x` + "\n"},
		{file, "delete|shop|wiki|ONE.|old|-adopt", ""},
		{file, "delete|shop|192.0.2.1 one|0::5 old", ""},
		{file, "delete|shop|192.0.2.1|0::5", ""},
		{file, "disable|shop|one|two=::5", ": ::5 two"},
		{file, "delete|shop|192.0.2.9|-adopt", "-adopt takes nothing by address alone"},
		{file, "delete|shop|192.0.2.1|192.0.2.9|-adopt", "-adopt takes nothing by address alone"},
		{tk.Mark("a") + "::1 x\n", "delete|a|x", ""},
		{"::1 x # old\n", "delete|a|x|-adopt-tag|# old", ""},

		{file, "remove|-quiet|nope", ""},
		{file, "delete|-quiet|shop|nosuch", ""},
		{file, "disable|-quiet|nobody", ""},
		{file, "add|-quiet|shop|wiki=192.0.2.1", "conflict"},
		{block("a", "::1 x\n") + "192.0.2.9 mine\n" + tk.End("a"), "add|a|y=::1", ""}, // as after a crash
	})
}

func TestCreatingTheFileIsNoted(t *testing.T) {
	path := filepath.Join(tk.Dir(t), "host")
	for _, want := range []string{"hostsfile: FILE did not exist, and was created\n", ""} {
		_, _, stderr := invoke(path, "add|a|x=::1", nil)
		tk.Same(t, stderr, want)
	}
}

func TestWrongResultIsAFailure(t *testing.T) {
	cramped := block("a", "10.0.0.1\tdb\n") + "10.9.9.9 db\n" + tk.Lines(tk.Entries("ad", 300))
	lostEnd := tk.Begin("a") + "10.0.0.1\tdb\n"
	for _, c := range []struct{ before, args, output string }{
		{cramped, "add|-in-place|a|web=10.0.0.2", `line 5, "10.9.9.9 db"`},
		{cramped, "add|-in-place|-dry-run|a|web=10.0.0.2", `line 5, "10.9.9.9 db"`},
		{lostEnd, "remove|a", "+ #?Begin"},
		{lostEnd, "remove|-in-place|-quiet|a", "line 3"},
		{lostEnd, "disable|a", "line 3"},
		{tk.Mark("a") + "10.0.0.1\tdb\n", "check", ":3: stranded: "},
	} {
		code, stdout, stderr := invoke(tk.Scratch(t, tk.Base+c.before), c.args, nil)
		if code != 1 || !strings.Contains(stdout+stderr, c.output) {
			t.Errorf("%s: exit %d, with %q, want %q", c.args, code, stdout+stderr, c.output)
		}
	}
}

func TestPaddingIsNotPrinted(t *testing.T) {
	path := tk.Scratch(t, tk.Base)
	_, stdout, _ := invoke(path, "set|-in-place|a|-", strings.NewReader(tk.Lines(tk.Entries("n", 60))))
	tk.Same(t, strings.Contains(tk.Read(t, path), "#~"), true)
	tk.Same(t, strings.Count(stdout, "\n"), 62)
}
