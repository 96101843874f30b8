//go:build unix && !aix

package testkit

import (
	"os"
	"testing"

	"golang.org/x/sys/unix"
)

// Flock locks a file or directory without the library's help, until the result is
// closed or the test ends.
func Flock(t testing.TB, path string, how int) *os.File {
	t.Helper()
	f, err := os.Open(path)
	Must(t, err)
	t.Cleanup(func() { f.Close() })
	Must(t, unix.Flock(int(f.Fd()), how))
	return f
}
