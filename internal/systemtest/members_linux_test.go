package systemtest

import (
	"fmt"
	"math/rand/v2"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"github.com/hostsfile/hostsfile"
	tk "github.com/hostsfile/hostsfile/internal/testkit"
)

// These tests resolve the names that stay in a block whose other members come,
// go and change address, which is what etcd-manager and Nomad do.

// member returns entry i of a block. All but the first of every three stay.
func member(i int) hostsfile.Entry {
	return hostsfile.Entry{Addr: netip.AddrFrom4([4]byte{10, 0, byte(i >> 8), byte(i)}), Names: []string{fmt.Sprintf("etcd-%d.test", i)}}
}

type membersJob struct {
	Path   string
	Base   string
	Size   int
	Packed bool // shift the lines with no regard for sectors
}

var membership = tk.NewRole("membership", func(j membersJob) error {
	r := rand.New(rand.NewPCG(1, uint64(j.Size)))
	all := make([]hostsfile.Entry, j.Size)
	for i := range all {
		all[i] = member(i)
	}
	f := hostsfile.File{Path: j.Path, InPlace: true}
	change := func(int) (err error) {
		e := &all[r.IntN(j.Size/3)*3]
		if e.Addr.IsValid() && r.IntN(2) == 0 {
			e.Addr = netip.Addr{}
		} else {
			e.Addr = netip.AddrFrom4([4]byte{10, 9, byte(r.IntN(256)), byte(r.IntN(256))})
		}
		entries := slices.DeleteFunc(slices.Clone(all), func(e hostsfile.Entry) bool { return !e.Addr.IsValid() })
		if j.Packed {
			_, err = f.Edit(ctx, func([]byte) ([]byte, error) { return []byte(j.Base + tk.Block("a", entries)), nil })
		} else {
			_, err = f.Update(ctx, "a", entries)
		}
		return err
	}
	if err := change(0); err != nil {
		return err
	}
	tk.Pause("ready")
	return tk.Forever(change)
})

// resolveMembers returns how many of about n lookups failed or were wrong, for
// a block of size entries that lies across the offset.
func resolveMembers(t *testing.T, program string, size, offset, n int, packed bool) (failures int) {
	const lineSize = 22
	room := offset - len(tk.Base+tk.Begin("a")) - min(size/2*lineSize+lineSize/2, 400)
	base := tk.Base + strings.Repeat("#"+strings.Repeat("-", 62)+"\n", room/64) + strings.Repeat("#", room%64) + "\n"
	path := tk.Scratch(t, base)
	var asked []string
	for i := range size {
		if e := member(i); i%3 != 0 {
			asked = append(asked, e.Names[0], e.Addr.String())
		}
	}
	writer := membership.Start(t, membersJob{path, base, size, packed}, nil)
	resolver := startResolver(t, path, append([]string{program, fmt.Sprint(n / (len(asked) / 2))}, asked...)...)
	tk.Release(t, []*tk.Child{writer, resolver})

	var lookups, misses, wrong int
	if out := tk.FinishAll(t, []*tk.Child{resolver})[0]; !strings.Contains(out, " ") {
		t.Fatal(out)
	} else if fmt.Sscan(out, &lookups, &misses, &wrong); lookups < n*9/10 {
		t.Fatal(out)
	}
	if writer.Kill(); writer.ProcessState.Exited() {
		t.Fatal("the writer gave up")
	}
	t.Logf("%d entries across %d: %d lookups, %d misses, %d wrong answers", size, offset, lookups, misses, wrong)
	return misses + wrong
}

func TestUnchangedNamesResolve(t *testing.T) {
	needMounts(t)
	for _, compiler := range []string{"gcc", "musl-gcc", "go"} {
		t.Run(compiler, func(t *testing.T) {
			program, n, failures := buildResolver(t, compiler, "lookup"), tk.Size(4000, 300000), 0
			for _, size := range []int{3, 30, 300} {
				for _, offset := range []int{1024, 4096} {
					failures += resolveMembers(t, program, size, offset, n, false)
				}
			}
			if failures > max(6*n/100000, 3) { // 10 in a million, with slack for a short run
				t.Errorf("%d failures", failures)
			}
		})
	}
}

func TestUnchangedNamesCatchShiftedLines(t *testing.T) {
	needMounts(t)
	for compiler, offset := range map[string]int{"gcc": 4096, "musl-gcc": 1024} {
		program, failures := buildResolver(t, compiler, "lookup"), 0
		for round := 0; round < 50 && failures <= 3; round++ {
			failures += resolveMembers(t, program, 3, offset, tk.Size(20000, 300000), true)
		}
		if failures <= 3 {
			t.Errorf("with %s, the harness did not notice", compiler)
		}
	}
}

// shifting adds one entry after another to a block, and then starts again. A rival follows
// the block, so each update that needs more room shifts the later text.
var shifting = tk.NewRole("shifting", func(path string) error {
	f := hostsfile.File{Path: path, InPlace: true}
	tk.Pause("ready")
	return tk.Forever(func(round int) error {
		_, err := f.Update(ctx, "a", tk.Entries("a", 1+round))
		return err
	})
})

// The shift is the one write that can make a lookup of another program's name fail. This
// test measures how often, and checks that the file is right afterwards.
func TestLookupsDuringShifts(t *testing.T) {
	needMounts(t)
	var later []hostsfile.Entry
	var asked []string
	for i := range 200 { // more than one read of any resolver
		e := member(i)
		later = append(later, e)
		asked = append(asked, e.Names[0], e.Addr.String())
	}
	rest := "192.0.2.9\ta-0.test\n" + tk.Lines(later)
	for _, compiler := range []string{"gcc", "musl-gcc", "go"} {
		program := buildResolver(t, compiler, "lookup")
		var lookups, failures, shifts int
		for range tk.Size(1, 100) {
			path := tk.Scratch(t, tk.Base+blockA(1)+rest)
			writer := shifting.Start(t, path, nil)
			resolver := startResolver(t, path, append([]string{program, "10"}, asked...)...)
			tk.Release(t, []*tk.Child{writer, resolver})
			var n, misses, wrong int
			_, err := fmt.Sscan(tk.FinishAll(t, []*tk.Child{resolver})[0], &n, &misses, &wrong)
			tk.Must(t, err)
			writer.Kill()

			hosts := tk.Parse(t, tk.Read(t, path))
			tk.Same(t, tk.Lines(hosts.Entries("")), "127.0.0.1\tlocalhost\n"+rest)
			tk.Same(t, hosts.Lookup("a-0.test")[0].Owner, "a")
			lookups += n
			failures += misses + wrong
			shifts += len(hosts.Entries("a")) - 1
		}
		t.Logf("%s: %d of %d lookups failed, during %d shifts", compiler, failures, lookups, shifts)
	}
}
