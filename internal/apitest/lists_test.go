package apitest

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hostsfile/hostsfile"
	tk "github.com/hostsfile/hostsfile/internal/testkit"
)

// listSize makes a list long enough that the in-place steps compute their bytes on demand.
const listSize = 3000

// list returns one line for each number below listSize.
func list(format string) string {
	var b strings.Builder
	for i := range listSize {
		fmt.Fprintf(&b, format+"\n", i)
	}
	return b.String()
}

func TestWholeLists(t *testing.T) {
	tk.Slow(t)
	const kept = "192.0.2.7 kept.test\n"
	blocked := list("0.0.0.0\tads-%d.example.com")
	entries := tk.Parse(t, blocked+blocked).Entries("")
	adding := func(f hostsfile.File) (hostsfile.Result, error) { return f.Add(ctx, "a", entries) }
	names := strings.Fields(list("ADS-%d.example.com."))
	oneLine := "0.0.0.0 " + strings.Join(names, " ") + "\n"
	addingOneLine := func(f hostsfile.File) (hostsfile.Result, error) { return f.Add(ctx, "a", tk.Specs(oneLine)) }
	same := &hostsfile.Adopt{SameNames: true}

	for name, c := range map[string]struct {
		before, after string
		adopt         *hostsfile.Adopt
		call          fileCall
	}{
		"import":        {tk.Base, withBlock(blocked), nil, adding},
		"take over":     {tk.Base + blocked + kept, tk.Base + kept + blockOf(blocked), same, adding},
		"new addresses": {withBlock(list("127.0.0.1\tads-%d.example.com")), withBlock(blocked), nil, adding},
		"on one line":   {withBlock(oneLine), withBlock(oneLine), nil, addingOneLine},
		"disable":       {withBlock(kept + blocked), withBlock(kept + list("#off 0.0.0.0\tads-%d.example.com")), nil, disabling(names...)},
		"delete":        {tk.Base + blocked + blockOf(blocked+kept), withBlock(kept), same, deleting(names...)},
	} {
		t.Run(name, func(t *testing.T) { checkEdit(t, c.before, c.after, c.adopt, c.call) })
	}
}

// Each name is in many entries, so Add has to tell them apart by their later names.
func TestAddFindsEntriesInAGrid(t *testing.T) {
	var specs []string
	for i := range 125 {
		specs = append(specs, fmt.Sprintf("::1 a%d b%d c%d", i/25, i/5%5, i%5))
	}
	all := strings.Join(specs, "\n") + "\n"
	allButLast := strings.Join(specs[:124], "\n") + "\n"
	const last = "::1 a4 a4 x b4 y c4\n"
	checkEdit(t, withBlock(allButLast+last), withBlock(allButLast+last), nil, adding(specs...))
	checkEdit(t, withBlock(allButLast+"::1 a4 c4 b4\n"), withBlock(all), nil, adding(specs...))
}

func TestWholeListConflicts(t *testing.T) {
	problems := tk.Parse(t, tk.Base+list("192.0.2.1 ads-%d.test")+blockOf(list("0.0.0.0 ADS-%d.test."))).Problems()
	tk.Same(t, len(problems), 2*listSize)
	outside := strings.Count(tk.Base, "\n") + 1 // the first line of each list
	inside := outside + listSize + 1
	for i, p := range problems[listSize:] {
		message := fmt.Sprintf(`"ads-%d.test" is 0.0.0.0 here, but 192.0.2.1 on line %d`, i, outside+i)
		tk.Same(t, p, hostsfile.Problem{Line: inside + i, Kind: hostsfile.ProblemConflict, Owner: "a", Message: message})
	}
}
