package main

import (
	"bytes"
	"net/netip"
	"strings"

	"github.com/hostsfile/hostsfile/internal/entry"
	"github.com/hostsfile/hostsfile/internal/format"
)

// This file has the warnings about changes that succeed, but may not have the effect
// that the user expects.

// warnOfUnadopted warns of the names outside every block that delete -adopt has kept,
// because only their address was selected.
func (c *call) warnOfUnadopted(owner string, selection entry.Selection, after []byte) {
	c.warnOfKept(owner, after, selection.Has, "it is outside every block, and -adopt takes nothing by address alone")
}

// warnOfKept lists the wanted names that data has outside every block, with the reason
// why they are kept, and a command that deletes them. It omits the system's own names.
func (c *call) warnOfKept(owner string, data []byte, wanted nameFilter, reason string) {
	canDelete := func(addr netip.Addr, name string) bool {
		return wanted(addr, name) && !format.IsStockName(name) && entry.CheckName(name) == nil
	}
	var specs []string
	more := 0
	for p := range find(data, canDelete, "") {
		if len(specs) == maxWarnings {
			more++
			continue
		}
		specs = append(specs, p.spec())
		c.warnf("warning: %q is kept, because %s", p.spec(), reason)
	}
	if more > 0 {
		c.warnf("warning: and %d more", more)
	}
	if len(specs) > 0 {
		c.warnf("to delete what is listed above, run: %s", c.suggest("delete -adopt", append([]string{owner}, specs...)...))
	}
}

// warnOfOpenSection warns if the comment in -adopt-begin is still outside every block
// after a change, which means that its section was not adopted.
func (c *call) warnOfOpenSection(after []byte) {
	begin := strings.TrimSpace(c.file.Adopt.Begin)
	if begin == "" {
		return
	}
	for _, r := range format.Regions(after) {
		for line := range bytes.Lines(after[r.Start:r.Stop]) {
			if r.Kind != format.Block && string(bytes.TrimSpace(line)) == begin {
				c.warnf("warning: the section that starts with %q was not adopted, because no %q closes it", begin, c.file.Adopt.End)
				return
			}
		}
	}
}
