//go:build unix

package hostsfile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/google/renameio/v2"

	"github.com/hostsfile/hostsfile/internal/sys"
)

// checkRename returns errNoRename if only writing in place can keep the file the same.
func (l *lockedFile) checkRename() error {
	if l.target == "" {
		return errNoRename
	}
	return noRename(sys.CheckRename(l.file, sys.Folder(l.target)))
}

// replace publishes parts by a rename. It may yet return errNoRename, with the
// file untouched.
func (l *lockedFile) replace(parts [][]byte) error {
	defer sys.BlockForks()()
	t, err := newTemp(l.target, true, parts, renameio.WithStaticPermissions(0o600))
	if err != nil {
		return noRename(err)
	}
	defer t.close()
	if err := sys.CopyMetadata(t.File, l.file); err != nil {
		return noRename(err)
	}
	if err := sys.AdvanceMtime(t.File, l.info.ModTime()); err != nil {
		return noRename(err)
	}
	// Without a sync, a power cut could keep the rename and lose the content.
	if err := t.Sync(); err != nil {
		return err
	}
	// A rename needs no write access to the file, but it must respect the file's
	// mode. Closing the probe wakes programs that watch the file, so the probe
	// comes after the slow sync, just before the new content appears.
	probe, err := l.openToWrite(os.O_WRONLY)
	if err != nil {
		return err
	}
	probe.Close()
	if err := l.swap(t); err != nil {
		return err
	}
	// Other processes wait for the old file's lock. Each gets it in turn, finds
	// a new file at the path and queues for that, which we still hold. If both
	// locks were released at once, this process would mostly win the new one again.
	l.held.Unlock()
	return l.published(t)
}

// swap puts t in the file's place, unless a program that takes no lock has
// written the file, replaced it or opened it to write.
//
// Such a program could come between any check and the rename. So the two files
// trade names, and if the one that comes out is not as it was read, they trade
// back. Meanwhile a lease keeps whoever opens it to write from going further.
func (l *lockedFile) swap(t *temp) error {
	defer sys.AdmitWriters(l.file)
	if !sys.HoldWriters(l.file) {
		return errStartOver
	}
	canExchange := sys.CanExchange(l.file)
	exchange := func() error { return sys.Exchange(l.target, t.Name()) }
	if err := l.checkUntouched(); err != nil {
		return err
	}
	var err error = syscall.ENOTSUP
	if canExchange {
		err = l.move(t, exchange, t.info, l.info)
	}
	if err != errNoRename && noRename(err) == errNoRename { // not every file system can
		return noRename(l.move(t, t.CloseAtomicallyReplace, t.info, l.info))
	} else if err != nil {
		return startOverIfGone(err)
	}
	out, err := os.Lstat(t.Name())
	if err != nil || os.SameFile(out, t.info) || isUnchanged(out, l.info) && sys.HoldWriters(l.file) {
		return nil
	}
	if err := l.move(t, exchange, out, t.info); err == errNoRename || err != nil && !l.written {
		l.written = true
		return errCollided
	} else if err != nil {
		return err
	}
	return errStartOver
}

// move runs call, which should give the target's name to the file arriving, now
// at t's name, in place of the file leaving, which is nil if the name is unused.
//
// File systems misreport such calls. Some turn an exchange into a rename, and a
// network file system can report an error for a call that worked. So move looks
// at the target afterwards, and returns nil if the file arrived, or errNoRename
// if the call reported success and did nothing. If the target has disappeared,
// the file at t's name is the only copy, and move puts it there.
func (l *lockedFile) move(t *temp, call func() error, arriving, leaving fs.FileInfo) error {
	err := call()
	now, statErr := sys.StatOpen(l.target)
	if leaving != nil && (err != nil || errors.Is(statErr, fs.ErrNotExist)) {
		// A link replaces nothing. It also makes the kernel look the name up
		// again: after a failed rename, its cache can show a file that is gone.
		os.Link(t.Name(), l.target)
		if now, statErr = sys.StatOpen(l.target); errors.Is(statErr, fs.ErrNotExist) {
			os.Rename(t.Name(), l.target)
			now, statErr = sys.StatOpen(l.target)
		}
	}
	missing := errors.Is(statErr, fs.ErrNotExist)
	t.keep = leaving != nil && statErr != nil
	switch {
	case os.SameFile(now, arriving):
		return nil
	case missing && leaving != nil:
		l.written = true
		saved := l.target + ".hostsfile-saved" // where no later update removes it
		if err := os.Rename(t.Name(), saved); errors.Is(err, fs.ErrNotExist) {
			return errCollided
		} else if err != nil {
			saved = t.Name()
		}
		return fmt.Errorf("the file system lost the file during a rename; restore it from %s", saved)
	case err == nil && (missing || isUnchanged(now, leaving)):
		return errNoRename
	}
	return err
}

// create publishes parts as a new file, whole or not at all. The umask applies
// to perm only if masked is set.
func (l *lockedFile) create(parts [][]byte, perm fs.FileMode, masked bool) error {
	mode := renameio.WithStaticPermissions(perm)
	if masked {
		mode = renameio.WithPermissions(perm)
	}
	err := l.link(true, parts, mode)
	if !l.written && noRename(err) == errNoRename { // a sandbox may forbid links between folders
		return l.link(false, parts, mode)
	}
	return err
}

func (l *lockedFile) link(private bool, parts [][]byte, mode renameio.Option) error {
	defer sys.BlockForks()()
	t, err := newTemp(l.target, private, parts, mode)
	if err != nil {
		return fmt.Errorf("cannot create a file in its folder: %w", err)
	}
	defer t.close()
	if err := t.Sync(); err != nil {
		return err
	}
	// Unlike a rename, a link never replaces a file that has appeared meanwhile.
	switch err = l.move(t, func() error { return os.Link(t.Name(), l.target) }, t.info, nil); {
	case errors.Is(err, fs.ErrExist):
		return errStartOver
	case !private && noRename(err) == errNoRename: // there are no hard links, as on FAT
		err = l.move(t, t.CloseAtomicallyReplace, t.info, nil)
	}
	if err != nil {
		return startOverIfGone(err)
	}
	t.Cleanup() // before the sync, so that no power cut brings the second link back
	l.sweep()

	// Watchers such as dnsmasq load a file when it is renamed into place or
	// closed after writing. A link is neither.
	if f, err := sys.Open(l.target, os.O_WRONLY); err == nil {
		f.Close()
	}
	return l.published(t)
}

// published makes the file's new name durable.
func (l *lockedFile) published(t *temp) error {
	l.written = true
	sys.FreshenMtime(l.target)
	if err := t.dir.Sync(); err != nil {
		return fmt.Errorf("%w: the new content is in place, but may not survive a power cut", err)
	}
	return nil
}

// noRename sorts out the errors that writing in place avoids. A full or failing
// disk is not among them: the weaker mode would only put the file at risk.
func noRename(err error) error {
	avoidable := []syscall.Errno{
		syscall.EACCES, syscall.EPERM, syscall.EROFS, // the folder, or the owner to copy
		syscall.EBUSY, syscall.EXDEV, // a mount point, or a sandbox
		syscall.EINVAL, syscall.ENOTSUP, syscall.ENOSYS, // metadata that cannot be set from here
		syscall.ENOTDIR, syscall.ENAMETOOLONG, // the private folder
	}
	var errno syscall.Errno
	if err == errNoRename || errors.As(err, &errno) && slices.Contains(avoidable, errno) {
		return errNoRename
	}
	return startOverIfGone(err)
}

// A temp is the next version of a file. It is locked from the start, so that
// nobody builds on it before it is durable.
type temp struct {
	*renameio.PendingFile
	private string   // a folder made for it, or "" if it is right beside the file
	dir     *os.File // the folder of the file
	held    *sys.Lock
	info    fs.FileInfo
	keep    bool // whether the file at its name may be the only copy
}

// tempFolder has a fixed name, so that what a crash leaves there is surely ours.
func tempFolder(path string) string {
	return sys.Folder(path) + "." + filepath.Base(path) + ".hostsfile-tmp"
}

// sweep removes what a crash left of an earlier temp file, if it may.
func (l *lockedFile) sweep() error {
	if l.target == "" {
		return nil
	}
	if err := noRename(os.RemoveAll(tempFolder(l.target))); err != errNoRename {
		return err
	}
	return nil
}

func newTemp(path string, private bool, parts [][]byte, mode renameio.Option) (_ *temp, err error) {
	t, dir := &temp{}, sys.Folder(path)
	if t.dir, err = os.Open(dir); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			t.close()
		}
	}()
	if private {
		if err = os.Mkdir(tempFolder(path), 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
			return nil, err
		}
		t.private, dir = tempFolder(path), tempFolder(path)
		if info, err := os.Stat(dir); err == nil && info.Mode().Perm() != 0o700 {
			os.Chmod(dir, info.Mode()|0o700) // undoes a umask such as 0177
		}
	}
	if t.PendingFile, err = renameio.NewPendingFile(path, renameio.WithTempDir(dir), mode); err != nil {
		return nil, err
	}
	if t.held, err = sys.WaitLock(t.Name(), false); err != nil {
		return nil, err
	}
	if err = writeParts(t, parts); err == nil {
		t.info, err = t.Stat()
	}
	return t, err
}

// close ignores errors: whatever stays behind, the next writer sweeps.
func (t *temp) close() {
	if t.keep {
		t.File.Close()
	} else if t.PendingFile != nil {
		t.Cleanup()
	}
	removed := os.Remove(t.private) == nil
	if t.held != nil {
		t.held.Unlock()
	}
	if !removed { // FUSE keeps a name for a deleted file while the lock has it open
		os.Remove(t.private)
	}
	t.dir.Close()
}
