package hostsfile

import (
	"net/netip"
	"slices"
	"strings"
)

// Hosts is a parsed hosts file. It does not change, and is safe for concurrent use.
type Hosts struct {
	sections []section        // the whole file, in order
	byOwner  map[string][]int // indexes into sections
	owners   []string
}

// A section is a block, an orphan marker or what lies between those. Its lines
// are parsed on demand, so a blocklist takes no more memory than its text.
type section struct {
	kind  pieceKind // 0 for what lies between
	owner string    // of the block or the marker
	line  int
	text  string
}

// A Match is a line that gives a name an address.
type Match struct {
	Addr  netip.Addr
	Owner string // "" outside every block
	Line  int    // from 1
}

// Parse parses the content of a hosts file, and keeps no reference to data. It
// fails only with [ErrEncoding] or [ErrTooLarge]: for a line that makes no
// sense, see [Hosts.Problems].
func Parse(data []byte) (*Hosts, error) {
	if err := checkText(data); err != nil {
		return nil, err
	}
	text := string(data)
	blocks := strings.Count(text, beginPrefix)
	h := &Hosts{sections: make([]section, 0, 2*blocks+1), byOwner: make(map[string][]int, blocks)}
	off, line := 0, 1
	add := func(kind pieceKind, owner string, end int) {
		if end == off {
			return
		}
		if kind == blockPiece && h.byOwner[owner] == nil {
			h.owners = append(h.owners, owner)
		}
		if kind == blockPiece || kind == 0 {
			h.byOwner[owner] = append(h.byOwner[owner], len(h.sections))
		}
		h.sections = append(h.sections, section{kind: kind, owner: owner, line: line, text: text[off:end]})
		off, line = end, line+strings.Count(text[off:end], "\n")
	}
	for p := range pieces(data) {
		if p.kind != freePiece {
			add(0, "", p.line)
			add(p.kind, string(p.owner), p.end)
		}
	}
	add(0, "", len(text))
	return h, nil
}

// entries yields the line number and the entry of each line that parses.
func (s section) entries(yield func(int, Entry) bool) {
	n := s.line
	for line := range strings.Lines(s.text) {
		if e, ok := parseLine(line); ok && !yield(n, e) {
			return
		}
		n++
	}
}

// Owners returns the owners that have a block, in the order of the file.
func (h *Hosts) Owners() []string {
	return slices.Clone(h.owners)
}

// Entries returns a copy of owner's entries, one for each line that parses.
// The owner "" has those outside every block.
func (h *Hosts) Entries(owner string) []Entry {
	var entries []Entry
	for _, i := range h.byOwner[owner] {
		for _, e := range h.sections[i].entries {
			entries = append(entries, e)
		}
	}
	return entries
}

// Lookup returns every line that has name, in the order of the file. It ignores
// case and a trailing dot, which not every resolver does. Each call reads all
// the lines.
func (h *Hosts) Lookup(name string) []Match {
	name = nameKey(name)
	var matches []Match
	for _, s := range h.sections {
		for line, e := range s.entries {
			if e.has(name) {
				matches = append(matches, Match{Addr: e.Addr, Owner: s.owner, Line: line})
			}
		}
	}
	return matches
}

func (e Entry) has(key string) bool {
	return slices.ContainsFunc(e.Names, func(name string) bool { return nameKey(name) == key })
}

func nameKey(name string) string { return strings.ToLower(strings.TrimSuffix(name, ".")) }
