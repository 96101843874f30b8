//go:build !linux

package sys

import (
	"os"
	"syscall"
)

// CheckRename always refuses. On macOS and the BSDs, Go can neither copy nor
// rule out an ACL without cgo, so only keeping the inode is sure to keep it.
func CheckRename(*os.File, string) error { return syscall.ENOTSUP }

// CopyMetadata is not needed where no file is replaced.
func CopyMetadata(_, _ *os.File) error { return syscall.ENOTSUP }

// Immutable is false here, where the flags are not looked at.
func Immutable(*os.File) bool { return false }

// PathTo is f's name here, where all threads see the same files.
func PathTo(f *os.File) string { return f.Name() }

// LockHolder is empty here, where the system does not tell.
func LockHolder(string) string { return "" }
