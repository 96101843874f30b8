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

func isComment(line string) bool { return strings.HasPrefix(line, "#") }
func isEntry(line string) bool   { return !isComment(line) }

// damages lists ways in which other programs break a block's markers, which leaves
// its entries outside any block.
var damages = map[string]func(content string) string{
	"hostctl deletes each End": func(content string) string {
		return without(content, func(line string) bool { return strings.Contains(strings.ToLower(line), "# end") })
	},
	"comments stripped":   func(content string) string { return without(content, isComment) },
	"comments moved up":   func(content string) string { return without(content, isEntry) + without(content, isComment) },
	"comments moved down": func(content string) string { return without(content, isComment) + without(content, isEntry) },
	"lines sorted in reverse": func(content string) string {
		lines := slices.Sorted(strings.Lines(content))
		slices.Reverse(lines)
		return strings.Join(lines, "")
	},
}

func TestSameNamesAfterDamage(t *testing.T) {
	stale := entries(t, "10.0.0.1 etcd-a api", "10.0.0.2 etcd-b", "10.0.0.3 etcd-c")
	want := entries(t, "10.0.1.1 etcd-a", "10.0.1.2 etcd-b api", "10.0.0.3 etcd-c")
	content := tk.Base + "# a note\n" + tk.Block(owner, stale) + "192.0.2.8 by-hand\n" + tk.Block("other", tk.Entries("other", 2))
	others := func(content string) string {
		return without(tk.Compact(content), func(line string) bool {
			return strings.Contains(line, "etcd-") || line == tk.Begin(owner) || line == tk.End(owner) || line == tk.Mark(owner)
		})
	}
	tk.BothModes(t, func(t *testing.T, inPlace bool) {
		for name, damage := range damages {
			t.Run(name, func(t *testing.T) {
				f := hostsfile.File{Path: tk.Scratch(t, damage(content)), InPlace: inPlace}
				got := addrs(tk.Parse(t, string(predict(t, f, want).After)), "api")
				if nextToMarker := name == "hostctl deletes each End"; slices.Contains(got, stale[0].Addr) == nextToMarker {
					t.Errorf("with no Adopt, api has %v", got)
				}

				f.Adopt = &hostsfile.Adopt{SameNames: true}
				after := string(update(t, f, want).After)
				hosts := tk.Parse(t, after)
				tk.Must(t, onlyAddrs(hosts, want))
				if tk.Lines(hosts.Entries(owner)) != tk.Lines(want) || others(after) != others(damage(content)) {
					t.Errorf("the update made\n%s\nof\n%s", after, damage(content))
				}
			})
		}
	})
}

// rollingUpgrade runs the new etcd-manager alongside two old releases, one for the
// same cluster and one for a second cluster. An old release reads the file in one
// turn and writes it in a later turn. If torn is set, it sometimes reads only the
// start of the file, as happens while another old release is writing.
// rollingUpgrade returns the first failure that it finds after an update by the
// new release.
func rollingUpgrade(t *testing.T, adopt *hostsfile.Adopt, seed int, inPlace, torn bool) error {
	const mainKey, eventsKey = "etcd-manager[etcd]", "etcd-manager[etcd-events]"
	const head = tk.Base + "192.0.2.8 by-hand\n"
	g := newGame(t, seed, inPlace, head)
	others := func(hosts *hostsfile.Hosts) []string {
		return slices.DeleteFunc(pairs(allEntries(hosts)), func(pair string) bool { return strings.HasSuffix(pair, ".main.test") })
	}
	var mine []hostsfile.Entry
	var pending string // what an old release is about to write
	for turn := range g.turns {
		before := g.read()
		if who := g.IntN(5); who >= 2 && pending != "" {
			g.write(pending)
			pending = ""
			continue
		} else if who >= 2 {
			if torn && g.IntN(2) == 0 {
				lines := slices.Collect(strings.Lines(before[len(head):]))
				before = head + strings.Join(lines[:g.IntN(len(lines)+1)], "")
			}
			if pending = oldEtcdManager(before, eventsKey, g.members("events.test", nil)); who == 2 {
				pending = oldEtcdManager(before, mainKey, g.members("main.test", mine))
			}
			continue
		}

		if g.IntN(4) > 0 { // otherwise this is a tick that repeats the same entries
			mine = g.members("main.test", mine)
		}
		result, err := g.adopting(adopt).Update(ctx, mainKey, mine)
		if errors.Is(err, hostsfile.ErrStranded) {
			return fmt.Errorf("%w: %v", errStale, err)
		}
		g.commit(result, err)
		after := g.read()
		hosts := tk.Parse(t, after)
		err = onlyAddrs(hosts, mine)
		switch {
		case err != nil:
			err = fmt.Errorf("%w: %v", errStale, err)
		case !strings.HasPrefix(after, head) || !slices.Equal(others(hosts), others(tk.Parse(t, before))):
			err = errLost
		case tk.Lines(hosts.Entries(mainKey)) != tk.Lines(mine):
			err = errMarker
		case g.commit(g.adopting(adopt).Update(ctx, mainKey, mine)):
			err = errors.New("a second call changed the file")
		}
		if err != nil {
			return fmt.Errorf("seed %d, turn %d: %w after an update made\n%s\nof\n%s", seed, turn, err, after, before)
		}
	}
	return nil
}

// Without Adopt, the new release restores a block that an old release has overwritten.
// It needs the stronger option only after a partial read has lost a marker.
func TestRollingUpgrade(t *testing.T) {
	tk.BothModes(t, func(t *testing.T, inPlace bool) {
		for seed := range 2 * seeds() {
			if seed%3 == 1 {
				tk.Must(t, rollingUpgrade(t, nil, seed, inPlace, false))
			} else {
				tk.Must(t, rollingUpgrade(t, &hostsfile.Adopt{Name: hasSuffix(".main.test")}, seed, inPlace, true))
			}
		}
		wantFault(t, errStale, func(seed int) error { return rollingUpgrade(t, nil, seed, inPlace, true) })
	})
}

// txeh and goodhosts add a name to an existing line with the same address, even
// inside a block. UpdateFunc can keep that name, but Update removes it.
func TestNameAddedInsideABlock(t *testing.T) {
	tk.BothModes(t, func(t *testing.T, inPlace bool) {
		want := entries(t, "192.0.2.5 db")
		f := hostsfile.File{Path: tk.Scratch(t, tk.Base+tk.Begin(owner)+"192.0.2.5        db theirs\n"+tk.End(owner)), InPlace: inPlace}
		result, err := f.UpdateFunc(ctx, owner, func(current []hostsfile.Entry) ([]hostsfile.Entry, error) { return current, nil })
		tk.Must(t, err)
		tk.Must(t, onlyAddrs(tk.Parse(t, string(result.After)), entries(t, "192.0.2.5 db theirs")))

		if got := tk.Compact(string(update(t, f, want).After)); got != tk.Base+tk.Block(owner, want) {
			t.Errorf("Update left %q", got)
		}
	})
}
