package format

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/hostsfile/hostsfile/internal/format/model"
	"github.com/hostsfile/hostsfile/internal/patch"
)

// members returns a body of up to n lines. One in every few may be missing or
// have any address. The others, whose names start with "stays", never change.
func members(r *rand.Rand, n, few int) (body string) {
	for i := range n {
		if i%few != 0 {
			body += fmt.Sprintf("10.0.%d.%d\tstays-%d\n", i>>8, i&255, i)
		} else if r.IntN(4) > 0 {
			body += fmt.Sprintf("10.1.%d.%d\tmember-%d\n", r.IntN(256), r.IntN(256), i)
		}
	}
	return body
}

// missed returns a line that stays, but that a reader can miss which gets the
// sectors up to some boundary from one state and the others from the next.
func missed(tr trial, steps []patch.Step) string {
	from := tr.data
	for _, s := range steps {
		to := applied(s, from)
		for boundary := 0; boundary <= min(len(from), len(to)); boundary += diskSector {
			seen := model.Pairs(strings.ReplaceAll(from[:boundary]+to[boundary:], "managed", ""), "")
			for _, pair := range model.Pairs(tr.body, "") {
				if strings.Contains(pair, "stays") && !slices.Contains(seen, pair) {
					return pair
				}
			}
		}
		from = to
	}
	return ""
}

func TestUnchangedNamesAreNeverMissed(t *testing.T) {
	r := rand.New(rand.NewPCG(7, 8))
	caught := false
	for range model.Rounds(60, 1000) {
		n := []int{3, 30, 90}[r.IntN(3)]
		disk := strings.Repeat("#", r.IntN(diskSector)) + "\n"
		disk, _ = trial{disk, "a", members(r, n, 3)}.results()
		disk += strings.Repeat("192.0.2.9 mine.test\n", r.IntN(2))
		for range 6 {
			tr := trial{disk, "a", members(r, n, 3)}
			if pair := missed(tr, tr.script().Steps); pair != "" {
				t.Fatalf("%q can be missed in %q", pair, tr)
			}
			var packed string
			packed, disk = tr.results()
			shifted, _ := patch.Content(packed).InPlace([]byte(tr.data))
			caught = caught || missed(tr, shifted.Steps) != ""
		}
	}
	if !caught {
		t.Error("shifting the lines went unnoticed")
	}
}

func TestNoLineIsWrittenAcrossSectors(t *testing.T) {
	eachTrial(t, 500, func(tr trial) error {
		_, after := tr.results()
		for _, l := range model.Parse(after) {
			isNew := !strings.HasPrefix(tr.data[min(l.Off, len(tr.data)):], l.Text)
			if l.Owner == tr.owner && isNew && len(resolving(l.Text)) > 0 && l.Off/diskSector != (l.Off+len(l.Text)-1)/diskSector {
				return fmt.Errorf("%q is at %d", l.Text, l.Off)
			}
		}
		return nil
	})
}

// A ledger updates a file in place, and keeps its largest size and content.
type ledger struct {
	disk           string
	live           map[string]int
	peak, peakLive int
}

const base = "127.0.0.1 localhost\n"

func (l *ledger) update(owner, body string) {
	s := trial{l.disk, owner, body}.script()
	if l.live[owner] = len(BeginPrefix + owner + BeginSuffix + "\n" + body + endPrefix + owner + "\n"); body == "" {
		delete(l.live, owner)
	}
	total := len(base)
	for _, n := range l.live {
		total += n
	}
	l.disk, l.peak, l.peakLive = string(s.Data), max(l.peak, s.Peak), max(l.peakLive, total)
}

func checkGrowth(t *testing.T, run func(l *ledger)) {
	l := &ledger{disk: base, live: map[string]int{}}
	run(l)
	t.Logf("the file peaked at %.2f times its largest live content", float64(l.peak)/float64(l.peakLive))
	if l.peak > 3*l.peakLive {
		t.Errorf("the file reached %d bytes for %d of content", l.peak, l.peakLive)
	}
	for owner := range l.live {
		l.update(owner, "")
	}
	if l.disk != base {
		t.Errorf("removing every owner leaves %q", l.disk)
	}
}

func TestFreeSpaceIsReused(t *testing.T) {
	for name, size := range map[string]func(*rand.Rand) int{
		"even":   func(r *rand.Rand) int { return r.IntN(40) },
		"spiky":  func(r *rand.Rand) int { return 1 + 200*(r.IntN(40)/39) },
		"skewed": func(r *rand.Rand) int { return 1 << r.IntN(7) },
	} {
		t.Run(name, func(t *testing.T) {
			checkGrowth(t, func(l *ledger) {
				r := rand.New(rand.NewPCG(3, 4))
				for i := range model.Rounds(3000, 20000) {
					if i%10 == 0 { // one owner goes for good, and a new one comes
						l.update(fmt.Sprint("task-", i/10-1), "")
					}
					line := "192.0.2.1\t" + strings.Repeat("n", 1+r.IntN(20)) + "\n"
					l.update(fmt.Sprint("task-", i/10+r.IntN(20)), strings.Repeat(line, min(r.IntN(4), 1)*size(r)))
				}
			})
		})
	}
}

// Entries join at the end and leave at the front, so the rules alone would push
// the block on for ever.
func TestQueueOfEntriesStaysSmall(t *testing.T) {
	for _, n := range []int{3, 10, 30, 300} {
		for _, owners := range []int{1, 2, 3, 5} {
			t.Run(fmt.Sprint(owners, " of ", n), func(t *testing.T) {
				checkGrowth(t, func(l *ledger) {
					for i := range model.Rounds(600, 20000) {
						var body strings.Builder
						for j := i / owners; j < i/owners+n; j++ {
							fmt.Fprintf(&body, "10.0.%d.%d\tmember-%d\n", j>>8&255, j&255, j)
						}
						l.update(fmt.Sprint("o", i%owners), body.String())
					}
				})
			})
		}
	}
}

// A reader could pass the earlier place too soon, and reach the old one too late.
func TestBlockMovesForward(t *testing.T) {
	disk, _ := trial{strings.Repeat(base, 80), "a", "::1\tx\n"}.results()
	disk = strings.Repeat(freeText+"\n", 20) + disk + base
	if _, after := (trial{disk, "a", strings.Repeat("::2\ty\n", 30)}).results(); !strings.HasSuffix(after, endPrefix+"a\n") {
		t.Fatalf("%q", after)
	}
}
