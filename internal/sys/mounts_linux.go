package sys

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"strings"
	"syscall"
	"time"
)

// scanLimit bounds the search for mounts, which runs under the lock. Past it
// the answer is yes, since a false alarm costs less than a miss.
const scanLimit = time.Second

// A place is a file as the kernel names it in every namespace. The device is
// the one in mountinfo: on btrfs and overlayfs, stat gives another.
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

// mounted reports whether f is the source or the target of a mount in any
// namespace that this process can see. A rename would leave the first with the
// old content, and detach the second. In doubt it is true.
func mounted(f *os.File) bool {
	file, err := locate(f)
	if err != nil {
		return true
	}
	proc, err := os.Open("/proc")
	if err != nil {
		return true
	}
	defer proc.Close()
	pids, err := proc.Readdirnames(0)
	if err != nil {
		return true
	}

	deadline := time.Now().Add(scanLimit)
	seen := map[string]bool{}
	for _, pid := range pids {
		if pid[0] < '0' || pid[0] > '9' {
			continue
		}
		if time.Now().After(deadline) {
			return true
		}
		view := viewOf(pid)
		if seen[view] {
			continue
		}
		table, err := os.ReadFile("/proc/" + pid + "/mountinfo")
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) ||
			errors.Is(err, syscall.ESRCH) || errors.Is(err, syscall.EINVAL) {
			continue // the process is hidden, or has ended
		}
		if err != nil || involves(string(table), file) {
			return true
		}
		seen[view] = true
	}
	return false
}

// viewOf returns a key that is equal for processes that see the same mounts:
// their namespace and their root. For another user's process, it is the pid.
func viewOf(pid string) string {
	ns, err := os.Readlink("/proc/" + pid + "/ns/mnt")
	if err != nil {
		return pid
	}
	root, err := os.Readlink("/proc/" + pid + "/root")
	if err != nil {
		return pid
	}
	return ns + root
}

// involves reports whether a mount in table is of file, or on it.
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

// find returns the place of an escaped path, if that lies in m.
func (m mount) find(name string) (place, bool) {
	rest, ok := strings.CutPrefix(name+"/", strings.TrimSuffix(m.point, "/")+"/")
	return place{m.source.dev, path.Join(m.source.path, rest)}, ok && m.point != ""
}

// locate asks the kernel which mount f was opened through, and by what path.
func locate(f *os.File) (place, error) {
	name, linkErr := os.Readlink(fmt.Sprint("/proc/self/fd/", f.Fd()))
	info, infoErr := os.ReadFile(fmt.Sprint("/proc/self/fdinfo/", f.Fd()))
	table, tableErr := os.ReadFile("/proc/self/mountinfo")
	if err := errors.Join(linkErr, infoErr, tableErr); err != nil {
		return place{}, err
	}
	_, id, _ := strings.Cut(string(info), "mnt_id:\t")
	id, _, _ = strings.Cut(id, "\n")
	if file, ok := parseMounts(string(table))[id].find(escape(name)); ok {
		return file, nil
	}
	return place{}, errors.New("the file is on a mount that this process cannot see")
}
