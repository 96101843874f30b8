package hostsfile

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"syscall"

	"github.com/hostsfile/hostsfile/internal/patch"
	"github.com/hostsfile/hostsfile/internal/sys"
)

// Update makes entries the whole of owner's block in the hosts file at path,
// and leaves the rest of the file as it is. With no entries, the block goes.
//
// It is [File.Update] with no options, and waits up to 30 seconds for the lock.
func Update(path, owner string, entries []Entry) error {
	f := File{Path: path}
	r, err := f.setRequest(owner, entries)
	r.skipAfter = true
	_, err = f.update(context.Background(), r, err)
	return err
}

// Remove removes owner's block. A missing block or file is no error.
func Remove(path, owner string) error {
	return Update(path, owner, nil)
}

// Edit reads, changes and writes the whole file under one lock.
//
// It is [File.Edit] with no options, and waits up to 30 seconds for the lock.
func Edit(path string, edit func(data []byte) ([]byte, error)) error {
	_, err := File{Path: path}.Edit(context.Background(), edit)
	return err
}

// ReadFile is [os.ReadFile] under a shared lock, so it never returns half of
// an update. It reads only regular files of up to 256 MiB.
func ReadFile(path string) ([]byte, error) {
	return File{Path: path}.Read(context.Background())
}

// WriteFile is [os.WriteFile] under the lock, written as by [File.Edit]. Only
// a new file gets perm, less the umask. The lock needs read access too.
//
// ReadFile followed by WriteFile loses any update that comes between the two.
// Use [Edit] to change a file.
func WriteFile(path string, data []byte, perm fs.FileMode) error {
	plan := func(before []byte) (change, error) {
		if before != nil && bytes.Equal(before, data) { // a missing file is created even if data is empty
			return nil, nil
		}
		return patch.Content(data), nil
	}
	result, err := File{Path: path}.run(context.Background(), request{plan: plan, untilDeadline: true, usePerm: true, perm: perm})
	if result.Changed { // any error explains what state the file is in, and osError would drop that
		return pathError("write", path, err)
	}
	return osError("write", path, err)
}

// Apply returns what [File.Update] would write by rename to a file that contains
// data. It does no I/O, takes no lock and does not modify data. adopt may be nil.
func Apply(data []byte, owner string, entries []Entry, adopt *Adopt) ([]byte, error) {
	f := File{Adopt: adopt, DryRun: true}
	r, err := f.setRequest(owner, entries)
	if err != nil {
		return nil, err
	}
	switch c, err := r.plan(data); {
	case err != nil:
		return nil, err
	case c == nil:
		return bytes.Clone(data), nil
	default:
		result, err := f.writeWhole(r, c, nil)
		return result.After, err
	}
}

// DefaultPath returns the path of the system's hosts file: /etc/hosts, or on
// Windows drivers\etc\hosts in the system folder.
func DefaultPath() string {
	return sys.HostsPath()
}

// A File is a hosts file and the options for changing it. It holds no state,
// and is safe for concurrent use. Use keyed literals: it may gain fields.
//
// Its methods wait for the lock until their context ends, or for 30 seconds if
// that has no deadline. The context does not interrupt a write. Its deadline can
// be overrun by the wait of up to 2 seconds for a program that is writing.
type File struct {
	// Path is required. Symlinks are followed, and stay symlinks.
	Path string

	// InPlace keeps the file's inode, always. Set it if the file is, or will
	// be, bind-mounted into a container. Mounts are detected without it, but
	// not one that this process cannot see or that appears during the update.
	InPlace bool

	// Initial is what a missing or empty file starts from. That is decided
	// under the lock, so of many callers one writes it. If it is not empty,
	// even an update with no entries creates the file.
	Initial []byte

	// DryRun reports the result, but writes and creates nothing. It needs no
	// write access, and cannot foresee every failure, nor every reason to write
	// in place.
	DryRun bool

	// Adopt makes Update, UpdateFunc and UpdateText take over lines outside
	// every block. It is the one way in which they change a foreign line.
	Adopt *Adopt

	// MustExist makes every method fail if the file does not exist, even if
	// Initial is set. The error matches [fs.ErrNotExist].
	MustExist bool
}

// A Result says what a call did, or in a dry run would do.
//
// Beside an error it is zero, with one exception: Changed is true if the error
// came too late to leave the old content. The error says what is there instead.
type Result struct {
	// Changed is false if the file was as wanted, and so was not written.
	Changed bool

	// InPlace is true if the file was changed within its inode, and false if
	// it was replaced by a rename, created or not changed.
	InPlace bool

	// Before and After are the whole content, for a diff, a backup or an undo.
	// Before is nil if there was no file. If nothing changed they share memory.
	Before, After []byte

	// Detached is true if the file has no name left, changed or not. That is
	// what a container has after the source of its mount was replaced, as by
	// sed -i on the host. The container reads it, but nobody else will.
	Detached bool
}

// Update makes entries the whole of owner's block, and leaves the rest of the
// file as it is. With no entries, the block goes. A missing file is created,
// with mode 0644, if there is something to write.
//
// An owner is any name that the program can keep to itself: 1 to 465 bytes of
// UTF-8, with no control character and no space at either end. Case matters.
// A bad owner or entry gets [ErrInvalid] before the file is opened.
func (f File) Update(ctx context.Context, owner string, entries []Entry) (Result, error) {
	r, err := f.setRequest(owner, entries)
	return f.update(ctx, r, err)
}

// Add adds entries to owner's block, and keeps the block's other lines.
func (f File) Add(ctx context.Context, owner string, entries []Entry) (Result, error) {
	r, err := f.addRequest(owner, entries)
	return f.update(ctx, r, err)
}

// Delete removes names from owner's block, and keeps the block's other lines.
func (f File) Delete(ctx context.Context, owner string, names ...string) (Result, error) {
	r, err := f.deleteRequest(owner, names)
	return f.update(ctx, r, err)
}

// UpdateFunc is [File.Update] with entries that depend on the current ones.
//
// The callback gets a copy of the block's entries, one for each line that
// parses, and may modify it. Comments in the block are not kept. A name that
// the block already has is accepted even if Update would refuse it. The rules
// for the callback of [File.Edit] apply.
//
// If a crash has left the owner two blocks, the first that has a name, in IPv4
// or in IPv6, gives its addresses.
func (f File) UpdateFunc(ctx context.Context, owner string, update func([]Entry) ([]Entry, error)) (Result, error) {
	r, err := f.funcRequest(owner, update)
	return f.update(ctx, r, err)
}

// UpdateText is [File.UpdateFunc] for a caller that renders its own lines, with
// comments or spacing of its own. They are written as given, with the file's
// line ending. The same text is no change, and no text removes the block.
//
// The callback gets the lines with LF endings and no padding. An empty line is
// text, but a line of blanks and blanks at the end of a line are padding.
//
// Each line that it returns is one that it was given, or is empty, a comment or
// an entry that UpdateFunc would accept, in at most 511 bytes with its ending.
// Any other gets [ErrInvalid] with its number: above all a marker or free line
// of this package, a NUL or a CR with no LF.
func (f File) UpdateText(ctx context.Context, owner string, update func(text []byte) ([]byte, error)) (Result, error) {
	r, err := f.textRequest(owner, update)
	return f.update(ctx, r, err)
}

// update runs r, unless building r failed with err.
func (f File) update(ctx context.Context, r request, err error) (result Result, _ error) {
	if err == nil {
		result, err = f.run(ctx, r)
	}
	return result, pathError("update", f.Path, err)
}

// Edit replaces the whole content with what edit makes of it, under one lock.
// A missing file is given to edit as Initial, or as empty. To change nothing,
// return data: nil is no bytes, and empties the file.
//
// The callback gets a copy, and may modify it. If it returns an error or
// panics, the lock is released and nothing changes. It runs again if a program
// that takes no lock changes the file meanwhile. It must not call this package
// on the same file, which would wait for its own lock; nor, if the file is
// missing, on another missing one in its folder.
//
// Edit cannot know which lines are the caller's. So where the file is written
// in place, a reader that takes no lock, or a crash, can see the range that
// differs half written. Prefer Update where a block will do.
func (f File) Edit(ctx context.Context, edit func(data []byte) ([]byte, error)) (Result, error) {
	result, err := f.run(ctx, request{plan: func(before []byte) (change, error) {
		after, err := edit(bytes.Clone(f.orInitial(before)))
		if err != nil {
			return nil, callbackError(err)
		}
		if bytes.Equal(before, after) {
			return nil, nil
		}
		return patch.Content(after), nil
	}})
	return result, pathError("edit", f.Path, err)
}

// Read returns the content under a shared lock. A missing file is an error
// that matches [fs.ErrNotExist], whatever Initial is.
func (f File) Read(ctx context.Context) ([]byte, error) {
	l, err := lock(ctx, f.Path, true)
	if err != nil {
		return nil, osError("read", f.Path, err)
	}
	defer l.unlock()
	if l.file == nil {
		return nil, osError("read", f.Path, syscall.ENOENT)
	}
	data, err := l.read()
	return data, osError("read", f.Path, err)
}

// Errors to test for with [errors.Is].
var (
	// ErrInvalid means that an owner, an entry, a line, an Adopt or a path cannot
	// be used. Of paths, that is an empty one, or one that is not a regular file.
	ErrInvalid = errors.New("invalid input")

	// ErrEncoding means that the file is UTF-16 or ends its lines with CR
	// alone, which resolvers cannot read either.
	ErrEncoding = errors.New("unsupported encoding")

	// ErrTooLarge means that the file is, or would grow, larger than 256 MiB.
	ErrTooLarge = errors.New("larger than 256 MiB")

	// ErrLockTimeout means that a deadline passed during the wait for the lock,
	// or for a program that holds a lease or denies sharing: the
	// context's, or 30 seconds if the context has none.
	ErrLockTimeout = errors.New("timed out waiting for the lock")

	// ErrInterference means that a program that takes no lock kept changing
	// the file until the deadline, or through 10 runs of a callback, or rewrote it while it was being written in place. Call again.
	// If Result.Changed is set, a callback may then see part of its own change.
	ErrInterference = errors.New("a program that takes no lock got in the way")
)

// invalid wraps ErrInvalid around cause, unless cause is nil.
func invalid(cause error) error {
	if cause == nil {
		return nil
	}
	return fmt.Errorf("%w: %v", ErrInvalid, cause)
}

// pathError wraps err in an fs.PathError, without repeating the path.
func pathError(op, path string, err error) error {
	if err == nil {
		return nil
	}
	if inner, ok := err.(*fs.PathError); ok && inner.Path == path {
		err = inner.Err
	}
	return &fs.PathError{Op: op, Path: path, Err: err}
}

// callbackError wraps a callback's error, so that it is not mistaken for one of ours.
func callbackError(err error) error { return fmt.Errorf("callback: %w", err) }

// osError is like pathError, but it reduces "not exist" and "permission" errors to
// their cause, because os.IsNotExist and os.IsPermission do not unwrap errors.
func osError(op, path string, err error) error {
	if errors.As(err, new(sys.LockRefusedError)) {
		op = "lock"
	}
	for (errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission)) && errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return pathError(op, path, err)
}
