package hostsfile_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hostsfile/hostsfile"
	tk "github.com/hostsfile/hostsfile/internal/testkit"
)

// A raceJob adds blocks, each under a fresh owner so that no loss can heal.
type raceJob struct {
	File                hostsfile.File
	Name                string
	Goroutines, Updates int
	Naive               bool
}

func (j raceJob) owner(goroutine, update int) string {
	return fmt.Sprintf("%s-%d-%d", j.Name, goroutine, update)
}

func (j raceJob) run() error {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Minute) // a long queue, on any disk
	defer cancel()
	var wg sync.WaitGroup
	errs := make([]error, j.Goroutines)
	for g := range errs {
		wg.Add(1)
		go func() {
			defer wg.Done()
			for u := 0; u < j.Updates && errs[g] == nil; u++ {
				if owner := j.owner(g, u); j.Naive {
					errs[g] = tk.NaiveUpdate(j.File.Path, owner, tk.Entries(owner, 1))
				} else {
					_, errs[g] = j.File.Update(ctx, owner, tk.Entries(owner, 1))
				}
			}
		}()
	}
	wg.Wait()
	return errors.Join(errs...)
}

// lost counts the job's blocks that content lacks.
func (j raceJob) lost(content string) (n int) {
	content = tk.Compact(content)
	for g := range j.Goroutines {
		for u := range j.Updates {
			if owner := j.owner(g, u); !strings.Contains(content, tk.Block(owner, tk.Entries(owner, 1))) {
				n++
			}
		}
	}
	return n
}

var racer = tk.NewRole("racer", func(j raceJob) error {
	tk.Pause("ready")
	return j.run()
})

// watch reads path without a lock until stop is called, which returns how many
// reads were bad. Blocks are only added, so each read must start with all that
// the last one had before its newest block. If whole, that block must be too.
func watch(path string, whole bool) (stop func() (reads, bad int)) {
	var stopped atomic.Bool
	var reads, bad int
	done := make(chan struct{})
	go func() {
		defer close(done)
		stable := tk.Base
		for last := false; !last; {
			last = stopped.Load()
			data, err := os.ReadFile(path)
			if err != nil && reads == 0 {
				continue // not created yet
			}
			content := string(data)
			reads++
			if !strings.HasPrefix(content, stable) || whole && strings.Count(content, "\n")%3 != 1 {
				bad++
			} else if i := strings.LastIndex(content, "# Begin"); i > len(stable) && settled(content[len(stable):i]) {
				stable = content[:i]
			}
		}
	}()
	return func() (int, int) {
		stopped.Store(true)
		<-done
		return reads, bad
	}
}

// settled reports whether blocks were all finished when a slow read passed them.
// A free line is space that an update had reserved but not yet filled.
func settled(blocks string) bool {
	hosts, err := hostsfile.Parse([]byte(blocks))
	if err != nil || strings.Contains(blocks, "# free space") {
		return false
	}
	want := ""
	for _, owner := range hosts.Owners() {
		want += tk.Block(owner, tk.Entries(owner, 1))
	}
	return tk.Compact(blocks) == want
}

func TestSettled(t *testing.T) {
	block := tk.Block("a", tk.Entries("a", 1))
	tk.Same(t, settled(block), true)
	tk.Same(t, settled(tk.Begin("a")), false)
	tk.Same(t, settled(block+"# free space kept by hostsfile    \n"), false)
}

// race runs 8 processes of job, of which the first inPlace set that option.
func race(t *testing.T, job raceJob, inPlace int) (lost, bad int) {
	var jobs []raceJob
	var children []*tk.Child
	for i := range 8 {
		job.Name, job.File.InPlace = fmt.Sprint("p", i), i < inPlace
		jobs, children = append(jobs, job), append(children, racer.Start(t, job, nil))
	}
	stop := watch(job.File.Path, tk.Renames && inPlace == 0)
	defer stop()
	tk.Release(t, children)
	tk.FinishAll(t, children)
	reads, bad := stop()

	content := tk.Read(t, job.File.Path)
	for _, job := range jobs {
		lost += job.lost(content)
	}
	if reads == 0 || !job.Naive && strings.Count(content, tk.Base) != 1 {
		t.Fatalf("%d reads of %q", reads, content)
	}
	tk.WantAlone(t, job.File.Path)
	return lost, bad
}

func TestRace(t *testing.T) {
	for name, inPlace := range map[string]int{"default": 0, "mixed": 4, "in-place": 8} {
		t.Run(name, func(t *testing.T) {
			lost, bad := race(t, raceJob{File: tk.File(t, tk.Base, false), Goroutines: 4, Updates: tk.Size(2, 60)}, inPlace)
			if lost+bad > 0 {
				t.Fatalf("%d updates lost, %d bad reads", lost, bad)
			}
		})
	}
}

func TestRaceToCreate(t *testing.T) {
	for round := range tk.Size(3, 90) {
		f := tk.Missing(t, false)
		f.Initial = []byte(tk.Base)
		if lost, bad := race(t, raceJob{File: f, Goroutines: 2, Updates: 1}, round%3*4); lost+bad > 0 {
			t.Fatalf("%d updates lost, %d bad reads", lost, bad)
		}
	}
}

func TestRaceCatchesNaiveWriter(t *testing.T) {
	var lost, bad int
	for round := 0; round < 20 && (lost == 0 || bad == 0); round++ {
		lost, bad = race(t, raceJob{File: tk.File(t, tk.Base, false), Goroutines: 4, Updates: 25, Naive: true}, 8)
	}
	t.Logf("%d of 800 updates lost, %d bad reads", lost, bad)
	if lost == 0 || bad == 0 {
		t.Fatal("the harness did not notice")
	}
}

func TestRaceWithInitial(t *testing.T) {
	tk.BothModes(t, func(t *testing.T, inPlace bool) {
		f := tk.Missing(t, inPlace)
		f.Initial = []byte(tk.Base)
		var children []*tk.Child
		for i := range 5 {
			children = append(children, setter.Start(t, setJob{f, fmt.Sprint(i), tk.Entries("x", max(i-2, 0))}, nil))
		}
		tk.Release(t, children)
		tk.FinishAll(t, children)
		three, four := tk.Block("3", tk.Entries("x", 1)), tk.Block("4", tk.Entries("x", 2))
		if tk.Compact(tk.Read(t, f.Path)) != tk.Base+three+four {
			tk.WantCompact(t, f.Path, tk.Base+four+three)
		}
	})
}

type setJob struct {
	File    hostsfile.File
	Owner   string
	Entries []hostsfile.Entry
}

var setter = tk.NewRole("setter", func(j setJob) error {
	tk.Pause("ready")
	_, err := j.File.Update(ctx, j.Owner, j.Entries)
	return err
})

func TestRaceOfGoroutines(t *testing.T) {
	tk.BothModes(t, func(t *testing.T, inPlace bool) {
		job := raceJob{File: tk.File(t, tk.Base, inPlace), Name: "g", Goroutines: tk.Size(40, 1000), Updates: 1}
		tk.Must(t, job.run())
		tk.Same(t, job.lost(tk.Read(t, job.File.Path)), 0)
	})
}

var flipper = tk.NewRole("flipper", func(f hostsfile.File) error {
	fmt.Println("ready")
	return tk.Forever(func(round int) error {
		_, err := f.Update(ctx, "a", tk.Entries("a", 1+round%2*50))
		return err
	})
})

func TestReadFileSeesNoHalfUpdate(t *testing.T) {
	small, large := tk.Block("a", tk.Entries("a", 1)), tk.Block("a", tk.Entries("a", 51))
	f := tk.File(t, small, true)
	flipper.Start(t, f, nil).Line(t)
	for changes, last := 0, small; changes < 10; {
		data, err := hostsfile.ReadFile(f.Path)
		tk.Must(t, err)
		if got := tk.Compact(string(data)); got != small && got != large {
			t.Fatalf("read %q", got)
		} else if got != last {
			changes, last = changes+1, got
		}
	}
}

// An addJob adds names to a block that all jobs share, one at a time. After each,
// it adds and deletes a name that must not survive.
type addJob struct {
	File  hostsfile.File
	Name  string
	Naive bool // read the block and then set it, under two separate locks
}

const namesPerJob = 10

var adder = tk.NewRole("adder", func(j addJob) error {
	tk.Pause("ready")
	for _, e := range tk.Entries(j.Name, namesPerJob) {
		if j.Naive {
			data, readErr := j.File.Read(ctx)
			hosts, parseErr := hostsfile.Parse(data)
			if err := errors.Join(readErr, parseErr, hostsfile.Update(j.File.Path, "a", append(hosts.Entries("a"), e))); err != nil {
				return err
			}
			continue
		}
		e.Names = append(e.Names, j.Name+"-temporary")
		_, addErr := j.File.Add(ctx, "a", []hostsfile.Entry{e})
		_, deleteErr := j.File.Delete(ctx, "a", e.Names[1])
		if err := errors.Join(addErr, deleteErr); err != nil {
			return err
		}
	}
	return nil
})

func TestRaceToAdd(t *testing.T) {
	const processes = 6
	race := func(naive bool) (got, want []string) {
		path := tk.Scratch(t, tk.Base)
		var children []*tk.Child
		for i := range processes {
			job := addJob{hostsfile.File{Path: path, InPlace: i%2 == 0}, fmt.Sprint("p", i), naive}
			children = append(children, adder.Start(t, job, nil))
			want = slices.AppendSeq(want, strings.Lines(tk.Lines(tk.Entries(job.Name, namesPerJob))))
		}
		tk.Release(t, children)
		tk.FinishAll(t, children)
		slices.Sort(want)
		return slices.Sorted(strings.Lines(tk.Lines(tk.Parse(t, tk.Read(t, path)).Entries("a")))), want
	}
	got, want := race(false)
	tk.Same(t, got, want)

	for range 20 {
		if got, want := race(true); len(got) < len(want) {
			return
		}
	}
	t.Fatal("the test did not notice a writer that loses names")
}
