package main

import (
	"fmt"
	"runtime"
	"strings"
	"sync"
	"testing"

	tk "github.com/hostsfile/hostsfile/internal/testkit"
)

func TestBlockText(t *testing.T) {
	const nine = "n1 n2 n3 n4 n5 n6 n7 n8 n9"
	x, y := strings.Repeat("x", 252), strings.Repeat("y", 252) // "::1 x y" fills a line
	for _, c := range []struct{ before, args, after, stderr string }{
		{"", "add|a|web=::1 # note", "::1\tweb # note\n", ""},
		{"# c\n\n::1  db\n", "add|a|web=::2", "# c\n\n::1  db\n::2\tweb\n", ""},
		{"::1  Web. # c\n", "add|a|web=::1", "::1  Web. # c\n::1\tweb\n", ""},
		{"", "add|a|::1 db.test. db.test", "::1\tdb.test. db.test\n", ""},
		{"::1 box.test\n", "add|a|::1 box.test box", "::1 box.test box\n", ""},
		{"::1 box box.test\n", "add|a|::1 box.test box", "::1 box.test box\n", ""},
		{"::1  web # c\n", "add|a|web=::1 # other", "::1  web # other\n", ""},
		{"", "add|a|1234=::1", "::1\t1234\n", "as an address"},
		{"::1  WEB  # c\n::3 db\n", "add|a|web=::2", "::2  web  # c\n::3 db\n", ""},
		{"::1 web # old\n", "add|a|::2 web # new", "::2 web # new\n", ""},
		{"::1 web www # c\n::3 db\n", "add|a|::2 web www", "::2 web www # c\n::3 db\n", ""},
		{"::1\tweb www  db # c\n", "add|a|web=::2", "::1\twww  db # c\n::2\tweb\n", ""},
		{"::1 web\n", "add|a|web=192.0.2.1", "::1 web\n192.0.2.1\tweb\n", ""},
		{"::1 web\n", "add|a|web=::2|web=::3|web=::3", "::2 web\n::3\tweb\n", ""},
		{"::1 web\n::2 web\n", "add|a|web=::2", "::2 web\n", ""},
		{"::1 web\n", "add|a|::1 web www", "::1 web www\n", ""},
		{"#off ::1 web db\n#off 192.0.2.1 web\n", "add|a|web=::2", "#off ::1 db\n#off 192.0.2.1 web\n::2\tweb\n", ""},
		{"#off ::1 web # c\n", "add|a|web=::1", "::1 web # c\n", ""},
		{"", "add|a|::1 " + nine + " box # c", "::1\t" + nine + " # c\n::1\tn1 box # c\n", ""},
		{"", "add|a|::1 " + x + " " + y + " # c", "::1\t" + x + " " + y + "\n", ""},
		{"", "add|a|::12 " + x + " " + y, "::12\t" + x + "\n::12\t" + y + "\n", ""},
		{"", "set|a|::12 " + x + " " + y, "::12\t" + x + "\n::12\t" + y + "\n", ""},
		{"", "add|a|::1 w #" + strings.Repeat("é", 300), "::1\tw #" + strings.Repeat("é", 251) + "\n", ""},

		{"# c\n::1 web  db\twww # d\n", "delete|a|DB.", "# c\n::1 web\twww # d\n", ""},
		{"::1 web # c\n192.0.2.1 web\n::2 db\n", "delete|a|web|x", "::2 db\n", ": x"},
		{"::1 web\n#off ::2 web db\n", "delete|a|web", "#off ::2 db\n", ""},
		{"::1 *.test web\n", "delete|a|web", "::1 *.test\n", "bad-name"},
		{"# c\n::1 web\n", "delete|a|web", "", ""},
		{"# ::1 web\n", "delete|a|web", "# ::1 web\n", "not in the block"},
		{"::1 x y\n#off ::1 z\n::2 x\n", "delete|a|0::1", "::2 x\n", ""},
		{"::2 x\n", "delete|a|::1", "::2 x\n", "nothing to change"},
		{"::1 x y\n::2 x\n", "delete|a|::1 x", "::1 y\n::2 x\n", ""},
		{"127.0.0.1 x y\n::2 x\n", "delete|a|x=127.0.0.1", "127.0.0.1 y\n::2 x\n", ""},
		{"", "delete|a|web", "", "not in the block"},

		{"# ::2 db\n ::1  *.test # c\n", "disable|a", "# ::2 db\n#off  ::1  *.test # c\n", ""},
		{"# ::2 db\n#off  ::1  *.test # c\n#off duty\n", "enable|a", "# ::2 db\n ::1  *.test # c\n#off duty\n", "bad-name"},
		{"::1 " + nine + " box\n", "disable|a", "#off ::1 " + nine + " box\n", ""},
		{"::1 " + x + " " + y + "\n", "disable|a", "#off ::1\t" + x + "\n#off ::1\t" + y + "\n", ""},
		{"", "disable|a", "", "nothing to change"},
		{"::1 x y # c\n::2 z\n", "disable|a|y|w", "::1 x # c\n#off ::1 y\t# split from: x y\n::2 z\n", ": w"},
		{"::1 x\n", "enable|a", "::1 x\n", ""},
		{"#off ::1 x\n#off ::2 y\n", "enable|a|Y", "#off ::1 x\n::2 y\n", ""},

		{"::1 x\n", "set|a|::1 x # note", "::1\tx # note\n", ""},
		{"::1   x  y\n\n", "set|a|::1 x y", "::1   x  y\n\n", ""},
		{"#off ::1 x\n", "set|a|x=::1", "::1\tx\n", ""},
		{"#off duty\n", "set|a|x=::1", "::1\tx\n", ""},
	} {
		file := func(lines string) string {
			if lines == "" {
				return tk.Base
			}
			return tk.Base + block("a", lines)
		}
		t.Run(fmt.Sprintf("%.30s", c.args), func(t *testing.T) {
			tk.BothModes(t, func(t *testing.T, inPlace bool) {
				path, args := tk.Scratch(t, file(c.before)), fmt.Sprintf("%s|-in-place=%t", c.args, inPlace)
				_, dry, _ := invoke(path, args+"|-dry-run", nil)
				tk.Want(t, path, file(c.before))
				code, stdout, stderr := invoke(path, args, nil)
				if code != 0 || stdout != dry || !strings.Contains(stderr, c.stderr) || c.stderr == "" && stderr != "" {
					t.Errorf("exit %d, with %q and %q; the dry run printed %q", code, stdout, stderr, dry)
				}
				if got := tk.Compact(tk.Read(t, path)); got != file(c.after) {
					t.Errorf("got %q, want %q", got, file(c.after))
				}
				if _, again, _ := invoke(path, args+"|-json", nil); !strings.HasPrefix(again, `{"changed":false`) {
					t.Errorf("a second call printed %q", again)
				}
			})
		})
	}
}

func TestAdopt(t *testing.T) {
	const section = "# <old>\n::5 five\n# </old>\n"
	const marks = "|-adopt-begin|# <old>|-adopt-end|# </old>|-quiet"
	const shared, rest = tk.Base + "::1 Web db # mine\n", tk.Base + "::1 db # mine\n"
	runRows(t, shared, []row{
		{args: "add|a|web=::2|-quiet", stderr: "conflict", after: shared + block("a", "::2\tweb\n")},
		{args: "add|a|web=::2|-adopt|-quiet", after: rest + block("a", "::2\tweb\n")},
		{args: "set|a|web=::2|-adopt|-quiet", after: rest + block("a", "::2\tweb\n")},
		{args: "delete|a|web|-adopt", stdout: "- ::1 Web db # mine\n+ ::1 db # mine\n", after: rest},
		{args: "delete|a|localhost|-adopt", stderr: "not in the block"},
		{args: "set|a|x=::1" + marks, before: section + tk.Base, after: block("a", "::1\tx\n") + tk.Base},
		{args: "add|a|x=::1" + marks, before: section + tk.Base, after: block("a", "# <old>\n::5 five\n# </old>\n::1\tx\n") + tk.Base},
		{args: "add|a|web=127.0.0.1|-adopt|-quiet", before: shared + "192.0.2.9 web\n", after: rest + block("a", "127.0.0.1 web\n")},
		{args: "set|a|web=127.0.0.1|-adopt|-quiet", before: shared + "192.0.2.9 web\n", after: rest + block("a", "127.0.0.1\tweb\n")},
		{args: "add|a|::7 vm extra|-adopt|-quiet", before: tk.Base + "::7 vm # Added\n", after: tk.Base + block("a", "# Added\n::7 vm extra\n")},
		{args: "remove|a" + marks, before: section + tk.Base, after: tk.Base},
		{args: "remove|a|-adopt-tag|# mine|-quiet", after: tk.Base},
		{args: "remove|a|-adopt-tag|mine", code: 1, stderr: "comment"},
	})
}

func TestAdoptKeepsStockNamesAndOtherSpellings(t *testing.T) {
	const system = tk.Base + "::1 ip6-localhost ip6-loopback\nfe00::0 ip6-localnet\n255.255.255.255 broadcasthost\n::5 db.test\n"
	const list = tk.Base + "fe80::1%lo0 localhost\n::1 ip6-localhost\nff00::0 ip6-localnet\n255.255.255.255 broadcasthost\n::5 db.test.\n"
	tk.BothModes(t, func(t *testing.T, inPlace bool) {
		for _, command := range []string{"set|a|-|-adopt", "add|a|-|-adopt"} {
			path := tk.Scratch(t, system)
			for _, args := range []string{command, "check", "delete|a|ip6-localhost|-adopt", "remove|a"} {
				if code, _, stderr := invoke(path, fmt.Sprintf("%s|-in-place=%t", args, inPlace), strings.NewReader(list)); code != 0 || strings.Contains(stderr, "warning") {
					t.Errorf("%s: exit %d, with %q", args, code, stderr)
				}
			}
			tk.Same(t, tk.Compact(tk.Read(t, path)), system)
		}
	})
}

func TestLongListGetsAWarningOnWindows(t *testing.T) {
	for _, n := range []int{slowOnWindows - 1, slowOnWindows} {
		code, _, stderr := invoke(tk.Scratch(t, tk.Base), "set|ads|-|-quiet|-dry-run", strings.NewReader(tk.Lines(tk.Entries("n", n))))
		want := runtime.GOOS == "windows" && n == slowOnWindows
		if code != 0 || strings.Contains(stderr, "DNS Client") != want {
			t.Errorf("%d names: exit %d, with %q", n, code, stderr)
		}
	}
}

func TestWarningsAreCapped(t *testing.T) {
	entries := tk.Entries("n", maxWarnings+5)
	path := tk.Scratch(t, tk.Base+tk.Block("b", entries))
	_, stdout, stderr := invoke(path, "set|a|-|-json", strings.NewReader(strings.ReplaceAll(tk.Lines(entries), "198.18.", "198.19.")))
	if strings.Count(stderr, "\n") != maxWarnings+1 || !strings.Contains(stderr, "and 5 more") || strings.Count(stdout, `"conflict"`) != len(entries) {
		t.Errorf("printed %q and %q", stdout, stderr)
	}
}

func TestConcurrentAddsAreAllKept(t *testing.T) {
	const n = 40
	kept := func(add func(path, entry string)) int {
		path := tk.Scratch(t, tk.Base)
		var done sync.WaitGroup
		for i := range n {
			done.Add(1)
			go func() {
				defer done.Done()
				add(path, fmt.Sprintf("n%d=::1", i))
			}()
		}
		done.Wait()
		return len(tk.Parse(t, tk.Read(t, path)).Entries("a"))
	}
	if got := kept(func(path, entry string) { invoke(path, "add|a|"+entry, nil) }); got != n {
		t.Errorf("add kept %d of %d", got, n)
	}

	var listed sync.WaitGroup // makes the control's race certain
	listed.Add(n)
	if got := kept(func(path, entry string) {
		_, list, _ := invoke(path, "list|a", nil)
		listed.Done()
		listed.Wait()
		invoke(path, "set|a|-", strings.NewReader(list+entry))
	}); got != 1 {
		t.Errorf("list | set - kept %d, want only the last", got)
	}
}
