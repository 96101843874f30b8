package main

import (
	"bytes"
	"fmt"

	"github.com/hostsfile/hostsfile/internal/entry"
	"github.com/hostsfile/hostsfile/internal/format"
)

// guardedFilter is like filter, but it refuses output that is not a hosts file, such
// as that of "sed --help".
func (c *call) guardedFilter(program []string, data []byte) ([]byte, error) {
	out, err := c.filter(program, data)
	if err == nil && isOtherText(out) && !isOtherText(data) {
		first, _ := cutFirst(out)
		return nil, fmt.Errorf("the output of the program %q would replace the whole file, but has no entries, and starts with %s; nothing was written", program[0], entry.Quote(string(first)))
	}
	return out, err
}

// isOtherText reports whether data has no entries, but has lines that are not comments.
// It does not judge a file in an encoding that cannot be split into lines.
func isOtherText(data []byte) bool {
	if format.EncodingFault(data) != "" {
		return false
	}
	hasWords := false
	for line := range bytes.Lines(data) {
		if _, names := format.ParseLine(string(line)); names != nil {
			return false
		}
		hasWords = hasWords || len(format.Words(string(line))) > 0
	}
	return hasWords
}
