package migratetest

import (
	"errors"
	"fmt"
	"io/fs"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"github.com/hostsfile/hostsfile"
	tk "github.com/hostsfile/hostsfile/internal/testkit"
)

// The tests in this file compare each recipe with a plausible alternative that
// fails on the tool's real code. The alternative is the control: it has to fail
// on the stand-in too.

// A trial is a game that also records which entries the file should have.
type trial struct {
	*game
	want []hostsfile.Entry // the tool's entries

	// stripsComments is set if the tool itself removes comments and markers. Only
	// the entries of other writers are then expected to survive.
	stripsComments bool
}

// A move makes one random change as the tool would, and records the intended
// result in tr.want. It uses the stand-in if old is true, and the library otherwise.
type move func(tr *trial, old bool) error

// set records that name should have exactly the given addresses. It returns one
// entry for each address.
func (tr *trial) set(name string, addrs ...netip.Addr) (list []hostsfile.Entry) {
	for _, addr := range addrs {
		list = append(list, hostsfile.Entry{Addr: addr, Names: []string{name}})
	}
	tr.want = append(withoutName(tr.want, name), list...)
	return list
}

// withoutName returns a copy of list in which no entry has name.
func withoutName(list []hostsfile.Entry, name string) (kept []hostsfile.Entry) {
	for _, e := range list {
		e.Names = slices.DeleteFunc(slices.Clone(e.Names), func(n string) bool { return n == name })
		if len(e.Names) > 0 {
			kept = append(kept, e)
		}
	}
	return kept
}

// finish is like commit, but it returns the library's error instead of ending the test.
func (tr *trial) finish(result hostsfile.Result, err error) error {
	if err == nil {
		tr.commit(result, nil)
	}
	return err
}

// replace uses UpdateFunc to replace the entries of name in the tool's block.
func (tr *trial) replace(adopt hostsfile.Adopt, name string, list []hostsfile.Entry) error {
	return tr.finish(tr.adopting(&adopt).UpdateFunc(ctx, owner, func(current []hostsfile.Entry) ([]hostsfile.Entry, error) {
		return append(withoutName(current, name), list...), nil
	}))
}

// loseLine sometimes deletes a marker, as another program might.
func (tr *trial) loseLine(marker string) {
	if tr.IntN(3) == 0 {
		tr.write(without(tr.read(), func(line string) bool { return strings.TrimSpace(line) == strings.TrimSpace(marker) }))
	}
}

// play lets the tool's old release, its new release, another owner and a person
// change one file in random order. It checks the file after each turn, and returns
// the first failure.
func play(t *testing.T, seed int, inPlace bool, tool move) error {
	tr := &trial{game: newGame(t, seed, inPlace, tk.Base)}
	var theirs []hostsfile.Entry
	byHand := entries(t, tk.Base)
	for turn := range tr.turns {
		before, who := tr.read(), []string{"old", "old", "new", "new", "third", "person"}[tr.IntN(6)]
		var err error
		switch who {
		case "third":
			theirs = tr.members("third.test", theirs)
			tr.commit(tr.adopting(&hostsfile.Adopt{Name: hasSuffix(".third.test")}).Update(ctx, "third", theirs))
		case "person":
			line := fmt.Sprintf("192.0.2.%d hand%[1]d\n", turn)
			byHand = append(byHand, entries(t, line)...)
			tr.write(before + line)
		default:
			err = tool(tr, who == "old")
		}
		if err == nil {
			err = tr.check(theirs, byHand)
		}
		if err != nil {
			return fmt.Errorf("seed %d, turn %d: %w after %s made\n%s\nof\n%s", seed, turn, err, who, tr.read(), before)
		}
	}
	return nil
}

// check compares the file with the entries of the tool, the other owner and the person.
func (tr *trial) check(theirs, byHand []hostsfile.Entry) error {
	hosts := tk.Parse(tr, tr.read())
	got, want := pairs(allEntries(hosts)), pairs(tr.want, theirs, byHand)
	switch {
	case slices.ContainsFunc(want, func(pair string) bool { return !slices.Contains(got, pair) }):
		return errLost
	case len(slices.Compact(got)) > len(want):
		return errStale
	case !tr.stripsComments && (damaged(hosts) || !slices.Equal(pairs(hosts.Entries("third")), pairs(theirs))):
		return errMarker
	}
	return nil
}

// A control is an incorrect recipe, and the failure that it has to cause.
type control struct {
	name  string
	fault error
	move  move
}

// testRecipe checks that recipe never fails, and that each control does.
func testRecipe(t *testing.T, recipe move, controls ...control) {
	tk.BothModes(t, func(t *testing.T, inPlace bool) {
		for seed := range tk.Size(3, 20) {
			tk.Must(t, play(t, seed, inPlace, recipe))
		}
		for _, c := range controls {
			t.Run(c.name, func(t *testing.T) {
				wantFault(t, c.fault, func(seed int) error { return play(t, seed, inPlace, c.move) })
			})
		}
	})
}

func hasSuffix(suffix string) func(netip.Addr, string) bool {
	return func(_ netip.Addr, name string) bool { return strings.HasSuffix(name, suffix) }
}

// ddev adds, moves and removes single names. A project can use any domain, so a
// rule that matches names by their suffix misses some of them.
func TestDdev(t *testing.T) {
	addrs := []netip.Addr{netip.MustParseAddr("127.0.0.1"), netip.MustParseAddr("192.168.99.100")}
	ddev := func(adopt hostsfile.Adopt) move {
		return func(tr *trial, old bool) error {
			name := fmt.Sprint("project", tr.IntN(3), []string{".ddev.site", ".example.com"}[tr.IntN(2)])
			return tr.addOrDelete(old, adopt, name, addrs[tr.IntN(2)])
		}
	}
	testRecipe(t, ddev(hostsfile.Adopt{SameNames: true}),
		control{"suffix rule", errStale, ddev(hostsfile.Adopt{Name: hasSuffix(".ddev.site")})})
}

// addOrDelete either gives name the address addr or removes name, at random.
func (tr *trial) addOrDelete(old bool, adopt hostsfile.Adopt, name string, addr netip.Addr) error {
	if tr.IntN(3) > 0 {
		return tr.add(old, adopt, name, addr)
	}
	tr.set(name)
	if old {
		tr.write(removeName(tr.read(), name))
		return nil
	}
	return tr.finish(tr.adopting(&adopt).Delete(ctx, owner, name))
}

func (tr *trial) add(old bool, adopt hostsfile.Adopt, name string, addr netip.Addr) error {
	list := tr.set(name, addr)
	if old {
		tr.write(moveName(tr.read(), addr, name))
		return nil
	}
	return tr.finish(tr.adopting(&adopt).Add(ctx, owner, list))
}

// If another owner's block has the same address, the old ddev adds its name to
// that block. The new ddev cannot delete the name there, and the other owner's
// next update removes it.
func TestOldDdevWritesInAnotherBlock(t *testing.T) {
	tk.BothModes(t, func(t *testing.T, inPlace bool) {
		theirs := entries(t, "127.0.0.1 theirs.test")
		f := tk.File(t, moveName(tk.Base+tk.Block("third", theirs), theirs[0].Addr, "shop.ddev.site"), inPlace)
		f.Adopt = &hostsfile.Adopt{SameNames: true}
		if result, err := f.Delete(ctx, owner, "shop.ddev.site"); err != nil || result.Changed {
			t.Errorf("Delete returned Changed %v and error %v, want no change", result.Changed, err)
		}
		if after := tk.Update(t, f, "third", theirs).After; strings.Contains(string(after), "shop") {
			t.Errorf("the other owner's update left\n%s", after)
		}
	})
}

func inKubefwdRange(addr netip.Addr, _ string) bool {
	return addr.Is4() && addr.IsLoopback() && addr.Compare(netip.MustParseAddr("127.1.27.0")) >= 0
}

// kubefwd replaces any address that a service's name already has. It also builds
// names from the name of the Kubernetes context, which need not be a valid host name.
func TestKubefwd(t *testing.T) {
	kubefwd := func(sameNames, checkNames bool) move {
		return func(tr *trial, old bool) error {
			adopt := hostsfile.Adopt{Name: inKubefwdRange, SameNames: sameNames}
			name := []string{"db", "web", "db.default", "db.admin@kubernetes"}[tr.IntN(4)]
			valid := hostsfile.CheckName(name) == nil
			tr.fresh++
			addr := netip.AddrFrom4([4]byte{127, 2, byte(tr.fresh >> 8), byte(tr.fresh)})
			switch {
			case !valid && !old && checkNames:
				return nil
			case valid && tr.IntN(4) == 0: // someone has added the name by hand
				tr.write(tr.read() + "10.1.1.1 " + name + "\n")
				return tr.add(old, adopt, name, addr)
			case tr.IntN(10) == 0 && !old: // purge the names of earlier runs
				tr.want = nil
				return tr.finish(tr.adopting(&adopt).Update(ctx, owner, nil))
			}
			return tr.addOrDelete(old, adopt, name, addr)
		}
	}
	testRecipe(t, kubefwd(true, true),
		control{"no SameNames", errStale, kubefwd(false, true)},
		control{"no CheckName", hostsfile.ErrInvalid, kubefwd(true, false)})
}

// The old CRC removes names only between its markers. Add appends its line to the
// block, which is after those markers, so the new release has to use UpdateText.
func TestCRC(t *testing.T) {
	crc := func(useAdd bool) move {
		return func(tr *trial, old bool) error {
			if old {
				tr.want = tr.members("crc.testing", tr.want)
				tr.write(oldCRC(tr.read(), tr.want))
				return nil
			}
			f := tr.adopting(&hostsfile.Adopt{Begin: crcBegin, End: crcEnd})
			name := fmt.Sprint("node", tr.IntN(8), ".crc.testing")
			added := tr.set(name, tr.newAddr())
			if useAdd {
				return tr.finish(f.Add(ctx, owner, added))
			}
			return tr.finish(f.UpdateText(ctx, owner, func(text []byte) ([]byte, error) {
				current := tk.Parse(tr, string(text)).Entries("")
				lines, err := hostsfile.Format(append(withoutName(current, name), added...))
				return fmt.Appendf(nil, "\n%s\n%s%s\n", crcBegin, lines, crcEnd), err
			}))
		}
	}
	testRecipe(t, crc(false), control{"Add", errStale, crc(true)})
}

// Podman gives a container's name one address for each network. SameNames removes
// the addresses that the old release wrote.
func TestPodman(t *testing.T) {
	podman := func(useEdit bool) move {
		return func(tr *trial, old bool) error {
			tr.stripsComments = true
			var edit func(content string) string
			if len(tr.want) > 0 && tr.IntN(2) == 0 {
				addr := tr.want[0].Addr
				tr.want = tr.want[1:]
				edit = func(content string) string { return podmanDisconnect(content, addr) }
			} else {
				added := hostsfile.Entry{Addr: tr.newAddr(), Names: []string{"web"}}
				tr.want = append(tr.want, added)
				edit = func(content string) string { return podmanConnect(content, added.Addr, "web") }
				if !old && !useEdit {
					return tr.finish(tr.adopting(&hostsfile.Adopt{SameNames: true}).UpdateFunc(ctx, owner,
						func(current []hostsfile.Entry) ([]hostsfile.Entry, error) { return append(current, added), nil }))
				}
			}
			if old {
				tr.write(edit(tr.read()))
				return nil
			}
			return tr.finish(tr.file.Edit(ctx, func(data []byte) ([]byte, error) { return []byte(edit(string(data))), nil }))
		}
	}
	testRecipe(t, podman(true), control{"SameNames", errLost, podman(false)})
}

// After the End marker is lost, SameNames finds only the names that the block
// still has. A name that was deleted in the meantime needs Name.
func TestEtcdManager(t *testing.T) {
	etcdManager := func(adopt hostsfile.Adopt, waitForRecords bool) move {
		return func(tr *trial, old bool) error {
			if !old && tr.IntN(6) == 0 { // the program has restarted, and has no records yet
				if waitForRecords {
					return nil
				}
				return tr.finish(tr.adopting(&adopt).Update(ctx, owner, nil))
			}
			tr.want = tr.members("cluster.test", tr.want)
			if old {
				tr.write(oldEtcdManager(tr.read(), owner, tr.want))
				return nil
			}
			tr.loseLine(tk.End(owner))
			return tr.finish(tr.adopting(&adopt).Update(ctx, owner, tr.want))
		}
	}
	adopt := hostsfile.Adopt{SameNames: true, Name: hasSuffix(".cluster.test")}
	testRecipe(t, etcdManager(adopt, true),
		control{"no Name", errStale, etcdManager(hostsfile.Adopt{SameNames: true}, true)},
		control{"tick before the first records", errLost, etcdManager(adopt, false)})
}

// etcd-manager, kops and wesher fail if the file is missing. Without MustExist,
// their new releases would create a file that has no localhost.
func TestMissingFile(t *testing.T) {
	tk.BothModes(t, func(t *testing.T, inPlace bool) {
		f := tk.Missing(t, inPlace)
		f.MustExist = true
		if _, err := f.Update(ctx, owner, tk.One); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("with MustExist, Update returned %v, want fs.ErrNotExist", err)
		}
		f.MustExist = false
		if after := tk.Update(t, f, owner, tk.One).After; strings.Contains(string(after), "localhost") {
			t.Errorf("without MustExist, Update created\n%s", after)
		}
	})
}

// kops changes one name at a time, so its callback has to receive the names that
// were left outside the block when the End marker was lost. Only Name does that.
func TestKops(t *testing.T) {
	kops := func(adopt hostsfile.Adopt) move {
		return func(tr *trial, old bool) error {
			name := fmt.Sprint("node", tr.IntN(4), ".cluster.test")
			list := tr.set(name, []netip.Addr{tr.newAddr(), tr.newAddr()}[:tr.IntN(3)]...)
			if old {
				tr.write(oldKops(tr.read(), name, list))
				return nil
			}
			tr.loseLine(tk.End(owner))
			return tr.replace(adopt, name, list)
		}
	}
	testRecipe(t, kops(hostsfile.Adopt{SameNames: true, Name: hasSuffix(".cluster.test")}),
		control{"no Name", errStale, kops(hostsfile.Adopt{SameNames: true})})
}

// withoutLoneStart removes each Tailscale start marker that has no end marker.
func withoutLoneStart(data []byte) ([]byte, error) {
	lines := slices.Collect(strings.Lines(string(data)))
	closed := false
	for i, line := range slices.Backward(lines) {
		switch strings.TrimSpace(line) {
		case tailscaleEnd:
			closed = true
		case tailscaleBegin:
			if !closed {
				lines[i] = ""
			}
			closed = false
		}
	}
	return []byte(strings.Join(lines, "")), nil
}

// If Tailscale's end marker is lost, Begin and End no longer match its section, so
// the entries need Name. Adopt leaves the start marker in the file, and the old
// release deletes every line after it, so the new release has to remove it.
func TestTailscale(t *testing.T) {
	tailscale := func(adopt hostsfile.Adopt, removeStart bool, separator string) move {
		return func(tr *trial, old bool) error {
			tr.want = tr.members("ts.test", tr.want)
			if old {
				tr.write(oldTailscale(tr.read(), tr.want))
				return nil
			}
			tr.loseLine(tailscaleEnd)
			if removeStart {
				tr.commit(tr.file.Edit(ctx, withoutLoneStart))
			}
			return tr.finish(tr.adopting(&adopt).UpdateText(ctx, owner, func([]byte) ([]byte, error) {
				return []byte(strings.ReplaceAll(tailscaleSection(tr.want), " node", separator+"node")), nil
			}))
		}
	}
	markers := hostsfile.Adopt{Begin: tailscaleBegin, End: tailscaleEnd}
	adopt := markers
	adopt.SameNames, adopt.Name = true, hasSuffix(".ts.test")
	testRecipe(t, tailscale(adopt, true, " "),
		control{"markers only", errStale, tailscale(markers, true, " ")},
		control{"start marker left", errLost, tailscale(adopt, false, " ")},
		control{"tab after the address", errStale, tailscale(adopt, true, "\t")})
}

// wesher's peers choose their own names, and one invalid name fails a whole update.
func TestWesher(t *testing.T) {
	wesher := func(checkNames bool) move {
		return func(tr *trial, old bool) error {
			tr.want = tr.members("mesh.test", tr.want)
			if tr.IntN(3) == 0 {
				tr.set("bjørn", tr.newAddr())
			}
			if old {
				tr.write(oldWesher(tr.read(), tr.want))
				return nil
			}
			if checkNames {
				tr.want = slices.DeleteFunc(tr.want, func(e hostsfile.Entry) bool { return hostsfile.CheckName(e.Names[0]) != nil })
			}
			return tr.finish(tr.adopting(&hostsfile.Adopt{Tag: wesherTag}).UpdateText(ctx, owner, func([]byte) ([]byte, error) {
				return []byte(render(wesherLine, tr.want)), nil
			}))
		}
	}
	testRecipe(t, wesher(true), control{"no CheckName", hostsfile.ErrInvalid, wesher(false)})
}
