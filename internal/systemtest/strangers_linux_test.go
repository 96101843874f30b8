package systemtest

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/hostsfile/hostsfile"
	tk "github.com/hostsfile/hostsfile/internal/testkit"
)

// In these tests a program that takes no lock acts at one chosen moment.

// hold makes strace hold back the calls that when picks, so that there is time to meddle.
func hold(call, when string) []string {
	return []string{"-e", "trace=" + call, "-e", "inject=" + call + ":delay_enter=400000:when=" + when}
}

func wantLoose(t *testing.T, path, want string) {
	t.Helper()
	if got := tk.Lines(tk.Parse(t, tk.Read(t, path)).Entries("")); got != strings.ReplaceAll(want, " ", "\t") {
		t.Fatalf("outside the blocks are %q, want %q, in %q", got, want, tk.Read(t, path))
	}
}

func TestWaitsForAGenerator(t *testing.T) {
	const rest = "192.0.2.9 rest.test\n"
	tk.BothModes(t, func(t *testing.T, inPlace bool) {
		for _, early := range []int{0, 12, len(tk.Base)} {
			f := hostsIn(t, tk.Dir(t), blockA(2), inPlace)
			generator, err := os.Create(f.Path)
			tk.Must(t, err)
			generator.WriteString(tk.Base[:early])
			time.AfterFunc(3*settle, func() { generator.WriteString(tk.Base[early:] + rest); generator.Close() })
			short, cancel := context.WithTimeout(ctx, 2*settle)
			result, err := f.Update(short, "a", tk.Entries("a", 1))
			cancel()
			tk.Must(t, err)
			wantIn(t, how(result), usual(inPlace))
			tk.WantCompact(t, f.Path, tk.Base+rest+blockA(1))
		}
	})
}

// A generator writes half a line, changes the file's metadata and finishes a second
// later. No timestamp may be taken as a sign that the write was an update's. With
// a coarse clock, such as clocksource=hpet, every timestamp is a whole microsecond.
func TestWaitsForAGeneratorOnACoarseClock(t *testing.T) {
	const first, rest = tk.Base + "192.0.2.9 ha", "lf.test\n"
	for name, change := range map[string]func(t *testing.T, path string){
		"chmod": func(t *testing.T, path string) { tk.Must(t, os.Chmod(path, 0o644)) },
		"imitation of such a clock": func(t *testing.T, path string) {
			rounded := tk.Stat(t, path).ModTime().Truncate(time.Microsecond)
			tk.Must(t, os.Chtimes(path, time.Time{}, rounded))
		},
	} {
		t.Run(name, func(t *testing.T) {
			tk.BothModes(t, func(t *testing.T, inPlace bool) {
				f := hostsIn(t, tk.Dir(t), "", inPlace)
				generator, err := os.Create(f.Path)
				tk.Must(t, err)
				generator.WriteString(first)
				finished := make(chan struct{})
				time.AfterFunc(time.Second, func() {
					generator.WriteString(rest)
					generator.Close()
					close(finished)
				})
				time.Sleep(settle / 2) // longer than a tick
				change(t, f.Path)

				set(t, f, 1)
				<-finished
				tk.WantCompact(t, f.Path, first+rest+blockA(1))
			})
		})
	}
}

func TestDescriptorThatStaysOpen(t *testing.T) {
	t.Parallel()
	f := hostsIn(t, tk.Dir(t), tk.Base, false)
	open, err := os.OpenFile(f.Path, os.O_WRONLY|os.O_APPEND, 0)
	tk.Must(t, err)
	defer open.Close()

	// The file was just written, so this waits, but its deadline does not fail it.
	short, cancel := context.WithTimeout(ctx, settle)
	defer cancel()
	result, err := f.Update(short, "a", tk.Entries("a", 2))
	tk.Must(t, err)
	wantIn(t, how(result), "in place")

	// Once the last write is old, the descriptor counts as idle. The next update
	// would report the cancellation, if it were still waiting by then.
	tk.Must(t, os.Chtimes(f.Path, time.Time{}, time.Now().Add(-time.Minute)))
	later, cancel := context.WithCancel(ctx)
	defer time.AfterFunc(time.Second, cancel).Stop()
	_, err = f.Update(later, "a", tk.Entries("a", 1))
	tk.Must(t, err)

	open.WriteString("192.0.2.9 late.test\n")
	tk.WantCompact(t, f.Path, tk.Base+blockA(1)+"192.0.2.9 late.test\n")
}

// waited reports whether update waits for the open descriptor. A wait ends with an
// error if the context is cancelled, which update does once it holds the lock.
func waited(t *testing.T, update func(ctx context.Context, cancel func()) error) bool {
	t.Helper()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	err := update(ctx, cancel)
	if !errors.Is(err, context.Canceled) {
		tk.Must(t, err)
	}
	return err != nil
}

func openToAppend(t *testing.T, path string) *os.File {
	open, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	tk.Must(t, err)
	t.Cleanup(func() { open.Close() })
	return open
}

func TestNoChangeDoesNotWaitForAWriter(t *testing.T) {
	tk.BothModes(t, func(t *testing.T, inPlace bool) {
		for entries, want := range map[int]bool{1: false, 2: true} {
			f := hostsIn(t, tk.Dir(t), tk.Base+blockA(1), inPlace)
			openToAppend(t, f.Path)
			got := waited(t, func(ctx context.Context, cancel func()) error {
				_, err := f.UpdateFunc(ctx, "a", func([]hostsfile.Entry) ([]hostsfile.Entry, error) { cancel(); return tk.Entries("a", entries), nil })
				return err
			})
			if got != want {
				t.Errorf("with %d entries, waited is %t", entries, got)
			}
		}
	})
}

// The context is cancelled before a second full wait could end.
func TestQueuedCallersShareOneWait(t *testing.T) {
	t.Parallel()
	f := hostsIn(t, tk.Dir(t), tk.Base, false)
	open := openToAppend(t, f.Path)
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	const callers = 3
	errs := make(chan error, callers)
	for range callers {
		go func() {
			_, err := f.Edit(ctx, func(data []byte) ([]byte, error) { _, err := open.WriteString("#\n"); return data, err })
			errs <- err
		}()
	}
	for range callers {
		tk.Must(t, <-errs)
		defer time.AfterFunc(1900*time.Millisecond, cancel).Stop()
	}
}

func TestTimeInTheQueueDoesNotCountForANewGenerator(t *testing.T) {
	t.Parallel()
	const rest = "192.0.2.9 rest.test\n"
	// The old file is longer, or the wait could end between the generator's last write and its close.
	f := hostsIn(t, tk.Dir(t), tk.Base+rest+"# old\n", false)
	held := tk.Flock(t, f.Path, unix.LOCK_EX)
	time.AfterFunc(2*time.Second+2*settle, func() {
		generator, _ := os.Create(f.Path)
		generator.WriteString(tk.Base)
		held.Close()
		time.Sleep(settle)
		generator.WriteString(rest)
		generator.Close()
	})
	wantIn(t, set(t, f, 1), "renamed")
	tk.Want(t, f.Path, tk.Base+rest+blockA(1))
}

func TestFutureMtimeCountsAsIdle(t *testing.T) {
	f := hostsIn(t, tk.Dir(t), tk.Base, false)
	openToAppend(t, f.Path)
	tk.Must(t, os.Chtimes(f.Path, time.Time{}, time.Unix(time.Now().Unix()+3600, 1)))
	if waited(t, func(ctx context.Context, cancel func()) error {
		defer time.AfterFunc(1900*time.Millisecond, cancel).Stop()
		_, err := f.Update(ctx, "a", tk.Entries("a", 1))
		return err
	}) {
		t.Fatal("the update waited")
	}
}

// A child holds the parent's descriptors between fork and exec.
func TestForksAreNotWriters(t *testing.T) {
	needMounts(t) // new namespaces make that time longer
	tk.BothModes(t, func(t *testing.T, inPlace bool) {
		f := hostsIn(t, tk.Dir(t), tk.Base, inPlace)
		during(t, tk.Size(100, 4000), func(int) error { return isolated("true").Run() }, func(i int) error {
			calls := 0
			result, err := f.UpdateFunc(ctx, "a", func([]hostsfile.Entry) ([]hostsfile.Entry, error) { calls++; return tk.Entries("a", 1+i%2), nil })
			if calls != 1 || result.InPlace != inPlace {
				t.Errorf("update %d: %d calls, %s", i, calls, how(result))
			}
			return err
		})
	})
}

// The other program comes between the last check and the rename.
func TestLastMomentOfARename(t *testing.T) {
	const one, three = "192.0.2.1 one\n", "192.0.2.1 one\n192.0.2.2 two\n192.0.2.3 three\n"
	for name, c := range map[string]struct {
		meddle func(t *testing.T, path string)
		want   string
	}{
		"appends": {func(t *testing.T, path string) {
			for line := range strings.Lines(three) {
				tk.Must(t, tk.Append(path, line))
			}
		}, tk.Base + three},
		"truncates": {func(t *testing.T, path string) { tk.Write(t, path, one) }, one},
		"renames":   {func(t *testing.T, path string) { tk.Must(t, os.Rename(tk.Write(t, path+"~", one), path)) }, one},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := scenario{Before: tk.Base, Entries: 2}
			s.meddling = []meddling{{"renameat", func() { c.meddle(t, s.Path) }}}
			if code, calls := s.trace(t, tk.Dir(t), hold("/^renameat", "1")...); code != 0 {
				t.Fatalf("exit %d\n%s", code, calls)
			}
			tk.Want(t, s.Path, c.want+blockA(2))
		})
	}
}

func TestAppendInTheLastMoment(t *testing.T) {
	t.Parallel()
	const late = "192.0.2.9\tlate.test\n"
	s := scenario{Before: tk.Base + blockA(1), Entries: 2, InPlace: true}
	// As long as the first free line that is appended, so that the next one takes its offset.
	s.meddling = []meddling{{"write", func() { tk.Must(t, tk.Append(s.Path, fmt.Sprintf("%-31s\n", strings.TrimSpace(late)))) }}}
	s.trace(t, tk.Dir(t), hold("write", "1")...)
	wantIn(t, tk.Compact(tk.Read(t, s.Path)), blockA(2))
	wantLoose(t, s.Path, tk.Base+late)
}

// The other program reads the file after one step, and writes that back after a
// later one. The first sync comes before any step.
func TestStaleCopyIsWrittenBack(t *testing.T) {
	for name, c := range map[string]struct {
		s           scenario
		read, write int
	}{
		"before the entries":       {scenario{Before: tk.Base, Entries: 2}, 1, 3},
		"after the last step":      {scenario{Before: tk.Base, Entries: 2}, 3, 4},
		"before the markers go":    {scenario{Before: blockA(3) + tk.Base}, 0, 1},
		"with a callback":          {scenario{Before: tk.Base, Entries: 2, Func: true}, 1, 3},
		"after a callback's lines": {scenario{Before: tk.Base + blockA(1), Entries: 1, Func: true}, 3, 4},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, stale := c.s, ""
			for step := range c.write + 1 {
				s.meddling = append(s.meddling, meddling{"fsync", func() {
					if step == c.read {
						stale = tk.Read(t, s.Path)
					} else if step == c.write {
						tk.Write(t, s.Path, stale)
					}
				}})
			}
			s.InPlace = true
			code, calls := s.trace(t, tk.Dir(t), hold("fsync", fmt.Sprintf("%d..%d+%d", c.read+1, c.write+1, c.write-c.read))...)
			wantLoose(t, s.Path, tk.Base)
			if s.Func { // it must not run again on its own result
				if code != 4 || strings.Count(tk.Read(t, s.Path), "added-0") > 1 {
					t.Fatalf("exit %d\n%s", code, calls)
				}
			} else if got := tk.Parse(t, tk.Read(t, s.Path)).Entries("a"); code != 0 || len(got) != s.Entries {
				t.Fatalf("exit %d with %v\n%s", code, got, calls)
			}
		})
	}
}

// The rewrite comes between the last check and the write of the entries.
func TestRewriteInTheSameInstant(t *testing.T) {
	t.Parallel()
	s := scenario{Before: tk.Base + tk.Block("a", tk.Entries("b", 3)), Entries: 3, InPlace: true}
	s.meddling = []meddling{{"pwrite64", func() { tk.Write(t, s.Path, "::1 x\n") }}}
	if code, calls := s.trace(t, tk.Dir(t), hold("pwrite64", "1")...); code != 4 {
		t.Fatalf("exit %d\n%s", code, calls)
	}
	wantLoose(t, s.Path, "::1 x\n")
}

// The truncation comes after the last read, and is still noticed before the write.
func TestTruncationAfterTheLastRead(t *testing.T) {
	t.Parallel()
	s := scenario{Before: tk.Base + tk.Block("a", tk.Entries("b", 3)), Entries: 3, InPlace: true}
	s.meddling = []meddling{{"lseek", func() { tk.Write(t, s.Path, "::1 x\n") }}}
	if runtime.GOARCH == "386" || runtime.GOARCH == "arm" {
		s.meddling[0].at = "_llseek"
	}
	s.trace(t, tk.Dir(t), hold("/lseek", "1")...)
	tk.WantCompact(t, s.Path, "::1 x\n"+blockA(3))
}

// On 9p, a seek can use a stale size, and so fail as it does after a truncation.
func TestStaleSizeIsNoTruncation(t *testing.T) {
	s := scenario{Before: tk.Base + blockA(1), Entries: 2, InPlace: true, Edit: true}
	code, calls := s.trace(t, tk.Dir(t), "-e", "trace=/lseek", "-e", "inject=/lseek:error=ENXIO")
	if code != 0 || !strings.Contains(calls, "INJECTED") {
		t.Fatalf("exit %d, want 0 after a failed seek:\n%s", code, calls)
	}
	tk.Want(t, s.Path, tk.Base+blockA(2))
	if strings.Contains(calls, "SEEK_HOLE") {
		t.Fatalf("on tmpfs, each of these seeks would walk the rest of the file:\n%s", calls)
	}
}

// A seek for data fails in a hole at the end of the file.
func TestHoleIsNoTruncation(t *testing.T) {
	const size = 64 << 10
	f := hostsIn(t, tk.Dir(t), tk.Base, true)
	tk.Must(t, os.Truncate(f.Path, size))
	_, err := f.Edit(ctx, func([]byte) ([]byte, error) {
		data := make([]byte, size-1)
		copy(data, tk.Base)
		return append(data, '\n'), nil
	})
	tk.Must(t, err)
	tk.Same(t, tk.Read(t, f.Path)[size-1], '\n')
}

func TestGeneratorOpensDuringTheUpdate(t *testing.T) {
	tk.BothModes(t, func(t *testing.T, inPlace bool) {
		f, closed := hostsIn(t, tk.Dir(t), tk.Base, inPlace), make(chan struct{})
		start := sync.OnceFunc(func() {
			generator, err := os.OpenFile(f.Path, os.O_WRONLY, 0)
			tk.Must(t, err)
			time.AfterFunc(settle, func() { generator.WriteString(tk.Base + "::1 x\n"); generator.Close(); close(closed) })
		})
		_, err := f.UpdateFunc(ctx, "a", func([]hostsfile.Entry) ([]hostsfile.Entry, error) { start(); return tk.Entries("a", 1), nil })
		tk.Must(t, err)
		<-closed
		tk.WantCompact(t, f.Path, tk.Base+"::1 x\n"+blockA(1))
	})
}

func TestFileIsReplacedDuringAWriteInPlace(t *testing.T) {
	for name, replace := range map[string]func(t *testing.T, path string){
		"renamed": func(t *testing.T, path string) { tk.Must(t, os.Rename(tk.Write(t, path+"~", tk.Base), path)) },
		"removed": func(t *testing.T, path string) { tk.Must(t, os.Remove(path)) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := scenario{Before: tk.Base + blockA(1), Entries: 2, InPlace: true}
			s.meddling = []meddling{{"pwrite64", func() { replace(t, s.Path) }}}
			if code, calls := s.trace(t, tk.Dir(t), hold("pwrite64", "1")...); code != 0 {
				t.Fatalf("exit %d\n%s", code, calls)
			}
			tk.WantCompact(t, s.Path, tk.Base+blockA(2))
		})
	}
}

func TestResultWhenAnotherProgramKeepsOurChange(t *testing.T) {
	t.Parallel()
	s := scenario{Before: tk.Base + tk.Block("a", tk.Entries("b", 1)), Entries: 1, InPlace: true}
	s.meddling = []meddling{{"fsync", func() {}}, {"fsync", func() { run(t, "sed", "-i", "", s.Path) }}}
	if code, calls := s.trace(t, tk.Dir(t), hold("fsync", "2")...); code != 0 {
		t.Fatalf("exit %d\n%s", code, calls)
	}
}

// during calls update until meddle has run n times beside it.
func during(t *testing.T, n int, meddle func(i int) error, update func(i int) error) {
	done := make(chan error, 1)
	go func() {
		var err error
		for i := 0; i < n && err == nil; i++ {
			time.Sleep(time.Duration(rand.IntN(1500)) * time.Microsecond)
			err = meddle(i)
		}
		done <- err
	}()
	for i := 0; len(done) == 0; i++ {
		if err := update(i); !errors.Is(err, hostsfile.ErrInterference) {
			tk.Must(t, err)
		}
	}
	tk.Must(t, <-done)
}

func TestFileComesAndGoes(t *testing.T) {
	tk.BothModes(t, func(t *testing.T, inPlace bool) {
		f := hostsIn(t, tk.Dir(t), tk.Base, inPlace)
		during(t, 300, func(int) error { return errors.Join(os.Remove(f.Path), os.WriteFile(f.Path, []byte(tk.Base), 0o644)) },
			func(i int) error { _, err := f.Update(ctx, "a", tk.Entries("a", 1+i%3)); return err })
	})
}

// The other file's temp directory may be in use, since we do not hold that lock.
func TestSymlinkLeadsToAnotherFileMeanwhile(t *testing.T) {
	first, second, link := tk.Scratch(t, "::1 x\n"), tk.Scratch(t, tk.Base), tk.Dir(t)+"/link"
	inUse := filepath.Dir(second) + "/.hosts.hostsfile-tmp"
	tk.Must(t, errors.Join(os.Symlink(first, link), os.Mkdir(inUse, 0o700)))
	tk.Must(t, hostsfile.Edit(link, func(data []byte) ([]byte, error) {
		if string(data) == tk.Base {
			return data, nil
		}
		return []byte("::2 y\n"), errors.Join(os.Remove(link), os.Symlink(second, link))
	}))
	tk.Want(t, second, tk.Base)
	tk.Stat(t, inUse)
}

func TestSymlinkGoesBackAndForth(t *testing.T) {
	for name, suffix := range map[string][2]string{"to the file": {"/hosts", ""}, "to its directory": {"", "/hosts"}} {
		t.Run(name, func(t *testing.T) {
			dirs, link := []string{tk.Dir(t), tk.Dir(t)}, tk.Dir(t)+"/link"
			lines := []string{"192.0.2.1 first\n", "192.0.2.2 second\n"}
			point := func(i int) error {
				return errors.Join(os.Symlink(dirs[i%2]+suffix[0], link+"~"), os.Rename(link+"~", link))
			}
			for i, dir := range dirs {
				tk.Write(t, dir+"/hosts", lines[i])
			}
			tk.Must(t, point(1))
			during(t, 600, point, func(i int) error {
				err := hostsfile.Update(link+suffix[1], "a", tk.Entries("a", 1+i%3))
				for _, dir := range dirs { // now, since the next update would remove any leftovers
					tk.WantAlone(t, dir+"/hosts")
				}
				return err
			})
			for i, dir := range dirs {
				wantLoose(t, dir+"/hosts", lines[i])
			}
		})
	}
}

// An append makes the first attempt leave empty lines, and the second fails.
func TestErrorAdmitsWhatIsLeft(t *testing.T) {
	t.Parallel()
	s := scenario{Before: tk.Base, Entries: 1, InPlace: true, Edit: true}
	s.meddling = []meddling{{"write", func() { tk.Must(t, tk.Append(s.Path, "::1 x\n")) }}}
	args := []string{"-e", "trace=write,fsync", "-e", "inject=write:delay_enter=400000:when=1", "-e", "inject=fsync:error=EIO:when=2"}
	if code, calls := s.trace(t, tk.Dir(t), args...); code != 4 {
		t.Fatalf("exit %d with %q\n%s", code, tk.Read(t, s.Path), calls)
	}
}

var limited = tk.NewRole("limited", func(f hostsfile.File) error {
	if err := unix.Setrlimit(unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: 200, Max: 200}); err != nil {
		return err
	}
	result, err := f.Update(ctx, "a", tk.Entries("b", 10))
	fmt.Print(result.Changed, " ", err)
	return nil
})

func TestLimitOnFileSize(t *testing.T) {
	tk.BothModes(t, func(t *testing.T, inPlace bool) {
		for _, before := range []string{tk.Base, tk.Base + blockA(10), strings.Repeat(tk.Base, 20) + blockA(10)} {
			f := hostsIn(t, tk.Dir(t), before, inPlace)
			out := tk.FinishAll(t, []*tk.Child{limited.Start(t, f, nil)})[0]
			if wantIn(t, out, "false ", "file too large"); strings.Contains(out, "restored") {
				t.Fatal(out)
			}
			tk.Want(t, f.Path, before)
		}
	})
}
