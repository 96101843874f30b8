package hostsfile

import (
	"errors"
	"fmt"
	"net/netip"
	"strings"

	"github.com/hostsfile/hostsfile/internal/format"
	"github.com/hostsfile/hostsfile/internal/syntax"
)

// Adopt selects lines and names that are not in any block, and that an update
// should treat as its own. Use it to take over the lines that your program
// wrote before it used this package, and to recover entries after another
// program has deleted your markers. Nothing in another owner's block is
// ever selected.
//
// Begin, End and Tag select whole lines. The other fields select individual
// names: the other names on the line and its comment are kept, and the line is
// removed only if no name is left. You can combine the fields.
//
// Each update removes the selected text from where it was. Names that SameNames
// selects are simply deleted. What happens to the text that the other fields
// select depends on the method:
//
//   - [File.Update] discards it, as it does the block's old entries.
//   - [File.Add], [File.Delete], [File.Disable] and [File.Enable] move it into
//     the block, and then make their change.
//   - [File.UpdateFunc] and [File.UpdateText] pass it to the callback after the
//     block's own lines, omitting duplicates.
//
// If a line moves because all its names are selected, its comment gets a line of
// its own, since another program may delete every line that has that comment.
//
// Begin, End and Tag must each be a one-line comment that starts with "#".
// White space around them is ignored. Later releases may add fields, so use
// field names in struct literals.
type Adopt struct {
	// Begin and End are the comments that your program used to write before and
	// after its entries. They select each such section of the file, including the
	// two comments. Set both or neither, and make them different.
	//
	// A section starts at the nearest Begin comment before its End comment. It is
	// ignored if it contains one of this package's markers.
	Begin, End string

	// Tag selects each line that ends with this comment.
	Tag string

	// Name selects each name for which it returns true, except localhost. It
	// receives the name as it is spelled in the file. It is called while the lock
	// is held, possibly several times for the same name, and must return the same
	// result each time.
	Name func(addr netip.Addr, name string) bool `json:"-"`

	// SameNames deletes the owner's names from IPv4 and IPv6 lines that are not in
	// any block, so that a stale line cannot compete with the block. The owner's names
	// are the enabled ones that its block has before or after the update.
	// This permanently deletes names that a person added by hand, too.
	//
	// Names that differ in case or by a trailing dot count as the same name, with
	// one exception. Some resolvers treat such spellings as different names, so
	// another spelling is kept if the block gives the name the same address. For
	// example, if the block has "192.0.2.1 db":
	//
	//	192.0.2.1 db    is deleted
	//	192.0.2.9 db    is deleted
	//	192.0.2.9 DB    is deleted
	//	192.0.2.1 DB    is kept
	//
	// SameNames never deletes the standard names that operating systems put in a
	// new hosts file, such as localhost, localhost.localdomain, ip6-loopback and
	// broadcasthost.
	SameNames bool

	// GivenNames selects the names that are passed to the call, with the same
	// exceptions as SameNames. Unlike SameNames, it leaves the outside copies of the
	// block's other names alone. If [File.Add] is given a name in only one address
	// family, it deletes the name's outside addresses in the other. [File.UpdateFunc]
	// and [File.UpdateText] are passed no names.
	GivenNames bool
}

// check returns an error if one of a's comments is invalid.
func (a *Adopt) check() error {
	for _, given := range []string{a.Begin, a.End, a.Tag} {
		text := trimBlanks(given)
		isComment := strings.HasPrefix(text, "#") && !strings.ContainsAny(text, notInComment)
		usable := isComment && !format.IsOurs([]byte(text))
		if given != "" && !usable {
			return fmt.Errorf("cannot adopt by %s: it must be a comment of one line, and not a marker of this package", syntax.Quote(given))
		}
	}
	onlyOne := (a.Begin == "") != (a.End == "")
	same := a.Begin != "" && trimBlanks(a.Begin) == trimBlanks(a.End)
	if onlyOne || same {
		return errors.New("to adopt a section, set both Begin and End, to different comments")
	}
	return nil
}

// extend returns layout, extended to adopt what a selects for the edit e. It leaves out
// SameNames, which depends on the result of the edit.
func (a *Adopt) extend(layout format.Layout, e blockEdit) format.Layout {
	var pick syntax.Picker
	if a.GivenNames && e.selected != nil {
		pick = e.selected
	} else if a.GivenNames {
		given := syntax.NamesIn(e.givenLines, (*syntax.Line).IsEnabled)
		pick = given.Replaces
		layout = layout.Omitting(func(addr netip.Addr, name []byte) bool {
			return !given.Has(syntax.SameFamily, addr, name) && given.Replaces(addr, name)
		})
	}
	if a.Name != nil {
		pick = pick.Or(func(addr netip.Addr, name []byte) bool {
			return !syntax.HasKey(name, "localhost") && a.Name(addr, string(name))
		})
	}
	return layout.Adopting(trimBlanks(a.Begin), trimBlanks(a.End), trimBlanks(a.Tag), pick)
}

func trimBlanks(text string) string { return strings.Trim(text, syntax.Blanks) }
