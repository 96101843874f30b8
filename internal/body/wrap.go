package body

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/hostsfile/hostsfile/internal/format"
	"github.com/hostsfile/hostsfile/internal/syntax"
)

// maxText is the most bytes in a line without its ending. Always allowing for CRLF makes an
// entry wrap in the same way in every file.
const maxText = syntax.MaxLine - len("\r\n")

// AppendEntry appends as many lines as names need, each starting with head. The
// comment follows the first line's names, or comes above them if it does not fit.
//
// Resolvers take the first name on a line for the canonical name of the others. So
// every line starts with names[0], unless the next name is too long to fit after it.
func AppendEntry[T syntax.Text](text, head []byte, names []T, comment []byte) []byte {
	if bytes.HasPrefix(comment, []byte("#")) {
		comment = slices.Concat([]byte(" "), comment) // some resolvers read "a#note" as a name
	}
	first, aliases := names[0], names[1:]
	for {
		n := fitting(len(head)+len(first), syntax.MaxNames-1, aliases)
		if len(comment) > 0 && len(head)+len(first)+len(" ")+joinedSize(aliases[:n])+len(comment) > maxText {
			text = appendComment(text, strings.TrimLeft(string(comment), syntax.Blanks))
			comment = nil
		}
		text = append(text, head...)
		text = append(text, first...)
		for _, name := range aliases[:n] {
			text = append(text, ' ')
			text = append(text, name...)
		}
		text = append(text, comment...)
		text = append(text, '\n')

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

// fitting returns how many of names fit on a line that has used bytes and room for
// most more names.
func fitting[T syntax.Text](used, most int, names []T) int {
	most = min(len(names), most)
	for n := range most {
		used += len(" ") + len(names[n])
		if used > maxText {
			return n
		}
	}
	return most
}

// joinedSize returns the number of bytes in names, with a space between each two.
func joinedSize[T syntax.Text](names []T) int {
	size := len(names) - 1
	for _, name := range names {
		size += len(name)
	}
	return size
}

// appendComment appends comment, which starts with "#", on lines of its own.
func appendComment(text []byte, comment string) []byte {
	for prefix := ""; comment != ""; prefix = "# " {
		line, rest := cutComment(prefix, comment)
		if hasMeaning(line) {
			line, rest = cutComment(prefix+"#", comment)
		}
		text = append(text, line+"\n"...)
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
	return strings.TrimRight(prefix+comment[:n], syntax.Blanks), comment[n:]
}

// hasMeaning reports whether a line that starts with "#" is more than a comment:
// a marker, a free line or a disabled entry.
func hasMeaning(comment string) bool {
	var l syntax.Line
	l.Scan([]byte(comment))
	return format.IsOurs(l.Raw) || l.IsEntry()
}
