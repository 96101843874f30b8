package format_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hostsfile/hostsfile/internal/body"
	"github.com/hostsfile/hostsfile/internal/format"
	"github.com/hostsfile/hostsfile/internal/format/model"
	"github.com/hostsfile/hostsfile/internal/syntax"
)

// Wherever a repair crashes, repeating the call gives the result that it would have had.
func TestNextCallFinishesARepair(t *testing.T) {
	isDB := syntax.BareNames([]byte("db.test\n")).Picker(syntax.SameName)
	calls := map[string]func(format.Layout) []byte{
		"set":     func(format.Layout) []byte { return []byte("192.0.2.1\tdb.test\n") },
		"move":    func(format.Layout) []byte { return []byte("192.0.2.7\tdb.test\n") },
		"disable": func(l format.Layout) []byte { return body.Disable(l.Text(), isDB) },
		"enable":  func(l format.Layout) []byte { return body.Enable(l.Text(), isDB) },
		"delete":  func(l format.Layout) []byte { return body.Delete(l.Text(), isDB) },
	}
	runs := []string{"192.0.2.1\tdb.test\n", "#off 192.0.2.1\tdb.test\n::2 web\n", "192.0.2.1\twww db.test\n#~\n::2 web\n"}
	for name, call := range calls {
		change := func(data string) format.Change {
			l := format.Survey([]byte(data), "a", "\n").Reclaim(isDB)
			return l.Change(call(l), true)
		}
		// result describes the entries inside and outside the block, and which are stranded.
		result := func(data string) string {
			s, err := change(data).InPlace([]byte(data))
			if err != nil {
				t.Fatal(err)
			}
			after := strings.ReplaceAll(string(s.Data), "#off 192.0.2.", "192.0.9.")
			return fmt.Sprint(model.Pairs(after, "a"), model.Pairs(after, ""), format.CheckStranded(s.Data, "a", syntax.Every) != nil)
		}
		for offset := 420; offset < 470; offset += 50 / model.Rounds(50, 50) { // a sector boundary crosses the entry
			for _, run := range runs {
				data := strings.Repeat("#", offset) + "\n" + format.BeginPrefix + "a" + format.BeginSuffix + "\n" + run
				want := result(data)
				script, _ := change(data).InPlace([]byte(data))
				err := format.EachCrash(data, script.Steps, 1, false, func(state string) error {
					if got := result(state); got != want {
						return fmt.Errorf("got %s, want %s", got, want)
					}
					return nil
				})
				if err != nil {
					t.Fatalf("%s: %v", name, err)
				}
			}
		}
	}
}
