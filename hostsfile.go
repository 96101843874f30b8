package hostsfile

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"syscall"

	"github.com/hostsfile/hostsfile/internal/patch"
	"github.com/hostsfile/hostsfile/internal/retry"
	"github.com/hostsfile/hostsfile/internal/sys"
)

// Update replaces the entries in owner's block in the hosts file at path, and
// leaves the rest of the file as it is. If entries is empty, Update removes the
// block.
//
// Update is shorthand for [File.Update] with no options and a timeout of 30
// seconds.
func Update(path, owner string, entries []Entry) error {
	f := File{Path: path}
	r, err := f.setRequest(owner, entries)
	if err != nil {
		return pathError("update", path, err)
	}
	r.skipAfter = true
	_, err = f.update(context.Background(), r)
	return err
}

// Remove removes owner's block from the hosts file at path. It returns nil if
// the block or the file does not exist.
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
	r := request{plan: plan, retry: retry.UntilDeadline, usePerm: true, perm: perm}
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
// [ErrTooLarge].
func Apply(data []byte, owner string, entries []Entry, adopt *Adopt) ([]byte, error) {
	f := File{Adopt: adopt}
	r, err := f.setRequest(owner, entries)
	if err != nil {
		return nil, err
	}
	c, err := r.plan(data)
	if err != nil {
		return nil, err
	}
	if c == nil {
		return bytes.Clone(data), nil
	}
	parts, err := wholeFile(c)
	if err != nil {
		return nil, err
	}
	return bytes.Join(parts, nil), nil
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
	// a line for localhost. If several callers find the file missing at once, only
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
// with two exceptions. With [ErrDetached], the Result is complete. And if the call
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

	// Detached reports that the call's error matches [ErrDetached].
	Detached bool
}

// Update replaces the entries in owner's block. Unless f.Adopt is set, it
// leaves the rest of the file as it is. If the owner has no block, Update adds
// one, usually at the end of the file. If entries is empty, Update removes the
// block. If the file does not exist and there is something to write, Update
// creates it with mode 0644.
//
// If the block already has the same entries in the same order, Update writes
// nothing. Sort entries that come from a map, or every call may rewrite the
// file.
//
// The owner can be any name that no other program uses. It must be 1 to 465
// bytes of UTF-8, with no control characters and no leading or trailing space,
// and it is case-sensitive. If the owner or any entry is invalid, Update
// returns an error that matches [ErrInvalid] and does not open the file.
func (f File) Update(ctx context.Context, owner string, entries []Entry) (Result, error) {
	r, err := f.setRequest(owner, entries)
	if err != nil {
		return Result{}, pathError("update", f.Path, err)
	}
	return f.update(ctx, r)
}

// Add adds entries to owner's block, and creates the block if necessary. It
// keeps the block's other lines, including comments. Several processes can
// safely add to the same block at the same time.
//
// The new addresses replace any others that the block has for the same names,
// ignoring case and a trailing dot. For example, adding "192.0.2.2 a" to a
// block that has "192.0.2.1 a b" gives the lines "192.0.2.1 b" and "192.0.2.2
// a". IPv4 and IPv6 are treated separately, so adding an IPv4 address keeps a
// name's IPv6 address. To give one name several IPv4 addresses, pass them in a
// single call.
//
// An entry is already present if one line has its address and all its names,
// spelled the same and in the same order. Add keeps that line, which may have
// other names too, but it still removes the names' other addresses. Repeating a
// call writes nothing. An entry that is too long for one line is split first,
// and each part is treated as an entry.
//
// If an entry is not present, Add removes its names from the block's lines of
// the same address family, and writes the entry on a line of its own. That line
// replaces a line that lost all its names, or else goes at the end of the
// block.
//
// Add checks its arguments and creates a missing file as [File.Update] does.
// Unlike Update, it keeps the block's lines if entries is empty.
func (f File) Add(ctx context.Context, owner string, entries []Entry) (Result, error) {
	r, err := f.addRequest(owner, entries)
	if err != nil {
		return Result{}, pathError("update", f.Path, err)
	}
	return f.update(ctx, r)
}

// Delete removes names from owner's block. Each argument has one of three forms:
//
//	db               a name, which is removed at every IPv4 and IPv6 address
//	192.0.2.1        an address, which loses all its names
//	192.0.2.1 db     an entry, whose names are removed at that address only
//
// An entry may have any form that [ParseEntries] accepts. Delete ignores case
// and a trailing dot in names. It is not an error if a name is not in the block.
//
// Delete keeps the block's other lines, including comments. However, removing
// the last name on a line removes the line, and removing the last name in the
// block removes the block.
//
// The block does not record who added a name. If two processes add the same
// name, the first to call Delete removes it for both.
//
// If [Adopt.SameNames] is set, Delete also removes the given names and entries
// from lines that are not in any block. An address alone does not select such
// lines. As in every update, SameNames also deletes outside copies of all the
// names that the block has, whatever their addresses.
//
// Delete returns an error that matches [ErrInvalid] if an argument is empty, or
// contains white space or "#" without being a valid entry. Delete does not
// expand patterns, so a name that contains "*" or "?" is an error too, unless
// someone has written that exact name in the block.
func (f File) Delete(ctx context.Context, owner string, names ...string) (Result, error) {
	r, err := f.deleteRequest(owner, names)
	if err != nil {
		return Result{}, pathError("update", f.Path, err)
	}
	return f.update(ctx, r)
}

// Disable switches off names in owner's block, so that they do not resolve until
// [File.Enable] switches them on again. It selects names as [File.Delete] does.
// With no names, it switches off the whole block. It adopts lines as [File.Add]
// does.
//
// A disabled entry is a comment that starts with "#off ". [Hosts.Disabled]
// returns such entries. Update and Remove discard them with the rest of the
// block. Add and Delete remove names from them as from any other entry, so that
// Enable never restores a stale address.
//
// If a line has both selected names and others, Disable splits it in two, and
// Enable joins the parts again. To make that possible, the disabled part gets a
// comment with the line's names, unless they are too long to fit.
func (f File) Disable(ctx context.Context, owner string, names ...string) (Result, error) {
	r, err := f.switchRequest(owner, names, true)
	if err != nil {
		return Result{}, pathError("update", f.Path, err)
	}
	return f.update(ctx, r)
}

// Enable reverses [File.Disable], and takes the same arguments. With no names,
// it switches on all the disabled entries in owner's block. It does not enable
// an entry that a person has commented out with a plain "#". For both methods,
// it is not an error if a name or the block is missing.
func (f File) Enable(ctx context.Context, owner string, names ...string) (Result, error) {
	r, err := f.switchRequest(owner, names, false)
	if err != nil {
		return Result{}, pathError("update", f.Path, err)
	}
	return f.update(ctx, r)
}

// UpdateFunc reads the entries in owner's block, passes them to update, and
// replaces the block with the entries that update returns. It holds the lock
// throughout, so no other caller can change the block in between. In other
// respects it is like [File.Update].
//
// The callback receives one entry for each line of the block that has an
// address and a name. It may modify the slice. Comments in the block are
// discarded. The callback may keep an invalid name that is already in the
// block, but may not add one. See [File.Edit] for the rules that all callbacks
// must follow.
//
// The callback does not receive the entries that [File.Disable] has switched
// off. They stay in the block even if the callback returns nothing, but they
// lose any name that the callback returns in the same address family.
//
// A crash can leave an owner with two blocks. In that case the callback
// receives the entries of both. If a name has IPv4 addresses in both blocks,
// only the first block's are passed, and likewise for IPv6.
func (f File) UpdateFunc(ctx context.Context, owner string, update func([]Entry) ([]Entry, error)) (Result, error) {
	r, err := f.funcRequest(owner, update)
	if err != nil {
		return Result{}, pathError("update", f.Path, err)
	}
	return f.update(ctx, r)
}

// UpdateText is like [File.UpdateFunc], but the callback receives and returns
// the text between the block's markers. Use it to write comments or to control
// spacing. If the callback returns empty text, UpdateText removes the block,
// even one that had no lines before. Otherwise, if the callback returns the
// same text, UpdateText writes nothing.
//
// The text that the callback receives has LF line endings, and UpdateText
// converts the returned text to the line endings that the file uses. Because
// in-place writes pad the block with spaces, UpdateText removes trailing white
// space from both texts, and drops any line that consists of spaces or tabs.
// Empty lines are kept.
//
// Each returned line must be empty, a comment, a valid entry, or a line that
// the callback received. A new line must be at most 511 bytes long, including
// its line ending. It must not be one of this package's marker or free-space
// comments, and must not contain a NUL or a stray CR. If a line breaks these
// rules, UpdateText returns an error that matches [ErrInvalid] and gives the
// line number.
func (f File) UpdateText(ctx context.Context, owner string, update func(text []byte) ([]byte, error)) (Result, error) {
	r, err := f.textRequest(owner, update)
	if err != nil {
		return Result{}, pathError("update", f.Path, err)
	}
	r.retry = retry.From(ctx)
	return f.update(ctx, r)
}

// update carries out r, a request that changes a block.
func (f File) update(ctx context.Context, r request) (Result, error) {
	result, err := f.run(ctx, r)
	return result, pathError("update", f.Path, err)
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
	// ErrInvalid means that an argument is not valid. The argument may be an owner,
	// an entry, a name, a line of text, an Adopt, or a path that is empty or does
	// not name a regular file.
	ErrInvalid = errors.New("invalid input")

	// ErrEncoding means that the content looks like UTF-16, or uses CR without LF
	// to end its lines. Resolvers cannot read such a file either. Edit accepts any
	// content, so you can use it to convert the file.
	ErrEncoding = errors.New("unsupported encoding")

	// ErrTooLarge means that the file is larger than 256 MiB, or that the change
	// would make it so.
	ErrTooLarge = errors.New("larger than 256 MiB")

	// ErrLockTimeout means that the deadline passed while the call was waiting for
	// the lock, or for a program such as a file server or a virus scanner to
	// release the file. The deadline is the context's, or 30 seconds after the call
	// began if the context has none.
	ErrLockTimeout = errors.New("timed out waiting for the lock")

	// ErrDetached means that the file is a bind mount whose source has been deleted
	// or replaced. This happens in a container after a program on the host, such as
	// sed -i, replaces the file. The call has still made its change, and its Result
	// describes that, but the host does not see it. The remedy is to restart the
	// container, which mounts the current file.
	ErrDetached = errors.New("the mounted file was replaced or deleted on the host, which no longer sees changes; restart the container")

	// ErrInterference means that the call gave up because a program that does not
	// take the lock was writing the file at the same time. The remedy is to call
	// again later.
	//
	// When a call notices such a program, it starts again from the file's new
	// content. Edit, UpdateFunc and UpdateText return ErrInterference after 10
	// attempts, and the other calls return it when their deadline passes. If the
	// program interferes during an in-place write, the call may fail without
	// retrying.
	//
	// If Result.Changed is true, part of the change may have been written.
	// Repeating the call completes the change, but make sure that a callback does
	// not apply its change twice. If the error message says to check the file, the
	// other program's lines may have been damaged too.
	ErrInterference = errors.New("interrupted by a program that takes no lock")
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
	for errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) {
		cause := errors.Unwrap(err)
		if cause == nil {
			break
		}
		err = cause
	}
	return pathError(op, path, err)
}
