package sys

import (
	"errors"
	"io/fs"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// HoldWriters reports whether nobody has f's file open for writing. If so,
// whoever opens it to write then waits until AdmitWriters (or with O_NONBLOCK,
// fails), and makes the next call false. f has to be read-only.
//
// It takes a read lease, which needs the file's owner or CAP_LEASE. Where it
// cannot, it holds nobody back and is true.
func HoldWriters(f *os.File) bool {
	// An opener sends the lease's holder a signal. The usual SIGIO can kill,
	// whereas SIGURG is ignored by default, and Go sends it to itself all the time.
	if _, err := unix.FcntlInt(f.Fd(), unix.F_SETSIG, int(unix.SIGURG)); err != nil {
		return true
	}
	_, err := unix.FcntlInt(f.Fd(), unix.F_SETLEASE, unix.F_RDLCK)
	return err != unix.EAGAIN
}

// AdmitWriters ends what HoldWriters began.
func AdmitWriters(f *os.File) { unix.FcntlInt(f.Fd(), unix.F_SETLEASE, unix.F_UNLCK) }

// MtimeSetByUpdate reports whether a file's mtime was set by an update, not by a write. An
// update sets a whole microsecond, whereas a write sets the same time as ctime.
func MtimeSetByUpdate(info fs.FileInfo) bool {
	st := info.Sys().(*syscall.Stat_t)
	return st.Mtim.Nsec%1000 == 0 && st.Mtim != st.Ctim
}

// BlockForks keeps this process from starting children until allow is called.
// A child holds a copy of every descriptor until it calls exec, so one started
// while the file is open for writing would look like another program's writer.
func BlockForks() (allow func()) {
	syscall.ForkLock.RLock()
	return syscall.ForkLock.RUnlock
}

// YieldToForks lets waiting goroutines start their children during BlockForks.
func YieldToForks() {
	syscall.ForkLock.RUnlock()
	syscall.ForkLock.RLock()
}

// CanExchange reports whether f is on a file system that is known to either
// perform Exchange or refuse it. Some FUSE servers ignore the flag and rename
// instead, which removes the file from its path, and so do file systems that
// are stacked on them.
func CanExchange(f *os.File) bool {
	var st unix.Statfs_t
	if unix.Fstatfs(int(f.Fd()), &st) != nil {
		return false
	}
	switch uint32(st.Type) {
	case unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.F2FS_SUPER_MAGIC,
		unix.TMPFS_MAGIC, unix.OVERLAYFS_SUPER_MAGIC:
		return true
	}
	return false
}

// Exchange makes two files trade names. A watcher of the folder sees a file
// leave path, and then one arrive.
func Exchange(path, other string) error {
	return unix.Renameat2(unix.AT_FDCWD, path, unix.AT_FDCWD, other, unix.RENAME_EXCHANGE)
}

// EndsBefore reports whether f has been cut off before off. Unlike a read, it
// waits for a truncation that has begun, which our next write would follow.
func EndsBefore(f *os.File, off int) bool {
	_, err := f.Seek(int64(off), unix.SEEK_HOLE) // every file ends in a hole, so this fails only past the end
	return errors.Is(err, unix.ENXIO)
}
