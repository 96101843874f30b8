package body

import (
	"unicode/utf8"

	"github.com/hostsfile/hostsfile/internal/syntax"
)

// maxText is the most bytes in a line without its ending. Always allowing for CRLF makes an
// entry wrap in the same way in every file.
const maxText = syntax.MaxLine - len("\r\n")

// AppendEntry appends as many lines as names need. Each starts with head and ends with comment,
// which is empty or starts with white space, so a tool that finds lines by a tag finds them all.
//
// Resolvers take the first name on a line for the canonical name of the others. So
// every line starts with names[0], unless the next name is too long to fit after it.
func AppendEntry[T syntax.Text](text, head []byte, names []T, comment []byte) []byte {
	first, aliases := names[0], names[1:]
	for {
		used := len(head) + len(first)
		n := fitting(used+len(comment), syntax.MaxNames-1, aliases)
		if n == 0 { // more lines would not keep the comment whole
			n = fitting(used, syntax.MaxNames-1, aliases)
		}
		start := len(text)
		text = append(text, head...)
		text = append(text, first...)
		for _, name := range aliases[:n] {
			text = append(text, ' ')
			text = append(text, name...)
		}
		text = endLine(text, start, comment)

		aliases = aliases[n:]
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

// endLine ends the line at text[start:] with as many whole characters of comment as fit. It
// drops the rest, which on a line of its own would outlive the entry.
func endLine(text []byte, start int, comment []byte) []byte {
	room := max(0, maxText-len(text[start:]))
	if len(comment) > room {
		limit := max(0, room-utf8.UTFMax+1) // other encodings may have no start of a character at all
		for room > limit && !utf8.RuneStart(comment[room]) {
			room--
		}
		comment = syntax.TrimRight(comment[:room])
	}
	text = append(text, comment...)
	return append(text, '\n')
}

// spaced returns comment, unless it is empty, with one space before it. Without the space,
// some resolvers would read "a#note" as a name.
func spaced(comment []byte) []byte {
	comment = append([]byte(" "), syntax.TrimLeft(comment)...)
	return syntax.TrimRight(comment)
}
