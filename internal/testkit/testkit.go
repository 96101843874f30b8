// Package testkit holds what the module's tests share: scratch files, child
// processes, and the naive writer that each harness has to catch.
package testkit

import (
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/hostsfile/hostsfile"
)

// Base is the file that most tests start from.
const Base = "127.0.0.1 localhost\n"

// Need skips a test that this machine cannot run, or with HOSTSFILE_NO_SKIP
// set, fails it.
func Need(t testing.TB, have bool, what string) {
	t.Helper()
	if have {
		return
	}
	if os.Getenv("HOSTSFILE_NO_SKIP") != "" {
		t.Fatal("needs " + what)
	}
	t.Skip("needs " + what)
}

// Size returns quick, or with HOSTSFILE_LONG set, long.
func Size(quick, long int) int {
	if os.Getenv("HOSTSFILE_LONG") != "" {
		return long
	}
	return quick
}

// Slow skips a test under -short.
func Slow(t testing.TB) {
	if testing.Short() {
		t.Skip("slow")
	}
}

// Must ends the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Dir returns a new directory that, unlike t.TempDir, other users can reach.
func Dir(t testing.TB) string {
	t.Helper()
	dir, err := os.MkdirTemp("", "hostsfile")
	Must(t, err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	Must(t, os.Chmod(dir, 0o755))
	return dir
}

// Scratch returns the path of a new file with content.
func Scratch(t testing.TB, content string) string {
	t.Helper()
	return Write(t, filepath.Join(Dir(t), "hosts"), content)
}

// Write writes a file without a lock, and returns path.
func Write(t testing.TB, path, content string) string {
	t.Helper()
	Must(t, os.WriteFile(path, []byte(content), 0o644))
	return path
}

// Append appends as the shell's >> does.
func Append(path, text string) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	defer f.Close()
	_, err = f.WriteString(text)
	return err
}

// Read reads a file without a lock.
func Read(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	Must(t, err)
	return string(data)
}

// Parse is hostsfile.Parse.
func Parse(t testing.TB, content string) *hostsfile.Hosts {
	t.Helper()
	hosts, err := hostsfile.Parse([]byte(content))
	Must(t, err)
	return hosts
}

// Stat is os.Stat.
func Stat(t testing.TB, path string) os.FileInfo {
	t.Helper()
	info, err := os.Stat(path)
	Must(t, err)
	return info
}

// Want checks a file's content.
func Want(t testing.TB, path, want string) {
	t.Helper()
	if got := Read(t, path); got != want {
		t.Fatalf("%s holds\n%.2000q\nwant\n%.2000q", path, got, want)
	}
}

// WantCompact checks a file's content apart from padding and free space.
func WantCompact(t testing.TB, path, want string) {
	t.Helper()
	if got := Read(t, path); Compact(got) != want {
		t.Fatalf("%s holds\n%.2000q\nwant\n%.2000q", path, got, want)
	}
}

// WantAlone checks that nothing else is in path's directory.
func WantAlone(t testing.TB, path string) {
	t.Helper()
	if files, err := os.ReadDir(filepath.Dir(path)); err != nil || len(files) != 1 {
		t.Fatalf("the directory holds %v (%v), want only the file", files, err)
	}
}

// BothModes runs test with InPlace unset and set.
func BothModes(t *testing.T, test func(t *testing.T, inPlace bool)) {
	t.Run("default", func(t *testing.T) { test(t, false) })
	t.Run("in-place", func(t *testing.T) { test(t, true) })
}

// Begin returns owner's Begin line.
func Begin(owner string) string {
	return "# Begin host entries managed by " + owner + " - do not edit\n"
}

// Mark returns the line that replaces owner's Begin while entries are stranded below it.
func Mark(owner string) string { return "#?" + Begin(owner)[len("# "):] }

// End returns owner's End line.
func End(owner string) string { return "# End host entries managed by " + owner + "\n" }

// Block returns the text of a block, written without the library's help.
func Block(owner string, entries []hostsfile.Entry) string {
	return Begin(owner) + Lines(entries) + End(owner)
}

// Lines returns a line for each entry.
func Lines(entries []hostsfile.Entry) string {
	var b strings.Builder
	for _, e := range entries {
		fmt.Fprintf(&b, "%v\t%s\n", e.Addr, strings.Join(e.Names, " "))
	}
	return b.String()
}

// Entries returns n different entries, whose names start with tag.
func Entries(tag string, n int) []hostsfile.Entry {
	var entries []hostsfile.Entry
	for i := range n {
		addr := netip.AddrFrom4([4]byte{198, 18, byte(i >> 8), byte(i)})
		entries = append(entries, hostsfile.Entry{Addr: addr, Names: []string{fmt.Sprintf("%s-%d.test", tag, i)}})
	}
	return entries
}

// NaiveUpdate is what tools do without the library: read, change, truncate, write.
func NaiveUpdate(path, owner string, entries []hostsfile.Entry) error {
	data, err := os.ReadFile(path)
	if err != nil && !os.IsNotExist(err) {
		return err
	}
	head, rest, _ := strings.Cut(string(data), Begin(owner))
	_, tail, _ := strings.Cut(rest, End(owner))
	return os.WriteFile(path, []byte(head+Block(owner, entries)+tail), 0o644)
}

var (
	freeLine  = regexp.MustCompile(`(?m)^# free space kept by hostsfile *\r?\n`)
	freeText  = regexp.MustCompile(`(?m)# free space kept by hostsfile *(\r?)$`)
	blankLine = regexp.MustCompile(`(?m)^( +| *#~ *)\r?\n`)
	trailing  = regexp.MustCompile(` +(\r?\n)`)
)

// Compact drops the padding and free space that a write in place leaves.
func Compact(s string) string {
	s = freeLine.ReplaceAllString(s, "")
	s = freeText.ReplaceAllString(s, "$1")
	s = blankLine.ReplaceAllString(s, "")
	return trailing.ReplaceAllString(s, "$1")
}
