package sys

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"time"
)

const coarsestTick = 2 * time.Second // the coarsest timestamp resolution of any file system, which is FAT's

// AdvanceMtime gives f a modification time that is later than old, and later than
// the last write to f. Go's resolver and CoreDNS do not reload a file whose size and
// modification time are unchanged.
//
// The file system may round times, so AdvanceMtime tries ever larger steps. If old is
// the latest time that it can store, AdvanceMtime settles for a time that differs from old.
//
// A caller that does not own the file may only set the current time. In that case
// any time that differs from both old and that of the last write is accepted.
func AdvanceMtime(f *os.File, old time.Time) error {
	info, err := f.Stat()
	if err != nil {
		return err
	}
	written := info.ModTime()
	path := PathTo(f)
	for _, floor := range []time.Time{latest(old, written), written} {
		for step := time.Microsecond; step < 2*coarsestTick; step *= 2 {
			mtime := latest(time.Now(), floor.Add(step))
			// Some FUSE file systems ignore a modification time unless an access time comes with it.
			err := os.Chtimes(path, time.Now(), mtime)
			notOwner := errors.Is(err, fs.ErrPermission)
			if notOwner {
				time.Sleep(step)
				err = touch(path)
			}
			if err != nil {
				return err
			}
			info, err := f.Stat()
			if err != nil {
				return err
			}
			stored := info.ModTime()
			touched := notOwner && !stored.Equal(written)
			advanced := stored.After(floor) || touched
			if advanced && !stored.Equal(old) {
				return nil
			}
		}
	}
	return errors.New("the file system does not advance the modification time")
}

// RecheckMtime advances f's modification time again, if it can, unless that time
// is still later than old. Call it after closing the handles that wrote to the file,
// because Windows may set the time to the present when such a handle is closed.
func RecheckMtime(f *os.File, old time.Time) {
	info, err := f.Stat()
	if err == nil && !info.ModTime().After(old) {
		AdvanceMtime(f, old)
	}
}

// FreshenMtime sets the modification time of a newly published file to the
// current time, if it can. c-ares reloads the file only if that time is not
// before its last load, which may have happened while the new file was still
// being synced.
func FreshenMtime(path string) {
	now := time.Now()
	if info, err := os.Stat(path); err == nil && info.ModTime().Before(now) {
		os.Chtimes(path, now, now)
	}
}

func latest(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }
