package format

import (
	"bytes"
	"net/netip"
	"strings"
)

// Text is a string or a byte slice. The code that runs for each line of a blocklist
// works on byte slices, because making strings of them would allocate.
type Text interface{ string | []byte }

// ParseLine parses a line as resolvers do: an address and then names, up to any
// comment. If the line is not an entry, names is nil.
func ParseLine(line string) (addr netip.Addr, names []string) {
	if words := Words(line); len(words) > 1 {
		if addr, err := netip.ParseAddr(words[0]); err == nil {
			return addr, words[1:]
		}
	}
	return addr, nil
}

// ParseLineBytes is like ParseLine, but it appends the names to buf[:0]. If the line is
// not an entry, names is empty.
func ParseLineBytes(line []byte, buf [][]byte) (addr netip.Addr, names [][]byte) {
	names = buf[:0]
	addr, off, ok := cutAddr(line)
	if !ok {
		return addr, names
	}
	for start, stop := nextWord(line, off); start < stop; start, stop = nextWord(line, stop) {
		names = append(names, line[start:stop])
	}
	return addr, names
}

// cutAddr parses the first word of line as an address, and returns the offset after it.
func cutAddr(line []byte) (addr netip.Addr, off int, ok bool) {
	start, stop := nextWord(line, bomLen(line))
	switch word := line[start:stop]; string(word) {
	case "":
		return addr, stop, false
	case "0.0.0.0": // blocklists use these three, and ParseAddr would need a new string for each line
		return netip.IPv4Unspecified(), stop, true
	case "127.0.0.1":
		return netip.AddrFrom4([4]byte{127, 0, 0, 1}), stop, true
	case "::":
		return netip.IPv6Unspecified(), stop, true
	default:
		addr, err := netip.ParseAddr(string(word))
		return addr, stop, err == nil
	}
}

// bomLen returns the length of the byte order mark that line starts with, or 0.
func bomLen(line []byte) int {
	if bytes.HasPrefix(line, []byte(BOM)) {
		return len(BOM)
	}
	return 0
}

// AnyName reports whether match accepts a word of line, other than the first, that
// comes before any comment. It is a quick test that does not parse the address.
func AnyName(line []byte, match func(name []byte) bool) bool {
	_, off := nextWord(line, bomLen(line))
	for start, stop := nextWord(line, off); start < stop; start, stop = nextWord(line, stop) {
		if match(line[start:stop]) {
			return true
		}
	}
	return false
}

// Words returns the words of line that come before any comment.
func Words(line string) []string {
	words := make([]string, 0, 2)
	line = strings.TrimPrefix(line, BOM)
	for start, stop := nextWord(line, 0); start < stop; start, stop = nextWord(line, stop) {
		words = append(words, line[start:stop])
	}
	return words
}

// nextWord returns the bounds of the first word at or after off. They are equal
// if a comment or the end of the line comes first.
func nextWord[T Text](line T, off int) (start, stop int) {
	start = off
	for start < len(line) && IsBlank(rune(line[start])) {
		start++
	}
	stop = start
	for stop < len(line) && !IsBlank(rune(line[stop])) && line[stop] != '#' {
		stop++
	}
	return start, stop
}

// A picker reports whether to select one name of an entry.
type picker = func(addr netip.Addr, name []byte) bool

// either returns a picker for the names that a or b selects. Each may be nil.
func either(a, b picker) picker {
	if a == nil {
		return b
	}
	if b == nil {
		return a
	}
	return func(addr netip.Addr, name []byte) bool { return a(addr, name) || b(addr, name) }
}

// pickNames appends to buf[:0] the spans of the names that pick selects in line, and
// reports whether it selected all of them. off is the offset of line in the
// file. Each span includes the white space to remove with the name:
//
//	192.0.2.1 [a ]b[ c] # note
func pickNames(buf []span, line []byte, off int, pick picker) (spans []span, all bool) {
	spans = buf[:0]
	addr, gap, ok := cutAddr(line)
	if !ok {
		return spans, false
	}
	kept := false
	for start, stop := nextWord(line, gap); start < stop; {
		next, nextStop := nextWord(line, stop)
		switch {
		case pick == nil || !pick(addr, line[start:stop]):
			kept = true
		case kept && bytes.HasPrefix(line[stop:], []byte("#")): // some resolvers read "a#note" as a name
			spans = append(spans, span{off + start, off + stop, true})
		case kept:
			spans = append(spans, span{off + gap, off + stop, true})
		default:
			spans = append(spans, span{off + start, off + next, true})
		}
		gap = stop
		start, stop = next, nextStop
	}
	return spans, len(spans) > 0 && !kept
}

// AppendWithout appends line to text, without the names that pick selects. The other
// names, their spacing and any comment are kept. It reports whether it dropped every name.
func AppendWithout(text, line []byte, pick func(addr netip.Addr, name []byte) bool) (_ []byte, all bool) {
	var buf [16]span // enough for most lines, so that the spans need no allocation
	spans, all := pickNames(buf[:0], line, 0, pick)
	off := 0
	for _, s := range spans {
		text = append(text, line[off:s.start]...)
		off = s.stop
	}
	return append(text, line[off:]...), all
}
