package sys

import (
	"context"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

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
