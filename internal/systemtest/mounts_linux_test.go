package systemtest

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/hostsfile/hostsfile"
	tk "github.com/hostsfile/hostsfile/internal/testkit"
)

// pod returns a job that sees path through a bind mount, and not its directory.
func pod(t *testing.T, path string) job {
	needMounts(t)
	target := tk.Scratch(t, "")
	return job{Setup: setup{Source: path, Target: target, Hide: filepath.Dir(path)}, File: hostsfile.File{Path: target}}
}

// idle starts a container that only holds its mounts, until it prints the file.
func idle(t *testing.T, j job) *tk.Child {
	child := worker.Start(t, j, container())
	tk.Release(t, []*tk.Child{child})
	child.Line(t)
	return child
}

func wantSeen(t *testing.T, want string, children ...*tk.Child) {
	t.Helper()
	for _, got := range tk.FinishAll(t, children) {
		if tk.Compact(got+"\n") != tk.Compact(want) {
			t.Fatalf("a container sees\n%.2000q\nwant\n%.2000q", got, want)
		}
	}
}

func TestTwoPodsAndTheHost(t *testing.T) {
	path := tk.Scratch(t, tk.Base)
	jobs := []job{pod(t, path), pod(t, path), {File: hostsfile.File{Path: path}}}
	var children []*tk.Child
	for i := range jobs {
		for n := range 40 {
			fresh := fmt.Sprint("fresh-", i, "-", n)
			jobs[i].Updates = append(jobs[i].Updates,
				update{fresh, tk.Entries(fresh, 1)}, update{fmt.Sprint("etcd-manager[", i, "]"), tk.Entries("etcd", n%7)})
		}
		if jobs[i].Setup.Source != "" {
			children = append(children, worker.Start(t, jobs[i], container()))
		} else {
			children = append(children, worker.Start(t, jobs[i], nil))
		}
	}
	tk.Release(t, children)
	for _, child := range children {
		wantIn(t, child.Line(t), "in place")
	}

	content := tk.Read(t, path)
	wantSeen(t, content, children...)
	hosts := tk.Parse(t, content)
	for _, j := range jobs {
		last := map[string]string{"": "127.0.0.1\tlocalhost\n"}
		for _, u := range j.Updates {
			last[u.Owner] = tk.Lines(u.Entries)
		}
		for owner, want := range last {
			if got := tk.Lines(hosts.Entries(owner)); got != want {
				t.Errorf("%q has %q, want %q", owner, got, want)
			}
		}
	}
}

func TestFindsBindMounts(t *testing.T) {
	subdirectory := func(t *testing.T, dir, name string) string {
		tk.Must(t, os.Mkdir(filepath.Join(dir, name), 0o755))
		return filepath.Join(dir, name)
	}
	for name, directory := range map[string]func(*testing.T) string{
		"plain":           func(t *testing.T) string { return tk.Dir(t) },
		"spaces":          func(t *testing.T) string { return subdirectory(t, tk.Dir(t), "a b\t\\040#\n") },
		"own file system": func(t *testing.T) string { return tmpfs(t, "1m") },
		"mounted directory": func(t *testing.T) string {
			return mount(t, "--bind", subdirectory(t, tk.Dir(t), "from here"), subdirectory(t, tk.Dir(t), "to there"))
		},
		"btrfs subvolume": func(t *testing.T) string {
			dir := mount(t, "-o", "loop", image(t, 128, "mkfs.btrfs"), tk.Dir(t))
			run(t, "btrfs", "subvolume", "create", dir+"/sub")
			return dir + "/sub"
		},
		"overlayfs": func(t *testing.T) string { return overlay(t, tk.Dir(t)) },
	} {
		t.Run(name, func(t *testing.T) {
			f := hostsIn(t, directory(t), tk.Base, false)
			idle(t, pod(t, tk.Scratch(t, ""))) // another file of the same name
			wantIn(t, set(t, f, 1), "renamed")

			child := idle(t, pod(t, f.Path))
			wantIn(t, set(t, f, 2), "in place")
			wantSeen(t, tk.Base+blockA(2), child)
			wantIn(t, set(t, f, 3), "renamed")
		})
	}
}

// ownPIDNamespace is like container, but the child also sees no other process.
func ownPIDNamespace() *syscall.SysProcAttr {
	attr := container()
	attr.Cloneflags = unix.CLONE_NEWPID
	return attr
}

// rooted makes the mount at Source its root, updates the file Target there, and prints how.
var rooted = tk.NewRole("rooted", func(s setup) error {
	if !private() {
		return errors.New("not in a private mount namespace")
	}
	proc := s.Source + "/proc"
	if err := errors.Join(os.MkdirAll(proc, 0o755), unix.Mount("proc", proc, "proc", 0, ""), unix.Chroot(s.Source)); err != nil {
		return err
	}
	result, err := hostsfile.File{Path: s.Target}.Update(ctx, "a", tk.Entries("a", 1))
	fmt.Print(how(result))
	return err
})

// A pod without hostPID mounts a directory of the node, and cannot see that
// another pod mounts the hosts file itself.
func TestPodThatSeesNoOtherPod(t *testing.T) {
	needRoot(t)
	// updateIn changes name in a pod that mounts dir on target, and returns how.
	updateIn := func(t *testing.T, dir, target, name string) string {
		j := job{
			Setup:   setup{Source: dir, Target: target, OwnProc: true},
			File:    hostsfile.File{Path: target + name},
			Updates: []update{{"a", tk.Entries("a", 1)}},
		}
		return tk.FinishAll(t, []*tk.Child{worker.Start(t, j, ownPIDNamespace())})[0]
	}
	newEtc := func(t *testing.T) string {
		etc := tk.Dir(t) + "/etc"
		tk.Must(t, os.Mkdir(etc, 0o755))
		return etc
	}
	wantConnected := func(t *testing.T, etc, dir, target, name string) {
		other := idle(t, pod(t, tk.Write(t, etc+"/hosts", tk.Base)))
		got := updateIn(t, dir, target, name)
		wantSeen(t, tk.Base+blockA(1), other)
		wantIn(t, got, "in place")
	}

	t.Run("the node's root", func(t *testing.T) {
		etc := newEtc(t)
		wantConnected(t, etc, filepath.Dir(etc), tk.Dir(t), "/etc/hosts")
	})
	t.Run("the node's etc under another name", func(t *testing.T) {
		etc := newEtc(t)
		wantConnected(t, etc, etc, tk.Dir(t), "/hosts")
	})
	t.Run("an etc that is a file system", func(t *testing.T) {
		etc := tmpfs(t, "1m")
		wantConnected(t, etc, etc, newEtc(t), "/hosts")
	})
	t.Run("a shared volume", func(t *testing.T) {
		volume := tk.Dir(t)
		wantConnected(t, volume, volume, tk.Dir(t), "/hosts")
	})
	// updateOn changes name in a pod whose root is the mount at root, and returns how.
	updateOn := func(t *testing.T, root, name string) string {
		return tk.FinishAll(t, []*tk.Child{rooted.Start(t, setup{Source: root, Target: name}, ownPIDNamespace())})[0]
	}
	t.Run("the pod's private file is renamed", func(t *testing.T) {
		root := overlay(t, filepath.Dir(tk.Scratch(t, tk.Base)))
		tk.Same(t, updateOn(t, root, "/hosts"), "renamed")
	})
	t.Run("a node that runs on an overlay", func(t *testing.T) {
		root := overlay(t, filepath.Dir(newEtc(t)))
		tk.Must(t, os.Symlink("/etc/hosts", root+"/link"))
		for _, name := range []string{"/etc/hosts", "/link"} {
			other := idle(t, pod(t, tk.Write(t, root+"/etc/hosts", tk.Base)))
			tk.Same(t, updateOn(t, root, name), "in place")
			wantSeen(t, tk.Base+blockA(1), other)
		}
	})
	t.Run("a service with private PIDs on the node's root", func(t *testing.T) {
		root := tmpfs(t, "1m")
		other := idle(t, pod(t, tk.Write(t, root+"/hosts", tk.Base)))
		got := updateOn(t, root, "/hosts")
		wantSeen(t, tk.Base+blockA(1), other)
		tk.Same(t, got, "in place")
	})
	t.Run("the node itself renames", func(t *testing.T) {
		ns, _ := os.Readlink("/proc/self/ns/pid")
		inContainer := ns != "pid:[4026531836]" // then this test is not on a node
		wantIn(t, set(t, hostsIn(t, newEtc(t), tk.Base, false), 1), usual(inContainer))
	})
}

func overlay(t *testing.T, lower string) string {
	return mount(t, "-t", "overlay", "-o", layers(t, lower), "overlay", tk.Dir(t))
}

// layers returns the options of an overlay that has a new, empty layer above lower.
func layers(t *testing.T, lower string) string {
	top := tmpfs(t, "1m")
	for _, name := range []string{"/upper", "/staging"} {
		tk.Must(t, os.Mkdir(top+name, 0o755))
	}
	return fmt.Sprintf("lowerdir=%s,upperdir=%s/upper,workdir=%[2]s/staging", lower, top)
}

// The first write copies the file up from the lower layer, under the lock.
func TestOverlayCopyUp(t *testing.T) {
	tk.BothModes(t, func(t *testing.T, inPlace bool) {
		lower := tk.Scratch(t, tk.Base)
		f := hostsfile.File{Path: overlay(t, filepath.Dir(lower)) + "/hosts", InPlace: inPlace}
		var children []*tk.Child
		for i := range 8 {
			children = append(children, worker.Start(t, job{File: f, Updates: []update{{fmt.Sprint(i), tk.Entries("x", 1)}}}, nil))
		}
		tk.Release(t, children)
		tk.FinishAll(t, children)
		for i := range 8 {
			wantIn(t, tk.Compact(tk.Read(t, f.Path)), tk.Base, tk.Block(fmt.Sprint(i), tk.Entries("x", 1)))
		}
		tk.Want(t, lower, tk.Base)
	})
}

func TestPlainUserFindsRootsMount(t *testing.T) {
	needRoot(t)
	f := hostsIn(t, tk.Dir(t), tk.Base, false)
	run(t, "chown", "-R", fmt.Sprint(nobody, ":", nobody), filepath.Dir(f.Path))
	wantIn(t, updateAs(t, nobody, f, 1), "renamed")
	child := idle(t, pod(t, f.Path))
	wantIn(t, updateAs(t, nobody, f, 2), "in place")
	wantSeen(t, tk.Base+blockA(2), child)
}

// jailed leaves a process in its mount namespace, and then enters a chroot, from
// which it no longer sees the mount. Having the lower ID, it is looked at first.
var jailed = tk.NewRole("jailed", func(s setup) error {
	other := exec.Command("cat")
	other.StdinPipe()
	if err := errors.Join(s.apply(), other.Start(), unix.Chroot(s.Hide)); err != nil {
		return err
	}
	defer other.Process.Kill()
	tk.Pause("ready")
	return nil
})

func TestChrootHidesNoMount(t *testing.T) {
	needRoot(t)
	f := hostsIn(t, tk.Dir(t), tk.Base, false)
	run(t, "chown", "-R", fmt.Sprint(nobody, ":", nobody), filepath.Dir(f.Path))
	child := jailed.Start(t, pod(t, f.Path).Setup, container())
	defer child.Finish()
	child.Line(t)
	wantIn(t, updateAs(t, nobody, f, 1), "in place")
	wantIn(t, set(t, f, 2), "in place")
}

// "ip netns exec" mounts another file over the host's. A rename would detach it.
func TestKeepsMountsOnTheFile(t *testing.T) {
	j := pod(t, tk.Scratch(t, "theirs\n"))
	child := idle(t, j)
	wantIn(t, set(t, j.File, 1), "in place")
	tk.WantCompact(t, j.File.Path, blockA(1))
	wantSeen(t, "theirs\n", child)
}

func init() { runtime.LockOSThread() } // keeps the tests off the thread that /proc/self shows

func TestMountOfOneThread(t *testing.T) {
	f := hostsIn(t, tk.Dir(t), tk.Base, false)
	mounted := make(chan struct{})
	select {
	case err := <-onThread(pod(t, f.Path).Setup, func() error { close(mounted); <-t.Context().Done(); return nil }):
		t.Fatal(err)
	case <-mounted:
	}
	wantIn(t, set(t, f, 1), "in place")
}

func TestPathThroughProcRoot(t *testing.T) {
	source := tk.Scratch(t, tk.Base)
	j := pod(t, source)
	child := idle(t, j)
	root := fmt.Sprint("/proc/", child.Process.Pid, "/root")
	wantIn(t, set(t, hostsfile.File{Path: root + j.File.Path}, 1), "in place")
	tk.Want(t, j.File.Path, "") // the same path outside the container

	set(t, hostsfile.File{Path: root + j.Setup.Hide + "/new"}, 1)
	tk.Want(t, root+j.Setup.Hide+"/new", blockA(1))
	tk.WantAlone(t, source)
	wantSeen(t, tk.Base+blockA(1), child)
}

func TestNoProc(t *testing.T) {
	needMounts(t)
	j := job{setup{Source: tk.Dir(t), Target: "/proc"}, hostsIn(t, tk.Dir(t), tk.Base, false), []update{{"a", tk.Entries("a", 1)}}}
	wantIn(t, tk.FinishAll(t, []*tk.Child{worker.Start(t, j, container())})[0], "in place", tk.Begin("a"))
}
