package hostsfile

import (
	"bytes"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/hostsfile/hostsfile/internal/format"
	"github.com/hostsfile/hostsfile/internal/syntax"
	"github.com/hostsfile/hostsfile/internal/sys"
)

// This file works out, from the old content, the change that a call makes.

// A blockEdit describes a change to one owner's block.
type blockEdit struct {
	// newBody returns the lines that the block should have, each ending in LF.
	newBody func(current format.Layout) ([]byte, error)

	// One of these has the names that the caller passed, if there are any.
	givenLines []byte        // the entries, as Format returns them
	selected   syntax.Picker // the names to delete or switch that may be adopted

	// covers selects the names that the caller expects to be gone or switched afterwards. The
	// call fails if one of them is still stranded. It is nil if the whole block is replaced.
	covers syntax.Picker

	retry      retryPolicy
	anySpacing bool // a block that differs only in spacing and empty lines needs no change
	skipAfter  bool // see request
}

// editBlock makes the edit e to owner's block. Every call that changes a block goes through
// it, after calling admit.
func (f File) editBlock(ctx context.Context, owner string, e blockEdit) (Result, error) {
	plan := func(before []byte) (change, error) { return f.planBlock(before, owner, e) }
	result, err := f.run(ctx, request{plan: plan, planFirst: true, retry: e.retry, skipAfter: e.skipAfter})
	if err == nil && len(e.givenLines) == 0 { // given entries have been reclaimed, so the check would only cost a scan
		err = format.CheckStranded(result.After, owner, e.covers)
	}
	return result, pathError("update", f.Path, err)
}

// fail returns the results of a call that changes a block, and has failed with err before opening the file.
func (f File) fail(err error) (Result, error) { return Result{}, pathError("update", f.Path, err) }

// admit returns an error if owner or f.Adopt is invalid, or if ctx has already ended. A call
// starts with it, because a deadline that passes while the call reads a long list does not count.
func (f File) admit(ctx context.Context, owner string) error {
	err := checkOwner(owner)
	if err == nil && f.Adopt != nil {
		err = f.Adopt.check()
	}
	if err != nil {
		return invalid(err)
	}
	return explainTimeout(ctx.Err(), f.Path)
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

// start returns the content from which a change starts, given the content on disk.
// It differs only if the file is missing or blank; see [File.Initial].
func (f File) start(before []byte) []byte {
	if !isBlank(before) {
		return before
	}
	eol := format.LineEnding(before, sys.LineEnding)
	initial := f.Initial
	if initial == nil && f.Path != "" && isSystemPath(f.Path) {
		initial = []byte("127.0.0.1\tlocalhost" + eol + "::1\tlocalhost" + eol)
	}
	if len(before) > 0 && isBlank(initial) { // which every call would otherwise add again
		return before
	}
	if len(before) > 0 && !bytes.HasSuffix(before, []byte("\n")) {
		return slices.Concat(before, []byte(eol), initial)
	}
	return append(slices.Clip(before), initial...)
}

// isBlank reports whether data has only white space, as after "echo > hosts".
func isBlank(data []byte) bool { return len(bytes.TrimLeft(data, syntax.BOM+syntax.Blanks+"\n")) == 0 }

// owesInitial reports whether f.Initial has to be written, even by a call that has
// nothing else to write.
func (f File) owesInitial(before []byte) bool {
	return f.Initial != nil && len(f.start(before)) > len(before)
}

// isSystemPath reports whether path, or the file that it links to, is some system's
// hosts file. The path on Windows ends in the same way.
func isSystemPath(path string) bool {
	for _, name := range []string{path, sys.RealPath(path)} {
		abs, _ := filepath.Abs(name) // on error, locking has already failed
		abs = filepath.ToSlash(abs)
		if strings.HasSuffix(strings.ToLower(abs), "/etc/hosts") {
			return true
		}
	}
	return false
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
