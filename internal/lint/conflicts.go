package lint

import (
	"fmt"
	"hash/maphash"
	"iter"
	"net/netip"
	"slices"

	"github.com/hostsfile/hostsfile/internal/entry"
	"github.com/hostsfile/hostsfile/internal/format"
)

// A Match has the same fields as a hostsfile.Match, and converts to it.
type Match struct {
	Addr  netip.Addr
	Owner string
	Line  int
}

// A File yields each entry of a hosts file with its names, or only the entries
// that are inside blocks.
type File func(blocksOnly bool) iter.Seq2[Match, []string]

// A claim is a name key in one address family.
type claim struct {
	name string
	is4  bool
}

// Conflicts calls report for each line that gives a name a different address than
// another owner does.
func (f File) Conflicts(report func(m Match, message string)) {
	disputed := f.disputed()
	if len(disputed) == 0 {
		return
	}
	var order []claim
	onV6Loopback := map[int]bool{} // by line
	for c, m := range f.claims(false) {
		if _, ok := disputed[claim{c.name, true}]; ok && m.Addr == netip.IPv6Loopback() {
			onV6Loopback[m.Line] = true
		}
		if lines, ok := disputed[c]; ok && (lines == nil || lines[len(lines)-1] != m) {
			if disputed[c] = append(lines, m); lines == nil {
				order = append(order, c)
			}
		}
	}
	for _, c := range order {
		if agreed(disputed[c]) || format.IsStockName(c.name) && !slices.ContainsFunc(disputed[c], isRoutable) {
			continue
		}
		rivals := rivals(disputed[c])
		for _, m := range disputed[c] {
			if i := slices.IndexFunc(rivals, func(r Match) bool { return r.Owner != m.Owner && r.Addr != m.Addr }); i >= 0 {
				message := fmt.Sprintf("%s is %s here, but %s on line %d", entry.Quote(c.name), m.Addr.WithZone(""), rivals[i].Addr.WithZone(""), rivals[i].Line)
				if c.is4 && (onV6Loopback[m.Line] || onV6Loopback[rivals[i].Line]) {
					message += ", since glibc answers 127.0.0.1 for ::1"
				}
				report(m, message)
			}
		}
	}
}

// isRoutable reports whether m's address can lead to another machine. Systems and
// published lists give stock names slightly different local addresses, which is harmless.
func isRoutable(m Match) bool { return m.Addr.IsGlobalUnicast() && m.Addr != debianLocalnet }

var debianLocalnet = netip.MustParseAddr("fe00::") // ip6-localnet; the range is reserved

var loopback4 = netip.AddrFrom4([4]byte{127, 0, 0, 1})

// claims yields each name on each line, either in the blocks or in the whole
// file. A name on ::1 is also yielded with 127.0.0.1, because glibc gives that
// answer for IPv4.
func (f File) claims(blocksOnly bool) iter.Seq2[claim, Match] {
	return func(yield func(claim, Match) bool) {
		for m, names := range f(blocksOnly) {
			m.Addr = m.Addr.Unmap()
			for _, name := range names {
				if !yield(claim{format.NameKey(name), m.Addr.Is4()}, m) ||
					m.Addr == netip.IPv6Loopback() && !yield(claim{format.NameKey(name), true}, Match{loopback4, m.Owner, m.Line}) {
					return
				}
			}
		}
	}
}

// disputed returns a map whose keys are the claims that appear in a block and
// have more than one address in the file. Only those can be conflicts. The
// first pass stores hashes, to save memory if a block is a blocklist.
func (f File) disputed() map[claim][]Match {
	seed, addrs, disputed := maphash.MakeSeed(), map[uint64]uint64{}, map[claim][]Match{}
	for c, m := range f.claims(true) {
		addrs[maphash.Comparable(seed, c)] = maphash.Comparable(seed, m.Addr)
	}
	if len(addrs) == 0 {
		return nil
	}
	for c, m := range f.claims(false) {
		if addr, ok := addrs[maphash.Comparable(seed, c)]; ok && addr != maphash.Comparable(seed, m.Addr) {
			disputed[c] = nil
		}
	}
	return disputed
}

// agreed reports whether every owner in lines gives the same set of addresses.
func agreed(lines []Match) bool {
	pairs, owners, addrs := map[Match]bool{}, map[string]bool{}, map[netip.Addr]bool{}
	for _, m := range lines {
		pairs[Match{Addr: m.Addr, Owner: m.Owner}], owners[m.Owner], addrs[m.Addr] = true, true, true
	}
	return len(pairs) == len(owners)*len(addrs)
}

// rivals returns a subset of lines that has at most two lines for each owner
// and two for each address.
//
// A line is in conflict if it has a rival: a line with a different owner and a
// different address. Searching all lines for one would take quadratic time. In
// the subset, at most four lines share the owner or the address, so the search
// ends within five. The subset still has a rival for every line that had one:
// if a rival is left out, two lines with its owner or with its address were
// kept, and one of those is a rival too.
func rivals(lines []Match) []Match {
	var kept []Match
	pairs, owners, addrs := map[Match]bool{}, map[string]int{}, map[netip.Addr]int{}
	for _, m := range lines {
		if pair := (Match{Addr: m.Addr, Owner: m.Owner}); !pairs[pair] && owners[m.Owner] < 2 && addrs[m.Addr] < 2 {
			kept, pairs[pair] = append(kept, m), true
			owners[m.Owner]++
			addrs[m.Addr]++
		}
	}
	return kept
}
