//go:build unix

package sys

import (
	"errors"
	"slices"
	"syscall"
)

// IsRefusal reports whether err means that the system does not allow this way of
// writing the file, although another way may work. A full or failing disk does not
// count: writing in place would only put the file at risk.
func IsRefusal(err error) bool {
	refusals := []syscall.Errno{
		syscall.EACCES, syscall.EPERM, syscall.EROFS, // the directory is not writable, or the owner cannot be copied
		syscall.EBUSY, syscall.EXDEV, // the file is a mount point, or a sandbox objects
		syscall.EINVAL, syscall.ENOTSUP, syscall.ENOSYS, // the call or the metadata is not supported
		syscall.EEXIST, syscall.ENAMETOOLONG, // the temporary directory cannot be used
	}
	var errno syscall.Errno
	return errors.As(err, &errno) && slices.Contains(refusals, errno)
}
