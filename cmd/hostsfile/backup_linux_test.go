package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	tk "github.com/hostsfile/hostsfile/internal/testkit"
)

func TestBackupHasNoNewReaders(t *testing.T) {
	const nobody, insiders = 65534, 4321
	setfacl := func(t *testing.T, args ...string) {
		tk.Need(t, exec.Command("setfacl", args...).Run() == nil, "setfacl")
	}
	for name, c := range map[string]struct {
		prepare func(t *testing.T, path, saved string)
		role    tk.Role[[]string]
		mode    os.FileMode
	}{
		"the group is copied": {func(*testing.T, string, string) {}, program, 0o640},
		"the caller is not in the group": {func(t *testing.T, _, saved string) {
			tk.Must(t, os.Chmod(filepath.Dir(saved), 0o777))
		}, unprivileged, 0o600},
		"an ACL excludes the group": {func(t *testing.T, path, _ string) { setfacl(t, "-m", "g::-,u:1234:r", path) }, program, 0o600},
		"the directory adds an ACL": {func(t *testing.T, _, saved string) { setfacl(t, "-dm", "u:1234:r", filepath.Dir(saved)) }, program, 0o600},
	} {
		t.Run(name, func(t *testing.T) {
			path, saved := tk.Scratch(t, tk.Base), tk.Dir(t)+"/saved"
			tk.Need(t, os.Chown(path, nobody, insiders) == nil, "root")
			tk.Must(t, os.Chmod(path, 0o640))
			c.prepare(t, path, saved)
			tk.FinishAll(t, []*tk.Child{c.role.Start(t, []string{"-file", path, "-backup", saved, "add", "a", "x=::1"}, nil)})
			info := tk.Stat(t, saved)
			tk.Same(t, info.Mode(), c.mode)
			if group := info.Sys().(*syscall.Stat_t).Gid; c.mode&0o040 != 0 && group != insiders {
				t.Errorf("group %d can read the backup", group)
			}
		})
	}
}
