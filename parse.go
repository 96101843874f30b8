package hostsfile

import (
	"bytes"
	"fmt"
	"iter"
	"net/netip"
	"slices"
	"strings"

	"github.com/hostsfile/hostsfile/internal/format"
)

// maxSize bounds memory, since an update holds the file at least once. It is
// about ten times a blocklist of a million lines.
const maxSize = 256 << 20

// Hosts is a parsed hosts file. It does not change, and is safe for concurrent use.
type Hosts struct {
	sections []section        // the whole file, in order
	byOwner  map[string][]int // indexes into sections
	owners   []string
}

// A section is a block, an orphan marker or what lies between those. Its lines
// are parsed on demand, so a blocklist takes no more memory than its text.
type section struct {
	kind  format.Kind // 0 for what lies between
	owner string      // of the block or the marker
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
	blocks := strings.Count(text, format.BeginPrefix)
	h := &Hosts{sections: make([]section, 0, 2*blocks+1), byOwner: make(map[string][]int, blocks)}
	off, line := 0, 1
	add := func(kind format.Kind, owner string, end int) {
		if end == off {
			return
		}
		if kind == format.Block && h.byOwner[owner] == nil {
			h.owners = append(h.owners, owner)
		}
		if kind == format.Block || kind == 0 {
			h.byOwner[owner] = append(h.byOwner[owner], len(h.sections))
		}
		h.sections = append(h.sections, section{kind: kind, owner: owner, line: line, text: text[off:end]})
		off, line = end, line+strings.Count(text[off:end], "\n")
	}
	for p := range format.Pieces(data) {
		if p.Kind != format.Free {
			add(0, "", p.Line)
			add(p.Kind, string(p.Owner), p.Stop)
		}
	}
	add(0, "", len(text))
	return h, nil
}

// All yields the place and the names of every entry, in the order of the file.
// It parses as it goes, so a blocklist takes no more memory than its text.
func (h *Hosts) All() iter.Seq2[Match, []string] {
	return h.entries(func(section) bool { return true })
}

func (h *Hosts) entries(in func(section) bool) iter.Seq2[Match, []string] {
	return func(yield func(Match, []string) bool) {
		for _, s := range h.sections {
			if !in(s) {
				continue
			}
			m := Match{Owner: s.owner, Line: s.line}
			for line := range strings.Lines(s.text) {
				var names []string
				if m.Addr, names = format.ParseLine(line); names != nil && !yield(m, names) {
					return
				}
				m.Line++
			}
		}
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
		entries = appendEntries(entries, h.sections[i].text)
	}
	return entries
}

// Lookup returns every line that has name, in the order of the file. It ignores
// case and a trailing dot, which not every resolver does. Each call reads all
// the lines.
func (h *Hosts) Lookup(name string) []Match {
	name = format.NameKey(name)
	var matches []Match
	for m, names := range h.All() {
		if hasName(names, name) {
			matches = append(matches, m)
		}
	}
	return matches
}

func hasName(names []string, key string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return format.NameKey(name) == key })
}

// checkText refuses data in which lines cannot be found.
func checkText(data []byte) error {
	switch order := format.UTF16Order(data); {
	case len(data) > maxSize:
		return ErrTooLarge
	case order != "":
		return fmt.Errorf("%w: the file looks like UTF-16; convert it to UTF-8, such as with iconv -f UTF-16%s -t UTF-8", ErrEncoding, order)
	case bytes.IndexByte(data, '\n') < 0 && bytes.IndexByte(bytes.TrimRight(data, format.Blanks), '\r') >= 0:
		return fmt.Errorf(`%w: lines end in CR alone; convert them to LF, such as with tr '\r' '\n'`, ErrEncoding)
	}
	return nil
}
