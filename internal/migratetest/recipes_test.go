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

	// lookalikes are a person's entries that have one of the tool's names. They must
	// survive until the old release would delete them.
	lookalikes []hostsfile.Entry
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

// addLookalike sometimes appends a person's line that gives name an IPv6 address.
func (tr *trial) addLookalike(name string) {
	if tr.IntN(3) > 0 {
		return
	}
	tr.lookalikes = append(tr.lookalikes, hostsfile.Entry{Addr: netip.IPv6Loopback(), Names: []string{name}})
	tr.write(tr.read() + "::1 " + name + "\n")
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
	got, want := pairs(allEntries(hosts)), slices.Compact(pairs(tr.want, tr.lookalikes, theirs, byHand))
	switch {
	case slices.ContainsFunc(want, func(pair string) bool { return !slices.Contains(got, pair) }):
		return errLost
	case len(slices.Compact(got)) > len(want):
		return errStale
	case damaged(hosts) || !slices.Equal(pairs(hosts.Entries("third")), pairs(theirs)):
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

// ddev removes a name at one address only, so it keeps a person's line that gives
// the name another address.
func TestDdev(t *testing.T) {
	addr := netip.MustParseAddr("127.0.0.1")
	ddev := func(adopt func(name string) *hostsfile.Adopt) move {
		return func(tr *trial, old bool) error {
			name := fmt.Sprint("project", tr.IntN(3), ".ddev.site")
			spec := addr.String() + " " + name
			if !slices.Contains(pairs(tr.want), spec) {
				others := addrs(tk.Parse(tr, tr.read()), name)
				if !old && len(others) == 1 {
					tr.commit(tr.adopting(nameAt(others[0], name)).Delete(ctx, owner, others[0].String()+" "+name))
				}
				return tr.add(old, name, addr)
			}
			tr.addLookalike(name)
			tr.set(name)
			if old {
				tr.write(removeNameAt(tr.read(), addr, name))
				return nil
			}
			return tr.finish(tr.adopting(adopt(name)).Delete(ctx, owner, spec))
		}
	}
	testRecipe(t, ddev(func(name string) *hostsfile.Adopt { return nameAt(addr, name) }),
		control{"no Adopt", errStale, ddev(func(string) *hostsfile.Adopt { return nil })},
		control{"SameNames", errLost, ddev(func(string) *hostsfile.Adopt { return &hostsfile.Adopt{SameNames: true} })})
}

func nameAt(addr netip.Addr, name string) *hostsfile.Adopt {
	return &hostsfile.Adopt{Name: func(a netip.Addr, n string) bool { return a == addr && n == name }}
}

// add gives name the address addr. The old release removes the name's other addresses
// as it does so. The new release must have deleted them already.
func (tr *trial) add(old bool, name string, addr netip.Addr) error {
	list := tr.set(name, addr)
	tr.lookalikes = withoutName(tr.lookalikes, name)
	if old {
		tr.write(moveName(tr.read(), addr, name))
		return nil
	}
	return tr.finish(tr.file.Add(ctx, owner, list))
}

// If another owner's block has the same address, the old ddev adds its name to
// that block. The new ddev cannot delete the name there, and the other owner's
// next update removes it.
func TestOldDdevWritesInAnotherBlock(t *testing.T) {
	tk.BothModes(t, func(t *testing.T, inPlace bool) {
		theirs := entries(t, "127.0.0.1 theirs.test")
		f := tk.File(t, moveName(tk.Base+tk.Block("third", theirs), theirs[0].Addr, "shop.ddev.site"), inPlace)
		f.Adopt = nameAt(theirs[0].Addr, "shop.ddev.site")
		if result, err := f.Delete(ctx, owner, "shop.ddev.site"); err != nil || result.Changed {
			t.Errorf("Delete returned Changed %v and error %v, want no change", result.Changed, err)
		}
		if after := tk.Update(t, f, "third", theirs).After; strings.Contains(string(after), "shop") {
			t.Errorf("the other owner's update left\n%s", after)
		}
	})
}

// kubefwd removes a service's name at every address, and keeps the lines for other
// names. It also builds names from the name of the Kubernetes context, which need
// not be a valid host name.
func TestKubefwd(t *testing.T) {
	kubefwd := func(sameNames, checkNames bool) move {
		return func(tr *trial, old bool) error {
			tr.addLookalike("db")
			name := []string{"db", "web", "db.default", "db.admin@kubernetes"}[tr.IntN(4)]
			tr.set(name)
			tr.lookalikes = withoutName(tr.lookalikes, name)
			if old {
				tr.write(removeName(tr.read(), name))
			} else {
				adopt := hostsfile.Adopt{Name: named(name), SameNames: sameNames}
				result, err := tr.adopting(&adopt).Delete(ctx, owner, name)
				isAbsent := errors.Is(err, hostsfile.ErrInvalid) && hostsfile.CheckName(name) != nil
				if !isAbsent {
					tr.commit(result, err)
				}
			}
			filtered := !old && checkNames && hostsfile.CheckName(name) != nil
			if filtered || tr.IntN(3) == 0 {
				return nil
			}
			tr.fresh++
			return tr.add(old, name, netip.AddrFrom4([4]byte{127, 2, byte(tr.fresh >> 8), byte(tr.fresh)}))
		}
	}
	testRecipe(t, kubefwd(false, true),
		control{"SameNames", errLost, kubefwd(true, true)},
		control{"no CheckName", hostsfile.ErrInvalid, kubefwd(false, false)})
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
				kept := without(removeName(string(text), name), func(line string) bool {
					return slices.Contains([]string{"", crcBegin, crcEnd}, strings.TrimSpace(line))
				})
				lines, err := hostsfile.Format(added)
				return fmt.Appendf(nil, "\n%s\n%s%s%s\n", crcBegin, kept, lines, crcEnd), err
			}))
		}
	}
	testRecipe(t, crc(false), control{"Add", errStale, crc(true)})
}

// etcd-manager changes only its own block, so it keeps a person's lines in the
// cluster's domain, even for the names of members.
func TestEtcdManager(t *testing.T) {
	etcdManager := func(adopt *hostsfile.Adopt, waitForRecords bool) move {
		return func(tr *trial, old bool) error {
			tr.addLookalike("node0.cluster.test")
			if !old && tr.IntN(6) == 0 { // the program has restarted, and has no records yet
				if waitForRecords {
					return nil
				}
				return tr.finish(tr.adopting(adopt).Update(ctx, owner, nil))
			}
			tr.want = tr.members("cluster.test", tr.want)
			if old {
				tr.write(oldEtcdManager(tr.read(), owner, tr.want))
				return nil
			}
			return tr.finish(tr.adopting(adopt).Update(ctx, owner, tr.want))
		}
	}
	testRecipe(t, etcdManager(nil, true),
		control{"SameNames", errLost, etcdManager(&hostsfile.Adopt{SameNames: true}, true)},
		control{"the whole domain", errLost, etcdManager(&hostsfile.Adopt{Name: hasSuffix(".cluster.test")}, true)},
		control{"tick before the first records", errLost, etcdManager(nil, false)})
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

// kops changes one name at a time, and only in its own block.
func TestKops(t *testing.T) {
	kops := func(adopt hostsfile.Adopt) move {
		return func(tr *trial, old bool) error {
			name := fmt.Sprint("node", tr.IntN(4), ".cluster.test")
			tr.addLookalike(name)
			list := tr.set(name, []netip.Addr{tr.newAddr(), tr.newAddr()}[:tr.IntN(3)]...)
			if old {
				tr.write(oldKops(tr.read(), name, list))
				return nil
			}
			return tr.replace(adopt, name, list)
		}
	}
	testRecipe(t, kops(hostsfile.Adopt{}), control{"SameNames", errLost, kops(hostsfile.Adopt{SameNames: true})})
}

// Tailscale changes only its own section, and cannot read a tab after an address.
func TestTailscale(t *testing.T) {
	tailscale := func(sameNames bool, separator string) move {
		return func(tr *trial, old bool) error {
			tr.addLookalike("node0.ts.test")
			tr.want = tr.members("ts.test", tr.want)
			if old {
				tr.write(oldTailscale(tr.read(), tr.want))
				return nil
			}
			adopt := hostsfile.Adopt{Begin: tailscaleBegin, End: tailscaleEnd, SameNames: sameNames}
			return tr.finish(tr.adopting(&adopt).UpdateText(ctx, owner, func([]byte) ([]byte, error) {
				return []byte(strings.ReplaceAll(tailscaleSection(tr.want), " node", separator+"node")), nil
			}))
		}
	}
	testRecipe(t, tailscale(false, " "),
		control{"SameNames", errLost, tailscale(true, " ")},
		control{"tab after the address", errStale, tailscale(false, "\t")})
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
