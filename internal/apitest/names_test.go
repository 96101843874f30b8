package apitest

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"net/netip"
	"os"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/hostsfile/hostsfile"
	tk "github.com/hostsfile/hostsfile/internal/testkit"
)

// withBlock returns a file in which owner a has lines, or no block if there are none.
func withBlock(lines string) string {
	if lines == "" {
		return tk.Base
	}
	return tk.Base + blockOf(lines)
}

// checkEdit checks the result of call, that a dry run predicts it, and that a
// second call writes nothing.
func checkEdit(t *testing.T, before, after string, adopt *hostsfile.Adopt, call func(hostsfile.File) (hostsfile.Result, error)) {
	t.Helper()
	tk.BothModes(t, func(t *testing.T, inPlace bool) {
		for _, ending := range []func(string) string{strings.Clone, tk.CRLF} {
			f := tk.File(t, ending(before), inPlace)
			f.Adopt = adopt
			dry := f
			dry.DryRun = true
			predicted, err := call(dry)
			tk.Must(t, err)
			tk.Want(t, f.Path, ending(before))

			result, err := call(f)
			tk.Must(t, err)
			tk.Same(t, result, predicted)
			tk.Same(t, tk.Compact(tk.Read(t, f.Path)), ending(after))
			tk.Untouched(t, f.Path, func() { _, err = call(f); tk.Must(t, err) })
		}
	})
}

func TestAdd(t *testing.T) {
	const nine = "n1 n2 n3 n4 n5 n6 n7 n8 n9"
	long := strings.Repeat("x", 250) + " " + strings.Repeat("y", 250)
	for name, c := range map[string]struct{ before, add, after string }{
		"new block":            {"", "::1 web", "::1\tweb\n"},
		"other lines stay":     {"# c\n\n::1  db\n#off ::3 x\n", "::2 web", "# c\n\n::1  db\n#off ::3 x\n::2\tweb\n"},
		"new address":          {"::1  WEB.  # c\n::3 db\n", "::2 web", "::2  web  # c\n::3 db\n"},
		"indent is dropped":    {" ::1 web\n", "::2 web", "::2 web\n"},
		"shared line":          {"::1 web db\n", "::2 web", "::1 db\n::2\tweb\n"},
		"other family":         {"::1 web\n", "192.0.2.1 web", "::1 web\n192.0.2.1\tweb\n"},
		"several addresses":    {"::1 web\n", "::2 web|::3 web|::3 web", "::2 web\n::3\tweb\n"},
		"stale duplicate":      {"::1 web\n::2 web\n", "::2 web", "::2 web\n"},
		"names in between":     {"::1 x box.test y box\n", "::1 box.test box", "::1 x box.test y box\n"},
		"new alias":            {"::1 box.test\n", "::1 box.test box", "::1 box.test box\n"},
		"new order":            {"::1 box box.test\n", "::1 box.test box", "::1 box.test box\n"},
		"two lines join":       {"::1 box\n::1 box.test\n", "::1 box.test box", "::1 box.test box\n"},
		"two spellings":        {"", "::1 db.test. db.test", "::1\tdb.test. db.test\n"},
		"another spelling":     {"::1 db.test. DB\n", "::1 db.test|::1 db", "::1 db.test. DB\n::1\tdb.test\n::1\tdb\n"},
		"entries overlap":      {"::1 a b\n", "::1 a b|::1 b c", "::1 a b\n::1\tb c\n"},
		"disabled name":        {"#off ::1 web db\n", "::1 web", "#off ::1 db\n::1\tweb\n"},
		"shared first name":    {"::1 a b\n::1 a x c\n", "::1 a d|::1 a c|::1 a b", "::1 a b\n::1 a x c\n::1\ta d\n"},
		"shared name moves":    {"::1 a b\n::1  a c\n", "::2 a c|::2 a b", "::2 a c\n::2  a b\n"},
		"repeated name":        {"::1 a a x a b\n", "::1 a a b", "::1 a a x a b\n"},
		"ten names":            {"", "::1 " + nine + " box", "::1\t" + nine + "\n::1\tn1 box\n"},
		"invalid name stays":   {"::1 *.test web\n", "::2 web", "::1 *.test\n::2\tweb\n"},
		"comment is no marker": {"::1 " + long[:250] + " " + tk.End("b"), "::2 " + long, "::2\t" + long + " # E\n"},
	} {
		t.Run(name, func(t *testing.T) {
			checkEdit(t, withBlock(c.before), withBlock(c.after), nil, func(f hostsfile.File) (hostsfile.Result, error) {
				return f.Add(ctx, "a", tk.Specs(strings.Split(c.add, "|")...))
			})
		})
	}
}

func TestDelete(t *testing.T) {
	for name, c := range map[string]struct{ before, names, after string }{
		"one name":        {"# c\n::1 web  db\twww # d\n", "DB.", "# c\n::1 web\twww # d\n"},
		"both families":   {"::1 web # c\n192.0.2.1 web\n::2 db\n", "web x", "::2 db\n"},
		"disabled name":   {"::1 web\n#off ::2 web db\n", "web", "#off ::2 db\n"},
		"last name":       {"# c\n::1 web\n", "web", ""},
		"only a comment":  {"# ::1 web\n", "web", "# ::1 web\n"},
		"address":         {"::1 a b\n::2 a\n#off 0::1 c\n", "0:0::1", "::2 a\n"},
		"nothing to find": {"", "web", ""},
		"no names":        {"::1 web\n", "", "::1 web\n"},
	} {
		t.Run(name, func(t *testing.T) {
			checkEdit(t, withBlock(c.before), withBlock(c.after), nil, func(f hostsfile.File) (hostsfile.Result, error) {
				return f.Delete(ctx, "a", strings.Fields(c.names)...)
			})
		})
	}
}

func TestAddAndDeleteRefuseBadInput(t *testing.T) {
	f := tk.File(t, withBlock("::1 web\n"), false)
	tk.Untouched(t, f.Path, func() {
		for name, cause := range map[string]string{"*.test": "patterns are not supported", "": "empty", "a b": "' '", "a#b": "'#'"} {
			_, err := f.Delete(ctx, "a", "web", name)
			tk.WantError(t, err, hostsfile.ErrInvalid, cause)
		}
		_, err := f.Add(ctx, "a", []hostsfile.Entry{{Addr: tk.One[0].Addr, Names: []string{"x\n::1 y"}}})
		tk.WantError(t, err, hostsfile.ErrInvalid)
		_, err = f.Add(ctx, "", tk.One)
		tk.WantError(t, err, hostsfile.ErrInvalid, "owner")
	})
}

func TestAddAndDeleteAdopt(t *testing.T) {
	const stock = "::1 localhost ip6-localhost\n255.255.255.255 broadcasthost\n127.0.0.1 localhost.localdomain\n"
	add := func(specs ...string) func(hostsfile.File) (hostsfile.Result, error) {
		return func(f hostsfile.File) (hostsfile.Result, error) { return f.Add(ctx, "a", tk.Specs(specs...)) }
	}
	del := func(names ...string) func(hostsfile.File) (hostsfile.Result, error) {
		return func(f hostsfile.File) (hostsfile.Result, error) { return f.Delete(ctx, "a", names...) }
	}
	same, tag := &hostsfile.Adopt{SameNames: true}, &hostsfile.Adopt{Tag: "# t"}
	for name, c := range map[string]struct {
		before, after string
		adopt         *hostsfile.Adopt
		call          func(hostsfile.File) (hostsfile.Result, error)
	}{
		"add takes its name":        {"::1 db Web\n", "::1 db\n" + blockOf("::2\tweb\n"), same, add("::2 web")},
		"delete takes its name":     {"::1 db Web\n" + tk.BlockB, "::1 db\n" + tk.BlockB, same, del("web", "b.test")},
		"delete needs SameNames":    {"::1 web\n", "::1 web\n", tag, del("web")},
		"add keeps tagged lines":    {"#\n::1 db # t\n", "#\n" + blockOf("::1 db # t\n::2\tweb\n"), tag, add("::2 web")},
		"another spelling stays":    {"::1 db.test\n", "::1 db.test\n" + blockOf("::1\tdb.test.\n"), same, add("::1 db.test.")},
		"both spellings are kept":   {blockOf("::1 db.\n") + "::1 db # t\n", blockOf("::1 db.\n::1 db # t\n"), tag, add()},
		"add spares stock names":    {stock, stock + blockOf(strings.ReplaceAll("::1 ip6-localhost\n::2 broadcasthost\n", " ", "\t")), same, add("::1 ip6-localhost", "::2 broadcasthost")},
		"delete spares stock names": {stock + blockOf(stock), stock, same, del("localhost", "ip6-localhost", "broadcasthost", "localhost.localdomain")},
	} {
		t.Run(name, func(t *testing.T) { checkEdit(t, c.before, c.after, c.adopt, c.call) })
	}
}

func TestAddAndDeleteOutlastOtherWriters(t *testing.T) {
	tk.BothModes(t, func(t *testing.T, inPlace bool) {
		f, attempts := tk.File(t, "::1 x\n", inPlace), 0
		f.Adopt = &hostsfile.Adopt{Name: func(netip.Addr, string) bool { // it runs once in each attempt
			if attempts++; attempts%12 != 0 {
				tk.Must(t, tk.Append(f.Path, "#\n"))
			}
			return false
		}}
		_, err := f.Add(ctx, "a", tk.One)
		tk.Must(t, err)
		_, err = f.Delete(ctx, "a", "a.test")
		tk.Must(t, err)
		tk.Same(t, tk.Compact(tk.Read(t, f.Path)), "::1 x\n"+strings.Repeat("#\n", 22))
	})
}

func TestMustExist(t *testing.T) {
	f := tk.Missing(t, false)
	f.MustExist, f.Initial = true, []byte(tk.Base)
	calls := []func() (hostsfile.Result, error){
		func() (hostsfile.Result, error) { return f.Update(ctx, "a", nil) },
		func() (hostsfile.Result, error) { return f.Add(ctx, "a", tk.One) },
		func() (hostsfile.Result, error) { return f.Delete(ctx, "a", "x") },
		func() (hostsfile.Result, error) {
			return f.UpdateFunc(ctx, "a", func(e []hostsfile.Entry) ([]hostsfile.Entry, error) { return e, nil })
		},
		func() (hostsfile.Result, error) {
			return f.UpdateText(ctx, "a", func(b []byte) ([]byte, error) { return b, nil })
		},
		func() (hostsfile.Result, error) { return f.Edit(ctx, func(b []byte) ([]byte, error) { return b, nil }) },
	}
	for _, f.DryRun = range []bool{true, false} {
		for _, call := range calls {
			_, err := call()
			tk.WantError(t, err, fs.ErrNotExist, f.Path)
		}
	}
	_, err := os.Stat(f.Path)
	tk.WantError(t, err, fs.ErrNotExist)

	tk.Write(t, f.Path, "")
	for _, call := range calls {
		_, err := call()
		tk.Must(t, err)
	}
	tk.WantCompact(t, f.Path, tk.Base+tk.BlockA)
}

func TestCheckNameAndFormat(t *testing.T) {
	for name, valid := range map[string]bool{"db.test.": true, "my_db": true, "bjørn": false, "db.admin@kubernetes": false, "": false, "::1": false} {
		_, formatErr := hostsfile.Format([]hostsfile.Entry{{Addr: tk.One[0].Addr, Names: []string{name}}})
		for _, err := range []error{hostsfile.CheckName(name), formatErr} {
			if valid && err != nil || !valid && !errors.Is(err, hostsfile.ErrInvalid) {
				t.Errorf("%q: %v", name, err)
			}
		}
	}
	text, err := hostsfile.Format(tk.Specs("::ffff:192.0.2.1 a b c d e f g h i j", "::1 k"))
	tk.Must(t, err)
	tk.Same(t, string(text), "192.0.2.1\ta b c d e f g h i\n192.0.2.1\ta j\n::1\tk\n")
}

// The file is made of lines that make Update do something special.
func TestApplyEqualsUpdate(t *testing.T) {
	lines := []string{
		tk.Base, tk.Begin("a"), tk.End("a"), tk.Begin("b"), tk.End("b"), tk.BlockA, "192.0.2.1 a.test old\r\n", "# <t>\n", "# </t>\n",
		"::1 x # t\n", "# free space kept by hostsfile \n", "  \n", "\ufeff", "\x00", "x\r",
	}
	adopts := []*hostsfile.Adopt{nil, {SameNames: true}, {Begin: "# <t>", End: "# </t>", Tag: "# t"}, {Tag: "bad"}}
	r, f := rand.New(rand.NewPCG(3, 4)), tk.File(t, "", false)
	for i := range tk.Size(400, 20000) {
		content := ""
		for range r.IntN(8) {
			content += lines[r.IntN(len(lines))]
		}
		tk.Write(t, f.Path, content)
		f.Adopt, f.DryRun = adopts[r.IntN(len(adopts))], i%4 != 0 // most rounds skip the syncs
		entries, data := [][]hostsfile.Entry{nil, tk.One, tk.Two, {{}}}[r.IntN(4)], []byte(content)

		got, err := hostsfile.Apply(data, "a", entries, f.Adopt)
		result, wantErr := f.Update(ctx, "a", entries)
		if result.InPlace { // the error names a line, whose number and spacing may differ
			tk.Same(t, err == nil, wantErr == nil)
			tk.Same(t, errors.Is(err, hostsfile.ErrStranded), errors.Is(wantErr, hostsfile.ErrStranded))
		} else {
			tk.Same(t, fmt.Sprint(err), fmt.Sprint(errors.Unwrap(wantErr)))
			tk.Same(t, string(got), string(result.After))
		}
		if err == nil && !result.InPlace && !f.DryRun {
			tk.Want(t, f.Path, string(got))
		}
		clear(got)
		tk.Same(t, string(data), content)
	}
}

func TestReadEntries(t *testing.T) {
	read := func(r io.Reader) (all []string, last error) {
		for e, err := range hostsfile.ReadEntries(r) {
			if last = err; errors.Is(err, hostsfile.ErrInvalid) {
				all = append(all, strings.Split(err.Error(), ":")[0])
			} else if err == nil {
				all = append(all, tk.Lines([]hostsfile.Entry{e}))
			}
		}
		return all, last
	}
	got, err := read(strings.NewReader("\ufeff# title\r\n\r\n0.0.0.0 0.0.0.0\n 0.0.0.0 ads#x\r\n<html>\ndb=::1\n0.0.0.0 192.0.2.7"))
	tk.Same(t, got, []string{"0.0.0.0\tads\n", "line 5", "::1\tdb\n", "line 7"})
	tk.WantError(t, err, hostsfile.ErrInvalid, "cannot block an address")

	broken := errors.New("broken")
	for want, r := range map[error]io.Reader{
		broken:                io.MultiReader(strings.NewReader("::1 x\n::2 cut-sho"), iotest.ErrReader(broken)),
		hostsfile.ErrEncoding: strings.NewReader("::1 x\n1\x009\x00\n::2 y\n"),
		nil:                   strings.NewReader("::1 x\n" + strings.Repeat("y", 1<<20) + "\n::2 y\n"),
		hostsfile.ErrTooLarge: io.MultiReader(strings.NewReader("::1 x\n"), endlessComments{}),
	} {
		if want == hostsfile.ErrTooLarge && testing.Short() {
			continue
		}
		got, err := read(r)
		tk.WantError(t, err, want, "line ")
		tk.Same(t, got, []string{"::1\tx\n"})
	}

	for range hostsfile.ReadEntries(strings.NewReader("bad\n::1 x\n")) {
		break // the iterator must not continue, or this loop panics
	}
}

type endlessComments struct{}

func (endlessComments) Read(p []byte) (int, error) {
	return copy(p, strings.Repeat("#", len(p)-1)+"\n"), nil
}

func TestStockNamesDoNotConflict(t *testing.T) {
	const system = "127.0.0.1 localhost\n::1 localhost ip6-localhost\nfe00::0 ip6-localnet\n"
	for lines, want := range map[string]bool{
		"fe80::1%lo0 localhost\nff00::0 ip6-localnet\n": false,
		"192.0.2.1 localhost\n":                         true,
		"2001:db8::1 ip6-localhost\n":                   true,
	} {
		tk.Same(t, tk.Parse(t, system+blockOf(lines)).Problems() != nil, want)
	}
}
