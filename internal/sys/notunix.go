//go:build !unix || aix || (solaris && !illumos)

package sys

import (
	"io/fs"
	"os"
	"time"
)

// CanLockDir is false because these systems can lock only files.
const CanLockDir = false

// Open opens an existing file.
func Open(path string, flag int) (*os.File, error) { return os.OpenFile(path, flag, 0) }

func touch(path string) error { return os.Chtimes(path, time.Now(), time.Now()) }

// ID identifies a file by its path, since a locked file cannot be replaced
// here.
func ID(path string, _ fs.FileInfo) string { return path }

// hasNoLinks returns false, since an open file cannot be deleted here.
func hasNoLinks(fs.FileInfo) bool { return false }

// Denial returns nil. Here both kinds of lock need only read access, and a file
// cannot be replaced while it is open, so no denial is worth a second try.
func Denial(error) error { return nil }
