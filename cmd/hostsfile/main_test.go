package main

import (
	"errors"
	"go/build"
	"io"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/google/go-cmp/cmp"

	"github.com/hostsfile/hostsfile"
	tk "github.com/hostsfile/hostsfile/internal/testkit"
)

// invoke runs the command on a scratch file. Arguments are separated by '|'.
func invoke(path, args string, stdin io.Reader) (code int, stdout, stderr string) {
	var out, errs strings.Builder
	code = run(append([]string{"-file", path}, strings.FieldsFunc(args, func(r rune) bool { return r == '|' })...), stdin, &out, &errs)
	return code, strings.ReplaceAll(out.String(), path, "FILE"), strings.ReplaceAll(errs.String(), path, "FILE")
}

func block(owner, lines string) string { return tk.Begin(owner) + lines + tk.End(owner) }

// A row is one run of the command, and what it has to lead to.
type row struct {
	before         string // if it is not the table's
	args, stdin    string
	code           int
	stdout, stderr string // all of the one, part of the other
	after          string // if the file changes
	slow           bool   // skip the row under -short
}

// anyMode returns the output and the file. Other systems than Linux always write
// in place, so there it leaves out the mode, padding and the order of lines.
func anyMode(stdout, file string) []string {
	if tk.Renames {
		return []string{stdout, file}
	}
	gaps := regexp.MustCompile(` +|"in_place":\w+`)
	return append(slices.Sorted(strings.Lines(gaps.ReplaceAllString(tk.Compact(file), " "))), gaps.ReplaceAllString(stdout, " "))
}

func runRows(t *testing.T, before string, rows []row) {
	for _, c := range rows {
		t.Run(c.args, func(t *testing.T) {
			if c.slow {
				tk.Slow(t)
			}
			if c.before == "" {
				c.before = before
			}
			path := tk.Scratch(t, c.before)
			code, stdout, stderr := invoke(path, c.args, strings.NewReader(c.stdin))
			if code != c.code || !strings.Contains(stderr, c.stderr) || c.stderr == "" && stderr != "" {
				t.Errorf("exit %d, with %q", code, stderr)
			}
			if c.after == "" {
				c.after = c.before
			}
			if diff := cmp.Diff(anyMode(c.stdout, c.after), anyMode(stdout, tk.Read(t, path))); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestCommands(t *testing.T) {
	const db, web = "192.0.2.1\tdb\n", "::2\tweb www\n"
	runRows(t, tk.Base+block("a", db+web), []row{
		{args: "set|a|db:192.0.2.1", stdout: "- " + web, after: tk.Base + block("a", db)},
		{args: "set|a|db:192.0.2.1|::2 web www"},
		{args: "set|a|-", stdin: "\ufeff# note\r\n\r\n  db=192.0.2.1\r\nweb www:[::2]"},
		{args: "--dry-run|set|a|db:192.0.2.3", stdout: "- " + db + "- " + web + "+ 192.0.2.3\tdb\n"},
		{args: "set|a|::2 web www|-dry-run|db:192.0.2.1", stdout: "- " + db + "- " + web + "+ " + web + "+ " + db},
		{args: "set|-dry-run|--|-b|db:192.0.2.3", stderr: `warning: FILE:7: conflict: "db" is 192.0.2.3 here, but 192.0.2.1 on line 3`,
			stdout: "+ " + tk.Begin("-b") + "+ 192.0.2.3\tdb\n+ " + tk.End("-b")},
		{args: "set|a|db:192.0.2.1|--in-place|-json", after: tk.Base + block("a", db+"           \n"),
			stdout: `{"changed":true,"in_place":true,"dry_run":false,"removed":["::2\tweb www"],"added":[],"problems":[]}` + "\n"},
		{args: "remove|a", stdout: "- " + tk.Begin("a") + "- " + db + "- " + web + "- " + tk.End("a"), after: tk.Base},
		{args: "add|a|fe80::1%eth0 z", stderr: "zone", stdout: "+ fe80::1%eth0\tz\n", after: tk.Base + block("a", db+web+"fe80::1%eth0\tz\n")},
		{args: "delete|a|fe80::1%eth0 z", before: tk.Base + block("a", db+"fe80::1%eth0 z\n"), stdout: "- fe80::1%eth0 z\n", after: tk.Base + block("a", db)},
		{args: "remove|b|-json", stderr: `"b" has no block in FILE` + "\n", stdout: `{"changed":false,"in_place":false,"dry_run":false,"removed":[],"added":[],"problems":[]}` + "\n"},
		{args: "list", stdout: "127.0.0.1\tlocalhost\n192.0.2.1\tdb\t# a\n::2\tweb www\t# a\n"},
		{args: "list|a", stdout: db + web},
		{args: "list|a|-json", stdout: `[{"addr":"192.0.2.1","names":["db"],"owner":"a"},{"addr":"::2","names":["web","www"],"owner":"a"}]` + "\n"},
		{args: "list|b|-json", stderr: `"b"`, stdout: "[]\n"},
		{args: "lookup|WWW.", stdout: "::2\n"},
		{args: "lookup|db|-json", stdout: `[{"addr":"192.0.2.1","owner":"a","line":3}]` + "\n"},
		{args: "check"},
		{args: "check|-quiet"},
		{args: "check|-quiet|-json", before: "nonsense\n", code: 1},

		{args: "lookup|x", code: 1, stderr: `"x"`},
		{args: "lookup|x|-json", code: 1, stdout: "[]\n", stderr: `"x"`},
		{args: "set|a|db 192.0.2.1", code: 1, stderr: "swapped"},
		{args: "set|a|192.0.2.1|db", code: 1, stderr: "one argument"},
		{args: "add|10.0.0.1|db.test", code: 1, stderr: "owner comes first"},
		{args: "add|db.test|10.0.0.1", code: 1, stderr: "owner comes first"},
		{args: "set|::1|db|www", code: 1, stderr: "owner comes first"},
		{args: "set| a|db:192.0.2.1", code: 1, stderr: "owner"},
		{args: "set|a|-", stdin: db + "\nnonsense\n", code: 1, stderr: "line 3"},
		{args: "set|a|-", stdin: "\xff\xfe1\x009\x00", code: 1, stderr: "UTF-16"},
		{args: "set|a|-", stdin: "# note\r::1 x\r", code: 1, stderr: "CR"},
		{args: "set|a|-", stdin: db + strings.Repeat("x", 2<<20), code: 1, stderr: "line 2: longer"},

		{args: "", code: 2, stderr: "Usage"},
		{args: "set|a", code: 2, stderr: "set OWNER ENTRY..."},
		{args: "set|a|-", stdin: "# nothing\n", code: 2, stderr: "no entries"},
		{args: "set|a|-|db:192.0.2.1", code: 2, stderr: "standard input"},
		{args: "set|::1 x|::2 y", code: 2, stderr: "owner has to come first"},
		{args: "set|::1 *.test|::2 y", code: 2, stderr: "owner has to come first"},
		{args: "set|x:192.0.2.1|y:192.0.2.2", code: 2, stderr: "owner has to come first"},
		{args: "set|x=::1|-", stdin: db, code: 2, stderr: "owner has to come first"},
		{args: "remove|a|-timeout|5", code: 2, stderr: "such as 5s"},
		{args: "remove|a|b", code: 2, stderr: "remove OWNER"},
		{args: "remove|a|-dryrun", code: 2, stderr: "-dryrun"},
		{args: "remove|a|-timeout=0", code: 2, stderr: "-timeout"},
		{args: "help|append", code: 2, stderr: `unknown command "append"` + "\n"},
		{args: "lsit", code: 2, stderr: `"lsit"`},
		{args: "remove|a|-version", code: 2, stderr: "-version does not go with remove"},
		{args: "status|-all", code: 2, stderr: "-all does not go with status"},
		{args: "delete|a|*.test", code: 1, stderr: "patterns are not supported"},
		{args: "disable|a|db|*.test", code: 1, stderr: "patterns are not supported"},
		{args: "set|a|-", stdin: "0.0.0.0 192.0.2.7\n", code: 1, stderr: "cannot block an address"},
		{args: "add|x=::1|y=::2", code: 2, stderr: "owner has to come first"},
		{args: "delete|::1 x|y", code: 2, stderr: "owner has to come first"},
		{args: "delete|db", code: 2, stderr: "delete OWNER NAME..."},
		{args: "edit", code: 2, stderr: "edit -- PROGRAM"},
		{args: "remove|a|-adopt", code: 2, stderr: "-adopt does not go with remove"},
		{args: "disable|a|-adopt-tag|# x", code: 2, stderr: "-adopt-tag does not go with disable"},
		{args: "list|-backup|b", code: 2, stderr: "-backup does not go with list"},
		{args: "delete|a|db|-skip-invalid", code: 2, stderr: "-skip-invalid does not go with delete"},
		{args: "set|a|x=::1|-skip-invalid", code: 2, stderr: "standard input"},
		{args: "remove|a|-adopt-begin|# x", code: 2, stderr: "go together"},
		{args: "remove|a|-backup=", code: 2, stderr: "empty"},
	})
}

func TestInspect(t *testing.T) {
	runRows(t, block("a", "::1 x y\n")+block("b", "::ffff:127.0.0.1 z\n")+tk.Base, []row{
		{args: "list", stdout: "127.0.0.1\tlocalhost\n::1\tx y\t# a\n::ffff:127.0.0.1\tz\t# b\n"},
		{args: "list", before: block("a", "::1 x\n") + block("b", "::2 y\n") + block("a", "::3 z\n"), stdout: "::1\tx\t# a\n::3\tz\t# a\n::2\ty\t# b\n"},
		{args: "list|-dry-run|-in-place|b", stdout: "::ffff:127.0.0.1\tz\n"},
		{args: "lookup|0::1", stdout: "x\ny\n"},
		{args: "lookup|127.0.0.1", stdout: "z\nlocalhost\n"},
		{args: "lookup|::1|-json", stdout: `[{"addr":"::1","owner":"a","line":2,"names":["x","y"]}]` + "\n"},
		{args: "lookup|::9", code: 1, stderr: `"::9"`},
	})
}

func TestDisabledEntries(t *testing.T) {
	runRows(t, tk.Base+"#off ::9 comment\n"+block("a", "::1 x\n#off ::2 y z # c\n#off duty\n")+block("b", "#off ::3 w\n"), []row{
		{args: "status", stdout: "a\t1 on\t1 disabled\nb\t0 on\t1 disabled\n"},
		{args: "status|-json", stdout: `[{"owner":"a","entries":1,"disabled":1},{"owner":"b","entries":0,"disabled":1}]` + "\n"},
		{args: "status|-json", before: tk.Base + tk.Begin("a"), stdout: "[]\n"},
		{args: "list", stdout: "127.0.0.1\tlocalhost\n::1\tx\t# a\n"},
		{args: "list|b", stderr: "-all"},
		{args: "lookup|Z.", code: 1, stderr: "no enabled entry"},
		{args: "lookup|::3|-json", code: 1, stdout: "[]\n", stderr: "no enabled entry"},
		{args: "lookup|comment", code: 1, stderr: `"comment"`},
		{args: "lookup|y z", code: 1, stderr: `"y z"`},
		{args: "list|-all", stdout: "127.0.0.1\tlocalhost\n::1\tx\t# a\n#off ::2\ty z # c\t# a\n#off ::3\tw\t# b\n"},
		{args: "list|a|-all|-json", stdout: `[{"addr":"::1","names":["x"],"owner":"a"},{"addr":"::2","names":["y","z"],"owner":"a","comment":"c","disabled":true}]` + "\n"},
	})
}

func TestStandardInput(t *testing.T) {
	const ads, bad = "0.0.0.0\tads.test\n", "0 x.test\n0.0.0.0 #gone\n"
	after := tk.Base + block("a", ads)
	runRows(t, tk.Base, []row{
		{args: "set|a|-|-quiet", stdin: "0.0.0.0 0.0.0.0\n" + ads, after: after},
		{args: "set|a|-|-quiet", stdin: "0.0.0.0 0.0.0.0 ads.test 0.0.0.0\n", after: after},
		{args: "set|a|-|-quiet", stdin: "0.0.0.0 ads.test#note\n", after: tk.Base + block("a", "0.0.0.0\tads.test #note\n")},
		{args: "add|a|-|-quiet", stdin: "# title\n0.0.0.0 ads.test#note\n", after: tk.Base + block("a", "0.0.0.0\tads.test #note\n")},
		{args: "set|a|-|-quiet", stdin: "#off topic\n#off the list: ::1 x\n#off 0.0.0.0\n#offline\n# #off ::1 x\n" + ads, after: after},
		{args: "set|a|-", stdin: "0.0.0.0 0.0.0.0\n", code: 2, stderr: "no entries"},
		{args: "set|a|-", stdin: "0.0.0.0 0.0.0.0 192.0.2.1\n", code: 1, stderr: "is an address"},
		{args: "set|a|-", stdin: ads + bad, code: 1, stderr: "-skip-invalid"},
		{args: "set|a|-|-skip-invalid", stdin: bad, code: 1, stderr: "no line is a good entry"},
		{args: "set|a|-|-skip-invalid|-quiet|-json", stdin: ads + bad, after: after, stderr: "skipped: 2; the first is standard input, line 2",
			stdout: `{"changed":true,"in_place":false,"dry_run":false,"removed":[],"added":[],"problems":[],"skipped":2}` + "\n"},
	})
}

func TestHelpAndVersion(t *testing.T) {
	path := tk.Scratch(t, "")
	wants := map[string]string{"help": "lookup NAME", "-h": "-in-place", "version": "hostsfile ", "-version": "hostsfile ", "--version": "hostsfile ", "version|-json": `{"version":"`}
	for _, cmd := range commands {
		wants["help|"+cmd.name], wants[cmd.name+"|--help"] = cmd.details, cmd.details
	}
	for args, want := range wants {
		if code, stdout, _ := invoke(path, args, nil); code != 0 || !strings.Contains(stdout, want) {
			t.Errorf("%s: exit %d, with %q", args, code, stdout)
		}
	}
}

func TestHelpExplainsEntriesBeforeTheFlags(t *testing.T) {
	_, stdout, _ := invoke(tk.Scratch(t, ""), "help", nil)
	start, _, _ := strings.Cut(stdout, "Flags")
	if !strings.Contains(start, "ENTRY is") || !strings.Contains(start, `hostsfile add myapp "`) {
		t.Errorf("the help starts with %q", start)
	}
}

func TestCheck(t *testing.T) {
	path := tk.Scratch(t, tk.End("a"))
	for args, want := range map[string]string{
		"check": "FILE: no-localhost: no entry for localhost\n" + `FILE:1: orphan-marker: End marker of "a" has no Begin` + "\n",
		"check|-json": `[{"line":0,"kind":"no-localhost","owner":"","message":"no entry for localhost"},` +
			`{"line":1,"kind":"orphan-marker","owner":"a","message":"End marker of \"a\" has no Begin"}]` + "\n",
	} {
		if code, stdout, _ := invoke(path, args, nil); code != 1 || stdout != want {
			t.Errorf("%s: exit %d, with %q", args, code, stdout)
		}
	}
	if code, _, stderr := invoke(path, "set|b|x=::1", nil); code != 0 || stderr != "" {
		t.Errorf("set warned of another's problem: exit %d, with %q", code, stderr)
	}
}

func TestControlBytesAreEscaped(t *testing.T) {
	const evil = "\x1b[2J\x07\x7f\u009b\x9b\u202e"
	lines := "fe80::1%" + evil + " x " + evil + "\n" + evil + "\n"
	path := tk.Scratch(t, tk.Begin("a")+lines+tk.End("a")+tk.Begin(evil)+lines+tk.End(evil)+tk.End(evil))
	for _, args := range []string{"list", "lookup|x", "check", "remove|a|-dry-run", "set|a|x=::1|-dry-run", "lookup|" + evil, "disable|a|-dry-run", "delete|a|x|-dry-run", "delete|a|" + evil} {
		for _, args := range []string{args, args + "|-json"} {
			_, stdout, stderr := invoke(path, args, nil)
			out := stdout + stderr
			if strings.ContainsFunc(out, func(r rune) bool { return (r < ' ' || r > '~') && r != '\n' && r != '\t' }) || !strings.Contains(out, "1b[2J") {
				t.Errorf("%q printed %q", args, out)
			}
		}
	}
}

func TestFailedPipeChangesNothing(t *testing.T) {
	path := tk.Scratch(t, tk.Base)
	stdin := io.MultiReader(strings.NewReader("::1 x\n"), iotest.ErrReader(errors.New("broken")))
	if code, _, stderr := invoke(path, "set|a|-", stdin); code != 1 || !strings.Contains(stderr, "broken") {
		t.Errorf("exit %d, with %q", code, stderr)
	}
	tk.Want(t, path, tk.Base)
}

// An endless reader repeats its text forever.
type endless string

func (e endless) Read(p []byte) (int, error) {
	return copy(p, strings.Repeat(string(e), min(len(p)/len(e)+1, 1<<12))), nil
}

func TestEndlessInputIsRefusedBeforeParsing(t *testing.T) {
	tk.Slow(t) // the command reads 256 MiB
	path := tk.Scratch(t, tk.Base)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	code, _, stderr := invoke(path, "set|a|-", endless("0.0.0.0 a.example\n"))
	runtime.ReadMemStats(&after)
	if code != 1 || !strings.Contains(stderr, "larger than 256 MiB") || strings.Count(stderr, "\n") != 1 {
		t.Errorf("exit %d, with %q", code, stderr)
	}
	if n := after.Mallocs - before.Mallocs; n > 1e6 {
		t.Errorf("%d allocations, so the 15 million lines were parsed", n)
	}
	tk.Want(t, path, tk.Base)
}

func TestFailedOutputSaysThatTheFileChanged(t *testing.T) {
	path := tk.Scratch(t, tk.Base)
	reader, closed := io.Pipe()
	reader.Close()
	var stderr strings.Builder
	if code := run([]string{"set", "a", "x=::1", "-file", path}, nil, closed, &stderr); code != 1 || !strings.Contains(stderr.String(), "was changed") {
		t.Errorf("exit %d, with %q", code, &stderr)
	}
	tk.WantCompact(t, path, tk.Base+tk.Begin("a")+"::1\tx\n"+tk.End("a"))
}

func TestTimeout(t *testing.T) {
	path := tk.Scratch(t, tk.Base)
	tk.Must(t, hostsfile.Edit(path, func(data []byte) ([]byte, error) {
		if code, _, stderr := invoke(path, "remove|a|-timeout|10ms", nil); code != 1 || !strings.Contains(stderr, "timed out") {
			t.Errorf("exit %d, with %q", code, stderr)
		}
		return data, nil
	}))
}

func TestPermissionErrorSaysWhatToDo(t *testing.T) {
	path := tk.Scratch(t, tk.Base)
	tk.Must(t, os.Chmod(path, 0o444))
	tk.Need(t, runtime.GOOS != "windows" || tk.Append(path, "") != nil, "a system that enforces the attribute, unlike Wine under root")
	_, err := refused.Start(t, []string{"-file", path}, nil).Finish()
	want := map[bool]string{true: "administrator", false: "sudo"}[runtime.GOOS == "windows"]
	if err == nil || !strings.Contains(err.Error(), "exit status 1") || !strings.Contains(err.Error(), want) {
		t.Fatal(err)
	}
}

var dropRoot = func() error { return nil }

var refused = tk.NewRole("refused", func(flags []string) error {
	if err := dropRoot(); err != nil {
		return err
	}
	os.Exit(run(append(flags, "set", "a", "x=::1"), nil, os.Stdout, os.Stderr))
	return nil
})

func TestMain(m *testing.M) {
	playFilter()
	tk.PlayRole()
	os.Unsetenv("VISUAL")
	os.Unsetenv("EDITOR")
	os.Exit(m.Run())
}

func TestAdviceForUTF16Works(t *testing.T) {
	_, err := exec.LookPath("iconv")
	tk.Need(t, err == nil, "iconv")
	little := strings.Join(strings.Split(tk.Base, ""), "\x00") + "\x00"
	big := "\x00" + strings.TrimSuffix(little, "\x00")
	for _, content := range []string{"\xff\xfe" + little, "\xfe\xff" + big, little, big} {
		path := tk.Scratch(t, content)
		_, _, stderr := invoke(path, "check", nil)
		advice := regexp.MustCompile("iconv.*").FindString(stderr)
		invoke(path, "edit|--|"+strings.ReplaceAll(advice, " ", "|"), nil)
		tk.Want(t, path, tk.Base)
	}
}

func TestImportsNothingInternal(t *testing.T) {
	for _, system := range []string{"linux", "darwin", "windows"} {
		target := build.Default
		target.GOOS = system
		pkg, err := target.ImportDir(".", 0)
		tk.Must(t, err)
		if i := slices.IndexFunc(pkg.Imports, func(path string) bool { return strings.Contains(path, "/internal/") }); i >= 0 {
			t.Errorf("on %s, the command imports %s", system, pkg.Imports[i])
		}
	}
}
