package format

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/hostsfile/hostsfile/internal/format/model"
	"github.com/hostsfile/hostsfile/internal/patch"
)

// A trial is one update of one file. The lines of body end in LF.
type trial struct{ data, owner, body string }

// newTrial makes a trial of any input, with a body of up to 39 lines.
func newTrial(data []byte, owner, names string, repeat uint8) trial {
	tr := trial{data: model.File(data, owner), owner: owner}
	addrs := []string{"::1", "192.0.2.100", "192.0.2.7", "fe80::1%eth0"}
	for i := range int(repeat) % 40 {
		tr.body += addrs[i%len(addrs)] + "\t" + names + "\n"
		if repeat >= 128 { // text, as from UpdateText
			tr.body += []string{"\n", "#off 192.0.2.66 " + names + "\n", ""}[(i+int(repeat))%3]
		}
	}
	if repeat >= 192 {
		tr.body = strings.ReplaceAll(tr.body, names+"\n", names+" #\n")
	}
	return tr
}

var (
	validOwner = regexp.MustCompile(`^[!-~]([ -~]{0,463}[!-~])?$`)
	validBody  = regexp.MustCompile(`^((#off [\w. -]{1,400}|[\w:.%]+\t[\w.-][\w. -]{0,400})?#?\n)*$`)
)

// valid reports whether the library's own checks would let tr get this far. It leaves
// updates that reclaim stranded names to the tests of adoption.
func (tr trial) valid() bool {
	if model.Reclaims(tr.data, tr.owner, model.Pairs(strings.ReplaceAll(tr.body, "#off ", ""), "")) {
		return false
	}
	return validOwner.MatchString(tr.owner) && validBody.MatchString(tr.body) && !strings.Contains(tr.body, " \n")
}

func (tr trial) isText() bool {
	return strings.Contains(tr.body, "#") || strings.Contains("\n"+tr.body, "\n\n")
}

func (tr trial) change() Change {
	eol := LineEnding([]byte(tr.data), "\n")
	return Survey([]byte(tr.data), tr.owner, eol).Change([]byte(tr.body), tr.isText())
}

// script returns the steps of the update in place. There are none if it is refused.
func (tr trial) script() patch.Script {
	s, err := tr.change().InPlace([]byte(tr.data))
	if errors.Is(err, ErrNoRoom) && tr.hasRival() {
		return patch.NewScript([]byte(tr.data), 0)
	}
	if err != nil {
		panic(fmt.Sprintf("%v in %q", err, tr))
	}
	return s
}

// refused reports whether the block has no room in place.
func (tr trial) refused() bool {
	_, err := tr.change().InPlace([]byte(tr.data))
	return errors.Is(err, ErrNoRoom)
}

// shifts reports whether the update in place has to move foreign lines.
func shifts(c Change) bool {
	_, ok := c.planSteps(c.data)
	return !ok
}

// hasRival reports whether a foreign line after the owner's first marker gives a name in
// the body another address.
func (tr trial) hasRival() bool {
	after := false
	for _, l := range model.Parse(tr.data) {
		after = after || l.Name == tr.owner || l.Marked == tr.owner
		if after && l.Foreign(tr.owner) && model.Contradict(l.Text, tr.body) {
			return true
		}
	}
	return false
}

// results returns the file after the update, by rename and in place.
func (tr trial) results() (renamed, patched string) {
	if tr.change().Done() {
		return tr.data, tr.data
	}
	return string(bytes.Join(tr.change().Whole(), nil)), string(tr.script().Data)
}

// settled checks what must hold after an update in either mode.
func (tr trial) settled(after string) error {
	if got, want := model.Pairs(after, tr.owner), model.Pairs(tr.body, ""); !slices.Equal(got, want) {
		return fmt.Errorf("the block reads back as %q, want %q", got, want)
	}
	if got := string(Normalize(Survey([]byte(after), tr.owner, "\n").Text())); tr.isText() && got != tr.body {
		return fmt.Errorf("the text reads back as %q", got)
	}
	if got, want := model.Others(after, tr.owner), model.Others(tr.data, tr.owner); !slices.Equal(got, want) {
		return fmt.Errorf("the others own %q, want %q", got, want)
	}
	if got, want := model.Pairs(after, ""), model.Pairs(tr.data, ""); !slices.Equal(got, want) {
		return fmt.Errorf("the entries outside blocks are %q, want %q", got, want)
	}
	if !(trial{after, tr.owner, tr.body}).change().Done() {
		return errors.New("a second update changes the file")
	}
	return nil
}

// unharmed checks that each foreign line is a whole line of after, with its old owner. It must
// also be at its old offset, unless a rival has caused a shift.
func (tr trial) unharmed(after string) error {
	err := tr.unmoved(after)
	if err == nil || !tr.hasRival() || !shifts(tr.change()) {
		return err
	}
	rest := model.Parse(after)
	for _, l := range tr.linesToKeep() {
		if !l.Foreign(tr.owner) {
			continue
		}
		i := slices.IndexFunc(rest, func(got model.Line) bool { return got.Text == l.Text && got.Owner == l.Owner })
		if i < 0 {
			return fmt.Errorf("a shift lost line %q of %q", l.Text, l.Owner)
		}
		rest = rest[i+1:]
	}
	return nil
}

// linesToKeep returns the lines of the file, apart from the padding among the owner's stranded entries.
func (tr trial) linesToKeep() []model.Line {
	stranded := model.Stranded(tr.data, tr.owner, func(model.Line) bool { return false })
	return slices.DeleteFunc(model.Parse(tr.data), func(l model.Line) bool {
		return stranded[l.Off] && model.Pairs(strings.TrimPrefix(l.Text, "#off "), "") == nil
	})
}

func (tr trial) unmoved(after string) error {
	now := map[int]model.Line{}
	for _, l := range model.Parse(after) {
		now[l.Off] = l
	}
	for _, l := range tr.linesToKeep() {
		got := now[l.Off]
		added, ok := strings.CutPrefix(got.Text, l.Text)
		if l.Foreign(tr.owner) && (!ok || strings.Trim(added, "\r\n") != "" || got.Owner != l.Owner) {
			return fmt.Errorf("line %q of %q became %q of %q", l.Text, l.Owner, got.Text, got.Owner)
		}
		if l.Junk != "" && l.Owner == "" && !strings.HasPrefix(got.Text, l.Junk) {
			return fmt.Errorf("line %q lost what came before its marker", l.Text)
		}
	}
	return nil
}

func hasLoneMarker(data string) bool {
	return slices.ContainsFunc(model.Parse(data), func(l model.Line) bool { return l.Name+l.Marked != "" && l.Owner == "" })
}

var lineEndings = regexp.MustCompile(`(\r?\n)+`)

func withoutEmptyLines(data string) string { return lineEndings.ReplaceAllString("\n"+data+"\n", "\n") }

func (tr trial) check() error {
	renamed, patched := tr.results()
	body, eol := tr.change().Body, tr.change().eol
	want := model.Rewrite(tr.data, tr.owner, string(body), eol)
	if tr.change().Done() { // then the model may only have tidied up
		markers := func(s string) (names []string) {
			for _, l := range model.Parse(s) {
				if l.Name != "" {
					names = append(names, l.Name)
				}
			}
			return names
		}
		if !slices.Equal(markers(tr.data), markers(want)) {
			return fmt.Errorf("no change, but the model gives %q", want)
		}
	} else if renamed != want && !(hasLoneMarker(tr.data) && withoutEmptyLines(renamed) == withoutEmptyLines(want)) {
		return fmt.Errorf("a rename gives\n%q, the model\n%q", renamed, want)
	}
	if err := tr.settled(renamed); err != nil {
		return fmt.Errorf("rename: %w in %q", err, renamed)
	}
	if err := errors.Join(tr.settled(patched), tr.unharmed(patched)); err != nil && !tr.refused() {
		return fmt.Errorf("in place: %w in %q", err, patched)
	}

	if !slices.ContainsFunc(model.Parse(tr.data), func(l model.Line) bool { return !l.Foreign(tr.owner) }) {
		renamed, _ = trial{renamed, tr.owner, ""}.results()
		_, patched = trial{patched, tr.owner, ""}.results()
		for _, got := range []string{renamed, patched} {
			if got != tr.data && (got != tr.data+eol || strings.HasSuffix(tr.data, "\n")) {
				return fmt.Errorf("adding and removing gives %q", got)
			}
		}
	}
	return nil
}

func randomTrial(r *rand.Rand) trial {
	data := model.RandomInput(r)
	owners := []string{"a", "etcd-events", "x 192.0.2.66 evil.test", "b - do not edit - do not edit!", strings.Repeat("w", 465)}
	names := []string{"x", "old.test", "new.test alias", strings.Repeat("n", 1+r.IntN(60))}
	tr := newTrial(data, owners[r.IntN(len(owners))], names[r.IntN(len(names))], uint8(r.IntN(4)*r.IntN(12)+[]int{0, 0, 160, 200}[r.IntN(4)]))
	if r.IntN(10) == 0 {
		tr.data = strings.TrimSuffix(tr.data, "\n")
	}
	return tr
}

// eachTrial runs check on n seeded trials.
func eachTrial(t *testing.T, n int, check func(trial) error) {
	r := rand.New(rand.NewPCG(1, 2))
	for range model.Rounds(n, 20*n) {
		if tr := randomTrial(r); tr.valid() {
			if err := check(tr); err != nil {
				t.Fatalf("%v\nowner %q, body %q, file %q", err, tr.owner, tr.body, tr.data)
			}
		}
	}
}

func fuzzTrials(f *testing.F, check func(trial) error) {
	for _, data := range model.Seeds {
		f.Add([]byte(data), "etcd-events", "db.test db", uint8(len(data)))
	}
	f.Fuzz(func(t *testing.T, data []byte, owner, names string, repeat uint8) {
		if tr := newTrial(data, owner, names, repeat); tr.valid() {
			if err := check(tr); err != nil {
				t.Fatalf("%v\nfile %q", err, tr.data)
			}
		}
	})
}

func TestUpdateMatchesModel(t *testing.T) { eachTrial(t, 1500, trial.check) }

func FuzzUpdate(f *testing.F) { fuzzTrials(f, trial.check) }
