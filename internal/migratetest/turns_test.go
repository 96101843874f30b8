package migratetest

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/hostsfile/hostsfile"
	tk "github.com/hostsfile/hostsfile/internal/testkit"
)

// releases describes two releases of a tool: a stand-in for the old release, and
// the text and Adopt that the new release uses with UpdateText.
type releases struct {
	old   func(content string, want []hostsfile.Entry) string
	text  func(want []hostsfile.Entry) string
	adopt *hostsfile.Adopt
}

func crcSection(want []hostsfile.Entry) string {
	return crcBegin + "\n" + render("%v %s\n", want) + crcEnd + "\n"
}

var tools = map[string]releases{
	"Tailscale": {oldTailscale, tailscaleSection, &hostsfile.Adopt{Begin: tailscaleBegin, End: tailscaleEnd}},
	"wesher": {
		oldWesher,
		func(want []hostsfile.Entry) string { return render(wesherLine, want) },
		&hostsfile.Adopt{Tag: wesherTag},
	},
	"CRC": {
		oldCRC,
		func(want []hostsfile.Entry) string { return "\n" + crcSection(want) }, // CRC's cleanup deletes the empty line
		&hostsfile.Adopt{Begin: crcBegin, End: crcEnd},
	},
}

var (
	errStale  = errors.New("a stale address")
	errLost   = errors.New("a lost line")
	errMarker = errors.New("a damaged block")
)

// takeTurns lets both releases, a third owner and a person change a file in
// random order, and returns the first failure.
func takeTurns(t *testing.T, tool releases, seed int, inPlace bool) error {
	g := newGame(t, seed, inPlace, tk.Base)
	var mine, theirs []hostsfile.Entry
	byHand := entries(t, tk.Base)
	var notes []string
	for turn := range g.turns {
		before, who := g.read(), []string{"old", "old", "new", "new", "third", "person"}[g.IntN(6)]
		switch who {
		case "old":
			mine = g.members("tool.test", mine)
			g.write(tool.old(before, mine))
		case "new":
			mine = g.members("tool.test", mine)
			text := func([]byte) ([]byte, error) {
				if len(mine) == 0 {
					return nil, nil
				}
				return []byte(tool.text(mine)), nil
			}
			g.commit(g.adopting(tool.adopt).UpdateText(ctx, owner, text))
			if g.commit(g.adopting(tool.adopt).UpdateText(ctx, owner, text)) {
				return fmt.Errorf("seed %d, turn %d: a second call changed the file", seed, turn)
			}
		case "third":
			theirs = g.members("third.test", theirs)
			g.commit(g.file.Update(ctx, "third", theirs))
		case "person":
			line, note := fmt.Sprintf("192.0.2.%d hand%[1]d\n", turn), fmt.Sprintf("# note %d.", turn)
			byHand, notes = append(byHand, entries(t, line)...), append(notes, note)
			g.write(before + line + note + "\n")
		}

		after := g.read()
		hosts := tk.Parse(t, after)
		got, want := pairs(allEntries(hosts)), pairs(mine, theirs, byHand)
		var err error
		switch {
		case slices.ContainsFunc(want, func(pair string) bool { return !slices.Contains(got, pair) }),
			slices.ContainsFunc(notes, func(note string) bool { return !strings.Contains(after, note) }):
			err = errLost
		case len(got) > len(want):
			err = errStale
		case damaged(hosts), !slices.Equal(pairs(hosts.Entries("third")), pairs(theirs)),
			who == "new" && !slices.Equal(pairs(hosts.Entries(owner)), pairs(mine)):
			err = errMarker
		}
		if err != nil {
			return fmt.Errorf("seed %d, turn %d: %w after %s made\n%s\nof\n%s", seed, turn, err, who, after, before)
		}
	}
	return nil
}

func damaged(hosts *hostsfile.Hosts) bool {
	return slices.ContainsFunc(hosts.Problems(), func(p hostsfile.Problem) bool {
		return p.Kind == hostsfile.ProblemOrphanMarker || p.Kind == hostsfile.ProblemDuplicateBlock || p.Kind == hostsfile.ProblemBadLine
	})
}

func TestOldAndNewTakeTurns(t *testing.T) {
	tk.BothModes(t, func(t *testing.T, inPlace bool) {
		for name, tool := range tools {
			t.Run(name, func(t *testing.T) {
				for seed := range seeds() {
					tk.Must(t, takeTurns(t, tool, seed, inPlace))
				}
			})
		}
	})
}

// wantFault checks that play returns fault for at least one seed.
func wantFault(t *testing.T, fault error, play func(seed int) error) {
	t.Helper()
	for seed := 1; seed <= 20; seed++ {
		if errors.Is(play(seed), fault) {
			return
		}
	}
	t.Errorf("no game ended in %v", fault)
}

// These controls show that each part of a recipe is needed, and that takeTurns
// fails when a part is missing.
func TestTurnsCatchHalfRecipes(t *testing.T) {
	tk.BothModes(t, func(t *testing.T, inPlace bool) {
		try := func(name string, fault error, tool releases) {
			t.Run(name, func(t *testing.T) {
				wantFault(t, fault, func(seed int) error { return takeTurns(t, tool, seed, inPlace) })
			})
		}
		for name, tool := range tools {
			try(name+" with no Adopt", errStale, releases{tool.old, tool.text, nil})
			try(name+" with no old marks", errStale, releases{tool.old, tk.Lines, tool.adopt})
		}
		try("CRC with no empty line", errMarker, releases{oldCRC, crcSection, tools["CRC"].adopt})
	})
}

// The old Tailscale must be able to read the new release's lines. Otherwise it
// moves them out of the block.
func TestOldTailscaleReadsTheBlock(t *testing.T) {
	tk.BothModes(t, func(t *testing.T, inPlace bool) {
		f := hostsfile.File{Path: tk.Scratch(t, tk.Base), InPlace: inPlace}
		want := tk.Entries("peer", 50)
		_, err := f.UpdateText(ctx, owner, func([]byte) ([]byte, error) { return []byte(tailscaleSection(want)), nil })
		tk.Must(t, err)
		tk.Want(t, f.Path, oldTailscale(tk.Read(t, f.Path), want))
	})
}

// The old Tailscale turns a block's padding into empty lines that end in CRLF, so
// a sector boundary can fall between the CR and the LF of an empty line.
func TestEmptyLineAcrossSectors(t *testing.T) {
	crlf := strings.NewReplacer("\n", "\r\n").Replace
	head := strings.Repeat("#", 511-len(crlf("\n"+tk.Begin(owner)))) + "\n"
	for name, want := range map[string][]hostsfile.Entry{"removed": nil, "replaced": tk.Entries("new", 1)} {
		t.Run(name, func(t *testing.T) {
			content := head + tk.Begin(owner) + "\n" + tk.Lines(tk.Entries("old", 2)) + tk.End(owner)
			f := hostsfile.File{Path: tk.Scratch(t, crlf(content)), InPlace: true}
			if got := tk.Lines(allEntries(tk.Parse(t, string(update(t, f, want).After)))); got != tk.Lines(want) {
				t.Errorf("the file has %q, want %q", got, tk.Lines(want))
			}
		})
	}
}
