package apitest

import (
	"encoding/json"
	"go/ast"
	"go/build"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"github.com/hostsfile/hostsfile"
	tk "github.com/hostsfile/hostsfile/internal/testkit"
)

// These tests hold the two promises: programs keep working, and files keep opening.

// exported returns a line for each exported name, field and method, with its
// type, and for a constant, its value. Parameters' names are left out.
func exported(t *testing.T) (lines []string) {
	pkg, err := build.ImportDir("../..", 0)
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
		file, err := parser.ParseFile(token.NewFileSet(), "../../"+name, nil, 0)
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
	released, now := strings.Split(strings.TrimSpace(tk.Read(t, "../../testdata/api.txt")), "\n"), exported(t)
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

// Programs may compare these, write them without keys, or marshal them.
func TestTypesKeepTheirUses(t *testing.T) {
	_ = struct {
		Addr  netip.Addr
		Names []string
	}(hostsfile.Entry{})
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
			content := tk.Read(t, "../../testdata/v1/"+name+".hosts")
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
