package main

import (
	"encoding/json"
	"fmt"
	"iter"
	"net/netip"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/hostsfile/hostsfile"
)

// Whatever may come from a file leaves through print, warn or printJSON.

func (c *call) print(line string) { fmt.Fprintln(c.stdout, printable(line)) }

func (c *call) warn(line string) { fmt.Fprintln(c.stderr, "hostsfile:", printable(line)) }

// printable escapes, as Go would, all that a terminal could act on but tabs.
func printable(s string) string {
	var b strings.Builder
	for len(s) > 0 {
		r, n := utf8.DecodeRuneInString(s)
		if r == '\t' || r != utf8.RuneError && unicode.IsGraphic(r) {
			b.WriteString(s[:n])
		} else {
			b.WriteString(strings.Trim(strconv.Quote(s[:n]), `"`))
		}
		s = s[n:]
	}
	return b.String()
}

// The shapes of -json output, but for that of a change, which is in report.
// They may gain fields, and never lose one.
type (
	entryJSON struct {
		Addr  netip.Addr `json:"addr"`
		Names []string   `json:"names"`
		Owner string     `json:"owner"`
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
	versionJSON struct {
		Version string `json:"version"`
	}
)

type output interface {
	string | entryJSON | matchJSON | problemJSON | versionJSON
}

func problemsJSON(problems []hostsfile.Problem) iter.Seq[problemJSON] {
	return func(yield func(problemJSON) bool) {
		for _, p := range problems {
			if !yield(problemJSON(p)) {
				return
			}
		}
	}
}

// printAll prints values as they come, as JSON or else with text, and counts them.
func printAll[T output](c *call, values iter.Seq[T], text func(T)) (n int) {
	if c.json {
		defer c.stdout.WriteByte('\n')
		return printArray(c, values)
	}
	for value := range values {
		text(value)
		n++
	}
	return n
}

func printArray[T output](c *call, values iter.Seq[T]) (n int) {
	c.stdout.WriteByte('[')
	for value := range values {
		if n++; n > 1 {
			c.stdout.WriteByte(',')
		}
		printJSON(c, value)
	}
	c.stdout.WriteByte(']')
	return n
}

func printJSON[T output](c *call, value T) {
	data, _ := json.Marshal(value) // no output has a type that can fail
	for _, r := range string(data) {
		// Marshal replaces invalid UTF-8 with U+FFFD, and escapes it only before Go 1.27.
		if r != utf8.RuneError && unicode.IsGraphic(r) {
			c.stdout.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) { // Marshal lets DEL and the C1 controls pass
			fmt.Fprintf(c.stdout, `\u%04x`, unit)
		}
	}
}
