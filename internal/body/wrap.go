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
		text = appendEntryLine(text, head, first, aliases[:n], comment)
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

// appendEntryLine appends one line, with as much of comment as fits. The rest is dropped,
// because on a line of its own it would outlive the entry.
func appendEntryLine[T syntax.Text](text, head []byte, first T, aliases []T, comment []byte) []byte {
	start := len(text)
	text = append(text, head...)
	text = append(text, first...)
	for _, name := range aliases {
		text = append(text, ' ')
		text = append(text, name...)
	}
	room := max(0, maxText-len(text[start:]))
	text = append(text, truncate(comment, room)...)
	return append(text, '\n')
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

// truncate returns at most size bytes of comment. It does not cut a UTF-8 character in two.
func truncate(comment []byte, size int) []byte {
	if len(comment) <= size {
		return comment
	}
	limit := max(0, size-utf8.UTFMax+1) // other encodings may have no start of a character at all
	for size > limit && !utf8.RuneStart(comment[size]) {
		size--
	}
	return syntax.TrimRight(comment[:size])
}

// spaced returns comment with one space before it, or nil if there is no comment.
// Without the space, some resolvers would read "a#note" as a name.
func spaced(comment []byte) []byte {
	if len(comment) == 0 {
		return nil
	}
	return append([]byte(" "), syntax.TrimLeft(comment)...)
}
