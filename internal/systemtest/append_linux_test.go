package systemtest

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/hostsfile/hostsfile"
	tk "github.com/hostsfile/hostsfile/internal/testkit"
)

// appendRace loops write against a shell that appends n lines, with pause
// between them, and returns how many of those are missing or not foreign.
func appendRace(t *testing.T, n int, pause string, write func(path string, entries []hostsfile.Entry) error) (lost int) {
	path := tk.Scratch(t, tk.Base)
	script := fmt.Sprintf(`i=0; while [ $i -lt %d ]; do echo "192.0.2.9 line-$i" >>"$0"; i=$((i+1)); %s; done`, n, pause)
	shell := exec.Command("sh", "-c", script, path)
	tk.Must(t, shell.Start())
	done := make(chan error, 1)
	go func() { done <- shell.Wait() }()
	var updates, refused int
	for ; len(done) == 0; updates++ {
		if err := write(path, tk.Entries("a", updates%4)); err != nil {
			wantIn(t, err.Error(), "takes no lock")
			refused++
		}
	}
	tk.Must(t, <-done)

	hosts := tk.Parse(t, tk.Read(t, path))
	lost = n - strings.Count(tk.Lines(hosts.Entries("")), "192.0.2.9\tline-")
	t.Logf("pause %q: %d of %d lines lost; %d of %d updates gave up", pause, lost, n, refused, updates)
	return lost
}

func TestAppendsWithNoLock(t *testing.T) {
	tk.BothModes(t, func(t *testing.T, inPlace bool) {
		for pause, n := range map[string]int{":": tk.Size(20000, 1000000), "sleep 0.001": tk.Size(200, 20000), "sleep 0.01": tk.Size(100, 5000)} {
			lost := appendRace(t, n, pause, func(path string, entries []hostsfile.Entry) error {
				_, err := hostsfile.File{Path: path, InPlace: inPlace}.Update(ctx, "a", entries)
				return err
			})
			if lost < 0 || lost > 2+n/50 { // no loss at all cannot be promised
				t.Fail()
			}
		}
	})
}

func TestAppendsCatchNaiveWriter(t *testing.T) {
	const n = 500
	if appendRace(t, n, "sleep 0.001", func(path string, entries []hostsfile.Entry) error { return tk.NaiveUpdate(path, "a", entries) }) <= 2+n/50 {
		t.Fatal("the harness did not notice")
	}
}

// strace holds a call back, so that a line arrives between the last check and
// the write that it was to protect.
func TestAppendInTheLastMoment(t *testing.T) {
	const late = "192.0.2.9\tlate.test\n"
	tk.BothModes(t, func(t *testing.T, inPlace bool) {
		t.Parallel()
		s := scenario{Before: tk.Base + blockA(1), Entries: 2, InPlace: inPlace, at: "renameat"}
		held := "renameat,renameat2"
		if inPlace {
			s.at, held = "write", "write"
		}
		// As long as the first free line that is appended, so that the next one takes its offset.
		s.meddle = func() { tk.Must(t, tk.Append(s.Path, fmt.Sprintf("%-51s\n", strings.TrimSpace(late)))) }
		_, calls := s.trace(t, tk.Dir(t), "-e", "trace=write,fsync,"+held, "-e", "inject="+held+":delay_enter=500000:when=1")
		wantIn(t, tk.Read(t, s.Path), tk.Lines(tk.Entries("a", 2)))
		if _, afterCarrying, ok := strings.Cut(calls, `/hosts>, "192.0.2.9`); ok {
			wantIn(t, afterCarrying, "fsync(")
		}
		tk.Must(t, recovers(hostsfile.File{Path: s.Path, InPlace: inPlace}, "127.0.0.1\tlocalhost\n"+late))
	})
}

// A callback must not run again on its own half-written result, nor may the
// update claim success on a file that is no longer there.
func TestRewriteDuringWriteInPlace(t *testing.T) {
	for name, rewrite := range map[string]func(t *testing.T, path string){
		"truncated": func(t *testing.T, path string) { tk.Write(t, path, tk.Base) },
		"renamed":   func(t *testing.T, path string) { tk.Must(t, os.Rename(tk.Write(t, path+"~", tk.Base), path)) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := scenario{Before: tk.Base + blockA(1), Entries: 2, InPlace: true, at: "pwrite64"}
			s.meddle = func() { rewrite(t, s.Path) }
			if code, calls := s.trace(t, tk.Dir(t), "-e", "inject=pwrite64:delay_enter=1000000:when=1"); code != 4 {
				t.Fatalf("exit %d\n%s", code, calls)
			}
		})
	}
}
