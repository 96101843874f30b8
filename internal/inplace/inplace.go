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

// compareChunk is the number of bytes that are read back at a time, so that
// checking a large block needs no more memory than checking a small one.
const compareChunk = 64 << 10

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
	buf   []byte // reused by read and do; it is large enough to start at a memory page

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
	p := &patcher{File: f, buf: make([]byte, compareChunk), want: append(s.Data[:0], before...), from: s.From, to: s.To}
	if err := interference.CheckUnchanged(f.Path, f.Info); err != nil {
		return false, err
	}

	done, err := p.perform(s.Steps)

	// Scripts append before they change the block's lines. So those are still the old
	// ones if the step that failed is the first or an append.
	failedToAppend := done < len(s.Steps) && s.Steps[done].Size == 0
	hasOldLines := done == 0 || failedToAppend

	// After another program has written, the offsets may be wrong, so undoing
	// is not safe. The steps so far are kept, and do no more harm than a crash.
	switch {
	case err == nil:
		return true, nil
	case err == interference.Early && !hasOldLines:
		return p.wrote, interference.Late
	case err == interference.Early, err == interference.Collision:
		return p.wrote, err
	}

	started := s.Steps[:min(done+1, len(s.Steps))]
	if undoErr := p.undo(before, started); undoErr != nil {
		return p.wrote, fmt.Errorf("%w; undoing the change failed too: %v", err, undoErr)
	}
	return false, err
}

// perform applies steps, reads the result back and advances the modification
// time. It returns the number of complete steps. The next one may be partly done.
func (p *patcher) perform(steps []patch.Step) (done int, err error) {
	for i, s := range steps {
		if !s.Joined {
			if err := p.verify(); err != nil {
				return i, err
			}
		}
		if err := p.do(s); err != nil {
			return i, err
		}
		sharesNextSync := i+1 < len(steps) && steps[i+1].Joined
		if sharesNextSync {
			continue
		}
		if err := p.verifyAndSync(); err != nil {
			return i, err
		}
	}
	contentErr := p.verify()
	pathErr := interference.CheckSameFile(p.Path, p.Info)
	if err := cmp.Or(contentErr, pathErr); err != nil {
		return len(steps), err
	}
	return len(steps), sys.AdvanceMtime(p.Writer, p.Info.ModTime())
}

// verifyAndSync checks the writes since the last sync, and flushes them to disk.
// The file was as expected just before those writes, so a difference is a collision.
func (p *patcher) verifyAndSync() error {
	err := p.verify()
	if err == interference.Early {
		return interference.Collision
	}
	if err != nil {
		return err
	}
	return p.Writer.Sync()
}

// verify checks every byte that the script relies on.
func (p *patcher) verify() error {
	to := min(p.to, len(p.want))
	return p.expect(p.from, p.want[p.from:to])
}

// expect returns interference.Early unless the file has text at off.
func (p *patcher) expect(off int, text []byte) error {
	for chunk := range slices.Chunk(text, compareChunk) {
		found, err := p.read(off, len(chunk))
		if err != nil {
			return err
		}
		if !bytes.Equal(found, chunk) {
			return interference.Early
		}
		off += len(chunk)
	}
	return nil
}

// do applies s, provided that the range that it writes holds what it should.
func (p *patcher) do(s patch.Step) error {
	from := s.Off - s.Lead
	to := s.Off + s.Size + s.Trail
	if err := p.expect(from, p.want[from:to]); err != nil {
		return err
	}
	if s.Len() == 0 {
		return p.truncate(s.Off)
	}
	if s.Size == 0 {
		return p.append(s)
	}
	size := len(p.want)
	p.want = s.Apply(p.want)
	text := p.want[from:to]
	if len(text) <= patch.PageSize { // a kill can also cut a write short where its source enters a page that is not in memory
		text = append(p.buf[:0], text...)
	}

	// Whatever happens between the last check and the write goes unnoticed, so
	// the quickest check comes last.
	if sys.Truncated(p.Writer, size, from) {
		return interference.Early
	}
	p.wrote = true
	_, err := p.Writer.WriteAt(text, int64(from))
	return err
}

// append applies s, provided that the file ends where s starts.
func (p *patcher) append(s patch.Step) error {
	more, err := p.read(s.Off, 1)
	if err != nil {
		return err
	}
	if len(more) > 0 {
		return interference.Early
	}
	p.want = s.Apply(p.want)
	p.wrote = true
	if _, err := p.Appender.Write(p.want[s.Off:]); err != nil {
		return err
	}
	return p.expect(s.Off, p.want[s.Off:]) // another program may have appended first
}

// truncate cuts the file off at size, unless another program has appended to it. A line that
// is appended between that check and the truncation is lost, so nothing else comes between them.
func (p *patcher) truncate(size int) error {
	if sys.Truncated(p.Writer, len(p.want), size) {
		return interference.Early
	}
	end := len(p.want)
	return p.Retry(func() error {
		more, err := p.read(end, 1)
		if err != nil || len(more) > 0 {
			return err
		}
		p.wrote = true
		p.want = p.want[:size]
		return p.Writer.Truncate(int64(size))
	})
}

// undo reverses steps, the last of which may be partly done, to restore before.
// The file passes through the same states as on the way forward, so a crash is
// equally harmless.
func (p *patcher) undo(before []byte, steps []patch.Step) error {
	// Steps do not record what they replace, and large ones do not record what they
	// write. So replay them to find out.
	replaced := make([][]byte, len(steps))
	written := make([][]byte, len(steps))
	p.want = append(p.want[:0], before...)
	for i, s := range steps {
		replaced[i] = bytes.Clone(p.want[s.Off : s.Off+s.Size])
		p.want = s.Apply(p.want)
		written[i] = bytes.Clone(p.want[s.Off : s.Off+s.Len()])
	}

	for i, s := range slices.Backward(steps) {
		err := p.undoStep(patch.Step{Off: s.Off, Size: s.Size, New: written[i]}, replaced[i])
		if kind, ok := err.(interference.Kind); ok {
			return fmt.Errorf("another program interfered: %v", kind)
		}
		if err != nil {
			return err
		}
		if !s.Joined {
			if err := p.Writer.Sync(); err != nil {
				return err
			}
		}
	}
	return nil
}

// undoStep puts back replaced, the bytes that s was to replace. The step may be
// done, partly done or not begun.
func (p *patcher) undoStep(s patch.Step, replaced []byte) error {
	found, err := p.read(s.Off, max(s.Size, len(s.New))+1)
	if err != nil {
		return err
	}
	isOverwrite := s.Size == len(s.New)
	if isOverwrite {
		found = found[:min(len(found), s.Size)]
	}
	p.want = slices.Replace(p.want, s.Off, s.Off+len(s.New), found...)
	if bytes.Equal(found, replaced) {
		return nil
	}

	// Each of these means that another program has changed the file's size.
	foreignAppend := s.Size == 0 && !bytes.HasPrefix(s.New, found)
	grewAfterTruncation := len(s.New) == 0 && len(found) > 0
	cutShort := isOverwrite && len(found) != s.Size
	if foreignAppend || grewAfterTruncation || cutShort {
		return interference.Late
	}
	// Write only what differs, since the rest may lie past a limit on file size.
	return p.do(patch.Replace(s.Off, found, replaced))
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
