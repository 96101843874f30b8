package systemtest

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"os"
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

// shifting makes a block grow above a rival, in a file that fills one page. It then shifts the
// text back with a write of its own, and starts again. It counts both shifts in a second file.
var shifting = tk.NewRole("shifting", func(path string) error {
	f := hostsfile.File{Path: path, InPlace: true}
	tk.Pause("ready")
	return tk.Forever(func(round int) error {
		result, err := f.Update(ctx, "a", tk.Entries("a", 2))
		if err != nil {
			return err
		}
		return errors.Join(overwrite(path, result.Before), overwrite(path+".shifts", fmt.Append(nil, 2*round+2)))
	})
})

// overwrite writes data at the start of a file, without truncating it.
func overwrite(path string, data []byte) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o644)
	if err != nil {
		return err
	}
	defer f.Close()
	_, err = f.Write(data)
	return err
}

// The shift is the one write that can make a lookup of another program's name fail. This
// test measures how often, and checks that the file is right afterwards.
func TestLookupsDuringShifts(t *testing.T) {
	needMounts(t)
	var later []hostsfile.Entry
	var asked []string
	for i := range 150 { // more than one read of musl
		e := member(i)
		later = append(later, e)
		asked = append(asked, e.Names[0], e.Addr.String())
	}
	rest := "192.0.2.9\ta-0.test\n" + tk.Lines(later)
	content := fmt.Sprintf("%-4095s\n", tk.Base+blockA(1)+rest+"# free space kept by hostsfile")
	for _, compiler := range []string{"gcc", "musl-gcc", "go"} {
		path := tk.Scratch(t, content)
		resolver := startResolver(t, path, append([]string{buildResolver(t, compiler, "lookup"), fmt.Sprint(tk.Size(10, 1400))}, asked...)...)
		writer := shifting.Start(t, path, nil)
		tk.Release(t, []*tk.Child{writer, resolver})
		var lookups, misses, wrong int
		_, err := fmt.Sscan(tk.FinishAll(t, []*tk.Child{resolver})[0], &lookups, &misses, &wrong)
		tk.Must(t, err)
		tk.FinishAll(t, []*tk.Child{writer})

		hosts := tk.Parse(t, tk.Read(t, path))
		tk.Same(t, tk.Lines(hosts.Entries("")), "127.0.0.1\tlocalhost\n"+rest)
		tk.Same(t, hosts.Lookup("a-0.test")[0].Owner, "a")
		shifts, _ := os.ReadFile(path + ".shifts") // a quick resolver can finish before the first
		t.Logf("%s: %d of %d lookups failed, during %s shifts", compiler, misses+wrong, lookups, shifts)
	}
}
