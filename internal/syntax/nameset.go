package syntax

import (
	"bytes"
	"hash/maphash"
	"net/netip"
	"slices"
)

// A Likeness says what two names, each with an address, must share to count as the
// same. They must always have the same NameKey.
type Likeness int

const (
	SameName     Likeness = iota // nothing more
	SameSpelling                 // their spelling
	SameFamily                   // the family of their addresses
	SameAddr                     // their addresses, where an IPv4-mapped one equals the plain one
	SamePair                     // both SameSpelling and SameAddr
	SameStart                    // their lines as far as the names, and whether more names follow; see First
	likenesses                   // the number of these constants
)

// None is the number that a search returns if it finds no name.
const None = -1

// A NameSet holds names that are in a text, numbered in the order in which they were
// included. It is not safe for concurrent use.
//
// A map would hold a string and more for each name of a blocklist, which is many times
// the size of the list. A NameSet stores only offsets, so the text must not change. It
// builds a table for a Likeness when that is first searched, and computes a name's key
// again whenever it has to compare it.
type NameSet struct {
	text   []byte
	refs   []ref
	only   func(i int) bool // if not nil, selects the names that a search can find
	tables [likenesses]table

	addrs             addrParser
	wanted, candidate []byte // reused buffers for keys
}

// A ref has the offsets of a name and of its address. They fit, because files are limited in size.
type ref struct{ addr, name uint32 }

// A table is a hash table in which the names of a bucket form a linked list, in ascending order.
type table struct {
	first []int32 // for each bucket, its first name
	next  []int32 // for each name, the next one in its bucket
	tags  []uint8 // for each name, 8 bits of its hash, which rule out most other keys quickly
}

// The seed is random, so that nobody can publish a list whose names all collide.
var seed = maphash.MakeSeed()

// hash is a variable so that a test can make keys collide.
var hash = func(key []byte) uint64 { return maphash.Bytes(seed, key) }

// NewNameSet returns an empty set, for names in text.
func NewNameSet(text []byte) *NameSet { return &NameSet{text: text} }

// NamesIn returns the names of the entries in text for which keep returns true.
func NamesIn(text []byte, keep func(*Line) bool) *NameSet {
	s := NewNameSet(text)
	s.Include(0, len(text), keep)
	return s
}

// BareNames returns the names in text, which has one on each line. They have no addresses,
// so only SameName and SameSpelling apply to them.
func BareNames(text []byte) *NameSet {
	s := &NameSet{text: text, refs: make([]ref, 0, bytes.Count(text, []byte("\n")))}
	off := 0
	for line := range bytes.Lines(text) {
		s.refs = append(s.refs, ref{name: uint32(off)})
		off += len(line)
	}
	return s
}

// Include adds the names of the entries from off to stop for which keep returns true. It
// must not be called after a search.
func (s *NameSet) Include(off, stop int, keep func(*Line) bool) {
	if off == stop { // scanning would allocate
		return
	}
	for at, l := range Lines(s.text[off:stop]) {
		if !keep(l) {
			continue
		}
		if at == 0 { // the other lines are probably kept too, and most have one name
			s.refs = slices.Grow(s.refs, bytes.Count(s.text[off:stop], []byte("\n")))
		}
		for _, name := range l.Names() {
			s.refs = append(s.refs, ref{uint32(off + at + l.Offset(l.Words[0])), uint32(off + at + l.Offset(name))})
		}
	}
}

// Only returns a set with the same names and numbers, in which a search finds only those
// for which keep returns true at the time of the first search.
func (s *NameSet) Only(keep func(i int) bool) *NameSet {
	return &NameSet{text: s.text, refs: s.refs, only: keep}
}

// Len returns the number of names.
func (s *NameSet) Len() int { return len(s.refs) }

// Name returns name i.
func (s *NameSet) Name(i int) []byte {
	name, _ := cutWord(s.text[s.refs[i].name:])
	return name
}

// Addr returns the address of name i. It converts an IPv4-mapped address to plain IPv4.
func (s *NameSet) Addr(i int) netip.Addr {
	word, _ := cutWord(s.text[s.Start(i):])
	return s.addrs.parse(word).Unmap()
}

// Start returns the offset of the address of name i, which identifies its line.
func (s *NameSet) Start(i int) int { return int(s.refs[i].addr) }

// IsLast reports whether name i is the last on its line.
func (s *NameSet) IsLast(i int) bool { return i+1 == s.Len() || s.Start(i+1) != s.Start(i) }

// appendKey appends to key the bytes that are equal for the names that are like name.
func (like Likeness) appendKey(key []byte, addr netip.Addr, name []byte) []byte {
	if like == SameSpelling || like == SamePair || like == SameStart {
		key = append(key, name...)
	} else {
		key = appendNameKey(key, name)
	}
	key = append(key, ' ') // which no name contains
	switch like {
	case SameFamily:
		key = append(key, byte(addr.Unmap().BitLen()))
	case SameAddr, SamePair:
		key, _ = addr.Unmap().AppendBinary(key) // it cannot fail
	}
	return key
}

// key returns like's key for name i, in the memory of buf.
func (s *NameSet) key(buf []byte, like Likeness, i int) []byte {
	switch like {
	case SameName, SameSpelling: // these need no address, so do not parse it
		return like.appendKey(buf[:0], netip.Addr{}, s.Name(i))
	case SameStart:
		stop := int(s.refs[i].name) + len(s.Name(i))
		if !s.IsLast(i) {
			stop += len(" ")
		}
		return like.appendKey(buf[:0], netip.Addr{}, s.text[s.Start(i):stop])
	}
	return like.appendKey(buf[:0], s.Addr(i), s.Name(i))
}

func (t *table) locate(key []byte) (bucket int, tag uint8) {
	h := hash(key)
	return int(uint32(h) % uint32(len(t.first))), uint8(h >> 56)
}

// table returns the table for like, which it builds if necessary.
func (s *NameSet) table(like Likeness) *table {
	t := &s.tables[like]
	if t.first != nil {
		return t
	}
	t.first = slices.Repeat([]int32{None}, s.Len())
	t.next = make([]int32, s.Len())
	t.tags = make([]uint8, s.Len())
	for i := s.Len() - 1; i >= 0; i-- { // backward, since each name goes to the front
		if s.only != nil && !s.only(i) {
			continue
		}
		s.candidate = s.key(s.candidate, like, i)
		bucket, tag := t.locate(s.candidate)
		t.tags[i] = tag
		t.next[i] = t.first[bucket]
		t.first[bucket] = int32(i)
	}
	return t
}

// First returns the number of the first name that is like name, or None.
//
// For SameStart, addr is ignored, and name is the start of a line: from the address to the end
// of a name, with the next byte too if the line has more names.
func (s *NameSet) First(like Likeness, addr netip.Addr, name []byte) int {
	if s.Len() == 0 {
		return None
	}
	t := s.table(like)
	s.wanted = like.appendKey(s.wanted[:0], addr, name)
	bucket, tag := t.locate(s.wanted)
	return s.search(like, t.first[bucket], tag, None)
}

// Next returns the number of the next name that is like name i, or None. A search must be
// able to find name i.
func (s *NameSet) Next(like Likeness, i int) int {
	t := s.table(like)
	return s.search(like, t.next[i], t.tags[i], i)
}

// search follows a bucket's list from name i until it finds the key of the name model or,
// if that is None, the key in s.wanted. It computes keys only if the tags match.
func (s *NameSet) search(like Likeness, i int32, tag uint8, model int) int {
	for t := &s.tables[like]; i != None; i = t.next[i] {
		if t.tags[i] != tag {
			continue
		}
		if model != None {
			s.wanted = s.key(s.wanted, like, model)
		}
		s.candidate = s.key(s.candidate, like, int(i))
		if bytes.Equal(s.candidate, s.wanted) {
			return int(i)
		}
	}
	return None
}

// Has reports whether s has a name that is like name.
func (s *NameSet) Has(like Likeness, addr netip.Addr, name []byte) bool {
	return s.First(like, addr, name) != None
}

// Picker returns a Picker for the names that are like one in s.
func (s *NameSet) Picker(like Likeness) Picker {
	return func(addr netip.Addr, name []byte) bool { return s.Has(like, addr, name) }
}

// IsOn reports whether a word of l after the first matches a name in s. It is a quick
// test, since it parses no address.
func (s *NameSet) IsOn(l *Line) bool {
	has := func(name []byte) bool { return s.Has(SameName, netip.Addr{}, name) }
	return len(l.Words) > 1 && slices.ContainsFunc(l.Words[1:], has)
}

// Replaces reports whether the entries in s replace name at addr, on a line
// outside every block. They do if they have a matching name, with two exceptions.
// A stock name is never replaced. Nor is another spelling at the same address,
// which does not conflict, and which some resolvers treat as a different name.
func (s *NameSet) Replaces(addr netip.Addr, name []byte) bool {
	first := s.First(SameName, addr, name)
	if first == None || IsStockName(name) {
		return false
	}
	// The first match usually has the same spelling, which saves building more tables.
	if bytes.Equal(s.Name(first), name) || s.Has(SameSpelling, addr, name) {
		return true
	}
	return !s.Has(SameAddr, addr, name)
}
