//go:build unix && !aix && (!solaris || illumos)

package sys

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"

	"github.com/gofrs/flock"
	"golang.org/x/sys/unix"
)

const (
	LineEnding = "\n" // of a new file
	Supported  = true
	CanLockDir = true

	// noSideEffects protects the caller if the file is replaced by a FIFO, which
	// would block, or by a terminal, which could become the caller's controlling
	// terminal.
	noSideEffects = unix.O_NONBLOCK | unix.O_NOCTTY
)

// HostsPath returns the path of the system's hosts file.
func HostsPath() string { return "/etc/hosts" }

// A Lock is a held flock(2).
type Lock = flock.Flock

// TryLock locks an existing file or directory. It returns nil if the lock is
// held elsewhere.
func TryLock(path string, shared bool) (*Lock, error) {
	l := newLock(path)
	try := l.TryLock
	if shared {
		try = l.TryRLock
	}
	if ok, err := try(); !ok {
		return nil, lockError(err)
	}
	return l, nil
}

// WaitLock locks an existing file or directory, and waits for as long as that
// takes.
func WaitLock(path string, shared bool) (*Lock, error) {
	l := newLock(path)
	wait := l.Lock
	if shared {
		wait = l.RLock
	}
	err := wait()
	for errors.Is(err, unix.EINTR) {
		err = wait()
	}
	if err != nil {
		return nil, lockError(err)
	}
	return l, nil
}

// lockError marks a permission error that came from flock and not from open.
func lockError(err error) error {
	if err == unix.EACCES || err == unix.EPERM {
		return LockRefusedError{err}
	}
	return err
}

// Denial returns the system's reason if err, from opening or locking a file, means
// that the caller lacks the access that this needs. Otherwise it returns nil.
func Denial(err error) error {
	var errno syscall.Errno
	errors.As(err, &errno)
	switch errno {
	case unix.EACCES, unix.EPERM, unix.EROFS:
		return errno
	case unix.EBADF: // NFS refuses an exclusive lock on a file that is not open for writing
		return unix.EACCES
	}
	return nil
}

func newLock(path string) *Lock {
	return flock.New(path, flock.SetFlag(os.O_RDONLY|noSideEffects)) // by default, flock would create the file
}

// Open opens an existing file.
func Open(path string, flag int) (*os.File, error) { return os.OpenFile(path, flag|noSideEffects, 0) }

// Busy reports whether Open failed because another process, such as a file
// server, holds a lease on the file. Open has then asked that process to
// release the lease, but has not waited for it.
func Busy(err error) bool { return errors.Is(err, unix.EAGAIN) }

// touch sets a file's times to the present, which needs only write access.
func touch(path string) error { return os.NewSyscallError("utimes", unix.Utimes(path, nil)) }

// ID identifies the file that info describes.
func ID(_ string, info fs.FileInfo) string {
	st := info.Sys().(*syscall.Stat_t)
	return fmt.Sprint(st.Dev, ":", st.Ino)
}

// hasNoLinks reports whether the file that info describes has been deleted from
// every directory.
func hasNoLinks(info fs.FileInfo) bool { return info.Sys().(*syscall.Stat_t).Nlink == 0 }
