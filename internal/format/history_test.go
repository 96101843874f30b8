package format

import (
	"cmp"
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

// A history is a file that several owners change in place, and to which a person appends.
type history struct {
	*rand.Rand
	disk, eol string
	bodies    map[string]string
	names     int // how many there are; the fewer, the more of them are rivals

	updates, shifts, refusals int
	peak, content             int // the largest size of the file, and of its lines other than padding and free space
}

func (h *history) entry() string {
	return fmt.Sprintf("192.0.2.%d\tname-%d.test\n", h.IntN(200), h.IntN(h.names))
}

// nextBody returns body after a random change of the kinds that users make.
func (h *history) nextBody(body string) string {
	lines := slices.Collect(strings.Lines(body))
	switch i := h.IntN(len(lines) + 1); h.IntN(12) {
	case 0:
		return ""
	case 1:
		lines = nil
		for range 1 << h.IntN(6) {
			lines = append(lines, h.entry())
		}
	case 2:
		return strings.ReplaceAll(strings.ReplaceAll(body, syntax.OffMark, ""), "192.", syntax.OffMark+"192.")
	case 3, 4:
		return strings.ReplaceAll(body, syntax.OffMark, "")
	case 5, 6:
		lines = slices.Delete(lines, i, min(i+1, len(lines)))
	default:
		lines = append(lines, h.entry())
	}
	return strings.Join(lines, "")
}

func (h *history) appendLine() { h.disk += strings.ReplaceAll(h.entry(), "\n", h.eol) }

// update gives owner body, and checks the result.
func (h *history) update(owner, body string) error {
	tr := trial{h.disk, owner, body}
	script := tr.script()
	after := string(script.Data)
	h.updates++
	if len(script.Steps) == 0 && tr.refused() {
		h.refusals++
		return nil
	}
	if shifts(tr.change()) {
		h.shifts++
	}
	h.disk = after
	h.bodies[owner] = body
	h.content = max(h.content, len(Normalize(script.Data)))
	h.peak = max(h.peak, script.Peak, len(after))

	renamed, _ := tr.results()
	var errs []error
	if got, want := addressOrder(after), addressOrder(renamed); strings.Contains(tr.data, BeginPrefix+owner) && got != want {
		errs = append(errs, fmt.Errorf("the addresses are in the order\n%s, and after a rename\n%s", got, want))
	}
	truncates := slices.ContainsFunc(script.Steps, func(s patch.Step) bool { return s.Len() == 0 })
	if truncates && body != "" && 2*len(after) > script.Peak && 2*len(after) > len(tr.data) {
		errs = append(errs, errors.New("the file was truncated"))
	}
	if h.peak > maxGrowth*h.content {
		errs = append(errs, fmt.Errorf("the file reached %d bytes for %d of content", h.peak, h.content))
	}
	err := errors.Join(append(errs, tr.settled(after), tr.unharmed(after), checkTidy(after, tr.data, owner))...)
	if err != nil {
		return fmt.Errorf("update %d: %w\n%q became\n%q", h.updates, err, tr, after)
	}
	return nil
}

// maxGrowth is the bound in docs/guarantees.md, as a multiple of the largest content.
const maxGrowth = 4

// addressOrder lists each name's addresses in the order of their first lines, enabled or not.
func addressOrder(data string) string {
	text := strings.NewReplacer("managed", "", syntax.OffMark, "").Replace(data)
	var pairs []string
	for _, pair := range model.Pairs(text, "") {
		if !slices.Contains(pairs, pair) {
			pairs = append(pairs, pair)
		}
	}
	name := func(pair string) string { return pair[strings.IndexByte(pair, ' '):] }
	slices.SortStableFunc(pairs, func(p, q string) int { return cmp.Compare(name(p), name(q)) })
	return strings.Join(pairs, ",")
}

// checkTidy checks that a run of free space has one line for each 500 bytes, and that a run
// of padding has one line in each sector. A shift moves other blocks across the sectors, so
// only owner's padding counts, and only if data differs from before.
func checkTidy(data, before, owner string) error {
	lines := model.Parse(data)
	isBlank := func(l model.Line) bool { return strings.Trim(l.Text, "#~ \r\n") == "" && l.Owner != "" }
	free, size := 0, 0
	for i, l := range lines {
		if !strings.HasPrefix(l.Text, freeText) {
			free, size = 0, 0
		} else if free, size = free+1, size+len(l.Text); l.Owner != "" {
			return fmt.Errorf("a block has a free line at %d", l.Off)
		}
		endsRun := i+1 == len(lines) || !strings.HasPrefix(lines[i+1].Text, freeText)
		if endsRun && free > (size+499)/500 {
			return fmt.Errorf("%d bytes of free space take %d lines, up to %d", size, free, l.Off)
		}
		if l.Owner == owner && data != before && isBlank(l) && isBlank(lines[i-1]) && l.Off/diskSector == lines[i-1].Off/diskSector {
			return fmt.Errorf("a second line of padding starts at %d", l.Off)
		}
	}
	return nil
}

func newHistory(seed int) *history {
	h := &history{Rand: rand.New(rand.NewPCG(uint64(seed), 13)), bodies: map[string]string{}}
	h.eol = []string{"\n", "\r\n"}[seed%2]
	h.names = []int{10, 100, 100000}[seed%3]
	h.disk = "127.0.0.1 localhost" + h.eol
	return h
}

func TestRandomHistories(t *testing.T) {
	worst, updates, shifts, refusals := 0.0, 0, 0, 0
	for seed := range max(model.Rounds(18, 600), 3) {
		h := newHistory(seed)
		owners, appends := 1+h.IntN(6), []int{0, 2, 10, 40}[h.IntN(4)]
		for range 200 {
			if h.IntN(100) < appends {
				h.appendLine()
			}
			owner := fmt.Sprint("owner-", h.IntN(owners))
			if err := h.update(owner, h.nextBody(h.bodies[owner])); err != nil {
				t.Fatalf("seed %d, %v", seed, err)
			}
		}
		worst = max(worst, float64(h.peak)/float64(h.content))
		updates += h.updates
		shifts += h.shifts
		refusals += h.refusals
	}
	t.Logf("of %d updates, %d shifted and %d were refused; a file reached %.2f times its largest content", updates, shifts, refusals, worst)
	if shifts == 0 {
		t.Error("no history had a rival in the way")
	}
}

// Each appended line makes the block move, and keeps the hole from merging with the next.
func TestGrowingBlockLeavesFewHoles(t *testing.T) {
	h, body := newHistory(2), ""
	for range max(model.Rounds(150, 600), 60) {
		body += h.entry()
		if err := h.update("a", body); err != nil {
			t.Fatal(err)
		}
		h.disk += "#\n"
	}
	t.Logf("the file reached %.2f times its largest content", float64(h.peak)/float64(h.content))
}

func TestCrashesInAHistory(t *testing.T) {
	for seed := range max(model.Rounds(3, 30), 1) {
		h := newHistory(seed)
		for range 25 {
			if h.IntN(4) == 0 {
				h.appendLine()
			}
			owner := fmt.Sprint("owner-", h.IntN(3))
			tr := trial{h.disk, owner, h.nextBody(h.bodies[owner])}
			if err := errors.Join(tr.checkCrashes(), h.update(owner, tr.body)); err != nil {
				t.Fatalf("seed %d: %v\n%q", seed, err, tr)
			}
		}
	}
}

func TestOldFreeLinesAreMerged(t *testing.T) {
	litter := strings.Repeat(freeText+strings.Repeat(" ", 15)+"\n", 30)
	if checkTidy(litter, "", "a") == nil {
		t.Fatal("the check accepts 30 short lines")
	}
	_, after := trial{litter + base + litter + base, "a", "::1\tx\n"}.results()
	if err := checkTidy(after, "", "a"); err != nil {
		t.Fatalf("%v in %q", err, after)
	}
}
