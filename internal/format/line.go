package format

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"
)

// ParseLine reads a line as resolvers do: an address and any names, up to a
// comment. There are no names if the line is no entry.
func ParseLine(line string) (addr netip.Addr, names []string) {
	if words := Words(line); len(words) > 1 {
		if addr, err := netip.ParseAddr(words[0]); err == nil {
			return addr, words[1:]
		}
	}
	return addr, nil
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
func nextWord(line string, off int) (start, stop int) {
	for start = off; start < len(line) && IsBlank(rune(line[start])); start++ {
	}
	for stop = start; stop < len(line) && !IsBlank(rune(line[stop])) && line[stop] != '#'; stop++ {
	}
	return start, stop
}

// NameKey is the same for names that match: it drops a trailing dot, and folds
// case. Only ASCII is folded, since other bytes may be in any encoding.
func NameKey(name string) string {
	name = strings.TrimSuffix(name, ".")
	var key []byte // made only if needed
	for i := range len(name) {
		if c := name[i]; 'A' <= c && c <= 'Z' {
			if key == nil {
				key = []byte(name)
			}
			key[i] = c + 'a' - 'A'
		}
	}
	return cmp.Or(string(key), name)
}

// A picker chooses among the names of an entry.
type picker = func(addr netip.Addr, name string) bool

// pickNames returns the names that pick chooses in line, which stands at off,
// and whether those are all. Each span includes the gap that goes with the name:
//
//	192.0.2.1 [a ]b[ c] # note
func pickNames(line string, off int, pick picker) (spans []span, all bool) {
	start, gap := nextWord(line, len(line)-len(strings.TrimPrefix(line, BOM)))
	addr, err := netip.ParseAddr(line[start:gap])
	kept := false
	for start, stop := nextWord(line, gap); err == nil && start < stop; {
		next, nextStop := nextWord(line, stop)
		switch {
		case !pick(addr, line[start:stop]):
			kept = true
		case kept:
			spans = append(spans, span{off + gap, off + stop, true})
		default:
			spans = append(spans, span{off + start, off + next, true})
		}
		gap, start, stop = stop, next, nextStop
	}
	return spans, spans != nil && !kept
}

// HasName reports whether one of names has key as its NameKey.
func HasName(names []string, key string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return NameKey(name) == key })
}
