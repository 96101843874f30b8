package hostsfile

import (
	"errors"
	"fmt"
	"io/fs"

	"github.com/hostsfile/hostsfile/internal/format"
	"github.com/hostsfile/hostsfile/internal/sys"
)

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

	// ErrNoRoom means that a block could not grow, and that nothing was written. This
	// happens only if the file is written in place, the block has used up its padding,
	// and a later line gives one of its names another address. Moving the block past
	// that line could change which address programs use, and moving the rest of the
	// file could damage it in a crash. The error message names the line.
	//
	// One remedy is to delete that line, or move it above the block. The other is to
	// remove the block and set it again, which usually puts it at the end of the file.
	ErrNoRoom = format.ErrNoRoom

	// ErrStranded means that a call could not reach all the entries that it was meant
	// for, because another program has deleted the block's End marker. Such entries
	// are stranded: they still resolve, but nothing shows where they end and a person's
	// lines begin. So a call takes only the names that are passed to it.
	//
	// Removing a block fails with this error while stranded entries remain, also if a
	// callback removes it by returning nothing. So does switching the whole block, or
	// selecting an address that such an entry has. The call has still changed the rest,
	// and its Result describes that. The error message names the first such line. The
	// remedy is to pass the names to [File.Delete], or to set [Adopt.Name]. See also
	// [ProblemStranded].
	ErrStranded = format.ErrStranded

	// ErrDetached means that the file is a bind mount whose source has been deleted
	// or replaced. This happens in a container after a program on the host, such as
	// sed -i, replaces the file. The call has still made its change, and its Result
	// describes that. The container sees the change, but the host does not. However, a
	// file in an overlay's lower layer can no longer be written, and the Result is then zero.
	//
	// Restarting the container mounts the current file, but do not exit on this error.
	// One command across many hosts would restart them all at once, and in some sandboxes
	// the file is always detached.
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
