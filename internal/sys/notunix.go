//go:build !unix || aix || (solaris && !illumos)

package sys

import (
	"io/fs"
	"os"
	"time"
)

// CanLockDir is false here, where only files have locks.
const CanLockDir = false

// Open opens an existing file.
func Open(path string, flag int) (*os.File, error) { return os.OpenFile(path, flag, 0) }

func touch(path string) error { return os.Chtimes(path, time.Now(), time.Now()) }

// ID identifies a file by its path: while it is locked, it cannot be replaced.
func ID(path string, _ fs.FileInfo) string { return path }

// Unlinked is false here, where an open file keeps its name.
func Unlinked(fs.FileInfo) bool { return false }
