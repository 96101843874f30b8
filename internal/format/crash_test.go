package format

import (
	"errors"
	"regexp"

	"github.com/hostsfile/hostsfile/internal/format/model"
	"github.com/hostsfile/hostsfile/internal/patch"

	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// The model has its own sizes, so that it checks the planner's.
const (
	diskSector = 512
	memoryPage = 4096
)

func applied(s patch.Step, disk string) string {
	if s.Off < s.Lead || s.Off+s.Size+s.Trail > len(disk) || s.Size != len(s.New) && s.Off+s.Size != len(disk) {
		panic("the step does not fit the file")
	}
	return disk[:s.Off] + string(s.New) + disk[s.Off+s.Size:]
}

// torn returns what a power cut can leave of the way from one synced state to
// the next: any subset of the sectors that differ, or of many, a seeded sample. A sector
// has unit bytes. One that was appended but not written is cut off, or reads as NULs.
func torn(from, to string, unit int) []string {
	old := from + strings.Repeat("\x00", max(len(to)-len(from), 0))
	var sectors []int
	for off := 0; off < len(to); off += unit {
		if end := min(off+unit, len(to)); old[off:end] != to[off:end] {
			sectors = append(sectors, off)
		}
	}
	const exhaustive = 5
	r := rand.New(rand.NewPCG(uint64(len(from)), uint64(len(to))))
	states := []string{to}
	for n := range 1 << min(len(sectors), exhaustive) {
		disk, size := []byte(old), len(from)
		for i, off := range sectors {
			if len(sectors) <= exhaustive && n>>i&1 == 1 || len(sectors) > exhaustive && r.IntN(2) == 1 {
				size = max(size, off+copy(disk[off:], to[off:min(off+unit, len(to))]))
			}
		}
		states = append(states, string(disk[:size]))
		// No writer can keep NULs off a last line that has no newline.
		if from == "" || strings.HasSuffix(from, "\n") {
			states = append(states, string(disk))
		}
	}
	slices.Sort(states)
	return slices.Compact(states)
}

// cutShort returns what a kill can leave of s: the write may end at any page boundary.
func cutShort(s patch.Step, disk string) (states []string) {
	after := applied(s, disk)
	for cut := s.Off - s.Off%memoryPage + memoryPage; cut < s.Off+len(s.New); cut += memoryPage {
		states = append(states, after[:cut]+disk[min(cut, len(disk)):])
	}
	return states
}

// resolving returns the lines of data that have an address and a name.
func resolving(data string) (lines []string) {
	for line := range strings.Lines(data) {
		if pairs := model.Pairs(line, ""); len(pairs) > 0 {
			lines = append(lines, strings.Join(pairs, ", "))
		}
	}
	return lines
}

// survives checks one crash state, and every owner's next update from there.
func (tr trial) survives(state string) error {
	if err := tr.unharmed(state); err != nil {
		return err
	}
	// Only a whole foreign line may be an entry outside the block, or another's marker.
	outside := func(data string) []string {
		found := model.Pairs(data, "")
		for _, l := range model.Parse(data) {
			if l.Name != "" && l.Name != tr.owner {
				found = append(found, l.Name)
			}
		}
		return found
	}
	if got, want := outside(state), outside(tr.data); !slices.Equal(got, want) {
		return fmt.Errorf("outside the block are %q, want %q", got, want)
	}
	written := map[string]bool{}
	for _, line := range resolving(tr.data + "\n" + tr.body) {
		written[line] = true
	}
	for _, line := range resolving(state) {
		if !written[line] {
			return fmt.Errorf("nobody wrote %q", line)
		}
	}
	if utf16Name([]byte(state)) != "" && !strings.Contains(tr.data, "\x00") && utf16Name([]byte(tr.data)) == "" {
		return errors.New("the file would be refused as UTF-16")
	}

	fresh := "192.0.2.77\tnext.test\n"
	for _, next := range []trial{{state, tr.owner, tr.body}, {state, tr.owner, ""}, {state, "b", fresh}, {state, tr.owner[:len(tr.owner)/2], fresh}} {
		if !next.valid() {
			continue
		}
		renamed, patched := next.results()
		for _, after := range []string{renamed, patched} {
			if after == state && next.refused() {
				continue
			}
			if err := next.settled(after); err != nil {
				return fmt.Errorf("after the next update of %q: %w", next.owner, err)
			}
		}
	}
	return nil
}

func (tr trial) crashes(steps []patch.Step, nth int) error {
	return eachCrash(tr.data, steps, nth, false, tr.survives)
}

// eachCrash checks every state that a kill or a power cut can leave during steps, with a sync
// after every nth. If shifts is set, the last step is a shift. A power cut is then assumed to
// leave each page of that step whole, and not just each sector.
func eachCrash(disk string, steps []patch.Step, nth int, shifts bool, survives func(state string) error) error {
	synced := disk
	for i, s := range steps {
		states := cutShort(s, disk)
		disk = applied(s, disk)
		states = append(states, disk)
		isLast := i+1 == len(steps)
		if isLast || (i+1)%nth == 0 && !steps[i+1].Joined {
			unit := diskSector
			if shifts && isLast {
				unit = memoryPage
			}
			states = append(states, torn(synced, disk, unit)...)
			synced = disk
		}
		slices.Sort(states)
		for _, state := range slices.Compact(states) {
			if err := survives(state); err != nil {
				return fmt.Errorf("step %d of %d: %w\nstate %q", i+1, len(steps), err, state)
			}
		}
	}
	return nil
}

// EachCrash is eachCrash for the tests that import other packages of the library.
var EachCrash = eachCrash

// eachKill checks only the states that a kill can leave during steps.
func eachKill(disk string, steps []patch.Step, survives func(state string) error) error {
	for i, s := range steps {
		states := cutShort(s, disk)
		disk = applied(s, disk)
		for _, state := range append(states, disk) {
			if err := survives(state); err != nil {
				return fmt.Errorf("step %d of %d: %w\nstate %q", i+1, len(steps), err, state)
			}
		}
	}
	return nil
}

func (tr trial) checkCrashes() error {
	for _, l := range model.Parse(tr.data) {
		if l.Owner == tr.owner && l.Name == "" && strings.Contains(l.Text, "managed by") {
			return nil // a stated limit: torn, a quoted marker could become a real one
		}
	}
	steps := tr.script().Steps
	if tr.hasRival() && shifts(tr.change()) {
		return eachCrash(tr.data, steps, 1, true, tr.survives)
	}
	return errors.Join(tr.crashes(steps, 1), tr.readsPastTheEnd(steps))
}

// readsPastTheEnd checks what a reader sees that reaches the end of the file in
// one state, and reads on from there in any later state.
func (tr trial) readsPastTheEnd(steps []patch.Step) error {
	written := resolving(tr.data + "\n" + tr.body)
	states := []string{tr.data}
	for _, s := range steps {
		later := applied(s, states[len(states)-1])
		for _, earlier := range states {
			if len(later) <= len(earlier) {
				continue
			}
			for _, line := range resolving(earlier[strings.LastIndexByte(earlier, '\n')+1:] + later[len(earlier):]) {
				if !slices.Contains(written, line) {
					return fmt.Errorf("nobody wrote %q, which follows offset %d in %q", line, len(earlier), later)
				}
			}
		}
		states = append(states, later)
	}
	return nil
}

// The old end of the file falls on every byte of a new entry, and of the End, in turn.
func TestLastBlockGrowsPastTheOldEnd(t *testing.T) {
	for _, owner := range []string{"a", "x 192.0.2.66 evil.test"} {
		for _, eol := range []string{"\n", "\r\n"} {
			for n := range 70 {
				_, data := trial{"#" + eol, owner, "::1\tx\n"}.results()
				grown := "::1\tx" + strings.Repeat("x", n) + "\n"
				for _, body := range []string{grown, grown + "192.168.1.12\tdb\n", grown + "#off 192.168.1.12 db\n"} {
					tr := trial{data, owner, body}
					if err := errors.Join(tr.check(), tr.readsPastTheEnd(tr.script().Steps)); err != nil {
						t.Fatal(err)
					}
				}
			}
		}
	}
}

func TestEveryCrashState(t *testing.T) { eachTrial(t, 120, trial.checkCrashes) }

func FuzzCrash(f *testing.F) { fuzzTrials(f, trial.checkCrashes) }

func TestCrashModelCatchesUnsafeWriters(t *testing.T) {
	for name, crash := range map[string]func(trial) error{
		"shifting the rest": func(tr trial) error {
			renamed, _ := tr.results()
			s, _ := patch.Content(renamed).InPlace([]byte(tr.data))
			return tr.crashes(s.Steps, 1)
		},
		"lines across sectors": func(tr trial) error {
			if tr.body == "" {
				return nil
			}
			// A block is packed, and overwritten with its own lines, rotated.
			tr.data, _ = trial{"", tr.owner, tr.body}.results()
			first, rest, _ := strings.Cut(tr.body, "\n")
			tr.body = rest + first + "\n"
			renamed, _ := tr.results()
			s, _ := patch.Content(renamed).InPlace([]byte(tr.data))
			if err := tr.crashes(s.Steps, 1); err != nil && strings.Contains(err.Error(), "nobody wrote") {
				return err
			}
			return nil
		},
		"lines across the old end": func(tr trial) error {
			renamed, _ := tr.results()
			s, _ := patch.Content(renamed).InPlace([]byte(tr.data))
			return tr.readsPastTheEnd(s.Steps)
		},
		"one sync at the end": func(tr trial) error { return tr.crashes(tr.script().Steps, 1000) },
		"every other sync":    func(tr trial) error { return tr.crashes(tr.script().Steps, 2) },
	} {
		r := rand.New(rand.NewPCG(1, 2))
		caught := false
		for n := 0; n < 500 && !caught; n++ {
			tr := randomTrial(r)
			caught = tr.valid() && crash(tr) != nil
		}
		if !caught {
			t.Errorf("%s went unnoticed", name)
		}
	}
}

// A sector boundary runs through every byte of the markers in turn, behind an
// orphan Begin that a torn End could close.
func TestMarkersCannotTear(t *testing.T) {
	const owner = "etcd 192.0.2.66 evil"
	const body = "192.0.2.1\ta\n"
	for shift := range 130 {
		if testing.Short() && shift%16 != 0 {
			continue
		}
		data := "# Begin host entries managed by etcd - do not edit\n192.0.2.9 mine.test\n"
		data += strings.Repeat("#", diskSector-shift-len(data)-1) + "\n"
		add := trial{data, owner, body}
		_, added := add.results()
		for _, tr := range []trial{add, {added, owner, ""}} {
			if err := tr.checkCrashes(); err != nil {
				t.Fatal(err)
			}
		}
	}
}

// A kill falls between steps. Unless it splits a marker that spans two sectors,
// the owner's next update leaves no trace of it.
func TestKillLeavesNoLitter(t *testing.T) {
	disk := base
	for _, n := range []uint8{1, 3, 2, 0} {
		tr := newTrial([]byte(disk), "a", "x", n)
		for _, s := range tr.script().Steps {
			disk = applied(s, disk)
			_, added := newTrial([]byte(disk), "a", "y", 1).results()
			if _, got := (trial{added, "a", ""}).results(); got != base {
				t.Fatalf("from %q, removal leaves %q", disk, got)
			}
		}
	}
}

// A crash anywhere in a series of updates, so that blocks have the layout that
// this package gave them, and names stay from one to the next.
func TestCrashesInASeries(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	for range model.Rounds(10, 200) {
		disk := strings.Repeat("#", r.IntN(diskSector)) + []string{"\n", "\r\n"}[r.IntN(2)]
		disk, _ = trial{disk, "a", members(r, 30, 2)}.results()
		disk += strings.Repeat("192.0.2.9 mine.test\n", r.IntN(2))
		for range 4 {
			tr := trial{disk, "a", members(r, 30, 2)}
			if err := tr.checkCrashes(); err != nil {
				t.Fatalf("%v\n%q", err, tr)
			}
			_, disk = tr.results()
		}
	}
}

// Blocks of any text, left by a rename or in place, and then perhaps trimmed and
// given other line endings by another program.
func TestSeriesOfTexts(t *testing.T) {
	r := rand.New(rand.NewPCG(11, 12))
	for range model.Rounds(300, 20000) {
		disk := strings.Repeat("#", diskSector-r.IntN(150)) + []string{"\n", "\r\n"}[r.IntN(2)]
		for range 8 {
			tr := trial{disk, []string{"a", "b"}[r.IntN(2)], ""}
			for range r.IntN(10) {
				name := strings.Repeat("n", 1+r.IntN(4)*r.IntN(4)*r.IntN(40))
				tr.body += []string{"", "", "#off " + name, "::1\t" + name, "::2\t" + name + " #"}[r.IntN(5)] + "\n"
			}
			renamed, patched := tr.results()
			if err := errors.Join(tr.settled(renamed), tr.settled(patched), tr.unharmed(patched)); err != nil {
				t.Fatalf("%v\n%q", err, tr)
			}
			if disk = []string{renamed, patched, patched}[r.IntN(3)]; r.IntN(8) == 0 {
				disk = regexp.MustCompile(` *\r?\n`).ReplaceAllString(disk, []string{"\n", "\r\n"}[r.IntN(2)])
			}
		}
	}
}

// The whole range is reread for each sync, so the number of syncs must not grow
// with the number of orphans and duplicates.
func TestDebrisSharesItsSyncs(t *testing.T) {
	begin, end := BeginPrefix+"a"+BeginSuffix+"\n", endPrefix+"a\n"
	for _, debris := range []string{begin, end, begin + "::1 x\n" + end, begin + strings.Repeat("192.0.2.1 x\n", 9) + end + base} {
		steps := trial{strings.Repeat(debris, 1000), "a", "::2\ty\n"}.script().Steps
		if syncs := len(slices.DeleteFunc(steps, func(s patch.Step) bool { return s.Joined })); syncs > 20 {
			t.Errorf("%d syncs for 1,000 of %q", syncs, debris)
		}
		if err := (trial{strings.Repeat(debris, 12), "a", "::2\ty\n"}).checkCrashes(); err != nil {
			t.Error(err)
		}
	}
}

// A crash can leave an End below a person's line. Another owner's rename must not make that
// line look like a stranded entry.
func TestRenameKeepsACrashsEndApart(t *testing.T) {
	const mine = "192.0.2.9 db\n"
	add := trial{mine, "a", "192.0.2.1\tdb\n"}
	err := eachKill(mine, add.script().Steps, func(state string) error {
		state, _ = trial{state, "b", "::1\tx\n"}.results()
		if renamed, patched := (trial{state, "a", add.body}).results(); !strings.HasPrefix(renamed, mine) || !strings.HasPrefix(patched, mine) {
			return errors.New("the person's line is gone")
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestStrandedNameKeepsResolving(t *testing.T) {
	tr := trial{base + BeginPrefix + "a" + BeginSuffix + "\n192.0.2.1\tdb\n192.0.2.2\tweb\n", "a", "192.0.2.1\tdb\n192.0.2.3\tweb\n"}
	err := eachCrash(tr.data, tr.script().Steps, 1, false, func(state string) error {
		if !slices.Contains(resolving(state), "192.0.2.1 db") {
			return errors.New("the unchanged name does not resolve")
		}
		if _, after := (trial{state, "a", tr.body}).results(); slices.Contains(resolving(after), "192.0.2.2 web") {
			return errors.New("the next update leaves the stale address")
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}
