package systemtest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"
	"unsafe"

	"golang.org/x/sys/cpu"
	"golang.org/x/sys/unix"

	"github.com/hostsfile/hostsfile"
	"github.com/hostsfile/hostsfile/internal/sys"
	tk "github.com/hostsfile/hostsfile/internal/testkit"
)

// lifecycle creates a file, changes it twice, and checks that nothing is left over.
func lifecycle(t *testing.T, f hostsfile.File) {
	t.Helper()
	f.Initial = []byte(tk.Base)
	for n := 1; n <= 3; n++ {
		before, _ := os.Stat(f.Path)
		set(t, f, n)
		tk.WantCompact(t, f.Path, tk.Base+blockA(n))
		if before != nil && tk.Stat(t, f.Path).ModTime().Equal(before.ModTime()) {
			t.Fatal("mtime is the same")
		}
	}
	time.Sleep(settle) // FUSE lets go of a file some time after it is closed
	tk.WantAlone(t, f.Path)
}

func TestBindfs(t *testing.T) {
	needRoot(t)
	tk.BothModes(t, func(t *testing.T, inPlace bool) {
		dir := tk.Dir(t)
		run(t, "bindfs", tk.Dir(t), dir)
		defer unix.Unmount(dir, unix.MNT_DETACH)
		lifecycle(t, hostsfile.File{Path: dir + "/hosts", InPlace: inPlace})
		tk.Must(t, hostsfile.WriteFile(dir+"/new", nil, 0o644))
		time.Sleep(settle)
		if names, _ := filepath.Glob(dir + "/.*"); names != nil {
			t.Fatalf("creating a file leaves %q", names)
		}
	})
}

func TestMtimeAtTheFileSystemsLimit(t *testing.T) {
	tk.BothModes(t, func(t *testing.T, inPlace bool) {
		f := hostsIn(t, coarseDir(t), tk.Base, inPlace)
		run(t, "touch", "-d", "2040-01-01", f.Path)
		wantIn(t, set(t, f, 1), usual(inPlace))
		if age := time.Since(tk.Stat(t, f.Path).ModTime()); age.Abs() > time.Minute {
			t.Fatalf("mtime is %v from now", age)
		}
	})
}

// A file server holds a lease, and gives it up some time after it is asked to.
func TestWaitsForALease(t *testing.T) {
	for _, kind := range []int{unix.F_RDLCK, unix.F_WRLCK} {
		tk.BothModes(t, func(t *testing.T, inPlace bool) {
			f := hostsIn(t, tk.Dir(t), tk.Base, inPlace)
			server, err := os.Open(f.Path)
			tk.Must(t, err)
			defer server.Close()
			unix.FcntlInt(server.Fd(), unix.F_SETSIG, int(unix.SIGURG))
			_, err = unix.FcntlInt(server.Fd(), unix.F_SETLEASE, kind)
			tk.Must(t, err)

			short, cancel := context.WithTimeout(ctx, settle/2)
			defer cancel()
			if _, err := f.Update(short, "a", tk.Entries("a", 1)); !errors.Is(err, hostsfile.ErrLockTimeout) {
				t.Fatal(err)
			}
			time.AfterFunc(settle, func() { server.Close() })
			set(t, f, 1)
			tk.WantCompact(t, f.Path, tk.Base+blockA(1))
		})
	}
}

type sandboxJob struct {
	File     hostsfile.File
	Landlock bool // or else seccomp
	Offend   bool // do what the sandbox forbids
}

// sandboxed makes two changes on a thread that is confined, and prints how.
var sandboxed = tk.NewRole("sandboxed", func(j sandboxJob) error {
	runtime.LockOSThread()
	confine := killForChown
	if j.Landlock {
		confine = forbidMovesBetweenDirectories
	}
	if err := errors.Join(unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), confine()); err != nil {
		return err
	}
	if j.Offend {
		f, _ := os.Open(j.File.Path)
		return errors.Join(f.Chown(-1, -1), os.Mkdir(j.File.Path+".d", 0o700), os.Link(j.File.Path, j.File.Path+".d/link"))
	}
	for n := 1; n <= 2; n++ {
		result, err := j.File.Update(ctx, "a", tk.Entries("a", n))
		if err != nil {
			return err
		}
		fmt.Print(how(result), ";")
	}
	return nil
})

// unlockable prints the errors of an update and a read on a thread where flock
// fails, as it does under an AppArmor profile without the "k" permission.
var unlockable = tk.NewRole("unlockable", func(path string) error {
	runtime.LockOSThread()
	if err := errors.Join(unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), filterCalls(unix.SECCOMP_RET_ERRNO|uint32(unix.EACCES), unix.SYS_FLOCK)); err != nil {
		return err
	}
	updateErr := hostsfile.Update(path, "a", tk.Entries("a", 1))
	_, readErr := hostsfile.ReadFile(path)
	fmt.Println(errors.Is(updateErr, os.ErrPermission), updateErr, os.IsPermission(readErr), readErr)
	return nil
})

func TestLockingIsRefused(t *testing.T) {
	path, missing := tk.Scratch(t, tk.Base), tk.Dir(t)+"/hosts"
	out := tk.FinishAll(t, []*tk.Child{unlockable.Start(t, path, nil), unlockable.Start(t, missing, nil)})
	wantIn(t, out[0], "true update "+path+": locking was refused", "true lock "+path)
	wantIn(t, out[1], "true update", "locking was refused")
}

type readerJob struct {
	File  hostsfile.File
	Errno unix.Errno
}

// mayOnlyRead makes an update that changes nothing, and then prints the error of
// one that changes the block. Exclusive locks fail on its thread, as they do under
// an AppArmor profile with only "rk", or on NFS without write access.
var mayOnlyRead = tk.NewRole("may only read", func(j readerJob) error {
	runtime.LockOSThread()
	if err := errors.Join(unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), failExclusiveLocks(j.Errno)); err != nil {
		return err
	}
	if _, err := j.File.Update(ctx, "a", tk.Entries("a", 1)); err != nil {
		return err
	}
	result, err := j.File.Update(ctx, "a", tk.Entries("a", 2))
	fmt.Println(result.Changed, errors.Is(err, os.ErrPermission), errors.As(err, new(sys.LockRefusedError)), err)
	return nil
})

func TestOnlyASharedLockIsAllowed(t *testing.T) {
	tk.BothModes(t, func(t *testing.T, inPlace bool) {
		for _, errno := range []unix.Errno{unix.EACCES, unix.EBADF} { // from AppArmor, and from NFS
			f := hostsIn(t, tk.Dir(t), blockA(1), inPlace)
			tk.Untouched(t, f.Path, func() {
				out := tk.FinishAll(t, []*tk.Child{mayOnlyRead.Start(t, readerJob{f, errno}, nil)})[0]
				tk.Same(t, out, "false true false update "+f.Path+": no write access to the file: permission denied")
			})
		}
	})
}

// failExclusiveLocks makes flock with LOCK_EX fail with errno.
func failExclusiveLocks(errno unix.Errno) error {
	operation := uint32(24) // the offset of the second argument in seccomp_data
	if cpu.IsBigEndian {
		operation += 4
	}
	return installFilter([]unix.SockFilter{
		{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS}, // the call's number
		{Code: unix.BPF_JMP | unix.BPF_JEQ, K: unix.SYS_FLOCK, Jf: 3},
		{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: operation},
		{Code: unix.BPF_JMP | unix.BPF_JSET, K: unix.LOCK_EX, Jf: 1},
		{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ERRNO | uint32(errno)},
	})
}

// killForChown is the part of systemd's ~@privileged, and of Android's filter, that matters here.
func killForChown() error {
	calls := []uint32{unix.SYS_FCHOWN, unix.SYS_FCHOWNAT, unix.SYS_FACCESSAT2}
	if runtime.GOARCH == "386" || runtime.GOARCH == "arm" {
		calls = append(calls, 207) // fchown32
	}
	return filterCalls(unix.SECCOMP_RET_KILL_PROCESS, calls...)
}

func filterCalls(action uint32, calls ...uint32) error {
	filter := []unix.SockFilter{{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS}} // the call's number
	for _, call := range calls {
		filter = append(filter, unix.SockFilter{Code: unix.BPF_JMP | unix.BPF_JEQ, K: call, Jf: 1}, unix.SockFilter{Code: unix.BPF_RET, K: action})
	}
	return installFilter(filter)
}

// installFilter confines this thread. Calls that get past filter are allowed.
func installFilter(filter []unix.SockFilter) error {
	filter = append(filter, unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ALLOW})
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	return unix.Prctl(unix.PR_SET_SECCOMP, unix.SECCOMP_MODE_FILTER, uintptr(unsafe.Pointer(&program)), 0, 0)
}

// forbidMovesBetweenDirectories is what every Landlock rule set does that does not grant REFER.
func forbidMovesBetweenDirectories() error {
	// The kernel accepts a landlock_ruleset_attr that has only its first field.
	// That field's name in unix.LandlockRulesetAttr depends on the version of x/sys.
	attr := struct{ handledAccessFS uint64 }{unix.LANDLOCK_ACCESS_FS_MAKE_FIFO}
	rules, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&attr)), unsafe.Sizeof(attr), 0)
	if errno == 0 {
		_, _, errno = unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, rules, 0, 0)
	}
	if errno != 0 {
		return errno
	}
	return nil
}

func TestSandboxes(t *testing.T) {
	needRoot(t)
	for name, c := range map[string]struct {
		landlock   bool
		uid        int // of the file, or -1 for none
		want, stop string
	}{
		"seccomp":                 {false, -1, "renamed;renamed;", "bad system call"},
		"seccomp, another's file": {false, nobody, "in place;in place;", "bad system call"},
		"Landlock":                {true, -1, "renamed;in place;", "cross-device"},
	} {
		t.Run(name, func(t *testing.T) {
			if c.landlock {
				_, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
				tk.Need(t, errno == 0, "Landlock")
			}
			f := hostsfile.File{Path: tk.Dir(t) + "/hosts", Initial: []byte(tk.Base)}
			if c.uid >= 0 {
				tk.Must(t, os.Chown(tk.Write(t, f.Path, tk.Base), c.uid, c.uid))
			}
			wantIn(t, tk.FinishAll(t, []*tk.Child{sandboxed.Start(t, sandboxJob{f, c.landlock, false}, nil)})[0], c.want)
			tk.WantCompact(t, f.Path, tk.Base+blockA(2))
			tk.WantAlone(t, f.Path)

			_, err := sandboxed.Start(t, sandboxJob{f, c.landlock, true}, nil).Finish()
			wantIn(t, fmt.Sprint(err), c.stop)
		})
	}
}
