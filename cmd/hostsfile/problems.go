package main

import (
	"bytes"

	"github.com/hostsfile/hostsfile"
)

// A problemSource passes each problem that concerns the change in result to report.
type problemSource func(result hostsfile.Result, report func(hostsfile.Problem))

func noProblems(hostsfile.Result, func(hostsfile.Problem)) {}

// ownersProblems returns the source of the problems of owner's block and markers.
func ownersProblems(owner string) problemSource {
	return func(result hostsfile.Result, report func(hostsfile.Problem)) {
		hostsfile.Scan(result.After, nil, func(p hostsfile.Problem) { // the update has accepted the content
			if p.Owner == owner {
				report(p)
			}
		})
	}
}

// newProblems is the source of the problems that a change has added.
func newProblems(result hostsfile.Result, report func(hostsfile.Problem)) {
	var old map[identity]int // filled only if needed, since most files have no problems
	identify(result.After, func(id identity, p hostsfile.Problem) {
		if old == nil {
			old = map[identity]int{}
			identify(result.Before, func(id identity, _ hostsfile.Problem) { old[id]++ })
		}
		if old[id] > 0 {
			old[id]--
		} else {
			report(p)
		}
	})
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
