package syntax

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Quote quotes untrusted text for an error message, keeping it short and on one
// line. It also names the first invisible character, which is often the mistake.
func Quote(s string) string {
	const limit = 80
	quoted := strconv.Quote(s[:min(len(s), limit)])
	if len(s) > limit {
		quoted += "..."
	}
	if i := strings.IndexFunc(s, invisible); i >= 0 {
		r, _ := utf8.DecodeRuneInString(s[i:])
		quoted += fmt.Sprintf(" (with %s, %U)", describeRune(r), r)
	}
	return quoted
}

func invisible(r rune) bool {
	unprintable := r != '\t' && !unicode.IsPrint(r)
	return unprintable || unicode.In(r, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}

func describeRune(r rune) string {
	names := map[rune]string{
		0: "a NUL byte", '\n': "a line break", '\r': "a carriage return", 0xa0: "a no-break space", 0x202f: "a no-break space",
		0xad: "a soft hyphen", 0x200b: "a zero-width space", 0xfeff: "a byte order mark",
	}
	switch {
	case names[r] != "":
		return names[r]
	case unicode.IsControl(r):
		return "a control character"
	case unicode.IsSpace(r):
		return "a special space"
	}
	return "an invisible character"
}
