package apitest

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	tk "github.com/hostsfile/hostsfile/internal/testkit"
)

// The README's first code block is a program, and its second is that program's output
// where the file is renamed. A write in place adds padding.
func TestREADMEProgram(t *testing.T) {
	tk.Slow(t)
	goTool, err := exec.LookPath("go")
	tk.Need(t, err == nil, "the go command")

	readme := strings.ReplaceAll(tk.Read(t, "../../README.md"), "\r\n", "\n")
	parts := strings.Split(readme, "```")
	source, isGo := strings.CutPrefix(parts[1], "go\n")
	if !isGo {
		t.Fatalf("the first code block is not Go:\n%s", parts[1])
	}
	want := strings.TrimPrefix(parts[3], "\n")
	if runtime.GOOS == "windows" {
		want = strings.ReplaceAll(want, "\n", "\r\n")
	}

	dir := tk.Dir(t)
	program := filepath.Join(dir, "demo.exe")
	build := exec.Command(goTool, "build", "-o", program, tk.Write(t, filepath.Join(dir, "main.go"), source))
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	path := filepath.Join(dir, "demo.hosts")
	run := func(renames bool) {
		t.Helper()
		demo := exec.Command(program)
		demo.Dir = dir
		out, err := demo.CombinedOutput()
		if err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		tk.Want(t, path, string(out))
		if renames {
			tk.Want(t, path, want)
		} else {
			tk.WantCompact(t, path, want)
		}
	}
	run(tk.Renames)
	run(tk.Renames) // a reader may well run it again

	// A second link makes every system write in place.
	tk.Must(t, os.Link(tk.Write(t, path, ""), path+".link"))
	run(false)
}
