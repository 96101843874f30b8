package hostsfile

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/hostsfile/hostsfile/internal/format"
	"github.com/hostsfile/hostsfile/internal/syntax"
)

// This file checks what the callbacks of UpdateFunc and UpdateText return. A callback may
// keep an invalid name or line that someone has written in the block, but may not add one.

// A vocabulary returns the set of the invalid names in a block, and of its zones with their
// "%". It is a function because the set is needed only if a check fails. It may be nil.
type vocabulary func() map[string]bool

func (v vocabulary) has(word string) bool { return v != nil && v()[word] }

// knownIn returns the vocabulary of text, the lines of a block. It includes the entries inside
// comments, so that an entry that is commented out can be enabled again.
func knownIn(text []byte) vocabulary {
	return sync.OnceValue(func() map[string]bool {
		known := map[string]bool{}
		for _, l := range syntax.Lines(bytes.ReplaceAll(text, []byte("#"), []byte(" "))) {
			first := slices.IndexFunc(l.Words, isAddr)
			if first < 0 {
				continue
			}
			_, zone, _ := strings.Cut(string(l.Words[first]), "%")
			known["%"+zone] = true
			for _, name := range l.Words[first+1:] {
				if syntax.CheckName(string(name)) != nil {
					known[string(name)] = true
				}
			}
		}
		return known
	})
}

// checkText checks the text that a callback of UpdateText returned for the block's text
// given. The file's lines end in eol.
func checkText(text, given []byte, eol string) error {
	if len(text) > format.MaxSize {
		return ErrTooLarge
	}
	known := knownIn(given)
	givenLines := sync.OnceValue(func() []string { return slices.Sorted(strings.Lines(string(format.Normalize(given)))) })
	n := 0
	for _, l := range syntax.Lines(text) {
		n++
		line := bytes.TrimSuffix(l.Raw, []byte("\r\n"))
		line = bytes.TrimSuffix(line, []byte("\n"))
		err := checkLine(line, l, eol, known)
		if err == nil {
			continue
		}
		_, wasGiven := slices.BinarySearch(givenLines(), string(syntax.TrimRight(line))+"\n")
		if !wasGiven || format.IsOurs(line) {
			return fmt.Errorf("%w: line %d, %s: %v", ErrInvalid, n, syntax.Quote(string(line)), err)
		}
	}
	return nil
}

// checkLine accepts an empty line, a comment or an entry. line is l without its ending.
func checkLine(line []byte, l *syntax.Line, eol string, known vocabulary) error {
	switch {
	case format.IsOurs(line):
		return errors.New("it is a marker or a free line of this package")
	case bytes.ContainsAny(line, notInComment) || bytes.HasPrefix(line, []byte(syntax.BOM)):
		return errors.New("it contains a NUL, a byte order mark or a CR with no LF")
	case len(syntax.TrimRight(line))+len(eol) > syntax.MaxLine:
		return fmt.Errorf("it is longer than %d bytes with its line ending", syntax.MaxLine)
	case l.IsEnabled():
		return entryOf(l).check(known)
	case !l.Off && len(l.Words) > 0:
		return errors.New("it is not a comment, nor an address followed by names")
	}
	return nil
}
