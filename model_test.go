package hostsfile

import (
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strings"
)

// This file is the format once more, slowly and line by line, for the fuzzers
// to compare with. It shares no code with the library.

type role int

const (
	plain role = iota
	opener
	closer
	spare
)

type modelLine struct {
	text  string // with its line ending
	off   int
	role  role
	name  string // in a marker
	junk  string // a BOM or NULs before a marker or free space
	owner string // of the block that it is in
}

var special = regexp.MustCompile(`^((?:[ \t\r\v\f]*(?:\x00|\x{feff}))*)[ \t\r\v\f]*# (?:` +
	`Begin host entries managed by (.+) - do not edit|End host entries managed by (.*[^ \t\r\v\f\n])|free space kept by hostsfile` +
	`)[ \t\r\v\f]*\n?$`)

func modelParse(data string) []modelLine {
	var lines []modelLine
	off := 0
	for text := range strings.Lines(data) {
		l := modelLine{text: text, off: off}
		if strings.Contains(text, "#") {
			switch m := special.FindStringSubmatch(text); {
			case m == nil:
			case m[2] != "":
				l.role, l.junk, l.name = opener, m[1], m[2]
			case m[3] != "":
				l.role, l.junk, l.name = closer, m[1], m[3]
			default:
				l.role, l.junk = spare, m[1]
			}
		}
		lines, off = append(lines, l), off+len(text)
	}
	last := -1 // the latest marker
	for i, l := range lines {
		if l.role == closer && last >= 0 && lines[last].role == opener && lines[last].name == l.name {
			for j := last; j <= i; j++ {
				lines[j].owner = l.name
			}
		}
		if l.name != "" {
			last = i
		}
	}
	return lines
}

// foreign reports whether an update by owner has to keep l.
func (l modelLine) foreign(owner string) bool {
	return l.owner != owner && l.name != owner && (l.role != spare || l.owner != "")
}

// modelOthers lists the lines that other owners own.
func modelOthers(data, owner string) []string {
	var owned []string
	for _, l := range modelParse(data) {
		if l.owner != "" && l.owner != owner {
			owned = append(owned, l.owner+": "+strings.TrimRight(l.text, "\r\n"))
		}
	}
	return owned
}

// modelPairs lists "address name" for each name that owner has.
func modelPairs(data, owner string) []string {
	var pairs []string
	for _, l := range modelParse(data) {
		text, _, _ := strings.Cut(strings.TrimPrefix(l.text, "\ufeff"), "#")
		words := strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(" \t\r\v\f\n", r) })
		if l.owner != owner || len(words) == 0 {
			continue
		}
		if addr, err := netip.ParseAddr(words[0]); err == nil {
			pairs = append(pairs, pairsOf([]Entry{{Addr: addr, Names: words[1:]}})...)
		}
	}
	return pairs
}

func pairsOf(entries []Entry) []string {
	var pairs []string
	for _, e := range entries {
		for _, name := range e.Names {
			pairs = append(pairs, fmt.Sprint(e.Addr.Unmap(), " ", name))
		}
	}
	return pairs
}

// modelRewrite is an update by rename. It drops the owner's markers one by one,
// and puts back any whose loss changes what the others own.
func modelRewrite(data, owner, body, eol string) string {
	begin := "# Begin host entries managed by " + owner + " - do not edit" + eol
	end := "# End host entries managed by " + owner + eol
	lines := modelParse(data)
	home := slices.IndexFunc(lines, func(l modelLine) bool { return l.owner == owner })
	if home < 0 {
		home = slices.IndexFunc(lines, func(l modelLine) bool { return l.name == owner })
	}
	if body == "" {
		home = -1
	}

	out := make([]string, len(lines))
	for i, l := range lines {
		out[i] = l.text
	}
	others := modelOthers(data, owner)
	for i, first := 0, 0; i < len(lines); i++ {
		l := lines[i]
		if l.foreign(owner) {
			continue
		}
		kept := l.text
		if first = i; l.owner == owner { // take the block as one
			for ; lines[i].role != closer; i++ {
				out[i+1] = ""
			}
			kept = l.junk + end
		}
		if out[first] = l.junk; first == home {
			out[first] += begin + body + end
		} else if l.junk != "" {
			out[first] += eol
		}
		if !slices.Equal(modelOthers(strings.Join(out, ""), owner), others) {
			out[first] = kept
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
