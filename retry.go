package hostsfile

import (
	"time"

	"github.com/hostsfile/hostsfile/internal/interference"
)

const (
	maxAttempts = 10                   // enough to outlast a script's burst of appends
	pauseStep   = 2 * time.Millisecond // about as long as a script takes to rewrite a small file
)

// A retryPolicy says how often an update starts again after a program that takes no lock
// has interfered with it.
type retryPolicy int

const (
	// limited allows maxAttempts. It is for a caller's callback, which may be
	// slow or have side effects.
	limited retryPolicy = iota

	// untilDeadline allows attempts until the caller's deadline.
	untilDeadline

	// repeatable is like untilDeadline, but allows another attempt even if part of
	// the block has been written. It is for updates that ignore the block's old lines.
	repeatable
)

// allows reports whether to try again after attempt n has failed with kind.
func (p retryPolicy) allows(n int, kind interference.Kind) bool {
	switch kind {
	case interference.Collision:
		return false // we wrote at the same instant and may have damaged its lines, so tell the caller
	case interference.Late:
		return p == repeatable // any other update might apply its change twice
	}
	return p != limited || n < maxAttempts
}
