package hostsfile

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/hostsfile/hostsfile/internal/patch"
	"github.com/hostsfile/hostsfile/internal/sys"
)

// A patcher performs a script on a file. It knows nothing of the format.
type patcher struct {
	*lockedFile
	writer   *os.File
	appender *os.File // O_APPEND cannot overwrite what another program has just appended

	// want is what the file should hold by now. The script relies on the part
	// between the two offsets, which includes all of the owner's markers.
	want     []byte
	from, to int
}

// patch performs s on the locked file, which holds before. If the system refuses
// a step, it takes them all back.
//
// To save a copy of the file, want lives in s.Data: that is set back to before,
// and follows the steps, so after the last it holds the result again.
func (l *lockedFile) patch(before []byte, s patch.Script) (err error) {
	if !l.hasWriter && sys.HasWriter(l.file) { // once we have it open, this cannot be told
		return errStartOver
	}
	defer sys.BlockForks()()
	p := &patcher{lockedFile: l, want: append(s.Data[:0], before...), from: s.From, to: s.To}
	if p.writer, err = l.openToWrite(os.O_RDWR); err != nil {
		return err
	}
	defer p.writer.Close()
	if p.appender, err = l.openToWrite(os.O_WRONLY | os.O_APPEND); err != nil {
		return err
	}
	defer p.appender.Close()

	// The steps build on what was read, which a killed writer may not have synced.
	if err := p.writer.Sync(); err != nil {
		return err
	}
	if err := l.checkUntouched(); err != nil {
		return err
	}
	// After another program's write the offsets may be stale, so undoing is no
	// safer than going on. What is done stays, and is as harmless as a crash.
	switch done, err := p.perform(s.Steps); {
	case err == nil || err == errCollided:
		return err
	case err == errStartOver && (done == 0 || done < len(s.Steps) && len(s.Steps[done].Old) == 0):
		return err // no append follows a change to the block's lines, so a callback can run again
	case err == errStartOver:
		return errOverrun
	default:
		return p.undo(s.Steps[:min(done+1, len(s.Steps))], err)
	}
}

// perform does steps, reads the result back and advances mtime. It returns how
// many steps are done. The next may be partly done.
func (p *patcher) perform(steps []patch.Step) (done int, err error) {
	for i, s := range steps {
		if !s.Joined {
			err = p.checkWanted()
		}
		if err == nil {
			err = p.do(s)
		}
		if err == nil && (i+1 == len(steps) || !steps[i+1].Joined) {
			if err = p.checkWanted(); err == errStartOver {
				return i, errCollided
			} else if err == nil {
				err = p.writer.Sync()
			}
		}
		if err != nil {
			return i, err
		}
	}
	if err := cmp.Or(p.checkWanted(), checkLeadsTo(p.path, p.info)); err != nil {
		return len(steps), err
	}
	return len(steps), sys.AdvanceMtime(p.writer, p.info.ModTime())
}

func (p *patcher) checkWanted() error { return p.expect(p.from, p.want[p.from:min(p.to, len(p.want))]) }

// expect returns errStartOver unless the file has text at off.
func (p *patcher) expect(off int, text []byte) error {
	for chunk := range slices.Chunk(text, 64<<10) { // so that a large block costs no more memory
		if found, err := p.read(off, len(chunk)); err != nil || !bytes.Equal(found, chunk) {
			return cmp.Or(err, errStartOver)
		}
		off += len(chunk)
	}
	return nil
}

// do performs s, provided that the file still has s.Old there.
func (p *patcher) do(s patch.Step) error {
	if err := p.expect(s.Off, s.Old); err != nil {
		return err
	}
	if len(s.Old) != len(s.New) { // the file has to end there
		switch more, err := p.read(s.Off+len(s.Old), 1); {
		case err != nil:
			return err
		case len(more) > 0 && len(s.New) == 0:
			return nil // lines were appended behind the free space, so it has to stay
		case len(more) > 0:
			return errStartOver
		}
	}
	// Whatever happens between the last check and the write goes unnoticed, so
	// the quickest check comes last.
	if len(s.Old) > 0 && sys.EndsBefore(p.writer, s.Off) {
		return errStartOver
	}
	var err error
	switch p.written = true; {
	case len(s.New) == 0:
		err = p.patiently(func() error { return p.writer.Truncate(int64(s.Off)) })
	case len(s.Old) > 0:
		_, err = p.writer.WriteAt(s.New, int64(s.Off))
	default:
		if _, err = p.appender.Write(s.New); err == nil {
			err = p.expect(s.Off, s.New) // another program's line may have got in ahead
		}
	}
	if p.want != nil {
		p.want = slices.Replace(p.want, s.Off, s.Off+len(s.Old), s.New...)
	}
	return err
}

// undo reverses steps, of which the last may be partly done. It passes through
// the same states as they did, so it is as safe in a crash.
func (p *patcher) undo(steps []patch.Step, cause error) error {
	p.want = nil
	for _, s := range slices.Backward(steps) {
		found, err := p.read(s.Off, max(len(s.Old), len(s.New))+1)
		if len(s.Old) == len(s.New) {
			found = found[:min(len(found), len(s.Old))]
		}
		switch {
		case err != nil || bytes.Equal(found, s.Old):
		case len(s.Old) == 0 && !bytes.HasPrefix(s.New, found), len(s.New) == 0 && len(found) > 0,
			len(s.Old) == len(s.New) && len(found) != len(s.Old):
			err = ErrInterference
		default: // only what differs, since the rest may lie past a limit on the file's size
			err = p.do(patch.Step{Off: s.Off, Old: found, New: s.Old}.Trim())
		}
		if err == nil && !s.Joined {
			err = p.writer.Sync()
		}
		if err != nil {
			return fmt.Errorf("%w; undoing failed too: %v", cause, err)
		}
	}
	p.written = false
	return cause
}

// read returns up to size bytes at off.
func (p *patcher) read(off, size int) ([]byte, error) {
	buf := make([]byte, size)
	n, err := p.writer.ReadAt(buf, int64(off))
	if err == io.EOF {
		err = nil
	}
	return buf[:n], err
}
