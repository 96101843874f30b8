//go:build unix

package main

import (
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/hostsfile/hostsfile"
	tk "github.com/hostsfile/hostsfile/internal/testkit"
)

func init() {
	if syscall.Getuid() == 0 {
		dropRoot = func() error { return syscall.Setuid(65534) }
	}
}

func TestFailedUpdateKeepsTheEarlierBackup(t *testing.T) {
	path, saved := tk.Scratch(t, tk.Base), tk.Scratch(t, "earlier")
	tk.Must(t, os.Chmod(path, 0o444))
	tk.Must(t, os.Chmod(filepath.Dir(saved), 0o777))
	_, err := refused.Start(t, []string{"-file", path, "-backup", saved}, nil).Finish()
	if err == nil || !strings.Contains(err.Error(), "sudo") {
		t.Fatal(err)
	}
	tk.Want(t, saved, "earlier")
	tk.WantAlone(t, saved)
}

// program runs the command, with both of its outputs on standard output.
var program = tk.NewRole("program", func(args []string) error {
	os.Exit(run(args, os.Stdin, os.Stdout, os.Stdout))
	return nil
})

// interrupt sends sig to the child and checks that the child is killed by it.
func interrupt(t *testing.T, child *tk.Child, sig syscall.Signal) {
	t.Helper()
	tk.Must(t, child.Process.Signal(sig))
	defer time.AfterFunc(time.Minute, func() { child.Process.Kill() }).Stop() // in case it hangs
	child.WaitDelay = time.Millisecond
	child.Wait()
	if status := child.ProcessState.Sys().(syscall.WaitStatus); status.Signal() != sig {
		t.Errorf("the command ended with %v, want signal: %v", child.ProcessState, sig)
	}
}

func bothSignals(t *testing.T, test func(t *testing.T, sig syscall.Signal)) {
	// If SIGINT is ignored here, catching it keeps children from inheriting that.
	if signal.Ignored(os.Interrupt) {
		signal.Notify(make(chan os.Signal, 1), os.Interrupt)
		defer signal.Ignore(os.Interrupt)
	}
	for _, sig := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM} {
		t.Run(sig.String(), func(t *testing.T) { test(t, sig) })
	}
}

func TestSignalStopsTheFilter(t *testing.T) {
	// Each script prints its own process ID and that of a process to clean up.
	for name, script := range map[string]string{
		"alone":                "echo ::1 half; echo $$ $$ >&2; exec sleep 600",
		"ignores SIGTERM":      "trap '' TERM; echo $$ $$ >&2; exec sleep 600",
		"child holds the pipe": "trap 'exit 0' TERM; echo ::1 half; sleep 600 & echo $$ $! >&2; wait",
	} {
		t.Run(name, func(t *testing.T) {
			bothSignals(t, func(t *testing.T, sig syscall.Signal) {
				path := tk.Scratch(t, tk.Base)
				child := program.Start(t, []string{"-file", path, "edit", "--", "sh", "-c", script}, nil)
				var filter, sleeper int
				_, err := fmt.Sscan(child.Line(t), &filter, &sleeper)
				tk.Must(t, err)
				interrupt(t, child, sig)
				running := syscall.Kill(filter, 0) == nil
				if running {
					t.Error("the filter is still running")
				}
				if running || sleeper != filter {
					syscall.Kill(sleeper, syscall.SIGKILL)
				}
				tk.Want(t, path, tk.Base)
			})
		})
	}
}

func TestSignalRestoresTheEarlierBackup(t *testing.T) {
	// On its first run the filter also appends to the file, so the update saves a
	// backup and starts over. The second run waits for the signal.
	const script = `if grep -q other; then echo ready >&2; exec sleep 600; fi; echo ::1 other >>"$0"; echo ::1 new`
	bothSignals(t, func(t *testing.T, sig syscall.Signal) {
		path, saved := tk.Scratch(t, tk.Base), tk.Scratch(t, "earlier")
		child := program.Start(t, []string{"-file", path, "-backup", saved, "edit", "--", "sh", "-c", script, path}, nil)
		child.Line(t)
		tk.Want(t, saved, tk.Base)
		interrupt(t, child, sig)
		tk.Want(t, path, tk.Base+"::1 other\n")
		tk.Want(t, saved, "earlier")
		tk.WantAlone(t, saved)
	})
}

// The signal comes while the change is planned, and the planning ignores it.
var signaled = tk.NewRole("signaled", func(job signalJob) error {
	c := &call{file: job.File, timeout: job.Timeout, stderr: os.Stderr}
	err := c.updateText(func() []byte {
		tk.Pause("planning")
		<-c.ctx.Done()
		return []byte("::1 x\n")
	})
	return err
})

type signalJob struct {
	File    hostsfile.File
	Timeout time.Duration
}

func TestSignalBeforeTheWriteChangesNothing(t *testing.T) {
	tk.Slow(t) // it waits for a timeout to pass
	const short = time.Second
	tk.BothModes(t, func(t *testing.T, inPlace bool) {
		for _, timeout := range []time.Duration{time.Hour, short} {
			file := tk.File(t, tk.Base, inPlace)
			child := signaled.Start(t, signalJob{file, timeout}, nil)
			child.Line(t)
			if timeout == short {
				time.Sleep(short + short/10)
			}
			child.Resume()
			interrupt(t, child, syscall.SIGTERM)
			tk.Want(t, file.Path, tk.Base)
		}
	})
}

func TestSIGTERMStopsTheEditorAndKeepsTheCopy(t *testing.T) {
	editor := tk.Scratch(t, "#!/bin/sh\nfor copy; do :; done; echo ::1 new >>\"$copy\"; echo $$; exec sleep 600\n")
	tk.Must(t, os.Chmod(editor, 0o755))
	for _, visual := range []string{editor, editor + " -w", `"` + editor + `" -w`, "LANG=C " + editor} {
		t.Setenv("VISUAL", visual)
		t.Setenv("TMPDIR", tk.Dir(t))
		path := tk.Scratch(t, tk.Base)
		child := program.Start(t, []string{"-file", path, "edit"}, nil)
		pid, err := strconv.Atoi(child.Line(t))
		tk.Must(t, err)
		tk.Must(t, child.Process.Signal(syscall.SIGTERM))
		child.Line(t)
		_, draft, _ := strings.Cut(child.Line(t), "kept in ")
		if syscall.Kill(pid, 0) == nil {
			syscall.Kill(pid, syscall.SIGKILL)
			t.Errorf("%s: the editor is still running", visual)
		}
		tk.Want(t, draft, tk.Base+"::1 new\n")
		tk.Want(t, path, tk.Base)
	}
}

func TestSwapFileIsKeptIfTheEditorFails(t *testing.T) {
	for status, want := range []int{0, 1} {
		temp := tk.Dir(t)
		t.Setenv("TMPDIR", temp)
		t.Setenv("VISUAL", fmt.Sprintf(`echo work >"${1%%/*}/.hosts.swp"; exit %d; :`, status))
		_, _, stderr := invoke(tk.Scratch(t, tk.Base), "edit", nil)
		kept, err := filepath.Glob(temp + "/*/.hosts.swp")
		tk.Must(t, err)
		tk.Same(t, len(kept), want)
		tk.Same(t, strings.Count(stderr, ".hosts.swp"), want)
	}
}

func TestEditorMayBeAnyShellCommand(t *testing.T) {
	for _, visual := range []string{"echo ::1 x >>", "true; echo ::1 x >>", "true && echo ::1 x >>", "command echo ::1 x >>"} {
		t.Setenv("VISUAL", visual)
		path := tk.Scratch(t, tk.Base)
		invoke(path, "edit", nil)
		tk.Want(t, path, tk.Base+"::1 x\n")
	}
}

var unprivileged = tk.NewRole("unprivileged", func(args []string) error {
	if err := dropRoot(); err != nil {
		return err
	}
	os.Exit(run(args, nil, os.Stdout, os.Stdout))
	return nil
})

func TestEditChecksAccessBeforeOpeningTheEditor(t *testing.T) {
	t.Setenv("VISUAL", "echo opened")
	path := tk.Scratch(t, tk.Base)
	tk.Must(t, os.Chmod(path, 0o444))
	tk.Must(t, os.Chmod(filepath.Dir(path), 0o555))
	defer os.Chmod(filepath.Dir(path), 0o755)
	for _, file := range []string{path, path + "-missing"} {
		out, err := unprivileged.Start(t, []string{"-file", file, "edit"}, nil).Finish()
		if err == nil || strings.Contains(out, "opened") || !strings.Contains(out, "sudo") || strings.Contains(out, "chmod") {
			t.Errorf("%s: got %v, with %q", file, err, out)
		}
		out, err = unprivileged.Start(t, []string{"-file", file, "edit", "-dry-run"}, nil).Finish()
		if err != nil || !strings.Contains(out, "opened") {
			t.Errorf("%s, in a dry run: got %v, with %q", file, err, out)
		}
	}
}
