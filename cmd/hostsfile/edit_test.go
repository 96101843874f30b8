package main

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	tk "github.com/hostsfile/hostsfile/internal/testkit"
)

func TestEditInteractively(t *testing.T) {
	self, err := os.Executable()
	tk.Must(t, err)
	const mine = tk.Base + "#mine\n"
	for _, c := range []struct {
		name, flags, editor string
		code                int
		stderr, after, kept string
	}{
		{name: "saved", editor: `COPY "#mine"`, after: mine},
		{name: "another name", editor: `save-as .txt "#mine"`, stderr: "another name", after: tk.Base, kept: tk.Base + "#mine"},
		{name: "editor's backup", editor: `save-as "~" "#older"`, stderr: "did not change the copy", after: tk.Base},
		{name: "copy of the original", editor: `save-as .bak ""`, stderr: "did not change the copy", after: tk.Base},
		{name: "new problem", editor: "COPY junk", stderr: "FILE:2: bad-line", after: tk.Base + "junk\n"},
		{name: "no edits", editor: `FILE "#other"`, after: tk.Base + "#other\n"},
		{name: "file changed", editor: `COPY "#mine" FILE "#other"`, code: 1, stderr: "changed while", after: tk.Base + "#other\n", kept: mine},
		{name: "editor fails", editor: `COPY "#mine" FILE/no x`, code: 1, stderr: "exit status 3", after: tk.Base, kept: mine},
		{name: "editor fails at once", editor: "FILE/no x", code: 1, stderr: "exit status 3", after: tk.Base},
		{name: "write fails", flags: "-backup|no/such/directory", editor: `COPY "#mine"`, code: 1, stderr: "backup", after: tk.Base, kept: mine},
		{name: "dry run", flags: "-dry-run", editor: `COPY "#mine"`, after: tk.Base, kept: mine},
	} {
		t.Run(c.name, func(t *testing.T) {
			tk.BothModes(t, func(t *testing.T, inPlace bool) {
				path, temp := tk.Scratch(t, tk.Base), tk.Dir(t)
				t.Setenv("TMPDIR", temp)
				t.Setenv("TMP", temp)
				t.Setenv("EDITOR", "not-this-one")
				editor := strings.ReplaceAll(c.editor, "FILE", quoted(path))
				if !strings.HasPrefix(editor, "save-as") {
					editor = "editor " + editor
				}
				t.Setenv("VISUAL", quoted(self)+" filter "+editor)
				code, _, stderr := invoke(path, fmt.Sprintf("edit|-in-place=%t|%s", inPlace, c.flags), nil)
				if code != c.code || !strings.Contains(stderr, c.stderr) {
					t.Errorf("exit %d, with %q", code, stderr)
				}
				tk.Want(t, path, c.after)

				_, draft, _ := strings.Cut(strings.TrimSpace(stderr), "is kept in ")
				if c.kept == "" {
					if left, _ := os.ReadDir(temp); len(left) > 0 || draft != "" {
						t.Errorf("left %v, with %q", left, stderr)
					}
					return
				}
				tk.Want(t, draft, c.kept)
				if mode := tk.Stat(t, draft).Mode() | tk.Stat(t, filepath.Dir(draft)).Mode(); mode&0o077 != 0 && runtime.GOOS != "windows" {
					t.Errorf("others have access to the copy: %v", mode)
				}
			})
		})
	}
}

func TestHugeEditedCopyIsRefused(t *testing.T) {
	tk.Slow(t) // the command reads 256 MiB
	self, err := os.Executable()
	tk.Must(t, err)
	path, temp := tk.Scratch(t, tk.Base), tk.Dir(t)
	t.Setenv("TMPDIR", temp)
	t.Setenv("TMP", temp)
	t.Setenv("VISUAL", quoted(self)+" filter huge")
	code, _, stderr := invoke(path, "edit", nil)
	if code != 1 || !strings.Contains(stderr, "the edited copy is larger than 256 MiB") || !strings.Contains(stderr, "is kept in") {
		t.Errorf("exit %d, with %q", code, stderr)
	}
	tk.Want(t, path, tk.Base)
}

func TestNullDeviceIsNotATerminal(t *testing.T) {
	null, err := os.Open(os.DevNull)
	tk.Must(t, err)
	defer null.Close()
	if code, _, stderr := invoke(tk.Scratch(t, tk.Base), "edit", null); code != 2 {
		t.Errorf("exit %d, with %q", code, stderr)
	}
}

// quoted returns path as one word of a command line, for a Unix shell or for Windows.
func quoted(path string) string { return `"` + path + `"` }

func TestEditorGetsLocalhostForAnEmptySystemFile(t *testing.T) {
	self, err := os.Executable()
	tk.Must(t, err)
	etc := filepath.Join(tk.Dir(t), "etc")
	tk.Must(t, os.Mkdir(etc, 0o755))
	path := tk.Write(t, filepath.Join(etc, "hosts"), "")
	t.Setenv("VISUAL", quoted(self)+` filter editor COPY "::2 mine"`)
	invoke(path, "edit", nil)
	tk.Same(t, tk.Lines(tk.Parse(t, tk.Read(t, path)).Entries("")), "127.0.0.1\tlocalhost\n::1\tlocalhost\n::2\tmine\n")
}
