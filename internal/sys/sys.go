// Package sys contains the code that differs between operating systems: locks,
// leases, mounts and metadata. It knows nothing about the content of hosts
// files.
package sys

import (
	"bufio"
	"io"
	"os"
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
