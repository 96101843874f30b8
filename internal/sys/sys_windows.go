package sys

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/windows"
)

const (
	LineEnding = "\r\n" // of a new file
	Supported  = true

	// Locks are mandatory on Windows, so locking the content would block the
	// resolver. This byte is far past the end of any hosts file.
	lockOffset = 1 << 62
)

// HostsPath returns the path of the system's hosts file.
func HostsPath() string {
	dir, err := windows.GetSystemDirectory()
	if err != nil {
		dir = filepath.Join(cmp.Or(os.Getenv("SystemRoot"), `C:\Windows`), "System32")
	}
	return filepath.Join(dir, "drivers", "etc", "hosts")
}

// A Lock is a held LockFileEx.
type Lock struct{ file *os.File }

// TryLock locks an existing file. It returns nil if the lock is held elsewhere.
func TryLock(path string, shared bool) (*Lock, error) {
	l, err := lock(path, shared, windows.LOCKFILE_FAIL_IMMEDIATELY)
	if errors.Is(err, windows.ERROR_LOCK_VIOLATION) {
		return nil, nil
	}
	return l, err
}

// WaitLock locks an existing file, however long that takes.
func WaitLock(path string, shared bool) (*Lock, error) { return lock(path, shared, 0) }

func lock(path string, shared bool, flags uint32) (*Lock, error) {
	f, err := Open(path, os.O_RDONLY)
	if err != nil {
		return nil, err
	}
	if !shared {
		flags |= windows.LOCKFILE_EXCLUSIVE_LOCK
	}
	if err := windows.LockFileEx(windows.Handle(f.Fd()), flags, 0, 1, 0, farByte()); err != nil {
		f.Close()
		return nil, os.NewSyscallError("LockFileEx", err)
	}
	return &Lock{f}, nil
}

func farByte() *windows.Overlapped { return &windows.Overlapped{OffsetHigh: lockOffset >> 32} }

// Stat describes the file that is locked.
func (l *Lock) Stat() (fs.FileInfo, error) { return l.file.Stat() }

// Unlock releases the lock immediately. If the file were only closed, Windows
// could release it later.
func (l *Lock) Unlock() error {
	unlockErr := windows.UnlockFileEx(windows.Handle(l.file.Fd()), 0, 1, 0, farByte())
	closeErr := l.file.Close()
	return errors.Join(unlockErr, closeErr)
}

// MoveNew renames a file durably, and fails rather than replace another.
func MoveNew(from, to string) error {
	from16, fromErr := windows.UTF16PtrFromString(from)
	to16, toErr := windows.UTF16PtrFromString(to)
	if err := errors.Join(fromErr, toErr); err != nil {
		return err
	}
	return os.NewSyscallError("MoveFileEx", windows.MoveFileEx(from16, to16, windows.MOVEFILE_WRITE_THROUGH))
}

// Busy reports whether a call failed only because another program holds the
// file, as virus scanners and the DNS client do.
func Busy(err error) bool {
	return errors.Is(err, windows.ERROR_SHARING_VIOLATION) || errors.Is(err, windows.ERROR_USER_MAPPED_FILE)
}
