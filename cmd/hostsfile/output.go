package main

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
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

type output interface {
	updateJSON | []entryJSON | []matchJSON | []problemJSON | versionJSON
}

func printJSON[T output](c *call, value T) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	for _, r := range string(data) {
		if unicode.IsGraphic(r) {
			c.stdout.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) { // Marshal lets DEL and the C1 controls pass
			fmt.Fprintf(c.stdout, `\u%04x`, unit)
		}
	}
	return c.stdout.WriteByte('\n')
}

// diff returns the lines that go and those that come, but for padding and free
// space. If only their order changes, it returns the stretch in which it does.
func diff(before, after string) (removed, added []string) {
	a, b := textLines(before), textLines(after)
	for len(a) > 0 && len(b) > 0 && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for len(a) > 0 && len(b) > 0 && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	if removed, added = without(a, b), without(b, a); len(removed)+len(added) == 0 {
		return a, b
	}
	return removed, added
}

func textLines(s string) []string {
	lines := []string{} // not nil, which JSON would print as null
	for line := range strings.Lines(s) {
		if line = strings.TrimRight(line, " \t\r\n"); line != "" && line != "# free space kept by hostsfile" {
			lines = append(lines, line)
		}
	}
	return lines
}

// without returns lines, less one copy for each of others.
func without(lines, others []string) []string {
	count := map[string]int{}
	for _, line := range others {
		count[line]++
	}
	return slices.DeleteFunc(slices.Clone(lines), func(line string) bool {
		count[line]--
		return count[line] >= 0
	})
}
