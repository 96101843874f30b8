package hostsfile

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"
	"time"

	"github.com/hostsfile/hostsfile/internal/format"
	"github.com/hostsfile/hostsfile/internal/inplace"
	"github.com/hostsfile/hostsfile/internal/interference"
	"github.com/hostsfile/hostsfile/internal/patch"
	"github.com/hostsfile/hostsfile/internal/sys"
)

// newFileMode lets every program that resolves names read a new file.
const newFileMode = 0o644

// A request describes one call that may change the file.
type request struct {
	// plan decides how to change the file's content, which is nil if the file
	// does not exist. It returns nil if nothing needs to be written.
	plan func(before []byte) (change, error)

	// caller is the caller's own context. A derived one would not report
	// cancellation once the default timeout had passed.
	caller context.Context

	retry     retryPolicy
	planFirst bool // call plan before waiting for other writers, and skip the wait if nothing changes
	skipAfter bool // the caller does not need Result.After, which costs a copy of the file

	// If usePerm is set, a new file gets perm (before umask) instead of newFileMode.
	usePerm bool
	perm    fs.FileMode
}

// A change is the new content, in the form that each write mode needs.
// It is a format.Change for a block, or a patch.Content for arbitrary bytes.
type change interface {
	Whole() [][]byte                             // the parts of a complete new file
	InPlace(before []byte) (patch.Script, error) // the writes that convert the existing file
}

// run carries out r. Every call that writes the file goes through it.
//
// It starts again only if a program that takes no lock has interfered. (lock does
// its own retrying if the file is busy, or is replaced while it waits.)
func (f File) run(ctx context.Context, r request) (Result, error) {
	r.caller = ctx
	if r.retry != limited { // all attempts share one deadline
		var cancel context.CancelFunc
		ctx, cancel = withDefaultTimeout(ctx)
		defer cancel()
	}
	var partial Result // from the first attempt that failed after writing something
	var lastInterference error
	for n := 1; ; n++ {
		result, err := f.attempt(ctx, r)
		if err == nil {
			// If an interrupted attempt had already made the change, report that write.
			if partial.Changed && !result.Changed {
				result.Changed = true
				result.InPlace = partial.InPlace
				result.Before = partial.Before
			}
			if result.Detached {
				return result, ErrDetached
			}
			return result, nil
		}
		if result.Changed && !partial.Changed {
			partial = result
			f.BeforeWrite = nil // it has seen the content from before our first write
		}

		contextEnded := ctx.Err() != nil && errors.Is(err, ctx.Err())
		if kind, ok := err.(interference.Kind); ok {
			err = fmt.Errorf("%w: %w", ErrInterference, kind)
			if r.retry.allows(n, kind) {
				lastInterference = err
				time.Sleep(time.Duration(min(n, maxAttempts)) * pauseStep)
				continue
			}
		} else if contextEnded && r.retry != limited && lastInterference != nil { // the retries used up the time
			err = fmt.Errorf("%w: %w", lastInterference, ctx.Err())
		}
		if partial.Changed {
			return Result{Changed: true}, fmt.Errorf("%w; the old content was not restored", err)
		}
		return Result{}, err
	}
}

// attempt locks the file, reads it, plans the change and commits it. If it
// returns an error, Result.Changed reports whether the file was modified anyway.
func (f File) attempt(ctx context.Context, r request) (Result, error) {
	arrival := interference.Arrive(f.Path)
	l, err := lock(ctx, f.Path, f.DryRun)
	if err != nil {
		return Result{}, err
	}
	defer l.unlock()
	if l.file == nil && f.MustExist {
		return Result{}, syscall.ENOENT
	}

	before, c, err := readAndPlan(l, r, arrival)
	if err != nil {
		return Result{}, err
	}
	result := Result{After: before}
	if c != nil {
		result, err = f.commit(l, r, before, c)
	}
	result.Before = before
	result.Detached = l.detached()
	return result, err
}

// readAndPlan reads the file and calls r.plan. If another program has the file
// open for writing, readAndPlan waits for it, unless the owner's block needs no
// change. It always waits if the file is empty, since the program is probably
// about to fill it.
func readAndPlan(l *lockedFile, r request, arrival interference.Arrival) (before []byte, c change, err error) {
	if l.file == nil {
		c, err = r.plan(nil)
		return nil, c, err
	}
	var planned fs.FileInfo // the state of the file that c is based on
	if r.planFirst && l.info.Size() > 0 && sys.HasWriter(l.file) {
		planned = l.info
		before, c, err = planNow(l, r)
		if c == nil && err == nil {
			return before, nil, nil
		}
	}
	var waitErr error
	l.info, l.hasWriter, waitErr = interference.AwaitWriters(l.ctx, l.file, arrival)
	if waitErr != nil {
		return nil, nil, waitErr
	}
	if interference.Unchanged(l.info, planned) {
		return before, c, err
	}
	return planNow(l, r)
}

// planNow reads the file, which must exist, and calls r.plan without waiting.
func planNow(l *lockedFile, r request) (before []byte, c change, err error) {
	before, err = l.read()
	if err != nil {
		return nil, nil, err
	}
	c, err = r.plan(before)
	return before, c, err
}

// commit chooses how to write c, and writes it. A missing file is created. An
// existing file is replaced by a rename if that is safe, and otherwise is written
// in place. The result has Changed, InPlace and After set.
func (f File) commit(l *lockedFile, r request, before []byte, c change) (Result, error) {
	if l.writeErr != nil {
		return Result{}, l.writeErr
	}
	// Either mode approves the write once it is planned, and one may follow the other. A
	// deadline that has passed does not stop it, because the wait that it limits is over.
	beforeWrite := f.BeforeWrite
	approve := func() error {
		if beforeWrite != nil && r.caller.Err() != context.Canceled {
			if err := beforeWrite(before); err != nil {
				return callbackError(err)
			}
			beforeWrite = nil
		}
		if r.caller.Err() == context.Canceled {
			return context.Canceled
		}
		return nil
	}
	if l.file == nil {
		create := func(parts [][]byte) (bool, error) { return l.create(parts, r.perm, r.usePerm) }
		return f.writeWhole(r, c, approve, create)
	}
	if err := l.findTarget(); err != nil {
		return Result{}, err
	}
	// A crash in create can leave a temporary file that is a second hard link,
	// which would rule out a rename. So leftovers are removed first.
	if !f.DryRun {
		if err := removeLeftovers(l.target); err != nil {
			return Result{}, err
		}
	}
	if !f.InPlace && !l.hasWriter && l.target != "" {
		ok, err := canRename(l.file, l.target)
		if err != nil {
			return Result{}, err
		}
		if ok {
			// The system may still refuse the rename, which leaves the file unchanged.
			result, err := f.writeWhole(r, c, approve, l.replace)
			if result.Changed || err != nil {
				return result, err
			}
		}
	}
	return f.writeInPlace(l, before, c, approve)
}

// wholeFile returns the parts of the complete new file.
func wholeFile(c change) ([][]byte, error) {
	parts := c.Whole()
	size := 0
	for _, part := range parts {
		size += len(part)
	}
	if size > format.MaxSize {
		return nil, ErrTooLarge
	}
	return parts, nil
}

// writeWhole passes the complete new content to publish, which reports whether
// it changed the file.
func (f File) writeWhole(r request, c change, approve func() error, publish func(parts [][]byte) (bool, error)) (Result, error) {
	parts, err := wholeFile(c)
	if err != nil {
		return Result{}, err
	}
	result := Result{Changed: true}
	if !r.skipAfter {
		result.After = bytes.Join(parts, nil)
	}
	if f.DryRun {
		return result, nil
	}
	if err := approve(); err != nil {
		return Result{}, err
	}
	result.Changed, err = publish(parts)
	return result, err
}

func (f File) writeInPlace(l *lockedFile, before []byte, c change, approve func() error) (Result, error) {
	script, err := c.InPlace(before)
	if err != nil {
		return Result{}, err
	}
	if script.Peak > format.MaxSize {
		return Result{}, ErrTooLarge
	}
	result := Result{Changed: true, InPlace: true, After: script.Data}
	if f.DryRun {
		return result, nil
	}
	if err := approve(); err != nil {
		return Result{}, err
	}
	if !l.hasWriter && sys.HasWriter(l.file) { // check now, since we are about to become a writer ourselves
		return Result{}, interference.Early
	}
	result.Changed, err = l.apply(before, script)
	if err == nil {
		sys.RecheckMtime(l.file, l.info.ModTime())
	}
	return result, err
}

// apply opens the file for writing, applies script and closes the file again. It
// reports whether the file was changed.
func (l *lockedFile) apply(before []byte, script patch.Script) (changed bool, err error) {
	file := inplace.File{Path: l.path, Info: l.info}
	file.Retry = func(op func() error) error { return retryWhileBusy(l.ctx, op) }
	if file.Writer, err = l.openToWrite(os.O_RDWR); err != nil {
		return false, err
	}
	defer sys.CloseWriter(file.Writer)
	if file.Appender, err = l.openToWrite(os.O_WRONLY | os.O_APPEND); err != nil {
		return false, err
	}
	defer sys.CloseWriter(file.Appender)
	return inplace.Apply(file, before, script)
}
