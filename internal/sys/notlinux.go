//go:build !linux

package sys

import (
	"context"
	"errors"
	"os"
	"syscall"
)

// On these systems a file is never replaced by a rename. macOS and the BSDs
// have calls that copy an ACL, but we have not tested them, and writing in
// place is certain to keep the ACL.

func CheckRename(*os.File, string) error { return syscall.EINVAL }
func CopyMetadata(_, _ *os.File) error   { return errors.ErrUnsupported }
func Mounted(*os.File) bool              { return true }
func Exchange(_, _ string) error         { return errors.ErrUnsupported }

// These systems do not report who holds a lock or has a file open. File flags
// are not checked.

func LockHolder(string) string          { return "" }
func HoldWriters(*os.File) bool         { return true }
func CloseWriter(f *os.File) error      { return f.Close() }
func AdmitWriters(*os.File)             {}
func Truncated(*os.File, int, int) bool { return false }
func Immutable(*os.File) bool           { return false }

// These systems have no mount namespaces, so all threads see the same files.

func PathTo(f *os.File) string { return f.Name() }
func View() string             { return "" }

// Deleted reports whether f, which info describes, has no name left.
func Deleted(_ *os.File, info os.FileInfo) bool { return hasNoLinks(info) }

// AwaitEarlier does nothing, so the system decides the order of waiters.
func AwaitEarlier(context.Context, string, string) func() error { return func() error { return nil } }
