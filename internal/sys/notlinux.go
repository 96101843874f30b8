//go:build !linux

package sys

import (
	"errors"
	"os"
)

// Replaceable is false here. On macOS and the BSDs, Go can neither copy nor
// rule out an ACL without cgo, so only keeping the inode is sure to keep it.
func Replaceable(*os.File, string) bool { return false }

// CopyMetadata is not needed where no file is replaceable.
func CopyMetadata(_, _ *os.File) error { return errors.ErrUnsupported }

// Immutable is false here, where the flags are not looked at.
func Immutable(*os.File) bool { return false }

// LockHolder is empty here, where the system does not tell.
func LockHolder(string) string { return "" }
