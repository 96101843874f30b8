package systemtest

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/hostsfile/hostsfile"
	tk "github.com/hostsfile/hostsfile/internal/testkit"
)

func metadata(t *testing.T, path string) string {
	return run(t, "stat", "-c", "%a %u %g", path) + run(t, "getfattr", "--absolute-names", "-d", "-m", "-", path)
}

func TestKeepsMetadata(t *testing.T) {
	needRoot(t)
	for name, prepare := range map[string]func(t *testing.T, path string){
		"owner, xattrs and ACL": func(t *testing.T, path string) {
			tk.Must(t, os.Chown(path, 1234, 5678))
			tk.Must(t, os.Chmod(path, 0o664|fs.ModeSetgid))
			run(t, "setfacl", "-m", "u:4321:rw", path)
			run(t, "setfattr", "-n", "user.note", "-v", "kept", path)
			run(t, "setfattr", "-n", "user.empty", path)
			run(t, "setfattr", "-n", "security.selinux", "-v", "system_u:object_r:net_conf_t:s0", path)
		},
		"default ACL on the directory": func(t *testing.T, path string) {
			run(t, "setfacl", "-d", "-m", "u:4321:rwx", filepath.Dir(path))
		},
	} {
		t.Run(name, func(t *testing.T) {
			tk.BothModes(t, func(t *testing.T, inPlace bool) {
				f := hostsIn(t, tk.Dir(t), tk.Base, inPlace)
				prepare(t, f.Path)
				before := metadata(t, f.Path)
				wantIn(t, set(t, f, 1), usual(inPlace))
				if after := metadata(t, f.Path); after != before {
					t.Fatalf("before:\n%s\nafter:\n%s", before, after)
				}
			})
		})
	}
}

func TestPlainUser(t *testing.T) {
	needRoot(t)
	const denied = "permission denied"
	for name, c := range map[string]struct {
		directory, file fs.FileMode
		uid, gid        int
		want            string
	}{
		"own file":               {0o777, 0o644, nobody, nobody, "renamed"},
		"directory not writable": {0o555, 0o666, nobody, nobody, "in place"},
		"directory not readable": {0o333, 0o644, nobody, nobody, "in place"},
		"another's file":         {0o777, 0o666, 0, 0, "in place"},
		"another's group":        {0o777, 0o644, nobody, 5678, "in place"},
		"read-only file":         {0o777, 0o444, nobody, nobody, denied},
		"file is not readable":   {0o777, 0o222, nobody, nobody, denied},
	} {
		t.Run(name, func(t *testing.T) {
			tk.BothModes(t, func(t *testing.T, inPlace bool) {
				f := hostsIn(t, tk.Dir(t), blockA(1), inPlace)
				tk.Must(t, os.Chown(f.Path, c.uid, c.gid))
				tk.Must(t, os.Chmod(f.Path, c.file))
				tk.Must(t, os.Chmod(filepath.Dir(f.Path), c.directory))
				before, dry := metadata(t, f.Path), f
				if dry.DryRun = true; c.file&0o400 != 0 { // neither needs write access
					wantIn(t, updateAs(t, nobody, f, 1), "unchanged")
					wantIn(t, "renamed or in place", updateAs(t, nobody, dry, 2))
				}

				if got := updateAs(t, nobody, f, 2); c.want == denied {
					wantIn(t, got, denied, f.Path)
					tk.Want(t, f.Path, blockA(1))
				} else {
					wantIn(t, got, usual(inPlace || c.want == "in place"))
					tk.WantCompact(t, f.Path, blockA(2))
				}
				wantIn(t, metadata(t, f.Path), before)
				tk.WantAlone(t, f.Path)
			})
		})
	}
}

func TestPlainUserAndMissingFile(t *testing.T) {
	needRoot(t)
	f := hostsfile.File{Path: tk.Dir(t) + "/hosts"}
	tk.Must(t, os.Chmod(filepath.Dir(f.Path), 0o711))
	wantIn(t, updateAs(t, nobody, f, 0), "unchanged")
	tk.Must(t, os.Chmod(filepath.Dir(f.Path), 0o755))
	wantIn(t, updateAs(t, nobody, f, 1), "directory", "permission denied")

	tk.Must(t, os.Chmod(filepath.Dir(f.Path), 0o777))
	defer syscall.Umask(syscall.Umask(0o777))
	updateAs(t, nobody, f, 1)
	wantIn(t, metadata(t, f.Path), "644 ")
}

func TestTempDirectoryOfAnotherUser(t *testing.T) {
	needRoot(t)
	dir := tk.Dir(t)
	f, private := hostsfile.File{Path: dir + "/hosts"}, dir+"/.hosts.hostsfile-tmp"
	tk.Must(t, os.Chown(dir, nobody, nobody))
	tk.Must(t, os.Mkdir(private, 0o700))
	tk.Write(t, private+"/left", "")
	wantIn(t, updateAs(t, nobody, f, 1), "renamed") // created
	wantIn(t, updateAs(t, nobody, f, 2), "in place")
	set(t, f, 3)
	tk.WantAlone(t, f.Path)
}

// In a rootless container a foreign group shows as nobody, who is someone else there.
func TestOwnerOutsideTheUserNamespace(t *testing.T) {
	needRoot(t)
	f := hostsIn(t, tk.Dir(t), tk.Base, false)
	tk.Must(t, os.Chown(f.Path, 0, 50))
	ids := []syscall.SysProcIDMap{{Size: 1}, {ContainerID: 1, HostID: 100000, Size: 65536}}
	rootless := &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWUSER, UidMappings: ids, GidMappings: ids}
	tk.FinishAll(t, []*tk.Child{worker.Start(t, job{File: f, Updates: []update{{"a", tk.Entries("a", 1)}}}, rootless)})
	tk.WantCompact(t, f.Path, tk.Base+blockA(1))
	wantIn(t, metadata(t, f.Path), " 0 50\n")
}

func TestImmutable(t *testing.T) {
	tk.BothModes(t, func(t *testing.T, inPlace bool) {
		dir := mount(t, "-o", "loop", image(t, 8, "mkfs.ext4"), tk.Dir(t)) // so that the flag goes with the test
		f := hostsIn(t, dir, blockA(1), inPlace)
		run(t, "chattr", "+i", f.Path)
		wantIn(t, set(t, f, 1), "unchanged")
		_, err := f.Update(ctx, "a", nil)
		wantIn(t, fmt.Sprint(err), "immutable")
		if err := hostsfile.WriteFile(f.Path, nil, 0); !os.IsPermission(err) {
			t.Fatal(err)
		}
		wantIn(t, run(t, "lsattr", "-l", f.Path), "Immutable")
		tk.Want(t, f.Path, blockA(1))
	})
}

func TestKeepsFlags(t *testing.T) {
	dir := mount(t, "-o", "loop", image(t, 8, "mkfs.ext4"), tk.Dir(t))
	for _, flag := range "sucSdAtx" {
		f := hostsfile.File{Path: tk.Write(t, dir+"/"+string(flag), tk.Base)}
		run(t, "chattr", "+"+string(flag), f.Path)
		before := run(t, "lsattr", f.Path)
		set(t, f, 1)
		wantIn(t, run(t, "lsattr", f.Path), before)
	}
}

func TestReadOnlyFileSystem(t *testing.T) {
	tk.BothModes(t, func(t *testing.T, inPlace bool) {
		store := tmpfs(t, "1m")
		f := hostsIn(t, store, blockA(1), inPlace)
		link := hostsfile.File{Path: tk.Dir(t) + "/link", InPlace: inPlace}
		tk.Must(t, os.Symlink(f.Path, link.Path))
		run(t, "mount", "-o", "remount,bind,ro", store)
		wantIn(t, set(t, link, 1), "unchanged")
		_, err := link.Update(ctx, "a", nil)
		wantIn(t, fmt.Sprint(err), "read-only file system", f.Path)

		source := tk.Scratch(t, tk.Base)
		mount(t, "--bind", source, f.Path) // a writable mount in a read-only root
		wantIn(t, set(t, f, 2), "in place")
		tk.WantCompact(t, source, tk.Base+blockA(2))
	})
}

// coarseDir is on a file system that keeps whole seconds, so that updates
// surely fall within one tick.
func coarseDir(t *testing.T) string {
	return mount(t, "-o", "loop", image(t, 8, "mkfs.ext4", "-I", "128"), tk.Dir(t))
}

// Windows may set the modification time when a handle that wrote is closed. Within
// one tick of its clock, that is the time that the file had before.
func TestMtimeIsSetOnClose(t *testing.T) {
	t.Parallel()
	var old time.Time
	s := scenario{Before: tk.Base, Entries: 1, InPlace: true}
	s.meddling = []meddling{
		{"fsync", func() { old = tk.Stat(t, s.Path).ModTime() }}, // the first sync comes before any write
		{"close", func() { tk.Must(t, os.Chtimes(s.Path, time.Time{}, old)) }},
	}
	if code, calls := s.trace(t, tk.Dir(t), hold("fsync,close", "1")...); code != 0 {
		t.Fatalf("exit %d\n%s", code, calls)
	}
	if now := tk.Stat(t, s.Path).ModTime(); !now.After(old) {
		t.Fatalf("mtime went from %v to %v", old, now)
	}
}

func TestMtimeWithinOneTick(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		uid     int
		inPlace bool
	}{{0, false}, {0, true}, {nobody, true}} {
		f := hostsIn(t, coarseDir(t), tk.Base, c.inPlace)
		tk.Must(t, os.Chmod(f.Path, 0o666))
		var last time.Time
		for n := 1; n <= 3; n++ {
			wantIn(t, updateAs(t, c.uid, f, n), usual(c.inPlace))
			now := tk.Stat(t, f.Path).ModTime()
			if !now.After(last) {
				t.Fatalf("%+v: mtime went from %v to %v", c, last, now)
			}
			last = now
		}
	}
}
