package sys

import (
	"errors"
	"os"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"
)

// HoldWriters reports whether no program has f's file open for writing. If none
// has, a program that then opens the file for writing blocks until AdmitWriters
// is called (or fails, if it uses O_NONBLOCK), and the next call of HoldWriters
// returns false. f must be open read-only.
//
// HoldWriters takes a read lease, which requires owning the file or having
// CAP_LEASE. If it cannot take one, it blocks nobody and returns true.
func HoldWriters(f *os.File) bool {
	// The kernel signals the holder of a lease when another program opens the file.
	// The default signal, SIGIO, can kill the process. SIGURG is ignored by
	// default, and Go programs already receive it constantly.
	if _, err := unix.FcntlInt(f.Fd(), unix.F_SETSIG, int(unix.SIGURG)); err != nil {
		return true
	}
	_, err := unix.FcntlInt(f.Fd(), unix.F_SETLEASE, unix.F_RDLCK)
	return err != unix.EAGAIN
}

// AdmitWriters releases the lease that HoldWriters took.
func AdmitWriters(f *os.File) { unix.FcntlInt(f.Fd(), unix.F_SETLEASE, unix.F_UNLCK) }

// CloseWriter closes f, which is open for writing. It first waits for any child that this
// process is starting. A child holds a copy of every descriptor until it calls exec, and
// that copy would look like another program's writer.
func CloseWriter(f *os.File) error {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	return f.Close()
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

// Truncated reports whether f, which should have size bytes, has been truncated
// to off bytes or fewer. On ext4 it waits for a truncation that is in progress,
// which a read would miss and which our next write would come after. XFS does
// not wait.
func Truncated(f *os.File, size, off int) bool {
	// SEEK_DATA stops at the first byte of data. SEEK_HOLE would walk the rest of
	// the file on tmpfs, for every step.
	_, err := f.Seek(int64(off), unix.SEEK_DATA)
	if !errors.Is(err, unix.ENXIO) {
		return false
	}
	// The seek also fails if the rest of the file is a hole, or if 9p has a stale
	// size. Any change of size confirms it, since the other program may already
	// have written past off again.
	info, err := f.Stat()
	return err != nil || info.Size() != int64(size)
}
