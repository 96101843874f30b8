// Package conflict finds the names to which the owners in a file give different addresses.
package conflict

import (
	"bytes"
	"cmp"
	"fmt"
	"net/netip"
	"slices"

	"github.com/hostsfile/hostsfile/internal/format"
	"github.com/hostsfile/hostsfile/internal/syntax"
)

// A claim is one appearance of a name.
type claim struct {
	name int
	stance
}

// A stance is the address that an owner gives to a name.
type stance struct {
	owner string
	addr  netip.Addr
}

// A List holds the conflicts of a file. A name has a conflict if it has a rival: the same
// name with another address of the same family, on a line of another owner. The list has only
// numbers from a NameSet, because every line of a blocklist can have a conflict.
type List struct {
	regions        []format.Region
	names          *syntax.NameSet // those that may have conflicts
	lines          []int32         // the line number of each name
	rival4, rival6 []int32         // each name's rival in each family, or syntax.None
	next           int             // the first name that Report has not passed
}

// Find returns the conflicts in data, which has the given regions.
func Find(data []byte, regions []format.Region) *List {
	d := &List{regions: regions, names: sharedNames(data, regions)}
	d.lines = make([]int32, d.names.Len())
	off := 0
	n := 1
	for i := range d.lines {
		n += bytes.Count(data[off:d.names.Start(i)], []byte("\n"))
		off = d.names.Start(i)
		d.lines[i] = int32(n)
	}
	d.rival4 = slices.Repeat([]int32{syntax.None}, d.names.Len())
	d.rival6 = slices.Clone(d.rival4)
	d.findRivals()
	return d
}

// Report passes a message for each conflict on line n to report. It must be called for each
// line in turn. It makes each message only now, because the messages for a blocklist can take
// ten times its size.
func (d *List) Report(n int, report func(message string)) {
	for ; d.next < len(d.lines) && int(d.lines[d.next]) == n; d.next++ {
		if rival := d.rival6[d.next]; rival != syntax.None {
			report(d.describe(d.next, int(rival), false))
		}
		if rival := d.rival4[d.next]; rival != syntax.None {
			report(d.describe(d.next, int(rival), true))
		}
	}
}

// sharedNames returns a set that has at least the names that two owners share. Of
// the owner with the most text, it has only the lines with a name that another owner
// has. So a blocklist is not indexed unless it has rivals.
func sharedNames(data []byte, regions []format.Region) *syntax.NameSet {
	sizes := map[string]int{}
	largest := ""
	for _, r := range regions {
		sizes[r.Owner] += r.Stop - r.Start
		if sizes[r.Owner] > sizes[largest] {
			largest = r.Owner
		}
	}
	others := syntax.NewNameSet(data)
	for _, r := range regions {
		if r.Owner != largest {
			others.Include(r.Start, r.Stop, (*syntax.Line).IsEnabled)
		}
	}
	shared := syntax.NewNameSet(data)
	for _, r := range regions {
		shared.Include(r.Start, r.Stop, func(l *syntax.Line) bool { return !l.Off && (r.Owner != largest || others.IsOn(l)) })
	}
	return shared
}

func (d *List) findRivals() {
	var v4, v6 []claim
	done := make([]bool, d.names.Len())
	for i := range d.names.Len() {
		if done[i] || d.names.Next(syntax.SameName, i) == syntax.None {
			continue
		}
		v4, v6 = v4[:0], v6[:0]
		for j := i; j != syntax.None; j = d.names.Next(syntax.SameName, j) {
			done[j] = true
			c := claim{j, stance{d.owner(j), d.names.Addr(j)}}
			if c.addr.Is6() {
				v6 = append(v6, c)
			}
			c.addr = asIPv4(c.addr)
			if c.addr.Is4() {
				v4 = append(v4, c)
			}
		}
		d.setRivals(d.rival4, v4)
		d.setRivals(d.rival6, v6)
	}
}

// asIPv4 returns 127.0.0.1 if addr is ::1, because glibc gives that answer for IPv4.
// Otherwise it returns addr.
func asIPv4(addr netip.Addr) netip.Addr {
	if addr == netip.IPv6Loopback() {
		return netip.AddrFrom4([4]byte{127, 0, 0, 1})
	}
	return addr
}

// owner returns the owner of name i, or "" if it is outside every block.
func (d *List) owner(i int) string {
	r, _ := slices.BinarySearchFunc(d.regions, d.names.Start(i), func(r format.Region, off int) int {
		return cmp.Compare(r.Stop-1, off)
	})
	return d.regions[r].Owner
}

// setRivals records in rival the conflicts among claims, which are all those to one name in
// one address family. A name that is repeated on a line counts once.
func (d *List) setRivals(rival []int32, claims []claim) {
	claims = slices.CompactFunc(claims, func(a, b claim) bool { return d.lines[a.name] == d.lines[b.name] })
	if len(claims) < 2 || agreed(claims) {
		return
	}
	isStock := syntax.IsStockName(d.names.Name(claims[0].name))
	if isStock && !slices.ContainsFunc(claims, func(c claim) bool { return IsRoutable(c.addr) }) {
		return
	}
	candidates := rivals(claims)
	for _, c := range claims {
		if i := slices.IndexFunc(candidates, func(r claim) bool { return r.owner != c.owner && r.addr != c.addr }); i >= 0 {
			rival[c.name] = int32(candidates[i].name)
		}
	}
}

func (d *List) describe(name, rival int, is4 bool) string {
	here, there := d.names.Addr(name), d.names.Addr(rival)
	reason := ""
	if is4 && (here.Is6() || there.Is6()) {
		here = asIPv4(here)
		there = asIPv4(there)
		reason = ", since glibc answers 127.0.0.1 for ::1"
	}
	quoted := syntax.Quote(syntax.NameKey(d.names.Name(name)))
	return fmt.Sprintf("%s is %s here, but %s on line %d%s", quoted, here.WithZone(""), there.WithZone(""), d.lines[rival], reason)
}

// IsRoutable reports whether addr can lead to another machine. Systems and
// published lists give stock names slightly different local addresses, which is harmless.
func IsRoutable(addr netip.Addr) bool { return addr.IsGlobalUnicast() && addr != debianLocalnet }

var debianLocalnet = netip.MustParseAddr("fe00::") // ip6-localnet; the range is reserved

// agreed reports whether every owner in claims gives the same set of addresses.
func agreed(claims []claim) bool {
	stances := map[stance]bool{}
	owners := map[string]bool{}
	addrs := map[netip.Addr]bool{}
	for _, c := range claims {
		stances[c.stance] = true
		owners[c.owner] = true
		addrs[c.addr] = true
	}
	return len(stances) == len(owners)*len(addrs)
}

// rivals returns a subset of claims that has at most two for each owner and two for
// each address.
//
// Searching all claims for a rival would take quadratic time. In the subset, at most
// four claims share the owner or the address, so the search ends within five. The
// subset still has a rival for every claim that had one: if a rival is left out, two
// claims with its owner or with its address were kept, and one of those is a rival too.
func rivals(claims []claim) []claim {
	var kept []claim
	stances := map[stance]bool{}
	owners := map[string]int{}
	addrs := map[netip.Addr]int{}
	for _, c := range claims {
		if stances[c.stance] || owners[c.owner] == 2 || addrs[c.addr] == 2 {
			continue
		}
		kept = append(kept, c)
		stances[c.stance] = true
		owners[c.owner]++
		addrs[c.addr]++
	}
	return kept
}
