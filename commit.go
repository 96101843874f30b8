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

// This file takes one call from the lock to the disk, and starts it again if necessary.

// newFileMode lets every program that resolves names read a new file.
const newFileMode = 0o644

// A request describes one call that may change the file.
type request struct {
	// plan decides how to change the file's content, which is nil if the file
	// does not exist. It returns nil if nothing needs to be written.
	plan func(before []byte) (change, error)

	retry     retryPolicy
	planFirst bool // call plan before waiting for other writers, and skip the wait if nothing changes
	skipAfter bool // the caller does not need Result.After, which costs a copy of the file

	// If perm is not nil, a new file gets it (before umask) instead of newFileMode.
	perm *fs.FileMode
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
func (f File) run(caller context.Context, r request) (Result, error) {
	ctx := caller
	if r.retry != limited { // all attempts share one deadline
		var cancel context.CancelFunc
		ctx, cancel = withDefaultTimeout(caller)
		defer cancel()
	}
	var partial Result // from the first attempt that failed after writing something
	var lastInterference error
	for n := 1; ; n++ {
		a := &attempt{File: f, request: r, caller: caller}
		result, err := a.do(ctx)
		if err == nil || err == ErrDetached {
			// If an interrupted attempt had already made the change, report that write.
			if partial.Changed && !result.Changed {
				result.Changed = true
				result.InPlace = partial.InPlace
				result.Before = partial.Before
			}
			return result, err
		}
		if result.Changed && !partial.Changed {
			partial = result
			f.BeforeWrite = nil // it has seen the content from before our first write
		}

		if kind, ok := err.(interference.Kind); ok {
			err = fmt.Errorf("%w: %w", ErrInterference, kind)
			if r.retry.allows(n, kind) {
				lastInterference = err
				time.Sleep(time.Duration(min(n, maxAttempts)) * pauseStep)
				if r.retry == limited || ctx.Err() == nil {
					continue
				}
				err = ctx.Err()
			}
		}
		contextEnded := ctx.Err() != nil && errors.Is(err, ctx.Err())
		if contextEnded && r.retry != limited && lastInterference != nil { // the retries used up the time
			err = fmt.Errorf("%w: %w", lastInterference, ctx.Err())
		}
		if partial.Changed {
			return Result{Changed: true}, fmt.Errorf("%w; the old content was not restored", err)
		}
		return Result{}, err
	}
}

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

// An attempt is one try at a request, during which the lock is held.
type attempt struct {
	File
	request
	*lockedFile

	// caller is the caller's own context. A derived one would not report
	// cancellation once the default timeout had passed.
	caller context.Context

	before []byte // the content that was read, or nil if the file does not exist
	change change // what the plan made of before, or nil if nothing needs to be written
}

// do locks the file, reads it, plans the change and commits it. If it returns
// an error, Result.Changed reports whether the file was modified anyway.
func (a *attempt) do(ctx context.Context) (result Result, err error) {
	arrival := interference.Arrive(a.Path)
	if a.lockedFile, err = lock(ctx, a.Path, a.DryRun); err != nil {
		return Result{}, err
	}
	defer a.unlock()
	if a.file == nil && a.MustExist {
		return Result{}, syscall.ENOENT
	}

	if err := a.awaitAndPlan(arrival); err != nil {
		return Result{}, err
	}
	result = Result{After: a.before}
	if a.change != nil {
		result, err = a.commit()
	}
	result.Before = a.before
	if err == nil && a.detached() {
		return result, ErrDetached
	}
	return result, err
}

// awaitAndPlan calls readAndPlan. If another program has the file open for writing,
// awaitAndPlan waits for it, unless the owner's block needs no change. It always waits
// if the file is empty, since the program is probably about to fill it.
func (a *attempt) awaitAndPlan(arrival interference.Arrival) error {
	if a.file == nil {
		return a.readAndPlan()
	}
	var planned fs.FileInfo // the state of the file that planErr and a.change are based on
	var planErr, err error
	if a.planFirst && a.info.Size() > 0 && sys.HasWriter(a.file) {
		planned = a.info
		planErr = a.readAndPlan()
		if a.change == nil && planErr == nil {
			return nil
		}
	}
	if a.info, a.hasWriter, err = interference.AwaitWriters(a.ctx, a.file, arrival); err != nil {
		return err
	}
	if interference.Unchanged(a.info, planned) {
		return planErr
	}
	return a.readAndPlan()
}

// readAndPlan sets a.before and a.change.
func (a *attempt) readAndPlan() (err error) {
	if a.file != nil {
		if a.before, err = a.read(); err != nil {
			return err
		}
	}
	a.change, err = a.plan(a.before)
	return err
}

// commit chooses how to write the change, and writes it. A missing file is created. An
// existing file is replaced by a rename if that is safe, and otherwise is written
// in place. The result has Changed, InPlace and After set.
func (a *attempt) commit() (Result, error) {
	if a.writeErr != nil {
		return Result{}, a.writeErr
	}
	if a.file == nil {
		return a.writeWhole()
	}
	if err := a.findTarget(); err != nil {
		return Result{}, err
	}
	// A crash in create can leave a temporary file that is a second hard link,
	// which would rule out a rename. So leftovers are removed first.
	if !a.DryRun && a.target != "" {
		if err := removeLeftovers(a.target); err != nil {
			return Result{}, err
		}
	}
	if !a.InPlace && !a.hasWriter && a.target != "" {
		ok, err := canRename(a.file, a.target)
		if err != nil {
			return Result{}, err
		}
		if ok {
			// The system may still refuse the rename, which leaves the file unchanged.
			result, err := a.writeWhole()
			if result.Changed || err != nil {
				return result, err
			}
		}
	}
	return a.writeInPlace()
}

// approve is the last point at which the caller can stop a write, through BeforeWrite or
// by canceling. A deadline that has passed does not stop it, because the wait is over.
func (a *attempt) approve() error {
	if a.BeforeWrite != nil && !canceled(a.caller) {
		if err := a.BeforeWrite(a.before); err != nil {
			return callbackError(err)
		}
		a.BeforeWrite = nil // a write in place may follow a rename that was refused
	}
	if canceled(a.caller) {
		return context.Canceled
	}
	return nil
}

// wholeFile returns the parts of the complete new file.
func wholeFile(c change) ([][]byte, error) {
	parts := c.Whole()
	if format.Size(parts) > format.MaxSize {
		return nil, ErrTooLarge
	}
	return parts, nil
}

// writeWhole creates the file, or replaces it by a rename.
func (a *attempt) writeWhole() (Result, error) {
	parts, err := wholeFile(a.change)
	if err != nil {
		return Result{}, err
	}
	result := Result{Changed: true}
	if !a.skipAfter {
		result.After = bytes.Join(parts, nil)
	}
	if a.DryRun {
		return result, nil
	}
	if a.file != nil {
		result.Changed, err = a.replace(parts)
		return result, err
	}
	if err := a.approve(); err != nil {
		return Result{}, err
	}
	result.Changed, err = a.create(parts)
	return result, err
}

// writeInPlace plans the steps of a write in place, and only then makes them.
func (a *attempt) writeInPlace() (Result, error) {
	script, err := a.change.InPlace(a.before)
	if err != nil {
		return Result{}, err
	}
	if script.Peak > format.MaxSize {
		return Result{}, ErrTooLarge
	}
	result := Result{Changed: true, InPlace: true, After: script.Data}
	if a.DryRun {
		return result, nil
	}
	if err := a.approve(); err != nil {
		return Result{}, err
	}
	if !a.hasWriter && sys.HasWriter(a.file) { // check now, since we are about to become a writer ourselves
		return Result{}, interference.Early
	}
	result.Changed, err = a.apply(script)
	if err == nil {
		sys.RecheckMtime(a.file, a.info.ModTime())
	}
	return result, err
}

// apply opens the file for writing, applies script and closes the file again. It
// reports whether the file was changed.
func (a *attempt) apply(script patch.Script) (changed bool, err error) {
	file := inplace.File{Path: a.Path, Info: a.info, Retry: a.retryWhileBusy}
	if file.Writer, err = a.openToWrite(os.O_RDWR); err != nil {
		return false, err
	}
	defer sys.CloseWriter(file.Writer)
	if file.Appender, err = a.openToWrite(os.O_WRONLY | os.O_APPEND); err != nil {
		return false, err
	}
	defer sys.CloseWriter(file.Appender)
	return inplace.Apply(file, a.before, script)
}
