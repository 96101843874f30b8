package sys

import (
	"bytes"
	"errors"
	"os"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// This file has what a rename needs: the checks, the call, and the copying of metadata.

// Inode flags, as in chattr(1).
const (
	flagImmutable = 0x10
	flagAppend    = 0x20

	// flagsChosen are the flags that an administrator sets with chattr: s, u, c, S,
	// d, A, m, j, t, C and x.
	flagsChosen = 0x1 | 0x2 | 0x4 | 0x8 | 0x40 | 0x80 | 0x400 | 0x4000 | 0x8000 | 0x800000 | 0x2000000
)

// CheckRename returns nil if f can be replaced by a rename within dir, without
// leaving a hard link or a mount with the old file. If it cannot, or if that is
// uncertain, CheckRename returns ENOTSUP or the error from the system.
func CheckRename(f *os.File, dir string) error {
	info, err := f.Stat()
	if err != nil {
		return err
	}
	st := info.Sys().(*syscall.Stat_t)
	uid := uint32(os.Geteuid())
	canKeepOwner := (uid == 0 || uid == st.Uid) && !unmapped(st)
	if st.Nlink != 1 || !canKeepOwner || !canExchange(f) || Mounted(f) {
		return unix.ENOTSUP
	}
	// Access checks the real user. Checking the effective user needs faccessat2,
	// for which Android kills the process.
	return unix.Access(dir, unix.W_OK)
}

// canExchange reports whether f is on a file system that is known to either
// perform Exchange or refuse it. Some FUSE servers ignore the flag and rename
// instead, which removes the file from its path, and so do file systems that
// are stacked on them.
func canExchange(f *os.File) bool {
	known := []uint32{
		unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.F2FS_SUPER_MAGIC,
		unix.TMPFS_MAGIC, unix.OVERLAYFS_SUPER_MAGIC,
	}
	return slices.Contains(known, fileSystem(f))
}

// fileSystem returns the magic number of f's file system, or 0 if it is unknown.
func fileSystem(f *os.File) uint32 {
	var st unix.Statfs_t
	unix.Fstatfs(int(f.Fd()), &st)
	return uint32(st.Type)
}

// Exchange atomically swaps the names of two files. A program that watches the
// directory sees a file leave path, and then another arrive.
func Exchange(path, other string) error {
	return unix.Renameat2(unix.AT_FDCWD, path, unix.AT_FDCWD, other, unix.RENAME_EXCHANGE)
}

// unmapped reports whether the file's owner or group may be outside this user
// namespace. Such an ID appears as nobody, and copying it would give the file
// to a different user.
func unmapped(st *syscall.Stat_t) bool {
	const (
		nobody  = 65534
		everyID = " 4294967295\n" // the end of a map that covers all IDs
	)
	if st.Uid != nobody && st.Gid != nobody {
		return false
	}
	ids, _ := os.ReadFile("/proc/self/uid_map")
	return !strings.HasSuffix(string(ids), everyID)
}

// CopyMetadata gives dst the owner, extended attributes and mode of src. The
// order matters, because setting each one can change the later ones. ACLs and
// the SELinux label are extended attributes.
func CopyMetadata(dst, src *os.File) error {
	info, err := src.Stat()
	if err != nil {
		return err
	}
	differing := flags(src) ^ flags(dst)
	if differing&flagsChosen != 0 {
		return unix.ENOTSUP
	}
	if err := copyOwner(dst, info.Sys().(*syscall.Stat_t)); err != nil {
		return err
	}
	if err := copyXattrs(int(dst.Fd()), int(src.Fd())); err != nil {
		return os.NewSyscallError("copy extended attributes", err)
	}
	return dst.Chmod(info.Mode())
}

// copyOwner calls fchown only if the owner differs, and never under a seccomp
// filter. A systemd service's filter can kill the process for that call, and
// there is no way to find out beforehand.
func copyOwner(dst *os.File, want *syscall.Stat_t) error {
	info, err := dst.Stat()
	if err != nil {
		return err
	}
	if st := info.Sys().(*syscall.Stat_t); st.Uid == want.Uid && st.Gid == want.Gid {
		return nil
	}
	if status, _ := os.ReadFile("/proc/thread-self/status"); bytes.Contains(status, []byte("\nSeccomp:\t2")) {
		return unix.ENOTSUP
	}
	return dst.Chown(int(want.Uid), int(want.Gid))
}

func copyXattrs(dst, src int) error {
	want, err := xattrs(src)
	if err != nil {
		return err
	}
	have, err := xattrs(dst)
	if err != nil {
		return err
	}
	for name := range have {
		if _, ok := want[name]; !ok { // for example, an ACL inherited from the directory
			if err := unix.Fremovexattr(dst, name); err != nil {
				return err
			}
		}
	}
	for name, value := range want {
		// Setting a label needs a privilege even if the value does not change.
		if old, ok := have[name]; !ok || !bytes.Equal(old, value) {
			if err := unix.Fsetxattr(dst, name, value, 0); err != nil {
				return err
			}
		}
	}
	return nil
}

func xattrs(fd int) (map[string][]byte, error) {
	var buf [64 << 10]byte // the kernel's limit for a list, and for a value
	n, err := unix.Flistxattr(fd, buf[:])
	if errors.Is(err, unix.ENOTSUP) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	values := map[string][]byte{}
	for name := range strings.SplitSeq(string(buf[:n]), "\x00") {
		signsOldContent := name == "security.ima" || name == "security.evm"
		if name == "" || signsOldContent {
			continue
		}
		n, err := unix.Fgetxattr(fd, name, buf[:])
		if err != nil {
			return nil, err
		}
		values[name] = bytes.Clone(buf[:n])
	}
	return values, nil
}

// Immutable reports whether a flag forbids changing f, even to root.
func Immutable(f *os.File) bool { return flags(f)&(flagImmutable|flagAppend) != 0 }

// flags returns f's inode flags, or 0 if the file system has none.
func flags(f *os.File) uint32 {
	flags, _ := unix.IoctlGetUint32(int(f.Fd()), unix.FS_IOC_GETFLAGS)
	return flags
}
