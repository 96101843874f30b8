package hostsfile

import (
	"bytes"
	"context"
	"io/fs"
	"syscall"

	"github.com/hostsfile/hostsfile/internal/format"
	"github.com/hostsfile/hostsfile/internal/patch"
	"github.com/hostsfile/hostsfile/internal/sys"
)

// Update replaces the entries in owner's block in the hosts file at path, and
// leaves the rest of the file as it is. If entries is empty, Update removes the
// block.
//
// Update needs no options to be safe, even if the file is mounted into a container.
// After an error, a long-running program should log it and try again later.
//
// Update is shorthand for [File.Update] with no options and a timeout of 30
// seconds.
func Update(path, owner string, entries []Entry) error {
	_, err := File{Path: path}.editEntries(context.Background(), owner, entries, func(lines []byte) blockEdit {
		e := replacing(lines)
		e.skipAfter = len(lines) > 0 // a removal has to check for stranded entries
		return e
	})
	return err
}

// Remove removes owner's block from the hosts file at path. It returns nil if
// the block or the file does not exist. If the block has lost its End marker and
// some of its entries remain, the error matches [ErrStranded].
func Remove(path, owner string) error {
	return Update(path, owner, nil)
}

// Edit locks the hosts file at path, passes its content to edit, and writes the
// content that edit returns.
//
// Edit is shorthand for [File.Edit] with no options and a timeout of 30
// seconds.
func Edit(path string, edit func(data []byte) ([]byte, error)) error {
	_, err := File{Path: path}.Edit(context.Background(), edit)
	return err
}

// ReadFile is like [os.ReadFile], but it waits up to 30 seconds for any update
// in progress to finish, so it never returns a half-written file. It reads only
// regular files of up to 256 MiB.
func ReadFile(path string) ([]byte, error) {
	return File{Path: path}.Read(context.Background())
}

// WriteFile is like [os.WriteFile], but it takes the lock and writes the file
// in the same way as [File.Edit]. If the file does not exist, WriteFile creates
// it with permissions perm (before umask). If the file exists, the caller needs
// both read and write access.
//
// Calling ReadFile and then WriteFile loses any update that happens between the
// two calls. To change a file, use [Edit].
func WriteFile(path string, data []byte, perm fs.FileMode) error {
	plan := func(before []byte) (change, error) {
		if before != nil && bytes.Equal(before, data) { // a missing file is created even if data is empty
			return nil, nil
		}
		return patch.Content(data), nil
	}
	r := request{plan: plan, retry: untilDeadline, perm: &perm}
	result, err := File{Path: path}.run(context.Background(), r)
	if result.Changed { // osError would drop the text that says that the file was modified
		return pathError("write", path, err)
	}
	return osError("write", path, err)
}

// Apply returns a copy of data, the content of a hosts file, in which owner's
// block contains entries. The result is what [File.Update] would write by
// rename. The adopt argument has the same meaning as [File.Adopt], and may be
// nil.
//
// Apply does no I/O and does not modify data. It is meant for tests, and for
// programs that must write the file by other means, such as "sudo tee". Because
// Apply takes no lock, such a program can overwrite another program's
// concurrent update.
//
// If there is an error, it matches [ErrInvalid], [ErrEncoding] or
// [ErrTooLarge], or else it matches [ErrStranded] and comes with the new content.
func Apply(data []byte, owner string, entries []Entry, adopt *Adopt) ([]byte, error) {
	f := File{Adopt: adopt}
	if err := f.admit(context.Background(), owner); err != nil {
		return nil, err
	}
	lines, err := Format(entries)
	if err != nil {
		return nil, err
	}
	c, err := f.planBlock(data, owner, replacing(lines))
	if err != nil {
		return nil, err
	}
	parts := [][]byte{data}
	if c != nil {
		if parts, err = wholeFile(c); err != nil {
			return nil, err
		}
	}
	after := bytes.Join(parts, nil)
	return after, format.CheckStranded(after, owner, nil)
}

// DefaultPath returns the path of the system's hosts file. That is /etc/hosts,
// except on Windows, where it is usually C:\Windows\System32\drivers\etc\hosts.
func DefaultPath() string {
	return sys.HostsPath()
}

// A File is the path of a hosts file together with options for changing it. A
// File holds no open resources, and is safe for concurrent use. Later releases
// may add fields, so use field names in struct literals.
//
// Each call takes the lock and releases it, so another caller can change the file
// between two calls. To make several changes to a block at once, use
// [File.UpdateFunc] or [File.UpdateText].
//
// Each method waits for the lock until its context ends. If the context has no
// deadline, the method gives up after 30 seconds. If the context has already
// ended, the method fails, so use [context.WithoutCancel] to clean up at
// shutdown. A deadline only limits waiting, but canceling the context stops the
// method at any time before it starts to write. Once a method has started to
// write, it finishes even if the context ends.
//
// If another program has the file open for writing, a method that changes the
// file waits up to 2 seconds for that program to close it. This wait can extend
// past the context's deadline.
type File struct {
	// Path is the path of the hosts file, and must not be empty. If it is a
	// symbolic link, the file that it points to is changed and the link is kept.
	Path string

	// InPlace makes every change modify the existing file, instead of renaming a
	// new file over it.
	//
	// A file that is mounted into a container does not need InPlace, because the
	// package renames only if it can see that the file is not mounted. Set InPlace
	// if a program watches the file itself with inotify, because a rename ends
	// that watch.
	InPlace bool

	// Initial is the content to start from if the file is missing or empty, such as
	// a line for localhost. A file of only white space counts as empty. If several callers find the file missing at once, only
	// one of them writes its Initial. If Initial is not empty, even an update with
	// no entries creates the file.
	//
	// If Initial is nil and the path ends in /etc/hosts, as [DefaultPath] does, a
	// missing or empty file starts with localhost for IPv4 and IPv6. Those lines
	// are written only by a call that has something else to write.
	Initial []byte

	// DryRun makes methods return the Result that they would produce, without
	// writing or creating anything. A dry run needs no write access. The real call
	// may still fail, or may write in place although the dry run predicted a
	// rename.
	DryRun bool

	// Adopt, if not nil, selects lines that are not in any block, and that an
	// update should treat as its own. Edit and Read ignore it.
	Adopt *Adopt

	// MustExist makes every method fail with an error that matches [fs.ErrNotExist]
	// if the file does not exist, even if Initial is set.
	MustExist bool

	// BeforeWrite, if not nil, is called while the lock is held, just before the
	// file is changed. It receives the file's current content, which is nil if the
	// file does not exist, and it must not modify that content. Use it to keep a
	// backup. If it returns an error, the file is not changed, and the method's
	// error wraps that error.
	//
	// BeforeWrite is not called in a dry run, or if nothing needs to be written.
	// The write can still fail after the call. If a method starts again without
	// having written anything, it calls BeforeWrite again with the new content. So
	// the last call always has the content from before the method's first write.
	// See [File.Edit] for the rules that all callbacks must follow.
	BeforeWrite func(before []byte) error `json:"-"`
}

// A Result describes what a call did or, in a dry run, what it would do.
//
// If the call returns an error, the Result is zero and the file is unchanged,
// with two exceptions. With [ErrDetached] or [ErrStranded], the Result is complete. And if the call
// had already modified the file and could not restore it, Changed is true, and the
// error message says so.
type Result struct {
	// Changed reports whether the file was written. It is false if the file already
	// had the requested content.
	Changed bool

	// InPlace reports whether the existing file was modified in place. It is
	// false if the file was replaced by a rename, created, or not changed.
	InPlace bool

	// Before and After are the complete content of the file before and after the
	// call. Before is nil if the file did not exist. If nothing changed, the two
	// slices share memory.
	Before, After []byte
}

// Edit locks the file, passes its entire content to edit, and writes the
// content that edit returns. The callback receives a copy, which it may modify.
// If the file is missing or empty, the callback receives what [File.Initial]
// describes. If the callback returns nil, Edit writes nothing. To empty the file,
// return an empty slice that is not nil.
//
// Use Edit only for lines that cannot be kept in a block, because it is less
// safe than [File.Update]. When Edit writes in place, a concurrent name lookup
// can see the changed part of the file half written, and a crash can leave it
// that way.
//
// These rules apply to the callbacks of Edit, UpdateFunc and UpdateText, and to
// [File.BeforeWrite]:
//
//   - If the callback returns an error or panics, the lock is released and the
//     file is not changed.
//   - The callback may be called more than once; see [ErrInterference].
//   - The callback must not use this package on the same file, because that
//     call would wait for the lock until it timed out. If the file does not
//     exist yet, its directory is locked instead, so the callback must also not
//     use another missing file in that directory.
func (f File) Edit(ctx context.Context, edit func(data []byte) ([]byte, error)) (Result, error) {
	if err := ctx.Err(); err != nil {
		return Result{}, pathError("edit", f.Path, explainTimeout(err, f.Path))
	}
	plan := func(before []byte) (change, error) {
		data := f.start(before)
		after, err := edit(bytes.Clone(data))
		if err != nil {
			return nil, callbackError(err)
		}
		unedited := bytes.Equal(after, data) && !f.owesInitial(before)
		if after == nil || unedited || bytes.Equal(after, before) {
			return nil, nil
		}
		return patch.Content(after), nil
	}
	result, err := f.run(ctx, request{plan: plan})
	return result, pathError("edit", f.Path, err)
}

// Read returns the content of the file. It waits for any update in progress to
// finish, so it never returns a half-written file. If the file does not exist,
// Read returns an error that matches [fs.ErrNotExist], even if f.Initial is
// set.
func (f File) Read(ctx context.Context) ([]byte, error) {
	if err := ctx.Err(); err != nil {
		return nil, pathError("read", f.Path, explainTimeout(err, f.Path))
	}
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
