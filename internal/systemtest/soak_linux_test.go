package systemtest

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/hostsfile/hostsfile"
	tk "github.com/hostsfile/hostsfile/internal/testkit"
)

// A stranger is a program that takes no lock. Each call adds base line n, and
// keeps the earlier ones.
type stranger func(path string, n int) error

func baseLine(n int) string { return fmt.Sprintf("192.0.2.9\tbase-%d.test\n", n) }

func shell(script string) stranger {
	return func(path string, n int) error {
		if out, err := exec.Command("sh", "-ec", script, path, strings.TrimSpace(baseLine(n)), fmt.Sprint(n)).CombinedOutput(); err != nil {
			return fmt.Errorf("%w: %s", err, out)
		}
		return nil
	}
}

var strangers = map[string]stranger{
	"truncating redirect": shell(`{ sleep 0.002; echo 127.0.0.1 localhost; seq -f '192.0.2.9	base-%g.test' 0 $2; } >"$0"`),
	"sed -i":              shell(`sed -i "1a $1" "$0"`),
	"echo":                shell(`echo "$1" >>"$0"`),
	"editor": func(path string, n int) error { // moves the file away, and writes a new one
		data, err := os.ReadFile(path)
		return errors.Join(err, os.Rename(path, path+"~"), os.WriteFile(path, append([]byte(baseLine(n)), data...), 0o644))
	},
	"read-change-write": func(path string, n int) error { // moves its own block to the end, as etcd-manager did
		data, err := os.ReadFile(path)
		head, rest, _ := strings.Cut(string(data), tk.Begin("old"))
		_, tail, _ := strings.Cut(rest, tk.End("old"))
		text := strings.TrimRight(head+tail, "\n") + "\n" + baseLine(n) + "\n" + tk.Block("old", tk.Entries("old", 1+n%3))
		return errors.Join(err, os.WriteFile(path, []byte(text), 0o644))
	},
}

type soakCount struct{ writes, updates, refused, lost, strays int }

// soak has two owners update without pause beside a stranger. When that has
// stopped, each updates once more, and the damage is added to c.
func (c *soakCount) soak(t *testing.T, meddle stranger, update func(path, owner string, entries []hostsfile.Entry) error) {
	const writes = 20
	path := tk.Scratch(t, tk.Base)
	done := make(chan error, 1)
	go func() {
		var err error
		for n := 0; n < writes && err == nil; n++ {
			time.Sleep(time.Duration(rand.IntN(4000)) * time.Microsecond)
			err = meddle(path, n)
		}
		done <- err
	}()
	owners := []string{"a", "b"}
	for ; len(done) == 0; c.updates++ {
		owner := owners[c.updates%2]
		if err := update(path, owner, tk.Entries("ours-"+owner, c.updates*7%11)); errors.Is(err, hostsfile.ErrInterference) {
			c.refused++
		} else {
			tk.Must(t, err)
		}
	}
	tk.Must(t, <-done)
	for _, owner := range owners {
		tk.Must(t, update(path, owner, tk.Entries("last-"+owner, 2)))
	}

	loose := "\n" + tk.Lines(tk.Parse(t, tk.Read(t, path)).Entries(""))
	wanted := []string{"127.0.0.1\tlocalhost\n"}
	for n := range writes {
		wanted = append(wanted, baseLine(n))
	}
	for _, line := range wanted {
		if !strings.Contains(loose, "\n"+line) {
			c.lost++
		}
	}
	c.strays += strings.Count(loose, "\tours-")
	c.writes += writes
	tk.Must(t, os.RemoveAll(filepath.Dir(path)))
}

func TestSoak(t *testing.T) {
	for name, meddle := range strangers {
		t.Run(name, func(t *testing.T) {
			tk.BothModes(t, func(t *testing.T, inPlace bool) {
				var c soakCount
				rounds, damaged := tk.Size(5, 500), 0
				for range rounds {
					before := c.lost + c.strays
					c.soak(t, meddle, func(path, owner string, entries []hostsfile.Entry) error {
						_, err := hostsfile.File{Path: path, InPlace: inPlace}.Update(ctx, owner, entries)
						return err
					})
					if c.lost+c.strays > before {
						damaged++
					}
				}
				if t.Logf("%+v, in %d of %d rounds", c, damaged, rounds); damaged > 1+rounds/100 { // none at all cannot be promised
					t.Fail()
				}
			})
		})
	}
}

func TestSoakCatchesNaiveWriter(t *testing.T) {
	for name, meddle := range strangers {
		var c soakCount
		for round := 0; round < 100 && c.lost == 0; round++ {
			c.soak(t, meddle, tk.NaiveUpdate)
		}
		if c.lost == 0 {
			t.Errorf("beside %s, the harness did not notice", name)
		}
	}
}
