package apitest

import (
	"fmt"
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
		"too long for a line":  {"::1 db # old\n", "::2 db # " + long[:500] + "\n", adding("::2 db # " + long)},
		"UpdateFunc":           {"# alone\n::1 db #tag\n", "::1\tdb #tag\n", identity},
		"an escape ends one":   {"::1 db\n", "::1 db # a\n", adding("::1 db # a\x1b[2J")},
		"a NUL ends a comment": {"::1 db # a\x00b\n", "::1\tdb # a\n", identity},
	} {
		t.Run(name, func(t *testing.T) { checkEdit(t, withBlock(c.before), withBlock(c.after), nil, c.call) })
	}
}

func TestEachLineHasTheComment(t *testing.T) {
	const nine = "n1 n2 n3 n4 n5 n6 n7 n8 n9"
	x, y, z := strings.Repeat("x", 165), strings.Repeat("y", 165), strings.Repeat("z", 165)
	tag := " # " + strings.Repeat("t", 30)
	three := "::1 " + x + " " + y + " " + z
	twoLines := "::1\t" + x + " " + y + tag + "\n::1\t" + x + " " + z + tag + "\n"
	for name, c := range map[string]struct {
		before, after string
		call          fileCall
	}{
		"Update":          {"", "::1\t" + nine + tag + "\n::1\tn1 n10" + tag + "\n", updating("::1 " + nine + " n10" + tag)},
		"Add":             {"::1\t" + nine + tag + "\n::1 n1 n10\n", "::1\t" + nine + tag + "\n::1 n1 n10" + tag + "\n", adding("::1 " + nine + " n10" + tag)},
		"names make room": {"", twoLines, adding(three + tag)},
		"Delete wraps":    {three + " w" + tag + "\n", twoLines, deleting("w")},
		"Disable wraps":   {three + " # tag\n", "#off ::1\t" + x + " " + y + " # tag\n#off ::1\t" + x + " " + z + " # tag\n", disabling()},
		"no room to note": {three + " # tag\n", "::1 " + x + " " + y + " # tag\n#off ::1 " + z + " # tag\n", disabling(z)},
	} {
		t.Run(name, func(t *testing.T) { checkEdit(t, withBlock(c.before), withBlock(c.after), nil, c.call) })
	}
}

func TestLongCommentIsCut(t *testing.T) {
	c := strings.Repeat("c", 500) // after "::1 db # ", it fills a line
	x, y := strings.Repeat("x", 253), strings.Repeat("y", 251)
	for name, c := range map[string]struct {
		before, after string
		call          fileCall
	}{
		"it just fits":       {"", "::1\tdb # " + c + "\n", adding("::1 db # " + c)},
		"between characters": {"", "::1\tdb # " + c[:497] + "\n", adding("::1 db # " + c[:497] + "😀")},
		"at a space":         {"", "::1\tdb # " + c[:498] + "\n", adding("::1 db # " + c[:498] + "  more")},
		"aliases stay":       {"", "::1\tdb a b # " + c[:496] + "\n", adding("::1 db a b # " + c)},
		"no room at all":     {"", "::1\t" + x + " " + y + "\n", adding("::1 " + x + " " + y + " # why")},
		"inherited":          {"::1 db # " + c[:495] + "\n", "::2\tdb www ftp # " + c[:492] + "\n", adding("::2 db www ftp")},
		"by the off mark":    {"::1 db # " + c + "\n", "#off ::1\tdb # " + c[:495] + "\n", disabling()},
		"spacing goes first": {"::1   db    # " + c[:495] + "\n", "#off ::1\tdb # " + c[:495] + "\n", disabling()},
		"only once":          {"#off ::1\tdb # " + c[:495] + "\n", "::1\tdb # " + c[:495] + "\n", enabling()},
	} {
		t.Run(name, func(t *testing.T) { checkEdit(t, withBlock(c.before), withBlock(c.after), nil, c.call) })
	}
}

func TestLongCommentGoesWithItsEntry(t *testing.T) {
	tk.BothModes(t, func(t *testing.T, inPlace bool) {
		f := tk.File(t, withBlock("::1 web\n"), inPlace)
		for n := range 5 {
			_, err := f.Add(ctx, "a", tk.Specs(fmt.Sprintf("10.0.0.%d db # %s", n, strings.Repeat("c", 500))))
			tk.Must(t, err)
		}
		_, err := f.Delete(ctx, "a", "db")
		tk.Must(t, err)
		tk.WantCompact(t, f.Path, withBlock("::1 web\n"))
	})
}

func TestLineThatStopsGo(t *testing.T) {
	for size, want := range map[int]int{65535: 0, 65536: 1} {
		problems := tk.Parse(t, tk.Base+strings.Repeat(" ", size)+"\n").Problems()
		tk.Same(t, len(problems), want)
	}
}
