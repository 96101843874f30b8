package hostsfile

import (
	"bytes"
	"context"
	"iter"
	"slices"

	"github.com/hostsfile/hostsfile/internal/body"
	"github.com/hostsfile/hostsfile/internal/format"
	"github.com/hostsfile/hostsfile/internal/syntax"
)

// Update replaces the entries in owner's block. Unless f.Adopt is set, it
// leaves the rest of the file as it is. If the owner has no block, Update adds
// one, usually at the end of the file. If entries is empty, Update removes the
// block, and fails with [ErrStranded] if a lost marker has left entries behind. If the
// file does not exist and there is something to write, Update creates it with mode 0644.
//
// If the block already has the same entries in the same order, Update writes
// nothing. Sort entries that come from a map, or every call may rewrite the
// file.
//
// The owner can be any name that no other program uses. It must be 1 to 465
// bytes of UTF-8, with no control characters and no leading or trailing space,
// and it is case-sensitive. If the owner or any entry is invalid, Update
// returns an error that matches [ErrInvalid] and does not open the file.
func (f File) Update(ctx context.Context, owner string, entries []Entry) (Result, error) {
	return f.editEntries(ctx, owner, entries, replacing)
}

// Add adds entries to owner's block, and creates the block if necessary. It
// keeps the block's other lines, including comments. Several processes can
// safely add to the same block at the same time.
//
// The new addresses replace any others that the block has for the same names,
// ignoring case and a trailing dot. For example, adding "192.0.2.2 a" to a
// block that has "192.0.2.1 a b" gives the lines "192.0.2.1 b" and "192.0.2.2
// a". IPv4 and IPv6 are treated separately, so adding an IPv4 address keeps a
// name's IPv6 address. To give one name several IPv4 addresses, pass them in a
// single call.
//
// An entry is already present if one line has its address and all its names,
// spelled the same and in the same order, and its comment if it has one. Add keeps
// that line, which may have other names too, but it still removes the names' other
// addresses. Repeating a call writes nothing. An entry that is too long for one
// line is split first, and each part is treated as an entry.
//
// If an entry is not present, Add removes its names from the block's lines of
// the same address family, and writes the entry on a line of its own. That line
// replaces a line that lost all its names, or else goes after the block's last
// line of text.
//
// Add checks its arguments and creates a missing file as [File.Update] does.
// Unlike Update, it keeps the block's lines if entries is empty.
func (f File) Add(ctx context.Context, owner string, entries []Entry) (Result, error) {
	return f.editEntries(ctx, owner, entries, adding)
}

// editEntries makes the edit that edit returns for the lines of entries.
func (f File) editEntries(ctx context.Context, owner string, entries []Entry, edit func(lines []byte) blockEdit) (Result, error) {
	if err := f.admit(ctx, owner); err != nil {
		return f.fail(err)
	}
	lines, err := Format(entries)
	if err != nil {
		return f.fail(err)
	}
	return f.editBlock(ctx, owner, edit(lines))
}

// Import is like [File.Update] if replace is true, and otherwise like [File.Add],
// but it takes the entries from an iterator such as that of [ReadEntries]. For a
// long list, that needs much less memory than a slice.
//
// Import reads all the entries before it opens the file. If the iterator yields an
// error, Import changes nothing, and its error wraps that error. It stops reading if
// ctx is canceled.
func (f File) Import(ctx context.Context, owner string, entries iter.Seq2[Entry, error], replace bool) (Result, error) {
	if err := f.admit(ctx, owner); err != nil {
		return f.fail(err)
	}
	lines, err := formatAll(ctx, entries)
	if err != nil {
		return f.fail(err)
	}
	if replace {
		return f.editBlock(ctx, owner, replacing(lines))
	}
	return f.editBlock(ctx, owner, adding(lines))
}

// replacing returns the edit that replaces a block's text with lines.
func replacing(lines []byte) blockEdit {
	newBody := func(format.Layout) ([]byte, error) { return lines, nil }
	return blockEdit{retry: repeatable, anySpacing: true, givenLines: lines, newBody: newBody}
}

// adding returns the edit that adds the entries in lines to a block.
func adding(lines []byte) blockEdit {
	newBody := func(current format.Layout) ([]byte, error) { return body.Add(current.Text(), lines), nil }
	return blockEdit{retry: untilDeadline, givenLines: lines, newBody: newBody, covers: syntax.Nothing}
}

// Delete removes names from owner's block. Each argument has one of three forms:
//
//	db               a name, which is removed at every IPv4 and IPv6 address
//	192.0.2.1        an address, which loses all its names
//	192.0.2.1 db     an entry, whose names are removed at that address only
//
// An entry may have any form that [ParseEntries] accepts. Delete ignores case
// and a trailing dot in names. It is not an error if a name is not in the block.
//
// Delete keeps the block's other lines, including comments. However, removing
// the last name on a line removes the line, and removing the last name in the
// block removes the block.
//
// The block does not record who added a name. If two processes add the same
// name, the first to call Delete removes it for both.
//
// If [Adopt.SameNames] is set, Delete also removes the given names and entries
// from lines that are not in any block. An address alone does not select such
// lines. As in every update, SameNames also deletes outside copies of all the
// names that the block has, whatever their addresses.
//
// Delete returns an error that matches [ErrInvalid] if an argument is not a valid
// name, address or entry, unless someone has written that exact name in the block.
// Delete does not expand subnets, or patterns such as "*.test".
func (f File) Delete(ctx context.Context, owner string, names ...string) (Result, error) {
	if f.Adopt != nil && f.Adopt.SameNames {
		adopt := *f.Adopt
		adopt.GivenNames = true
		f.Adopt = &adopt
	}
	return f.editNames(ctx, owner, names, body.Delete, false)
}

// Disable switches off names in owner's block, so that they do not resolve until
// [File.Enable] switches them on again. It selects names as [File.Delete] does.
// With no names, it switches off the whole block. It adopts lines as [File.Add]
// does.
//
// A disabled entry is a comment that starts with "#off ". [Hosts.Disabled]
// returns such entries. Update and Remove discard them with the rest of the
// block. Add and Delete remove names from them as from any other entry, so that
// Enable never restores a stale address.
//
// If a line has both selected names and others, Disable splits it in two, and
// Enable joins the parts again. To make that possible, the disabled part gets a
// comment with the line's names, unless they are too long to fit. If "#off " makes a
// line too long, the line is wrapped or its comment is cut, as described at [Entry].
func (f File) Disable(ctx context.Context, owner string, names ...string) (Result, error) {
	return f.editNames(ctx, owner, names, body.Disable, true)
}

// Enable reverses [File.Disable], and takes the same arguments. With no names,
// it switches on all the disabled entries in owner's block. It does not enable
// an entry that a person has commented out with a plain "#". For both methods,
// it is not an error if a name or the block is missing.
func (f File) Enable(ctx context.Context, owner string, names ...string) (Result, error) {
	return f.editNames(ctx, owner, names, body.Enable, true)
}

// editNames gives the block the text that edit returns for the names that args select. If
// isSwitch is set, edit switches those names. Otherwise it deletes them.
func (f File) editNames(ctx context.Context, owner string, args []string, edit func([]byte, syntax.Picker) []byte, isSwitch bool) (Result, error) {
	if err := f.admit(ctx, owner); err != nil {
		return f.fail(err)
	}
	selected, err := parseSelection(args)
	if err != nil {
		return f.fail(err)
	}
	e := blockEdit{retry: untilDeadline, selected: selected.adoptable, covers: selected.has}
	if isSwitch && len(args) == 0 {
		e.covers = syntax.Every
	}
	e.newBody = func(current format.Layout) ([]byte, error) {
		if err := selected.checkSuspects(current); err != nil {
			return nil, err
		}
		if isSwitch { // a name that enters the block brings its other stranded addresses, or they would be erased as stale
			return edit(current.Reclaim(selected.inFamily).Text(), e.covers), nil
		}
		return edit(current.Omitting(e.covers).Text(), e.covers), nil // an adopted line that is deleted leaves no comment behind
	}
	return f.editBlock(ctx, owner, e)
}

// UpdateFunc reads the entries in owner's block, passes them to update, and
// replaces the block with the entries that update returns. It holds the lock
// throughout, so no other caller can change the block in between. In other
// respects it is like [File.Update].
//
// The callback receives one entry for each line of the block that has an
// address and a name. It may modify the slice. A comment on a line of its own
// is discarded. The callback may keep an invalid name that is already in the
// block, but may not add one. See [File.Edit] for the rules that all callbacks
// must follow.
//
// The callback does not receive the entries that [File.Disable] has switched
// off. They stay in the block even if the callback returns nothing, but they
// lose any name that the callback returns in the same address family.
//
// A crash can leave an owner with two blocks. In that case the callback
// receives the entries of both. If a name has IPv4 addresses in both blocks,
// only the first block's are passed, and likewise for IPv6.
func (f File) UpdateFunc(ctx context.Context, owner string, update func([]Entry) ([]Entry, error)) (Result, error) {
	if err := f.admit(ctx, owner); err != nil {
		return f.fail(err)
	}
	newBody := func(current format.Layout) ([]byte, error) {
		text := current.Text()
		count := bytes.Count(text, []byte("\n"))
		entries := slices.Grow([]Entry(nil), count+count/16) // with some to spare, for a callback that appends
		entries = appendEntries(entries, text, (*syntax.Line).IsEnabled)
		entries, err := update(entries)
		if err != nil {
			return nil, callbackError(err)
		}
		lines, err := formatEntries(entries, knownIn(text))
		if err != nil {
			return nil, err
		}
		return body.KeepDisabled(text, lines), nil
	}
	return f.editBlock(ctx, owner, blockEdit{retry: limited, anySpacing: true, newBody: newBody})
}

// UpdateText is like [File.UpdateFunc], but the callback receives and returns
// the text between the block's markers. Use it to write lines of comments or to
// control spacing. If the callback returns empty text, UpdateText removes the block,
// even one that had no lines before. Otherwise, if the callback returns the
// same text, UpdateText writes nothing.
//
// The text that the callback receives has LF line endings, and UpdateText
// converts the returned text to the line endings that the file uses. Because
// in-place writes pad the block with spaces, UpdateText removes trailing white
// space from both texts, and drops any line that consists of spaces, tabs or "#~".
// Empty lines are kept.
//
// Each returned line must be empty, a comment, a valid entry, or a line that
// the callback received. A new line must be at most 511 bytes long, including
// its line ending. It must not be one of this package's marker or free-space
// comments, and must not contain a NUL or a stray CR. If a line breaks these
// rules, UpdateText returns an error that matches [ErrInvalid] and gives the
// line number.
func (f File) UpdateText(ctx context.Context, owner string, update func(text []byte) ([]byte, error)) (Result, error) {
	if err := f.admit(ctx, owner); err != nil {
		return f.fail(err)
	}
	newBody := func(current format.Layout) ([]byte, error) {
		given := current.Text()
		text, err := update(format.Normalize(given))
		if err != nil {
			return nil, callbackError(err)
		}
		if err := checkText(text, given, current.LineEnding()); err != nil {
			return nil, err
		}
		return format.Normalize(text), nil
	}
	return f.editBlock(ctx, owner, blockEdit{retry: limited, newBody: newBody})
}
