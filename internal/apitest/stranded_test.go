package apitest

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/hostsfile/hostsfile"
	"github.com/hostsfile/hostsfile/internal/body"
	"github.com/hostsfile/hostsfile/internal/format"
	"github.com/hostsfile/hostsfile/internal/format/model"
	"github.com/hostsfile/hostsfile/internal/patch"
	"github.com/hostsfile/hostsfile/internal/syntax"
	tk "github.com/hostsfile/hostsfile/internal/testkit"
)

// These tests check what happens after another program has deleted a marker.

var (
	endLines   = regexp.MustCompile(`(?m)^# End .*\n`)
	whiteSpace = regexp.MustCompile(`(?m)^ +| +$`)
	emptyLines = regexp.MustCompile(`\n\n+`)
)

func loseEnds(content string) string { return endLines.ReplaceAllString(content, "") }

// trim removes white space and repeated empty lines, as hostctl does.
func trim(content string) string {
	return emptyLines.ReplaceAllString(whiteSpace.ReplaceAllString(content, ""), "\n\n")
}

// stranded returns a file whose block had entries, and has then been through damage.
func stranded(t *testing.T, inPlace bool, entries []hostsfile.Entry, damage func(string) string) hostsfile.File {
	f := tk.File(t, tk.Base, inPlace)
	tk.Update(t, f, "a", entries)
	tk.Write(t, f.Path, damage(tk.Read(t, f.Path)))
	return f
}

func mustCall(t *testing.T, f hostsfile.File, calls ...fileCall) {
	t.Helper()
	for _, call := range calls {
		_, err := call(f)
		tk.Must(t, err)
	}
}

// strandedLines returns the lines that Problems reports as stranded entries of a.
func strandedLines(t *testing.T, f hostsfile.File) (lines []string) {
	content := tk.Read(t, f.Path)
	for _, p := range tk.Parse(t, content).Problems() {
		if p.Kind == hostsfile.ProblemStranded && p.Owner == "a" {
			lines = append(lines, strings.Join(strings.Fields(strings.Split(content, "\n")[p.Line-1]), " "))
		}
	}
	return lines
}

// wantRepaired checks that the file has only its first line, the block and unused space.
func wantRepaired(t *testing.T, f hostsfile.File, lines string) {
	t.Helper()
	content := tk.Read(t, f.Path)
	tk.Same(t, strings.ReplaceAll(tk.Compact(content), "\n\n", "\n"), withBlock(lines))
	outside, _, _ := strings.Cut(content, tk.Begin("a"))
	tk.Same(t, strings.Contains(outside, "#~"), false)
}

func TestCallThatLeavesStrandedEntriesFails(t *testing.T) {
	tk.BothModes(t, func(t *testing.T, inPlace bool) {
		for name, call := range map[string]fileCall{
			"Update": updating(),
			"Remove": func(f hostsfile.File) (hostsfile.Result, error) {
				return hostsfile.Result{}, hostsfile.Remove(f.Path, "a")
			},
			"UpdateFunc": returning(),
			"UpdateText": func(f hostsfile.File) (hostsfile.Result, error) {
				return f.UpdateText(ctx, "a", func([]byte) ([]byte, error) { return nil, nil })
			},
			"Disable":    disabling(),
			"Enable":     enabling(),
			"an address": deleting("192.0.2.1"),
		} {
			t.Run(name, func(t *testing.T) {
				f := stranded(t, inPlace, tk.Specs("192.0.2.1 db"), loseEnds)
				_, err := call(f)
				tk.WantError(t, err, hostsfile.ErrStranded, `line 3, "192.0.2.1\tdb"`)
				tk.Untouched(t, f.Path, func() { _, err = call(f) })
				tk.WantError(t, err, hostsfile.ErrStranded)
				tk.Same(t, strandedLines(t, f), []string{"192.0.2.1 db"})

				mustCall(t, f, updating("192.0.2.99 db"))
				wantRepaired(t, f, "192.0.2.99\tdb\n")
			})
		}
	})
}

func TestRemoveStillRemovesTheBlock(t *testing.T) {
	tk.BothModes(t, func(t *testing.T, inPlace bool) {
		for remedy, do := range map[string]func(hostsfile.File){
			"":                func(f hostsfile.File) { mustCall(t, f, deleting("db")) },
			"192.0.2.1\tdb\n": func(f hostsfile.File) { tk.Write(t, f.Path, strings.Replace(tk.Read(t, f.Path), tk.Mark("a"), "", 1)) },
		} {
			f := stranded(t, inPlace, tk.Specs("192.0.2.1 db"), loseEnds)
			mustCall(t, f, adding(), adding("::1 x"))
			result, err := f.Update(ctx, "a", nil)
			tk.WantError(t, err, hostsfile.ErrStranded)
			tk.Same(t, result.Changed, true)
			tk.Same(t, tk.Parse(t, string(result.After)).Owners(), nil)

			do(f)
			mustCall(t, f, updating())
			tk.WantCompact(t, f.Path, tk.Base+remedy+"\n")
		}
	})
}

func TestLaterCallsStillReclaim(t *testing.T) {
	const x = "::5\tx\n"
	tk.BothModes(t, func(t *testing.T, inPlace bool) {
		for _, c := range []struct {
			stranded string
			call     fileCall
			want     string
		}{
			{"::1\tdb\n", deleting("db"), x},
			{"#off ::1\tdb\n", deleting("db"), x},
			{"::1\tdb\n", disabling("db"), x + "#off ::1\tdb\n"},
			{"#off ::1\tdb\n", disabling("db"), x + "#off ::1\tdb\n"},
			{"#off ::1\tdb\n", enabling("db"), x + "::1\tdb\n"},
			{"#off ::1\tdb\n", adding("::2 db"), x + "::2\tdb\n"},
			{"#off ::1\tdb\n", updating("::2 db"), "::2\tdb\n"},
			{"::1\tdb\n", returning("::2 db"), "::2\tdb\n"},
			{"::1\tdb\n::2\tdb\n", disabling("::1 db"), x + "#off ::1\tdb\n::2\tdb\n"},
			{"#off ::1\tdb\n::2\tdb\n", enabling("::1 db"), x + "::1\tdb\n::2\tdb\n"},
			{"::1\tdb # note\n", disabling("db"), x + "#off ::1\tdb # note\n"},
			{"#off ::1\tdb # note\n", enabling("db"), x + "::1\tdb # note\n"},
			{"::1\tdb # note\n", deleting("db"), x},
		} {
			f := tk.File(t, tk.Base+tk.Begin("a")+c.stranded, inPlace)
			mustCall(t, f, adding("::5 x"), c.call)
			wantRepaired(t, f, c.want)
		}

		f := tk.File(t, tk.Base+tk.Begin("a")+"#off ::1 db www\n", inPlace)
		mustCall(t, f, disabling("db"))
		tk.Same(t, tk.Parse(t, tk.Read(t, f.Path)).Disabled("a"), tk.Specs("::1 db"))
		tk.Same(t, strandedLines(t, f), []string{"#off ::1 www"})

		f = tk.File(t, tk.Base+tk.Begin("a")+"::1 db\n::2 db\n", inPlace)
		mustCall(t, f, deleting("::1 db"))
		tk.Same(t, strandedLines(t, f), []string{"::2 db"})
	})
}

func TestDroppedNameIsReportedUntilItIsGone(t *testing.T) {
	tk.BothModes(t, func(t *testing.T, inPlace bool) {
		f := stranded(t, inPlace, tk.Specs("::1 db", "::2 web"), loseEnds)
		for _, spec := range []string{"::3 db", "::4 db"} {
			mustCall(t, f, updating(spec))
			tk.Same(t, strandedLines(t, f), []string{"::2 web"})
			tk.Write(t, f.Path, trim(tk.Read(t, f.Path)))
		}
		mustCall(t, f, deleting("web"))
		tk.Same(t, tk.Parse(t, tk.Read(t, f.Path)).Problems(), nil)
	})
}

// In each case, a person's line for db is set apart at first, and a call then removes what set it apart.
func TestPersonsLineNeverJoinsStrandedEntries(t *testing.T) {
	const mine = "10.9.9.9 db\n"
	removeB := func(f hostsfile.File) (hostsfile.Result, error) { return f.Update(ctx, "b", nil) }
	byRename := func(f hostsfile.File) (hostsfile.Result, error) {
		return hostsfile.File{Path: f.Path}.Update(ctx, "c", tk.One)
	}
	appendMine := func(f hostsfile.File) (hostsfile.Result, error) { return hostsfile.Result{}, tk.Append(f.Path, mine) }
	stripFree := func(f hostsfile.File) (hostsfile.Result, error) {
		return f.Edit(ctx, func(data []byte) ([]byte, error) { return []byte(tk.Compact(string(data))), nil })
	}
	tk.BothModes(t, func(t *testing.T, inPlace bool) {
		for name, c := range map[string]struct {
			before string
			calls  []fileCall
		}{
			"a former fence":   {tk.Begin("b") + "\n" + mine + blockOf("::1 x\n") + tk.End("b"), []fileCall{updating(), removeB, stripFree}},
			"another's block":  {tk.Begin("a") + "::1 x\n" + tk.BlockB + mine, []fileCall{removeB, byRename}},
			"the own block":    {tk.Mark("a") + "::1 x\n" + blockOf("::2 y\n") + mine, []fileCall{deleting("y"), byRename}},
			"an appended line": {tk.Begin("a") + "::1 x\n::2 y\n", []fileCall{deleting("y"), appendMine}},
		} {
			t.Run(name, func(t *testing.T) {
				f := tk.File(t, tk.Base+c.before, inPlace)
				mustCall(t, f, c.calls...)
				mustCall(t, f, updating("10.0.0.1 db"))
				tk.Same(t, strings.Contains(tk.Read(t, f.Path), mine), true)
			})
		}
	})
}

// The line may be stranded, but it is b's as much as a's, so it is only reported.
func TestLineBetweenTwoOwnersOrphansIsKept(t *testing.T) {
	tk.BothModes(t, func(t *testing.T, inPlace bool) {
		f := tk.File(t, tk.Base+tk.Begin("b")+"10.9.9.9 db\n"+tk.End("a")+tk.End("b"), inPlace)
		mustCall(t, f, updating())
		_, err := f.Update(ctx, "b", nil)
		tk.WantError(t, err, hostsfile.ErrStranded)
		mustCall(t, f, updating("10.0.0.1 db"))
		tk.Same(t, strings.Contains(tk.Read(t, f.Path), tk.Mark("b")+"10.9.9.9 db\n"), true)
	})
}

func TestAddWritesAboveTrimmedPadding(t *testing.T) {
	tk.BothModes(t, func(t *testing.T, inPlace bool) {
		f := stranded(t, true, tk.Specs("::1 db"), trim)
		f.InPlace = inPlace
		mustCall(t, f, adding("::2 web"))
		tk.Write(t, f.Path, loseEnds(tk.Read(t, f.Path)))
		tk.Same(t, strandedLines(t, f), []string{"::1 db", "::2 web"})
	})
}

// The block's padding must not end its stranded entries, wherever the sectors begin.
func TestTrimmedBlockIsReclaimedWhole(t *testing.T) {
	const mine = "\n10.9.9.9 n-7.test\n"
	old, fresh := tk.Entries("n", 60), tk.Entries("n", 60)
	for i := range fresh {
		fresh[i].Addr = netip.AddrFrom4([4]byte{10, 0, 0, byte(i)})
	}
	tk.BothModes(t, func(t *testing.T, inPlace bool) {
		for offset := range model.Rounds(300, 512) {
			f := tk.File(t, strings.Repeat("#", offset)+"\n", true)
			f.DryRun = true
			tk.Write(t, f.Path, trim(loseEnds(string(tk.Update(t, f, "a", old).After))+mine))
			f.InPlace = inPlace
			hosts := tk.Parse(t, string(tk.Update(t, f, "a", fresh).After))
			tk.Same(t, hosts.Entries(""), tk.Specs(mine[1:len(mine)-1]))
		}
	})
}

// A repair is a history in which two owners make calls, some of which crash, while another tool
// damages the file and a person appends to it.
type repair struct {
	*rand.Rand
	t       *testing.T
	file    hostsfile.File // for dry runs
	content string
	addrs   int      // how many have been given out, so that each pair of address and name is unique
	apart   []string // the person's lines that nothing may change

	crashes, reclaimed, reported int
}

func (h *repair) entry(owner string, i int) hostsfile.Entry {
	h.addrs++
	addr := netip.AddrFrom4([4]byte{10, 0, byte(h.addrs >> 8), byte(h.addrs)})
	return hostsfile.Entry{Addr: addr, Names: []string{fmt.Sprint(owner, i, ".test")}}
}

func (h *repair) meddle(owner string) {
	switch h.IntN(8) {
	case 0:
		h.content = loseEnds(h.content)
	case 1:
		h.content = trim(loseEnds(h.content))
	case 2:
		h.content = strings.Replace(h.content, []string{tk.Begin(owner), tk.End(owner)}[h.IntN(2)], "", 1)
	case 3:
		h.content = trim(h.content)
	case 4:
		line := tk.Lines([]hostsfile.Entry{h.entry(owner, h.IntN(8))})
		gap := []string{"\n", "# mine\n"}[h.IntN(2)]
		h.content += gap + line + gap
		h.apart = append(h.apart, line)
	case 5:
		line := tk.Lines([]hostsfile.Entry{h.entry("mine", h.addrs)})
		h.content += line
		h.apart = append(h.apart, line)
	}
	// Deleting two markers can put a line inside a block, which is then the owner's.
	outside := model.Pairs(h.content, "")
	h.apart = slices.DeleteFunc(h.apart, func(line string) bool { return !slices.Contains(outside, model.Pairs(line, "")[0]) })
}

// stale returns the entries that directly follow one of owner's lone Begins or marks, by line number.
func stale(content, owner string) map[int]string {
	offsets := model.Stranded(content, owner, func(model.Line) bool { return true })
	pairs := map[int]string{}
	for i, l := range model.Parse(content) {
		if found := model.Pairs(strings.TrimPrefix(l.Text, "#off "), ""); offsets[l.Off] && found != nil {
			pairs[i+1] = found[0]
		}
	}
	return pairs
}

// crash stops the steps that give owner entries, or disable a name, at some sector of some step.
func (h *repair) crash(owner string, entries []hostsfile.Entry, disable string) {
	data := []byte(h.content)
	layout := format.Survey(data, owner, "\n")
	text := []byte(tk.Lines(entries))
	if disable != "" {
		pick := syntax.BareNames([]byte(disable + "\n")).Picker(syntax.SameName)
		layout = layout.Reclaim(pick)
		text = body.Disable(layout.Text(), pick)
	}
	script, err := layout.Change(text, false).InPlace(data)
	if errors.Is(err, hostsfile.ErrNoRoom) || len(script.Steps) == 0 {
		return
	}
	last := h.IntN(len(script.Steps))
	disk := []byte(h.content)
	for _, s := range script.Steps[:last] {
		disk = s.Apply(disk)
	}
	after := script.Steps[last].Apply(slices.Clone(disk))
	unit := 512
	if slices.IndexFunc(script.Steps, func(s patch.Step) bool { return s.Size > 0 }) == len(script.Steps)-1 {
		unit = 4096 // a plan with only one overwrite may be a shift
	}
	for off := 0; off < len(disk) && len(after) == len(disk); off += unit {
		if h.IntN(2) == 0 {
			copy(after[off:], disk[off:min(off+unit, len(disk))])
		}
	}
	h.content = string(after)
	h.crashes++
}

// call makes a random call, and returns the names that it must have taken from stale entries.
func (h *repair) call(owner string) (mentioned []string, err error) {
	var entries []hostsfile.Entry
	for i := range []int{1, 4, 8, 45}[h.IntN(4)] {
		if h.IntN(5) > 0 {
			entries = append(entries, h.entry(owner, i))
			mentioned = append(mentioned, entries[len(entries)-1].Names[0])
		}
	}
	name := h.entry(owner, h.IntN(8)).Names[0]
	tk.Write(h.t, h.file.Path, h.content)
	h.file.InPlace = h.IntN(3) > 0
	var result hostsfile.Result
	switch kind := h.IntN(9); kind {
	case 0, 1:
		h.crash(owner, entries, []string{"", name}[kind])
		return nil, nil
	case 2, 3:
		result, err = h.file.Update(ctx, owner, entries)
	case 4:
		result, err = h.file.Add(ctx, owner, entries)
	case 5:
		mentioned = nil
		result, err = h.file.Update(ctx, owner, nil)
		if left := len(stale(string(result.After), owner)); (left > 0) != errors.Is(err, hostsfile.ErrStranded) {
			return nil, fmt.Errorf("a removal that leaves %d entries returned %v", left, err)
		}
	default:
		mentioned = []string{name}
		result, err = []namesMethod{h.file.Delete, h.file.Disable, h.file.Enable}[kind-6](ctx, owner, name)
	}
	if errors.Is(err, hostsfile.ErrNoRoom) {
		return nil, nil
	}
	h.content = string(result.After)
	if errors.Is(err, hostsfile.ErrStranded) {
		err = nil
	}
	return mentioned, err
}

// step makes one call, and checks its result.
func (h *repair) step(owner string) error {
	staleOf := map[string]string{}
	for _, o := range []string{"a", "b"} {
		for _, pair := range stale(h.content, o) {
			if addr, _, _ := strings.Cut(pair, " "); strings.Count(h.content, addr+"\t") == 1 { // a crash can leave a second copy
				staleOf[pair] = o
				h.reclaimed++
			}
		}
	}
	mentioned, err := h.call(owner)
	if err != nil {
		return err
	}
	for _, line := range h.apart {
		if !strings.Contains(h.content, "\n"+line) {
			return fmt.Errorf("the person's line %q has changed", line)
		}
	}
	reported := map[int]string{}
	for _, p := range tk.Parse(h.t, h.content).Problems() {
		if p.Kind == hostsfile.ProblemStranded {
			reported[p.Line] = p.Owner
		}
	}
	for i, l := range model.Parse(h.content) {
		pairs := model.Pairs(strings.TrimPrefix(l.Text, "#off "), "")
		if pairs == nil || l.Owner != "" || staleOf[pairs[0]] == "" {
			continue
		}
		h.reclaimed--
		h.reported++
		_, name, _ := strings.Cut(pairs[0], " ")
		if reported[i+1] != staleOf[pairs[0]] || staleOf[pairs[0]] == owner && slices.Contains(mentioned, name) {
			return fmt.Errorf("line %d, %q, is not reported, or should be gone", i+1, l.Text)
		}
	}
	return nil
}

func TestStrandedEntriesAreGoneOrReported(t *testing.T) {
	h := &repair{t: t, file: hostsfile.File{Path: tk.Scratch(t, ""), DryRun: true}}
	for seed := range model.Rounds(60, 2000) {
		h.Rand = rand.New(rand.NewPCG(uint64(seed), 35))
		h.content, h.addrs, h.apart = tk.Base, 0, nil
		for turn := range 30 {
			owners := []string{"a", "b"}[:1+seed%2]
			h.meddle(owners[h.IntN(len(owners))])
			before := h.content
			if err := h.step(owners[h.IntN(len(owners))]); err != nil {
				t.Fatalf("seed %d, turn %d: %v\n%q became\n%q", seed, turn, err, before, h.content)
			}
		}
	}
	t.Logf("%d crashes; stale entries were reclaimed %d times, and reported %d times", h.crashes, h.reclaimed, h.reported)
	if h.crashes == 0 || h.reclaimed == 0 || h.reported == 0 {
		t.Error("the histories are too tame")
	}
}
