package format

import (
	"net/netip"
	"slices"
	"strings"
)

// NameKey returns a string that is equal for names that match: it drops a trailing
// dot and folds case. Only ASCII is folded, since other bytes may be in any encoding.
func NameKey(name string) string {
	for i := range len(name) {
		if isUpper(name[i]) {
			return string(AppendNameKey(nil, []byte(name)))
		}
	}
	return strings.TrimSuffix(name, ".")
}

// AppendNameKey appends the NameKey of name to key.
func AppendNameKey(key, name []byte) []byte {
	for i, c := range name {
		if isUpper(c) {
			c += 'a' - 'A'
		}
		if c != '.' || i < len(name)-1 {
			key = append(key, c)
		}
	}
	return key
}

func isUpper(c byte) bool { return 'A' <= c && c <= 'Z' }

// HasName reports whether one of names has key as its NameKey.
func HasName(names []string, key string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return NameKey(name) == key })
}

// IsStockName reports whether name is one that operating systems put in a new
// hosts file. Published blocklists often begin by repeating those lines.
func IsStockName(name string) bool {
	switch key := NameKey(name); key {
	case "localhost", "localhost4", "localhost6", "localhost.localdomain", "localhost4.localdomain4",
		"localhost6.localdomain6", "localhost.my.domain", "broadcasthost":
		return true
	default:
		return (strings.HasPrefix(key, "ip6-") || strings.HasPrefix(key, "ipv6-")) && !strings.Contains(key, ".")
	}
}

// A NameSet holds the names of some entries.
type NameSet struct {
	keys      map[string]bool
	spellings map[string]bool
	bindings  map[fact]bool // each key with each of its addresses
}

// NamesIn returns the names of the entries in text.
func NamesIn(text string) NameSet {
	s := NameSet{map[string]bool{}, map[string]bool{}, map[fact]bool{}}
	for line := range strings.Lines(text) {
		addr, names := ParseLine(line)
		for _, name := range names {
			s.keys[NameKey(name)], s.spellings[name], s.bindings[atAddress(addr, NameKey(name))] = true, true, true
		}
	}
	return s
}

// Replaces reports whether the entries in s replace name at addr, on a line
// outside every block. They do if they have a matching name, with two exceptions.
// A stock name is never replaced. Nor is another spelling at the same address,
// which does not conflict, and which some resolvers treat as a different name.
func (s NameSet) Replaces(addr netip.Addr, name string) bool {
	key := NameKey(name)
	return s.keys[key] && !IsStockName(name) && (s.spellings[name] || !s.bindings[atAddress(addr, key)])
}
