package systemtest

import (
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/hostsfile/hostsfile"
	tk "github.com/hostsfile/hostsfile/internal/testkit"
)

// In these tests a file is mounted, and then a program on the host replaces it.

// mounted returns a bind mount of source.
func mounted(t *testing.T, source string) hostsfile.File {
	return hostsfile.File{Path: mount(t, "--bind", source, tk.Scratch(t, ""))}
}

func fuseOverlay(t *testing.T, lower string) string {
	needRoot(t)
	dir := tk.Dir(t)
	run(t, "fuse-overlayfs", "-o", layers(t, lower), dir)
	t.Cleanup(func() { unix.Unmount(dir, unix.MNT_DETACH) })
	return dir
}

func TestDetached(t *testing.T) {
	source := tk.Scratch(t, tk.Base)
	f := mounted(t, source)
	set(t, f, 1)
	run(t, "sed", "-i", "", source)
	for _, wantChanged := range []bool{true, false} {
		result, err := f.Update(ctx, "a", tk.Entries("a", 2))
		tk.WantError(t, err, hostsfile.ErrDetached)
		tk.Same(t, result.Changed, wantChanged)
	}
	tk.WantCompact(t, f.Path, tk.Base+blockA(2))
	tk.WantError(t, hostsfile.Update(f.Path, "a", tk.One), hostsfile.ErrDetached)
	tk.WantError(t, hostsfile.WriteFile(f.Path, []byte(tk.Base), 0o644), hostsfile.ErrDetached)
}

func TestDetachedWhateverTheLinkCount(t *testing.T) {
	const before = tk.Base + "# end\n"
	// Each of these shows the directory dir, which contains etc/hosts, somewhere.
	systems := map[string]func(t *testing.T, dir string) string{
		"plain": func(t *testing.T, dir string) string { return dir },
		"second hard link": func(t *testing.T, dir string) string {
			tk.Must(t, os.Link(dir+"/etc/hosts", dir+"/other"))
			return dir
		},
		"lower layer": overlay,
		"upper layer": func(t *testing.T, dir string) string {
			dir = overlay(t, dir)
			tk.Write(t, dir+"/etc/hosts", before)
			return dir
		},
		"fuse-overlayfs, lower layer": fuseOverlay,
		"fuse-overlayfs, upper layer": func(t *testing.T, dir string) string {
			dir = fuseOverlay(t, dir)
			tk.Write(t, dir+"/etc/hosts", before)
			return dir
		},
	}
	for system, show := range systems {
		for _, script := range []string{"sed -i s/end/new/ etc/hosts", "rm etc/hosts", "rm -r etc", "sed -i.bak s/end/new/ etc/hosts; rm etc/hosts.bak"} {
			t.Run(system+"/"+script, func(t *testing.T) {
				dir := tk.Dir(t)
				tk.Must(t, os.Mkdir(dir+"/etc", 0o755))
				tk.Write(t, dir+"/etc/hosts", before)
				dir = show(t, dir)
				f := mounted(t, dir+"/etc/hosts")
				tk.Same(t, set(t, f, 0), "unchanged")

				run(t, "sh", "-ec", "cd "+dir+"; "+script)
				onHost, _ := os.ReadFile(dir + "/etc/hosts")
				tk.WantError(t, hostsfile.Update(f.Path, "a", nil), hostsfile.ErrDetached)
				result, err := f.Update(ctx, "a", tk.One)
				tk.WantError(t, err, hostsfile.ErrDetached)
				if result.Changed {
					tk.WantCompact(t, f.Path, before+tk.BlockA)
				} else {
					tk.Want(t, f.Path, before)
				}
				after, _ := os.ReadFile(dir + "/etc/hosts")
				tk.Same(t, string(after), string(onHost))
			})
		}
	}
}

func TestDetachedWithoutProc(t *testing.T) {
	source := tk.Scratch(t, tk.Base)
	j := job{setup{Source: tk.Dir(t), Target: "/proc"}, mounted(t, source), []update{{"a", tk.One}}}
	tk.FinishAll(t, []*tk.Child{worker.Start(t, j, container())})
	run(t, "sed", "-i", "", source)
	_, err := worker.Start(t, j, container()).Finish()
	tk.WantError(t, err, nil, hostsfile.ErrDetached.Error())
}

func TestNotDetached(t *testing.T) {
	mountWith := faultyFS(t)
	for name, file := range map[string]func(*testing.T) string{
		"link count of 0": func(t *testing.T) string {
			point, real := mountWith(t, "nolinks")
			tk.Write(t, real+"/hosts", tk.Base)
			return point + "/hosts"
		},
		"named like a deleted file": func(t *testing.T) string { return tk.Write(t, tk.Dir(t)+"/hosts (deleted)", tk.Base) },
		"overlayfs":                 func(t *testing.T) string { return overlay(t, filepath.Dir(tk.Scratch(t, tk.Base))) + "/hosts" },
		"fuse-overlayfs":            func(t *testing.T) string { return fuseOverlay(t, filepath.Dir(tk.Scratch(t, tk.Base))) + "/hosts" },
	} {
		t.Run(name, func(t *testing.T) {
			tk.BothModes(t, func(t *testing.T, inPlace bool) {
				f := hostsfile.File{Path: file(t), InPlace: inPlace}
				set(t, f, 1)
				set(t, mounted(t, f.Path), 2)
				tk.WantCompact(t, f.Path, tk.Base+blockA(2))
			})
		})
	}
}
