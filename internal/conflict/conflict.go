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

// A conflict is a name that has a rival: the same name with another address of the
// same family, on a line of another owner. It has only numbers from a syntax.NameSet,
// because every line of a blocklist can have a conflict.
type conflict struct {
	name, rival int32
	first       int32 // the name's first appearance in the family, which orders the conflicts of a line
	is4         bool
}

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

// A List holds the conflicts of a file.
type List struct {
	regions   []format.Region
	names     *syntax.NameSet // those that may have conflicts
	lines     []int32         // the line number of each name
	conflicts []conflict      // those that have not been reported yet, in line order
}

// Find returns the conflicts in data, which has the given regions.
func Find(data []byte, regions []format.Region) *List {
	d := &List{regions: regions, names: sharedNames(data, regions)}
	d.numberLines(data)
	d.conflicts = d.find()
	slices.SortFunc(d.conflicts, func(a, b conflict) int {
		byLine := cmp.Compare(d.lines[a.name], d.lines[b.name])
		return cmp.Or(byLine, cmp.Compare(a.order(), b.order()))
	})
	return d
}

// Next returns a message for the next conflict on line n, or "" if there are no more. It
// must be called for each line in turn. It makes each message only now, because the
// messages for a blocklist can take ten times its size.
func (d *List) Next(n int) string {
	if len(d.conflicts) == 0 || int(d.lines[d.conflicts[0].name]) != n {
		return ""
	}
	c := d.conflicts[0]
	d.conflicts = d.conflicts[1:]
	return d.describe(c)
}

func (c conflict) order() int64 {
	if c.is4 {
		return 2*int64(c.first) + 1
	}
	return 2 * int64(c.first)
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

func (d *List) numberLines(data []byte) {
	d.lines = make([]int32, d.names.Len())
	off := 0
	n := 1
	for i := range d.lines {
		n += bytes.Count(data[off:d.names.Start(i)], []byte("\n"))
		off = d.names.Start(i)
		d.lines[i] = int32(n)
	}
}

// find returns the conflicts, in no useful order.
func (d *List) find() (found []conflict) {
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
				v6 = d.appendClaim(v6, c)
			}
			c.addr = asIPv4(c.addr)
			if c.addr.Is4() {
				v4 = d.appendClaim(v4, c)
			}
		}
		found = d.appendConflicts(found, v4)
		found = d.appendConflicts(found, v6)
	}
	return found
}

// asIPv4 returns 127.0.0.1 if addr is ::1, because glibc gives that answer for IPv4.
// Otherwise it returns addr.
func asIPv4(addr netip.Addr) netip.Addr {
	if addr == netip.IPv6Loopback() {
		return netip.AddrFrom4([4]byte{127, 0, 0, 1})
	}
	return addr
}

// appendClaim appends c to claims, unless it only repeats a name on the same line.
func (d *List) appendClaim(claims []claim, c claim) []claim {
	if len(claims) > 0 && d.lines[claims[len(claims)-1].name] == d.lines[c.name] {
		return claims
	}
	return append(claims, c)
}

// owner returns the owner of name i, or "" if it is outside every block.
func (d *List) owner(i int) string {
	r, _ := slices.BinarySearchFunc(d.regions, d.names.Start(i), func(r format.Region, off int) int {
		return cmp.Compare(r.Stop-1, off)
	})
	return d.regions[r].Owner
}

// appendConflicts appends the conflicts among claims, which are all those to one name
// in one address family.
func (d *List) appendConflicts(found []conflict, claims []claim) []conflict {
	if len(claims) < 2 || agreed(claims) {
		return found
	}
	isStock := syntax.IsStockName(d.names.Name(claims[0].name))
	if isStock && !slices.ContainsFunc(claims, func(c claim) bool { return IsRoutable(c.addr) }) {
		return found
	}
	rivals := rivals(claims)
	for _, c := range claims {
		if i := slices.IndexFunc(rivals, func(r claim) bool { return r.owner != c.owner && r.addr != c.addr }); i >= 0 {
			found = append(found, conflict{int32(c.name), int32(rivals[i].name), int32(claims[0].name), c.addr.Is4()})
		}
	}
	return found
}

func (d *List) describe(c conflict) string {
	name := d.names.Name(int(c.name))
	here := d.names.Addr(int(c.name))
	there := d.names.Addr(int(c.rival))
	reason := ""
	if c.is4 && (here.Is6() || there.Is6()) {
		here = asIPv4(here)
		there = asIPv4(there)
		reason = ", since glibc answers 127.0.0.1 for ::1"
	}
	quoted := syntax.Quote(syntax.NameKey(name))
	return fmt.Sprintf("%s is %s here, but %s on line %d%s", quoted, here.WithZone(""), there.WithZone(""), d.lines[c.rival], reason)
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
