// Package model is the format once more, slowly and line by line, for tests to
// compare with. It shares no code with the library. It also makes up files.
package model

import (
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strings"
)

type role int

const (
	plain role = iota
	opener
	closer
	spare
	mark
)

// A Line is a line of a file.
type Line struct {
	Text   string // with its line ending
	Off    int
	role   role
	Name   string // in a marker
	Marked string // the owner in a mark
	Junk   string // a BOM or NULs before a marker or free space
	Owner  string // of the block that it is in
}

var special = regexp.MustCompile(`^((?:[ \t\r\v\f]*(?:\x00|\x{feff}))*)[ \t\r\v\f]*#(?:` +
	` Begin host entries managed by (.+) - do not edit| End host entries managed by (.*[^ \t\r\v\f\n])| free space kept by hostsfile|` +
	`\?Begin host entries managed by (.+) - do not edit` +
	`)[ \t\r\v\f]*\n?$`)

// Parse returns the lines of data.
func Parse(data string) []Line {
	var lines []Line
	off := 0
	for text := range strings.Lines(data) {
		l := Line{Text: text, Off: off}
		if strings.Contains(text, "#") {
			switch m := special.FindStringSubmatch(text); {
			case m == nil:
			case m[2] != "":
				l.role = opener
				l.Junk, l.Name = m[1], m[2]
			case m[3] != "":
				l.role = closer
				l.Junk, l.Name = m[1], m[3]
			case m[4] != "":
				l.role = mark
				l.Junk, l.Marked = m[1], m[4]
			default:
				l.role = spare
				l.Junk = m[1]
			}
		}
		lines = append(lines, l)
		off += len(text)
	}
	last := -1 // the latest marker
	for i, l := range lines {
		afterOpener := last >= 0 && lines[last].role == opener
		if l.role == closer && afterOpener && lines[last].Name == l.Name {
			for j := last; j <= i; j++ {
				lines[j].Owner = l.Name
			}
		}
		if l.Name != "" {
			last = i
		}
	}
	return lines
}

// Foreign reports whether an update by owner has to keep l.
func (l Line) Foreign(owner string) bool {
	owned := l.Owner == owner || l.Name == owner || l.Marked == owner && l.Owner == ""
	freeSpace := l.role == spare && l.Owner == ""
	return !owned && !freeSpace
}

// Others lists the lines that other owners own.
func Others(data, owner string) []string {
	var owned []string
	for _, l := range Parse(data) {
		if l.Owner != "" && l.Owner != owner {
			owned = append(owned, l.Owner+": "+strings.TrimRight(l.Text, "\r\n"))
		}
	}
	return owned
}

// Pairs lists "address name" for each name that owner has.
func Pairs(data, owner string) []string {
	var pairs []string
	for _, l := range Parse(data) {
		text, _, _ := strings.Cut(strings.TrimPrefix(l.Text, "\ufeff"), "#")
		words := strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(" \t\r\v\f\n", r) })
		if l.Owner != owner || len(words) == 0 {
			continue
		}
		if addr, err := netip.ParseAddr(words[0]); err == nil {
			for _, name := range words[1:] {
				pairs = append(pairs, fmt.Sprint(addr.Unmap(), " ", name))
			}
		}
	}
	return pairs
}

// Rewrite is an update by rename. It drops the owner's markers one by one,
// and puts back any whose loss changes what the others own. It leaves out the empty lines
// that keep entries away from lone markers. No stranded entry may have a name in body.
func Rewrite(data, owner, body, eol string) string {
	begin := "# Begin host entries managed by " + owner + " - do not edit" + eol
	end := "# End host entries managed by " + owner + eol
	lines := Parse(data)
	home := slices.IndexFunc(lines, func(l Line) bool { return l.Owner == owner })
	if home < 0 {
		home = slices.IndexFunc(lines, func(l Line) bool { return l.Name == owner || l.Marked == owner && l.Owner == "" })
	}
	if body == "" {
		home = -1
	}

	out := make([]string, len(lines))
	for i, l := range lines {
		out[i] = l.Text
	}
	others := Others(data, owner)
	for i := 0; i < len(lines); i++ {
		l := lines[i]
		after := slices.IndexFunc(lines[i:], func(l Line) bool { return l.role != spare })
		beforeOthersEnd := l.role == spare && after > 0 && lines[i+after].role == closer && lines[i+after].Name != owner
		if l.Foreign(owner) || beforeOthersEnd && !junkBetween(lines[i:i+after]) {
			continue
		}
		kept := l.Text
		first := i
		if l.Owner == owner { // take the block as one
			for ; lines[i].role != closer; i++ {
				out[i+1] = ""
			}
			kept = l.Junk + end
		}
		out[first] = l.Junk
		if first == home {
			out[first] += begin + body + end
		} else if l.Junk != "" {
			out[first] += eol
		}
		if !slices.Equal(Others(strings.Join(out, ""), owner), others) {
			out[first] = kept
		}
		if l.Owner != "" || l.role != opener && l.role != mark {
			continue
		}
		run := runBelow(lines, i)
		switch {
		case !slices.ContainsFunc(run, mayBeStranded):
			for j, l := range run {
				if !isFence(lines, i) && !isEntry(l.Text) {
					out[i+1+j] = ""
				}
			}
		case l.role == mark || out[first] != kept:
			out[first] = l.Junk
			if first == home {
				out[first] += begin + body + end
			}
			out[first] += "#?" + begin[2:]
		}
	}

	result := strings.Join(out, "")
	if home < 0 && body != "" {
		if result != "" && !strings.HasSuffix(result, "\n") {
			result += eol
		}
		result += begin + body + end
	}
	return result
}

// isFence reports whether lines[i] is the last marker of its owner between two that would
// otherwise be a block.
func isFence(lines []Line, i int) bool {
	var above, below Line
	for _, l := range lines[:i] {
		if l.Name != "" && l.Name != lines[i].Name {
			above = l
		}
	}
	if next := slices.IndexFunc(lines[i+1:], func(l Line) bool { return l.Name != "" }); next >= 0 {
		below = lines[i+1+next]
	}
	return lines[i].Name != "" && above.role == opener && below.role == closer && above.Name == below.Name
}

// junkBetween reports whether junk splits run, a series of free lines, so that its first
// line is not in the same piece as its last.
func junkBetween(run []Line) bool {
	return len(run) > 1 && slices.ContainsFunc(run, func(l Line) bool { return l.Junk != "" })
}

// Stranded returns the offset of each line in a run of entries that follows an orphan Begin or a
// mark of owner, or precedes an orphan End and follows no other owner's Begin or mark. It passes over
// each such End for which skip is true.
func Stranded(data, owner string, skip func(orphan Line) bool) map[int]bool {
	lines := Parse(data)
	hasBlock := slices.ContainsFunc(lines, func(l Line) bool { return l.Owner == owner })
	stranded := map[int]bool{}
	for i, lone := range lines {
		isOrphan := lone.Name == owner && (lone.role == opener || !skip(lone))
		if owner == "" || lone.Owner != "" || !isOrphan && lone.Marked != owner {
			continue
		}
		if lone.role != closer {
			for _, l := range runBelow(lines, i) {
				stranded[l.Off] = true
			}
			continue
		}
		first := i
		for first > 0 && inRun(lines[first-1]) {
			first--
		}
		above := lines[max(first-1, 0)]
		followsAnother := above.role == opener && above.Name != owner || above.role == mark && above.Marked != owner
		for j := first; j < i && !hasBlock && !followsAnother; j++ {
			stranded[lines[j].Off] = true
		}
	}
	return stranded
}

// runBelow returns the entries and padding that directly follow lines[i].
func runBelow(lines []Line, i int) []Line {
	stop := i + 1
	for stop < len(lines) && inRun(lines[stop]) {
		stop++
	}
	return lines[i+1 : stop]
}

func inRun(l Line) bool {
	isEmpty := l.Text == "\n" || l.Text == "\r\n"
	return isEntry(l.Text) || l.Text[0] == '!' || !isEmpty && padding.MatchString(l.Text)
}

func isEntry(text string) bool { return Pairs(enabled(text), "") != nil }

func mayBeStranded(l Line) bool {
	isStock := func(pair string) bool { return stock.MatchString(pair) }
	return len(slices.DeleteFunc(Pairs(enabled(l.Text), ""), isStock)) > 0
}

var stock = regexp.MustCompile(`(?i) (localhost[46]?|broadcasthost|localhost\.(localdomain|my\.domain)|localhost4\.localdomain4|localhost6\.localdomain6|ipv?6-[^.]*)\.?$`)

// enabled returns line as it is once it has been enabled.
func enabled(line string) string {
	if entry, ok := strings.CutPrefix(strings.TrimPrefix(line, "\ufeff"), "#off "); ok {
		return " " + entry
	}
	return line
}

var padding = regexp.MustCompile(`^[ \t\r\v\f]*(#~)?[ \t\r\v\f]*\n?$`)

// Reclaims reports whether owner may have stranded entries with one of the names in pairs.
func Reclaims(data, owner string, pairs []string) bool {
	key := func(pair string) string {
		return strings.ToLower(strings.TrimSuffix(pair[strings.IndexByte(pair, ' '):], "."))
	}
	for off := range Stranded(data, owner, func(Line) bool { return false }) {
		line, _, _ := strings.Cut(data[off:], "\n")
		for _, old := range Pairs(enabled(line), "") {
			if strings.Contains(old, " !") || slices.ContainsFunc(pairs, func(pair string) bool { return key(pair) == key(old) }) {
				return true
			}
		}
	}
	return false
}

// Contradict reports whether two texts give a name different addresses of one family. It
// counts disabled entries too.
func Contradict(a, b string) bool {
	pairs := func(text string) []string { return Pairs(strings.ReplaceAll(text, "#off ", ""), "") }
	for _, p := range pairs(a) {
		for _, q := range pairs(b) {
			addrP, nameP, _ := strings.Cut(strings.TrimSuffix(p, "."), " ")
			addrQ, nameQ, _ := strings.Cut(strings.TrimSuffix(q, "."), " ")
			sameFamily := strings.Contains(addrP, ":") == strings.Contains(addrQ, ":")
			if strings.EqualFold(nameP, nameQ) && sameFamily && addrP != addrQ {
				return true
			}
		}
	}
	return false
}
