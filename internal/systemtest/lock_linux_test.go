package systemtest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/hostsfile/hostsfile"
	tk "github.com/hostsfile/hostsfile/internal/testkit"
)

// settle is ample for a caller to start waiting. If it is late, a test shows less but still passes.
const settle = 100 * time.Millisecond

// onThread runs do on a thread that has a mount namespace of its own.
func onThread(s setup, do func() error) <-chan error {
	done := make(chan error, 1)
	go func() {
		runtime.LockOSThread() // for good: the thread ends with the goroutine
		err := unix.Unshare(unix.CLONE_NEWNS)
		if err == nil {
			err = s.apply()
		}
		if err == nil {
			err = do()
		}
		done <- err
	}()
	return done
}

func TestThreadWaitsForItsOwnFile(t *testing.T) {
	needMounts(t)
	for name, locked := range map[string]string{"file": "/hosts", "directory of a missing file": ""} {
		t.Run(name, func(t *testing.T) {
			inner, outer := tk.Dir(t), tk.Dir(t)
			if locked != "" {
				tk.Write(t, inner+locked, "")
				tk.Write(t, outer+locked, "")
			}
			held := tk.Flock(t, inner+locked, unix.LOCK_EX)
			tk.Flock(t, outer+locked, unix.LOCK_EX) // what other threads find at that path

			done := onThread(setup{Source: inner, Target: outer}, func() error {
				return hostsfile.Update(outer+"/hosts", "a", tk.Entries("a", 1))
			})
			time.Sleep(settle)
			held.Close()
			tk.Must(t, <-done)
			tk.WantCompact(t, inner+"/hosts", blockA(1))
		})
	}
}

func TestDirectoryReplacedDuringTheWait(t *testing.T) {
	dir, next := tk.Dir(t), tk.Dir(t)
	old := tk.Flock(t, dir, unix.LOCK_EX)
	tk.Flock(t, next, unix.LOCK_EX)

	waiting, cancel := context.WithCancel(ctx)
	done := make(chan error)
	go func() {
		_, err := hostsfile.File{Path: dir + "/hosts"}.Update(waiting, "a", tk.Entries("a", 1))
		done <- err
	}()
	time.Sleep(settle)
	tk.Must(t, unix.Rename(next, dir))
	old.Close()
	time.Sleep(settle)
	cancel()
	if err := <-done; !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v without the new directory's lock", err)
	}
}

// AppArmor denies a lock on a file that lost its name between the open and the flock.
func TestDeniedLockOnAReplacedFile(t *testing.T) {
	const theirs = "192.0.2.9 theirs.test\n"
	tk.BothModes(t, func(t *testing.T, inPlace bool) {
		s := scenario{Before: tk.Base, Entries: 1, InPlace: inPlace}
		s.meddling = []meddling{{"flock", func() { tk.Must(t, os.Rename(tk.Write(t, s.Path+"~", theirs), s.Path)) }}}
		code, calls := s.trace(t, tk.Dir(t), "-e", "trace=flock", "-e", "inject=flock:error=EACCES:delay_enter=400000:when=1")
		if code != 0 {
			t.Fatalf("exit %d\n%s", code, calls)
		}
		tk.WantCompact(t, s.Path, theirs+blockA(1))
	})
}

func TestStuckFileStopsNoOtherAtTheSamePath(t *testing.T) {
	needMounts(t)
	inner, outer := tk.Scratch(t, ""), tk.Scratch(t, "")
	tk.Flock(t, outer, unix.LOCK_EX)
	waiting, cancel := context.WithCancel(ctx)
	defer cancel()
	go hostsfile.File{Path: outer}.Update(waiting, "a", nil)
	time.Sleep(settle)

	tk.Must(t, <-onThread(setup{Source: inner, Target: outer}, func() error {
		soon, cancel := context.WithTimeout(ctx, 1500*time.Millisecond)
		defer cancel()
		_, err := hostsfile.File{Path: outer}.Update(soon, "a", tk.Entries("a", 1))
		return err
	}))
	tk.WantCompact(t, inner, blockA(1))
}

// Each rename sends those who wait to a new inode, where flock knows no order.
func TestProcessesAreServedInOrder(t *testing.T) {
	path, want := tk.Scratch(t, ""), ""
	held := tk.Flock(t, path, unix.LOCK_EX)
	var children []*tk.Child
	for i := range 12 {
		owner := fmt.Sprint(i)
		children = append(children, worker.Start(t, job{File: hostsfile.File{Path: path}, Updates: []update{{owner, tk.Entries("x", 1)}}}, nil))
		want += tk.Block(owner, tk.Entries("x", 1))
	}
	for _, child := range children {
		child.Line(t)
	}
	for i, child := range children {
		child.Resume()
		awaitTickets(t, path, i+1)
	}
	held.Close()
	tk.FinishAll(t, children)
	tk.Want(t, path, want)
}

// awaitTickets waits until n callers are in line for path, if that takes no more than settle.
func awaitTickets(t *testing.T, path string, n int) {
	directory := fmt.Sprintf(":%d ", tk.Stat(t, filepath.Dir(path)).Sys().(*syscall.Stat_t).Ino)
	for end := time.Now().Add(settle); strings.Count(tk.Read(t, "/proc/locks"), directory) < n && time.Now().Before(end); {
		time.Sleep(time.Millisecond)
	}
}

func TestReaderDoesNotOvertakeAWriter(t *testing.T) {
	path := tk.Scratch(t, tk.Base)
	reader := tk.Flock(t, path, unix.LOCK_SH)
	writer := worker.Start(t, job{File: hostsfile.File{Path: path}, Updates: []update{{"a", tk.Entries("a", 1)}}}, nil)
	tk.Release(t, []*tk.Child{writer})
	awaitTickets(t, path, 1)
	time.AfterFunc(settle, func() { reader.Close() })
	data, err := hostsfile.ReadFile(path)
	tk.Must(t, err)
	wantIn(t, string(data), blockA(1))
}

func TestStoppedWaiterFailsNobody(t *testing.T) {
	path := tk.Scratch(t, tk.Base)
	held := tk.Flock(t, path, unix.LOCK_EX)
	waiter := worker.Start(t, job{File: hostsfile.File{Path: path}, Updates: []update{{"b", nil}}}, nil)
	tk.Release(t, []*tk.Child{waiter})
	awaitTickets(t, path, 1)
	tk.Must(t, waiter.Process.Signal(unix.SIGSTOP))
	time.Sleep(settle)
	held.Close()

	soon, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	_, err := hostsfile.File{Path: path}.Read(soon)
	tk.Must(t, err)
}

func TestEndedContextOpensNoFIFO(t *testing.T) {
	fifo := tk.Dir(t) + "/hosts"
	tk.Must(t, unix.Mkfifo(fifo, 0o644))
	events, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
	tk.Must(t, err)
	defer unix.Close(events)
	_, err = unix.InotifyAddWatch(events, fifo, unix.IN_OPEN)
	tk.Must(t, err)

	ended, cancel := context.WithTimeout(ctx, -1)
	defer cancel()
	if _, err := (hostsfile.File{Path: fifo}).Read(ended); !errors.Is(err, hostsfile.ErrLockTimeout) {
		t.Fatal(err)
	}
	if _, err := unix.Read(events, make([]byte, 4096)); err != unix.EAGAIN {
		t.Fatal("the FIFO was opened")
	}
}
