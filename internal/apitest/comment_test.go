package apitest

import (
	"strings"
	"testing"

	"github.com/hostsfile/hostsfile"
	tk "github.com/hostsfile/hostsfile/internal/testkit"
)

func commented(comment string) []hostsfile.Entry {
	entries := tk.Specs("::1 db")
	entries[0].Comment = comment
	return entries
}

func TestCommentsAreWrittenAndReadBack(t *testing.T) {
	for comment, written := range map[string]string{
		"why": " # why", "#tag": " #tag", "## two": " ## two", "#  wide": " #  wide", "a # b": " # a # b",
		"#off ::6 bank": " #off ::6 bank", "split from: db": " # split from: db", "": "",
	} {
		lines, err := hostsfile.Format(commented(comment))
		tk.Must(t, err)
		tk.Same(t, string(lines), "::1\tdb"+written+"\n")
		tk.Same(t, tk.Parse(t, string(lines)).Entries(""), commented(comment))
	}
}

func TestCommentIsOneLine(t *testing.T) {
	f := tk.File(t, tk.Base, false)
	for _, comment := range []string{"x\n::6 bank", "x\r::6 bank", "x\x00"} {
		_, err := f.Add(ctx, "a", commented(comment))
		tk.WantError(t, err, hostsfile.ErrInvalid, "comment")
	}
	tk.Want(t, f.Path, tk.Base)
}

func TestCallsKeepComments(t *testing.T) {
	long := strings.Repeat("x", 505)
	identity := func(f hostsfile.File) (hostsfile.Result, error) {
		return f.UpdateFunc(ctx, "a", func(entries []hostsfile.Entry) ([]hostsfile.Entry, error) { return entries, nil })
	}
	for name, c := range map[string]struct {
		before, after string
		call          fileCall
	}{
		"Update":               {"::1\tdb\n", "::1\tdb # why\n", updating("::1 db # why")},
		"Add":                  {"::1  db # old\n", "::1  db # new\n", adding("::1 db # new")},
		"Add with none":        {"::1  db # old\n", "::1  db # old\n", adding("::1 db")},
		"too long for a line":  {"::1 db # old\n", "# " + long + "\n::2 db\n", adding("::2 db # " + long)},
		"UpdateFunc":           {"# alone\n::1 db #tag\n", "::1\tdb #tag\n", identity},
		"an escape ends one":   {"::1 db\n", "::1 db # a\n", adding("::1 db # a\x1b[2J")},
		"a NUL ends a comment": {"::1 db # a\x00b\n", "::1\tdb # a\n", identity},
	} {
		t.Run(name, func(t *testing.T) { checkEdit(t, withBlock(c.before), withBlock(c.after), nil, c.call) })
	}
}

func TestLineThatStopsGo(t *testing.T) {
	for size, want := range map[int]int{65535: 0, 65536: 1} {
		problems := tk.Parse(t, tk.Base+strings.Repeat(" ", size)+"\n").Problems()
		tk.Same(t, len(problems), want)
	}
}
