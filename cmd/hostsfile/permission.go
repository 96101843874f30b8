package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
)

// permissionHint returns advice for an error that matches fs.ErrPermission. The
// advice is about the hosts file, so errors about other files must not wrap their cause.
func permissionHint() string {
	switch {
	case runtime.GOOS == "windows":
		return "run it as administrator, and check that the file is not marked read-only"
	case os.Geteuid() != 0:
		return "run it as root (sudo), or choose another file with -file"
	}
	return "even root was denied access: the file may be immutable, or a user namespace or a security policy may apply; to lock the file, AppArmor needs the k permission"
}

// checkWritable returns an error if this process cannot write or create the file at path.
func checkWritable(path string) error {
	f, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err == nil {
		return f.Close()
	}
	if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	dir, _ := filepath.Split(path) // Dir would clean "link/.." wrongly
	probe, err := os.CreateTemp(dir+".", ".hostsfile-probe-")
	if err != nil {
		return fmt.Errorf("cannot create %s: %w", path, errors.Unwrap(err))
	}
	probe.Close()
	return os.Remove(probe.Name())
}
