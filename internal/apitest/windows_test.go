//go:build windows

package apitest

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"time"

	"golang.org/x/sys/windows"

	"github.com/hostsfile/hostsfile"
	tk "github.com/hostsfile/hostsfile/internal/testkit"
)

// scan opens path as a virus scanner does, letting others only read.
func scan(t *testing.T, path string) windows.Handle {
	h, err := windows.CreateFile(windows.StringToUTF16Ptr(path), windows.GENERIC_READ, windows.FILE_SHARE_READ, nil, windows.OPEN_EXISTING, 0, 0)
	tk.Must(t, err)
	return h
}

func TestSharingViolations(t *testing.T) {
	path := tk.Scratch(t, tk.Base)
	h := scan(t, path)
	_, err := hostsfile.File{Path: path}.Update(within(t, 200*time.Millisecond), "a", tk.One)
	tk.WantError(t, err, windows.ERROR_SHARING_VIOLATION)
	tk.WantError(t, err, hostsfile.ErrLockTimeout)
	time.AfterFunc(5*time.Second, func() { windows.CloseHandle(h) })
	tk.Must(t, hostsfile.Update(path, "a", tk.One))
	tk.WantCompact(t, path, tk.Base+tk.BlockA)
}

// The byte is part of the lock protocol: old and new releases must agree on it.
func TestLocksOnlyTheFarByte(t *testing.T) {
	f := tk.File(t, tk.Base, false)
	hold(t, f)
	other, err := os.Open(f.Path)
	tk.Must(t, err)
	defer other.Close()
	const flags = windows.LOCKFILE_EXCLUSIVE_LOCK | windows.LOCKFILE_FAIL_IMMEDIATELY
	h := windows.Handle(other.Fd())
	tk.Must(t, windows.LockFileEx(h, flags, 0, 1<<31, 0, &windows.Overlapped{}))
	tk.WantError(t, windows.LockFileEx(h, flags, 0, 1, 0, &windows.Overlapped{OffsetHigh: 1 << 30}), windows.ERROR_LOCK_VIOLATION)
}

func TestReadOnlyAttribute(t *testing.T) {
	path := tk.Scratch(t, tk.BlockA)
	tk.Must(t, os.Chmod(path, 0o444))
	tk.Need(t, tk.Append(path, "") != nil, "a system that enforces the attribute, unlike Wine under root")
	tk.Must(t, hostsfile.Update(path, "a", tk.One))
	tk.WantError(t, hostsfile.Update(path, "a", tk.Two), fs.ErrPermission)
	tk.Same(t, tk.Stat(t, path).Mode().Perm(), 0o444)
}

func TestDefaultPathIsInTheSystemDirectory(t *testing.T) {
	t.Setenv("SystemRoot", t.TempDir())
	dir, err := windows.GetSystemDirectory()
	tk.Must(t, err)
	tk.Same(t, hostsfile.DefaultPath(), filepath.Join(dir, `drivers\etc\hosts`))
}
