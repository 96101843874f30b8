package hostsfile

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"
	"time"

	"github.com/hostsfile/hostsfile/internal/format"
	"github.com/hostsfile/hostsfile/internal/interference"
	"github.com/hostsfile/hostsfile/internal/sys"
	"github.com/hostsfile/hostsfile/internal/turn"
)

// defaultTimeout applies if the caller's context has no deadline. It is far more
// than a long queue of updates needs, so reaching it means that the holder of the
// lock is stuck. Only tests change it.
var defaultTimeout = 30 * time.Second

func withDefaultTimeout(ctx context.Context) (context.Context, context.CancelFunc) {
	if _, ok := ctx.Deadline(); ok {
		return ctx, func() {}
	}
	return context.WithTimeout(ctx, defaultTimeout)
}

// canceled reports whether ctx has been canceled. That stops a call at any time before it
// writes, whereas a deadline only ends a wait.
func canceled(ctx context.Context) bool { return ctx.Err() == context.Canceled }

// A lockedFile is a hosts file whose lock is held. The file may not exist yet.
type lockedFile struct {
	path   string      // as the caller gave it
	target string      // path with symbolic links resolved; see findTarget
	file   *os.File    // open read-only, or nil if the file does not exist
	info   fs.FileInfo // the state of the file before it was read

	hasWriter bool // whether another program still had the file open for writing after we waited

	// writeErr is set if an exclusive lock was denied and a shared one taken in its
	// place. The file may then be read, and any attempt to write it gets this error.
	writeErr error

	ctx     context.Context // limits every wait
	cancel  context.CancelFunc
	held    *sys.Lock // the lock on the file or its directory, or nil
	endTurn func()    // lets the next goroutine in
}

// lock waits for the lock on path and opens the file. If the file does not
// exist, an exclusive lock is taken on its directory instead. If the lock is
// free, lock takes it even after ctx's deadline.
func lock(ctx context.Context, path string, shared bool) (*lockedFile, error) {
	if path == "" {
		return nil, fmt.Errorf("%w: the path is empty", ErrInvalid)
	}
	if !sys.Supported {
		return nil, fmt.Errorf("%w: files cannot be locked on %s", errors.ErrUnsupported, runtime.GOOS)
	}
	abs, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	l := &lockedFile{path: path}
	l.ctx, l.cancel = withDefaultTimeout(ctx)

	// The system's lock belongs to an inode, so waiters would lose their place at
	// every rename. To keep their order, a caller first waits in two queues that
	// are keyed by path: one for this process's goroutines, and one for all
	// processes.
	view := sys.View()
	if l.endTurn, err = turn.Take(l.ctx, view+" "+abs); err != nil {
		l.cancel()
		return nil, explainTimeout(err, path)
	}
	leaveQueue := sys.AwaitEarlier(l.ctx, path, view)
	defer leaveQueue()

	for ok := false; !ok; {
		err := l.retryWhileBusy(func() (err error) {
			l.release()
			ok, err = l.lockCurrent(shared)
			return err
		})
		if err == nil && !ok || canceled(l.ctx) {
			err = l.ctx.Err()
		}
		if err != nil {
			l.unlock()
			return nil, explainTimeout(err, path)
		}
	}
	return l, nil
}

// lockCurrent locks and opens the file that is now at the path. It returns false
// and no error if it must be called again, usually because that file was replaced or
// removed during the wait, which makes its lock useless.
func (l *lockedFile) lockCurrent(shared bool) (ok bool, err error) {
	if l.writeErr != nil {
		shared = true
	}
	info, err := os.Stat(l.path)
	if errors.Is(err, fs.ErrNotExist) {
		return l.lockDirectory(shared)
	}
	if err != nil {
		return false, err
	}
	if err := checkFile(info); err != nil { // before opening it, since opening a device has side effects
		return false, err
	}
	ok, err = l.lockAndOpen(info, shared)
	denial := sys.Denial(err)
	if denial == nil {
		return ok, err
	}
	// AppArmor decides by the name that an open file has now. If another caller
	// has just replaced the file, that is a temporary name, which it may deny.
	if interference.CheckUnchanged(l.path, info) == interference.Early {
		return false, nil
	}
	if shared {
		return false, err
	}
	// Under AppArmor and on NFS, an exclusive lock needs write access. A shared
	// lock is enough for a call that turns out to have nothing to change.
	l.writeErr = fmt.Errorf("no write access to the file: %w", denial)
	return false, nil
}

// lockAndOpen is lockCurrent for an existing file, which info describes.
func (l *lockedFile) lockAndOpen(info fs.FileInfo, shared bool) (ok bool, err error) {
	if l.held, err = acquire(l.ctx, l.path, info, shared); err != nil {
		return false, unlessMissing(err)
	}
	if l.file, err = sys.Open(l.path, os.O_RDONLY); err != nil {
		return false, unlessMissing(err)
	}
	if l.info, err = l.file.Stat(); err != nil {
		return false, unlessMissing(err)
	}
	if ok, err := isLockOn(l.held, l.info); !ok {
		return false, unlessMissing(err)
	}
	if err := checkFile(l.info); err != nil {
		return false, err
	}
	return true, nil
}

// lockDirectory is lockCurrent for a missing file, which has no inode to lock.
// Creating the file first would let resolvers see it empty.
func (l *lockedFile) lockDirectory(shared bool) (ok bool, err error) {
	l.target = sys.RealPath(l.path)
	dir := sys.Dir(l.target)
	info, err := os.Stat(dir)
	if shared || err != nil || !sys.CanLockDir {
		// Continuing without a lock is safe wherever hard links work, because create
		// then fails rather than replace a file that another process has created first.
		return true, nil
	}
	l.held, err = acquire(l.ctx, dir, info, false)
	if errors.Is(err, fs.ErrPermission) {
		// Continue without the lock. A call that writes nothing, such as Remove,
		// should succeed, and any other call will fail in create.
		return true, nil
	}
	if err != nil {
		return false, err
	}
	if _, err := os.Stat(l.target); !errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	if info, err = os.Stat(dir); err != nil {
		return false, unlessMissing(err)
	}
	return isLockOn(l.held, info)
}

// acquire takes the system's lock on path, the file or directory that info describes.
// It waits in the kernel, because a caller that polls can starve. That wait cannot
// be canceled, so it runs in a goroutine, which releases the lock if the caller has
// given up by then. There is at most one such goroutine for each file.
func acquire(ctx context.Context, path string, info fs.FileInfo, shared bool) (*sys.Lock, error) {
	if held, err := sys.TryLock(path, shared); held != nil || err != nil {
		return held, err
	}
	done, err := turn.Take(ctx, sys.ID(path, info))
	if err != nil {
		return nil, err
	}
	// The goroutine may run on a thread in another mount namespace, where path
	// names another file, so the file is opened here.
	f, err := sys.Open(path, os.O_RDONLY)
	if err != nil {
		done()
		return nil, err
	}
	var held *sys.Lock // belongs to the goroutine until its result has been received
	result := make(chan error)
	go func() {
		defer done()
		held, err = sys.WaitLock(sys.PathTo(f), shared)
		f.Close()
		select {
		case result <- err:
		case <-ctx.Done():
			if err == nil {
				held.Unlock()
			}
		}
	}()
	select {
	case err := <-result:
		return held, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func isLockOn(held *sys.Lock, file fs.FileInfo) (bool, error) {
	locked, err := held.Stat()
	return err == nil && os.SameFile(locked, file), err
}

// unlessMissing returns err, or nil if err says that a file does not exist.
func unlessMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

func checkFile(info fs.FileInfo) error {
	switch {
	case info.IsDir():
		return fmt.Errorf("%w: not a regular file: %w", ErrInvalid, syscall.EISDIR)
	case !info.Mode().IsRegular():
		return fmt.Errorf("%w: not a regular file, but a device, pipe or socket", ErrInvalid)
	case info.Size() > format.MaxSize:
		return ErrTooLarge
	}
	return nil
}

// retryWhileBusy repeats op for as long as it fails because another program holds
// a lease on the file (Linux) or has opened it without sharing (Windows).
func (l *lockedFile) retryWhileBusy(op func() error) error {
	for {
		err := op()
		if !sys.Busy(err) {
			return err
		}
		time.Sleep(sys.PollInterval)
		if l.ctx.Err() != nil {
			return fmt.Errorf("%w; another program holds the file: %w", explainTimeout(l.ctx.Err(), ""), err)
		}
	}
}

// explainTimeout turns a missed deadline into ErrLockTimeout, and names the
// process that holds the lock on path if it can. It returns other errors as they are.
func explainTimeout(err error, path string) error {
	if err != context.DeadlineExceeded {
		return err
	}
	if holder := sys.LockHolder(path); holder != "" {
		return fmt.Errorf("%w, held by %s: %w", ErrLockTimeout, holder, err)
	}
	return fmt.Errorf("%w: %w", ErrLockTimeout, err)
}

func (l *lockedFile) unlock() {
	l.release()
	l.endTurn()
	l.cancel()
}

// release gives up the system's lock, but keeps this goroutine's turn.
func (l *lockedFile) release() {
	if l.held != nil {
		l.held.Unlock()
	}
	l.file.Close()
	l.held = nil
	l.file = nil
	l.target = ""
}

// read returns the content of the file, which must exist.
func (l *lockedFile) read() ([]byte, error) {
	buf := bytes.NewBuffer(make([]byte, 0, l.info.Size()+bytes.MinRead))
	if _, err := buf.ReadFrom(io.NewSectionReader(l.file, 0, format.MaxSize+1)); err != nil {
		return nil, err
	}
	if buf.Len() > format.MaxSize {
		return nil, ErrTooLarge
	}
	return slices.Clip(buf.Bytes()), nil
}

// detached reports whether the file has been deleted from its directory but is
// still reachable at the path, as it is through a bind mount.
func (l *lockedFile) detached() bool {
	info, err := l.file.Stat() // now, since the file may have been replaced during the update
	if err != nil || !sys.Deleted(l.file, info) {
		return false
	}
	return interference.CheckSameFile(l.path, info) == nil
}

// findTarget sets l.target to the name that a rename would replace. Resolving the
// name once means that a symbolic link that changes later cannot redirect the new
// content to another file. If the locked file has no such name, l.target stays empty.
func (l *lockedFile) findTarget() error {
	target := sys.RealPath(l.path)
	named, err := os.Lstat(target)
	if err == nil && os.SameFile(named, l.info) {
		l.target = target
	}
	if errors.Is(err, fs.ErrPermission) {
		return nil
	}
	return unlessMissing(err)
}

// openToWrite opens the locked file again with flag. If the system refuses, the
// error names the likely cause. The caller must close it with sys.CloseWriter.
func (l *lockedFile) openToWrite(flag int) (*os.File, error) {
	var f *os.File
	err := l.retryWhileBusy(func() (err error) {
		f, err = sys.Open(l.path, flag)
		return err
	})
	// To write a file of a lower layer, an overlay first copies it up under its old name.
	if (errors.Is(err, fs.ErrExist) || errors.Is(err, fs.ErrNotExist)) && l.detached() {
		return nil, fmt.Errorf("its overlay can no longer write it: %w", ErrDetached)
	}
	if err != nil {
		if sys.Immutable(l.file) {
			err = fmt.Errorf("%w: the file is marked immutable or append-only", err)
		}
		if _, linkErr := os.Readlink(l.path); linkErr == nil {
			err = fmt.Errorf("%w: the real file is %s", err, sys.RealPath(l.path))
		}
		return nil, interference.IfMissing(err)
	}
	info, err := f.Stat()
	if err == nil && !os.SameFile(info, l.info) {
		err = interference.Early
	}
	if err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}
