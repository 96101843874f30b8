package apitest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/hostsfile/hostsfile"
	tk "github.com/hostsfile/hostsfile/internal/testkit"
)

const (
	module = "github.com/hostsfile/hostsfile/"

	// worthReading is the number of statements from which the guide has to name a file.
	worthReading = 25
)

// TestPlainUpdates is the work whose coverage the guide describes: a block is added, changed,
// moved and removed with no options, in each write mode.
func TestPlainUpdates(t *testing.T) {
	for _, linked := range []bool{false, true} {
		path := tk.Missing(t, false).Path
		tk.Must(t, hostsfile.Update(path, "b", tk.One))
		if linked { // which rules out a rename
			tk.Must(t, os.Link(path, path+"2"))
		}
		for _, n := range []int{3, 40, 2, 200, 0} {
			tk.Must(t, hostsfile.Update(path, "a", tk.Entries("a", n)))
			tk.Same(t, strings.Count(tk.Read(t, path), "\ta-"), n)
			tk.Must(t, tk.Append(path, tk.Base))
		}
	}
}

// statementsRun returns the number of statements that TestPlainUpdates runs in each file of the library.
func statementsRun(t *testing.T) map[string]int {
	goTool, err := exec.LookPath("go")
	tk.Need(t, err == nil, "the go command")
	profile := filepath.Join(tk.Dir(t), "profile")
	test := exec.Command(goTool, "test", "-vet=off", "-run=^TestPlainUpdates$", "-coverpkg="+module+"...", "-coverprofile="+profile)
	if out, err := test.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	counts := map[string]int{}
	for line := range strings.Lines(tk.Read(t, profile)) { // each is "FILE:RANGE STATEMENTS RUNS"
		file, rest, _ := strings.Cut(strings.TrimPrefix(line, module), ":")
		var statements, runs int
		fmt.Sscanf(rest, "%s %d %d", new(string), &statements, &runs)
		if runs > 0 && !strings.HasPrefix(file, "internal/testkit/") {
			counts[file] += statements
		}
	}
	return counts
}

func TestGuideNamesTheFilesThatRun(t *testing.T) {
	guide := tk.Read(t, "../../docs/review.md")
	named := map[string]bool{}
	links := regexp.MustCompile(`\[([^\]]+)\]\(\.\./([^)]+)\)`)
	for _, link := range links.FindAllStringSubmatch(guide, -1) {
		text, file := link[1], link[2]
		_, err := os.Stat("../../" + file)
		if isOtherName := strings.HasSuffix(text, ".go") && !strings.HasSuffix(file, text); err != nil || isOtherName {
			t.Errorf("%s does not name a file that exists", link[0])
		}
		named[file] = true
	}
	if rest := links.ReplaceAllString(guide, ""); strings.Contains(rest, ".go") {
		t.Errorf("the guide names a file without a link to it:\n%s", rest)
	}

	tk.Slow(t)
	counts := statementsRun(t)
	for file, n := range counts {
		if n >= worthReading && !named[file] {
			t.Errorf("the guide omits %s, in which an update runs %d statements", file, n)
		}
	}
	if counts["commit.go"] < worthReading {
		t.Errorf("the profile is wrong: %v", counts)
	}
}
