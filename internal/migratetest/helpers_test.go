package migratetest

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"github.com/hostsfile/hostsfile"
	tk "github.com/hostsfile/hostsfile/internal/testkit"
)

const owner = "tool"

var ctx = context.Background()

func entries(t *testing.T, specs ...string) []hostsfile.Entry {
	t.Helper()
	list, err := hostsfile.ParseEntries(specs...)
	tk.Must(t, err)
	return list
}

// addrs returns name's addresses in file order. Many resolvers use only the first.
func addrs(hosts *hostsfile.Hosts, name string) (list []netip.Addr) {
	for _, m := range hosts.Lookup(name) {
		list = append(list, m.Addr)
	}
	return list
}

// onlyAddrs returns an error unless each name in want has its wanted address and no other.
func onlyAddrs(hosts *hostsfile.Hosts, want []hostsfile.Entry) error {
	for _, e := range want {
		for _, name := range e.Names {
			if got := addrs(hosts, name); !slices.Equal(got, []netip.Addr{e.Addr}) {
				return fmt.Errorf("%s has %v, want only %v", name, got, e.Addr)
			}
		}
	}
	return nil
}

// update calls Update and returns the result. It checks that the call changes the
// file, that a dry run predicts the change, and that a second call changes nothing.
func update(t *testing.T, f hostsfile.File, want []hostsfile.Entry) hostsfile.Result {
	t.Helper()
	before := tk.Read(t, f.Path)
	predicted := predict(t, f, want)
	tk.Want(t, f.Path, before)

	result, err := f.Update(ctx, owner, want)
	tk.Must(t, err)
	if !result.Changed || !predicted.Changed || f.InPlace && !(result.InPlace && predicted.InPlace) {
		t.Fatalf("Changed is %v and InPlace %v; in a dry run, %v and %v", result.Changed, result.InPlace, predicted.Changed, predicted.InPlace)
	}
	tk.Want(t, f.Path, string(result.After))
	// A dry run cannot foresee every reason to write in place.
	if predicted.InPlace == result.InPlace {
		tk.Want(t, f.Path, string(predicted.After))
	}

	if again, err := f.Update(ctx, owner, want); err != nil || again.Changed {
		t.Fatalf("a second call (%v) made\n%s\nof\n%s", err, again.After, result.After)
	}
	return result
}

// predict returns the result of a dry run of Update.
func predict(t *testing.T, f hostsfile.File, want []hostsfile.Entry) hostsfile.Result {
	t.Helper()
	f.DryRun = true
	result, err := f.Update(ctx, owner, want)
	tk.Must(t, err)
	return result
}

// A game is a seeded series of turns, in each of which one writer changes the file.
type game struct {
	*testing.T
	*rand.Rand
	file  hostsfile.File
	seed  int
	turns int
	fresh int // how many addresses have been given out
}

// newGame starts a game. Syncing a file is slow, so the library writes the file
// only for seed 0. For other seeds it makes dry runs, and commit writes their results.
func newGame(t *testing.T, seed int, inPlace bool, content string) *game {
	g := &game{T: t, Rand: rand.New(rand.NewPCG(uint64(seed), 10)), seed: seed, turns: tk.Size(60, 200)}
	g.file = hostsfile.File{Path: tk.Scratch(t, content), InPlace: inPlace, DryRun: seed > 0}
	if seed == 0 {
		g.turns = tk.Size(12, 200)
	}
	return g
}

func seeds() int { return tk.Size(6, 40) }

func (g *game) read() string         { return tk.Read(g, g.file.Path) }
func (g *game) write(content string) { tk.Write(g, g.file.Path, content) }

// adopting returns the game's File with its Adopt field set to adopt.
func (g *game) adopting(adopt *hostsfile.Adopt) hostsfile.File {
	f := g.file
	f.Adopt = adopt
	return f
}

// commit takes the results of a library call, and reports whether the call changed
// the file. After a dry run, it writes the predicted content.
func (g *game) commit(result hostsfile.Result, err error) bool {
	g.Helper()
	if err != nil {
		g.Fatalf("seed %d: %v, in\n%q", g.seed, err, g.read())
	}
	if g.file.DryRun && result.Changed {
		g.write(string(result.After))
	}
	return result.Changed
}

// newAddr returns an address that the game has not used before.
func (g *game) newAddr() netip.Addr {
	g.fresh++
	return netip.AddrFrom4([4]byte{10, 1, byte(g.fresh >> 8), byte(g.fresh)})
}

// members returns entries for a random set of names in domain, sometimes enough to
// fill several disk sectors. Each name keeps its address from old or has a new one.
func (g *game) members(domain string, old []hostsfile.Entry) (list []hostsfile.Entry) {
	for i := range []int{0, 1, 3, 8, 30}[g.IntN(5)] {
		name := fmt.Sprint("node", i, ".", domain)
		kept := slices.IndexFunc(old, func(e hostsfile.Entry) bool { return e.Names[0] == name })
		switch {
		case g.IntN(5) == 0:
		case kept >= 0 && g.IntN(2) == 0:
			list = append(list, old[kept])
		default:
			list = append(list, hostsfile.Entry{Addr: g.newAddr(), Names: []string{name}})
		}
	}
	return list
}

// pairs returns the string "address name" for each name in list, sorted.
func pairs(list ...[]hostsfile.Entry) (all []string) {
	for _, e := range slices.Concat(list...) {
		for _, name := range e.Names {
			all = append(all, e.Addr.String()+" "+name)
		}
	}
	slices.Sort(all)
	return all
}

// allEntries returns the entries of a file, whoever owns them.
func allEntries(hosts *hostsfile.Hosts) (list []hostsfile.Entry) {
	for m, names := range hosts.All() {
		list = append(list, hostsfile.Entry{Addr: m.Addr, Names: slices.Clone(names)})
	}
	return list
}

// without returns content without the lines for which drop returns true.
func without(content string, drop func(line string) bool) string {
	return strings.Join(slices.DeleteFunc(slices.Collect(strings.Lines(content)), drop), "")
}
