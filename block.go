package hostsfile

import (
	"net/netip"
	"slices"
	"strings"
	"sync"

	"github.com/hostsfile/hostsfile/internal/entry"
	"github.com/hostsfile/hostsfile/internal/format"
	"github.com/hostsfile/hostsfile/internal/retry"
	"github.com/hostsfile/hostsfile/internal/sys"
)

// Adopt selects lines and names that are not in any block, and that an update
// should treat as its own. Use it to take over the lines that your program
// wrote before it used this package, and to recover entries after another
// program has deleted one of your markers. Nothing in another owner's block is
// ever selected.
//
// Begin, End and Tag select whole lines. Name and SameNames select individual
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
	// any block, so that a stale line cannot override the block. The owner's names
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

	// GivenNames is like SameNames, but it selects only the names that are passed to
	// the call, and so leaves the outside copies of the block's other names alone.
	// [File.UpdateFunc] and [File.UpdateText] are passed no names.
	GivenNames bool
}

// rule checks a, which may be nil, and returns it in the form that the planner uses.
func (a *Adopt) rule() (format.Adopt, error) {
	if a == nil {
		return format.Adopt{}, nil
	}
	rule, err := entry.CheckAdopt(format.Adopt{Begin: a.Begin, End: a.End, Tag: a.Tag, Name: a.Name, SameNames: a.SameNames})
	return rule, invalid(err)
}

// A bodyFunc returns the lines that the owner's block should have, each ending
// in eol, given the current layout of the file.
type bodyFunc func(current *format.Layout, eol string) ([]byte, error)

// blockRequest checks owner and f.Adopt, and returns a request that gives owner's
// block the lines from newBody. If exact is set, differences in spacing count as a change.
func (f File) blockRequest(owner string, exact bool, policy retry.Policy, given func(netip.Addr, []byte) bool, newBody bodyFunc) (request, error) {
	if err := entry.CheckOwner(owner); err != nil {
		return request{}, invalid(err)
	}
	rule, err := f.Adopt.rule()
	if err != nil {
		return request{}, err
	}
	if f.Adopt != nil && f.Adopt.GivenNames {
		rule.Given = given
	}
	plan := func(before []byte) (change, error) {
		data := f.start(before)
		if err := checkSizeAndEncoding(data); err != nil {
			return nil, err
		}
		eol := format.LineEnding(data, sys.LineEnding)
		layout := format.Survey(data, owner, eol, rule)
		body, err := newBody(&layout, eol)
		if err != nil {
			return nil, err
		}
		c := layout.Change(body, exact)
		if c.Done() && !f.owesInitial(before) {
			return nil, nil
		}
		return c, nil
	}
	return request{plan: plan, planFirst: true, retry: policy}, nil
}

// setRequest returns the request for Update.
func (f File) setRequest(owner string, entries []Entry) (request, error) {
	if err := checkEntries(entries, nil); err != nil {
		return request{}, err
	}
	names := sync.OnceValue(func() *format.NameSet {
		body, _ := render(entries, "\n")
		return format.NamesIn(body)
	})
	given := func(addr netip.Addr, name []byte) bool { return names().Replaces(addr, name) }
	return f.blockRequest(owner, false, retry.Repeatable, given, func(_ *format.Layout, eol string) ([]byte, error) {
		return render(entries, eol)
	})
}

// funcRequest returns the request for UpdateFunc.
func (f File) funcRequest(owner string, update func([]Entry) ([]Entry, error)) (request, error) {
	return f.blockRequest(owner, false, retry.Limited, nil, func(current *format.Layout, eol string) ([]byte, error) {
		text := current.Text(nil)
		given := string(format.Normalize(text, "\n"))
		lines := strings.Count(given, "\n")
		entries := slices.Grow([]Entry(nil), lines+lines/16) // with some to spare, for a callback that appends
		entries = appendEntries(entries, given)
		entries, err := update(entries)
		if err != nil {
			return nil, callbackError(err)
		}
		if checkEntries(entries, nil) != nil { // check again, now allowing the names that the block already has
			if err := checkEntries(entries, entry.Vocabulary(given)); err != nil {
				return nil, err
			}
		}
		body, err := render(entries, eol)
		if err != nil {
			return nil, err
		}
		return entry.KeepDisabled(text, body, eol), nil
	})
}

// textRequest returns the request for UpdateText.
func (f File) textRequest(owner string, update func([]byte) ([]byte, error)) (request, error) {
	return f.blockRequest(owner, true, retry.Limited, nil, func(current *format.Layout, eol string) ([]byte, error) {
		given := current.Text(nil)
		text, err := update(format.Normalize(given, "\n"))
		if err != nil {
			return nil, callbackError(err)
		}
		if len(text) > format.MaxSize {
			return nil, ErrTooLarge
		}
		body, err := entry.BodyFromText(text, given, eol)
		return body, invalid(err)
	})
}

// addRequest returns the request for Add.
func (f File) addRequest(owner string, entries []Entry) (request, error) {
	if err := checkEntries(entries, nil); err != nil {
		return request{}, err
	}
	additions, err := render(entries, "\n")
	if err != nil {
		return request{}, err
	}
	additions = entry.WithoutRepeats(additions)
	names := sync.OnceValue(func() *format.NameSet { return format.NamesIn(additions) })
	given := func(addr netip.Addr, name []byte) bool { return names().Replaces(addr, name) }
	inOtherFamily := func(addr netip.Addr, name []byte) bool {
		return f.Adopt.GivenNames && given(addr, name) && !names().Has(format.SameFamily, addr, name)
	}
	return f.blockRequest(owner, true, retry.UntilDeadline, given, func(current *format.Layout, eol string) ([]byte, error) {
		return entry.Add(current.Text(inOtherFamily), eol, additions), nil
	})
}

// deleteRequest returns the request for Delete.
func (f File) deleteRequest(owner string, names []string) (request, error) {
	selection, err := entry.Select(names)
	if err != nil {
		return request{}, invalid(err)
	}
	if f.Adopt != nil && f.Adopt.SameNames { // adopt the names, so that they are deleted with the block's own
		adopt := *f.Adopt
		adopt.GivenNames = true
		f.Adopt = &adopt
	}
	return f.blockRequest(owner, true, retry.UntilDeadline, selection.CanAdopt, func(current *format.Layout, eol string) ([]byte, error) {
		*current = current.Reclaim(selection.CanAdopt)
		body, err := selection.Delete(*current, eol)
		return body, invalid(err)
	})
}

// switchRequest returns the request for Disable if off is set, and otherwise for Enable.
func (f File) switchRequest(owner string, names []string, off bool) (request, error) {
	selection, err := entry.Select(names)
	if err != nil {
		return request{}, invalid(err)
	}
	return f.blockRequest(owner, true, retry.UntilDeadline, selection.CanAdopt, func(current *format.Layout, eol string) ([]byte, error) {
		*current = current.Reclaim(selection.CanAdopt)
		body, err := selection.Switch(current.Text(nil), eol, off)
		return body, invalid(err)
	})
}
