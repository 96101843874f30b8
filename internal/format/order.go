package format

import (
	"bytes"
	"errors"
	"fmt"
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
				return contradicts(addr, name) && !hasCutAt(p.taken, off+l.Offset(name))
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

// ErrNoRoom is hostsfile.ErrNoRoom.
var ErrNoRoom = errors.New("no room for the block to grow in place")

// shift returns the steps for a block that can neither grow nor move past the rival at the
// given offset. They rewrite the block and the text around it in one write, and so are the only
// steps that move foreign lines. A kill that cut that write short would destroy some of
// those lines, so shift fails unless the write is within one page.
//
//	B old E X  ->  B old E X ...  ->  B new ___ E X
//
// The block takes over the free space in its page.
func (c Change) shift(disk []byte, rival int) (patch.Script, error) {
	pageStart := c.site() / patch.PageSize * patch.PageSize
	pageStop := pageStart + patch.PageSize
	outside := func(f Piece) bool { return f.Start < pageStart || f.Stop > pageStop }
	c.free = slices.DeleteFunc(slices.Clone(c.free), outside)
	least := Size(c.Whole()) + len(" "+c.eol) // with the shortest line of padding

	p := c.newPlanner(disk, patch.PageSize)
	if size := min(least+c.room(), pageStop); size > len(p.Data) {
		p.terminate()
		p.writeFree(len(p.Data), max(size-len(p.Data), minFree))
	}
	if least <= len(p.Data) {
		c.Body = slices.Concat(c.Body, fillLine("", len(p.Data)-least+len(" "+c.eol), c.eol))
		step := patch.Replace(0, p.Data, bytes.Join(c.Whole(), nil))
		if step.Off/patch.PageSize == (step.Off+step.Size-1)/patch.PageSize {
			p.Rely(0, len(p.Data))
			p.Do(step)
			return p.Script, nil
		}
	}
	const advice = "delete that line or move it above the block, or remove the block and set it again"
	return patch.Script{}, fmt.Errorf("%w: it cannot pass %s, which gives one of its names another address; %s", ErrNoRoom, describe(c.data, rival), advice)
}
