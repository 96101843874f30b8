// Package inplace applies a patch.Script to an open file, and undoes it if the
// system refuses a step. It knows nothing about the format of a hosts file.
package inplace

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"

	"github.com/hostsfile/hostsfile/internal/interference"
	"github.com/hostsfile/hostsfile/internal/patch"
	"github.com/hostsfile/hostsfile/internal/sys"
)

// A File is a file whose lock the caller holds.
type File struct {
	Path     string
	Info     fs.FileInfo // the state of the file before it was read
	Writer   *os.File    // opened with O_RDWR
	Appender *os.File    // opened with O_APPEND, so it cannot overwrite what another program has just appended

	// Retry calls op until no other program's hold on the file makes it fail.
	Retry func(op func() error) error
}

// A patcher is the state of one call to Apply.
type patcher struct {
	File
	wrote bool   // whether any write has been attempted
	buf   []byte // reused by read

	// want is the content that the file should have after the steps so far.
	// The script relies on want[from:to], which includes the owner's markers.
	want     []byte
	from, to int
}

// Apply applies s to f, whose content is before. It reports whether the file was
// changed, which can be the case even if it returns an error.
//
// To save a copy of the file, Apply uses s.Data as its working memory. After a
// successful call, s.Data holds the new content again.
func Apply(f File, before []byte, s patch.Script) (changed bool, err error) {
	// The steps build on what was read, which a killed writer may not have synced.
	if err := f.Writer.Sync(); err != nil {
		return false, err
	}
	p := &patcher{File: f, want: append(s.Data[:0], before...), from: s.From, to: s.To}
	if err := interference.CheckUnchanged(f.Path, f.Info); err != nil {
		return false, err
	}

	// After another program has written, the offsets may be wrong, so undoing
	// is not safe. The steps so far are kept, and do no more harm than a crash.
	switch done, err := p.perform(s.Steps); {
	case err == nil:
		return true, nil
	case err == interference.Collision:
		return p.wrote, err
	case err == interference.Early && (done == 0 || done < len(s.Steps) && s.Steps[done].Size == 0):
		// The step that failed is the first, or an append. Scripts append before
		// they change the block's lines, so those lines are still the old ones.
		return p.wrote, err
	case err == interference.Early:
		return p.wrote, interference.Late
	default:
		if undoErr := p.undo(before, s.Steps[:min(done+1, len(s.Steps))]); undoErr != nil {
			return p.wrote, fmt.Errorf("%w; undoing the change failed too: %v", err, undoErr)
		}
		return false, err
	}
}

// perform applies steps, reads the result back and advances the modification
// time. It returns the number of complete steps. The next one may be partly done.
func (p *patcher) perform(steps []patch.Step) (done int, err error) {
	for i, s := range steps {
		if !s.Joined {
			err = p.verify()
		}
		if err == nil {
			err = p.do(s)
		}
		if err == nil && (i+1 == len(steps) || !steps[i+1].Joined) {
			if err = p.verify(); err == interference.Early {
				return i, interference.Collision
			} else if err == nil {
				err = p.Writer.Sync()
			}
		}
		if err != nil {
			return i, err
		}
	}
	if err := cmp.Or(p.verify(), interference.CheckSameFile(p.Path, p.Info)); err != nil {
		return len(steps), err
	}
	return len(steps), sys.AdvanceMtime(p.Writer, p.Info.ModTime())
}

// verify checks every byte that the script relies on.
func (p *patcher) verify() error { return p.expect(p.from, p.want[p.from:min(p.to, len(p.want))]) }

// expect returns interference.Early unless the file has text at off.
func (p *patcher) expect(off int, text []byte) error {
	for chunk := range slices.Chunk(text, 64<<10) { // so that a large block needs no more memory
		if found, err := p.read(off, len(chunk)); err != nil || !bytes.Equal(found, chunk) {
			return cmp.Or[error](err, interference.Early)
		}
		off += len(chunk)
	}
	return nil
}

// do applies s, provided that the range that it writes holds what it should.
func (p *patcher) do(s patch.Step) error {
	from, to := s.Off-s.Lead, s.Off+s.Size+s.Trail
	if err := p.expect(from, p.want[from:to]); err != nil {
		return err
	}
	if s.Size != len(s.New) { // an append or a truncation, so the file must end here
		switch more, err := p.read(to, 1); {
		case err != nil:
			return err
		case len(more) > 0 && len(s.New) == 0:
			return nil // truncating would remove lines that another program has appended
		case len(more) > 0:
			return interference.Early
		}
	}
	p.want = s.Apply(p.want)

	// Whatever happens between the last check and the write goes unnoticed, so
	// the quickest check comes last.
	if s.Size > 0 && sys.EndsBefore(p.Writer, from) {
		return interference.Early
	}
	var err error
	switch p.wrote = true; {
	case len(s.New) == 0:
		err = p.Retry(func() error { return p.Writer.Truncate(int64(s.Off)) })
	case s.Size > 0:
		_, err = p.Writer.WriteAt(p.want[from:to], int64(from))
	default:
		if _, err = p.Appender.Write(s.New); err == nil {
			err = p.expect(s.Off, s.New) // another program may have appended first
		}
	}
	return err
}

// undo reverses steps, the last of which may be partly done, to restore before.
// The file passes through the same states as on the way forward, so a crash is
// equally harmless.
func (p *patcher) undo(before []byte, steps []patch.Step) error {
	// Steps do not record what they replace, so replay them to find out.
	replaced := make([][]byte, len(steps))
	p.want = append(p.want[:0], before...)
	for i, s := range steps {
		replaced[i] = bytes.Clone(p.want[s.Off : s.Off+s.Size])
		p.want = s.Apply(p.want)
	}

	for i, s := range slices.Backward(steps) {
		found, err := p.read(s.Off, max(s.Size, len(s.New))+1)
		if s.Size == len(s.New) {
			found = found[:min(len(found), s.Size)]
		}
		p.want = slices.Replace(p.want, s.Off, s.Off+len(s.New), found...)
		switch {
		case err != nil || bytes.Equal(found, replaced[i]):
		case s.Size == 0 && !bytes.HasPrefix(s.New, found), len(s.New) == 0 && len(found) > 0,
			s.Size == len(s.New) && len(found) != s.Size:
			err = interference.Late // another program has changed the file's size
		default: // write only what differs, since the rest may lie past a limit on file size
			err = p.do(patch.Replace(s.Off, found, replaced[i]))
		}
		if kind, ok := err.(interference.Kind); ok {
			return fmt.Errorf("another program interfered: %v", kind)
		}
		if err == nil && !s.Joined {
			err = p.Writer.Sync()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// read returns up to size bytes at off. They are valid until the next call.
func (p *patcher) read(off, size int) ([]byte, error) {
	p.buf = slices.Grow(p.buf[:0], size)
	n, err := p.Writer.ReadAt(p.buf[:size], int64(off))
	if err == io.EOF {
		err = nil
	}
	return p.buf[:n], err
}
