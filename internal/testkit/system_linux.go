package testkit

import (
	"os"

	"golang.org/x/sys/unix"
)

// Linux reports whether the files for Linux were built. Tests use it instead of
// runtime.GOOS, because .ci/run also runs them on Linux with the files for macOS.
const Linux = true

// Renames reports whether a scratch file is replaced by a rename. That is so on a
// host, and in a container whose root is an overlay.
var Renames = onHost() || onOverlay(os.TempDir())

func onHost() bool {
	ns, _ := os.Readlink("/proc/self/ns/pid")
	return ns == "pid:[4026531836]"
}

func onOverlay(dir string) bool {
	var st unix.Statfs_t
	return unix.Statfs(dir, &st) == nil && st.Type == unix.OVERLAYFS_SUPER_MAGIC
}
