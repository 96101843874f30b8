package main

import (
	"cmp"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"
)

// A backup saves a copy of the hosts file before it changes. The change can still
// fail, so any earlier backup is kept until finish. If path is empty, it does nothing.
type backup struct {
	path, source string

	dir   string      // a temporary directory next to path
	aside string      // the earlier backup, in dir
	saved fs.FileInfo // the file that save created at path
}

// check returns an error if b.path is a file that must not be replaced.
func (b *backup) check() error {
	if b.path == "" {
		return nil
	}
	info, err := os.Lstat(b.path)
	source, _ := os.Stat(b.source) // on error, the update will either fail or create the file
	switch {
	case filepath.Clean(b.path) == filepath.Clean(b.source) || os.SameFile(info, source):
		return b.failure(errors.New("it is the hosts file itself"))
	case err == nil && !info.Mode().IsRegular():
		return b.failure(errors.New("not a regular file"))
	}
	return nil
}

// save writes data, the content that the update replaces, to b.path. It is called again
// if the update restarts before it has written anything.
func (b *backup) save(data []byte) error {
	if b.path == "" {
		return nil
	}
	if err := b.check(); err != nil {
		return err
	}
	return b.failure(b.publish(data))
}

func (b *backup) publish(data []byte) (err error) {
	parent, name := filepath.Split(b.path) // Dir would clean "link/.." wrongly
	parent += "."
	if b.dir == "" {
		prefix := fmt.Sprintf("hostsfile-backup-%08x-", crc32.ChecksumIEEE([]byte(name))) // name itself may be too long
		removeLeftovers(parent, prefix)
		if b.dir, err = os.MkdirTemp(parent, prefix); err != nil {
			return err
		}
	}
	temp := b.dir + "/new"
	info, err := writeCopy(temp, data, b.source)
	if err != nil {
		return err
	}
	if runtime.GOOS == "windows" {
		// Windows cannot rename over a read-only file, so no backup may stay read-only.
		os.Chmod(temp, 0o666)
		os.Chmod(b.path, 0o666) // if either call fails, a rename reports it
	}
	if b.saved == nil {
		// With a hard link, a backup exists at every moment. Some file systems have no links.
		aside := b.dir + "/old"
		if err = os.Link(b.path, aside); err != nil {
			err = rename(b.path, aside)
		}
		if err == nil {
			b.aside = aside
		} else if !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	if err := rename(temp, b.path); err != nil {
		return err
	}
	b.saved = info
	if dir, err := os.Open(parent); err == nil {
		dir.Sync() // not every system can sync a directory
		dir.Close()
	}
	return nil
}

// rename is like os.Rename, but on Windows it tries again for a moment. There, a rename
// fails with one of several errors while a program such as a virus scanner has either file open.
func rename(from, to string) error {
	const maxPause = time.Second // the pauses add up to about this, and the hosts file stays locked meanwhile
	for pause := time.Millisecond; ; pause *= 2 {
		err := os.Rename(from, to)
		mayBeBusy := err != nil && !errors.Is(err, fs.ErrNotExist)
		if runtime.GOOS != "windows" || !mayBeBusy || pause > maxPause {
			return err
		}
		time.Sleep(pause)
	}
}

// removeLeftovers removes the temporary directories of earlier backups that were killed.
// The hosts file is locked, so no other backup of it is being written.
func removeLeftovers(parent, prefix string) {
	files, _ := os.ReadDir(parent) // a leftover directory is not worth a failure
	for _, f := range files {
		if f.IsDir() && strings.HasPrefix(f.Name(), prefix) {
			os.RemoveAll(parent + "/" + f.Name())
		}
	}
}

// finish cleans up. If the hosts file did not change, it undoes save by restoring
// the earlier backup or removing the new one.
func (b *backup) finish(changed bool) (err error) {
	if b.dir == "" {
		return nil
	}
	now, statErr := os.Lstat(b.path)
	switch {
	case changed:
	case statErr == nil && !os.SameFile(now, b.saved): // another process has saved a backup since the lock was released
	case b.aside != "":
		if err := rename(b.aside, b.path); err != nil {
			return b.failure(fmt.Errorf("the earlier backup is kept in %s: %w", b.dir, err))
		}
	case statErr == nil:
		err = os.Remove(b.path)
	}
	os.RemoveAll(b.dir) // a leftover directory is not worth reporting as a failure
	return b.failure(err)
}

// failure adds the path of the backup to err. It does not wrap err; see permissionHint.
func (b *backup) failure(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("backup %s: %v", b.path, err)
}

// writeCopy writes data to a new file at path, and syncs it. If source exists, nobody
// can read the new file who cannot read source.
func writeCopy(path string, data []byte, source string) (info fs.FileInfo, err error) {
	to, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return nil, err
	}
	defer func() { err = cmp.Or(err, to.Close()) }()
	if _, err := to.Write(data); err != nil {
		return nil, err
	}
	original, err := os.Stat(source)
	if err == nil {
		mode := original.Mode().Perm()
		if !shareReaders(to, source, original) {
			mode &= 0o700
		}
		err = to.Chmod(mode)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if err := to.Sync(); err != nil {
		return nil, err
	}
	return to.Stat()
}
