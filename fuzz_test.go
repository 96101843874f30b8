package hostsfile

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"slices"
	"strings"
	"testing"
)

// A trial is one update of one file.
type trial struct {
	data, owner string
	entries     []Entry
}

// newTrial makes a trial of any input. Random bytes would never spell a marker,
// so those from 0x10 to 0x1f stand for whole lines, unless 0x0f comes first.
func newTrial(data []byte, owner, names string, repeat uint8) trial {
	shorter := owner[:len(owner)/2] // what a torn marker could name
	begin := func(o string) string { return "# Begin host entries managed by " + o + " - do not edit\n" }
	end := func(o string) string { return "# End host entries managed by " + o + "\n" }
	words := [16]string{
		begin(owner), end(owner), begin("b"), end("b"), begin(shorter), end(shorter),
		begin(owner) + "192.0.2.1\told.test\n" + end(owner),
		begin(owner) + strings.Repeat("192.0.2.1\told.test older.test\n", 24) + end(owner),
		begin("b") + "192.0.2.2\tb.test\n" + end("b"),
		"192.0.2.9 mine.test\n", "127.0.0.1 localhost\r\n", "\ufeff",
		"# free space kept by hostsfile\n",
		strings.Repeat("# free space kept by hostsfile"+strings.Repeat(" ", 60)+"\n", 5),
		"# " + strings.Repeat("-", 430) + "\n", strings.Repeat(" ", 9),
	}
	var file strings.Builder
	for i := 0; i < len(data) && file.Len() < 4096; i++ {
		if data[i] == 0x0f && i+1 < len(data) {
			i++
			file.WriteByte(data[i])
		} else if data[i]>>4 == 1 {
			file.WriteString(words[data[i]&15])
		} else {
			file.WriteByte(data[i])
		}
	}

	tr := trial{data: file.String(), owner: owner}
	addrs := []string{"::1", "192.0.2.100", "::ffff:192.0.2.7", "fe80::1%eth0"}
	for i := range int(repeat) % 40 {
		e := Entry{Addr: netip.MustParseAddr(addrs[i%len(addrs)]), Names: strings.Split(names[:min(len(names), 600)], "|")}
		tr.entries = append(tr.entries, e)
	}
	return tr
}

func (tr trial) valid() bool {
	return checkOwner(tr.owner) == nil && checkEntries(tr.entries, nil) == nil && checkText([]byte(tr.data)) == nil
}

// propose is what File.Update decides, without a disk.
func (tr trial) propose() *change {
	c, err := File{}.proposeBlock(tr.owner, func(layout) ([]Entry, error) { return tr.entries, nil })([]byte(tr.data))
	if err != nil && !errors.Is(err, ErrEncoding) { // dropping the only lines with LF can lead to that
		panic(err)
	}
	return c
}

// results returns the file after the update, by rename and in place.
func (tr trial) results() (renamed, patched string) {
	c := tr.propose()
	if c == nil {
		return tr.data, tr.data
	}
	return string(c.whole()), string(c.inPlace().data)
}

// settled checks what must hold after an update in either mode.
func (tr trial) settled(after string) error {
	if got, want := modelPairs(after, tr.owner), pairsOf(tr.entries); !slices.Equal(got, want) {
		return fmt.Errorf("the block reads back as %q, want %q", got, want)
	}
	if got, want := modelOthers(after, tr.owner), modelOthers(tr.data, tr.owner); !slices.Equal(got, want) {
		return fmt.Errorf("the others own %q, want %q", got, want)
	}
	if got, want := modelPairs(after, ""), modelPairs(tr.data, ""); !slices.Equal(got, want) {
		return fmt.Errorf("the entries outside blocks are %q, want %q", got, want)
	}
	if (trial{after, tr.owner, tr.entries}).propose() != nil {
		return errors.New("a second update changes the file")
	}
	return nil
}

// unmoved checks that each foreign line is a whole line of after, at its old
// offset and with its old owner.
func (tr trial) unmoved(after string) error {
	now := map[int]modelLine{}
	for _, l := range modelParse(after) {
		now[l.off] = l
	}
	for _, l := range modelParse(tr.data) {
		got := now[l.off]
		added, ok := strings.CutPrefix(got.text, l.text)
		if l.foreign(tr.owner) && (!ok || strings.Trim(added, "\r\n") != "" || got.owner != l.owner) {
			return fmt.Errorf("line %q of %q became %q of %q", l.text, l.owner, got.text, got.owner)
		}
		if l.junk != "" && l.owner == "" && !strings.HasPrefix(got.text, l.junk) {
			return fmt.Errorf("line %q lost what came before its marker", l.text)
		}
	}
	return nil
}

func (tr trial) check() error {
	renamed, patched := tr.results()
	eol := lineEnding([]byte(tr.data))
	body, _ := render(tr.entries, eol)
	for line := range bytes.Lines(body) {
		if len(line) > 511 || len(bytes.Fields(line)) > 10 || bytes.Contains(line, []byte("#")) {
			return fmt.Errorf("rendered line %q", line)
		}
	}

	want := modelRewrite(tr.data, tr.owner, string(body), eol)
	if tr.propose() == nil { // then the model may only have tidied up
		markers := func(s string) (names []string) {
			for _, l := range modelParse(s) {
				if l.name != "" {
					names = append(names, l.name)
				}
			}
			return names
		}
		if !slices.Equal(markers(tr.data), markers(want)) {
			return fmt.Errorf("no change, but the model gives %q", want)
		}
	} else if renamed != want {
		return fmt.Errorf("a rename gives\n%q, the model\n%q", renamed, want)
	}
	if err := tr.settled(renamed); err != nil {
		return fmt.Errorf("rename: %w in %q", err, renamed)
	}
	if err := errors.Join(tr.settled(patched), tr.unmoved(patched)); err != nil {
		return fmt.Errorf("in place: %w in %q", err, patched)
	}

	if !slices.ContainsFunc(modelParse(tr.data), func(l modelLine) bool { return !l.foreign(tr.owner) }) {
		renamed, _ = trial{renamed, tr.owner, nil}.results()
		_, patched = trial{patched, tr.owner, nil}.results()
		for _, got := range []string{renamed, patched} {
			if got != tr.data && (got != tr.data+eol || strings.HasSuffix(tr.data, "\n")) {
				return fmt.Errorf("adding and removing gives %q", got)
			}
		}
	}
	return nil
}

// randomTrial favours files that are dense with markers.
func randomTrial(r *rand.Rand) trial {
	data := bytes.Repeat([]byte("#"), r.IntN(2)*r.IntN(512)) // moves the sector boundaries
	if len(data) > 0 {
		data = append(data, "\r\n"[r.IntN(2):]...)
	}
	for range r.IntN(10) {
		if r.IntN(12) > 0 {
			data = append(data, byte(0x10+r.IntN(16)))
		} else {
			data = append(data, "\x00\n\r #x"[r.IntN(6)])
		}
	}
	if r.IntN(8) == 0 {
		data = append(data, "192.0.2.8 last.test"...)
	}
	owners := []string{"a", "etcd-events", "x 192.0.2.66 evil.test", "b - do not edit - do not edit!", strings.Repeat("w", maxOwner)}
	names := []string{"x", "old.test", "new.test|alias", strings.Repeat("n", 1+r.IntN(60))}
	tr := newTrial(data, owners[r.IntN(len(owners))], names[r.IntN(len(names))], uint8(r.IntN(4)*r.IntN(12)))
	if r.IntN(10) == 0 {
		tr.data = strings.TrimSuffix(tr.data, "\n")
	}
	return tr
}

// eachTrial runs check on n seeded trials.
func eachTrial(t *testing.T, n int, check func(trial) error) {
	r := rand.New(rand.NewPCG(1, 2))
	for range n {
		if tr := randomTrial(r); tr.valid() {
			if err := check(tr); err != nil {
				t.Fatalf("%v\nowner %q, %d entries, file %q", err, tr.owner, len(tr.entries), tr.data)
			}
		}
	}
}

func fuzzTrials(f *testing.F, check func(trial) error) {
	for _, data := range []string{"", "\x1a\x16\x18", "\x12\x19\x11\x13", "\x1e\x17\x1d\x18\x16", "\x1b\x10\x19\x14\x1e\x1c", "x\x00\r\n\x0f\x10", "\x12\x10\x19\x1d\x13"} {
		f.Add([]byte(data), "etcd-events", "db.test|db", uint8(len(data)))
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

// FuzzParse checks Parse against the model, and that an identity callback of
// UpdateFunc keeps every entry of every owner.
func FuzzParse(f *testing.F) {
	fuzzTrials(f, func(tr trial) error {
		hosts, err := Parse([]byte(tr.data))
		if err != nil {
			return err
		}
		for _, p := range hosts.Problems() {
			if p.Line > strings.Count(tr.data, "\n")+1 || strings.ContainsAny(p.Message, "\n\x1b\x00") {
				return fmt.Errorf("problem %+v", p)
			}
		}
		for _, owner := range append(hosts.Owners(), "", tr.owner) {
			if got, want := pairsOf(hosts.Entries(owner)), modelPairs(tr.data, owner); !slices.Equal(got, want) {
				return fmt.Errorf("%q has %q, want %q", owner, got, want)
			}
		}
		tr.entries = survey([]byte(tr.data), tr.owner, "\n").entries()
		renamed, patched := tr.results()
		return errors.Join(checkEntries(tr.entries, vocabulary(tr.entries)), tr.settled(renamed), tr.settled(patched))
	})
}

// FuzzParseEntries checks that whatever is accepted stays text in the file.
func FuzzParseEntries(f *testing.F) {
	for _, spec := range []string{"db db2:192.0.2.5", "db=[::1]", "fe80::1%eth0 a b # c", "2001:db8::5", "a\n::1 b"} {
		f.Add(spec)
	}
	f.Fuzz(func(t *testing.T, spec string) {
		entries, err := ParseEntries(spec)
		if err == nil && len(entries) == 1 {
			err = trial{"127.0.0.1 localhost\n", "a", entries}.check()
		} else if errors.Is(err, ErrInvalid) && !strings.Contains(err.Error(), "\n") {
			return
		}
		if err != nil || len(entries) != 1 {
			t.Fatal(entries, err)
		}
	})
}

// FuzzEdit checks that the steps of an edit in place lead to the wanted bytes.
func FuzzEdit(f *testing.F) {
	f.Add([]byte("abc\n"), []byte("aXYc\n"))
	f.Add([]byte("aXYc\n"), []byte("ac"))
	f.Fuzz(func(t *testing.T, before, after []byte) {
		disk := string(before)
		for _, s := range planEdit(before, after).steps {
			disk = s.applied(disk)
			if len(disk) < min(len(before), len(after)) {
				t.Fatalf("the file shrank to %q on the way", disk)
			}
		}
		if disk != string(after) {
			t.Fatalf("got %q", disk)
		}
	})
}
