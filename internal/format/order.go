package format

import (
	"bytes"
	"net/netip"
	"slices"

	"github.com/hostsfile/hostsfile/internal/patch"
	"github.com/hostsfile/hostsfile/internal/syntax"
)

// A rival is a foreign line that gives one of the block's names another address in the
// same family. Either name may be disabled, since it can be enabled again. A block never
// moves past a rival, because programs might then connect to the other address.

// site returns the offset at which a rename would put the block, or nowhere if the
// block is new and has no place in the order of lines yet.
func (c Change) site() int {
	home, section := c.seat()
	if home != nowhere {
		return c.own[home].Start
	}
	if section != nowhere {
		return c.adopted[section].start
	}
	return nowhere
}

// betweenRivals returns the offsets of the nearest rivals before and after site. If
// there is none, it returns the start or the end of the file instead.
func (p *planner) betweenRivals(site int) (first, last int) {
	if site == nowhere {
		return 0, len(p.Data)
	}
	earliest := site // the block cannot move any further up than the first free space
	if len(p.free) > 0 {
		earliest = min(site, p.free[0].Start)
	}
	contradicts := contradictions(p.Body)
	for _, r := range Regions(p.Data) {
		isOwn := r.Kind == Block && r.Owner == p.owner
		if isOwn || r.Stop <= earliest {
			continue
		}
		start := max(r.Start, earliest)
		for at, l := range syntax.Lines(p.Data[start:r.Stop]) {
			off := start + at
			isComment := l.Off && r.Kind != Block
			rivalNames := l.Count(func(addr netip.Addr, name []byte) bool {
				return contradicts(addr, name) && !p.isTaken(off+l.Offset(name))
			})
			if isComment || rivalNames == 0 {
				continue
			}
			if off >= site {
				return first, off
			}
			first = off
		}
	}
	return first, len(p.Data)
}

// contradictions returns a picker for the names to which body gives another address in
// the same family.
func contradictions(body []byte) syntax.Picker {
	names := syntax.NamesIn(body, (*syntax.Line).IsEntry)
	mixed := make([]bool, names.Len()) // whether a later copy of the name has another address
	for i := names.Len() - 1; i >= 0; i-- {
		next := names.Next(syntax.SameFamily, i)
		mixed[i] = next != syntax.None && (mixed[next] || names.Addr(next) != names.Addr(i))
	}
	return func(addr netip.Addr, name []byte) bool {
		first := names.First(syntax.SameFamily, addr, name)
		return first != syntax.None && (mixed[first] || names.Addr(first) != addr.Unmap())
	}
}

// isTaken reports whether the byte at off is adopted.
func (p *planner) isTaken(off int) bool {
	i, _ := slices.BinarySearchFunc(p.taken, off, func(c cut, off int) int { return c.stop - 1 - off })
	return i < len(p.taken) && p.taken[i].start <= off
}

// shift returns the steps for a block that can neither grow nor move. They rewrite the
// block and the text after it in one write. This is the only plan that moves foreign lines,
// so a reader or a power cut that interrupts this write can see those lines damaged.
//
//	B old E X ...  ->  B new new E . X
//
// The later free space is gathered after the block, so that the file grows no more than it
// must, and never has to be truncated. If the file is sparse, so is the earlier free space.
func (c Change) shift(disk []byte) (patch.Script, error) {
	if site := c.site(); !tooSparse(disk, 0) {
		c.free = slices.DeleteFunc(slices.Clone(c.free), func(f Piece) bool { return f.Start < site })
	}
	spare := len(disk)
	for _, part := range c.Whole() {
		spare -= len(part)
	}
	if spare > 0 {
		spare = max(spare, minFree)
	}
	parts := c.wholeWith(c.freeLines(spare))
	return patch.Content(bytes.Join(parts, nil)).InPlace(disk)
}
