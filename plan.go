package hostsfile

import (
	"context"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/hostsfile/hostsfile/internal/format"
	"github.com/hostsfile/hostsfile/internal/syntax"
	"github.com/hostsfile/hostsfile/internal/sys"
)

// A blockEdit describes a change to one owner's block.
type blockEdit struct {
	// newBody returns the lines that the block should have, each ending in LF.
	newBody func(current format.Layout) ([]byte, error)

	// One of these has the names that the caller passed, if there are any.
	givenLines []byte        // the entries, as Format returns them
	selected   syntax.Picker // the names to delete or switch that may be adopted

	retry      retryPolicy
	anySpacing bool // a block that differs only in spacing and empty lines needs no change
	skipAfter  bool // see request
}

// editBlock makes the edit e to owner's block. Every call that changes a block goes through it.
func (f File) editBlock(ctx context.Context, owner string, e blockEdit) (Result, error) {
	if err := f.check(owner); err != nil {
		return f.fail(err)
	}
	plan := func(before []byte) (change, error) { return f.planBlock(before, owner, e) }
	result, err := f.run(ctx, request{plan: plan, planFirst: true, retry: e.retry, skipAfter: e.skipAfter})
	return result, pathError("update", f.Path, err)
}

// fail returns the results of a call that changes a block, and has failed with err before opening the file.
func (f File) fail(err error) (Result, error) { return Result{}, pathError("update", f.Path, err) }

// check returns an error if owner or f.Adopt is invalid.
func (f File) check(owner string) error {
	err := checkOwner(owner)
	if err == nil && f.Adopt != nil {
		err = f.Adopt.check()
	}
	return invalid(err)
}

// planBlock returns the change that e makes to a file whose content is before, or nil if
// nothing needs to be written.
func (f File) planBlock(before []byte, owner string, e blockEdit) (change, error) {
	data := f.start(before)
	if err := checkSizeAndEncoding(data); err != nil {
		return nil, err
	}
	layout := format.Survey(data, owner, format.LineEnding(data, sys.LineEnding))
	if f.Adopt != nil {
		layout = f.Adopt.extend(layout, e)
	}
	if e.selected != nil {
		layout = layout.Reclaim(e.selected)
	}
	lines, err := e.newBody(layout)
	if err != nil {
		return nil, err
	}
	c := layout.Change(lines, !e.anySpacing)
	if f.Adopt != nil && f.Adopt.SameNames {
		c = c.WithSameNames()
	}
	if c.Done() && !f.owesInitial(before) {
		return nil, nil
	}
	return c, nil
}

// maxOwner makes a Begin marker fit on a line.
const maxOwner = syntax.MaxLine - len(format.BeginPrefix) - len(format.BeginSuffix)

// checkOwner returns an error if owner cannot be written in a marker.
func checkOwner(owner string) error {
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
	return fmt.Errorf("owner %s %s", syntax.Quote(owner), cause)
}
