package hostsfile

import (
	"cmp"
	"fmt"
	"net/netip"

	"github.com/hostsfile/hostsfile/internal/entry"
	"github.com/hostsfile/hostsfile/internal/format"
	"github.com/hostsfile/hostsfile/internal/sys"
)

// An Entry gives names to an address.
//
// A name is 1 to 253 ASCII letters, digits, hyphens, underscores and dots,
// with no empty label, and does not look like an address. Order and case are kept.
// An IPv4-mapped address is written as IPv4.
//
// An entry with more than 9 names, or too long for musl, is written as several
// lines. The first name on each is then canonical for that line's names, which
// can change what hostname -f prints. [File.UpdateText] does not wrap.
type Entry struct {
	Addr  netip.Addr
	Names []string // canonical name first
}

// CheckName returns an error that matches [ErrInvalid] if name cannot be used in
// an [Entry]. One invalid name makes a whole update fail, so use CheckName to skip
// bad names that come from elsewhere, such as a peer on the network.
func CheckName(name string) error {
	return invalid(entry.CheckName(name))
}

// Format returns the lines that [Update] would write for entries, with LF line
// endings and without markers. It is useful in a callback of [File.UpdateText].
// If an entry is invalid, the error matches [ErrInvalid].
func Format(entries []Entry) ([]byte, error) {
	if err := checkEntries(entries, nil); err != nil {
		return nil, err
	}
	return render(entries, "\n")
}

// checkEntries returns an error for the first entry that cannot be written. It
// accepts the names and zones in known, which the block already has.
func checkEntries(entries []Entry, known map[string]bool) error {
	for i, e := range entries {
		if err := entry.Entry(e).Check(known); err != nil {
			return fmt.Errorf("%w: entry %d (%s): %v", ErrInvalid, i+1, entry.Entry(e).Label(), err)
		}
	}
	return nil
}

// render returns the lines for entries, which must have been checked.
func render(entries []Entry, eol string) ([]byte, error) {
	size := 0
	for _, e := range entries {
		if size += entry.Entry(e).Size(eol); size > format.MaxSize {
			return nil, ErrTooLarge
		}
	}
	body := make([]byte, 0, size)
	for _, e := range entries {
		body = entry.Entry(e).Append(body, eol)
	}
	return body, nil
}

// Adopt picks what, outside every block, is the owner's own: lines that its
// earlier release wrote, or that were stranded when another program damaged the
// markers. Whatever any field picks is adopted. Use keyed literals.
//
// What is adopted leaves its place in the same update, on every call. Update
// drops it, as it does the old block. A callback gets it after the block's own
// lines, less what those repeat. Another owner's block is never touched.
//
// Begin, End and Tag are comments of one line, and are compared less blanks at
// both ends. A name that is picked leaves its line, whose other names and
// comment stay; a line with no name left goes. Name and SameNames never take
// localhost.
type Adopt struct {
	// Begin and End pick each section between two such lines, and the two. A
	// section holds no second Begin and no marker of this package. A lone Begin
	// or End picks nothing, but the two become a section if a block that stood
	// between them is removed. Set both or neither, and not to the same text.
	Begin, End string

	// Tag picks each line that ends in this comment.
	Tag string

	// Name picks single names, which it gets as the file spells them. It runs
	// under the lock, maybe more than once for a name, and has to answer alike.
	Name func(addr netip.Addr, name string) bool `json:"-"`

	// SameNames picks each name that the block has or gets, whatever its
	// address. Names match as in [Hosts.Lookup]. A callback does not get what
	// only SameNames picks.
	SameNames bool
}

// rule checks a, which may be nil, and returns it in the form that the planner uses.
func (a *Adopt) rule() (format.Adopt, error) {
	if a == nil {
		return format.Adopt{}, nil
	}
	rule, err := entry.CheckAdopt(format.Adopt(*a))
	return rule, invalid(err)
}

// A bodyFunc returns the lines that the owner's block should have, each ending
// in eol, given the current layout of the file.
type bodyFunc func(current format.Layout, eol string) ([]byte, error)

// planBlock checks owner and f.Adopt, and returns a plan that gives owner's block
// the lines from newBody. If exact is set, differences in spacing count as a change.
func (f File) planBlock(owner string, exact bool, newBody bodyFunc) (func(before []byte) (change, error), error) {
	rule, err := f.Adopt.rule()
	return func(before []byte) (change, error) {
		data := f.orInitial(before)
		if err := checkText(data); err != nil {
			return nil, err
		}
		eol := format.LineEnding(data, sys.LineEnding)
		layout := format.Survey(data, owner, eol, rule)
		body, err := newBody(layout, eol)
		if err != nil {
			return nil, err
		}
		c := layout.Change(body, exact)
		if c.Done() && len(data) == len(before) { // the lengths differ if Initial still has to be written
			return nil, nil
		}
		return c, nil
	}, cmp.Or(invalid(entry.CheckOwner(owner)), err)
}

func (f File) orInitial(data []byte) []byte {
	if len(data) == 0 {
		return f.Initial
	}
	return data
}

// setRequest returns the request for Update.
func (f File) setRequest(owner string, entries []Entry) (request, error) {
	plan, err := f.planBlock(owner, false, func(_ format.Layout, eol string) ([]byte, error) {
		return render(entries, eol)
	})
	return request{plan: plan, planFirst: true, untilDeadline: true, repeatable: true}, cmp.Or(checkEntries(entries, nil), err)
}

// funcRequest returns the request for UpdateFunc.
func (f File) funcRequest(owner string, update func([]Entry) ([]Entry, error)) (request, error) {
	plan, err := f.planBlock(owner, false, func(current format.Layout, eol string) ([]byte, error) {
		given := string(format.Normalize(current.Text()))
		entries, err := update(appendEntries(nil, given))
		if err != nil {
			return nil, callbackError(err)
		}
		if checkEntries(entries, nil) != nil { // only then is the vocabulary worth building
			if err := checkEntries(entries, entry.Vocabulary(given)); err != nil {
				return nil, err
			}
		}
		return render(entries, eol)
	})
	return request{plan: plan, planFirst: true}, err
}

// textRequest returns the request for UpdateText.
func (f File) textRequest(owner string, update func([]byte) ([]byte, error)) (request, error) {
	plan, err := f.planBlock(owner, true, func(current format.Layout, eol string) ([]byte, error) {
		given := current.Text()
		text, err := update(format.Normalize(given))
		if err != nil {
			return nil, callbackError(err)
		}
		if len(text) > format.MaxSize {
			return nil, ErrTooLarge
		}
		body, err := entry.CheckText(text, given, eol)
		return body, invalid(err)
	})
	return request{plan: plan, planFirst: true}, err
}

// addRequest returns the request for Add.
func (f File) addRequest(owner string, entries []Entry) (request, error) {
	additions := make([]entry.Commented, len(entries))
	for i, e := range entries {
		additions[i].Entry = entry.Entry(e)
	}
	plan, err := f.planBlock(owner, true, func(current format.Layout, eol string) ([]byte, error) {
		return entry.Add(current.Text(), eol, additions), nil
	})
	return request{plan: plan, planFirst: true, untilDeadline: true}, cmp.Or(checkEntries(entries, nil), err)
}

// deleteRequest returns the request for Delete.
func (f File) deleteRequest(owner string, names []string) (request, error) {
	selection, selectErr := entry.Select(names)
	if f.Adopt != nil && f.Adopt.SameNames { // adopt the names, so that they are deleted with the block's own
		adopt, matches := *f.Adopt, f.Adopt.Name
		adopt.Name = func(addr netip.Addr, name string) bool {
			return selection.Adopts(addr, name) || matches != nil && matches(addr, name)
		}
		f.Adopt = &adopt
	}
	plan, err := f.planBlock(owner, true, func(current format.Layout, eol string) ([]byte, error) {
		body, err := selection.Delete(current.Text(), eol)
		return body, invalid(err)
	})
	return request{plan: plan, planFirst: true, untilDeadline: true}, cmp.Or(invalid(selectErr), err)
}
