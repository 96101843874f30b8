package main

import (
	"errors"
	"io"
	"os"
	"runtime"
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

func TestCommands(t *testing.T) {
	block := func(owner, lines string) string { return tk.Begin(owner) + lines + tk.End(owner) }
	const db, web = "192.0.2.1\tdb\n", "::2\tweb www\n"
	before := tk.Base + block("a", db+web)
	for _, c := range []struct {
		args, stdin    string
		code           int
		stdout, stderr string // all of the one, part of the other
		after          string // if the file changes
	}{
		{args: "set|a|db:192.0.2.1", stdout: "- " + web, after: tk.Base + block("a", db)},
		{args: "set|a|db:192.0.2.1|::2 web www"},
		{args: "set|a|-", stdin: "\ufeff# note\r\n\r\n  db=192.0.2.1 # x\r\nweb www:[::2]"},
		{args: "--dry-run|set|a|db:192.0.2.3", stdout: "- " + db + "- " + web + "+ 192.0.2.3\tdb\n"},
		{args: "set|a|::2 web www|-dry-run|db:192.0.2.1", stdout: "- " + db + "- " + web + "+ " + web + "+ " + db},
		{args: "set|-dry-run|--|-b|db:192.0.2.3", stderr: `warning: FILE:7: conflict: "db" is 192.0.2.3 here, but 192.0.2.1 on line 3`,
			stdout: "+ " + tk.Begin("-b") + "+ 192.0.2.3\tdb\n+ " + tk.End("-b")},
		{args: "set|a|db:192.0.2.1|--in-place|-json", after: tk.Base + block("a", db),
			stdout: `{"changed":true,"in_place":true,"dry_run":false,"removed":["::2\tweb www"],"added":[],"problems":[]}` + "\n"},
		{args: "remove|a", stdout: "- " + tk.Begin("a") + "- " + db + "- " + web + "- " + tk.End("a"), after: tk.Base},
		{args: "remove|b|-json", stdout: `{"changed":false,"in_place":false,"dry_run":false,"removed":[],"added":[],"problems":[]}` + "\n"},
		{args: "list", stdout: "127.0.0.1\tlocalhost\n192.0.2.1\tdb\t# a\n::2\tweb www\t# a\n"},
		{args: "list|a", stdout: db + web},
		{args: "list|a|-json", stdout: `[{"addr":"192.0.2.1","names":["db"],"owner":"a"},{"addr":"::2","names":["web","www"],"owner":"a"}]` + "\n"},
		{args: "list|b|-json", stdout: "[]\n"},
		{args: "lookup|WWW.", stdout: "::2\n"},
		{args: "lookup|db|-json", stdout: `[{"addr":"192.0.2.1","owner":"a","line":3}]` + "\n"},
		{args: "check"},

		{args: "lookup|x", code: 1, stderr: `"x" is not in FILE`},
		{args: "lookup|x|-json", code: 1, stdout: "[]\n", stderr: `"x"`},
		{args: "set|a|db 192.0.2.1", code: 1, stderr: "swapped"},
		{args: "set|a|192.0.2.1|db", code: 1, stderr: `quote it: "192.0.2.1 db"`},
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
		{args: "help|add", code: 2, stderr: `unknown command "add"`},
	} {
		t.Run(c.args, func(t *testing.T) {
			path := tk.Scratch(t, before)
			code, stdout, stderr := invoke(path, c.args, strings.NewReader(c.stdin))
			if code != c.code || !strings.Contains(stderr, c.stderr) || c.stderr == "" && stderr != "" {
				t.Errorf("exit %d, with %q", code, stderr)
			}
			if diff := cmp.Diff(c.stdout, stdout); diff != "" {
				t.Error(diff)
			}
			if c.after == "" {
				c.after = before
			}
			tk.Want(t, path, c.after)
		})
	}
}

func TestHelpAndVersion(t *testing.T) {
	path := tk.Scratch(t, "")
	wants := map[string]string{"help": "lookup NAME", "-h": "-in-place", "version": "hostsfile ", "version|-json": `{"version":"`}
	for _, cmd := range commands {
		wants["help|"+cmd.name], wants[cmd.name+"|--help"] = cmd.details, cmd.details
	}
	for args, want := range wants {
		if code, stdout, _ := invoke(path, args, nil); code != 0 || !strings.Contains(stdout, want) {
			t.Errorf("%s: exit %d, with %q", args, code, stdout)
		}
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
	for _, args := range []string{"list", "lookup|x", "check", "remove|a|-dry-run", "set|a|x=::1|-dry-run", "lookup|" + evil} {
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

func TestFailedOutputSaysThatTheFileChanged(t *testing.T) {
	path := tk.Scratch(t, tk.Base)
	reader, closed := io.Pipe()
	reader.Close()
	var stderr strings.Builder
	if code := run([]string{"set", "a", "x=::1", "-file", path}, nil, closed, &stderr); code != 1 || !strings.Contains(stderr.String(), "was changed") {
		t.Errorf("exit %d, with %q", code, &stderr)
	}
	tk.Want(t, path, tk.Base+tk.Begin("a")+"::1\tx\n"+tk.End("a"))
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
	_, err := refused.Start(t, path, nil).Finish()
	want := map[bool]string{true: "administrator", false: "sudo"}[runtime.GOOS == "windows"]
	if err == nil || !strings.Contains(err.Error(), "exit status 1") || !strings.Contains(err.Error(), want) {
		t.Fatal(err)
	}
}

var dropRoot = func() error { return nil }

var refused = tk.NewRole("refused", func(path string) error {
	if err := dropRoot(); err != nil {
		return err
	}
	os.Exit(run([]string{"set", "a", "x=::1", "-file", path}, nil, os.Stdout, os.Stderr))
	return nil
})

func TestMain(m *testing.M) {
	tk.PlayRole()
	os.Exit(m.Run())
}
