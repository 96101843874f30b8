package hostsfile

import (
	"net/netip"
	"slices"
	"strings"
)

// Hosts is a parsed hosts file. It does not change, and is safe for concurrent use.
type Hosts struct {
	owners   []string
	records  []record
	byOwner  map[string][]int // indexes into records
	problems []Problem        // those that show in a single line or marker

	// builtInLocalhost is set for Windows's file, which has localhost in a
	// comment because the system resolves that name by itself.
	builtInLocalhost bool
}

// A record is an entry and where it stands.
type record struct {
	Entry
	owner string
	line  int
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
	h := &Hosts{byOwner: map[string][]int{}}
	windows := lineEnding(data) == "\r\n" || strings.Contains(text, "handled within DNS")

	off, n := 0, 1
	readTo := func(end int, owner string) {
		for line := range strings.Lines(text[off:end]) {
			h.addLine(line, n, owner)
			if windows && isCommentedLocalhost(line) {
				h.builtInLocalhost = true
			}
			n++
		}
		off = end
	}
	for p := range pieces(data) {
		if p.kind == freePiece {
			continue
		}
		readTo(p.line, "")
		owner := string(p.owner)
		_, seen := h.byOwner[owner]
		h.checkPiece(p.kind, n, owner, seen)
		if p.kind == blockPiece {
			if !seen {
				h.owners, h.byOwner[owner] = append(h.owners, owner), nil
			}
			readTo(p.end, owner)
		}
	}
	readTo(len(text), "")
	return h, nil
}

func (h *Hosts) addLine(line string, n int, owner string) {
	e, ok := parseLine(line)
	if ok {
		h.byOwner[owner] = append(h.byOwner[owner], len(h.records))
		h.records = append(h.records, record{Entry: e, owner: owner, line: n})
	}
	h.checkLine(line, n, owner, e, ok)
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
		entries = append(entries, Entry{Addr: h.records[i].Addr, Names: slices.Clone(h.records[i].Names)})
	}
	return entries
}

// Lookup returns every line that has name, in the order of the file. It ignores
// case and a trailing dot, which not every resolver does.
func (h *Hosts) Lookup(name string) []Match {
	name = nameKey(name)
	var matches []Match
	for _, r := range h.records {
		if slices.ContainsFunc(r.Names, func(n string) bool { return nameKey(n) == name }) {
			matches = append(matches, r.match())
		}
	}
	return matches
}

func (r record) match() Match { return Match{Addr: r.Addr, Owner: r.owner, Line: r.line} }

func nameKey(name string) string { return strings.ToLower(strings.TrimSuffix(name, ".")) }
