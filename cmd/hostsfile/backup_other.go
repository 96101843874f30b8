//go:build !linux

package main

import (
	"io/fs"
	"os"
)

// shareReaders reports whether the mode in info lets the same users read a file whatever
// its group is, which is the case if it lets everyone.
func shareReaders(_ *os.File, _ string, info fs.FileInfo) bool { return info.Mode()&0o044 == 0o044 }
