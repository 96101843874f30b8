package sys

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// This file deals with the other processes that use the file, whether or not they take the lock.

// PathTo returns a path that names f from any thread, whatever that thread's
// mount namespace and root directory. If /proc is not mounted, it returns f's
// name.
func PathTo(f *os.File) string {
	path := fmt.Sprint("/proc/self/fd/", f.Fd())
	if _, err := os.Stat(path); err != nil {
		return f.Name()
	}
	return path
}

// View returns a string that identifies the calling thread's mount namespace
// and root directory. In threads with different views, one path may name
// different files.
func View() string {
	view, _ := os.Readlink("/proc/thread-self/ns/mnt")
	if root, err := os.Stat("/"); err == nil {
		view += ID("/", root)
	}
	return view
}

// LockHolder describes a process that holds the flock on path, or returns "".
// The kernel does not report processes in other PID namespaces.
func LockHolder(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return "" // opening a FIFO or a device has side effects
	}
	f, _ := Open(path, os.O_RDONLY)
	defer f.Close()
	info, statErr := f.Stat()
	file, _, err := locate(f)
	if statErr != nil || err != nil {
		return ""
	}
	var major, minor int
	fmt.Sscanf(file.dev, "%d:%d", &major, &minor)
	inode := fmt.Sprintf("%02x:%02x:%d", major, minor, info.Sys().(*syscall.Stat_t).Ino)

	locks, _ := os.ReadFile("/proc/locks")
	for line := range strings.Lines(string(locks)) {
		// A holder looks like "1: FLOCK ADVISORY WRITE pid major:minor:inode 0 EOF".
		// A waiter has "->" as its second field.
		fields := strings.Fields(line)
		holdsFile := len(fields) >= 6 && fields[1] == "FLOCK" && fields[5] == inode
		if !holdsFile || fields[4] == "0" {
			continue
		}
		pid := fields[4]
		name, err := os.ReadFile("/proc/" + pid + "/comm")
		if err != nil {
			return "process " + pid
		}
		return fmt.Sprintf("process %s (%q)", pid, strings.TrimSpace(string(name)))
	}
	return ""
}

// AwaitEarlier waits until the processes that asked for path's lock earlier
// have got it. Later callers wait for this one until it calls done. The wait
// only makes the order fair, so AwaitEarlier ignores errors, and gives up after
// maxDeference or after half the time to ctx's deadline.
//
// flock alone is not fair. After a rename, all waiters race for the new file,
// and new readers can overtake a waiting writer. So each caller takes a ticket,
// which is an fcntl read lock on one byte of the directory. It blocks nobody,
// but other processes can see it. The upper bits of the byte's offset identify
// the file, and the lower 40 bits are the time in microseconds.
func AwaitEarlier(ctx context.Context, path, view string) (done func() error) {
	dir, name := filepath.Split(path)
	f, _ := os.Open(dir + ".")
	start := time.Now()
	fileID := int64(crc32.ChecksumIEEE([]byte(view+name)) >> (32 - fileBits))
	ticket := fileID<<timeBits | start.UnixMicro()%(1<<timeBits)
	unix.FcntlFlock(f.Fd(), unix.F_OFD_SETLK, &unix.Flock_t{Type: unix.F_RDLCK, Start: ticket, Len: 1})

	deadline, _ := ctx.Deadline()
	halfway := start.Add(deadline.Sub(start) / 2)
	for ctx.Err() == nil && time.Now().Before(halfway) {
		span := (maxDeference - time.Since(start)).Microseconds()
		if span <= 0 {
			break
		}
		earlier := unix.Flock_t{Type: unix.F_WRLCK, Start: ticket - span, Len: span}
		err := unix.FcntlFlock(f.Fd(), unix.F_OFD_GETLK, &earlier)
		if err != nil || earlier.Type == unix.F_UNLCK {
			break
		}
		// The older the other ticket is, the longer the queue probably is.
		lead := time.Duration(ticket-earlier.Start) * time.Microsecond
		time.Sleep(minNap + min(lead/4, maxNap))
	}
	return f.Close
}

const (
	// The parts of a ticket, which together fit in a file offset.
	fileBits = 22
	timeBits = 40

	maxDeference = 2 * time.Second        // an older ticket may be that of a stopped process
	minNap       = 500 * time.Microsecond // keeps a waiter from spinning
	maxNap       = 20 * time.Millisecond  // keeps the lock from lying idle for long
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
