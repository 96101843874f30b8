package format

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/hostsfile/hostsfile/internal/format/model"
	"github.com/hostsfile/hostsfile/internal/patch"
	"github.com/hostsfile/hostsfile/internal/syntax"
)

// These tests check the room that blocks get in place, and what happens when it runs out.

// A profile is the entries of one owner.
type profile struct {
	owner string
	lines []string
	off   bool
}

func newProfile(owner, addr, prefix string, n int) *profile {
	p := &profile{owner: owner}
	for i := range n {
		p.lines = append(p.lines, fmt.Sprintf("%s\t%s%d.example.test\n", addr, prefix, i))
	}
	return p
}

func (p *profile) body() string {
	if !p.off || len(p.lines) == 0 {
		return strings.Join(p.lines, "")
	}
	return syntax.OffMark + strings.Join(p.lines, syntax.OffMark)
}

// A usage is a file that several owners change in place.
type usage struct {
	*rand.Rand
	t       *testing.T
	disk    []byte
	renames int // the number of updates still to be made by rename

	updates, shifts, refusals int
}

func (u *usage) write(p *profile) {
	c := Survey(u.disk, p.owner, LineEnding(u.disk, "\n")).Change([]byte(p.body()), true)
	if c.Done() {
		return
	}
	if u.renames > 0 {
		u.renames--
		u.disk = bytes.Join(c.Whole(), nil)
		return
	}
	u.updates++
	s, err := c.InPlace(u.disk)
	switch {
	case errors.Is(err, ErrNoRoom):
		u.refusals++
		return
	case err != nil:
		u.t.Fatal(err)
	case shifts(c):
		u.shifts++
	}
	u.disk = s.Data
}

func (u *usage) addr() string {
	return fmt.Sprintf("10.%d.%d.%d", u.IntN(256), u.IntN(256), u.IntN(256))
}

// readdress gives one of p's names a new address.
func (u *usage) readdress(p *profile) {
	i := u.IntN(len(p.lines))
	_, name, _ := strings.Cut(p.lines[i], "\t")
	p.lines[i] = u.addr() + "\t" + name
}

// edit changes an address, deletes a name or adds one. It keeps p within most entries.
func (u *usage) edit(p *profile, prefix string, most int) {
	switch n := u.IntN(4); {
	case n == 0 && len(p.lines) > 1:
		i := u.IntN(len(p.lines))
		p.lines = slices.Delete(p.lines, i, i+1)
	case n <= 2 && len(p.lines) < most:
		p.lines = append(p.lines, fmt.Sprintf("%s\t%s%d.example.test\n", u.addr(), prefix, u.IntN(2000)))
	default:
		u.readdress(p)
	}
}

// ordinaryUses have rivals in every update. Each starts by writing two blocks.
var ordinaryUses = map[string]func(u *usage, rounds int){
	"two profiles of 200 names": func(u *usage, rounds int) {
		profiles := []*profile{newProfile("staging", "10.0.0.1", "app", 200), newProfile("live", "192.0.2.1", "app", 200)}
		u.write(profiles[0])
		u.write(profiles[1])
		for range rounds {
			p := profiles[u.IntN(2)]
			if u.IntN(3) == 0 {
				p.off = !p.off
			} else {
				u.edit(p, "app", 260)
			}
			u.write(p)
		}
	},
	"an override above a blocklist": func(u *usage, rounds int) {
		mine, list := newProfile("mine", "192.0.2.1", "ad", 1), newProfile("ads", "0.0.0.0", "ad", 2000)
		u.write(mine)
		u.write(list)
		for range rounds {
			switch u.IntN(10) {
			case 0:
				u.write(newProfile("ads", "0.0.0.0", "ad", 1800+u.IntN(800)))
			case 1:
				mine.off = !mine.off
			case 2:
				u.write(newProfile(fmt.Sprint("tool-", u.IntN(3)), "127.0.0.1", "dev", u.IntN(4)))
			default:
				u.edit(mine, "ad", 50)
			}
			u.write(mine)
		}
	},
	"two owners whose addresses change": func(u *usage, rounds int) {
		n := []int{3, 20, 100, 500}[u.IntN(4)]
		pods := []*profile{newProfile("pod-a", "10.0.0.1", "node", n), newProfile("pod-b", "10.0.0.2", "node", n)}
		u.write(pods[0])
		u.write(pods[1])
		for range rounds {
			p := pods[u.IntN(2)]
			for range 1 + u.IntN(n) {
				u.readdress(p)
			}
			u.write(p)
		}
	},
	"two blocklists": func(u *usage, rounds int) {
		for round := range rounds / 4 {
			list := newProfile(fmt.Sprint("list-", round%2), []string{"0.0.0.0", "127.0.0.1"}[round%2], "ad", 1900+u.IntN(200))
			list.off = round > 1 && u.IntN(4) == 0
			u.write(list)
		}
	},
	"a few names above a person's line": func(u *usage, rounds int) {
		p := newProfile("dev", "127.0.0.1", "app", 1)
		u.write(p)
		u.disk = append(u.disk, "192.0.2.9 app0.example.test\n"...)
		for range rounds {
			p.off = u.IntN(3) == 0
			u.edit(p, "app", 40)
			u.write(p)
		}
	},
}

// useOrdinarily returns the totals of several seeded runs of use.
func useOrdinarily(t *testing.T, use func(*usage, int), renames int) *usage {
	u := &usage{t: t}
	for seed := range max(model.Rounds(6, 40), 2) {
		u.Rand = rand.New(rand.NewPCG(uint64(seed), 34))
		u.disk = []byte("127.0.0.1 localhost" + []string{"\n", "\r\n"}[seed%2])
		u.renames = renames
		use(u, 100)
	}
	t.Logf("after %d renames: of %d updates, %d shifted and %d were refused", renames, u.updates, u.shifts, u.refusals)
	return u
}

func TestOrdinaryUseIsNeverRefused(t *testing.T) {
	for name, use := range ordinaryUses {
		t.Run(name, func(t *testing.T) {
			if u := useOrdinarily(t, use, 0); u.refusals > 0 {
				t.Fail()
			}
		})
	}
}

// A rename leaves no room, so this also shows that the histories can be refused.
func TestRefusalsAfterARename(t *testing.T) {
	refusals := 0
	for name, use := range ordinaryUses {
		t.Run(name, func(t *testing.T) { refusals += useOrdinarily(t, use, 2).refusals })
	}
	if refusals == 0 {
		t.Error("no update was refused")
	}
}

func TestSwitchingNeverShifts(t *testing.T) {
	for _, n := range []int{1, 2, 5, 20, 200, 3000} {
		for _, prefix := range []string{"", "a-longer-name-"} {
			u := &usage{t: t, disk: []byte(base)}
			profiles := []*profile{newProfile("a", "::1", prefix, n), newProfile("b", "::2", prefix, n)}
			for round := range 10 {
				p := profiles[round%2]
				u.write(p)
				p.off = !p.off
			}
			if u.shifts+u.refusals > 0 || u.updates != 10 {
				t.Errorf("%d names: of %d updates, %d shifted and %d were refused", n, u.updates, u.shifts, u.refusals)
			}
		}
	}
}

func TestLongListGetsLittleRoom(t *testing.T) {
	for _, format := range []string{"0.0.0.0\tn%d\n", "0.0.0.0\tads-%d.tracker.example.test\n"} {
		var list strings.Builder
		for i := range 100_000 {
			fmt.Fprintf(&list, format, i)
		}
		_, before := trial{base, "mine", "::1\tx\n"}.results()
		_, after := trial{before, "ads", list.String()}.results()
		if ratio := float64(len(after)) / float64(list.Len()); ratio > 1.4 {
			t.Errorf("the file is %.2f times the list", ratio)
		}
		if _, got := (trial{after, "ads", ""}).results(); got != before {
			t.Errorf("removing the list leaves %.500q", got)
		}
	}
}

// The block and the end of the file take many positions around a page boundary.
func TestShiftStaysInOnePage(t *testing.T) {
	const rival = "10.9.9.9 db\n"
	shifted, refused := 0, 0
	for above := memoryPage - 700; above < memoryPage+100; above += 900 / model.Rounds(90, 900) {
		for _, below := range []string{"", "10.9.9.8 x", strings.Repeat(freeText+"\n", 3) + strings.Repeat(base, 250)} {
			disk, _ := trial{strings.Repeat("#", above) + "\n", "a", "10.0.0.1\tdb\n"}.results()
			tr := trial{disk + rival + below, "a", "10.0.0.1\tdb\n10.0.0.2\tweb\n"}
			if tr.refused() {
				refused++
				continue
			}
			shifted++
			if err := errors.Join(tr.check(), tr.checkCrashes()); err != nil {
				t.Fatalf("with %d bytes above: %v", above, err)
			}
		}
	}
	if shifted == 0 || refused == 0 {
		t.Errorf("%d updates shifted, and %d were refused", shifted, refused)
	}
}

func TestCrashModelCatchesALongShift(t *testing.T) {
	disk, _ := trial{base, "a", "10.0.0.1\tdb\n"}.results()
	tr := trial{disk + "10.9.9.9 db\n" + newProfile("", "0.0.0.0", "ad", 300).body(), "a", "10.0.0.1\tdb\n10.0.0.2\tweb\n"}
	renamed, _ := tr.results()
	s, _ := patch.Content(renamed).InPlace([]byte(tr.data))
	if err := eachKill(tr.data, s.Steps, tr.unharmed); err == nil {
		t.Error("the model did not notice")
	}
}

// A kill must leave only free space, so that the next update can use or remove it.
func TestKilledAppendLeavesFreeSpace(t *testing.T) {
	block, _ := trial{base, "a", "10.0.0.1\tdb\n"}.results()
	for name, tr := range map[string]trial{
		"a shift":     {block + "10.9.9.9 db\n", "a", newProfile("", "::1", "n", 20).body() + "10.0.0.1\tdb\n"},
		"a long list": {block, "b", newProfile("", "::1", "n", 2000).body()},
	} {
		steps := tr.script().Steps
		appends := slices.IndexFunc(steps, func(s patch.Step) bool { return s.Size > 0 })
		err := eachKill(tr.data, steps[:appends], func(state string) error {
			if unterminated([]byte(state)) {
				return errors.New("the next line would be joined to the last")
			}
			if got := Normalize([]byte(state)); string(got) != tr.data {
				return errors.New("more than free space was added")
			}
			return nil
		})
		if err != nil || appends == 0 {
			t.Errorf("%s, with %d appends: %.300v", name, appends, err)
		}
	}
}

func TestFencesShareTheirSyncs(t *testing.T) {
	data := strings.Repeat(toolBegin+"\n"+BeginPrefix+"a"+BeginSuffix+"\n"+toolEnd+"\n", 1000)
	_, steps := adoption{section: true}.results(data)
	if syncs := len(slices.DeleteFunc(steps, func(s patch.Step) bool { return s.Joined })); syncs == 0 || syncs > 20 {
		t.Errorf("%d syncs for 1,000 fences", syncs)
	}
}
