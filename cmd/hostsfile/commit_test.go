package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/hostsfile/hostsfile"
	"github.com/hostsfile/hostsfile/internal/interference"
	tk "github.com/hostsfile/hostsfile/internal/testkit"
)

func TestBlockUpdateOutlastsAnotherWriter(t *testing.T) {
	const appends = 25 // more than the library's tries
	tk.BothModes(t, func(t *testing.T, inPlace bool) {
		c, n := &call{file: tk.File(t, tk.Base, inPlace), timeout: time.Minute}, 0
		_, err := c.updateBlock("a", false, func([]byte) ([]byte, error) {
			if n++; n <= appends {
				tk.Must(t, tk.Append(c.file.Path, "# other\n"))
			}
			return []byte("::1 x\n"), nil
		})
		tk.Must(t, err)
		tk.Same(t, tk.Compact(tk.Read(t, c.file.Path)), tk.Base+strings.Repeat("# other\n", appends)+block("a", "::1 x\n"))
	})
}

func TestUntilDeadline(t *testing.T) {
	for _, c := range []struct {
		name       string
		repeatable bool
		calls      []error // the context is canceled during the last call
		want       error
		changed    bool
	}{
		{"canceled", false, []error{interference.Early, interference.Early}, interference.Early, false},
		{"ends in the lock", false, []error{interference.Early, context.Canceled}, interference.Early, false},
		{"late, then no change", true, []error{interference.Late, nil}, nil, true},
		{"late, then a failure", true, []error{interference.Late, hostsfile.ErrTooLarge}, hostsfile.ErrTooLarge, true},
		{"late and not repeatable", false, []error{interference.Late, nil}, interference.Late, true},
		{"collision", true, []error{interference.Collision, nil}, interference.Collision, false},
	} {
		ctx, cancel := context.WithCancel(context.Background())
		result, err := untilDeadline(ctx, c.repeatable, func() (hostsfile.Result, error) {
			err := c.calls[0]
			if c.calls = c.calls[1:]; len(c.calls) == 0 {
				cancel()
			}
			if err != nil {
				err = fmt.Errorf("update: %w", err)
			}
			return hostsfile.Result{Changed: errors.Is(err, interference.Late)}, err
		})
		if cancel(); !errors.Is(err, c.want) || result.Changed != c.changed {
			t.Errorf("%s: Changed is %t, with %v", c.name, result.Changed, err)
		}
	}
}
