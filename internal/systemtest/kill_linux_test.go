package systemtest

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/hostsfile/hostsfile"
	tk "github.com/hostsfile/hostsfile/internal/testkit"
)

// A fatal signal cuts a long write short. These tests watch the file from another process,
// and kill the writer as soon as they see a write begin.

// A killJob gives owner a the entries tk.Entries(Tag, N) and tk.Entries("a", 1), in place.
type killJob struct {
	Path, Tag string
	N         int
	Adopt     *hostsfile.Adopt
	Shift     bool // rewrite the later text too, in one write
}

var killed = tk.NewRole("killed", func(j killJob) error {
	f := hostsfile.File{Path: j.Path, InPlace: true, Adopt: j.Adopt}
	entries := append(tk.Entries("a", min(j.N, 1)), tk.Entries(j.Tag, j.N)...)
	tk.Pause("ready")
	if j.Shift {
		_, err := f.Edit(ctx, func(data []byte) ([]byte, error) { return hostsfile.Apply(data, "a", entries, nil) })
		return err
	}
	_, err := f.Update(ctx, "a", entries)
	return err
})

// sample returns the size of f, and some bytes from every part of its first size bytes.
func sample(t *testing.T, f *os.File, size int) []byte {
	info, err := f.Stat()
	tk.Must(t, err)
	found := fmt.Append(nil, info.Size())
	var buf [256]byte
	for off := 0; off < size; off += max(size/12, len(buf)) {
		n, _ := f.ReadAt(buf[:], int64(off))
		found = append(found, buf[:n]...)
	}
	return found
}

// killAtChange runs j, and kills it when the file is seen to change for the nth time. It
// reports whether the writer was still running then.
func killAtChange(t *testing.T, j killJob, nth int) bool {
	f, err := os.Open(j.Path)
	tk.Must(t, err)
	defer f.Close()
	size := 2 * int(tk.Stat(t, j.Path).Size())
	last := sample(t, f, size)

	child := killed.Start(t, j, nil)
	tk.Release(t, []*tk.Child{child})
	ended := make(chan struct{})
	go func() {
		child.Finish()
		close(ended)
	}()
	for {
		select {
		case <-ended:
			return !child.ProcessState.Exited()
		default:
		}
		if now := sample(t, f, size); !bytes.Equal(now, last) {
			last = now
			if nth--; nth == 0 {
				child.Process.Kill()
			}
		}
	}
}

// killInWrites runs j on a file that has before, and kills it at a different change in each
// round. It counts the kills, and the rounds that harmed the foreign lines.
func killInWrites(t *testing.T, j killJob, before, foreign string, rounds int) (kills, harmed int) {
	dir := tk.Dir(t)
	for round := range rounds {
		j.Path = hostsIn(t, dir, before, true).Path
		if killAtChange(t, j, 1+round%5) {
			kills++
		}
		if got := tk.Read(t, j.Path); !strings.HasPrefix(got, tk.Base) || !strings.Contains(got, "\n"+foreign) {
			harmed++
		}
	}
	t.Logf("%d of %d rounds were killed, and %d harmed a foreign line", kills, rounds, harmed)
	return kills, harmed
}

const rivalOfA = "10.9.9.9 a-0.test\n"

func TestKilledInsideAWrite(t *testing.T) {
	const n = 30_000
	list := rivalOfA + tk.Lines(tk.Entries("ad", 200_000))
	noRival := list[len(rivalOfA):]
	tagged := strings.ReplaceAll(tk.Lines(tk.Entries("old", n)), "\n", " # old\n")
	for name, c := range map[string]struct {
		own, foreign string
		job          killJob
		refused      bool
	}{
		"grow above a rival": {blockA(1), list, killJob{Tag: "new", N: 20}, true},
		"shift in one page":  {blockA(1), list[:2000], killJob{Tag: "new", N: 20}, false},
		"rewrite":            {blockA(n), list, killJob{Tag: "b", N: n - n/10}, false},
		"shrink":             {blockA(n), list, killJob{Tag: "b", N: 3}, false},
		"remove":             {blockA(n), list, killJob{}, false},
		"move":               {blockA(n / 2), noRival, killJob{Tag: "b", N: n}, false},
		"append":             {"", list, killJob{Tag: "b", N: n}, false},
		"adopt":              {tagged, list, killJob{Tag: "b", N: 3, Adopt: &hostsfile.Adopt{Tag: "# old"}}, false},
		"reclaim":            {tk.Begin("a") + tk.Lines(tk.Entries("b", n)) + "\n", noRival, killJob{Tag: "b", N: n}, false},
	} {
		t.Run(name, func(t *testing.T) {
			var kills, harmed int
			for try := 0; try < 10 && kills == 0; try++ { // a busy machine can miss every write
				kills, harmed = killInWrites(t, c.job, tk.Base+c.own+c.foreign, c.foreign, tk.Size(5, 100))
				if harmed > 0 {
					t.Fatal("a kill harmed a foreign line")
				}
				if c.refused && kills == 0 {
					return
				}
			}
			if kills == 0 || c.refused {
				t.Fatalf("%d kills", kills)
			}
		})
	}
}

func TestKillsCatchALongShift(t *testing.T) {
	list := rivalOfA + tk.Lines(tk.Entries("ad", 200_000))
	for range 60 {
		if _, harmed := killInWrites(t, killJob{Tag: "new", N: 20, Shift: true}, tk.Base+blockA(1)+list, list, 3); harmed > 0 {
			return
		}
	}
	t.Fatal("the harness did not notice")
}

// A kill can cut even a short write, at a point where its source enters another memory page.
func TestShiftIsWrittenFromOnePage(t *testing.T) {
	s := scenario{Before: tk.Base + blockA(1) + rivalOfA + tk.Lines(tk.Entries("ad", 140)), Entries: 2, InPlace: true}
	code, calls := s.trace(t, tk.Dir(t), "-e", "trace=pwrite64", "-e", "raw=pwrite64")
	_, call, _ := strings.Cut(calls, "pwrite64(")
	var fd, source, size, off uint64
	_, err := fmt.Sscanf(call, "%v, %v, %v, %v", &fd, &source, &size, &off)
	if code != 0 || err != nil || strings.Contains(call, "pwrite64") || source%4096 != 0 || size < 3000 || off+size > 4096 {
		t.Fatalf("exit %d, %v, after\n%s", code, err, calls)
	}
}

// The rename is refused only once its temporary file exists.
func TestNoRoomAfterARefusedRename(t *testing.T) {
	needRoot(t)
	f := hostsIn(t, tk.Dir(t), tk.Base+blockA(1)+rivalOfA+tk.Lines(tk.Entries("ad", 300)), false)
	run(t, "chattr", "+d", f.Path) // a flag that the new file lacks
	f.BeforeWrite = func([]byte) error {
		t.Error("BeforeWrite was called")
		return nil
	}
	tk.Untouched(t, f.Path, func() {
		_, err := f.Update(ctx, "a", tk.Entries("a", 2))
		tk.WantError(t, err, hostsfile.ErrNoRoom)
	})
}
