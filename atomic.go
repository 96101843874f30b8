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

	"github.com/hostsfile/hostsfile/internal/interference"
	"github.com/hostsfile/hostsfile/internal/sys"
)

// canRename reports whether file, whose name is target, can be replaced by a
// rename without breaking its links or mounts.
func canRename(file *os.File, target string) (bool, error) {
	dir := sys.Dir(target)
	if err := sys.CheckRename(file, dir); err != nil {
		return false, unlessRefused(err)
	}
	// If a symbolic link changed while target was being resolved, dir still leads
	// through that link. Another change would then strand the temporary directory.
	resolved, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return false, unlessRefused(unlessMissing(err))
	}
	return resolved == filepath.Clean(dir), nil
}

// replace writes parts to a temporary file and renames that over the locked file.
// It reports whether the file was changed. If the system does not allow the
// rename, replace returns false and no error.
func (a *attempt) replace(parts [][]byte) (changed bool, err error) {
	t := &tempFile{target: a.target}
	defer t.close()
	if err := t.write(true, parts, renameio.WithStaticPermissions(0o600)); err != nil {
		return false, unlessRefused(err)
	}
	if err := sys.CopyMetadata(t.File, a.file); err != nil {
		return false, unlessRefused(err)
	}
	if err := sys.AdvanceMtime(t.File, a.info.ModTime()); err != nil {
		return false, unlessRefused(err)
	}
	// Without a sync, a power cut could keep the rename and lose the content.
	if err := t.sync(); err != nil {
		return false, err
	}
	if err := a.approve(); err != nil {
		return false, err
	}
	// A rename needs no write access to the file, but it must respect the file's
	// mode, so open the file for writing to check. Closing it makes watchers read
	// the file again. Doing this just before the rename, and not before the slow
	// sync, makes it likely that they read the new content.
	probe, err := a.openToWrite(os.O_WRONLY)
	if err != nil {
		return false, err
	}
	sys.CloseWriter(probe)

	changed, err = t.swap(a.Path, a.file, a.info)
	if !changed {
		return false, unlessRefused(err)
	}
	if err != nil {
		return true, err
	}
	// Release the old file's lock now, while we still hold the new file's, so that
	// waiting processes have time to queue for the new one. Otherwise this
	// process's next update could get ahead of them every time.
	a.held.Unlock()
	return true, t.finish()
}

// create creates the missing file with the content in parts, and reports whether
// it did. No reader sees the file incomplete.
func (a *attempt) create(parts [][]byte) (changed bool, err error) {
	mode := renameio.WithStaticPermissions(newFileMode)
	if a.perm != nil {
		mode = renameio.WithPermissions(*a.perm)
	}
	changed, err = createByLink(a.target, true, parts, mode)
	if !changed && isRefusal(err) { // the private directory is in use, or a sandbox forbids links out of it
		return createByLink(a.target, false, parts, mode)
	}
	return changed, err
}

// createByLink writes a temporary file and links it to target. Unlike a rename,
// a link never replaces a file that another program has created in the meantime.
func createByLink(target string, private bool, parts [][]byte, mode renameio.Option) (changed bool, err error) {
	t := &tempFile{target: target}
	defer t.close()
	if err := t.write(private, parts, mode); err != nil {
		return false, fmt.Errorf("cannot create a file in its directory: %w", err)
	}
	if err := t.sync(); err != nil {
		return false, err
	}
	err = os.Link(t.Name(), target)
	noHardLinks := isRefusal(err) && !errors.Is(err, fs.ErrExist) // as on FAT
	if noHardLinks && !private {
		err = os.Rename(t.Name(), target)
	}
	if errors.Is(err, fs.ErrExist) {
		return false, interference.Early
	}
	if err != nil {
		return false, interference.IfMissing(err)
	}
	// Watchers such as dnsmasq load a file when it is renamed into place or
	// closed after writing. Linking it triggers neither event.
	f, err := sys.Open(target, os.O_WRONLY)
	if errors.Is(err, fs.ErrNotExist) { // another program has removed it, or the file system ignored the call
		return false, interference.Early
	}
	sys.CloseWriter(f)

	// Remove the second link before the sync, so that a power cut cannot bring it
	// back. Now that the file exists, an earlier crash's leftovers can go too.
	t.Cleanup()
	removeLeftovers(target)
	return true, t.finish()
}

// isRefusal reports whether err means that the system does not allow this way of
// writing the file, although another way may work. A full or failing disk does not
// count: writing in place would only put the file at risk.
func isRefusal(err error) bool {
	refusals := []syscall.Errno{
		syscall.EACCES, syscall.EPERM, syscall.EROFS, // the directory is not writable, or the owner cannot be copied
		syscall.EBUSY, syscall.EXDEV, // the file is a mount point, or a sandbox objects
		syscall.EINVAL, syscall.ENOTSUP, syscall.ENOSYS, // the call or the metadata is not supported
		syscall.EEXIST, syscall.ENAMETOOLONG, // the temporary directory cannot be used
	}
	var errno syscall.Errno
	return errors.As(err, &errno) && slices.Contains(refusals, errno)
}

// unlessRefused returns nil if err is a refusal. Otherwise it returns err, or
// interference.Early if a file has disappeared.
func unlessRefused(err error) error {
	if isRefusal(err) {
		return nil
	}
	return interference.IfMissing(err)
}

// A tempFile is the next version of the hosts file. It is locked from the start,
// so that no other update builds on it before it is safely on disk.
type tempFile struct {
	*renameio.PendingFile
	info    fs.FileInfo
	target  string   // the name that the file is to get
	dir     *os.File // the directory of target
	tempDir string   // the private directory that holds the file, or "" if it is in dir
	held    *sys.Lock
}

// privateDir returns the directory for target's temporary files. Its name is
// fixed, so that anything a crash leaves in it is known to be ours.
func privateDir(target string) string {
	return sys.Dir(target) + "." + filepath.Base(target) + ".hostsfile-tmp"
}

// removeLeftovers removes the temporary files of updates that crashed, if it has
// permission. The caller must hold the lock on the file at target.
func removeLeftovers(target string) error {
	return unlessRefused(os.RemoveAll(privateDir(target)))
}

// write creates and locks the temporary file, and writes parts to it. The file is in
// the private directory if private is set, and otherwise next to the target.
func (t *tempFile) write(private bool, parts [][]byte, mode renameio.Option) (err error) {
	dir := sys.Dir(t.target)
	if t.dir, err = os.Open(dir); err != nil {
		return err
	}
	if private {
		dir = privateDir(t.target)
		if err := os.Mkdir(dir, 0o700); err != nil {
			return err
		}
		t.tempDir = dir
		if info, err := os.Stat(dir); err == nil && info.Mode().Perm() != 0o700 {
			os.Chmod(dir, info.Mode()|0o700) // undo a umask such as 0177
		}
	}
	if t.PendingFile, err = renameio.NewPendingFile(t.target, renameio.WithTempDir(dir), mode); err != nil {
		return err
	}
	if t.held, err = sys.WaitLock(t.Name(), false); err != nil {
		return err
	}
	return sys.WriteParts(t, parts)
}

// sync flushes the finished file to disk, records its state in t.info, and closes it.
func (t *tempFile) sync() (err error) {
	if err := t.Sync(); err != nil {
		return err
	}
	if t.info, err = t.Stat(); err != nil {
		return err
	}
	return sys.CloseWriter(t.File)
}

// swap puts t in place of old, the file at path, and reports whether it did. It
// fails if a program that takes no lock has opened old for writing, or has changed,
// replaced or mounted it since oldInfo was taken.
//
// Such a program could act between any check and the rename. So the two files
// exchange names, and they exchange them again if the old file turns out to be in
// use. Throughout, a lease on the old file stops any program that tries to open it
// for writing.
func (t *tempFile) swap(path string, old *os.File, oldInfo fs.FileInfo) (changed bool, err error) {
	defer sys.AdmitWriters(old)
	if !sys.HoldWriters(old) {
		return false, interference.Early
	}
	if err := interference.CheckUnchanged(path, oldInfo); err != nil {
		return false, err
	}
	if err := sys.Exchange(t.target, t.Name()); err != nil {
		return false, err
	}

	// The file that was displaced now has the temporary name.
	displaced, err := os.Lstat(t.Name())
	if err != nil {
		return true, nil // it cannot be checked or put back
	}
	if os.SameFile(displaced, t.info) {
		return false, nil // a sandbox has skipped the call
	}
	undisturbed := interference.Unchanged(displaced, oldInfo) && sys.HoldWriters(old)
	if undisturbed && !sys.Mounted(old) {
		return true, nil
	}
	if err := sys.Exchange(t.target, t.Name()); err != nil {
		return true, interference.Collision
	}
	return false, interference.Early
}

// finish updates the published file's modification time and syncs its directory.
func (t *tempFile) finish() error {
	sys.FreshenMtime(t.target)
	if err := t.dir.Sync(); err != nil {
		return fmt.Errorf("%w: the new content was written, but may not survive a power cut", err)
	}
	return nil
}

// close removes the temporary file and releases its lock. It may be called however far
// write has got. It ignores errors, because the next update removes any leftovers.
func (t *tempFile) close() {
	if t.PendingFile != nil {
		t.Cleanup()
	}
	removeErr := os.Remove(t.tempDir)
	if t.held != nil {
		t.held.Unlock()
	}
	if removeErr != nil { // FUSE keeps a hidden name for a deleted file while the lock has it open
		os.Remove(t.tempDir)
	}
	t.dir.Close()
}
