package entry

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/hostsfile/hostsfile/internal/format"
)

// This file writes entries that have comments, within the limits of a line.

// A Commented is an entry with an optional comment.
type Commented struct {
	Entry
	Comment string // the text after "#"
}

// Append is like Entry.Append, but it also writes the comment.
func (c Commented) Append(text []byte, eol string) []byte {
	if c.Comment == "" {
		return c.Entry.Append(text, eol)
	}
	return appendWrapped(text, []byte(c.head()), c.Names, []byte(" #"+c.Comment), eol)
}

// AppendAddition appends c to text in the form that Add takes. Unlike Append, it
// leaves the comment after the first line's names however long it is.
func (c Commented) AppendAddition(text []byte) []byte {
	start := len(text)
	text = c.Entry.Append(text, "\n")
	if c.Comment == "" {
		return text
	}
	newline := format.LineStop(text, start) - 1
	return slices.Insert(text, newline, []byte(" #"+c.Comment)...)
}

// appendWrapped appends as many lines as names need, each starting with head. The
// comment follows the first line's names, or comes above them if it does not fit.
//
// Resolvers take the first name on a line for the canonical name of the others. So
// every line starts with names[0], unless the next name is too long to fit after it.
func appendWrapped[T format.Text](text, head []byte, names []T, comment []byte, eol string) []byte {
	if bytes.HasPrefix(comment, []byte("#")) {
		comment = slices.Concat([]byte(" "), comment) // some resolvers read "a#note" as a name
	}
	first, aliases := names[0], names[1:]
	for {
		n := fitting(len(head)+len(first), MaxNames-1, aliases)
		if len(comment) > 0 && len(head)+len(first)+len(" ")+joinedSize(aliases[:n])+len(comment) > maxText {
			text = appendComment(text, strings.TrimLeft(string(comment), format.Blanks), eol)
			comment = nil
		}
		text = append(text, head...)
		text = append(text, first...)
		for _, name := range aliases[:n] {
			text = append(text, ' ')
			text = append(text, name...)
		}
		text = append(text, comment...)
		text = append(text, eol...)

		aliases = aliases[n:]
		comment = nil
		if len(aliases) == 0 {
			return text
		}
		first = names[0]
		if fitting(len(head)+len(first), 1, aliases) == 0 {
			first, aliases = aliases[0], aliases[1:]
		}
	}
}

// joinedSize returns the number of bytes in names, with a space between each two.
func joinedSize[T format.Text](names []T) int {
	size := len(names) - 1
	for _, name := range names {
		size += len(name)
	}
	return size
}

// appendComment appends comment, which starts with "#", on lines of its own.
func appendComment(text []byte, comment, eol string) []byte {
	for prefix := ""; comment != ""; prefix = "# " {
		line, rest := cutComment(prefix, comment)
		if hasMeaning(line) {
			line, rest = cutComment(prefix+"#", comment)
		}
		text = append(text, line+eol...)
		comment = rest
	}
	return text
}

// cutComment returns a line that has prefix and as much of comment as fits, and the
// rest of comment. It does not cut a UTF-8 character in two.
func cutComment(prefix, comment string) (line, rest string) {
	n := min(len(comment), maxText-len(prefix))
	limit := n - utf8.UTFMax // other encodings may have no start of a character at all
	for n < len(comment) && n > limit && !utf8.RuneStart(comment[n]) {
		n--
	}
	return strings.TrimRight(prefix+comment[:n], format.Blanks), comment[n:]
}

// hasMeaning reports whether a line that starts with "#" is more than a comment:
// a marker, a free line or a disabled entry.
func hasMeaning(comment string) bool {
	var l line
	return format.IsOurs(comment) || l.parse([]byte(comment))
}
