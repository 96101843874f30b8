package hostsfile

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/hostsfile/hostsfile/internal/patch"
	"github.com/hostsfile/hostsfile/internal/sys"
)

const (
	// A change starts over if a writer with no lock gets in its way. A caller's
	// callback may be slow or have side effects, so it gets only maxAttempts.
	maxAttempts = 10
	retryPause  = 2 * time.Millisecond // times the attempts so far, up to maxAttempts

	newFileMode = 0o644 // every resolver has to read it
)

var (
	errNoRename = errors.New("the file cannot be replaced by a rename")

	// Another program wrote before we had written any of the block's lines.
	errStartOver = fmt.Errorf("%w, and keeps changing the file", ErrInterference)
	// It wrote after that, so it may have kept a part of our change.
	errOverrun = fmt.Errorf("%w, and rewrote the file during the update", ErrInterference)
	// It wrote between our last check and our write, which may have hit its lines.
	errCollided = fmt.Errorf("%w, and wrote at the same instant, so check the file", ErrInterference)
)

// A request is what the caller wants: a blockRequest, an editRequest or a
// writeRequest. It decides on a change from the file's content, which is nil if
// there is no file. The change is nil if nothing needs to be written.
type request interface {
	propose(f File, before []byte) (change, error)
}

// A change is the new content, in the form that each write mode needs: a
// format.Change for a block, or a patch.Content for any bytes.
type change interface {
	Whole() [][]byte                             // the parts of a new file
	InPlace(before []byte) (patch.Script, error) // the writes to the old one
}

// An editRequest is the callback of Edit.
type editRequest func(data []byte) ([]byte, error)

func (edit editRequest) propose(f File, before []byte) (change, error) {
	after, err := edit(bytes.Clone(f.orInitial(before)))
	if err != nil {
		return nil, callbackError(err)
	}
	if bytes.Equal(before, after) {
		return nil, nil
	}
	return patch.Content(after), nil
}

// A writeRequest is the arguments of WriteFile, which creates even an empty file.
type writeRequest struct {
	data []byte
	perm fs.FileMode
}

func (w writeRequest) propose(_ File, before []byte) (change, error) {
	if before != nil && bytes.Equal(before, w.data) {
		return nil, nil
	}
	return patch.Content(w.data), nil
}

func (f File) orInitial(data []byte) []byte {
	if len(data) == 0 {
		return f.Initial
	}
	return data
}

// run is the one path to the disk.
func (f File) run(ctx context.Context, r request) (Result, error) {
	// A callback must not run on its own half-written result, or it could make
	// its change twice. Fixed entries can be written again whatever happened.
	block, _ := r.(blockRequest)
	_, fixed := block.source.(fixedEntries)

	_, isWrite := r.(writeRequest)
	untilDeadline := fixed || isWrite
	if _, ok := ctx.Deadline(); !ok && untilDeadline {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, defaultTimeout)
		defer cancel()
	}

	var first Result // of the first attempt that failed with something written
	var interference error
	for n := 1; ; n++ {
		result, err := f.attempt(ctx, r)
		if interference != nil && untilDeadline && ctx.Err() != nil && errors.Is(err, ctx.Err()) {
			err = fmt.Errorf("%w: %w", interference, ctx.Err())
		}
		if err != nil && !first.Changed {
			first = result
		}
		switch {
		case err == nil && first.Changed && !result.Changed: // the other program kept what we wrote
			return Result{Changed: true, InPlace: first.InPlace, Before: first.Before, After: result.After, Detached: result.Detached}, nil
		case err == nil:
			return result, nil
		case (n < maxAttempts || untilDeadline) && (err == errStartOver || err == errOverrun && fixed):
			interference = err
			time.Sleep(time.Duration(min(n, maxAttempts)) * retryPause)
		case first.Changed:
			return Result{Changed: true}, fmt.Errorf("%w; the old content was not restored", err)
		default:
			return Result{}, err
		}
	}
}

// attempt locks, reads, plans and commits. Beside an error, Result.Changed says
// whether any of what it wrote is left.
func (f File) attempt(ctx context.Context, r request) (Result, error) {
	asked := time.Now()
	l, err := lock(ctx, f.Path, f.DryRun)
	if err != nil {
		return Result{}, err
	}
	defer l.unlock()

	var before []byte
	var c change
	plan := func() (err error) {
		if before, err = l.read(); err == nil {
			c, err = r.propose(f, before)
		}
		return err
	}
	// If a block is already as wanted, there is no need to wait for a program that
	// has the file open. But an empty file is probably one that it has yet to fill.
	var planned fs.FileInfo
	if _, isBlock := r.(blockRequest); isBlock && l.file != nil && l.info.Size() > 0 && sys.HasWriter(l.file) {
		planned, err = l.info, plan()
	}
	if planned == nil || c != nil || err != nil {
		if err := l.awaitWriters(asked); err != nil {
			return Result{}, err
		}
		if !isUnchanged(l.info, planned) {
			err = plan()
		}
	}
	result := Result{Before: before, After: before, Detached: l.detached()}
	if c == nil || err != nil {
		return result, err
	}

	if result.After, err = f.commitWhole(l, r, c); err == errNoRename {
		result.InPlace = true
		result.After, err = f.commitInPlace(l, before, c)
	}
	result.Changed = err == nil || l.written
	return result, err
}

// commitWhole creates the file or replaces it by a rename, or returns errNoRename.
func (f File) commitWhole(l *lockedFile, r request, c change) (after []byte, err error) {
	// A crash in create can leave the temp file as a second hard link, which
	// would rule out a rename. So temp files are swept before the mode is chosen.
	// If the file is missing, they may hold the only copy, and create sweeps last.
	if err = l.findTarget(); err == nil && !f.DryRun && l.file != nil {
		err = l.sweep()
	}
	if err != nil {
		return nil, err
	}
	if l.file != nil {
		if f.InPlace || l.hasWriter {
			return nil, errNoRename
		}
		if err := l.checkRename(); err != nil {
			return nil, err
		}
	}
	parts, size := c.Whole(), 0
	for _, part := range parts {
		size += len(part)
	}
	if size > maxSize {
		return nil, ErrTooLarge
	}
	if block, _ := r.(blockRequest); !block.noAfter {
		after = bytes.Join(parts, nil)
	}
	switch w, isWrite := r.(writeRequest); {
	case f.DryRun:
		return after, nil
	case l.file != nil:
		return after, l.replace(parts)
	case isWrite:
		return after, l.create(parts, w.perm, true)
	default:
		return after, l.create(parts, newFileMode, false)
	}
}

func (f File) commitInPlace(l *lockedFile, before []byte, c change) (after []byte, err error) {
	switch s, err := c.InPlace(before); {
	case err != nil:
		return nil, err
	case s.Peak > maxSize:
		return nil, ErrTooLarge
	case f.DryRun:
		return s.Data, nil
	default:
		return s.Data, l.patch(before, s)
	}
}
