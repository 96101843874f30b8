//go:build !linux

package sys

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"syscall"
)

// No file is replaced by a rename here. macOS and the BSDs have the calls to
// copy an ACL, but those are untested, and keeping the inode is sure to keep it.

func CheckRename(*os.File, string) error { return syscall.EINVAL }
func CopyMetadata(_, _ *os.File) error   { return errors.ErrUnsupported }
func CanExchange(*os.File) bool          { return false }
func Exchange(_, _ string) error         { return errors.ErrUnsupported }

// These systems do not tell who holds a lock or has a file open, and their
// flags are not looked at.

func LockHolder(string) string          { return "" }
func HoldWriters(*os.File) bool         { return true }
func BlockForks() func()                { return func() {} }
func YieldToForks()                     {}
func AdmitWriters(*os.File)             {}
func EndsBefore(*os.File, int) bool     { return false }
func MtimeSetByUpdate(fs.FileInfo) bool { return false }
func Immutable(*os.File) bool           { return false }

// All threads see the same files here.

func PathTo(f *os.File) string { return f.Name() }
func View() string             { return "" }

// AwaitEarlier leaves the order to the system here.
func AwaitEarlier(context.Context, string, string) func() error { return func() error { return nil } }
