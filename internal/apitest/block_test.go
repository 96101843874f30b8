package apitest

import (
	"net/netip"
	"strings"
	"testing"

	"github.com/hostsfile/hostsfile"
	tk "github.com/hostsfile/hostsfile/internal/testkit"
)

func setText(f hostsfile.File, text string) (given string, result hostsfile.Result, err error) {
	result, err = f.UpdateText(ctx, "a", func(old []byte) ([]byte, error) { given = string(old); return []byte(text), nil })
	return given, result, err
}

func blockOf(lines string) string { return tk.Begin("a") + lines + tk.End("a") }

func TestUpdateText(t *testing.T) {
	const text = "# note\n\n192.0.2.1 a b c d e f g h i j # ten\n#192.0.2.2 off.test\n\n"
	tk.BothModes(t, func(t *testing.T, inPlace bool) {
		for _, ending := range []func(string) string{strings.Clone, tk.CRLF} {
			f, last := tk.File(t, ending(tk.Base+blockOf("")+tk.BlockB), inPlace), ""
			for _, next := range []string{text, strings.Replace(text, " j", "", 1), strings.Replace(text, " a", "\ta", 1), text[:len(text)-1], "\n"} {
				given, result, err := setText(f, next)
				tk.Must(t, err)
				tk.Same(t, given, last)
				if got := tk.Compact(tk.Read(t, f.Path)); !result.Changed || !strings.Contains(got, ending(blockOf(next))) {
					t.Fatalf("got %q, want %q", got, next)
				}
				tk.Untouched(t, f.Path, func() { setText(f, next) })
				last = next
			}
			setText(f, " \n")
			tk.Same(t, tk.Compact(tk.Read(t, f.Path)), ending(tk.Base+tk.BlockB))
		}
	})
}

func TestUpdateTextIgnoresPadding(t *testing.T) {
	f := tk.File(t, blockOf("::1 a  \n   \n\n# free space kept by hostsfile\n# note \r\n"), false)
	tk.Untouched(t, f.Path, func() {
		given, _, err := setText(f, "::1 a\r\n\n\t\n# note")
		tk.Must(t, err)
		tk.Same(t, given, "::1 a\n\n# note\n")
	})
}

func TestUpdateTextRefusesBadLines(t *testing.T) {
	f := tk.File(t, tk.BlockA, false)
	tk.Untouched(t, f.Path, func() {
		for line, cause := range map[string]string{
			tk.End("a"): "marker", " " + tk.Begin("b"): "marker", "\ufeff" + tk.End("b"): "marker", "# free space kept by hostsfile ": "free line",
			"# a\x00b": "NUL", "# a\r::1 b": "CR", "::1 b\r": "CR", "\ufeff::1 b": "byte order mark",
			strings.Repeat("#", 511): "511", "::1": "not a comment", "b ::1": "not a comment", "::1 *.test": "wildcards", "::1 b\u00a0": "no-break space",
		} {
			_, _, err := setText(f, "\n# fine\n"+line)
			tk.WantError(t, err, hostsfile.ErrInvalid, "line 3", cause)
		}
	})
}

func TestUpdateTextAcceptsWhatItWasGiven(t *testing.T) {
	f := tk.File(t, blockOf("::1 *.test\nnonsense\n#off fe80::1%a/b a,b\n"), false)
	const next = "nonsense\n::2 *.test\nfe80::1%a/b a,b\n"
	_, _, err := setText(f, next)
	tk.Must(t, err)
	tk.Same(t, tk.Compact(tk.Read(t, f.Path)), blockOf(next))
}

// A kill during a move leaves two blocks.
func TestFirstBlockWins(t *testing.T) {
	before := blockOf("# note\n10.0.0.1 api\n10.0.0.2 api\n") + tk.Base + blockOf("# note\n10.9.9.9 API. db\n::9 api\n")
	const want = "10.0.0.1 api\n10.0.0.2 api\n10.9.9.9 db\n::9 api\n"
	tk.BothModes(t, func(t *testing.T, inPlace bool) {
		f := tk.File(t, before, inPlace)
		_, err := f.UpdateFunc(ctx, "a", func(e []hostsfile.Entry) ([]hostsfile.Entry, error) { return e, nil })
		tk.Must(t, err)
		tk.Same(t, tk.Lines(tk.Parse(t, tk.Read(t, f.Path)).Entries("a")), strings.ReplaceAll(want, " ", "\t"))
		given, _, _ := setText(tk.File(t, before, inPlace), "")
		tk.Same(t, given, "# note\n"+want)
	})
}

func TestAdopt(t *testing.T) {
	const section, mine = "# <t>\n192.0.2.7 old.test\n# </t>\n", "192.0.2.9 mine.test\n"
	sections := hostsfile.Adopt{Begin: " # <t>", End: "# </t> "}
	old := hostsfile.Adopt{Name: func(_ netip.Addr, name string) bool { return name != "mine.test" }}
	for name, c := range map[string]struct {
		adopt               hostsfile.Adopt
		before, given, want string // want is by rename
	}{
		"nothing":            {hostsfile.Adopt{}, section, "", section + tk.BlockA},
		"section":            {sections, tk.Base + section + mine, section, tk.Base + tk.BlockA + mine},
		"after the block":    {sections, section + blockOf("::1 x\n"), "::1 x\n" + section, tk.BlockA},
		"left by a crash":    {sections, section + blockOf(section), section, tk.BlockA},
		"second Begin":       {sections, "# <t>\n" + mine + section, section, "# <t>\n" + mine + tk.BlockA},
		"lone End":           {sections, mine + "# </t>\n", "", mine + "# </t>\n" + tk.BlockA},
		"marker between":     {sections, "# <t>\n" + tk.BlockB + "# </t>\n", "", "# <t>\n" + tk.BlockB + "# </t>\n" + tk.BlockA},
		"tag":                {hostsfile.Adopt{Tag: "# t"}, "::7 x # t \n::8 y # t2\n", "::7 x # t\n", "::8 y # t2\n" + tk.BlockA},
		"names":              {old, "::7\tx mine.test y # note\n::8 z # gone\n" + tk.Base + tk.BlockB, "::7\tx y\n# gone\n::8 z\n", "::7\tmine.test # note\n" + tk.Base + tk.BlockB + tk.BlockA},
		"same names, unseen": {hostsfile.Adopt{SameNames: true}, "::7 A.test. x y\n" + blockOf("::1 x localhost\n") + tk.Base, "::1 x localhost\n", "::7 y\n" + tk.BlockA + tk.Base},
	} {
		t.Run(name, func(t *testing.T) {
			tk.BothModes(t, func(t *testing.T, inPlace bool) {
				f := tk.File(t, c.before, inPlace)
				f.Adopt, f.DryRun = &c.adopt, true
				var predicted hostsfile.Result
				tk.Untouched(t, f.Path, func() {
					given, result, err := setText(f, tk.Lines(tk.One))
					tk.Must(t, err)
					tk.Same(t, given, c.given)
					predicted = result
				})
				f.DryRun = false
				if result := tk.Update(t, f, "a", tk.One); result.InPlace {
					words := func(s string) []string { return strings.Fields(strings.Replace(tk.Compact(s), tk.BlockA, "", 1)) }
					tk.Same(t, words(tk.Read(t, f.Path)), words(c.want))
				} else {
					tk.Want(t, f.Path, c.want)
				}
				tk.Want(t, f.Path, string(predicted.After))
				tk.Untouched(t, f.Path, func() { tk.Update(t, f, "a", tk.One) })
			})
		})
	}
}

func TestRefusesBadAdopt(t *testing.T) {
	for _, adopt := range []hostsfile.Adopt{
		{Begin: "# b"}, {End: "# e"}, {Begin: "# b", End: "# b "}, {Begin: "b", End: "# e"},
		{Tag: " "}, {Tag: "localhost"}, {Tag: "# a\n# b"}, {Tag: "# End host entries managed by b"},
	} {
		_, err := hostsfile.File{Path: t.TempDir(), Adopt: &adopt}.Update(ctx, "a", tk.One)
		tk.WantError(t, err, hostsfile.ErrInvalid, "adopt")
	}
}
