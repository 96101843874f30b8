package main

import (
	"fmt"
	"iter"

	"github.com/hostsfile/hostsfile"
)

// maxWarnings keeps an imported list from flooding the terminal.
const maxWarnings = 20

// report prints what an update did, and the problems that concern it.
func (c *call) report(result hostsfile.Result, detached bool, problems problemSource) {
	if c.changed && result.Before == nil { // the path may be mistyped
		c.warnf("%s did not exist, and was created", c.file.Path)
	}

	before, after := result.Before, result.After
	if c.quiet || !result.Changed {
		before, after = nil, nil
	}
	printLines := func(sign string, lines iter.Seq[string]) {
		out := newList[string](c)
		for line := range lines {
			out.print(line, sign+line)
		}
	}
	// The JSON object is printed in parts, because its arrays can hold a whole blocklist.
	removed, added := diff(before, after)
	c.jsonf(`{"changed":%t,"in_place":%t,"dry_run":%t,"removed":`, result.Changed, result.InPlace, c.file.DryRun)
	printLines("- ", removed)
	c.jsonf(`],"added":`)
	printLines("+ ", added)
	c.jsonf(`],"problems":`)
	c.reportProblems(result, problems)
	c.jsonf("]")
	if detached {
		c.jsonf(`,"detached":true`)
	}
	if c.skipped > 0 {
		c.jsonf(`,"skipped":%d`, c.skipped)
	}
	c.jsonf("}\n")
}

// reportProblems prints problems in JSON, and warns of the first few.
func (c *call) reportProblems(result hostsfile.Result, problems problemSource) {
	out := newList[problemJSON](c)
	problems(result, func(p hostsfile.Problem) {
		out.print(problemJSON(p))
		if out.count <= maxWarnings {
			c.warnf("warning: %s", c.describe(p))
		}
	})
	if more := out.count - maxWarnings; more > 0 {
		c.warnf("warning: and %d more, which check prints", more)
	}
}

func (c *call) describe(p hostsfile.Problem) string {
	if p.Line == 0 {
		return fmt.Sprintf("%s: %s: %s", c.file.Path, p.Kind, p.Message)
	}
	return fmt.Sprintf("%s:%d: %s: %s", c.file.Path, p.Line, p.Kind, p.Message)
}
