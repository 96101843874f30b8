package systemtest

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/hostsfile/hostsfile"
	tk "github.com/hostsfile/hostsfile/internal/testkit"
)

// In these tests a rename or a link does not do what it reports.

// faultyFS builds testdata/faultyfs.c. The function that it returns mounts a new
// directory with the given fault, and returns the mount point and the directory.
func faultyFS(t *testing.T) func(t *testing.T, fault string) (point, real string) {
	needRoot(t)
	_, err := os.Stat("/usr/include/fuse3")
	tk.Need(t, err == nil, "the headers of libfuse 3")
	program := tk.Dir(t) + "/faultyfs"
	run(t, "gcc", "-I/usr/include/fuse3", "-D_FILE_OFFSET_BITS=64", "-o", program, "testdata/faultyfs.c", "-lfuse3")
	return func(t *testing.T, fault string) (point, real string) {
		point, real = tk.Dir(t), tk.Dir(t)
		server := exec.Command(program, fault, real, point)
		tk.Must(t, server.Start())
		t.Cleanup(func() { unix.Unmount(point, unix.MNT_DETACH); server.Process.Kill(); server.Wait() })
		for end := time.Now().Add(time.Minute); !strings.Contains(tk.Read(t, "/proc/thread-self/mountinfo"), point); time.Sleep(time.Millisecond) {
			tk.Need(t, time.Now().Before(end), "FUSE")
		}
		return point, real
	}
}

func TestFileSystemThatMisreports(t *testing.T) {
	mountWith := faultyFS(t)

	t.Run("the file system drops the flag", func(t *testing.T) {
		point, real := mountWith(t, "none")
		a, b := tk.Write(t, point+"/a", "a"), tk.Write(t, point+"/b", "b")
		tk.Must(t, unix.Renameat2(unix.AT_FDCWD, a, unix.AT_FDCWD, b, unix.RENAME_EXCHANGE))
		tk.WantAlone(t, real+"/b")
	})

	// No rename can be trusted here, so the file is written in place.
	for _, fault := range []string{"none", "ignore", "deny", "half", "destroy"} {
		t.Run(fault, func(t *testing.T) {
			point, real := mountWith(t, fault)
			tk.Write(t, real+"/hosts", tk.Base)
			wantIn(t, set(t, hostsfile.File{Path: point + "/hosts"}, 1), "in place")
			tk.WantCompact(t, real+"/hosts", tk.Base+blockA(1))
		})
	}

	t.Run("a file that was not created is an error", func(t *testing.T) {
		point, _ := mountWith(t, "ignore")
		soon, cancel := context.WithTimeout(ctx, settle)
		defer cancel()
		_, err := hostsfile.File{Path: point + "/hosts"}.Update(soon, "a", tk.One)
		tk.WantError(t, err, nil)
	})
}

// strace skips the call, and reports success.
func TestPublishingDoesNothing(t *testing.T) {
	for name, s := range map[string]scenario{"/^renameat": scenarios["rename"], "linkat": scenarios["create"]} {
		if code, calls := s.trace(t, tk.Dir(t), "-e", "inject="+name+":retval=0:when=1"); code != 0 {
			t.Fatalf("exit %d\n%s", code, calls)
		}
		wantIn(t, tk.Compact(tk.Read(t, s.Path)), tk.Base, blockA(s.Entries))
		tk.WantAlone(t, s.Path)
	}
}

// While the file is missing, what an earlier update left may be the only copy.
func TestLeftoversAreKeptUntilTheFileExists(t *testing.T) {
	dir := tmpfs(t, "4k")
	tk.Must(t, os.Mkdir(dir+"/.hosts.hostsfile-tmp", 0o700))
	left := tk.Write(t, dir+"/.hosts.hostsfile-tmp/.hosts1", tk.Base)
	if err := hostsfile.Update(dir+"/hosts", "a", tk.Entries("a", 1000)); err == nil {
		t.Fatal("the disk was not full")
	}
	tk.Want(t, left, tk.Base)
}

func TestCreateDoesNotFollowALinkAtThePrivateDirectory(t *testing.T) {
	dir, other := tk.Dir(t), tk.Dir(t)
	tk.Must(t, errors.Join(os.Chmod(other, 0o555), os.Symlink(other, dir+"/.hosts.hostsfile-tmp")))
	set(t, hostsfile.File{Path: dir + "/hosts"}, 1)
	tk.WantAlone(t, dir+"/hosts")
	tk.Same(t, tk.Stat(t, other).Mode().Perm(), 0o555)
}
