package hostsfile_test

import (
	"context"
	"encoding/json"
	"errors"
	"go/ast"
	"go/build"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"maps"
	"math"
	"net/netip"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/hostsfile/hostsfile"
	tk "github.com/hostsfile/hostsfile/internal/testkit"
)

func TestMain(m *testing.M) {
	tk.PlayRole()
	os.Exit(m.Run())
}

var ctx = context.Background()

func TestUpdate(t *testing.T) {
	const (
		mine, old = "192.0.2.9 mine.test\n", "192.0.2.1 old.test\n"
		odd       = "r-data\n#\nfe80::1%lo0 localhost\nbox.test 192.0.2.3\n127.0.1.1 box.test box # me\n\n \t\v\f1\n# \xd6\xd0\xce\xc4\n"
		lookalike = "# free space kept by hostsfile, it says\n## End host entries managed by a\n# begin host entries managed by a - do not edit\n"
	)
	var (
		beginA, endA, beginB, endB = tk.Begin("a"), tk.End("a"), tk.Begin("b"), tk.End("b")
		stale                      = tk.Block("a", tk.Two)
		nuls                       = strings.Repeat("\x00", 800)
		long                       = mine + strings.Repeat("x", 70000) + "\n" + old
		many                       = strings.Repeat("0.0.0.0 ads.test\n", 600000)
	)
	for _, c := range []struct {
		name, before string
		entries      []hostsfile.Entry
		want         string
		wantInPlace  string // if it differs by more than padding
	}{
		{"new block", tk.Base, tk.One, tk.Base + tk.BlockA, ""},
		{"block keeps its place", stale + mine, tk.One, tk.BlockA + mine, ""},
		{"block shrinks", tk.Block("a", tk.Entries("x", 2)) + mine, tk.One, tk.BlockA + mine, ""},
		{"block grows", beginA + endA + mine, tk.One, tk.BlockA + mine, mine + tk.BlockA},
		{"comments in the block go", beginA + "# note\n" + old + endA, tk.One, tk.BlockA, ""},
		{"indented entry is rewritten", beginA + " 192.0.2.1\ta.test\n" + endA, tk.One, tk.BlockA, ""},
		{"removal", mine + stale + old, nil, mine + old, ""},
		{"empty block is removed", mine + beginA + endA, nil, mine, ""},
		{"Begin with no End", beginA + old + mine, tk.One, tk.BlockA + tk.Mark("a") + old + mine + "\n", tk.Mark("a") + old + mine + "\n" + tk.BlockA},
		{"jumbled markers", endA + endA + beginA + beginA + endA, tk.One, tk.BlockA, ""},
		{"eight empty blocks", strings.Repeat(beginA+endA, 8), tk.One, tk.BlockA, ""},
		{"duplicates merge", stale + mine + stale, tk.One, tk.BlockA + mine, ""},
		{"orphans around another's block", beginA + tk.BlockB + endA, tk.One, tk.BlockA + tk.BlockB, tk.BlockB + tk.BlockA},
		{"orphan keeps another's orphans apart", beginB + mine + endA + endB, nil, beginB + mine + endA + endB, ""},
		{"block keeps another's orphans apart", beginB + mine + stale + endB, nil, beginB + mine + "\n" + endA + endB, ""},
		{"odd lines", odd, tk.One, odd + tk.BlockA, ""},
		{"lines that only look like ours", lookalike, tk.One, lookalike + tk.BlockA, ""},
		{"no final newline", tk.Base + "192.0.2.1 a.test", tk.One, tk.Base + "192.0.2.1 a.test\n" + tk.BlockA, ""},
		{"End with no newline", strings.TrimSuffix(stale, "\n"), tk.One, tk.BlockA, ""},
		{"CRLF", tk.CRLF(tk.Base), tk.One, tk.CRLF(tk.Base + tk.BlockA), ""},
		{"BOM before Begin", "\ufeff" + stale + mine, tk.One, "\ufeff" + tk.BlockA + mine, ""},
		{"NULs before Begin", mine + nuls + stale, tk.One, mine + nuls + tk.BlockA, ""},
		{"NULs do not join the next line", nuls + stale + mine, nil, nuls + "\n" + mine, ""},
		{"70,000-byte line", long, tk.One, long + tk.BlockA, ""},
		{"600,000 lines", many, tk.One, many + tk.BlockA, ""},
		{"names as typed", tk.Base, tk.Specs("::1 my_db Node.Example.Test. 1host"), tk.Base + beginA + "::1\tmy_db Node.Example.Test. 1host\n" + endA, ""},
		{"IPv4-mapped", tk.Base, []hostsfile.Entry{{Addr: netip.MustParseAddr("::ffff:192.0.2.1"), Names: []string{"a.test"}}}, tk.Base + tk.BlockA, ""},
		{"12 names", tk.Base, tk.Specs("::1 web.example.test web c d e f g h i j k l"), tk.Base + beginA + "::1\tweb.example.test web c d e f g h i\n::1\tweb.example.test j k l\n" + endA, ""},
		{"long names", tk.Base, tk.Specs("::1" + strings.Repeat(" "+strings.Repeat("n", 253), 2)), tk.Base + beginA + strings.Repeat("::1\t"+strings.Repeat("n", 253)+"\n", 2) + endA, ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			tk.BothModes(t, func(t *testing.T, inPlace bool) {
				f := tk.File(t, c.before, inPlace)
				result := tk.Update(t, f, "a", c.entries)
				got, want := tk.Read(t, f.Path), c.want
				if string(result.Before) != c.before || string(result.After) != got || result.Changed != (got != c.before) {
					t.Fatal("the result does not describe the file")
				}
				tk.Same(t, result.InPlace, result.Changed && (inPlace || !tk.Renames))
				if result.InPlace && got != want {
					if got = tk.Compact(got); c.wantInPlace != "" {
						want = c.wantInPlace
					}
				}
				tk.Same(t, got, want)
				tk.Untouched(t, f.Path, func() { tk.Same(t, tk.Update(t, f, "a", c.entries).Changed, false) })
			})
		})
	}
}

func TestAdoptsEtcdManagerBlocks(t *testing.T) {
	const head = `# Your system has configured 'manage_etc_hosts' as True.
# Changes here do not persist unless the template is changed too.
127.0.1.1 ip-10-0-1-5.ec2.internal ip-10-0-1-5
127.0.0.1 localhost

# IPv6
::1 ip6-localhost ip6-loopback
ff02::1 ip6-allnodes

`
	const main, events = "etcd-manager[etcd]", "etcd-manager[etcd-events]"
	oldMain := tk.Begin(main) + "10.0.1.5      etcd-a.internal.test\n10.0.12.34    etcd-b.internal.test\n" + tk.End(main)
	oldEvents := tk.Begin(events) + "10.0.1.5      etcd-events-a.internal.test\n" + tk.End(events)
	newMain, newEvents := tk.Specs("10.0.1.6 etcd-a.internal.test"), tk.Specs("10.0.1.6 etcd-events-a.internal.test")

	tk.BothModes(t, func(t *testing.T, inPlace bool) {
		f := tk.File(t, head+oldMain+"\n"+oldEvents+"\n", inPlace)
		tk.Untouched(t, f.Path, func() { tk.Update(t, f, events, tk.Specs("10.0.1.5 etcd-events-a.internal.test")) })
		tk.Update(t, f, main, newMain)
		tk.Same(t, tk.Compact(tk.Read(t, f.Path)), head+tk.Block(main, newMain)+"\n"+oldEvents+"\n")
		tk.Update(t, f, events, newEvents)
		tk.Same(t, tk.Compact(tk.Read(t, f.Path)), head+tk.Block(main, newMain)+"\n"+tk.Block(events, newEvents)+"\n")
	})
}

func TestOwnersAreSeparate(t *testing.T) {
	tk.BothModes(t, func(t *testing.T, inPlace bool) {
		f, want := tk.File(t, tk.Base, inPlace), tk.Base
		owners := []string{"etcd", "etcd-events", "ETCD", "etcd-manager[etcd]", "a # b - do not edit", "größe", strings.Repeat("o", 465)}
		for i, owner := range owners {
			tk.Update(t, f, owner, tk.Entries("n", i+1))
			want += tk.Block(owner, tk.Entries("n", i+1))
		}
		tk.Same(t, tk.Compact(tk.Read(t, f.Path)), want)
		tk.Untouched(t, f.Path, func() {
			for i, owner := range owners {
				tk.Update(t, f, owner, tk.Entries("n", i+1))
			}
			tk.Update(t, f, "absent", nil)
		})
	})
}

func TestOrphansCaptureNothing(t *testing.T) {
	tk.BothModes(t, func(t *testing.T, inPlace bool) {
		f := tk.File(t, tk.Begin("b")+"192.0.2.9 mine.test\n"+tk.End("a")+tk.End("b"), inPlace)
		tk.Update(t, f, "a", nil)
		tk.Update(t, f, "b", tk.One)
		tk.Same(t, tk.Parse(t, tk.Read(t, f.Path)).Entries(""), tk.Specs("192.0.2.9 mine.test"))
	})
}

func TestKeepsNoState(t *testing.T) {
	tk.BothModes(t, func(t *testing.T, inPlace bool) {
		const byHand = "192.0.2.9 mine.test\n"
		f := tk.File(t, tk.Base, inPlace)
		tk.Update(t, f, "a", tk.One)
		tk.Write(t, f.Path, tk.Base) // as at boot
		tk.Update(t, f, "a", tk.One)
		tk.Must(t, tk.Append(f.Path, byHand))
		tk.Update(t, f, "a", tk.Two)
		tk.WantCompact(t, f.Path, tk.Base+tk.Block("a", tk.Two)+byHand)
		tk.Update(t, f, "a", nil)
		tk.Same(t, tk.Compact(tk.Read(t, f.Path)), tk.Base+byHand)
	})
}

func TestAddAndRemoveRestores(t *testing.T) {
	tk.BothModes(t, func(t *testing.T, inPlace bool) {
		for _, original := range []string{tk.CRLF(tk.Base + "\n"), tk.Base + "::1 localhost\r\n"} {
			f := tk.File(t, original, inPlace)
			for range 3 {
				tk.Update(t, f, "a", tk.One)
				tk.Update(t, f, "a", nil)
			}
			tk.Want(t, f.Path, original)
		}
	})
}

func TestPaddingAndFreeSpace(t *testing.T) {
	f := tk.File(t, tk.CRLF(tk.Block("a", tk.Specs("192.0.2.10 a.test"))+tk.Base), true)
	tk.Update(t, f, "a", tk.One)
	tk.Want(t, f.Path, tk.CRLF(tk.Begin("a")+"192.0.2.1\ta.test \n"+tk.End("a")+tk.Base))

	f = tk.File(t, tk.Block("a", tk.Entries("a", 50))+tk.Base, true)
	tk.Update(t, f, "a", tk.Entries("a", 1))
	size := tk.Stat(t, f.Path).Size()
	for _, step := range []struct {
		owner string
		n     int
	}{{"a", 45}, {"a", 0}, {"c", 10}, {"b", 10}} {
		tk.Update(t, f, step.owner, tk.Entries("a", step.n))
		tk.Same(t, tk.Stat(t, f.Path).Size(), size)
	}
	f.InPlace = false
	if !tk.Update(t, f, "b", tk.One).InPlace {
		tk.Same(t, strings.HasSuffix(tk.Read(t, f.Path), tk.End("c")+tk.Block("b", tk.One)+tk.Base), true)
	}
}

func TestMissingFile(t *testing.T) {
	tk.BothModes(t, func(t *testing.T, inPlace bool) {
		f := tk.Missing(t, inPlace)
		failure := errors.New("no")
		dry := hostsfile.File{Path: f.Path, Initial: []byte(tk.Base), DryRun: true}
		tk.Must(t, hostsfile.Remove(f.Path, "a"))
		tk.Must(t, hostsfile.Remove(filepath.Join(f.Path, "no", "directory"), "a"))
		tk.Same(t, string(tk.Update(t, dry, "a", tk.One).After), tk.Base+tk.BlockA)
		tk.WantError(t, hostsfile.Edit(f.Path, func([]byte) ([]byte, error) { return []byte("x"), failure }), failure)
		tk.Must(t, hostsfile.Edit(f.Path, func(data []byte) ([]byte, error) { return data, nil }))
		tk.WantError(t, hostsfile.Update(filepath.Join(f.Path, "hosts"), "a", tk.One), fs.ErrNotExist)
		if files, _ := os.ReadDir(filepath.Dir(f.Path)); len(files) > 0 {
			t.Fatalf("created %v", files)
		}

		result := tk.Update(t, f, "a", tk.One)
		if want := tk.BlockA; runtime.GOOS == "windows" {
			tk.Want(t, f.Path, tk.CRLF(want))
		} else {
			tk.Want(t, f.Path, want)
		}
		tk.Same(t, result.Changed && result.Before == nil && !result.InPlace, true)
		tk.WantAlone(t, f.Path)
	})
}

func TestInitial(t *testing.T) {
	tk.BothModes(t, func(t *testing.T, inPlace bool) {
		for _, f := range []hostsfile.File{tk.Missing(t, inPlace), tk.File(t, "", inPlace)} {
			f.Initial = []byte(tk.Base)
			tk.Same(t, tk.Update(t, f, "a", nil).Changed, true)
			tk.Want(t, f.Path, tk.Base)
			f.Initial = []byte("other\n")
			tk.Update(t, f, "a", tk.One)
			tk.WantCompact(t, f.Path, tk.Base+tk.BlockA)
			tk.Write(t, f.Path, "")
			tk.Update(t, f, "a", tk.One)
			tk.WantCompact(t, f.Path, "other\n"+tk.BlockA)
		}
	})
}

func TestDryRunPredicts(t *testing.T) {
	tk.BothModes(t, func(t *testing.T, inPlace bool) {
		f := tk.File(t, tk.BlockA+tk.Base, inPlace)
		dry := f
		dry.DryRun = true
		var predicted hostsfile.Result
		tk.Untouched(t, f.Path, func() { predicted = tk.Update(t, dry, "a", tk.Entries("a", 3)) })
		if diff := cmp.Diff(tk.Update(t, f, "a", tk.Entries("a", 3)), predicted); diff != "" {
			t.Fatal(diff)
		}
	})
}

func TestMtimeAdvances(t *testing.T) {
	tk.BothModes(t, func(t *testing.T, inPlace bool) {
		f := tk.File(t, tk.BlockA, inPlace)
		for i := range 10 {
			if i == 5 { // as after the clock was set back
				tk.Must(t, os.Chtimes(f.Path, time.Time{}, time.Now().Add(time.Hour)))
			}
			old, start := tk.Stat(t, f.Path).ModTime(), time.Now().Truncate(time.Microsecond)
			tk.Update(t, f, "a", [][]hostsfile.Entry{tk.Two, tk.One}[i%2])
			if now := tk.Stat(t, f.Path).ModTime(); !now.After(old) || now.Before(start) {
				t.Fatalf("update %d at %v took mtime from %v to %v", i, start, old, now)
			}
		}
	})
}

func TestMtimeThatCannotAdvance(t *testing.T) {
	tk.BothModes(t, func(t *testing.T, inPlace bool) {
		f := tk.File(t, tk.BlockA, inPlace)
		tk.Must(t, os.Chtimes(f.Path, time.Time{}, time.Unix(0, math.MaxInt64)))
		old := tk.Stat(t, f.Path).ModTime()
		tk.Update(t, f, "a", tk.Two)
		tk.Same(t, tk.Stat(t, f.Path).ModTime().Equal(old), false)
	})
}

func TestDefaultPath(t *testing.T) {
	if path := hostsfile.DefaultPath(); !filepath.IsAbs(path) || !strings.HasSuffix(path, filepath.FromSlash("/etc/hosts")) {
		t.Fatal(path)
	}
}

// The remaining tests check compatibility: programs keep working, and files keep opening.

// exported returns a line for each exported name, field and method, with its
// type, and for a constant, its value. Parameters' names are left out.
func exported(t *testing.T) (lines []string) {
	pkg, err := build.ImportDir(".", 0)
	tk.Must(t, err)
	var show func(ast.Expr) string
	list := func(fields *ast.FieldList) string {
		var all []string
		for i := 0; fields != nil && i < len(fields.List); i++ {
			all = append(all, slices.Repeat([]string{show(fields.List[i].Type)}, max(len(fields.List[i].Names), 1))...)
		}
		return "(" + strings.Join(all, ", ") + ")"
	}
	show = func(e ast.Expr) string {
		if f, ok := e.(*ast.FuncType); ok {
			return "func" + list(f.Params) + " " + list(f.Results)
		}
		return types.ExprString(e)
	}
	add := func(name, rest string) {
		if !slices.ContainsFunc(strings.Split(name, "."), func(part string) bool { return !token.IsExported(strings.Trim(part, "(*)")) }) {
			lines = append(lines, name+" "+rest)
		}
	}
	for _, name := range pkg.GoFiles {
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, 0)
		tk.Must(t, err)
		ast.Inspect(file, func(n ast.Node) bool {
			switch n := n.(type) {
			case *ast.FuncDecl:
				add(strings.TrimPrefix(list(n.Recv)+"."+n.Name.Name, "()."), show(n.Type))
				return false
			case *ast.ValueSpec:
				if n.Type != nil && n.Values != nil {
					add(n.Names[0].Name, show(n.Type)+" = "+show(n.Values[0]))
				} else {
					add(n.Names[0].Name, "value")
				}
			case *ast.TypeSpec:
				s, ok := n.Type.(*ast.StructType)
				if !ok {
					add(n.Name.Name, show(n.Type))
					break
				}
				add(n.Name.Name, "struct")
				for _, field := range s.Fields.List {
					for _, name := range field.Names {
						add(n.Name.Name+"."+name.Name, show(field.Type))
					}
				}
			}
			return true
		})
	}
	return slices.Sorted(slices.Values(lines))
}

func TestAPIOnlyGrows(t *testing.T) {
	released, now := strings.Split(strings.TrimSpace(tk.Read(t, "testdata/api.txt")), "\n"), exported(t)
	for _, line := range released {
		if !slices.Contains(now, line) {
			t.Errorf("released, but gone or changed: %s", line)
		}
	}
	for _, line := range now {
		if !slices.Contains(released, line) {
			t.Errorf("if this is to be kept for good, add it to testdata/api.txt: %s", line)
		}
	}
}

// Programs may compare these, or marshal them.
func TestTypesKeepTheirUses(t *testing.T) {
	_ = map[hostsfile.Match]map[hostsfile.Problem]bool{}
	_, err := json.Marshal(hostsfile.File{Path: "hosts"})
	tk.Must(t, err)
}

// The files were written in place by the first release, commit 9205c6c.
func TestOpensFormatVersion1(t *testing.T) {
	churned := map[string][]hostsfile.Entry{}
	for owner, n := range map[string]int{"a": 25, "b": 12, "c": 2, "e": 5, "f": 1, "g": 2, "h": 50} {
		churned[owner] = tk.Entries(owner, n)
	}
	for name, blocks := range map[string]map[string][]hostsfile.Entry{
		"churned-lf": churned, "churned-crlf": churned,
		"padded": {
			"padded":             tk.Specs("192.0.2.2 padded.test"),
			"etcd-manager[etcd]": tk.Specs("2001:db8::3 a b c d e f g h i", "2001:db8::3 j"),
			"moved":              tk.Specs("192.0.2.1 moved.test", "192.0.2.4 grown.test"),
		},
	} {
		tk.BothModes(t, func(t *testing.T, inPlace bool) {
			content := tk.Read(t, "testdata/v1/"+name+".hosts")
			f, hosts := tk.File(t, content, inPlace), tk.Parse(t, content)
			tk.Same(t, slices.Sorted(slices.Values(hosts.Owners())), slices.Sorted(maps.Keys(blocks)))
			tk.Same(t, hosts.Problems(), nil)
			for _, owner := range hosts.Owners() {
				tk.Same(t, hosts.Entries(owner), blocks[owner])
				tk.Untouched(t, f.Path, func() { tk.Update(t, f, owner, blocks[owner]) })
				tk.Update(t, f, owner, nil)
			}
			tk.Want(t, f.Path, content[:strings.IndexByte(content, '\n')+1])
		})
	}
}
