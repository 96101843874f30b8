// Package entry checks, parses and formats the lines of a hosts file, and edits
// the lines of a block. Both the library and the command use it.
package entry

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/hostsfile/hostsfile/internal/format"
)

// An Entry has the same fields as a hostsfile.Entry, and converts to and from it.
type Entry struct {
	Addr  netip.Addr
	Names []string
}

const (
	MaxLine  = 511 // bytes in a line, with its ending: musl reads any more as a new line
	MaxNames = 9   // names on a line: Windows ignores the tenth

	maxText  = MaxLine - len("\r\n") // always allowing for CRLF makes an entry wrap the same way in every file
	maxName  = 253                   // as in DNS
	maxZone  = 64                    // enough for an interface name, and leaves room on the line for any name
	maxOwner = MaxLine - len(format.BeginPrefix) - len(format.BeginSuffix)
)

// CheckOwner returns an error if owner cannot be written in a marker.
func CheckOwner(owner string) error {
	var cause string
	switch {
	case owner == "":
		cause = "is empty"
	case len(owner) > maxOwner:
		cause = fmt.Sprintf("is longer than %d bytes", maxOwner)
	case !utf8.ValidString(owner):
		cause = "is not UTF-8"
	case strings.ContainsFunc(owner, func(r rune) bool { return unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp) }):
		cause = "has a control character"
	case strings.TrimSpace(owner) != owner:
		cause = "starts or ends with a space"
	default:
		return nil
	}
	return fmt.Errorf("owner %s %s", Quote(owner), cause)
}

// Label returns enough of e for a person to find it in a list.
func (e Entry) Label() string {
	if !e.Addr.IsValid() && len(e.Names) > 0 {
		return Quote(e.Names[0])
	}
	return e.Addr.WithZone("").String()
}

// Check returns an error if e cannot be written to a hosts file. It accepts the
// names and zones in known, which is nil or comes from Vocabulary.
func (e Entry) Check(known map[string]bool) error {
	zone := e.Addr.Zone()
	badZone := len(zone) > maxZone || strings.ContainsFunc(zone, notInName)
	switch {
	case !e.Addr.IsValid():
		return errors.New("no address")
	case len(e.Names) == 0:
		return errors.New("no name for the address")
	case badZone && !known["%"+zone]:
		return fmt.Errorf("zone %s is not an interface name", Quote(zone))
	}
	for _, name := range e.Names {
		if err := CheckName(name); err != nil && !known[name] {
			if e.BlocksAddress() {
				return fmt.Errorf("%s is an address, and a hosts file cannot block an address, only a name", Quote(name))
			}
			return err
		}
	}
	return nil
}

// BlocksAddress reports whether e looks like an attempt to block an address, such
// as "0.0.0.0 192.0.2.7".
func (e Entry) BlocksAddress() bool {
	blocks := e.Addr.IsUnspecified() || e.Addr.IsLoopback()
	return blocks && len(e.Names) == 1 && IsAddr(e.Names[0])
}

// CheckName returns an error if name cannot be written to a hosts file.
func CheckName(name string) error {
	if cause := nameFault(name); cause != "" {
		return fmt.Errorf("name %s %s", Quote(name), cause)
	}
	return nil
}

// Vocabulary returns the invalid names and the zones in text, the lines of a block.
// An update may keep these. Entries inside comments are included,
// so that an entry that is commented out can be enabled again.
func Vocabulary(text string) map[string]bool {
	known := map[string]bool{}
	for line := range strings.Lines(text) {
		line = strings.TrimPrefix(line, format.BOM)
		words := fields(strings.ReplaceAll(line, "#", " "))
		if i := slices.IndexFunc(words, IsAddr); i >= 0 {
			_, zone, _ := strings.Cut(words[i], "%")
			for _, word := range append(words[i+1:], "%"+zone) {
				if nameFault(word) != "" {
					known[word] = true
				}
			}
		}
	}
	return known
}

// nameFault says why name cannot be written to a hosts file, or returns "".
func nameFault(name string) string {
	bad := strings.IndexFunc(name, notInName)
	switch {
	case name == "":
		return "is empty"
	case len(name) > maxName:
		return fmt.Sprintf("is longer than %d bytes", maxName)
	case IsAddr(name):
		return "is an address: address and name are swapped, or two entries run together"
	case strings.Count(name, ".") >= 3 && strings.Trim(name, "0123456789.") == "":
		return "looks like a mistyped address"
	case bad >= 0 && name[bad] == '*':
		return "is a pattern: a hosts file has no wildcards"
	case bad >= 0 && name[bad] >= utf8.RuneSelf && strings.ContainsFunc(name, invisible):
		return "has a character that cannot be seen"
	case bad >= 0 && name[bad] >= utf8.RuneSelf:
		return "is not ASCII: use punycode (xn--...)"
	case bad >= 0:
		return fmt.Sprintf("contains %q", name[bad])
	case name[0] == '.' || strings.Contains(name, ".."):
		return "has an empty label"
	case strings.Trim(name, "-_.") == "":
		return "has no letter or digit"
	}
	return ""
}

func notInName(r rune) bool {
	switch {
	case 'a' <= r && r <= 'z', 'A' <= r && r <= 'Z', '0' <= r && r <= '9':
		return false
	}
	return r != '.' && r != '-' && r != '_'
}

// IsAddr reports whether s is an IP address.
func IsAddr(s string) bool {
	if strings.Trim(s, "0123456789.") != "" && !strings.Contains(s, ":") {
		return false // ParseAddr would allocate an error for every ordinary name
	}
	_, err := netip.ParseAddr(s)
	return err == nil && !strings.ContainsFunc(s, format.IsBlank) // ParseAddr takes any names for part of a zone
}

// Append appends e, which must have been checked, to text. It uses as many lines
// as it needs to stay within MaxNames and MaxLine, and ends each with eol.
func (e Entry) Append(text []byte, eol string) []byte {
	var buf [64]byte // enough for most addresses, so that head needs no allocation
	head := e.Addr.Unmap().AppendTo(buf[:0])
	head = append(head, '\t')
	return appendWrapped(text, head, e.Names, nil, eol)
}

// Size returns the number of bytes that Append adds.
func (e Entry) Size(eol string) int {
	var buf [MaxLine]byte
	return len(e.Append(buf[:0], eol))
}

// head returns what comes before the names on a line for e.
func (e Entry) head() string { return e.Addr.Unmap().String() + "\t" }

// fitting returns how many of names fit on a line that has used bytes and room for
// most more names.
func fitting[T format.Text](used, most int, names []T) int {
	most = min(len(names), most)
	for n := range most {
		used += len(" ") + len(names[n])
		if used > maxText {
			return n
		}
	}
	return most
}

// fields splits s at ASCII white space only, as resolvers do.
func fields(s string) []string { return strings.FieldsFunc(s, format.IsBlank) }
