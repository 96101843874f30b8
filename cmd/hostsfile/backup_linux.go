package main

import (
	"io/fs"
	"os"
	"syscall"
)

// shareReaders gives backup the group of source, which info describes. It reports whether
// the same mode then lets the same users read both files. With an ACL on either, it does not.
func shareReaders(backup *os.File, source string, info fs.FileInfo) bool {
	for _, path := range []string{source, backup.Name()} {
		if _, err := syscall.Getxattr(path, "system.posix_acl_access", nil); err == nil {
			return false
		}
	}
	own, err := backup.Stat()
	if err != nil {
		return false
	}
	group := info.Sys().(*syscall.Stat_t).Gid
	sameGroup := own.Sys().(*syscall.Stat_t).Gid == group // a seccomp filter can kill a process that calls chown
	return sameGroup || backup.Chown(-1, int(group)) == nil
}
