//go:build unix

package apitest

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/hostsfile/hostsfile"
	tk "github.com/hostsfile/hostsfile/internal/testkit"
)

func TestModes(t *testing.T) {
	defer unix.Umask(unix.Umask(0o077))
	tk.BothModes(t, func(t *testing.T, inPlace bool) {
		f := tk.Missing(t, inPlace)
		tk.Update(t, f, "a", tk.One)
		tk.Same(t, tk.Stat(t, f.Path).Mode(), 0o644)
		tk.Must(t, os.Chmod(f.Path, 0o664))
		tk.Update(t, f, "a", tk.Two)
		tk.Must(t, hostsfile.WriteFile(f.Path, nil, 0o600))
		tk.Same(t, tk.Stat(t, f.Path).Mode(), 0o664)
	})
	path := tk.Missing(t, false).Path
	tk.Must(t, hostsfile.WriteFile(path, nil, 0o766))
	tk.Same(t, tk.Stat(t, path).Mode(), 0o700)
}

func TestLinks(t *testing.T) {
	tk.BothModes(t, func(t *testing.T, inPlace bool) {
		// The link leads through a linked directory and back up, to a missing file.
		dir := tk.Dir(t)
		target, link := filepath.Join(dir, "store", "hosts"), filepath.Join(dir, "link")
		tk.Must(t, os.MkdirAll(filepath.Join(dir, "store", "deep"), 0o755))
		tk.Must(t, os.Symlink("store/deep", filepath.Join(dir, "etc")))
		tk.Must(t, os.Symlink("../hosts", filepath.Join(dir, "etc", "hosts")))
		tk.Must(t, os.Symlink("etc/hosts", link))

		f := hostsfile.File{Path: link, InPlace: inPlace}
		tk.Update(t, f, "a", tk.Two)
		tk.Same(t, tk.Update(t, f, "a", tk.One).InPlace, inPlace || !tk.Renames)
		tk.Want(t, target, tk.BlockA)
		if _, err := os.Readlink(link); err != nil {
			t.Fatal(err)
		}

		tk.Must(t, os.Link(target, target+"2"))
		tk.Same(t, tk.Update(t, f, "a", tk.Two).InPlace, true)
		tk.Want(t, target+"2", tk.Block("a", tk.Two))
	})
}

func TestAwkwardPaths(t *testing.T) {
	t.Chdir(tk.Dir(t))
	for _, name := range []string{"hosts", "a b\n\\", strings.Repeat("n", 255)} {
		tk.Must(t, hostsfile.Update(tk.Write(t, name, tk.Base), "a", tk.One))
		tk.WantCompact(t, name, tk.Base+tk.BlockA)
	}
	tk.Must(t, hostsfile.Update("new", "a", tk.One))
	tk.Want(t, "new", tk.BlockA)
}

func TestRefusesSpecialFiles(t *testing.T) {
	fifo, loop := tk.Missing(t, false).Path, tk.Missing(t, false).Path
	tk.Must(t, unix.Mkfifo(fifo, 0o644))
	for _, path := range []string{fifo, "/dev/null"} {
		_, err := hostsfile.ReadFile(path)
		tk.WantError(t, err, hostsfile.ErrInvalid, "not a regular file")
	}
	tk.WantError(t, hostsfile.Update(fifo, "a", tk.One), hostsfile.ErrInvalid, "not a regular file")
	tk.Must(t, os.Symlink(loop, loop))
	tk.WantError(t, hostsfile.Update(loop, "a", tk.One), unix.ELOOP)
}

func TestSweepsOnlyItsOwnTempFiles(t *testing.T) {
	f := tk.File(t, tk.Base, false)
	dir := filepath.Dir(f.Path)
	backup := tk.Write(t, filepath.Join(dir, ".hosts20240101"), "backup")
	tk.Must(t, os.Mkdir(filepath.Join(dir, ".hosts.hostsfile-tmp"), 0o700))
	tk.Must(t, os.Link(f.Path, filepath.Join(dir, ".hosts.hostsfile-tmp", ".hosts1"))) // as a crash in creating it leaves

	tk.Same(t, tk.Update(t, f, "a", tk.One).InPlace, !tk.Renames)
	tk.Want(t, backup, "backup")
	tk.Must(t, os.Remove(backup))
	tk.WantAlone(t, f.Path)
}

// Old and new releases, and other programs, exclude each other by these locks.
func TestLockProtocol(t *testing.T) {
	f, absent := tk.File(t, tk.Base, false), tk.Missing(t, false)
	tk.Flock(t, f.Path, unix.LOCK_SH)
	tk.Flock(t, filepath.Dir(absent.Path), unix.LOCK_SH)
	for _, f := range []hostsfile.File{f, absent} {
		_, err := f.Update(within(t, 10*time.Millisecond), "a", tk.One)
		tk.WantError(t, err, hostsfile.ErrLockTimeout)
		f.DryRun = true
		tk.Update(t, f, "a", tk.One)
	}
}

func TestStuckHolderOfReplacedFileBlocksNobody(t *testing.T) {
	f := tk.File(t, tk.Base, false)
	tk.Flock(t, f.Path, unix.LOCK_EX)
	_, err := f.Update(within(t, 10*time.Millisecond), "a", tk.One)
	tk.WantError(t, err, hostsfile.ErrLockTimeout)

	tk.Must(t, os.Rename(tk.Write(t, f.Path+"~", tk.Base), f.Path))
	time.AfterFunc(20*time.Millisecond, hold(t, f).Resume)
	tk.Update(t, f, "a", tk.One)
	tk.WantCompact(t, f.Path, tk.Base+tk.BlockB+tk.BlockA)
}

// On macOS and the BSDs the inode is kept, and all that hangs on it.
func TestKeepsWhatItCannotCopy(t *testing.T) {
	f := tk.File(t, tk.Base, false)
	before := tk.Stat(t, f.Path)
	switch runtime.GOOS {
	case "linux":
		tk.Need(t, exec.Command("chattr", "+d", f.Path).Run() == nil, "chattr, and a file system with flags")
	case "darwin":
		tk.Must(t, exec.Command("chmod", "+a", "everyone allow read", f.Path).Run())
		fallthrough
	default:
		tk.Must(t, exec.Command("chflags", "nodump", f.Path).Run())
	}
	tk.Same(t, tk.Update(t, f, "a", tk.One).InPlace, true)
	tk.Same(t, os.SameFile(before, tk.Stat(t, f.Path)), true)
	tk.WantAlone(t, f.Path)
}
