package sys

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

const (
	// scanLimit bounds the search for mounts, which runs under the lock, to about
	// a second of work. It counts lines of mountinfo rather than time, so that a
	// busy CPU cannot change the write mode. If the limit is exceeded, the file
	// is treated as mounted, since a false alarm costs less than a miss.
	scanLimit = 500_000

	// processCost is the work of looking at one process, measured in lines.
	processCost = 10

	// maxDenials is the number of denied namespace IDs after which the search stops
	// asking for them. A process that is protected or has just ended causes one
	// denial. A security policy causes one for every process, and logs each.
	maxDenials = 3

	// headSize is the number of bytes that identify a mountinfo file. It is enough
	// for the first five fields of a typical first line.
	headSize = 80

	// initialPIDNamespace contains all processes. Its number is the kernel's PROC_PID_INIT_INO.
	initialPIDNamespace = "pid:[4026531836]"
)

// A place identifies a file in a way that is the same in every mount namespace.
// The device is the one in mountinfo, which on btrfs and overlayfs differs from
// the one that stat reports.
type place struct {
	dev  string // major:minor
	path string // from the root of the file system, escaped as in mountinfo
}

// A mount is a line of mountinfo.
type mount struct {
	parent string
	source place
	point  string
}

var escape = strings.NewReplacer(" ", `\040`, "\t", `\011`, "\n", `\012`, `\`, `\134`).Replace

// Mounted reports whether f may be the source or the target of a mount. After a
// rename, a mount of f would keep the old content, and a mount on f would be
// detached. Mounted returns false only if it can see that there is no such mount.
func Mounted(f *os.File) bool {
	file, on, err := locate(f)
	if err != nil {
		return true
	}
	// Outside the initial PID namespace, /proc does not list other containers, which
	// may mount any file but this container's own. Its own files are on its root, if
	// that is an overlay. Another kind of root may be the host's, as under systemd's
	// PrivatePIDs. A few hosts run on an overlay too, so a system's file is never private.
	isSystemFile := strings.HasSuffix(file.path, HostsPath()) || strings.HasSuffix(f.Name(), HostsPath())
	private := on.point == "/" && fileSystem(f) == unix.OVERLAYFS_SUPER_MAGIC && !isSystemFile
	if ns, _ := os.Readlink("/proc/self/ns/pid"); !private && ns != initialPIDNamespace {
		return true
	}
	processes, _ := filepath.Glob("/proc/[0-9]*")
	if !slices.Contains(processes, "/proc/1") { // as with the mount option hidepid
		return true
	}

	seen := map[string]bool{}
	isRoot := os.Geteuid() == 0
	denials := 0
	work := 0
	// Our own threads are checked too, since container tools move single threads into a namespace.
	for queue := append(processes, threads("/proc/self")...); len(queue) > 0; queue = queue[1:] {
		dir := queue[0]
		work += processCost
		if work > scanLimit {
			return true
		}
		// Root can read a process's namespace ID, which skips a duplicate several times as fast.
		var ns string
		if isRoot && denials < maxDenials {
			ns, err = os.Readlink(dir + "/ns/mnt")
			if errors.Is(err, fs.ErrPermission) {
				denials++
			}
			if seen[ns] {
				continue
			}
		}
		table, err := readNewTable(dir+"/mountinfo", seen)
		if hasEnded(err) {
			queue = append(queue, threads(dir)...) // a process can outlive its main thread
			continue
		}
		if err != nil {
			return true // a process that may not be inspected could have any mount
		}
		pinsNamespace := strings.Contains(table, " mnt:[") // which may have no process, and so no table
		if pinsNamespace || involves(table, file) {
			return true
		}
		work += strings.Count(table, "\n")
		if ns != "" {
			root, _ := os.Readlink(dir + "/root")
			seen[ns] = root == "/" // a process in a chroot sees only some of the mounts
		}
	}
	return false
}

// hasEnded reports whether err, from a file in /proc, means that its process or
// thread has ended.
func hasEnded(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ESRCH) || errors.Is(err, syscall.EINVAL)
}

// readNewTable returns the mountinfo file at path, or "" if an identical table
// is already in seen.
//
// It recognizes a table by its first line, which is cheap, because the kernel
// generates only as much of the file as is read. That line has a mount ID,
// which is unique to one namespace, and the mount's path from the process's
// root directory. Processes that share both have the same table.
func readNewTable(path string, seen map[string]bool) (string, error) {
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_CLOEXEC, 0) // os.Open would make four more system calls
	if err != nil {
		return "", err
	}
	f := os.NewFile(uintptr(fd), path)
	defer f.Close()
	head := make([]byte, headSize)
	n, _ := f.Read(head) // ReadAll returns any error again
	fields := strings.SplitN(string(head[:n]), " ", 6)
	key := strings.Join(fields[:len(fields)-1], " ")
	if seen[key] {
		return "", nil
	}
	rest, err := io.ReadAll(f)
	seen[key] = err == nil && len(fields) == 6
	return string(head[:n]) + string(rest), err
}

// threads returns the directories of the threads of process, which is a directory in /proc.
func threads(process string) []string {
	dirs, _ := filepath.Glob(process + "/task/*")
	return dirs
}

// involves reports whether file is the source or the target of a mount in
// table.
func involves(table string, file place) bool {
	name := "/" + path.Base(file.path)
	if !strings.Contains(table, name+" ") {
		return false
	}
	mounts := parseMounts(table)
	for _, m := range mounts {
		if m.source == file {
			return true
		}
		if target, ok := mounts[m.parent].find(m.point); ok && target == file {
			return true
		}
	}
	return false
}

func parseMounts(table string) map[string]mount {
	mounts := map[string]mount{}
	for line := range strings.Lines(table) {
		if f := strings.SplitN(line, " ", 6); len(f) == 6 {
			mounts[f[0]] = mount{parent: f[1], source: place{f[2], f[3]}, point: f[4]}
		}
	}
	return mounts
}

// find returns the place of name, an escaped path, and reports whether name is
// inside m.
func (m mount) find(name string) (place, bool) {
	if m.point == "" { // the mount is not in the table
		return place{}, false
	}
	dir := strings.TrimSuffix(m.point, "/") + "/"
	rest, ok := strings.CutPrefix(name+"/", dir)
	return place{m.source.dev, path.Join(m.source.path, rest)}, ok
}

// locate returns the place of f, and the mount that f was opened through.
func locate(f *os.File) (place, mount, error) {
	name, linkErr := os.Readlink(fmt.Sprint("/proc/self/fd/", f.Fd()))
	info, infoErr := os.ReadFile(fmt.Sprint("/proc/self/fdinfo/", f.Fd()))
	table, tableErr := os.ReadFile("/proc/self/mountinfo")
	if err := errors.Join(linkErr, infoErr, tableErr); err != nil {
		return place{}, mount{}, err
	}
	_, id, _ := strings.Cut(string(info), "mnt_id:\t")
	id, _, _ = strings.Cut(id, "\n")
	on := parseMounts(string(table))[id]
	if file, ok := on.find(escape(name)); ok {
		return file, on, nil
	}
	return place{}, mount{}, errors.New("the file is on a mount that this process cannot see")
}

// Deleted reports whether the name by which f was opened or mounted has since been
// deleted or given to another file. info describes f.
//
// The link count is only a last resort. It stays above 0 if the file has another
// name or is in an overlay's lower layer, and on some FUSE servers it is always 0.
func Deleted(f *os.File, info fs.FileInfo) bool {
	name, err := os.Readlink(fmt.Sprint("/proc/self/fd/", f.Fd()))
	if err != nil {
		return hasNoLinks(info)
	}
	named, _ := os.Lstat(name) // the kernel's suffix may also be part of a real name
	return strings.HasSuffix(name, " (deleted)") && !os.SameFile(named, info)
}
