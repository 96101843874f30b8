package main

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	tk "github.com/hostsfile/hostsfile/internal/testkit"
)

func TestListPrintsComments(t *testing.T) {
	const lines = "::1 x # note\n#off ::1 y\t# split from: x y\n::2 z#tag\n"
	runRows(t, "::3 mine # by hand\n"+block("a", lines), []row{
		{args: "list|a|-all", stdout: "::1\tx # note\n#off ::1\ty\n::2\tz #tag\n"},
		{args: "list", stdout: "::3\tmine # by hand\n::1\tx # note\t# a\n::2\tz #tag\t# a\n"},
		{args: "list", before: "::1 x # \x9b2J\u202e\n", stdout: "::1\tx # \\x9b2J\\u202e\n"},
		{args: "list|a|-all|-json", stdout: `[{"addr":"::1","names":["x"],"owner":"a","comment":"note"},` +
			`{"addr":"::1","names":["y"],"owner":"a","disabled":true},{"addr":"::2","names":["z"],"owner":"a","comment":"#tag"}]` + "\n"},
	})
}

func TestListIntoSetChangesNothing(t *testing.T) {
	self, err := os.Executable()
	tk.Must(t, err)
	lines := ""
	for i, comment := range []string{"# note", "#tag", "## two", "#  wide\ttab", `# C:\users\x41`, "# caf\xe9 \x93old\x94", "# \U0001F469\u200d\U0001F4BB"} {
		lines += fmt.Sprintf("::1\tn%d %s\n", i, comment)
	}
	tk.BothModes(t, func(t *testing.T, inPlace bool) {
		path := tk.Scratch(t, tk.Base+block("a", lines))
		list, err := exec.Command(self, "filter", "hostsfile", "-file", path, "list", "a").Output() // through a real pipe
		tk.Must(t, err)
		if code, _, stderr := invoke(path, fmt.Sprintf("set|a|-|-in-place=%t", inPlace), strings.NewReader(string(list))); code != 0 {
			t.Errorf("exit %d, with %q", code, stderr)
		}
		tk.Want(t, path, tk.Base+block("a", lines))
	})
}

func TestDisabledEntriesOnStandardInputAreRefused(t *testing.T) {
	tk.BothModes(t, func(t *testing.T, inPlace bool) {
		for _, lines := range []string{"::1 x\n#off ::2 y # c\n", "#off ::2 y\n"} {
			path := tk.Scratch(t, tk.Base+block("a", lines))
			_, list, _ := invoke(path, "list|a|-all", nil)
			for _, args := range []string{"set|a|-", "set|a|-|-skip-invalid", "add|b|-"} {
				for _, stdin := range []string{list, "\ufeff" + tk.CRLF(list)} {
					code, _, stderr := invoke(path, fmt.Sprintf("%s|-in-place=%t", args, inPlace), strings.NewReader(stdin))
					if code != 1 || !strings.Contains(stderr, `disabled entry "#off ::2\ty`) {
						t.Errorf("%s <%q: exit %d, with %q", args, stdin, code, stderr)
					}
					tk.Want(t, path, tk.Base+block("a", lines))
				}
			}
		}
	})
}
