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
			for _, before := range []string{"missing", "", "\n"} {
				f := systemFile(t, inPlace)
				if before != "missing" {
					tk.Write(t, f.Path, before)
					f.MustExist = true
				}
				_, err := call(f)
				tk.Must(t, err)
				got := strings.ReplaceAll(tk.Compact(tk.Read(t, f.Path)), "\r", "")
				if strings.TrimPrefix(got, before) != localhost+tk.BlockA {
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
		tk.Want(t, f.Path, "# mine\n"+tk.BlockA)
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
