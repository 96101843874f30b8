package format

import (
	"bytes"
	"net/netip"
	"slices"

	"github.com/hostsfile/hostsfile/internal/index"
	"github.com/hostsfile/hostsfile/internal/patch"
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
	var names [][]byte
	for _, r := range Regions(p.Data) {
		if r.Kind == Block && r.Owner == p.owner {
			continue
		}
		for off := max(r.Start, earliest); off < r.Stop; off = LineStop(p.Data, off) {
			line := p.Data[off:LineStop(p.Data, off)]
			if r.Kind == Block {
				line = bytes.TrimPrefix(line, []byte(OffMark))
			}
			var addr netip.Addr
			addr, names = ParseLineBytes(line, names)
			isRival := slices.ContainsFunc(names, func(name []byte) bool {
				return contradicts(addr, name) && !p.isTaken(cap(p.Data)-cap(name))
			})
			if isRival && off >= site {
				return first, off
			}
			if isRival {
				first = off
			}
		}
	}
	return first, len(p.Data)
}

// contradictions returns a picker for the names to which body gives another address in
// the same family.
func contradictions(body []byte) picker {
	names := NewNameSet(body)
	for off := 0; off < len(body); off = LineStop(body, off) {
		if bytes.HasPrefix(body[off:], []byte(OffMark)) {
			off += len(OffMark)
		}
		names.Include(off, LineStop(body, off))
	}
	hasSeveral := map[int]bool{} // for the first copy of a name, so that its other copies are searched only once
	return func(addr netip.Addr, name []byte) bool {
		first := names.First(SameFamily, addr, name)
		if first == index.None {
			return false
		}
		addr = addr.Unmap()
		if names.Addr(first).Unmap() != addr {
			return true
		}
		several, known := hasSeveral[first]
		for i := names.Next(SameFamily, first); i != index.None && !several && !known; i = names.Next(SameFamily, i) {
			several = names.Addr(i).Unmap() != addr
			hasSeveral[first] = several
		}
		return several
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
