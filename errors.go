package hostsfile

import (
	"errors"
	"fmt"
	"io/fs"
	"syscall"
)

// Errors to test for with [errors.Is].
var (
	// ErrInvalid means that an owner, an entry or a path cannot be used. Of
	// paths, that is an empty one, or one that is not a regular file.
	ErrInvalid = errors.New("invalid input")

	// ErrEncoding means that the file is UTF-16 or ends its lines with CR
	// alone, which resolvers cannot read either.
	ErrEncoding = errors.New("unsupported encoding")

	// ErrTooLarge means that the file is, or would grow, larger than 256 MiB.
	ErrTooLarge = errors.New("larger than 256 MiB")

	// ErrLockTimeout means that a deadline passed during the wait for the
	// lock: the context's, or 30 seconds if the context has none.
	ErrLockTimeout = errors.New("timed out waiting for the lock")
)

var (
	errMoved       = errors.New("a program that takes no lock keeps changing the file")
	errNotRestored = errors.New("the old content was not restored")
	errOverrun     = fmt.Errorf("a program that takes no lock rewrote the file during the update; %w", errNotRestored)
)

// pathError names the operation and the path, each once.
func pathError(op, path string, err error) error {
	if err == nil {
		return nil
	}
	if inner, ok := err.(*fs.PathError); ok && inner.Path == path {
		err = inner.Err
	}
	return &fs.PathError{Op: op, Path: path, Err: err}
}

// callbackError keeps pathError from taking a callback's error apart.
func callbackError(err error) error { return fmt.Errorf("callback: %w", err) }

// osError is pathError for callers who use os.IsNotExist and os.IsPermission,
// which do not see through an explanation.
func osError(op, path string, err error) error {
	var errno syscall.Errno
	if errors.As(err, &errno) && !errors.Is(err, errNotRestored) &&
		(errno.Is(fs.ErrNotExist) || errno.Is(fs.ErrPermission)) {
		err = errno
	}
	return pathError(op, path, err)
}

// quote makes untrusted text fit for a message: one line, and short.
func quote(s string) string {
	const limit = 80
	if len(s) > limit {
		return fmt.Sprintf("%q...", s[:limit])
	}
	return fmt.Sprintf("%q", s)
}
