package apitest

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/hostsfile/hostsfile"
	tk "github.com/hostsfile/hostsfile/internal/testkit"
)

// These tests check what calls do with no options set.

// systemFile returns a missing scratch file whose path ends as a system's hosts file does.
func systemFile(t *testing.T, inPlace bool) hostsfile.File {
	etc := filepath.Join(tk.Dir(t), "etc")
	tk.Must(t, os.Mkdir(etc, 0o755))
	return hostsfile.File{Path: filepath.Join(etc, "hosts"), InPlace: inPlace}
}

func TestSystemFileStartsWithLocalhost(t *testing.T) {
	const localhost = "127.0.0.1\tlocalhost\n::1\tlocalhost\n"
	calls := map[string]fileCall{
		"Update":     func(f hostsfile.File) (hostsfile.Result, error) { return f.Update(ctx, "a", tk.One) },
		"Add":        func(f hostsfile.File) (hostsfile.Result, error) { return f.Add(ctx, "a", tk.One) },
		"UpdateFunc": returning("192.0.2.1 a.test"),
		"Edit": func(f hostsfile.File) (hostsfile.Result, error) {
			return f.Edit(ctx, func(data []byte) ([]byte, error) { return append(data, tk.BlockA...), nil })
		},
	}
	tk.BothModes(t, func(t *testing.T, inPlace bool) {
		for name, call := range calls {
			for _, before := range []string{"missing", "", "\n", "\ufeff"} {
				f := systemFile(t, inPlace)
				if before != "missing" {
					tk.Write(t, f.Path, before)
					f.MustExist = true
				}
				_, err := call(f)
				tk.Must(t, err)
				got := strings.ReplaceAll(tk.Compact(tk.Read(t, f.Path)), "\r", "")
				if strings.TrimLeft(got, "\ufeff\n") != localhost+tk.BlockA {
					t.Errorf("%s turns %q into %q", name, before, got)
				}
			}
		}
	})
}

func TestOtherPathsToTheSystemFile(t *testing.T) {
	path := systemFile(t, false).Path
	t.Chdir(filepath.Dir(path))
	others := []string{"hosts"}
	if link := tk.Missing(t, false).Path; runtime.GOOS != "windows" {
		tk.Must(t, os.Symlink(path, link))
		others = append(others, link)
	}
	for _, other := range others {
		tk.Must(t, hostsfile.Update(other, "a", tk.One))
		tk.Same(t, len(tk.Parse(t, tk.Read(t, path)).Lookup("localhost")), 2)
		tk.Must(t, os.Remove(path))
	}
}

func TestLocalhostIsOnlyADefault(t *testing.T) {
	tk.BothModes(t, func(t *testing.T, inPlace bool) {
		f := systemFile(t, inPlace)
		tk.Write(t, f.Path, "")
		tk.Untouched(t, f.Path, func() {
			tk.Update(t, f, "a", nil)
			_, err := f.Edit(ctx, func(data []byte) ([]byte, error) { return data, nil })
			tk.Must(t, err)
		})
		f.Initial = []byte("# mine\n")
		tk.Update(t, f, "a", tk.One)
		tk.WantCompact(t, f.Path, "# mine\n"+tk.BlockA)
	})
}

func TestBlankFileGetsInitial(t *testing.T) {
	tk.BothModes(t, func(t *testing.T, inPlace bool) {
		for before, want := range map[string]string{"\n": "\n# mine\n", "\r\n\t": "\r\n\t\r\n# mine\n"} {
			for _, f := range []hostsfile.File{systemFile(t, inPlace), tk.Missing(t, inPlace)} {
				tk.Write(t, f.Path, before)
				f.Initial = []byte("\n")
				tk.Untouched(t, f.Path, func() { tk.Update(t, f, "a", nil) })
				f.Initial = []byte("# mine\n")
				tk.Update(t, f, "a", nil)
				tk.Want(t, f.Path, want)
			}
		}
	})
}

func TestEditTakesNilForNoChange(t *testing.T) {
	tk.BothModes(t, func(t *testing.T, inPlace bool) {
		f := tk.File(t, tk.Base, inPlace)
		editTo := func(content []byte) {
			_, err := f.Edit(ctx, func([]byte) ([]byte, error) { return content, nil })
			tk.Must(t, err)
		}
		tk.Untouched(t, f.Path, func() { editTo(nil) })
		editTo([]byte{})
		tk.Want(t, f.Path, "")
	})
}

func adding(specs ...string) fileCall {
	return func(f hostsfile.File) (hostsfile.Result, error) { return f.Add(ctx, "a", tk.Specs(specs...)) }
}

func updating(specs ...string) fileCall {
	return func(f hostsfile.File) (hostsfile.Result, error) { return f.Update(ctx, "a", tk.Specs(specs...)) }
}

// checkEntries checks the entries that call leaves in the block and outside it. Unlike
// checkEdit, it accepts the block anywhere, and any spacing.
func checkEntries(t *testing.T, before string, call fileCall, inside, outside string) {
	t.Helper()
	tk.BothModes(t, func(t *testing.T, inPlace bool) {
		for _, content := range []string{before, tk.CRLF(before)} {
			f := tk.File(t, content, inPlace)
			_, err := call(f)
			tk.Must(t, err)
			hosts := tk.Parse(t, tk.Read(t, f.Path))
			tk.Same(t, strings.ReplaceAll(tk.Lines(hosts.Entries("a")), "\t", " "), inside)
			tk.Same(t, strings.ReplaceAll(tk.Lines(hosts.Entries("")), "\t", " "), outside)
			tk.Untouched(t, f.Path, func() { call(f) })
		}
	})
}

func TestLostMarker(t *testing.T) {
	begin, end := tk.Begin("a"), tk.End("a")
	const free = "# free space kept by hostsfile\n"
	for name, c := range map[string]struct {
		before          string
		call            fileCall
		inside, outside string
	}{
		"lost End":                 {begin + "::1 db\n", updating("::2 db"), "::2 db\n", ""},
		"lost Begin":               {tk.Base + "::1 db\n" + end, updating("::2 db"), "::2 db\n", tk.Base},
		"the same address":         {begin + "::1 db\n", updating("::1 db"), "::1 db\n", ""},
		"other names are kept":     {begin + "::1 DB. www\n192.0.2.1 db\n::9 mine\n", updating("::2 db"), "::2 db\n", "::1 www\n192.0.2.1 db\n::9 mine\n"},
		"localhost is kept":        {tk.Base + end, updating("127.0.0.2 localhost"), "127.0.0.2 localhost\n", tk.Base},
		"past padding":             {begin + "#off ::3 x\n   \n::1 db\n", updating("::2 db"), "::2 db\n", ""},
		"not past a first comment": {begin + "# my overrides\n::9 db\n", updating("::2 db"), "::2 db\n", "::9 db\n"},
		"not past an empty line":   {begin + "::1 db\n\n::9 db\n", updating("::2 db"), "::2 db\n", "::9 db\n"},
		"not past a comment":       {"::9 db\n# mine\n::1 db\n" + end, updating("::2 db"), "::2 db\n", "::9 db\n"},
		"not past free space":      {"::9 db\n" + free + end, updating("::2 db"), "::2 db\n", "::9 db\n"},
		"not on the other side":    {"::9 db\n" + begin + end + "::8 db\n" + begin, updating("::2 db"), "::2 db\n", "::9 db\n::8 db\n"},
		"not by another's":         {tk.Begin("b") + "::9 db\n", updating("::2 db"), "::2 db\n", "::9 db\n"},
		"not by a crash's End":     {blockOf("::1 db\n") + "::9 db\n" + end, updating("::2 db"), "::2 db\n", "::9 db\n"},
		"not by a fence":           {tk.Begin("b") + "::9 db\n" + end + tk.End("b"), updating("::2 db"), "::2 db\n", "::9 db\n"},
		"Add":                      {begin + "::1 db www\n", adding("::2 db"), "::2 db\n", "::1 www\n"},
		"UpdateFunc":               {begin + "::1 db\n", returning("::2 db"), "::2 db\n", ""},
		"Delete":                   {begin + "::1 db www\n", deleting("db"), "", "::1 www\n"},
		"Disable":                  {"::1 db www\n" + end, disabling("db"), "", "::1 www\n"},
	} {
		t.Run(name, func(t *testing.T) { checkEntries(t, c.before, c.call, c.inside, c.outside) })
	}
}

// A crash can leave two blocks, which have the same name in different states.
func TestRepairKeepsOneAddress(t *testing.T) {
	for name, c := range map[string]struct{ first, second, want string }{
		"disabled, then added": {"#off ::1 db\n", "::2 db\n", "::2 db\n"},
		"added further up":     {"::2 db\n", "#off ::1 db www\n", "::2 db\n::1 www\n"},
		"half disabled":        {"::1 db\n", "#off ::1 db\n", "::1 db\n"},
		"disabled in both":     {"#off ::1 db\n", "#off ::2 db\n", "::1 db\n"},
	} {
		t.Run(name, func(t *testing.T) {
			checkEntries(t, blockOf(c.first)+tk.Base+blockOf(c.second), enabling(), c.want, tk.Base)
		})
	}
}

func TestEnableRejoinsALine(t *testing.T) {
	const line = "192.0.2.1  box.test box www # why\n"
	for name, calls := range map[string][]fileCall{
		"an alias":        {disabling("box"), enabling("box")},
		"the first name":  {disabling("box.test"), enabling()},
		"one at a time":   {disabling("box"), disabling("www"), enabling("box"), enabling("www")},
		"all, then each":  {disabling(), enabling("www"), enabling("box.test"), enabling("box", "first")},
		"some, then all":  {disabling("www"), disabling(), enabling()},
		"with other work": {disabling("box"), adding("::9 x"), deleting("x"), enabling()},
	} {
		t.Run(name, func(t *testing.T) {
			tk.BothModes(t, func(t *testing.T, inPlace bool) {
				f := tk.File(t, withBlock("192.0.2.1 first\n"+line), inPlace)
				for _, call := range calls {
					_, err := call(f)
					tk.Must(t, err)
				}
				tk.Same(t, tk.Compact(tk.Read(t, f.Path)), withBlock("192.0.2.1 first\n"+line))
			})
		})
	}
}

func TestSplitLineChangesMeanwhile(t *testing.T) {
	const part = "#off ::1 b\t# split from: a b c\n"
	for name, c := range map[string]struct {
		before, after string
		call          fileCall
	}{
		"a name was deleted":   {"::1 c\n" + part, "::1 b c\n", enabling()},
		"the rest was deleted": {"::1 x\n" + part, "::1 x\n::1 b\n", enabling()},
		"the rest has moved":   {"::2 a c\n" + part, "::2 a c\n::1 b\n", enabling()},
		"the part is replaced": {"::1 a c\n" + part, "::1 a c\n::2 b\n", adding("::2 b")},
		"a comment is no note": {"::1 a\n#off ::1 b # split from: a b\n", "::1 a\n::1 b # split from: a b\n", enabling()},
	} {
		t.Run(name, func(t *testing.T) { checkEdit(t, withBlock(c.before), withBlock(c.after), nil, c.call) })
	}
}

func TestGivenNames(t *testing.T) {
	given := &hostsfile.Adopt{GivenNames: true}
	const both, mine = "192.0.2.9 api\n2001:db8::9 api\n", "::9 db\n"
	for name, c := range map[string]struct {
		before, after string
		call          fileCall
	}{
		"Add takes both families":    {both, blockOf("127.0.0.1 api\n"), adding("127.0.0.1 api")},
		"Update takes both families": {both, blockOf("127.0.0.1\tapi\n"), updating("127.0.0.1 api")},
		"Delete takes both families": {both + blockOf("::1 x\n"), blockOf("::1 x\n"), deleting("api")},
		"only the given names":       {mine + blockOf("::1 db\n"), mine + blockOf("::1 db\n::2\tweb\n"), adding("::2 web")},
		"a tag gets its own line":    {"192.0.2.7 vm # Added by Cloud\n", blockOf("# Added by Cloud\n192.0.2.7 vm extra\n"), adding("192.0.2.7 vm extra")},
		"and stays a comment":        {"::7 vm #off ::6 bank\n", blockOf("##off ::6 bank\n::7 vm\n"), adding("::7 vm")},
		"and is no marker":           {"::7 vm " + tk.End("a"), blockOf("#" + tk.End("a") + "::7 vm\n"), adding("::7 vm")},
		"a deleted line's comment":   {"::7 vm # tag\n" + blockOf("::1 x\n"), blockOf("::1 x\n"), deleting("vm")},
	} {
		t.Run(name, func(t *testing.T) { checkEdit(t, tk.Base+c.before, tk.Base+c.after, given, c.call) })
	}
}

func TestNameNeedsALetterOrDigit(t *testing.T) {
	for _, name := range []string{"-", "_", "--", "-.-"} {
		tk.WantError(t, hostsfile.CheckName(name), hostsfile.ErrInvalid, "no letter or digit")
	}
	tk.Must(t, hostsfile.CheckName("-x3.example"))
}

func TestBlockNeverPassesARival(t *testing.T) {
	const api, rival = "127.0.0.1\tapi.test\n", "10.0.0.5 API.test\n"
	disabledRival := tk.Begin("b") + "#off " + rival + tk.End("b")
	for name, c := range map[string]struct {
		before, after string
		call          fileCall
	}{
		"disable":          {blockOf(api) + rival, blockOf("#off "+api) + rival, disabling()},
		"add":              {blockOf(api) + rival, blockOf(api+"::2\tweb\n") + rival, adding("::2 web")},
		"a disabled name":  {blockOf("#off "+api) + rival, blockOf("#off "+api+"::2\tweb\n") + rival, adding("::2 web")},
		"a disabled rival": {blockOf(api) + disabledRival, blockOf(api+"::2\tweb\n") + disabledRival, adding("::2 web")},
		"after a lost End": {tk.Begin("a") + api + "\n" + rival, blockOf(api) + "\n" + rival, updating("127.0.0.1 api.test")},
	} {
		t.Run(name, func(t *testing.T) { checkEdit(t, tk.Base+c.before, tk.Base+c.after, nil, c.call) })
	}
}
