package apitest

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/hostsfile/hostsfile"
	tk "github.com/hostsfile/hostsfile/internal/testkit"
)

// A pair is one name with one address.
type pair struct{ Addr, Name string }

func (p pair) key() string { return strings.ToLower(strings.TrimSuffix(p.Name, ".")) }

// rivals reports whether p and q are the same name in the same address family.
func (p pair) rivals(q pair) bool {
	return p.key() == q.key() && strings.Contains(p.Addr, ":") == strings.Contains(q.Addr, ":")
}

type pairSet map[pair]bool

func pairsIn(entries []hostsfile.Entry) pairSet {
	set := pairSet{}
	for _, e := range entries {
		for _, name := range e.Names {
			set[pair{e.Addr.String(), name}] = true
		}
	}
	return set
}

// take removes and returns the pairs that one of selectors matches. An empty field of
// a selector matches anything.
func (s pairSet) take(selectors []pair) pairSet {
	taken := pairSet{}
	for p := range s {
		for _, selector := range selectors {
			addrMatches := selector.Addr == "" || selector.Addr == p.Addr
			nameMatches := selector.Name == "" || selector.key() == p.key()
			if addrMatches && nameMatches {
				taken[p] = true
				delete(s, p)
			}
		}
	}
	return taken
}

// A blockModel is the enabled and the disabled pairs of a block.
type blockModel struct{ on, off pairSet }

func (m blockModel) add(added pairSet) {
	kept := pairSet{}
	for p := range added {
		maps.Copy(kept, m.on.take([]pair{p}))
	}
	for p := range added {
		maps.DeleteFunc(m.on, func(q pair, _ bool) bool { return p.rivals(q) })
		maps.DeleteFunc(m.off, func(q pair, _ bool) bool { return p.rivals(q) })
	}
	maps.Copy(m.on, kept)
	maps.Copy(m.on, added)
}

// The model gains a name only when a call gives it as a name. So a comment that
// became an entry, a disabled entry or a marker would make the file differ from it.
func TestNamesMatchModel(t *testing.T) {
	addrs := []string{"192.0.2.1", "192.0.2.2", "192.0.2.3", "2001:db8::1", "2001:db8::2"}
	names := []string{"a", "A", "a.", "b", "c", "d", "e", "f", strings.Repeat("g", 200), strings.Repeat("h", 200), strings.Repeat("i", 200)}
	traps := []string{"#off 203.0.113.66 bank.test #", "# 203.0.113.66 bank.test", tk.End("a"), tk.Begin("b"), "# free space kept by hostsfile"}
	const fixed = "# note 1\n192.0.2.9  keep # why\n#off 192.0.2.9 resting\n# note 2\n"
	fixedLines := regexp.MustCompile(`(?m)^# note.*|^.*192\.0\.2\.9.*`).FindAllString

	tk.BothModes(t, func(t *testing.T, inPlace bool) {
		r := rand.New(rand.NewPCG(1, 2))
		one := func(from []string) string { return from[r.IntN(len(from))] }
		selectors := func() (pairs []pair, args []string) {
			for range 1 + r.IntN(3) {
				p := []pair{{Name: one(names)}, {one(addrs), one(names)}, {one(addrs), one(names)}, {Addr: one(addrs)}}[r.IntN(4)]
				pairs = append(pairs, p)
				args = append(args, strings.TrimSpace(p.Addr+" "+p.Name))
			}
			return pairs, args
		}
		f := tk.File(t, "::9 a\n"+blockOf(fixed)+tk.BlockB, inPlace)
		model := blockModel{on: pairSet{{"192.0.2.9", "keep"}: true}, off: pairSet{{"192.0.2.9", "resting"}: true}}

		for range tk.Size(300, 5000) {
			var call func() (hostsfile.Result, error)
			switch pairs, args := selectors(); r.IntN(8) {
			case 0, 1:
				var entries []hostsfile.Entry
				for range 1 + r.IntN(3) {
					e := hostsfile.Entry{Addr: netip.MustParseAddr(one(addrs))}
					for range 1 + r.IntN(1+r.IntN(4)*r.IntN(5)) {
						e.Names = append(e.Names, one(names))
					}
					entries = append(entries, e)
				}
				call = func() (hostsfile.Result, error) { return f.Add(ctx, "a", entries) }
				model.add(pairsIn(entries))
			case 2, 3: // a full line, whose comment has to be cut if the line grows
				spec := one(addrs) + " " + one(names[:8]) + " " + one(names[:8])
				line := fmt.Sprintf("%s %s", spec, strings.TrimSpace(one(traps)))
				if strings.HasSuffix(line, "#") {
					line += strings.Repeat("x", 509-len(line)-r.IntN(4))
				}
				call = func() (hostsfile.Result, error) {
					return f.UpdateText(ctx, "a", func(text []byte) ([]byte, error) {
						if !strings.HasSuffix(string(text), "\n"+line+"\n") {
							text = append(text, line+"\n"...)
						}
						return text, nil
					})
				}
				maps.Copy(model.on, pairsIn(tk.Specs(spec)))
			case 4:
				call = func() (hostsfile.Result, error) { return f.Delete(ctx, "a", args...) }
				model.on.take(pairs)
				model.off.take(pairs)
			case 5:
				call = func() (hostsfile.Result, error) { return f.Disable(ctx, "a", args...) }
				maps.Copy(model.off, model.on.take(pairs))
			case 6:
				call = func() (hostsfile.Result, error) { return f.Enable(ctx, "a", args...) }
				maps.Copy(model.on, model.off.take(pairs))
			case 7: // disabling and then enabling restores the lookups
				mustChange(t, f.Enable, args)
				maps.Copy(model.on, model.off.take(pairs))
				before := lookups(t, f, names)
				mustChange(t, f.Disable, args)
				mustChange(t, f.Enable, args)
				tk.Same(t, lookups(t, f, names), before)
				call = func() (hostsfile.Result, error) { return f.Enable(ctx, "a", args...) }
			}

			_, err := call()
			tk.Must(t, err)
			content := tk.Compact(tk.Read(t, f.Path))
			hosts := tk.Parse(t, content)
			tk.Same(t, pairsIn(hosts.Entries("a")), model.on)
			tk.Same(t, pairsIn(hosts.Disabled("a")), model.off)
			tk.Same(t, tk.Lines(append(hosts.Entries(""), hosts.Entries("b")...)), "::9\ta\n192.0.2.2\tb.test\n")
			tk.Same(t, fixedLines(content, -1), fixedLines(fixed, -1))
			if again, err := call(); err != nil || again.Changed {
				t.Fatalf("repeating the call: %v\n%q became\n%q", err, again.Before, again.After)
			}
		}
	})
}

func mustChange(t *testing.T, method namesMethod, args []string) {
	t.Helper()
	_, err := method(ctx, "a", args...)
	tk.Must(t, err)
}

// lookups returns the addresses of each name, in the order in which a resolver finds them.
func lookups(t *testing.T, f hostsfile.File, names []string) map[string][]netip.Addr {
	hosts := tk.Parse(t, tk.Read(t, f.Path))
	addrs := map[string][]netip.Addr{}
	for _, name := range names {
		for _, m := range hosts.Lookup(name) {
			if m.Owner == "a" && !slices.Contains(addrs[name], m.Addr) {
				addrs[name] = append(addrs[name], m.Addr)
			}
		}
	}
	return addrs
}
