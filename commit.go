package hostsfile

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"time"

	"github.com/hostsfile/hostsfile/internal/sys"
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
			return Result{Changed: errors.Is(err, errNotRestored)}, err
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
	return f.commit(l, before, c)
}

// commit creates the file, replaces it by a rename, or writes it in place.
func (f File) commit(l *lockedFile, before []byte, c *change) (Result, error) {
	if !f.DryRun {
		// This comes first because a temp file that create left is a second link.
		if err := l.sweep(); err != nil {
			return Result{}, err
		}
	}
	result := Result{Changed: true, Before: before}

	if l.file == nil || !f.InPlace && sys.Replaceable(l.file, followLinks(l.path)) {
		var err error
		switch result.After = c.whole(); {
		case len(result.After) > maxSize:
			err = ErrTooLarge
		case f.DryRun:
		case l.file == nil:
			err = l.create(result.After, c.perm, c.masked)
		default:
			err = l.replace(before, result.After)
		}
		if err != errNoRename {
			return result, err
		}
	}

	s := c.inPlace()
	result.InPlace, result.After = true, s.data
	switch {
	case s.peak > maxSize:
		return result, ErrTooLarge
	case f.DryRun:
		return result, nil
	}
	return result, l.patch(s.steps)
}
