package main

import (
	"encoding/json"
	"fmt"
	"net/netip"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/hostsfile/hostsfile"
)

// Text from the hosts file may contain terminal escape sequences, so it must be
// printed with warnf or a list.

func (c *call) warnf(format string, args ...any) {
	fmt.Fprintln(c.stderr, "hostsfile:", printable(fmt.Sprintf(format, args...)))
}

// printable replaces control characters other than tab with Go escapes, so that
// a terminal does not interpret them.
func printable(s string) string {
	if !strings.ContainsFunc(s, func(r rune) bool { return r != '\t' && (r < ' ' || r > '~') }) {
		return s
	}
	var b strings.Builder
	for len(s) > 0 {
		r, n := utf8.DecodeRuneInString(s)
		if r == '\t' || isVisible(r) {
			b.WriteString(s[:n])
		} else {
			b.WriteString(strings.Trim(strconv.Quote(s[:n]), `"`))
		}
		s = s[n:]
	}
	return b.String()
}

// isVisible reports whether r is a valid character that a terminal simply displays.
func isVisible(r rune) bool { return r != utf8.RuneError && unicode.IsGraphic(r) }

// These types define the output of -json, except for that of version and
// of a change. Fields may be added, but must never be removed.
type (
	entryJSON struct {
		Addr     netip.Addr `json:"addr"`
		Names    []string   `json:"names"`
		Owner    string     `json:"owner"`
		Comment  string     `json:"comment,omitempty"`
		Disabled bool       `json:"disabled,omitempty"`
	}
	statusJSON struct {
		Owner    string `json:"owner"`
		Entries  int    `json:"entries"` // not counting disabled entries
		Disabled int    `json:"disabled"`
	}
	matchJSON struct {
		Addr  netip.Addr `json:"addr"`
		Owner string     `json:"owner"`
		Line  int        `json:"line"`
		Names []string   `json:"names,omitempty"` // if an address was looked up
	}
	problemJSON struct {
		Line    int                   `json:"line"`
		Kind    hostsfile.ProblemKind `json:"kind"`
		Owner   string                `json:"owner"`
		Message string                `json:"message"`
	}
)

type output interface {
	string | entryJSON | statusJSON | matchJSON | problemJSON
}

// A list prints values one at a time, as a JSON array or as lines of text.
type list[T output] struct {
	c         *call
	count     int
	unescaped bool // whether lines are printed as they are
}

func newList[T output](c *call) *list[T] {
	c.jsonf("[")
	return &list[T]{c: c}
}

// print prints value if -json is set, and lines otherwise.
func (l *list[T]) print(value T, lines ...string) {
	l.count++
	if !l.c.json {
		for _, line := range lines {
			if !l.unescaped {
				line = printable(line)
			}
			l.c.stdout.WriteString(line)
			l.c.stdout.WriteByte('\n')
		}
		return
	}
	if l.count > 1 {
		l.c.stdout.WriteByte(',')
	}
	data, _ := json.Marshal(value) // none of the output types can fail to marshal
	for _, r := range string(data) {
		// Marshal replaces invalid UTF-8 with U+FFFD, and escapes it only before Go 1.27.
		if isVisible(r) {
			l.c.stdout.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) { // Marshal does not escape DEL or the C1 controls
			fmt.Fprintf(l.c.stdout, `\u%04x`, unit)
		}
	}
}

// end ends a list that is the command's whole output.
func (l *list[T]) end() { l.c.jsonf("]\n") }

// jsonf prints part of the JSON output. It does nothing unless -json is set.
func (c *call) jsonf(format string, args ...any) {
	if c.json {
		fmt.Fprintf(c.stdout, format, args...)
	}
}
