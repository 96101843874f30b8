package syntax

import (
	"bytes"
	"fmt"
	"net/netip"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// This file compares and checks names, and quotes them for messages.

// maxName is the most bytes in a name, as in DNS.
const maxName = 253

// NameKey returns a string that is equal for names that match: it drops a trailing
// dot and folds case. Only ASCII is folded, since other bytes may be in any encoding.
func NameKey[T Text](name T) string { return string(appendNameKey(nil, name)) }

// HasKey reports whether key is the NameKey of name.
func HasKey(name []byte, key string) bool {
	var buf [64]byte // enough for most names, so that the key needs no allocation
	return string(appendNameKey(buf[:0], name)) == key
}

func appendNameKey[T Text](key []byte, name T) []byte {
	if len(name) > 0 && name[len(name)-1] == '.' {
		name = name[:len(name)-1]
	}
	start := len(key)
	key = append(key, name...)
	for i, c := range key[start:] {
		if 'A' <= c && c <= 'Z' {
			key[start+i] = c + 'a' - 'A'
		}
	}
	return key
}

// IsStockName reports whether name is one that operating systems put in a new
// hosts file. Published blocklists often begin by repeating those lines.
func IsStockName[T Text](name T) bool {
	var buf [64]byte // enough for most names, so that the key needs no allocation
	key := appendNameKey(buf[:0], name)
	switch string(key) {
	case "localhost", "localhost4", "localhost6", "localhost.localdomain", "localhost4.localdomain4",
		"localhost6.localdomain6", "localhost.my.domain", "broadcasthost":
		return true
	}
	forIPv6 := bytes.HasPrefix(key, []byte("ip6-")) || bytes.HasPrefix(key, []byte("ipv6-"))
	return forIPv6 && !bytes.Contains(key, []byte("."))
}

// CheckName returns an error if name cannot be written to a hosts file.
func CheckName(name string) error {
	var cause string
	bad := BadByte(name)
	switch {
	case name == "":
		cause = "is empty"
	case len(name) > maxName:
		cause = fmt.Sprintf("is longer than %d bytes", maxName)
	case IsAddr(name):
		cause = "is an address: address and name are swapped, or two entries run together"
	case name[0] <= '9' && strings.Count(name, ".") >= 3 && strings.Trim(name, "0123456789.") == "":
		cause = "looks like a mistyped address"
	case bad >= 0 && name[bad] == '*':
		cause = "is a pattern: a hosts file has no wildcards"
	case bad >= 0 && name[bad] >= utf8.RuneSelf && strings.ContainsFunc(name, invisible):
		cause = "has a character that cannot be seen"
	case bad >= 0 && name[bad] >= utf8.RuneSelf:
		cause = "is not ASCII: use punycode (xn--...)"
	case bad >= 0:
		cause = fmt.Sprintf("contains %q", name[bad])
	case name[0] == '.' || strings.Contains(name, ".."):
		cause = "has an empty label"
	case !strings.ContainsFunc(name, func(r rune) bool { return r != '-' && r != '_' && r != '.' }):
		cause = "has no letter or digit"
	default:
		return nil
	}
	return fmt.Errorf("name %s %s", Quote(name), cause)
}

// BadByte returns the index of the first byte of text that is not allowed in a name, or -1.
func BadByte(text string) int {
	for i := range len(text) {
		switch c := text[i]; {
		case 'a' <= c && c <= 'z', 'A' <= c && c <= 'Z', '0' <= c && c <= '9', c == '.', c == '-', c == '_':
		default:
			return i
		}
	}
	return -1
}

// IsAddr reports whether s is an IP address.
func IsAddr(s string) bool {
	startsWithDigit := s != "" && '0' <= s[0] && s[0] <= '9'
	mayBeIPv4 := startsWithDigit && strings.TrimLeft(s, "0123456789.") == ""
	if !mayBeIPv4 && !strings.Contains(s, ":") {
		return false // ParseAddr would allocate an error for every name and every IPv4 entry
	}
	_, err := netip.ParseAddr(s)
	return err == nil && !strings.ContainsAny(s, Blanks+"\n") // ParseAddr takes the names of an entry for part of a zone
}

// Quote quotes untrusted text for an error message, keeping it short and on one
// line. It also names the first invisible character, which is often the mistake.
func Quote(s string) string {
	const limit = 80
	quoted := strconv.Quote(s[:min(len(s), limit)])
	if len(s) > limit {
		quoted += "..."
	}
	if i := strings.IndexFunc(s, invisible); i >= 0 {
		r, _ := utf8.DecodeRuneInString(s[i:])
		quoted += fmt.Sprintf(" (with %s, %U)", describeRune(r), r)
	}
	return quoted
}

func invisible(r rune) bool {
	unprintable := r != '\t' && !unicode.IsPrint(r)
	return unprintable || unicode.In(r, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}

func describeRune(r rune) string {
	names := map[rune]string{
		0: "a NUL byte", '\n': "a line break", '\r': "a carriage return", 0xa0: "a no-break space", 0x202f: "a no-break space",
		0xad: "a soft hyphen", 0x200b: "a zero-width space", 0xfeff: "a byte order mark",
	}
	switch {
	case names[r] != "":
		return names[r]
	case unicode.IsControl(r):
		return "a control character"
	case unicode.IsSpace(r):
		return "a special space"
	}
	return "an invisible character"
}
