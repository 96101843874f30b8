package hostsfile

import (
	"fmt"
	"io"
	"iter"
	"maps"
	"net/netip"
	"slices"

	"github.com/hostsfile/hostsfile/internal/entry"
	"github.com/hostsfile/hostsfile/internal/format"
)

// An Entry maps one or more names to an IP address.
//
// A name must be 1 to 253 bytes long, and may contain only ASCII letters,
// digits, hyphens, underscores and dots. It must have a letter or a digit. It must
// not start with a dot, contain two dots in a row, or consist of four or more
// numbers, as an IP address does.
// Names are written in the order and case given. An IPv4-mapped IPv6 address is
// written as an IPv4 address.
//
// Some resolvers cannot read long lines, so an entry is split into several
// lines if it has more than 9 names or is longer than 509 bytes. Resolvers
// treat the first name on each line as the canonical name, so each line starts
// with the entry's first name, unless two names do not fit on a line together.
type Entry struct {
	Addr  netip.Addr
	Names []string // the first name is the canonical one, and the others are aliases
}

// CheckName returns an error that matches [ErrInvalid] if name is not valid in
// an [Entry]. A single invalid name makes a whole update fail, so use CheckName
// to filter names that your program does not control. CheckName checks only the
// syntax, so it accepts localhost and names in any domain.
func CheckName(name string) error {
	return invalid(entry.CheckName(name))
}

// Format returns the lines that [Update] would write for entries, with LF line
// endings and without markers. It is useful in a callback of [File.UpdateText].
// If an entry is invalid, the error matches [ErrInvalid].
func Format(entries []Entry) ([]byte, error) {
	if err := checkEntries(entries, nil); err != nil {
		return nil, err
	}
	return render(entries, "\n")
}

// checkEntries returns an error for the first entry that cannot be written. It
// accepts the names and zones in known, which the block already has.
func checkEntries(entries []Entry, known map[string]bool) error {
	for i, e := range entries {
		if err := entry.Entry(e).Check(known); err != nil {
			return fmt.Errorf("%w: entry %d (%s): %v", ErrInvalid, i+1, entry.Entry(e).Label(), err)
		}
	}
	return nil
}

// render returns the lines for entries, which must have been checked.
func render(entries []Entry, eol string) ([]byte, error) {
	size := 0
	for _, e := range entries {
		size += entry.Entry(e).Size(eol)
		if size > format.MaxSize {
			return nil, ErrTooLarge
		}
	}
	body := make([]byte, 0, size)
	for _, e := range entries {
		body = entry.Entry(e).Append(body, eol)
	}
	return body, nil
}

// ParseEntries parses each spec as one entry. A spec has one of three forms:
//
//	192.0.2.5 db db2      as in a hosts file
//	db db2:192.0.2.5      as in Docker's --add-host and Nomad's extra_hosts
//	db db2=2001:db8::5
//
// In the last two forms, the address may be in brackets, and the names may be
// separated by ";", as in Podman. A "#" that follows white space starts a
// comment, which is ignored.
//
// The second form is split at the first colon. ParseEntries rejects it if the
// name before the colon could be the start of an IPv6 address, such as "42" or
// "fd00". Use the third form for such a name. Docker's special address
// "host-gateway" is not supported, so replace it first.
//
// If a spec is empty, has more than one line or is not a valid [Entry],
// ParseEntries returns an error that matches [ErrInvalid].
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

// ReadEntries returns an iterator over the entries in a list, such as a
// downloaded blocklist. Each line of the list has one entry, in any form that
// [ParseEntries] accepts. ReadEntries skips blank lines and comments, which
// start at any "#". It ignores a name that equals its own address, as in the
// line "0.0.0.0 0.0.0.0".
//
// ReadEntries does not filter by address. Many blocklists begin with lines for
// localhost, and any list could send a name to another machine. To import a
// blocklist safely, keep only the entries whose address is 0.0.0.0.
//
// If a line has no address or has an invalid name, the iterator yields an error
// that matches [ErrInvalid] and gives the line number. The caller may skip the
// whole line by continuing the loop.
//
// Any other error means that the list is incomplete, and ends the iteration.
// That happens if r returns an error, if a line is longer than 1 MiB, if the
// list is larger than 256 MiB ([ErrTooLarge]), or if it contains NUL bytes or
// lines that end in CR alone ([ErrEncoding]).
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

// FromAddrMap converts a map from IP addresses to names into entries. It sorts
// them, so the same map always gives the same lines, which are the ones that
// etcd-manager and kops write. Addresses are sorted as strings, each address's
// names are sorted with duplicates removed, and an address with no names is
// skipped.
//
// FromAddrMap does not modify the map. If an address or a name is invalid, it
// returns an error that matches [ErrInvalid].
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
