package main

import (
	"bytes"

	"github.com/hostsfile/hostsfile"
)

// A problemSource passes each problem that concerns a change to report.
type problemSource func(report func(hostsfile.Problem))

func noProblems(func(hostsfile.Problem)) {}

// ownersProblems returns the problems of owner's block and markers in data.
func ownersProblems(owner string, data []byte) problemSource {
	return func(report func(hostsfile.Problem)) {
		hostsfile.Scan(data, nil, func(p hostsfile.Problem) { // the update has accepted data
			if p.Owner == owner {
				report(p)
			}
		})
	}
}

// newProblems returns the problems that after has and before does not.
func newProblems(before, after []byte) problemSource {
	return func(report func(hostsfile.Problem)) {
		var old map[identity]int // filled only if needed, since most files have no problems
		identify(after, func(id identity, p hostsfile.Problem) {
			if old == nil {
				old = map[identity]int{}
				identify(before, func(id identity, _ hostsfile.Problem) { old[id]++ })
			}
			if old[id] > 0 {
				old[id]--
			} else {
				report(p)
			}
		})
	}
}

// An identity identifies a problem even after lines have moved. It leaves out the
// line number, and the message, which can contain the number of another line.
type identity struct {
	kind        hostsfile.ProblemKind
	owner, line string
}

// identify passes each problem in data to found, with its identity. It finds none if data
// cannot be split into lines.
func identify(data []byte, found func(identity, hostsfile.Problem)) {
	var line []byte
	n, rest := 0, data
	hostsfile.Scan(data, nil, func(p hostsfile.Problem) {
		for ; n < p.Line; n++ {
			line, rest, _ = bytes.Cut(rest, []byte("\n"))
		}
		found(identity{p.Kind, p.Owner, string(shown(line))}, p)
	})
}
