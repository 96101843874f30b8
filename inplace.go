package hostsfile

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/hostsfile/hostsfile/internal/sys"
)

// A patcher performs steps on a file. It knows nothing of the format.
type patcher struct {
	file     *os.File
	appender *os.File // O_APPEND cannot overwrite what another program has just appended
}

// patch performs steps on the locked file, and takes them back if one fails.
func (l *lockedFile) patch(steps []step) error {
	var p patcher
	var err error
	if p.file, err = l.openToWrite(os.O_RDWR); err != nil {
		return err
	}
	defer p.file.Close()
	if p.appender, err = l.openToWrite(os.O_WRONLY | os.O_APPEND); err != nil {
		return err
	}
	defer p.appender.Close()

	// The steps build on what was read, which a killed writer may not have synced.
	if err := p.file.Sync(); err != nil {
		return err
	}
	if err := l.checkUnmoved(); err != nil {
		return err
	}
	for i, s := range steps {
		switch err := p.do(s); {
		case err == errMoved && (i == 0 || len(s.old) == 0):
			return err // space is claimed before any entry changes, so it can start over
		case err == errMoved:
			return errOverrun // the offsets are stale, so undoing is no safer than going on
		case err != nil:
			return p.undo(steps[:i+1], err)
		}
	}
	if now, err := os.Stat(l.path); err == nil && !os.SameFile(now, l.info) {
		return errOverrun
	}
	if err := advanceMtime(p.file, l.info.ModTime()); err != nil {
		return p.undo(steps, err)
	}
	return nil
}

// do performs s and syncs it, provided that the file still has s.old there.
func (p patcher) do(s step) error {
	size := len(s.old)
	if len(s.old) != len(s.new) {
		size++ // to see that the file ends here
	}
	found, err := p.read(s.off, size)
	switch {
	case err != nil:
	case len(s.new) == 0 && len(found) > len(s.old) && bytes.HasPrefix(found, s.old):
		return nil // lines were appended behind the free space, so it has to stay
	case !bytes.Equal(found, s.old):
		err = errMoved
	case len(s.new) == 0:
		err = sys.Truncate(p.file, int64(s.off))
	case len(s.old) == 0:
		err = p.append(s)
	default:
		_, err = p.file.WriteAt(s.new, int64(s.off))
	}
	if err != nil {
		return err
	}
	return p.file.Sync()
}

// append appends s.new, and checks that no other line got in ahead of it.
func (p patcher) append(s step) error {
	if _, err := p.appender.Write(s.new); err != nil {
		return err
	}
	found, err := p.read(s.off, len(s.new))
	if err == nil && !bytes.Equal(found, s.new) {
		return errMoved
	}
	return err
}

// undo reverses steps, of which the last may be partly done. It passes through
// the same states as they did, so it is as safe in a crash.
func (p patcher) undo(steps []step, cause error) error {
	for _, s := range slices.Backward(steps) {
		found, err := p.read(s.off, max(len(s.old), len(s.new)))
		switch {
		case err != nil || bytes.Equal(found, s.old):
		case len(s.old) == 0 && !bytes.HasPrefix(s.new, found), len(s.new) == 0 && len(found) > 0,
			len(s.old) == len(s.new) && len(found) != len(s.old):
			err = errMoved
		default:
			err = p.do(step{off: s.off, old: found, new: s.old})
		}
		if err != nil {
			return fmt.Errorf("%w; %w: %v", cause, errNotRestored, err)
		}
	}
	return cause
}

// read returns up to size bytes at off.
func (p patcher) read(off, size int) ([]byte, error) {
	buf := make([]byte, size)
	n, err := p.file.ReadAt(buf, int64(off))
	if err == io.EOF {
		err = nil
	}
	return buf[:n], err
}
