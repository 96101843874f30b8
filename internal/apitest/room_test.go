package apitest

import (
	"strings"
	"testing"

	"github.com/hostsfile/hostsfile"
	tk "github.com/hostsfile/hostsfile/internal/testkit"
)

const rivalLine = "10.9.9.9 db\n"

// cramped returns a file whose block can neither grow in place nor pass its rival on line 5.
func cramped(t *testing.T) hostsfile.File {
	return tk.File(t, withBlock("10.0.0.1\tdb\n")+rivalLine+tk.Lines(tk.Entries("ad", 300)), true)
}

func TestNoRoom(t *testing.T) {
	for name, call := range map[string]fileCall{
		"Add":        adding("10.0.0.2 web"),
		"Update":     updating("10.0.0.10 db"),
		"Disable":    disabling(),
		"UpdateFunc": returning("10.0.0.1 db web"),
	} {
		t.Run(name, func(t *testing.T) {
			f := cramped(t)
			f.BeforeWrite = func([]byte) error {
				t.Error("BeforeWrite was called")
				return nil
			}
			for _, f.DryRun = range []bool{true, false} {
				tk.Untouched(t, f.Path, func() {
					result, err := call(f)
					tk.WantError(t, err, hostsfile.ErrNoRoom, `line 5, "10.9.9.9 db"`, "delete that line", "set it again")
					tk.Same(t, result, hostsfile.Result{})
				})
			}
		})
	}
}

func TestRemediesForNoRoom(t *testing.T) {
	edit := func(f hostsfile.File, change func(string) string) {
		_, err := f.Edit(ctx, func(data []byte) ([]byte, error) { return []byte(change(string(data))), nil })
		tk.Must(t, err)
	}
	without := func(content string) string { return strings.Replace(content, rivalLine, "", 1) }
	for name, remedy := range map[string]func(hostsfile.File){
		"delete the line":  func(f hostsfile.File) { edit(f, without) },
		"move the line up": func(f hostsfile.File) { edit(f, func(content string) string { return rivalLine + without(content) }) },
		"remove the block": func(f hostsfile.File) { tk.Update(t, f, "a", nil) },
	} {
		t.Run(name, func(t *testing.T) {
			f := cramped(t)
			remedy(f)
			want := tk.Specs("10.0.0.1 db", "10.0.0.2 web")
			tk.Same(t, tk.Parse(t, string(tk.Update(t, f, "a", want).After)).Entries("a"), want)
		})
	}
}
