// Package sys contains the code that differs between operating systems: locks,
// leases, mounts and metadata. It knows nothing about the content of hosts
// files.
package sys

import (
	"bufio"
	"io"
	"os"
	"path/filepath"
	"time"
)

// PollInterval is the pause between checks of a condition that cannot be waited
// for. It is short compared to a sync, and long compared to a system call.
const PollInterval = time.Millisecond

// A LockRefusedError reports that the system allowed a file to be opened but
// not to be locked, as an AppArmor profile without the "k" permission does.
type LockRefusedError struct{ Err error }

func (e LockRefusedError) Error() string { return "locking was refused: " + e.Err.Error() }
func (e LockRefusedError) Unwrap() error { return e.Err }

// HasWriter reports whether any program has f's file open for writing. It
// returns false where HoldWriters cannot tell.
func HasWriter(f *os.File) bool {
	defer AdmitWriters(f)
	return !HoldWriters(f)
}

// WriteParts writes parts to w. It combines small parts into one write, and does
// not copy large ones.
func WriteParts(w io.Writer, parts [][]byte) error {
	b := bufio.NewWriter(w)
	for _, part := range parts {
		b.Write(part) // Flush returns any error
	}
	return b.Flush()
}

// RealPath resolves the symbolic links in path. It leaves the directory
// unresolved if resolving it would name a different directory, as happens with
// a container's /proc/PID/root, which reads as a link to the host's root.
func RealPath(path string) string {
	path = followLinks(path)
	real, _ := filepath.EvalSymlinks(Dir(path))
	given, _ := os.Stat(Dir(path))
	resolved, _ := os.Stat(real)
	if !os.SameFile(given, resolved) { // this also covers a failure of any of the calls above
		return path
	}
	_, name := filepath.Split(path)
	return filepath.Join(real, name)
}

// followLinks follows symbolic links in the last element of path, even if the
// final target does not exist.
func followLinks(path string) string {
	const maxLinks = 255 // more than any kernel follows, so a loop has already made Stat fail
	for range maxLinks {
		target, err := os.Readlink(path)
		if err != nil {
			break
		}
		if !filepath.IsAbs(target) {
			target = Dir(path) + target
		}
		path = target
	}
	return path
}

// Dir returns the directory of path, with a trailing separator. Unlike
// filepath.Dir, it does not clean the path, which would change the meaning of
// "link/..".
func Dir(path string) string {
	if dir, _ := filepath.Split(path); dir != "" {
		return dir
	}
	return "." + string(filepath.Separator)
}
