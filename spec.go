package hostsfile

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/netip"
	"slices"
	"strings"

	"github.com/hostsfile/hostsfile/internal/format"
	"github.com/hostsfile/hostsfile/internal/syntax"
)

// This file reads entries from text: from arguments, and from lists.

// ParseEntries parses each spec as one entry. A spec has one of three forms:
//
//	192.0.2.5 db db2      as in a hosts file
//	db db2:192.0.2.5      as in Docker's --add-host and Nomad's extra_hosts
//	db db2=2001:db8::5
//
// In the last two forms, the address may be in brackets, and the names may be
// separated by ";", as in Podman. A "#" that follows white space starts the
// entry's comment.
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
	var p specParser
	for _, spec := range specs {
		e, err := p.parse([]byte(spec))
		if err != nil {
			return nil, invalid(err)
		}
		entries = append(entries, e)
	}
	return entries, nil
}

var errSwapped = errors.New("address and name are swapped; write ADDRESS NAME or NAME=ADDRESS")

// A specParser parses entries in the forms that ParseEntries accepts.
type specParser struct {
	line   syntax.Line
	isList bool // whether the specs are lines of a list; see ReadEntries
}

// parse parses and checks spec. If a line of a list has no entry, the result has no names.
func (p *specParser) parse(spec []byte) (Entry, error) {
	l := &p.line
	l.Scan(spec)
	if p.isList && (l.Off || len(l.Words) == 0) {
		return Entry{}, nil
	}
	e, err := p.split()
	if p.isList && l.IsEntry() {
		e.Names = slices.DeleteFunc(e.Names, func(name string) bool { return strings.TrimSuffix(name, ".") == string(l.Words[0]) })
		if len(e.Names) == 0 {
			return Entry{}, nil
		}
	}
	if err == nil {
		err = e.check(nil)
	}
	if err != nil {
		return Entry{}, fmt.Errorf("entry %s: %w", syntax.Quote(string(spec)), err)
	}
	e.Addr = e.Addr.Unmap()
	return e, nil
}

// split returns the entry on p.line, without checking it.
func (p *specParser) split() (Entry, error) {
	l := &p.line
	switch {
	case bytes.ContainsAny(l.Text, "\r\n"):
		return Entry{}, errors.New("more than one line")
	case bytes.HasPrefix(l.Raw, []byte(syntax.BOM)):
		return Entry{}, errors.New("it starts with a byte order mark")
	case l.Off || len(l.Words) == 0:
		return Entry{}, errors.New("no address and no name")
	case !p.isList && bytes.HasPrefix(l.Rest, []byte("#")):
		return Entry{}, errors.New("a word contains '#'; put a space before a comment")
	case l.IsEntry():
		return entryOf(l), nil
	}
	return splitPair(l)
}

// splitPair is split for the forms NAMES=ADDRESS and NAMES:ADDRESS.
func splitPair(l *syntax.Line) (Entry, error) {
	text := string(bytes.Join(l.Words, []byte(" ")))
	colon := !strings.Contains(text, "=")
	left, right, _ := strings.Cut(text, "=")
	if colon {
		left, right, _ = strings.Cut(text, ":")
	}
	right = strings.TrimSpace(right)
	if strings.HasPrefix(right, "[") && strings.HasSuffix(right, "]") {
		right = right[1 : len(right)-1]
	}
	lastName := left[strings.LastIndexAny(left, " ;")+1:]
	splitsAddr := colon && startsIPv6(lastName) // the colon may be the first of an IPv6 address
	if addr, err := netip.ParseAddr(right); err == nil && !splitsAddr {
		names := strings.FieldsFunc(left, func(r rune) bool { return r == ' ' || r == ';' })
		return Entry{Addr: addr, Names: names, Comment: commentOf(l)}, nil
	}

	// Name the most likely mistake.
	words := strings.Split(text, " ")
	noAddr := right == "" || strings.Contains(right, " ")
	switch {
	case colon && len(words) == 1 && syntax.IsAddr(words[0]):
		return Entry{}, errors.New("no name for the address")
	case colon && !strings.Contains(words[0], ":") && slices.ContainsFunc(words, syntax.IsAddr):
		return Entry{}, errSwapped
	case colon && noAddr:
		return Entry{}, fmt.Errorf("%s is not an IP address; write ADDRESS NAME, NAME:ADDRESS or NAME=ADDRESS", syntax.Quote(words[0]))
	case splitsAddr:
		return Entry{}, errors.New("no name before the colon, or one that looks like part of an IPv6 address; write NAME=ADDRESS")
	case syntax.IsAddr(left):
		return Entry{}, errSwapped
	}
	return Entry{}, fmt.Errorf("%s is not an IP address", syntax.Quote(right))
}

// startsIPv6 reports whether name could be the start of an IPv6 address: it is
// all digits, or it is the first group of a global, private, link-local,
// site-local or multicast address.
func startsIPv6(name string) bool {
	if strings.Trim(name, "0123456789") == "" || strings.EqualFold(name, "fec0") {
		return true
	}
	addr, err := netip.ParseAddr(name + "::")
	if err != nil {
		return false
	}
	global := addr.As16()[0]>>5 == 1 // 2000::/3
	return global || addr.IsPrivate() || addr.IsLinkLocalUnicast() || addr.IsMulticast()
}

// maxListLine bounds the memory for one line of a list. It allows far more names
// than one address ever has.
const maxListLine = 1 << 20

// ReadEntries returns an iterator over the entries in a list, such as a
// downloaded blocklist. Each line of the list has one entry, in any form that
// [ParseEntries] accepts. A comment starts at any "#". ReadEntries skips
// lines that are blank or have only a comment. It ignores a name that equals its own address, as in the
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
	return func(yield func(Entry, error) bool) {
		limited := &io.LimitedReader{R: r, N: format.MaxSize + 1}
		lines := bufio.NewScanner(limited)
		lines.Buffer(nil, maxListLine)
		n := 1
		fail := func(err error) bool { return yield(Entry{}, fmt.Errorf("line %d: %w", n, err)) }

		parser := specParser{isList: true}
		for ; lines.Scan(); n++ {
			if lines.Err() != nil || limited.N == 0 {
				break // the line may have been cut short
			}
			line := bytes.TrimPrefix(lines.Bytes(), []byte(syntax.BOM))
			line = bytes.TrimSpace(line)
			if bytes.IndexByte(line, 0) >= 0 {
				fail(fmt.Errorf("%w: NUL bytes: if this is UTF-16, convert it to UTF-8", ErrEncoding))
				return
			}
			if bytes.IndexByte(line, '\r') >= 0 {
				fail(fmt.Errorf("%w: lines end in CR alone: convert them to LF", ErrEncoding))
				return
			}
			e, err := parser.parse(line)
			if err != nil && !fail(invalid(err)) {
				return
			}
			if e.Names != nil && !yield(e, nil) {
				return
			}
		}
		switch err := lines.Err(); {
		case err == bufio.ErrTooLong:
			fail(errors.New("longer than 1 MiB"))
		case err != nil:
			fail(err)
		case limited.N == 0:
			fail(fmt.Errorf("%w: the list does not fit in a hosts file", ErrTooLarge))
		}
	}
}
