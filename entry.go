package hostsfile

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"net/netip"
	"slices"
	"strings"
	"unicode"

	"github.com/hostsfile/hostsfile/internal/body"
	"github.com/hostsfile/hostsfile/internal/format"
	"github.com/hostsfile/hostsfile/internal/syntax"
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
//
// Later releases may add fields, so use field names in struct literals.
type Entry struct {
	Addr  netip.Addr
	Names []string // the first name is the canonical one, and the others are aliases

	// Comment is written after the names and "# ", on each of the entry's lines. If
	// it does not fit on a line with the first name and one alias, it is cut short.
	// It must not contain CR, LF or NUL. If it starts with "#", no "# " is added. So
	// "# note" is read as "note", and another form, such as "#note", is read as it is.
	// Reading stops at a control character other than a tab.
	Comment string `json:",omitempty"`
}

const (
	maxZone      = 64         // enough for an interface name, and leaves room on the line for any name
	notInComment = "\r\n\x00" // some resolvers take each of these for the end of a line
)

// CheckName returns an error that matches [ErrInvalid] if name is not valid in
// an [Entry]. A single invalid name makes a whole update fail, so use CheckName
// to filter names that your program does not control. CheckName checks only the
// syntax, so it accepts localhost and names in any domain.
func CheckName(name string) error {
	return invalid(syntax.CheckName(name))
}

// Format returns the lines that [Update] would write for entries, with LF line
// endings and without markers. It is useful in a callback of [File.UpdateText].
// If an entry is invalid, the error matches [ErrInvalid].
func Format(entries []Entry) ([]byte, error) {
	return formatEntries(entries, nil)
}

// formatEntries is like Format, but it accepts the invalid names and zones in known.
func formatEntries(entries []Entry, known vocabulary) ([]byte, error) {
	var text []byte
	size := 0
	for i, e := range entries { // measuring first saves copying a long list as it grows
		if err := e.check(known); err != nil {
			return nil, e.invalid(i, err)
		}
		text = e.append(text[:0])
		size += len(text)
		if size > format.MaxSize {
			return nil, ErrTooLarge
		}
	}
	text = make([]byte, 0, size)
	for _, e := range entries {
		text = e.append(text)
	}
	return text, nil
}

// formatAll is like Format, for an iterator. It stops if ctx is canceled.
func formatAll(ctx context.Context, entries iter.Seq2[Entry, error]) ([]byte, error) {
	const partSize = 1 << 20 // a single buffer would be copied each time that it grew
	var parts [][]byte
	var part []byte
	count, size := 0, 0
	for e, err := range entries {
		if canceled(ctx) {
			return nil, context.Canceled
		}
		if err != nil {
			return nil, err
		}
		if err := e.check(nil); err != nil {
			return nil, e.invalid(count, err)
		}
		count++
		if len(part) > partSize-syntax.MaxLine {
			parts = append(parts, part)
			size += len(part)
			part = make([]byte, 0, partSize)
		}
		part = e.append(part)
		if size+len(part) > format.MaxSize {
			return nil, ErrTooLarge
		}
	}
	return bytes.Join(append(parts, part), nil), nil
}

// invalid returns the error for e, which is at index i of a list, with enough of e for a
// person to find it.
func (e Entry) invalid(i int, cause error) error {
	label := e.Addr.WithZone("").String()
	if !e.Addr.IsValid() && len(e.Names) > 0 {
		label = syntax.Quote(e.Names[0])
	}
	return fmt.Errorf("%w: entry %d (%s): %v", ErrInvalid, i+1, label, cause)
}

// check returns an error if e cannot be written to a hosts file. It accepts the
// names and zones in known.
func (e Entry) check(known vocabulary) error {
	zoneErr := checkZone(e.Addr.Zone())
	switch {
	case !e.Addr.IsValid():
		return errors.New("no address")
	case len(e.Names) == 0:
		return errors.New("no name for the address")
	case zoneErr != nil && !known.has("%"+e.Addr.Zone()):
		return zoneErr
	case strings.ContainsAny(e.Comment, notInComment):
		return fmt.Errorf("comment %s is not one line of text", syntax.Quote(e.Comment))
	}
	for _, name := range e.Names {
		if err := syntax.CheckName(name); err != nil && !known.has(name) {
			if len(e.Names) == 1 && blocksAddress(e.Addr, name) {
				return fmt.Errorf("%s is an address, and a hosts file cannot block an address, only a name", syntax.Quote(name))
			}
			return err
		}
	}
	return nil
}

// checkZone returns an error if zone, the part of an address after "%", cannot be written.
func checkZone(zone string) error {
	if len(zone) > maxZone || syntax.BadByte(zone) >= 0 {
		return fmt.Errorf("zone %s is not an interface name", syntax.Quote(zone))
	}
	return nil
}

// blocksAddress reports whether addr and name look like an attempt to block an address,
// such as "0.0.0.0 192.0.2.7".
func blocksAddress(addr netip.Addr, name string) bool {
	blocks := addr.IsUnspecified() || addr.IsLoopback()
	return blocks && syntax.IsAddr(name)
}

// append appends the lines for e, which must have been checked, to text.
func (e Entry) append(text []byte) []byte {
	var buf [64]byte // enough for most addresses, so that head needs no allocation
	head := e.Addr.Unmap().AppendTo(buf[:0])
	head = append(head, '\t')
	comment := strings.TrimRight(e.Comment, syntax.Blanks)
	if strings.HasPrefix(comment, "#") {
		comment = " " + comment
	} else if comment != "" {
		comment = " # " + comment
	}
	return body.AppendEntry(text, head, e.Names, []byte(comment))
}

// entryOf returns the entry on l. Like a resolver, it accepts any name.
func entryOf(l *syntax.Line) Entry {
	e := Entry{Addr: l.Addr(), Names: make([]string, len(l.Names())), Comment: commentOf(l)}
	for i, name := range l.Names() {
		e.Names[i] = string(name)
	}
	return e
}

// commentOf returns l's comment in the form of Entry.Comment.
func commentOf(l *syntax.Line) string {
	comment := syntax.TrimLeft(l.Comment())
	isUnsafe := func(r rune) bool { return r == '\ufeff' || r != '\t' && unicode.IsControl(r) } // for a resolver or a terminal
	if i := bytes.IndexFunc(comment, isUnsafe); i >= 0 {
		comment = syntax.TrimRight(comment[:i])
	}
	if len(comment) <= len("#") {
		return ""
	}
	text, spaced := bytes.CutPrefix(comment, []byte("# "))
	if spaced && text[0] != '#' && !syntax.IsBlank(text[0]) {
		return string(text)
	}
	return string(comment)
}

// appendEntries appends the entry on each line of text for which keep returns true.
func appendEntries(entries []Entry, text []byte, keep func(*syntax.Line) bool) []Entry {
	for _, l := range syntax.Lines(text) {
		if keep(l) {
			entries = append(entries, entryOf(l))
		}
	}
	return entries
}

// FromAddrMap converts a map from IP addresses to names into entries. It sorts
// them, so the same map always gives the same lines, which are the ones that
// etcd-manager and kops write. Addresses are sorted as strings, each address's
// names are sorted with duplicates removed, and an address with no names is
// skipped.
//
// FromAddrMap leaves out each invalid name, and the names of each invalid address.
// It then returns the other entries together with an error that matches [ErrInvalid],
// so a caller can log the error and continue. But if no entries remain, do not pass
// them to [Update], which would remove the block. FromAddrMap does not modify the map.
func FromAddrMap(names map[string][]string) ([]Entry, error) {
	var entries []Entry
	var faults []error
	for _, key := range slices.Sorted(maps.Keys(names)) {
		addr, addrErr := netip.ParseAddr(key)
		if addrErr != nil {
			addrErr = errors.New("not an IP address")
		}
		e := Entry{Addr: addr.Unmap()}
		for _, name := range slices.Compact(slices.Sorted(slices.Values(names[key]))) {
			if err := cmp.Or(addrErr, checkZone(addr.Zone()), syntax.CheckName(name)); err != nil {
				faults = append(faults, fmt.Errorf("key %s: %v", syntax.Quote(key), err))
			} else {
				e.Names = append(e.Names, name)
			}
		}
		if e.Names != nil {
			entries = append(entries, e)
		}
	}
	if faults != nil {
		return entries, fmt.Errorf("%w: %v (invalid records: %d)", ErrInvalid, faults[0], len(faults))
	}
	return entries, nil
}
