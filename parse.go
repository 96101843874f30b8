package hostsfile

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"iter"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"github.com/hostsfile/hostsfile/internal/entry"
	"github.com/hostsfile/hostsfile/internal/format"
	"github.com/hostsfile/hostsfile/internal/lint"
)

// Hosts is a parsed hosts file. It does not change, and is safe for concurrent use.
type Hosts struct {
	sections []format.Section // the whole file, in order
	byOwner  map[string][]int // indexes into sections
	owners   []string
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
	h := &Hosts{sections: format.Sections(data)}
	h.byOwner = make(map[string][]int, len(h.sections)/2)
	for i, s := range h.sections {
		if s.Kind == format.Block && h.byOwner[s.Owner] == nil {
			h.owners = append(h.owners, s.Owner)
		}
		if s.Kind == format.Block || s.Kind == 0 {
			h.byOwner[s.Owner] = append(h.byOwner[s.Owner], i)
		}
	}
	return h, nil
}

// All yields the place and the names of every entry, in the order of the file.
// It parses as it goes, so a blocklist takes no more memory than its text.
func (h *Hosts) All() iter.Seq2[Match, []string] {
	return func(yield func(Match, []string) bool) {
		for m, names := range h.entries(false) {
			if !yield(Match(m), names) {
				return
			}
		}
	}
}

func (h *Hosts) entries(blocksOnly bool) iter.Seq2[lint.Match, []string] {
	return func(yield func(lint.Match, []string) bool) {
		for _, s := range h.sections {
			if blocksOnly && s.Kind != format.Block {
				continue
			}
			m := lint.Match{Owner: s.Owner, Line: s.Line}
			for line := range strings.Lines(s.Text) {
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
		entries = appendEntries(entries, h.sections[i].Text)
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
		if format.HasName(names, name) {
			matches = append(matches, m)
		}
	}
	return matches
}

// appendEntries appends an entry for each line of text that has one. Like a
// resolver, it accepts any name.
func appendEntries(entries []Entry, text string) []Entry {
	for line := range strings.Lines(text) {
		if addr, names := format.ParseLine(line); names != nil {
			entries = append(entries, Entry{addr, names})
		}
	}
	return entries
}

// checkText refuses data in which lines cannot be found.
func checkText(data []byte) error {
	switch order := format.UTF16Order(data); {
	case len(data) > format.MaxSize:
		return ErrTooLarge
	case order != "":
		return fmt.Errorf("%w: the file looks like UTF-16; convert it to UTF-8, such as with iconv -f UTF-16%s -t UTF-8", ErrEncoding, order)
	case bytes.IndexByte(data, '\n') < 0 && bytes.IndexByte(bytes.TrimRight(data, format.Blanks), '\r') >= 0:
		return fmt.Errorf(`%w: lines end in CR alone; convert them to LF, such as with tr '\r' '\n'`, ErrEncoding)
	}
	return nil
}

// A Problem is something in a hosts file that is likely to surprise its users.
type Problem struct {
	Line    int // from 1, or 0 for the file as a whole
	Kind    ProblemKind
	Owner   string // whose block or marker it is in, or ""
	Message string // for people: the wording may change
}

// A ProblemKind names a kind of problem. Later releases may add kinds.
type ProblemKind string

// The kinds of problem. An owner's next update mends its own orphan markers and
// duplicate blocks, except for a marker that keeps another owner's orphans apart.
const (
	// ProblemOrphanMarker is a Begin or End marker that is part of no block.
	ProblemOrphanMarker ProblemKind = "orphan-marker"
	// ProblemDuplicateBlock is a second or later block of one owner.
	ProblemDuplicateBlock ProblemKind = "duplicate-block"
	// ProblemConflict is a name to which owners give different addresses of one
	// family. Lines outside every block count as one owner. Each line gets one.
	// A name on ::1 also counts as 127.0.0.1, which glibc answers for it.
	ProblemConflict ProblemKind = "conflict"
	// ProblemBadLine is a line that is not an entry, a comment or blank, or
	// that is two lines run together.
	ProblemBadLine ProblemKind = "bad-line"
	// ProblemSwapped is a line with a name before the address.
	ProblemSwapped ProblemKind = "swapped"
	// ProblemNUL is a line with NUL bytes, as a crash can leave.
	ProblemNUL ProblemKind = "nul"
	// ProblemBOM is a UTF-8 byte order mark, which hides its line, anywhere but
	// before a comment on line 1.
	ProblemBOM ProblemKind = "bom"
	// ProblemBadName is a name that Update would refuse, or one such as 1234 or
	// 127.1 that resolvers read as an address.
	ProblemBadName ProblemKind = "bad-name"
	// ProblemZone is an address with a zone, as in fe80::5%eth0, which glibc and
	// dnsmasq skip. One for localhost alone, as macOS has, is fine.
	ProblemZone ProblemKind = "zone"
	// ProblemIndent is an entry that starts with a blank, which musl skips.
	ProblemIndent ProblemKind = "indent"
	// ProblemNoNewline is a name at the very end of the file, which musl misses.
	ProblemNoNewline ProblemKind = "no-newline"
	// ProblemLongLine is a line too long for musl, or with more names than
	// Windows reads.
	ProblemLongLine ProblemKind = "long-line"
	// ProblemNoLocalhost is a file with no entry for localhost. A Windows file
	// that has the entry in a comment, as the stock one does, is fine.
	ProblemNoLocalhost ProblemKind = "no-localhost"
)

// Problems returns the file's problems, ordered by line. Where there are none,
// glibc and musl give each name the addresses that [Hosts.Lookup] does, but for
// the few differences that docs/cli.md in the module lists.
func (h *Hosts) Problems() []Problem {
	var problems []Problem
	localhost := false
	for i, s := range h.sections {
		n := s.Line
		report := func(kind ProblemKind, message string) bool {
			if message != "" {
				problems = append(problems, Problem{Line: n, Kind: kind, Owner: s.Owner, Message: message})
			}
			return message != ""
		}
		switch {
		case s.Kind == format.Begin:
			report(ProblemOrphanMarker, "Begin marker of "+entry.Quote(s.Owner)+" has no End")
		case s.Kind == format.End:
			report(ProblemOrphanMarker, "End marker of "+entry.Quote(s.Owner)+" has no Begin")
		case s.Kind == format.Block && h.byOwner[s.Owner][0] != i:
			report(ProblemDuplicateBlock, entry.Quote(s.Owner)+" has more than one block")
		}
		windows := lint.IsWindows(s.Text)
		for raw := range strings.Lines(s.Text) {
			line := lint.ParseLine(raw, n)
			for _, c := range lineChecks {
				if report(c.kind, c.check(line)) {
					break
				}
			}
			report(ProblemLongLine, lint.LongLine(line))
			localhost = localhost || line.DefinesLocalhost(windows)
			n++
		}
	}
	if !localhost {
		problems = append(problems, Problem{Kind: ProblemNoLocalhost, Message: "no entry for localhost"})
	}
	lint.File(h.entries).Conflicts(func(m lint.Match, message string) {
		problems = append(problems, Problem{Line: m.Line, Kind: ProblemConflict, Owner: m.Owner, Message: message})
	})
	slices.SortStableFunc(problems, func(a, b Problem) int { return cmp.Compare(a.Line, b.Line) })
	return problems
}

// lineChecks lists the most serious check first. Only a line's first failure is reported.
var lineChecks = []struct {
	kind  ProblemKind
	check func(lint.Line) string
}{
	{ProblemNUL, lint.NUL},
	{ProblemBOM, lint.BOM},
	{ProblemBadLine, lint.BadLine},
	{ProblemSwapped, lint.Swapped},
	{ProblemBadName, lint.BadName},
	{ProblemZone, lint.Zone},
	{ProblemIndent, lint.Indent},
	{ProblemNoNewline, lint.NoNewline},
}

// ParseEntries returns one entry for each spec, which has one of these forms:
//
//	192.0.2.5 db db2 # as in a hosts file
//	db db2:192.0.2.5
//	db=2001:db8::5
//
// The second is that of Docker's --add-host and Nomad's extra_hosts. It splits
// at the first colon, its address may be in brackets, and its names may be
// separated by ';', as for Podman. A name before the colon that
// could start a real IPv6 address is refused: all digits, or four hex digits as
// in 2a00, fd00, fe80 or ff02. Use the third form for those. Docker's
// host-gateway is the caller's to expand.
//
// A comment starts at a '#' that follows white space. A spec that is empty or
// has several lines is refused. Every error matches [ErrInvalid].
func ParseEntries(specs ...string) ([]Entry, error) {
	var entries []Entry
	for _, spec := range specs {
		e, err := entry.ParseSpec(spec)
		if err != nil {
			return nil, invalid(err)
		}
		entries = append(entries, Entry(e))
	}
	return entries, nil
}

// ReadEntries returns an iterator over the entries in a list, one on each line.
//
// For an invalid line it yields an error that matches [ErrInvalid], and the caller
// may continue. Any other error ends the sequence.
func ReadEntries(r io.Reader) iter.Seq2[Entry, error] {
	sentinels := map[entry.ListErrorKind]error{entry.BadLine: ErrInvalid, entry.BadEncoding: ErrEncoding, entry.TooLarge: ErrTooLarge}
	return func(yield func(Entry, error) bool) {
		for e, failure := range entry.ReadList(r) {
			var err error
			if failure != nil {
				err = failure.Wrap(sentinels[failure.Kind])
			}
			if !yield(Entry(e.Entry), err) {
				return
			}
		}
	}
}

// FromAddrMap turns a map from address to names into the entries that
// etcd-manager and kops write for it: addresses sorted as text, names sorted
// and without repeats, and no entry for an address with no names. It leaves
// the map as it is. Every error matches [ErrInvalid].
func FromAddrMap(names map[string][]string) ([]Entry, error) {
	var entries []Entry
	for _, key := range slices.Sorted(maps.Keys(names)) {
		if len(names[key]) == 0 {
			continue
		}
		addr, err := netip.ParseAddr(key)
		if err != nil {
			return nil, fmt.Errorf("%w: key %s is not an IP address", ErrInvalid, entry.Quote(key))
		}
		sorted := slices.Sorted(slices.Values(names[key]))
		entries = append(entries, Entry{Addr: addr.Unmap(), Names: slices.Compact(sorted)})
	}
	if err := checkEntries(entries, nil); err != nil {
		return nil, err
	}
	return entries, nil
}
