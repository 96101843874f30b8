package systemtest

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/hostsfile/hostsfile"
	tk "github.com/hostsfile/hostsfile/internal/testkit"
)

const looseLines = "127.0.0.1\tlocalhost\n192.0.2.9\tmine.test\n"

// killRounds kills a writer of blocks of many pages at random moments, and
// returns the first harm that it finds.
func killRounds(t *testing.T, inPlace, naive bool) error {
	quiet := tk.Block("quiet", tk.Entries("quiet", 3))
	dir := tk.Dir(t)
	if private() {
		dir = tmpfs(t, "16m") // where a writer is mostly writing, not syncing
	}
	f := hostsIn(t, dir, blockA(2000)+looseLines+quiet, inPlace)
	if inPlace {
		tk.Must(t, os.Link(f.Path, f.Path+"2")) // the churner sets no option
	}
	r := rand.New(rand.NewPCG(8, 9))
	for round := 0; round < tk.Size(40, 1000) || naive && round < 2000; round++ {
		child := churner.Start(t, churnJob{Path: f.Path, Owner: "a", Naive: naive, Most: 2000 + round}, nil)
		tk.Release(t, []*tk.Child{child})
		time.Sleep(time.Duration(r.IntN(20000)) * time.Microsecond)
		if child.Kill(); child.ProcessState.Exited() {
			t.Fatal("the writer gave up")
		}
		if got := "\n" + tk.Read(t, f.Path); !strings.Contains(got, "\n"+looseLines+quiet) {
			return fmt.Errorf("round %d left %.1000q", round, got)
		}
		if err := recovers(f, looseLines); err != nil {
			return err
		}
	}
	return nil
}

func TestKilledAtRandom(t *testing.T) {
	tk.BothModes(t, func(t *testing.T, inPlace bool) { tk.Must(t, killRounds(t, inPlace, false)) })
}

func TestKillsCatchNaiveWriter(t *testing.T) {
	if killRounds(t, true, true) == nil {
		t.Fatal("the harness did not notice")
	}
}

func TestFullDisk(t *testing.T) {
	tk.BothModes(t, func(t *testing.T, inPlace bool) {
		for _, before := range []string{tk.Base, tk.Base + blockA(1), tk.End("a") + blockA(1) + tk.Base} {
			dir := tmpfs(t, "64k")
			f := hostsIn(t, dir, before, inPlace)
			if err := os.WriteFile(dir+"/filler", make([]byte, 128<<10), 0o644); !errors.Is(err, syscall.ENOSPC) {
				t.Fatal(err)
			}
			_, updateErr := f.Update(ctx, "a", tk.Entries("a", 3000))
			_, editErr := f.Edit(ctx, func(data []byte) ([]byte, error) { return append([]byte(blockA(3000)), data...), nil })
			createErr := hostsfile.Update(dir+"/new", "a", tk.Entries("a", 1))
			for _, err := range []error{updateErr, editErr, createErr} {
				if !errors.Is(err, syscall.ENOSPC) {
					t.Fatal(err)
				}
			}
			tk.Want(t, f.Path, before)
			tk.Must(t, os.Remove(dir+"/filler"))
			tk.WantAlone(t, f.Path)
		}
	})
}

// A disk is an ext4 image whose power can be cut.
type disk struct{ image, dir string }

func newDisk(t *testing.T) disk {
	d := disk{image(t, 32, "mkfs.ext4"), tk.Dir(t)}
	d.mount(t)
	return d
}

func (d disk) mount(t *testing.T) {
	mount(t, "-o", "loop,commit=300,noauto_da_alloc", d.image, d.dir) // the defaults hide a missing sync
}

// cut stops the file system without a flush, calls stopped, and mounts it again.
func (d disk) cut(t *testing.T, stopped func()) {
	const shutdown, noLogFlush = 0x8004587d, 2
	dir, err := os.Open(d.dir)
	tk.Must(t, err)
	var st unix.Stat_t
	tk.Must(t, unix.Fstat(int(dir.Fd()), &st))
	// Had the mount failed, the same call would stop the machine's own disk.
	backing := tk.Read(t, fmt.Sprintf("/sys/dev/block/%d:%d/loop/backing_file", unix.Major(uint64(st.Dev)), unix.Minor(uint64(st.Dev))))
	if !os.SameFile(tk.Stat(t, strings.TrimSpace(backing)), tk.Stat(t, d.image)) {
		t.Fatalf("%s is backed by %s", d.dir, backing)
	}
	tk.Must(t, unix.IoctlSetPointerInt(int(dir.Fd()), shutdown, noLogFlush))
	dir.Close()
	stopped()
	tk.Must(t, unix.Unmount(d.dir, 0))
	d.mount(t)
}

// cutRounds cuts the power under a writer, and returns the first loss.
func cutRounds(t *testing.T, inPlace, naive bool) error {
	d := newDisk(t)
	r := rand.New(rand.NewPCG(10, 11))
	for round := range tk.Size(16, 400) {
		f := hostsfile.File{Path: d.dir + "/hosts", InPlace: inPlace, Initial: []byte(looseLines)}
		write := func(owner string, n int) error {
			if naive {
				return tk.NaiveUpdate(f.Path, owner, tk.Entries(owner, n))
			}
			_, err := f.Update(ctx, owner, tk.Entries(owner, n))
			return err
		}
		// Rounds take turns: the cut follows a creation, follows a change, or falls within one.
		var reported atomic.Int32
		done := make(chan struct{})
		go func() {
			defer close(done)
			for i, most := 0, []int{1, 2, 500, 500}[round%4]; i < most && write(fmt.Sprint("fresh", i), 1) == nil; i++ {
				if reported.Add(1); most > 2 && write("a", i*397%1000) != nil {
					return
				}
			}
		}()
		if round%4 < 2 {
			<-done
		} else {
			time.Sleep(time.Duration(r.IntN(60000)) * time.Microsecond)
		}
		durable := int(reported.Load())
		if round%4 < 2 && durable != round%4+1 {
			t.Fatal("the writer gave up")
		}
		d.cut(t, func() { <-done })

		data, _ := os.ReadFile(f.Path)
		hosts := tk.Parse(t, string(data))
		for i := range durable {
			if owner := fmt.Sprint("fresh", i); tk.Lines(hosts.Entries(owner)) != tk.Lines(tk.Entries(owner, 1)) {
				return fmt.Errorf("round %d lost %s: %.1000q", round, owner, data)
			}
		}
		if len(data) == 0 {
			set(t, f, 0)
		}
		if err := recovers(f, looseLines); err != nil {
			return err
		}
		tk.Must(t, os.Remove(f.Path))
		run(t, "sync", "-f", d.dir)
	}
	return nil
}

func TestPowerCuts(t *testing.T) {
	tk.BothModes(t, func(t *testing.T, inPlace bool) { tk.Must(t, cutRounds(t, inPlace, false)) })
}

func TestPowerCutsCatchNaiveWriter(t *testing.T) {
	// Not just any error: this writer ignores Initial, which recovers would notice too.
	wantIn(t, fmt.Sprint(cutRounds(t, true, true)), " lost fresh")
}
