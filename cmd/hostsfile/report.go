package main

import (
	"fmt"
	"iter"

	"github.com/hostsfile/hostsfile"
	"github.com/hostsfile/hostsfile/internal/lint"
)

// maxWarnings keeps an imported list from flooding the terminal.
const maxWarnings = 20

// reportBlock reports an update of owner's block.
func (c *call) reportBlock(owner string, result hostsfile.Result) {
	c.report(result, ownersProblems(owner, result.After))
}

// report prints what an update did, and the problems that concern it, which may be nil.
func (c *call) report(result hostsfile.Result, problems iter.Seq[lint.Problem]) {
	if c.changed && result.Before == nil { // the path may be mistyped
		c.warnf("%s did not exist, and was created", c.file.Path)
	}
	c.warnOfOpenSection(result.After)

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
	out := newList[problemJSON](c)
	if problems != nil {
		c.reportProblems(out, problems)
	}
	c.jsonf("]")
	if result.Detached {
		c.jsonf(`,"detached":true`)
	}
	if c.skipped > 0 {
		c.jsonf(`,"skipped":%d`, c.skipped)
	}
	c.jsonf("}\n")
}

// reportProblems adds problems to out, and warns of the first few.
func (c *call) reportProblems(out *list[problemJSON], problems iter.Seq[lint.Problem]) {
	adoptHelps := false
	for p := range problems {
		out.print(toJSON(p))
		if out.count <= maxWarnings {
			c.warnf("warning: %s", c.describe(p))
		}
		adoptHelps = adoptHelps || p.Adoptable
	}
	if more := out.count - maxWarnings; more > 0 {
		c.warnf("warning: and %d more; to see them all, run: %s", more, c.suggest("check"))
	}
	if adoptHelps && !c.adopt {
		c.warnf("to take a name from a line outside every block, use set or add with -adopt")
	}
}

func toJSON(p lint.Problem) problemJSON {
	return problemJSON{p.Line, hostsfile.ProblemKind(p.Kind), p.Owner, p.Message}
}

func (c *call) describe(p lint.Problem) string {
	if p.Line == 0 {
		return fmt.Sprintf("%s: %s: %s", c.file.Path, p.Kind, p.Message)
	}
	return fmt.Sprintf("%s:%d: %s: %s", c.file.Path, p.Line, p.Kind, p.Message)
}
