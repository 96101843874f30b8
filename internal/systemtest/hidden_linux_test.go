package systemtest

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/hostsfile/hostsfile"
	tk "github.com/hostsfile/hostsfile/internal/testkit"
)

// In these tests a mount exists that a simple search of /proc would miss.

func TestProcHidesOtherUsers(t *testing.T) {
	needRoot(t)
	f := hostsIn(t, tk.Dir(t), tk.Base, false)
	run(t, "chown", "-R", fmt.Sprint(nobody, ":", nobody), filepath.Dir(f.Path))
	child := idle(t, pod(t, f.Path))
	hiding := mount(t, "-t", "proc", "-o", "hidepid=2", "proc", tk.Dir(t))
	j := job{setup{Source: hiding, Target: "/proc", UID: nobody}, f, []update{{"a", tk.Entries("a", 1)}}}
	tk.FinishAll(t, []*tk.Child{worker.Start(t, j, container())})
	wantSeen(t, tk.Base+blockA(1), child)
}

// pinning mounts a file in a namespace that only a mount keeps alive, updates the file, and
// prints what that namespace sees. The mount that pins the namespace belongs to one thread,
// because every test on this machine would write in place if it saw that mount.
var pinning = tk.NewRole("pinning", func(s setup) error {
	pinned, updated := make(chan bool, 1), make(chan error, 1)
	go func() {
		<-pinned
		updated <- hostsfile.Update(s.Source, "a", tk.Entries("a", 1))
	}()
	return <-onThread(setup{}, func() error {
		pin := s.Target + ".pin"
		if err := os.WriteFile(pin, nil, 0o644); err != nil {
			return err
		}
		var thread int
		var ns *os.File
		err := <-onThread(s, func() (err error) {
			thread = unix.Gettid()
			ns, err = os.Open("/proc/thread-self/ns/mnt")
			return err
		})
		if err != nil {
			return err
		}
		for unix.Access(fmt.Sprint("/proc/self/task/", thread), 0) == nil {
			time.Sleep(time.Millisecond)
		}
		if err := unix.Mount(fmt.Sprint("/proc/self/fd/", ns.Fd()), pin, "", unix.MS_BIND, ""); err != nil {
			return err
		}
		pinned <- true
		updateErr := <-updated
		enterErr := unix.Setns(int(ns.Fd()), unix.CLONE_NEWNS)
		seen, readErr := os.ReadFile(s.Target)
		fmt.Print(string(seen))
		return errors.Join(updateErr, enterErr, readErr)
	})
})

func TestNamespaceWithoutProcesses(t *testing.T) {
	needRoot(t)
	s := setup{Source: tk.Scratch(t, tk.Base), Target: tk.Scratch(t, "")}

	// A namespace can pin only one with a higher ID, and each processor has its own range of IDs.
	var all, one unix.CPUSet
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	tk.Must(t, unix.SchedGetaffinity(0, &all))
	for cpu := 0; one.Count() == 0; cpu++ {
		if all.IsSet(cpu) {
			one.Set(cpu)
		}
	}
	tk.Must(t, unix.SchedSetaffinity(0, &one))
	defer unix.SchedSetaffinity(0, &all)

	wantSeen(t, tk.Base+blockA(1), pinning.Start(t, s, container()))
}

// headless mounts a file and ends its main thread. Another thread then pauses, and prints the file.
var headless = tk.NewRole("headless", func(s setup) error {
	if err := s.apply(); err != nil {
		return err
	}
	go func() {
		for status := []byte(nil); !strings.Contains(string(status), "zombie"); time.Sleep(time.Millisecond) {
			status, _ = os.ReadFile("/proc/self/status")
		}
		tk.Pause("ready")
		seen, _ := os.ReadFile(s.Target)
		fmt.Print(string(seen))
		os.Exit(0)
	}()
	_, _, errno := unix.Syscall(unix.SYS_EXIT, 0, 0, 0)
	return errno
})

func TestProcessWithoutItsMainThread(t *testing.T) {
	f := hostsIn(t, tk.Dir(t), tk.Base, false)
	child := headless.Start(t, pod(t, f.Path).Setup, container())
	child.Line(t)
	set(t, f, 1)
	wantSeen(t, tk.Base+blockA(1), child)
}

func TestMountInTheLastMoment(t *testing.T) {
	needMounts(t)
	target := tk.Scratch(t, "")
	s := scenario{Before: tk.Base, Entries: 1}
	s.meddling = []meddling{{"renameat", func() { tk.Must(t, unix.Mount(s.Path, target, "", unix.MS_BIND, "")) }}}
	defer unix.Unmount(target, unix.MNT_DETACH)
	if code, calls := s.trace(t, tk.Dir(t), hold("/^renameat", "1")...); code != 0 {
		t.Fatalf("exit %d\n%s", code, calls)
	}
	tk.WantCompact(t, target, tk.Base+blockA(1))
	tk.WantCompact(t, s.Path, tk.Base+blockA(1))
}
