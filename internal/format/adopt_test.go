package format

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"github.com/hostsfile/hostsfile/internal/format/model"
	"github.com/hostsfile/hostsfile/internal/patch"
	"github.com/hostsfile/hostsfile/internal/syntax"
)

const toolBegin, toolEnd, toolTag = "# <tool>", "# </tool>", "# by tool"

// An adoption is an update by owner a, with some fields of Adopt set.
type adoption struct {
	data, body                    string
	section, tag, name, sameNames bool
}

// newAdoption makes a file in which each byte of input stands for some lines.
func newAdoption(input []byte, shift uint16, flags uint8) adoption {
	begin := func(owner string) string { return BeginPrefix + owner + BeginSuffix + "\n" }
	end := func(owner string) string { return endPrefix + owner + "\n" }
	section := toolBegin + "\n192.0.2.3 in-section.test\n\n# its note\n" + toolEnd + "\n"
	words := []string{
		toolBegin + "\n", " " + toolEnd + " \r\n", section, "192.0.2.4 tagged.test " + toolTag + "\n",
		"192.0.2.5\told-1.test mine.test  OLD-2.test. # note\n", "192.0.2.6 old-3.test\n", "::6 old-4\n",
		"127.0.0.1 localhost old-5.test LocalHost.\n", "192.0.2.7 Gets.test. yours.test had.test#x\r\n", "::7 had.test gets.test\n",
		"192.0.2.9 mine.test\n", "# old-6.test\n", freeText + strings.Repeat(" ", 130) + "\n", begin("a"), end("a"), begin("b"), end("b"),
		begin("a") + "192.0.2.1\thad.test localhost\n" + end("a"), begin("b") + section + "192.0.2.2 old-7.test gets.test\n" + end("b"),
		markPrefix + "a" + BeginSuffix + "\n", filler + " \n", markPrefix + "b" + BeginSuffix + "\n",
	}
	a := adoption{section: flags&1 != 0, tag: flags&2 != 0, name: flags&4 != 0, sameNames: flags&8 != 0}
	if a.data = strings.Repeat("#", int(shift)%diskSector) + "\n"; shift == 0 {
		a.data = syntax.BOM
	}
	for _, b := range input[:min(len(input), 24)] {
		a.data += words[int(b)%len(words)]
	}
	if flags&16 != 0 {
		a.data = strings.TrimSuffix(a.data, "\n")
	}
	if flags>>5 != 0 {
		a.body = "192.0.2.100\tgets.test localhost\n"
	}
	return a
}

// byName picks most names, and localhost too.
func byName(_ netip.Addr, name string) bool {
	return !strings.Contains("mine.test yours.test gets.test. had.test", strings.ToLower(name)) && name[0] != '!'
}

func (a adoption) change(data string) Change {
	var begin, end, tag string
	var pick syntax.Picker
	if a.section {
		begin, end = toolBegin, toolEnd
	}
	if a.tag {
		tag = toolTag
	}
	if a.name {
		pick = func(addr netip.Addr, name []byte) bool {
			return !syntax.IsStockName(name) && byName(addr, string(name))
		}
	}
	c := Survey([]byte(data), "a", "\n").Adopting(begin, end, tag, pick).Change([]byte(a.body), false)
	if a.sameNames {
		return c.WithSameNames()
	}
	return c
}

// outside returns the words and the comment of each line outside every block,
// but for the tool's two markers. With adopt, it leaves out what a picks.
func (a adoption) outside(data string, adopt bool) (kept []string) {
	lines, open := model.Parse(data), -1
	gone := map[int]bool{}
	text := func(l model.Line) string { return strings.TrimSpace(strings.TrimPrefix(l.Text, syntax.BOM)) }
	for i, l := range lines {
		switch {
		case l.Name+l.Marked != "" || l.Owner != "":
			open = -1
		case text(l) == toolBegin:
			open = i
		case text(l) == toolEnd:
			for ; open >= 0 && open < i; open++ {
				gone[open] = a.section
			}
			open = -1
		}
	}
	key := func(name string) string { return strings.ToLower(strings.TrimSuffix(name, ".")) }
	same := map[string]bool{}
	for _, pair := range append(model.Pairs(data, "a"), model.Pairs(a.body, "")...) {
		same[key(strings.Fields(pair)[1])] = a.sameNames
	}
	stranded := a.stranded(data)
	for i, l := range lines {
		if l.Name+l.Marked != "" || l.Owner != "" || slices.Contains([]string{"", filler, toolBegin, toolEnd, freeText}, text(l)) ||
			adopt && (gone[i] || a.tag && strings.HasSuffix(text(l), toolTag)) {
			continue
		}
		entry, comment, _ := strings.Cut(text(l), "#")
		words := strings.Fields(entry)
		left := slices.DeleteFunc(slices.Clone(words), func(word string) bool {
			reclaimed := stranded[l.Off] && key(word) == "gets.test" && !strings.Contains(words[0], ":")
			return adopt && key(word) != "localhost" && (reclaimed || same[key(word)] || a.name && word != words[0] && byName(netip.Addr{}, word))
		})
		if len(left) != 1 {
			kept = append(kept, strings.Join(left, " ")+"#"+comment)
		}
	}
	return kept
}

// stranded returns the offsets of the lines that lose the names in a's body.
func (a adoption) stranded(data string) map[int]bool {
	if a.body == "" {
		return nil
	}
	c := a.change(data)
	return model.Stranded(data, "a", func(orphan model.Line) bool {
		i := slices.IndexFunc(c.own, func(p Piece) bool { return p.Line == orphan.Off })
		return c.isFence(i, nowhere)
	})
}

func (a adoption) results(data string) (afters [2]string, steps []patch.Step) {
	c := a.change(data)
	if c.Done() {
		return [2]string{data, data}, nil
	}
	s, err := c.InPlace([]byte(data))
	if renamed := string(bytes.Join(c.Whole(), nil)); errors.Is(err, ErrNoRoom) && len(renamed) > memoryPage/2 {
		return [2]string{renamed, renamed}, nil
	}
	if err != nil {
		panic(fmt.Sprintf("%v in %q", err, data))
	}
	return [2]string{string(bytes.Join(c.Whole(), nil)), string(s.Data)}, s.Steps
}

func (a adoption) check() error {
	afters, _ := a.results(a.data)
	for _, after := range afters {
		if got, want := a.outside(after, false), a.outside(a.data, true); !slices.Equal(got, want) {
			return fmt.Errorf("outside the blocks are\n%q, want\n%q in\n%q", got, want, after)
		}
		if !slices.Equal(model.Pairs(after, "a"), model.Pairs(a.body, "")) || !slices.Equal(model.Others(after, "a"), model.Others(a.data, "a")) {
			return fmt.Errorf("a block is wrong in %q", after)
		}
		if !a.change(after).Done() {
			return fmt.Errorf("a second call changes %q", after)
		}
	}
	return nil
}

// crashes checks that in every crash state all that is not picked resolves, that
// nothing new does, and that the next update finishes the job.
func (a adoption) crashes(steps []patch.Step, nth int) error {
	pairs := func(lines []string) []string { return model.Pairs(strings.Join(lines, "\n"), "") }
	resolving := func(data string) []string { // a name that is switched off starts with '!'
		return slices.DeleteFunc(model.Pairs(data, ""), func(pair string) bool { return strings.Contains(pair, " !") })
	}
	before, want := resolving(a.data), pairs(a.outside(a.data, true))
	hasName := func(pairs []string) bool { return strings.Contains(strings.ToLower(fmt.Sprint(pairs)), "gets.test") }
	// The old block has the name only in another spelling or family, which the update drops.
	keepsName := a.body != "" && len(a.stranded(a.data)) == 0 && hasName(before)
	survives := func(state string) error {
		got := resolving(state)
		for _, pair := range got {
			if !slices.Contains(before, pair) {
				return fmt.Errorf("nobody wrote %q", pair)
			}
		}
		for _, pair := range want {
			if !slices.Contains(got, pair) {
				return fmt.Errorf("%q does not resolve", pair)
			}
		}
		if keepsName && !hasName(got) && !hasName(model.Pairs(state, "a")) {
			return errors.New("a name went before the block had it")
		}
		if !slices.Equal(model.Others(state, "a"), model.Others(a.data, "a")) {
			return errors.New("another's block changed")
		}
		afters, _ := a.results(state)
		for _, after := range afters {
			if got := resolving(after); !slices.Equal(got, want) {
				return fmt.Errorf("the next update leaves %q, want %q", got, want)
			}
		}
		return nil
	}
	hasRival := model.Contradict(strings.ReplaceAll(a.data, "managed", ""), a.body)
	return eachCrash(a.data, steps, nth, hasRival && shifts(a.change(a.data)), survives)
}

func (a adoption) checkCrashes() error {
	c := a.change(a.data)
	for i, p := range c.own {
		if a.section && p.Kind == Begin && p.Start/diskSector != p.Stop/diskSector {
			return nil // a stated limit: halfway to an End, a fence is no marker
		}
		if c.mustTurn(p) && c.isFence(i, c.home()) && c.runAt(p.Stop).start == p.Stop {
			return nil // a stated limit: once a fence is an End, the entries below it are no run
		}
	}
	if slices.ContainsFunc(c.adopted, func(t cut) bool { return c.endsRun(t.start) }) {
		return nil // a stated limit: once it is white space, a section no longer ends a run
	}
	_, steps := a.results(a.data)
	return a.crashes(steps, 1)
}

func randomAdoption(r *rand.Rand) adoption {
	input := make([]byte, r.IntN(9))
	for i := range input {
		input[i] = byte(r.IntN([]int{3, 22}[min(r.IntN(4), 1)]))
	}
	return newAdoption(input, uint16(min(r.IntN(20), 1)*(diskSector-r.IntN(200))), uint8(r.IntN(256)))
}

func eachAdoption(t *testing.T, n int, check func(adoption) error) {
	r := rand.New(rand.NewPCG(9, 10))
	for range model.Rounds(n, 20*n) {
		a := randomAdoption(r)
		if err := check(a); err != nil {
			t.Fatalf("%v\n%#v", err, a)
		}
	}
}

func fuzzAdoptions(f *testing.F, check func(adoption) error) {
	f.Add([]byte{0, 10, 2, 10, 1, 17, 4, 8}, uint16(400), uint8(0xef))
	f.Add([]byte{0, 14, 10, 1, 18, 7, 3}, uint16(0), uint8(0x17))
	f.Add([]byte{0, 13, 1, 10}, uint16(1), uint8(0x21))         // the owner's Begin keeps two lone lines apart
	f.Add([]byte{0, 14, 10, 13, 10, 1}, uint16(1), uint8(0x01)) // and has entries below it
	f.Add([]byte{19, 10, 2, 8, 11}, uint16(1), uint8(0x21))     // a section ends a run
	f.Add([]byte{13, 3, 8}, uint16(450), uint8(0x22))           // a tagged line in a run crosses a sector boundary
	f.Fuzz(func(t *testing.T, input []byte, shift uint16, flags uint8) {
		a := newAdoption(input, shift, flags)
		if err := check(a); err != nil {
			t.Fatalf("%v\n%#v", err, a)
		}
	})
}

func TestAdoptionMatchesModel(t *testing.T) { eachAdoption(t, 5000, adoption.check) }
func TestAdoptionCrashes(t *testing.T)      { eachAdoption(t, 600, adoption.checkCrashes) }
func FuzzAdopt(f *testing.F)                { fuzzAdoptions(f, adoption.check) }
func FuzzAdoptCrash(f *testing.F)           { fuzzAdoptions(f, adoption.checkCrashes) }

func TestAdoptionCrashesCatchMissingSyncs(t *testing.T) {
	r := rand.New(rand.NewPCG(9, 10))
	for range 2000 {
		a := randomAdoption(r)
		a.body = "" // so that only adoption is at stake
		if _, steps := a.results(a.data); !strings.Contains(a.data, "managed by") && a.crashes(steps, 1000) != nil {
			return
		}
	}
	t.Error("one sync at the end went unnoticed")
}

// The second Begin is a fence, and becomes an End. If the first Begin were still
// there after a crash, the two would capture the line between them.
func TestFenceIsTurnedAfterOrphansAreErased(t *testing.T) {
	for shift := uint16(380); shift < 460; shift += 4 {
		if err := newAdoption([]byte{0, 13, 10, 10, 10, 13, 1}, shift, 1).checkCrashes(); err != nil {
			t.Fatal(err)
		}
	}
}
