package apitest

import (
	"context"
	"strings"
	"testing"

	"github.com/hostsfile/hostsfile"
	tk "github.com/hostsfile/hostsfile/internal/testkit"
)

// A namesMethod is Delete, Disable or Enable.
type namesMethod func(ctx context.Context, owner string, names ...string) (hostsfile.Result, error)

type fileCall = func(hostsfile.File) (hostsfile.Result, error)

func disabling(names ...string) fileCall {
	return func(f hostsfile.File) (hostsfile.Result, error) { return f.Disable(ctx, "a", names...) }
}

func enabling(names ...string) fileCall {
	return func(f hostsfile.File) (hostsfile.Result, error) { return f.Enable(ctx, "a", names...) }
}

func deleting(names ...string) fileCall {
	return func(f hostsfile.File) (hostsfile.Result, error) { return f.Delete(ctx, "a", names...) }
}

func returning(specs ...string) fileCall {
	return func(f hostsfile.File) (hostsfile.Result, error) {
		return f.UpdateFunc(ctx, "a", func([]hostsfile.Entry) ([]hostsfile.Entry, error) { return tk.Specs(specs...), nil })
	}
}

func TestSwitchesAndEntries(t *testing.T) {
	trap := "#off 203.0.113.66 bank.test #" + strings.Repeat("x", 470)
	marker := strings.TrimSpace(tk.Begin("b"))
	cutMarker := marker + strings.Repeat(" ", 508-len(marker)) + "é"
	for name, c := range map[string]struct {
		before, after string
		call          fileCall
	}{
		"disable the block":   {"# c\n::1  a b # d\n#off ::2 c\n", "# c\n#off ::1  a b # d\n#off ::2 c\n", disabling()},
		"enable the block":    {"#off ::1  a b # d\n#::2 c\n# off ::3 d\n", "::1  a b # d\n#::2 c\n# off ::3 d\n", enabling()},
		"disable one name":    {"::1 a B. # d\n192.0.2.1 b\n", "::1 a # d\n#off ::1 B.\t# split from: a B.\n#off 192.0.2.1 b\n", disabling("b")},
		"disable an address":  {"::1 a b\n::2 a\n", "#off ::1 a b\n::2 a\n", disabling("0::1")},
		"disable an entry":    {"::1 a\n::2 a\n", "::1 a\n#off ::2 a\n", disabling("::2 a")},
		"enable an entry":     {"#off ::1 a\n#off ::2 a b\n", "#off ::1 a\n::2 a\n#off ::2 b\t# split from: a b\n", enabling("a=::2")},
		"no block":            {"", "", disabling()},
		"delete an entry":     {"::1 a b c\n::2 a\n#off ::1 A\n", "::1 b\n::2 a\n", deleting("::1 a c")},
		"other forms":         {"192.0.2.1 a b c\n", "192.0.2.1 c\n", deleting("a:192.0.2.1", "b=::ffff:192.0.2.1", "c=192.0.2.2")},
		"address with a zone": {"fe80::1%eth0 a b\nfe80::1%eth1 a\n", "fe80::1%eth0 b\nfe80::1%eth1 a\n", deleting("fe80::1%eth0 a")},

		"a space stays before a comment": {"::1 a b#note\n", "::1 a #note\n", deleting("b")},
		"no disabled entry from comment": {"::1 a " + trap + "\n", "#off ::1\ta " + trap[:498] + "\n", disabling()},
		"no marker from a cut comment":   {"::1 a b " + cutMarker + "\n", "::1\ta " + marker + "\n", deleting("b")},

		"UpdateFunc keeps disabled entries":   {"::1\ta\n#off ::2  b # c\n::3\td\n", "::1\ta\n#off ::2  b # c\n::3\td\n", returning("::1 a", "::3 d")},
		"UpdateFunc returns nothing":          {"::1 a\n#off ::2 b\n", "#off ::2 b\n", returning()},
		"UpdateFunc returns a disabled name":  {"#off ::2 B c\n#off 192.0.2.1 b\n", "#off ::2 c\n#off 192.0.2.1 b\n::3\tb\n", returning("::3 b")},
		"UpdateFunc empties a disabled entry": {"#off ::2 b\n", "::2\tb\n", returning("::2 b")},
	} {
		t.Run(name, func(t *testing.T) { checkEdit(t, withBlock(c.before), withBlock(c.after), nil, c.call) })
	}
}

func TestAddLeavesSpaceBeforeInheritedComment(t *testing.T) {
	checkEdit(t, withBlock("::1 a#note\n"), withBlock("::2 a #note\n"), nil, func(f hostsfile.File) (hostsfile.Result, error) {
		return f.Add(ctx, "a", tk.Specs("::2 a"))
	})
}

func TestSwitchesAndEntriesAdopt(t *testing.T) {
	same, tag := &hostsfile.Adopt{SameNames: true}, &hostsfile.Adopt{Tag: "# t"}
	for name, c := range map[string]struct {
		before, after string
		adopt         *hostsfile.Adopt
		call          fileCall
	}{
		"disable takes tagged lines":   {"#\n::1 db # t\n", "#\n" + blockOf("#off ::1 db # t\n"), tag, disabling("db")},
		"enable takes its names":       {blockOf("#off ::1 db\n") + "::2 db x\n", blockOf("::1 db\n") + "::2 x\n", same, enabling()},
		"an entry takes one address":   {"::1 db x\n::2 db\n192.0.2.1 db\n", "::1 x\n::2 db\n192.0.2.1 db\n", same, deleting("::1 db")},
		"an address takes nothing":     {"::1 db\n", "::1 db\n", same, deleting("::1")},
		"another spelling is kept":     {"::1 DB\n::2 DB\n::1 db\n" + blockOf("::1 db\n"), "::1 DB\n", same, returning()},
		"a space stays before comment": {"::1 a b#note\n", "::1 a #note\n", same, deleting("b")},
	} {
		t.Run(name, func(t *testing.T) {
			for _, inPlace := range []bool{false, true} {
				f := tk.File(t, c.before, inPlace)
				f.Adopt = c.adopt
				_, err := c.call(f)
				tk.Must(t, err)
				tk.Same(t, singleSpaced(tk.Compact(tk.Read(t, f.Path))), c.after)
			}
		})
	}
}

// singleSpaced removes the spaces that replace an adopted name in place.
func singleSpaced(text string) string {
	for strings.Contains(text, "  ") {
		text = strings.ReplaceAll(text, "  ", " ")
	}
	return text
}

func TestSelectionsRefuseBadInput(t *testing.T) {
	tk.BothModes(t, func(t *testing.T, inPlace bool) {
		f := tk.File(t, "::3 a,b\n"+blockOf("::1 web # web..\n#off ::2 web\n"), inPlace)
		tk.Untouched(t, f.Path, func() {
			for arg, cause := range map[string]string{
				"*.test": "patterns", "we?": "patterns", "": "empty", "web ::1": "swapped", "::1 web\n::2 web": "more than one line",
				"::1 *.test": "pattern", "127.1.27.0/24": "'/'", "fd00::/8": "IPv6", "fe80::1%eth0/64": "zone", "192.0.2.300": "mistyped",
				"db=192.0.2": `"192.0.2" is not an IP address`, "db=": "not an IP address", "::1=web": "swapped", "192.0.2.1:80": "swapped",
				"a,b": "','", "a;b": "';'", "web..": "empty label", "web\u200b": "zero-width", "https://web": "not an IP address",
			} {
				for _, method := range []namesMethod{f.Delete, f.Disable, f.Enable} {
					_, err := method(ctx, "a", "web", arg)
					tk.WantError(t, err, hostsfile.ErrInvalid, cause)
				}
			}
		})
	})
}

func TestInvalidNameInTheBlockCanBeSelected(t *testing.T) {
	tk.BothModes(t, func(t *testing.T, inPlace bool) {
		for _, name := range []string{"*.test", "bjørn", "a:b", "db=192.0.2", "10.0.0.0/8"} {
			f := tk.File(t, blockOf("::1 "+name+"\n::2 web\n"), inPlace)
			mustChange(t, f.Disable, []string{name})
			tk.WantCompact(t, f.Path, blockOf("#off ::1 "+name+"\n::2 web\n"))
			mustChange(t, f.Enable, []string{name})
			tk.WantCompact(t, f.Path, blockOf("::1 "+name+"\n::2 web\n"))
			mustChange(t, f.Delete, []string{name})
			tk.WantCompact(t, f.Path, blockOf("::2 web\n"))

			f = tk.File(t, tk.Base+"::1 "+name+"\n", inPlace)
			f.Adopt = &hostsfile.Adopt{GivenNames: true}
			mustChange(t, f.Delete, []string{name})
			tk.WantCompact(t, f.Path, tk.Base)
		}
	})
}

func TestDisabled(t *testing.T) {
	hosts := tk.Parse(t, tk.CRLF("#off ::9 outside\n"+blockOf("::1 on\n#off ::2 x y # c\n#off topic\n#::3 z\n")))
	tk.Same(t, hosts.Disabled("a"), tk.Specs("::2 x y # c"))
	tk.Same(t, hosts.Disabled(""), nil)
	tk.Same(t, hosts.Disabled("b"), nil)
}

func TestUpdateTextRemovesAnEmptyBlock(t *testing.T) {
	checkEdit(t, tk.Base+blockOf(""), tk.Base, nil, func(f hostsfile.File) (hostsfile.Result, error) {
		return f.UpdateText(ctx, "a", func(text []byte) ([]byte, error) { return text, nil })
	})
}

func TestRemoteLocalhostIsAProblem(t *testing.T) {
	for content, want := range map[string]int{
		tk.CRLF("# 127.0.0.1 localhost\n" + blockOf("100.64.0.9 localhost\n")): 1,
		"192.0.2.1 box LocalHost.\n":                1,
		tk.Base + blockOf("100.64.0.9 localhost\n"): 2, // one for each line
		"fe80::1%lo0 localhost\n":                   0,
	} {
		problems := tk.Parse(t, content).Problems()
		tk.Same(t, len(problems), want)
		for _, p := range problems {
			tk.Same(t, p.Kind, hostsfile.ProblemConflict)
		}
	}
}
