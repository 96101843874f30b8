package main

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/hostsfile/hostsfile"
	tk "github.com/hostsfile/hostsfile/internal/testkit"
)

// A descriptor's link in /proc leads to a file with no name, as a mount can.
func TestDetachedFileIsAFailure(t *testing.T) {
	f, err := os.Open(tk.Scratch(t, tk.Base))
	tk.Must(t, err)
	defer f.Close()
	tk.Must(t, os.Remove(f.Name()))
	path := fmt.Sprint("/proc/self/fd/", f.Fd())
	t.Setenv("VISUAL", "echo ::2 y >>")
	for _, args := range []string{"set|a|x=::1", "add|a|x=::1", "delete|a|y", "disable|a", "enable|a", "remove|a", "edit|--|cat", "edit"} {
		code, stdout, stderr := invoke(path, "-json|"+args, nil)
		if code != 1 || !strings.Contains(stderr, hostsfile.ErrDetached.Error()) || !strings.HasSuffix(stdout, `,"detached":true}`+"\n") {
			t.Errorf("%s: exit %d, with %q and %q", args, code, stdout, stderr)
		}
	}
	if code, _, stderr := invoke(path, "check", nil); code != 0 || !strings.Contains(stderr, hostsfile.ErrDetached.Error()) {
		t.Errorf("check: exit %d, with %q", code, stderr)
	}
}
