package hostsfile

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"time"
)

const (
	// A change starts over if a writer with no lock gets in its way. These
	// outlast a script's burst of appends, but not a writer that never stops.
	maxAttempts = 10
	retryPause  = 2 * time.Millisecond // times the attempts so far

	newFileMode = 0o644 // every resolver has to read it
)

var errNoRename = errors.New("the file cannot be replaced by a rename")

// A change is one new content for the file, in the form that each write mode
// needs. The forms are functions because only one is usually wanted.
type change struct {
	whole   func() []byte // for a rename, or a new file
	inPlace func() script
	perm    fs.FileMode // for a new file
	masked  bool        // whether the umask applies to perm
}

// A proposal decides on a change from the file's content, which is nil if
// there is no file. It returns nil if nothing needs to be written.
type proposal func(before []byte) (*change, error)

// proposeBlock gives owner the entries that it chooses, having seen the file.
func (f File) proposeBlock(owner string, choose func(layout) ([]Entry, error)) proposal {
	return func(before []byte) (*change, error) {
		data := f.orInitial(before)
		if err := checkText(data); err != nil {
			return nil, err
		}
		l := survey(data, owner, lineEnding(data))
		entries, err := choose(l)
		if err != nil {
			return nil, err
		}
		body, err := render(entries, l.eol)
		if err != nil || len(data) == len(before) && l.holds(body) {
			return nil, err
		}
		return &change{
			whole:   func() []byte { return l.rewrite(body) },
			inPlace: func() script { return planUpdate(before, f.Initial, owner, l.eol, body) },
			perm:    newFileMode,
		}, nil
	}
}

// changeTo returns the change from any bytes to any others, or nil if they are equal.
func changeTo(before, after []byte) *change {
	if bytes.Equal(before, after) {
		return nil
	}
	return &change{
		whole:   func() []byte { return after },
		inPlace: func() script { return planEdit(before, after) },
		perm:    newFileMode,
	}
}

func (f File) orInitial(data []byte) []byte {
	if len(data) == 0 {
		return f.Initial
	}
	return data
}

// run is the one path to the disk.
func (f File) run(ctx context.Context, propose proposal) (Result, error) {
	for n := 1; ; n++ {
		result, err := f.attempt(ctx, propose)
		if err == nil {
			return result, nil
		}
		if err != errMoved || n == maxAttempts {
			return Result{Changed: result.Changed && errors.Is(err, errNotRestored)}, err
		}
		time.Sleep(time.Duration(n) * retryPause)
	}
}

// attempt locks, reads, plans and commits.
func (f File) attempt(ctx context.Context, propose proposal) (Result, error) {
	l, err := lock(ctx, f.Path, f.DryRun)
	if err != nil {
		return Result{}, err
	}
	defer l.unlock()

	before, err := l.read()
	if err != nil {
		return Result{}, err
	}
	c, err := propose(before)
	if c == nil || err != nil {
		return Result{Before: before, After: before}, err
	}

	if !f.DryRun {
		// This comes first because a temp file that create left is a second link.
		if err := l.sweep(); err != nil {
			return Result{}, err
		}
	}
	result := Result{Changed: true, Before: before}
	if result.After, err = f.commitWhole(l, before, c); err == errNoRename {
		result.InPlace = true
		result.After, err = f.commitInPlace(l, c)
	}
	return result, err
}

// commitWhole creates the file or replaces it by a rename, or returns errNoRename.
func (f File) commitWhole(l *lockedFile, before []byte, c *change) ([]byte, error) {
	if l.file != nil {
		if f.InPlace {
			return nil, errNoRename
		}
		if err := l.checkRename(); err != nil {
			return nil, err
		}
	}
	switch after := c.whole(); {
	case len(after) > maxSize:
		return nil, ErrTooLarge
	case f.DryRun:
		return after, nil
	case l.file == nil:
		return after, l.create(after, c.perm, c.masked)
	default:
		return after, l.replace(before, after)
	}
}

func (f File) commitInPlace(l *lockedFile, c *change) ([]byte, error) {
	switch s := c.inPlace(); {
	case s.peak > maxSize:
		return nil, ErrTooLarge
	case f.DryRun:
		return s.data, nil
	default:
		return s.data, l.patch(s.steps)
	}
}
