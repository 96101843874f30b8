package hostsfile

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/hostsfile/hostsfile/internal/sys"
)

// defaultTimeout ends a wait that has no deadline. It is far more than a long
// queue of updates needs, so it means that the holder is stuck.
const defaultTimeout = 30 * time.Second

// lock waits for the lock on path and opens the file. If there is no file, an
// exclusive lock is taken on its folder instead.
func lock(ctx context.Context, path string, shared bool) (l *lockedFile, err error) {
	if path == "" {
		return nil, fmt.Errorf("%w: the path is empty", ErrInvalid)
	}
	abs, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	ctx, cancel := withDeadline(ctx)
	defer cancel()
	defer func() {
		if errors.Is(err, context.DeadlineExceeded) {
			err = fmt.Errorf("%w%s: %w", ErrLockTimeout, heldBy(path), err)
		}
	}()

	done, err := takeTurn(ctx, queueKey{path: abs})
	if err != nil {
		return nil, err
	}
	for err = errMoved; err == errMoved; {
		if err = ctx.Err(); err == nil {
			l, err = lockOnce(ctx, path, shared)
		}
	}
	if err != nil {
		done()
		return nil, err
	}
	l.onUnlock(done)
	return l, nil
}

func withDeadline(ctx context.Context) (context.Context, context.CancelFunc) {
	if _, ok := ctx.Deadline(); ok {
		return ctx, func() {}
	}
	return context.WithTimeout(ctx, defaultTimeout)
}

func heldBy(path string) string {
	if holder := sys.LockHolder(path); holder != "" {
		return ", held by " + holder
	}
	return ""
}

// lockOnce returns errMoved if what it locked is no longer the file at path.
func lockOnce(ctx context.Context, path string, shared bool) (*lockedFile, error) {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return lockMissing(ctx, path, shared)
	}
	if err == nil {
		err = checkFile(info) // before opening, which a device could act on
	}
	if err != nil {
		return nil, err
	}

	held, err := acquire(ctx, path, info, shared)
	if err != nil {
		return nil, movedIfGone(err)
	}
	l := &lockedFile{path: path}
	l.onUnlock(func() { held.Unlock() })
	if err := l.open(held); err != nil {
		l.unlock()
		return nil, movedIfGone(err)
	}
	return l, nil
}

// lockMissing locks the folder, since a missing file has no inode to lock and
// creating it empty would show readers an empty file.
func lockMissing(ctx context.Context, path string, shared bool) (*lockedFile, error) {
	l := &lockedFile{path: path}
	dir := folder(followLinks(path))
	info, err := os.Stat(dir)
	if shared || err != nil || !sys.CanLockFolder {
		return l, nil // creating never replaces, so it is safe even so
	}
	held, err := acquire(ctx, dir, info, false)
	if err != nil {
		return nil, err
	}
	l.onUnlock(func() { held.Unlock() })
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
		l.unlock()
		return nil, errMoved
	}
	return l, nil
}

// acquire takes the system's lock. It waits in the kernel, because a writer
// that polls can starve. That wait cannot be cancelled: it is left to a
// goroutine, at most one for each file, which unlocks if nobody wants the lock.
func acquire(ctx context.Context, path string, info fs.FileInfo, shared bool) (*sys.Lock, error) {
	if held, err := sys.TryLock(path, shared); held != nil || err != nil {
		return held, err
	}
	done, err := takeTurn(ctx, queueKey{id: sys.ID(path, info)})
	if err != nil {
		return nil, err
	}
	type result struct {
		held *sys.Lock
		err  error
	}
	results := make(chan result)
	go func() {
		defer done()
		held, err := sys.WaitLock(path, shared)
		select {
		case results <- result{held, err}:
		case <-ctx.Done():
			if err == nil {
				held.Unlock()
			}
		}
	}()
	select {
	case r := <-results:
		return r.held, r.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
