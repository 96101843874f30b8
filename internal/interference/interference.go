// Package interference detects programs that write the hosts file without
// taking its lock, such as editors and shell scripts. They cannot be kept out,
// so an update waits for them and checks whether they have changed the file.
package interference

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"time"

	"github.com/hostsfile/hostsfile/internal/sys"
)

// A Kind is an error that says at which point of an update another program wrote.
// Its text continues that of hostsfile.ErrInterference.
type Kind string

const (
	// Early means that the program wrote before the update had written any of
	// the block's lines.
	Early Kind = "it keeps changing the file"

	// Late means that the program wrote after that, so the file may contain
	// part of the update.
	Late Kind = "it rewrote the file during the update"

	// Collision means that the program wrote between the update's last check
	// and its write, which may therefore have damaged the program's lines.
	Collision Kind = "it wrote at the same instant, so check the file"
)

func (k Kind) Error() string { return string(k) }

// Unchanged reports whether now and then describe the same file, with the same
// size and modification time. It returns false if either is nil.
func Unchanged(now, then fs.FileInfo) bool {
	return os.SameFile(now, then) && now.Size() == then.Size() && now.ModTime().Equal(then.ModTime())
}

// CheckUnchanged returns Early unless the file at path is still as info describes it.
func CheckUnchanged(path string, info fs.FileInfo) error { return check(path, info, Unchanged) }

// CheckSameFile returns Early unless path still names the file that info describes.
func CheckSameFile(path string, info fs.FileInfo) error { return check(path, info, os.SameFile) }

func check(path string, then fs.FileInfo, same func(now, then fs.FileInfo) bool) error {
	now, err := os.Stat(path)
	if err == nil && !same(now, then) {
		return Early
	}
	return IfMissing(err)
}

// IfMissing returns Early if err says that a file does not exist, and otherwise
// returns err. It is for operations on a file that existed a moment ago.
func IfMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return Early
	}
	return err
}

const (
	// idleWait is the time that an open descriptor has to start writing. It is
	// short because every change pays it if a descriptor was merely left open.
	idleWait = 4 * time.Millisecond

	// maxWait is the time that a program has to finish. Most scripts need less.
	maxWait = 2 * time.Second
)

// An Arrival records when a caller began to wait for the lock, and the state of
// the file at that time.
type Arrival struct {
	time time.Time
	info fs.FileInfo // nil if there was no file
}

// Arrive returns the Arrival of a caller that is about to lock path.
func Arrive(path string) Arrival {
	info, _ := os.Stat(path)
	return Arrival{time.Now(), info}
}

// AwaitWriters waits for programs that have f's file open for writing to close
// it. For example, after "generator > hosts" the file is empty until the
// generator prints. A rename would discard that output, and a write in place
// would mix with it. AwaitWriters returns the file's state after the wait, and
// whether a program still has it open.
//
// So that callers in a queue do not each wait in full for the same program, the
// time since the caller's arrival counts as waiting. That applies only if the file
// has not been emptied or shortened since then, which would mean a new rewrite.
func AwaitWriters(ctx context.Context, f *os.File, arrival Arrival) (info fs.FileInfo, stillOpen bool, err error) {
	start := time.Now()
	for {
		stillOpen = sys.HasWriter(f)
		info, err = f.Stat()
		if err != nil || !stillOpen {
			return info, stillOpen, err
		}
		// The descriptor is idle unless the file was written recently. A time in the
		// future does not come from such a write. An earlier update's write counts,
		// because no timestamp reliably tells it apart from another program's.
		age := time.Since(info.ModTime())
		idle := age < 0 || age > maxWait
		notShortened := os.SameFile(info, arrival.info) && info.Size() >= arrival.info.Size()
		sameRewrite := notShortened && info.Size() > 0
		waitedEnough := sameRewrite && time.Since(arrival.time) > maxWait
		limit := maxWait
		if idle || waitedEnough {
			limit = idleWait
		}
		if time.Since(start) > limit {
			return info, true, nil
		}
		// A deadline does not end this wait. Failing would be wrong if the
		// descriptor is idle, and writing now would be wrong if it is in use.
		time.Sleep(sys.PollInterval)
		if ctx.Err() == context.Canceled {
			return nil, true, ctx.Err()
		}
	}
}
