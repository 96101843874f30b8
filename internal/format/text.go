package format

import (
	"bytes"
	"iter"
	"net/netip"
	"strings"
)

// Text returns the owner's lines: those of its blocks, and then those that it
// adopts. The result may contain padding and CRLF line endings, and may share
// memory with the file. Use Lines or Normalize to read it.
//
// A crash can leave the same line in two places, so duplicates are omitted. If a
// crash has left two blocks, a name's IPv4 addresses come from the first block that
// has any for it, and likewise its IPv6 addresses.
func (l Layout) Text() []byte {
	if len(l.own) == 1 && len(l.adopted) == 0 {
		return l.data[l.own[0].Body:l.own[0].Tail]
	}
	m := merger{had: map[fact]bool{}}
	for _, p := range l.own {
		m.add(l.data[p.Body:p.Tail], inFamily)
	}
	m.add(l.adoptedText(), atAddress)
	return m.text
}

// Lines yields the lines of a block's text that are not padding, without trailing
// white space and line endings.
func Lines(text []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for line := range bytes.Lines(text) {
			if !isPadding(line) && !yield(trimRight(line)) {
				return
			}
		}
	}
}

// SizeWith returns an upper bound on the size of Lines(text) if each ends in eol.
func SizeWith(text []byte, eol string) int {
	return len(text) + (len(eol)-1)*bytes.Count(text, []byte("\n")) + len(eol)
}

// Normalize returns a copy of a block's text with no padding, and with lines that
// end in eol.
func Normalize(text []byte, eol string) []byte {
	out := make([]byte, 0, SizeWith(text, eol)+sectorSize) // room for a callback to append a line
	for line := range Lines(text) {
		out = append(append(out, line...), eol...)
	}
	return out
}

// A fact is something that an earlier line has established, and that makes a later
// line or name a duplicate. It is one of three things: the text of a whole line, a
// name with an address (atAddress), or a name in an address family (inFamily).
type fact struct {
	line, name string
	addr       netip.Addr
	is4        bool
}

// atAddress keeps the name's spelling, because glibc treats "db" and "db." as
// different names, and musl does the same for "db" and "DB".
func atAddress(addr netip.Addr, name string) fact { return fact{name: name, addr: addr.Unmap()} }

func inFamily(addr netip.Addr, name string) fact {
	return fact{name: NameKey(name), is4: addr.Unmap().Is4()}
}

// A merger concatenates lines from several places, omitting duplicates.
type merger struct {
	text  []byte
	noted int           // how much of text has been recorded in had
	had   map[fact]bool // the facts of text[:noted]
}

// add appends lines, except for the lines and names that duplicate what earlier
// calls appended. factOf decides when a name counts as a duplicate.
func (m *merger) add(lines []byte, factOf func(netip.Addr, string) fact) {
	if len(lines) == 0 {
		return
	}
	for line := range strings.Lines(string(m.text[m.noted:])) {
		addr, names := ParseLine(line)
		m.had[fact{line: line}] = true
		for _, name := range names {
			m.had[atAddress(addr, name)], m.had[inFamily(addr, name)] = true, true
		}
	}
	m.noted = len(m.text)
	for raw := range Lines(lines) {
		line := string(raw) + "\n"
		rest := DropNames(line, func(addr netip.Addr, name string) bool { return m.had[factOf(addr, name)] })
		if !m.had[fact{line: line}] && (rest == line || len(Words(rest)) > 1) {
			m.text = append(m.text, rest...)
		}
	}
}
