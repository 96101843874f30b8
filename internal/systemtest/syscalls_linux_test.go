package systemtest

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/hostsfile/hostsfile"
	tk "github.com/hostsfile/hostsfile/internal/testkit"
)

// ioCalls are the system calls that touch a file and whose failure matters.
// A pattern covers the other name that a call has on some processors.
const ioCalls = "openat,flock,/fstat(at)?(64)?$,pread64,write,pwrite64,/^ftruncate,fsync,mkdirat,unlinkat,linkat,/^renameat," +
	"/^fchown,fchmod,utimensat,flistxattr,fgetxattr,fsetxattr"

// A scenario is one change: owner a gets Entries entries.
type scenario struct {
	Path    string
	Before  string // "" for no file
	InPlace bool
	Edit    bool // through Edit
	Func    bool // through UpdateFunc, which adds them to the block's
	Entries int

	meddling []meddling
}

// A meddling runs as soon as strace shows the start of the next call named at.
type meddling struct {
	at string
	do func()
}

// traced makes a change on one thread, for strace to follow, and exits with 0
// if the change was made, 3 if not, and 4 if it may be half made.
var traced = tk.NewRole("traced", func(s scenario) (err error) {
	runtime.LockOSThread()
	unix.Prctl(unix.PR_SET_PTRACER, unix.PR_SET_PTRACER_ANY, 0, 0, 0) // for Yama, if that is on
	tk.Pause(fmt.Sprint(unix.Gettid()))
	f := hostsfile.File{Path: s.Path, InPlace: s.InPlace, Initial: []byte(tk.Base)}
	var result hostsfile.Result
	if s.Edit {
		result, err = f.Edit(ctx, func(data []byte) ([]byte, error) {
			return append(bytes.ReplaceAll(data, []byte(blockA(1)), nil), blockA(s.Entries)...), nil
		})
	} else if s.Func {
		result, err = f.UpdateFunc(ctx, "a", func(old []hostsfile.Entry) ([]hostsfile.Entry, error) {
			return append(old, tk.Entries("added", s.Entries)...), nil
		})
	} else {
		result, err = f.Update(ctx, "a", tk.Entries("a", s.Entries))
	}
	switch {
	case err == nil && bytes.Equal(result.Before, result.After):
		return errors.New("the result shows no change")
	case err == nil:
	case result.Changed && strings.Contains(err.Error(), "not restored"):
		os.Exit(4)
	case !result.Changed && (errors.Is(err, syscall.EIO) || errors.Is(err, syscall.ENOSPC)):
		os.Exit(3)
	}
	return err
})

// trace plays s in a new directory, and returns the child's exit code and calls.
func (s *scenario) trace(t *testing.T, dir string, args ...string) (code int, calls string) {
	t.Helper()
	needProgram(t, "strace")
	directory, err := os.MkdirTemp(dir, "")
	tk.Must(t, err)
	if s.Path = directory + "/hosts"; s.Before != "" {
		tk.Write(t, s.Path, s.Before)
		unix.Setxattr(s.Path, "user.note", []byte("x"), 0) // more steps, where the file system allows
	}

	child := traced.Start(t, *s, nil)
	if len(s.meddling) > 0 { // so that only calls on the file are seen and held back
		args = append(args, "-P", s.Path)
	}
	strace := exec.Command("strace", append(args, "-y", "-p", child.Line(t))...)
	pipe, err := strace.StderrPipe()
	tk.Must(t, err)
	tk.Must(t, strace.Start())
	defer strace.Wait()
	output := bufio.NewReader(pipe)
	first, _ := output.ReadString('\n')
	tk.Need(t, strings.Contains(first, "attached"), "permission to trace: "+first)
	child.Resume()
	for todo := s.meddling; len(todo) > 0; {
		text, err := output.ReadString('(')
		tk.Must(t, err)
		if strings.HasPrefix(text[strings.LastIndexByte(text, '\n')+1:], todo[0].at) {
			todo[0].do()
			todo = todo[1:]
		}
	}
	rest, _ := io.ReadAll(output)
	if _, err := child.Finish(); child.ProcessState.ExitCode() == 1 {
		t.Fatalf("%v\n%s", err, rest)
	}
	return child.ProcessState.ExitCode(), string(rest)
}

var scenarios = map[string]scenario{
	"create":          {Entries: 1},
	"rename":          {Before: blockA(1) + tk.Base, Entries: 2},
	"move":            {Before: tk.End("a") + blockA(1) + tk.Base, Entries: 300, InPlace: true},
	"grow at the end": {Before: tk.Base + blockA(1), Entries: 2, InPlace: true},
	"remove":          {Before: tk.Base + blockA(60), InPlace: true},
	"edit":            {Before: tk.Base + blockA(1), Entries: 300, InPlace: true, Edit: true},
}

// A busy machine slows the search for mounts, which must not change the write mode.
func TestSlowMountScanStillRenames(t *testing.T) {
	tk.Slow(t)
	s := scenarios["rename"]
	code, calls := s.trace(t, tk.Dir(t), "-P", "/proc/1/mountinfo", "-e", "inject=openat:delay_enter=1500000")
	if code != 0 || !strings.Contains(calls, "DELAYED") {
		t.Fatalf("exit %d, want 0 after a delayed call:\n%s", code, calls)
	}
	tk.Want(t, s.Path, blockA(2)+tk.Base) // in place, the block would have to move
}

// A security policy can deny access to other processes' files in /proc, and it logs
// each denial. Here it denies the first process, and some containers.
func TestMountScanIsDenied(t *testing.T) {
	needRoot(t)
	pids := []int{1}
	for range 4 {
		pids = append(pids, idle(t, pod(t, tk.Scratch(t, ""))).Process.Pid)
	}
	for name, c := range map[string]struct {
		call, file  string
		maxDenials  int
		wantRenamed bool
	}{
		"mounts":     {"openat", "mountinfo", 1, false},
		"namespaces": {"readlinkat", "ns/mnt", 2 * 3, true}, // which only make the two scans quicker
	} {
		t.Run(name, func(t *testing.T) {
			args := []string{"-e", "quiet=path-resolution", "-e", "inject=" + c.call + ":error=EACCES"}
			for _, pid := range pids {
				args = append(args, "-P", fmt.Sprintf("/proc/%d/%s", pid, c.file))
			}
			s := scenarios["rename"]
			code, calls := s.trace(t, tk.Dir(t), args...)
			denials := strings.Count(calls, "INJECTED")
			if code != 0 || denials == 0 || denials > c.maxDenials {
				t.Fatalf("exit %d after %d denials, want 0 after 1 to %d:\n%s", code, denials, c.maxDenials, calls)
			}
			renamed := tk.Read(t, s.Path) == blockA(2)+tk.Base // in place, the block has to move
			tk.Same(t, renamed, c.wantRenamed)
		})
	}
}

func TestEachStepFails(t *testing.T) {
	hitScan := regexp.MustCompile(`["<]/proc.*INJECTED`)
	for name, s := range scenarios {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := tk.Dir(t)
			_, calls := s.trace(t, dir, "-e", "trace="+ioCalls)
			want := tk.Read(t, s.Path)

			counts, faults := map[string]int{}, 0
			for line := range strings.Lines(calls) {
				call, _, _ := strings.Cut(line, "(")
				if counts[call]++; !strings.Contains(line, s.Path[:strings.LastIndexByte(s.Path, '/')]) {
					continue // the mount scan, or the test itself
				}
				for _, fault := range []string{"error=EIO", "error=ENOSPC", "signal=KILL"} {
					if call == "flock" && fault == "error=EIO" {
						continue // gofrs/flock takes that for NFS, and opens the file to write
					}
					s := s
					code, calls := s.trace(t, dir, "-e", "trace="+ioCalls, "-e", fmt.Sprintf("inject=%s:%s:when=%d", call, fault, counts[call]))
					if hitScan.MatchString(calls) {
						continue // a namespace came or went, and shifted the count
					}
					if err := s.checkAfterFault(code, want); err != nil {
						t.Fatalf("%s at %s: exit %d: %v\n%s", fault, line, code, err, calls)
					}
					if code != 0 {
						faults++
					}
				}
			}
			if t.Logf("%d faults took effect", faults); faults < 20 {
				t.Fatal("too few")
			}
		})
	}
}

func (s scenario) checkAfterFault(code int, want string) error {
	data, _ := os.ReadFile(s.Path)
	switch got := string(data); {
	case code == 0 && got != want, code == 3 && got != s.Before, code == 4 && (s.InPlace || got != want),
		!s.InPlace && got != want && got != s.Before, s.InPlace && !strings.Contains("\n"+got, "\n"+tk.Base):
		return fmt.Errorf("the file holds %.1000q", got)
	case s.Edit:
		return nil // which promises no more
	}
	return recovers(hostsfile.File{Path: s.Path, InPlace: s.InPlace, Initial: []byte(tk.Base)}, "127.0.0.1\tlocalhost\n")
}

// recovers checks that owner a's next update leaves exactly its entries, the
// given ones outside every block, and no temp file.
func recovers(f hostsfile.File, loose string) error {
	entries := tk.Entries("next", 3)
	result, err := f.Update(ctx, "a", entries)
	if err != nil {
		return err
	}
	hosts, err := hostsfile.Parse(result.After)
	if err != nil {
		return err
	}
	if tk.Lines(hosts.Entries("a")) != tk.Lines(entries) || tk.Lines(hosts.Entries("")) != loose || result.Changed && result.InPlace != f.InPlace {
		return fmt.Errorf("the next update, %s, leaves %.2000q", how(result), result.After)
	}
	if _, err := os.Stat(strings.TrimSuffix(f.Path, "hosts") + ".hosts.hostsfile-tmp"); err == nil && result.Changed {
		return errors.New("a temp file is left")
	}
	return nil
}

func TestDiskErrorIsNoReasonToWriteInPlace(t *testing.T) {
	for _, call := range []string{"mkdirat", "write", "fsync", "fchmod", "/^renameat"} {
		for _, errno := range []string{"EIO", "ENOSPC"} {
			s := scenarios["rename"]
			if code, calls := s.trace(t, tk.Dir(t), "-e", "inject="+call+":error="+errno); code != 3 {
				t.Fatalf("%s in %s: exit %d\n%s", errno, call, code, calls)
			}
			tk.WantAlone(t, s.Path)
		}
	}
}

func TestFailedRollbackIsReported(t *testing.T) {
	s := scenarios["move"]
	if code, calls := s.trace(t, tk.Dir(t), "-e", "inject=pwrite64:error=EIO:when=3+"); code != 4 {
		t.Fatalf("exit %d\n%s", code, calls)
	}
	tk.Must(t, recovers(hostsfile.File{Path: s.Path, InPlace: true}, "127.0.0.1\tlocalhost\n"))
}

// ext4 forgives some missing syncs that other file systems do not, so a power
// cut cannot show them all.
func TestOrderOfCalls(t *testing.T) {
	word := regexp.MustCompile(`(?m)^(\w+)\(.*?/(?:(\.hosts\d+)|(hosts)|\d+)[">]`)
	for name, s := range scenarios {
		_, calls := s.trace(t, tk.Dir(t), "-e", "trace=flock,write,pwrite64,/^ftruncate,fsync,linkat,/^renameat")
		var got string
		for _, m := range word.FindAllStringSubmatch(calls, -1) {
			got += strings.TrimSuffix(m[1], "2") + map[bool]string{true: ":temp"}[m[2] != ""] + map[bool]string{true: ":directory"}[m[2]+m[3] == ""] + " "
		}
		// After the rename, the old file has the temp file's name.
		want := map[string]string{
			"create": "flock:directory flock:temp write:temp fsync:temp linkat:temp fsync:directory flock:temp flock:directory ",
			"rename": "flock flock:temp write:temp fsync:temp renameat flock:temp fsync:directory flock ",
		}[name]
		if s.InPlace {
			want = "flock fsync ((write|pwrite64|ftruncate(64)?) fsync )+flock "
		}
		if name == "remove" { // the lines across sectors are blanked together, in three rounds
			want = "flock fsync ((pwrite64 )+fsync ){3}((pwrite64|ftruncate(64)?) fsync )+flock "
		}
		if !regexp.MustCompile("^" + want + "$").MatchString(got) {
			t.Errorf("%s: got %s\nwant %s\n%s", name, got, want, calls)
		}
	}
}
