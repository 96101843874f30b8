package inplace_test

import (
	"os"
	"testing"

	"github.com/hostsfile/hostsfile/internal/inplace"
	"github.com/hostsfile/hostsfile/internal/interference"
	"github.com/hostsfile/hostsfile/internal/patch"
	tk "github.com/hostsfile/hostsfile/internal/testkit"
)

func open(t *testing.T, path string, flag int) *os.File {
	f, err := os.OpenFile(path, flag, 0)
	tk.Must(t, err)
	t.Cleanup(func() { f.Close() })
	return f
}

// These are the moments between two steps, which no callback can reach.
func TestStepsYieldToWritersWithNoLock(t *testing.T) {
	for name, c := range map[string]struct {
		before string
		step   patch.Step
		want   error
	}{
		"append after theirs":     {"ours\n", patch.Step{Off: 5, New: []byte("new\n")}, interference.Early},
		"truncate before theirs":  {"ours\n", patch.Step{Off: 0, Size: 5}, nil},
		"overwrite what has gone": {"ours\nwas", patch.Step{Off: 5, Size: 3, New: []byte("new")}, interference.Early},
	} {
		const content = "ours\ntheirs\n"
		path := tk.Scratch(t, content)
		f := inplace.File{
			Path: path, Info: tk.Stat(t, path), Writer: open(t, path, os.O_RDWR), Appender: open(t, path, os.O_WRONLY|os.O_APPEND),
			Retry: func(op func() error) error { return op() },
		}
		if _, err := inplace.Apply(f, []byte(c.before), patch.Script{Steps: []patch.Step{c.step}}); err != c.want {
			t.Errorf("%s: got %v, want %v", name, err, c.want)
		}
		tk.Want(t, path, content)
	}
}
