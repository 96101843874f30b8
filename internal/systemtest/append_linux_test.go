package systemtest

import (
	"context"
	"fmt"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/hostsfile/hostsfile"
	tk "github.com/hostsfile/hostsfile/internal/testkit"
)

// appendRace loops write against a shell that appends n lines, with pause
// between them, and returns how many of those are missing or not foreign.
func appendRace(t *testing.T, n int, pause string, write func(path string, entries []hostsfile.Entry) error) (lost, refused int) {
	path := tk.Scratch(t, tk.Base)
	script := fmt.Sprintf(`i=0; while [ $i -lt %d ]; do echo "192.0.2.9 line-$i" >>"$0"; i=$((i+1)); %s; done`, n, pause)
	shell := exec.Command("sh", "-c", script, path)
	tk.Must(t, shell.Start())
	done := make(chan error, 1)
	go func() { done <- shell.Wait() }()
	var updates int
	for ; len(done) == 0; updates++ {
		if err := write(path, tk.Entries("a", updates%4)); err != nil {
			wantIn(t, err.Error(), "takes no lock")
			refused++
		}
	}
	tk.Must(t, <-done)

	hosts := tk.Parse(t, tk.Read(t, path))
	lost = n - strings.Count(tk.Lines(hosts.Entries("")), "192.0.2.9\tline-")
	t.Logf("pause %q: %d of %d lines lost; %d of %d updates gave up", pause, lost, n, refused, updates)
	return lost, refused
}

func TestAppendsWithNoLock(t *testing.T) {
	ctx, cancel := context.WithTimeout(ctx, time.Hour) // the long run's script can outlast the default deadline
	defer cancel()
	tk.BothModes(t, func(t *testing.T, inPlace bool) {
		for pause, n := range map[string]int{":": tk.Size(20000, 1000000), "sleep 0.001": tk.Size(500, 4000), "sleep 0.01": tk.Size(30, 5000)} {
			lost, refused := appendRace(t, n, pause, func(path string, entries []hostsfile.Entry) error {
				_, err := hostsfile.File{Path: path, InPlace: inPlace}.Update(ctx, "a", entries)
				return err
			})
			if refused > 0 || lost < 0 || lost > 2+n/50 { // no loss at all cannot be promised
				t.Fail()
			}
		}
	})
}

func TestAppendsCatchNaiveWriter(t *testing.T) {
	const n = 500
	if lost, _ := appendRace(t, n, "sleep 0.001", func(path string, entries []hostsfile.Entry) error { return tk.NaiveUpdate(path, "a", entries) }); lost <= 2+n/50 {
		t.Fatal("the harness did not notice")
	}
}
