package hostsfile

import (
	"bytes"
	"fmt"
	"iter"
	"net/netip"
	"slices"

	"github.com/hostsfile/hostsfile/internal/format"
	"github.com/hostsfile/hostsfile/internal/syntax"
)

// Hosts is a parsed hosts file. It is immutable, and safe for concurrent use.
type Hosts struct {
	data    []byte           // its lines are parsed on demand, so a blocklist takes no more memory than its text
	regions []format.Region  // the whole file, in order
	byOwner map[string][]int // indexes into regions
	owners  []string
}

// A Match describes a line of the file that has an entry.
type Match struct {
	Addr  netip.Addr
	Owner string // the owner of the enclosing block, or "" if the line is not in a block
	Line  int    // the line number, starting at 1
}

// Parse parses the content of a hosts file. It does not keep a reference to
// data. Malformed lines are not an error; use [Hosts.Problems] to find them. If
// there is an error, it matches [ErrEncoding] or [ErrTooLarge].
func Parse(data []byte) (*Hosts, error) {
	if err := checkSizeAndEncoding(data); err != nil {
		return nil, err
	}
	h := &Hosts{data: bytes.Clone(data), regions: format.Regions(data)}
	h.byOwner = make(map[string][]int, len(h.regions)/2)
	for i, r := range h.regions {
		if r.Kind == format.Block && h.byOwner[r.Owner] == nil {
			h.owners = append(h.owners, r.Owner)
		}
		if r.Kind == format.Block || r.Kind == 0 {
			h.byOwner[r.Owner] = append(h.byOwner[r.Owner], i)
		}
	}
	return h, nil
}

// Scan inspects the content of a hosts file without copying it or collecting any results,
// so it needs little memory even for a large file. It calls entry for each entry in order,
// including those that [File.Disable] has switched off. It then calls problem for each
// problem that [Hosts.Problems] would return. Either function may be nil.
//
// If there is an error, it matches [ErrEncoding] or [ErrTooLarge], and neither function
// has been called.
func Scan(data []byte, entry func(m Match, e Entry, disabled bool), problem func(Problem)) error {
	if err := checkSizeAndEncoding(data); err != nil {
		return err
	}
	regions := format.Regions(data)
	if entry != nil {
		for m, l := range entryLines(data, regions) {
			entry(m, entryOf(l), l.Off)
		}
	}
	if problem != nil {
		lint(data, regions, problem)
	}
	return nil
}

// entryLines yields each line of data that has an entry. Only a block has disabled entries.
func entryLines(data []byte, regions []format.Region) iter.Seq2[Match, *syntax.Line] {
	return func(yield func(Match, *syntax.Line) bool) {
		for _, r := range regions {
			n := r.Line
			for _, l := range syntax.Lines(data[r.Start:r.Stop]) {
				isComment := l.Off && r.Kind != format.Block
				if !isComment && l.IsEntry() && !yield(Match{l.Addr(), r.Owner, n}, l) {
					return
				}
				n++
			}
		}
	}
}

// All returns an iterator over the enabled entries in the file, in order. For each
// entry it yields a Match, which has the address and location, and the names.
func (h *Hosts) All() iter.Seq2[Match, []string] {
	return func(yield func(Match, []string) bool) {
		for m, l := range entryLines(h.data, h.regions) {
			if !l.Off && !yield(m, entryOf(l).Names) {
				return
			}
		}
	}
}

// Owners returns the owners that have a block, in the order in which they first
// appear.
func (h *Hosts) Owners() []string {
	return slices.Clone(h.owners)
}

// Entries returns the entries in owner's block, one for each line that has an
// address and a name. If owner is "", it returns the entries that are not in
// any block. The caller may modify the result.
func (h *Hosts) Entries(owner string) []Entry {
	return h.entries(owner, (*syntax.Line).IsEnabled)
}

// Disabled returns the entries in owner's block that [File.Disable] has switched
// off, one for each line. No other method of Hosts returns them. Only a block has
// disabled entries, so Disabled returns nil if owner is "". The caller may modify
// the result.
func (h *Hosts) Disabled(owner string) []Entry {
	if owner == "" {
		return nil
	}
	return h.entries(owner, (*syntax.Line).IsDisabled)
}

func (h *Hosts) entries(owner string, keep func(*syntax.Line) bool) (entries []Entry) {
	for _, i := range h.byOwner[owner] {
		r := h.regions[i]
		entries = appendEntries(entries, h.data[r.Start:r.Stop], keep)
	}
	return entries
}

// Lookup returns a Match for each line that has name, in file order. It ignores
// case and a trailing dot, although not every resolver does. Each call scans
// the whole file.
func (h *Hosts) Lookup(name string) []Match {
	key := syntax.NameKey(name)
	var matches []Match
	for m, l := range entryLines(h.data, h.regions) {
		if !l.Off && hasName(l, key) {
			matches = append(matches, m)
		}
	}
	return matches
}

// hasName reports whether l is an entry with a name whose syntax.NameKey is key.
func hasName(l *syntax.Line, key string) bool {
	return slices.ContainsFunc(l.Names(), func(name []byte) bool { return syntax.HasKey(name, key) })
}

// checkSizeAndEncoding returns an error if data is too large, or cannot be
// split into lines.
func checkSizeAndEncoding(data []byte) error {
	if len(data) > format.MaxSize {
		return ErrTooLarge
	}
	if cause := format.EncodingFault(data); cause != "" {
		return fmt.Errorf("%w: %s", ErrEncoding, cause)
	}
	return nil
}
