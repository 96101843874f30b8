package systemtest

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/hostsfile/hostsfile"
	tk "github.com/hostsfile/hostsfile/internal/testkit"
)

type taskJob struct {
	File         hostsfile.File
	Name         string
	ExtraHosts   []string
	Setup        setup
	RemoveAtStop bool // the mistake that docs/migrating.md warns of
}

// task does what Nomad's client does for one task, and then is that task.
var task = tk.NewRole("task", func(j taskJob) error {
	tk.Pause("ready")
	entries, err := hostsfile.ParseEntries(j.ExtraHosts...)
	if err != nil {
		return err
	}
	if _, err := j.File.Update(ctx, j.Name, entries); err != nil {
		return err
	}
	if err := j.Setup.apply(); err != nil {
		return err
	}
	j.File.Path = j.Setup.Target
	tk.Pause("started")
	data, err := os.ReadFile(j.File.Path)
	if err != nil {
		return err
	}
	fmt.Print(string(data))
	if j.RemoveAtStop {
		_, err = j.File.Update(ctx, j.Name, nil)
	}
	return err
})

// allocation returns the file that a new allocation's tasks share.
func allocation(t *testing.T) hostsfile.File {
	return hostsfile.File{Path: tk.Dir(t) + "/hosts", Initial: []byte(tk.Base)}
}

func TestNomadAllocation(t *testing.T) {
	needMounts(t)
	r := rand.New(rand.NewPCG(5, 6))
	for _, withExtras := range []int{0, 1, 2, 5} {
		for _, together := range []bool{true, false, false} {
			f := allocation(t)
			var tasks []*tk.Child
			var lines []string
			for _, i := range r.Perm(5) {
				j := taskJob{File: f, Name: fmt.Sprint("nomad/task", i), Setup: pod(t, f.Path).Setup}
				if i < withExtras {
					j.ExtraHosts = []string{fmt.Sprintf("db%d:192.0.2.%[1]d", i)}
					lines = append(lines, fmt.Sprintf("192.0.2.%d\tdb%[1]d\n", i))
				}
				tasks = append(tasks, task.Start(t, j, container()))
			}
			for group := range slices.Chunk(tasks, map[bool]int{true: 5, false: 1}[together]) {
				tk.Release(t, group)
				for _, child := range group {
					child.Line(t)
				}
			}
			for i := range tasks { // each sees the entries of all, stopped or not
				seen := tk.Compact(tk.FinishAll(t, tasks[i:i+1])[0] + "\n")
				wantIn(t, seen, append(lines, tk.Base)...)
				if strings.Count(seen, "\t") != withExtras {
					t.Fatalf("want %d extra hosts in %q", withExtras, seen)
				}
			}
		}
	}
}

// Jobs give their extra_hosts to a prestart task, which has stopped by the time
// the main task starts. So a block has to outlast its task.
func TestNomadPrestartTask(t *testing.T) {
	needMounts(t)
	mainSeesDB := func(removeAtStop bool) bool {
		f := allocation(t)
		runTask := func(name string, extraHosts ...string) string {
			child := task.Start(t, taskJob{f, name, extraHosts, pod(t, f.Path).Setup, removeAtStop}, container())
			tk.Release(t, []*tk.Child{child})
			child.Line(t)
			return tk.FinishAll(t, []*tk.Child{child})[0]
		}
		wantIn(t, runTask("nomad/prestart", "db:192.0.2.5"), "192.0.2.5\tdb")
		seen := runTask("nomad/main")
		wantIn(t, seen+"\n", tk.Base)
		return strings.Contains(seen, "192.0.2.5\tdb")
	}
	if !mainSeesDB(false) {
		t.Error("the main task lacks the prestart task's extra host")
	}
	if mainSeesDB(true) {
		t.Error("the test did not notice that a block went with its task")
	}
}

func TestNomadTaskThatIsNotRoot(t *testing.T) {
	needRoot(t)
	f := allocation(t)
	set(t, f, 0)
	reader := pod(t, f.Path)
	reader.Setup.UID = nobody
	child := idle(t, reader)
	set(t, f, 1)
	wantSeen(t, tk.Base+blockA(1), child)

	tk.Must(t, os.Chmod(f.Path, 0o666)) // so that the task can write its own
	reader.Updates = []update{{"task", tk.Entries("task", 1)}}
	wantSeen(t, tk.Base+blockA(1)+tk.Block("task", tk.Entries("task", 1)), idle(t, reader))
}
