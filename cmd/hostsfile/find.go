package main

import (
	"bytes"
	"iter"
	"net/netip"
	"slices"
	"strings"

	"github.com/hostsfile/hostsfile/internal/format"
)

// This file has the searches that notes and warnings share. Each reads the file once.

// A nameFilter reports whether a name with an address is wanted.
type nameFilter func(addr netip.Addr, name string) bool

// A place is a line of the file that has an entry.
type place struct {
	entryJSON
	line int
}

// spec returns the entry as it would be typed.
func (e entryJSON) spec() string { return e.Addr.String() + " " + strings.Join(e.Names, " ") }

// find yields each entry in data that has wanted names, with only those names. It
// includes the disabled entries of blocks. If owners are given, it searches only their
// lines, and "" stands for the lines outside every block.
func find(data []byte, wanted nameFilter, owners ...string) iter.Seq[place] {
	return func(yield func(place) bool) {
		for _, r := range format.Regions(data) {
			if len(owners) > 0 && !slices.Contains(owners, r.Owner) {
				continue
			}
			for line, e := range entriesIn(data, r) {
				e.Names = slices.DeleteFunc(e.Names, func(name string) bool { return !wanted(e.Addr, name) })
				isComment := e.Disabled && r.Kind != format.Block
				if len(e.Names) == 0 || isComment {
					continue
				}
				if !yield(place{e, line}) {
					return
				}
			}
		}
	}
}

// ownersIn returns the owner of each block in data, and of each marker without a partner.
func ownersIn(data []byte) (owners []string) {
	for p := range format.Pieces(data) {
		if p.Kind != format.Free {
			owners = append(owners, string(p.Owner))
		}
	}
	return owners
}

// blockText returns a copy of the lines in owner's blocks.
func blockText(data []byte, owner string) (text []byte) {
	for p := range format.Pieces(data) {
		if p.Kind == format.Block && string(p.Owner) == owner {
			text = append(text, data[p.Body:p.Tail]...)
		}
	}
	return text
}

// lineFinder returns a function that gives line n of data, counting from 1. Each n
// must be at least as large as the previous one.
func lineFinder(data []byte) func(n int) []byte {
	var line []byte
	current := 0
	return func(n int) []byte {
		for ; current < n; current++ {
			line, data, _ = bytes.Cut(data, []byte("\n"))
		}
		return line
	}
}
