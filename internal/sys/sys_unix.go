//go:build unix

package sys

import (
	"errors"
	"io/fs"
	"os"
	"syscall"

	"github.com/gofrs/flock"
	"golang.org/x/sys/unix"
)

const (
	LineEnding    = "\n" // of a new file
	CanLockFolder = true

	// noSideEffects keeps a FIFO or a terminal, swapped in for the file, from
	// blocking the caller or becoming its own.
	noSideEffects = unix.O_NONBLOCK | unix.O_NOCTTY
)

// HostsPath returns the path of the system's hosts file.
func HostsPath() string { return "/etc/hosts" }

// A Lock is a held flock(2).
type Lock = flock.Flock

// TryLock locks an existing file or folder, or returns nil if another has it.
func TryLock(path string, shared bool) (*Lock, error) {
	l := newLock(path)
	try := l.TryLock
	if shared {
		try = l.TryRLock
	}
	if ok, err := try(); !ok {
		return nil, err
	}
	return l, nil
}

// WaitLock locks an existing file or folder, however long that takes.
func WaitLock(path string, shared bool) (*Lock, error) {
	l := newLock(path)
	wait := l.Lock
	if shared {
		wait = l.RLock
	}
	for {
		if err := wait(); err == nil {
			return l, nil
		} else if !errors.Is(err, unix.EINTR) {
			return nil, err
		}
	}
}

func newLock(path string) *Lock {
	return flock.New(path, flock.SetFlag(os.O_RDONLY|noSideEffects)) // the default would create it
}

// Open opens an existing file.
func Open(path string, flag int) (*os.File, error) { return os.OpenFile(path, flag|noSideEffects, 0) }

// Truncate cuts f off at size.
func Truncate(f *os.File, size int64) error { return f.Truncate(size) }

// Touch sets a file's times to the present, which needs only write access.
func Touch(path string) error { return os.NewSyscallError("utimes", unix.Utimes(path, nil)) }

// A FileID tells files apart, as a map key.
type FileID struct{ dev, ino uint64 }

// ID identifies the file that info describes.
func ID(_ string, info fs.FileInfo) FileID {
	st := info.Sys().(*syscall.Stat_t)
	return FileID{dev: uint64(st.Dev), ino: uint64(st.Ino)}
}
