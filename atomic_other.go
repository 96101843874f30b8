//go:build !unix

package hostsfile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/hostsfile/hostsfile/internal/interference"
	"github.com/hostsfile/hostsfile/internal/sys"
)

// Windows cannot rename over an open file, and holding the lock keeps the file open.
func canRename(*os.File, string) (bool, error)    { return false, nil }
func (a *attempt) replace([][]byte) (bool, error) { return false, nil }

// removeLeftovers does nothing. Directories cannot be locked here, so a temporary
// file may belong to a process that is still running create.
func removeLeftovers(string) error { return nil }

// create creates the missing file with the content in parts, and reports whether
// it did. No reader sees the file incomplete.
func (a *attempt) create(parts [][]byte) (changed bool, err error) {
	perm := fs.FileMode(newFileMode)
	if a.perm != nil {
		perm = *a.perm
	}
	f, err := os.CreateTemp(sys.Dir(a.target), "."+filepath.Base(a.target)+".hostsfile-tmp")
	if err != nil {
		return false, err
	}
	defer os.Remove(f.Name())
	writeErr := sys.WriteParts(f, parts)
	chmodErr := f.Chmod(perm)
	syncErr := f.Sync()
	closeErr := f.Close()
	if err := errors.Join(writeErr, chmodErr, syncErr, closeErr); err != nil {
		return false, err
	}
	err = a.retryWhileBusy(func() error { return sys.MoveNew(f.Name(), a.target) })
	if errors.Is(err, fs.ErrExist) {
		return false, interference.Early
	}
	if err != nil {
		return false, err
	}
	// The file system may have reported a move that it did not make.
	if _, err := os.Stat(a.target); err != nil {
		return false, err
	}
	return true, nil
}
