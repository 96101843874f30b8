//go:build !unix

package hostsfile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/hostsfile/hostsfile/internal/sys"
)

// Windows cannot rename over a file that others have open, and the lock keeps it open.
func (l *lockedFile) checkRename() error     { return errNoRename }
func (l *lockedFile) replace([][]byte) error { return errNoRename }

// sweep has nothing that it may remove: with no lock on the folder, a temp
// file of create could belong to a live process.
func (l *lockedFile) sweep() error { return nil }

// create publishes parts as a new file, whole or not at all. Windows has no umask.
func (l *lockedFile) create(parts [][]byte, perm fs.FileMode, _ bool) error {
	f, err := os.CreateTemp(sys.Folder(l.target), "."+filepath.Base(l.target)+".hostsfile-tmp")
	if err != nil {
		return err
	}
	defer os.Remove(f.Name())
	if err := errors.Join(writeParts(f, parts), f.Chmod(perm), f.Sync(), f.Close()); err != nil {
		return err
	}
	if err = l.patiently(func() error { return sys.MoveNew(f.Name(), l.target) }); errors.Is(err, fs.ErrExist) {
		return errStartOver
	} else if err != nil {
		return err
	}
	_, err = os.Stat(l.target) // in case the file system reported a move that it did not make
	return err
}
