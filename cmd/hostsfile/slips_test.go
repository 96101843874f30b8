package main

import (
	"os"
	"testing"

	tk "github.com/hostsfile/hostsfile/internal/testkit"
)

func TestEditRunsNoProgramWithoutDashes(t *testing.T) {
	self, err := os.Executable()
	tk.Must(t, err)
	trace := tk.Scratch(t, "")
	runRows(t, tk.Base, []row{
		{args: "edit|" + self + "|filter|editor|" + trace + "|ran|unused", code: 2, stderr: "edit -- PROGRAM"},
		{args: "edit|" + self + "|--|filter|editor|" + trace + "|ran|unused", code: 2, stderr: "edit -- PROGRAM"},
	})
	tk.Want(t, trace, "")
}

func TestSlipsChangeNothing(t *testing.T) {
	edit := editArgs(t)
	t.Chdir(tk.Dir(t)) // where a wrongly accepted path would be created
	runRows(t, tk.Base+block("a", "::1 x\n"), []row{
		{args: edit + "print|Usage: sed [OPTION]...\n", code: 1, stderr: `has no entries, and starts with "Usage`},
		{args: edit + "print|\ufeffUsage\n", code: 1, stderr: "has no entries"},
		{args: edit + "print|# result\nx ::1\n", code: 1, stderr: "has no entries"},
		{args: "-quiet|" + edit + "print|# empty\n", stderr: "no-localhost", after: "# empty\n"},
		{args: "-quiet|" + edit + "replace|old|new", before: "old\n", stderr: "bad-line", after: "new\n"},
		{args: "delete|a|::1|x", code: 2, stderr: `"::1 x"`},
		{args: "disable|a|x|y|::1", code: 2, stderr: `"::1 x y"`},
		{args: "enable|a|::1|x", code: 2, stderr: `"::1 x"`},
		{args: "add|a|-", stdin: "- web.test:192.0.2.1\n", code: 1, stderr: "no letter or digit"},
		{args: "remove|a|-backup|-dry-run", code: 2, stderr: "-backup needs a path, but is followed by -dry-run"},
		{args: "remove|a|-backup|--timeout=1s", code: 2, stderr: "-backup needs a path"},
		{args: "remove|a|-backup|--", code: 2, stderr: "-backup needs a path"},
		{args: "add|a|y=::1|-file|-", code: 2, stderr: "write ./-"},
		{args: "delete|a|x|\u2013dry-run", code: 2, stderr: "typographic dash; type -dry-run"},
		{args: "disable|a|x|\u2014file=other", code: 2, stderr: "type -file"},
		{args: "delete|a|\u2212\u2212dry-run|x", code: 2, stderr: "type -dry-run"},
		{args: "delete|a|\u2013y|file|--|\u2013all", code: 1, stderr: "not ASCII"},
		{args: "remove|a|-adopt-tag|# one|-adopt-tag|# two", code: 2, stderr: "only one comment"},
		{args: "remove|b|-adopt-tag|# one|-adopt-tag|# one", stderr: "has no block"},
		{args: "remove|a|-quiet|-backup|-old", after: tk.Base},
	})
}
