package hostsfile

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"syscall"
	"time"

	"github.com/hostsfile/hostsfile/internal/sys"
)

const (
	// A program that has the file open for writing gets writerGrace to begin,
	// and then up to writerPatience to finish. Each update pays the first beside
	// a descriptor that was merely left open. The second outlasts most scripts.
	writerGrace    = 4 * time.Millisecond
	writerPatience = 2 * time.Second
)

// A lockedFile is a file whose lock is held, or the absence of one.
type lockedFile struct {
	path   string      // as the caller gave it
	target string      // the same with no symlinks, or "": see findTarget
	file   *os.File    // read-only; nil if there is no file
	info   fs.FileInfo // from before it was read

	hasWriter bool // another program has it open for writing, and is not done
	written   bool // some of what we wrote is in it

	ctx     context.Context // ends every wait
	cancel  context.CancelFunc
	held    *sys.Lock // on the file, on its folder, or nil
	endTurn func()    // lets the next goroutine in
}

func (l *lockedFile) unlock() {
	l.release()
	l.endTurn()
	l.cancel()
}

func (l *lockedFile) release() {
	if l.held != nil {
		l.held.Unlock()
	}
	l.file.Close()
	l.held, l.file, l.target = nil, nil, ""
}

func (l *lockedFile) open() (err error) {
	if l.file, err = sys.Open(l.path, os.O_RDONLY); err != nil {
		return err
	}
	if l.info, err = l.file.Stat(); err != nil {
		return err
	}
	if err := l.checkHeld(l.info); err != nil {
		return err
	}
	return checkFile(l.info)
}

// checkHeld checks that the lock is on what its path leads to now: a rename
// may have got there during the wait.
func (l *lockedFile) checkHeld(now fs.FileInfo) error {
	locked, err := l.held.Stat()
	if err == nil && !os.SameFile(locked, now) {
		return errStale
	}
	return err
}

func checkFile(info fs.FileInfo) error {
	switch {
	case info.IsDir():
		return fmt.Errorf("%w: not a regular file: %w", ErrInvalid, syscall.EISDIR)
	case !info.Mode().IsRegular():
		return fmt.Errorf("%w: not a regular file, but a device, pipe or socket", ErrInvalid)
	case info.Size() > maxSize:
		return ErrTooLarge
	}
	return nil
}

// read returns the whole file, or nil if there is none.
func (l *lockedFile) read() ([]byte, error) {
	if l.file == nil {
		return nil, nil
	}
	buf := bytes.NewBuffer(make([]byte, 0, l.info.Size()+bytes.MinRead))
	if _, err := buf.ReadFrom(io.NewSectionReader(l.file, 0, maxSize+1)); err != nil {
		return nil, err
	}
	if buf.Len() > maxSize {
		return nil, ErrTooLarge
	}
	return slices.Clip(buf.Bytes()), nil
}

// awaitWriters waits for other programs to close the file, if they have it open
// for writing. After "generator > hosts" the file is empty until the generator
// prints. A rename would throw that output away, and a write would mix with it.
//
// The caller asked for the lock at the given time. Its time in the queue counts
// as waiting, so that queued callers do not each wait in full, unless the file
// is empty, which is when writing too early does the most harm.
func (l *lockedFile) awaitWriters(asked time.Time) (err error) {
	for start := time.Now(); l.file != nil; {
		l.hasWriter = sys.HasWriter(l.file)
		if l.info, err = l.file.Stat(); err != nil || !l.hasWriter {
			return err
		}
		// A descriptor is idle unless it was written to recently. A time in the
		// future, or one that an update set, does not come from such a write.
		age := time.Since(l.info.ModTime())
		idle := age < 0 || age > writerPatience
		enough := l.info.Size() > 0 && (sys.Stamped(l.info) || time.Since(asked) > writerPatience)
		if waited := time.Since(start); waited > writerPatience || waited > writerGrace && (idle || enough) {
			break
		}
		// A deadline does not end this wait. Failing would be wrong if the
		// descriptor is idle, and writing now would be if it is not.
		if err := l.pause(); errors.Is(err, context.Canceled) {
			return err
		}
	}
	return nil
}

// detached reports whether the file has no name, though a mount still leads to it.
func (l *lockedFile) detached() bool {
	return l.file != nil && sys.Unlinked(l.info) && checkLeadsTo(l.path, l.info) == nil
}

// checkUntouched looks for traces of a writer that takes no lock.
func (l *lockedFile) checkUntouched() error {
	now, err := os.Stat(l.path)
	if err == nil && !isUnchanged(now, l.info) {
		return errStartOver
	}
	return startOverIfGone(err)
}

func isUnchanged(now, then fs.FileInfo) bool {
	return os.SameFile(now, then) && now.Size() == then.Size() && now.ModTime().Equal(then.ModTime())
}

// checkLeadsTo returns errStartOver unless path leads to file.
func checkLeadsTo(path string, file fs.FileInfo) error {
	now, err := os.Stat(path)
	if err == nil && !os.SameFile(now, file) {
		return errStartOver
	}
	return startOverIfGone(err)
}

func startOverIfGone(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return errStartOver
	}
	return err
}

// openToWrite opens the locked file once more, and explains a refusal.
func (l *lockedFile) openToWrite(flag int) (f *os.File, err error) {
	err = l.patiently(func() error {
		if f, err = sys.Open(l.path, flag); sys.Busy(err) {
			sys.YieldToForks()
		}
		return err
	})
	if err != nil {
		if sys.Immutable(l.file) {
			err = fmt.Errorf("%w: the file is marked immutable or append-only", err)
		}
		if _, linkErr := os.Readlink(l.path); linkErr == nil {
			err = fmt.Errorf("%w: the real file is %s", err, sys.RealPath(l.path))
		}
		return nil, startOverIfGone(err)
	}
	info, err := f.Stat()
	if err == nil && !os.SameFile(info, l.info) {
		err = errStartOver
	}
	if err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

// findTarget fixes the name that a rename is to replace, so that a symlink that
// changes meanwhile cannot send the content to another file. If no name is sure
// to be the locked file's, the target is "". For a missing file, lockFolder
// has fixed it.
func (l *lockedFile) findTarget() error {
	if l.file == nil {
		return nil
	}
	target := sys.RealPath(l.path)
	named, err := os.Lstat(target)
	if os.SameFile(named, l.info) {
		l.target = target
	} else if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) {
		return nil
	}
	return err
}

// writeParts joins small parts, to save calls, and copies no large one.
func writeParts(w io.Writer, parts [][]byte) error {
	b := bufio.NewWriter(w)
	for _, part := range parts {
		b.Write(part) // Flush repeats any error
	}
	return b.Flush()
}
