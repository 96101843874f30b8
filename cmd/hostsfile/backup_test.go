package main

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	tk "github.com/hostsfile/hostsfile/internal/testkit"
)

func TestBackup(t *testing.T) {
	before, edit := tk.Base+block("a", "::1\tx\n"), editArgs(t)
	for args, saves := range map[string]bool{
		"set|a|y=::2": true, "add|a|y=::2": true, "delete|a|x": true, "disable|a": true, "remove|a|-in-place": true, edit + "replace|x|y": true,
		"set|a|x=::1": false, "enable|a": false, "remove|a|-dry-run": false, "set| a|y=::2": false,
		edit + "replace|none|y": false, edit + "fail": false, "-dry-run|" + edit + "replace|x|y": false,
	} {
		for _, earlier := range []bool{false, true} {
			path, saved := tk.Scratch(t, before), filepath.Join(tk.Dir(t), "saved")
			tk.Must(t, os.Chmod(path, 0o664))
			if earlier {
				tk.Write(t, saved, "earlier")
			}
			_, _, stderr := invoke(path, "-backup|"+saved+"|"+args, nil)
			if changed := tk.Read(t, path) != before; changed != saves {
				t.Fatalf("%s: changed is %t, with %q", args, changed, stderr)
			}
			switch {
			case saves:
				tk.Want(t, saved, before)
				if got, want := tk.Stat(t, saved).Mode(), tk.Stat(t, path).Mode(); got != want {
					t.Errorf("%s: mode %v, want %v", args, got, want)
				}
			case earlier:
				tk.Want(t, saved, "earlier")
			default:
				tk.Write(t, saved+"-none", "") // so that anything else is one too many
			}
			tk.WantAlone(t, saved)
		}
	}
}

// Windows cannot replace a read-only file, so there the backup must stay writable.
func TestBackupsOfReadOnlyFile(t *testing.T) {
	source, saved := tk.Scratch(t, tk.Base), tk.Scratch(t, "earlier")
	tk.Must(t, os.Chmod(source, 0o444))
	tk.Must(t, os.Chmod(saved, 0o444))
	for range 2 {
		b := backup{source: source, path: saved}
		tk.Must(t, b.save([]byte(tk.Base)))
		tk.Must(t, b.finish(true))
		tk.Want(t, saved, tk.Base)
		writable := tk.Stat(t, saved).Mode()&0o200 != 0
		tk.Same(t, writable, runtime.GOOS == "windows")
	}
}

func TestBackupOfMissingFileIsEmpty(t *testing.T) {
	saved := tk.Scratch(t, "earlier")
	invoke(saved+"-new", "add|a|x=::1|-backup|"+saved, nil)
	tk.Want(t, saved, "")
}

func TestBackupIsTakenBackIfTheUpdateFails(t *testing.T) {
	for _, earlier := range []bool{false, true} {
		b := backup{source: tk.Scratch(t, "first"), path: filepath.Join(tk.Dir(t), "saved")}
		if earlier {
			tk.Write(t, b.path, "earlier")
		}
		tk.Must(t, b.save([]byte("first")))
		tk.Must(t, b.save([]byte("second"))) // the update has started over
		tk.Want(t, b.path, "second")
		tk.Must(t, b.finish(false))
		if earlier {
			tk.Want(t, b.path, "earlier")
			tk.WantAlone(t, b.path)
		} else if left, _ := fs.Glob(os.DirFS(filepath.Dir(b.path)), "*"); left != nil {
			t.Errorf("left %v", left)
		}
	}
}

func TestBadBackupChangesNothing(t *testing.T) {
	path, dir := tk.Scratch(t, tk.Base), tk.Dir(t)
	wants := map[string]string{path: "itself", dir: "not a regular file", filepath.Join(dir, "no", "directory"): "backup "}
	if link := filepath.Join(dir, "hard"); os.Link(path, link) == nil {
		wants[link] = "itself"
	}
	if link := filepath.Join(dir, "soft"); os.Symlink(tk.Scratch(t, ""), link) == nil && tk.Append(link, "") == nil {
		wants[link] = "not a regular file"
	}
	for saved, want := range wants {
		if code, _, stderr := invoke(path, "add|a|x=::1|-backup|"+saved, nil); code != 1 || !strings.Contains(stderr, want) {
			t.Errorf("%s: exit %d, with %q", saved, code, stderr)
		}
		tk.Want(t, path, tk.Base)
	}
}

// Each update adds one line, so no two can have replaced the same content.
func TestConcurrentBackupsHoldWhatWasReplaced(t *testing.T) {
	const n = 20
	path, dir := tk.Scratch(t, tk.Base), tk.Dir(t)
	saved := func(i int) string { return filepath.Join(dir, fmt.Sprint(i)) }
	var done sync.WaitGroup
	for i := range n {
		done.Add(1)
		go func() {
			defer done.Done()
			invoke(path, fmt.Sprintf("set|o%d|n%d=::1|-backup|%s", i, i, saved(i)), nil)
		}()
	}
	done.Wait()
	for i := range n {
		if got := tk.Read(t, saved(i)); !strings.HasPrefix(tk.Read(t, path), got+tk.Begin(fmt.Sprint("o", i))) {
			t.Errorf("backup %d holds %q", i, got)
		}
	}
}

func TestBackupRemovesWhatAKilledOneLeft(t *testing.T) {
	path, saved := tk.Scratch(t, tk.Base), tk.Scratch(t, "earlier")
	killed := backup{source: path, path: saved}
	tk.Must(t, killed.save([]byte("never finished")))
	other := backup{source: path, path: saved + "2"}
	tk.Must(t, other.save([]byte("still running")))

	invoke(path, "add|a|x=::1|-backup|"+saved, nil)
	tk.Stat(t, other.dir)
	tk.Must(t, other.finish(false))
	tk.Want(t, saved, tk.Base)
	tk.WantAlone(t, saved)
}
