package apitest

import (
	"context"
	"errors"
	"io/fs"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/hostsfile/hostsfile"
	tk "github.com/hostsfile/hostsfile/internal/testkit"
)

func TestEdit(t *testing.T) {
	tk.BothModes(t, func(t *testing.T, inPlace bool) {
		f, before := tk.File(t, tk.Base, inPlace), tk.Base
		for _, after := range []string{tk.Base + tk.BlockA, "x" + tk.Base + tk.BlockA, tk.BlockA, "\xff\xfe\x00", "", tk.Base} {
			result, err := f.Edit(ctx, func(data []byte) ([]byte, error) {
				tk.Same(t, string(data), before)
				return append(data[:0], after...), nil // in the slice that it was given
			})
			tk.Must(t, err)
			tk.Want(t, f.Path, after)
			tk.Same(t, [2]string{string(result.Before), string(result.After)}, [2]string{before, after})
			before = after
		}
		tk.Untouched(t, f.Path, func() { tk.Must(t, hostsfile.WriteFile(f.Path, []byte(tk.Base), 0o600)) })

		f = tk.Missing(t, inPlace)
		f.Initial = []byte("old\n")
		_, err := f.Edit(ctx, func(data []byte) ([]byte, error) { copy(data, "new"); return data, nil })
		tk.Must(t, err)
		tk.Want(t, f.Path, "new\n")
		tk.Same(t, string(f.Initial), "old\n")
	})
}

func TestUpdateFunc(t *testing.T) {
	tk.BothModes(t, func(t *testing.T, inPlace bool) {
		const odd = "192.0.2.3\t*.test bücher.test a,b 192.0.2.4\nfe80::1%a/b\tz\n"
		f := tk.File(t, tk.BlockB+tk.Begin("a")+"192.0.2.1 a.test # note\nnonsense\n\ufeff"+odd+tk.End("a"), inPlace)
		_, err := f.UpdateFunc(ctx, "a", func(entries []hostsfile.Entry) ([]hostsfile.Entry, error) {
			entries[0].Names[0] = "changed.test"
			return entries, nil
		})
		tk.Must(t, err)
		tk.WantCompact(t, f.Path, tk.BlockB+tk.Begin("a")+"192.0.2.1\tchanged.test # note\n"+odd+tk.End("a"))
		tk.Untouched(t, f.Path, func() {
			_, err := f.UpdateFunc(ctx, "a", func(entries []hostsfile.Entry) ([]hostsfile.Entry, error) { return entries, nil })
			tk.Must(t, err)
		})
	})
}

func TestCallbackFailureChangesNothing(t *testing.T) {
	failure := errors.New("no")
	tk.BothModes(t, func(t *testing.T, inPlace bool) {
		f := tk.File(t, tk.BlockA, inPlace)
		for _, call := range []func(fail func() error) error{
			func(fail func() error) error {
				_, err := f.Edit(ctx, func(data []byte) ([]byte, error) { clear(data); return data, fail() })
				return err
			},
			func(fail func() error) error {
				_, err := f.UpdateFunc(ctx, "a", func([]hostsfile.Entry) ([]hostsfile.Entry, error) { return tk.Two, fail() })
				return err
			},
		} {
			tk.Untouched(t, f.Path, func() {
				tk.WantError(t, call(func() error { return failure }), failure, f.Path)
				defer func() { tk.Same(t, recover() == failure, true) }()
				call(func() error { panic(failure) })
			})
			tk.Update(t, f, "a", tk.One) // the lock is free
		}
	})
}

func TestReadFileAndWriteFileAreLikeOS(t *testing.T) {
	var (
		_ = []func(string) ([]byte, error){os.ReadFile, hostsfile.ReadFile}
		_ = []func(string, []byte, fs.FileMode) error{os.WriteFile, hostsfile.WriteFile}
	)
	path := tk.Missing(t, false).Path
	_, readErr := hostsfile.ReadFile(path)
	for _, err := range []error{readErr, hostsfile.WriteFile(filepath.Join(path, "hosts"), nil, 0o644)} {
		if _, ok := err.(*fs.PathError); !ok || !os.IsNotExist(err) {
			t.Fatalf("got %#v", err)
		}
	}
	_, err := hostsfile.ReadFile(filepath.Dir(path))
	tk.WantError(t, err, syscall.EISDIR)

	for _, content := range []string{"", "\xff\xfeany bytes", ""} {
		tk.Must(t, hostsfile.WriteFile(path, []byte(content), 0o644))
		data, err := hostsfile.ReadFile(path)
		tk.Must(t, err)
		tk.Same(t, string(data), content)
	}
}

func TestNoticesWritersWithNoLock(t *testing.T) {
	const theirs = "127.0.0.2 localhost\n" // as long as tk.Base
	for name, c := range map[string]struct {
		meddle func(t *testing.T, path string)
		want   string
	}{
		"append": {func(t *testing.T, path string) { tk.Must(t, tk.Append(path, theirs)) }, tk.Base + theirs},
		"same size": {func(t *testing.T, path string) {
			tk.Must(t, os.Chtimes(tk.Write(t, path, theirs), time.Time{}, time.Now().Add(time.Minute)))
		}, theirs},
		"same size and time, by rename": {func(t *testing.T, path string) {
			tk.Must(t, os.Chtimes(tk.Write(t, path+"~", theirs), time.Time{}, tk.Stat(t, path).ModTime()))
			if os.Rename(path+"~", path) != nil { // Windows keeps an open file from being replaced
				// Only the time can reveal this write, and the clock may not have ticked yet.
				tk.Must(t, os.Chtimes(tk.Write(t, path, theirs), time.Time{}, time.Now().Add(time.Minute)))
			}
		}, theirs},
	} {
		t.Run(name, func(t *testing.T) {
			tk.BothModes(t, func(t *testing.T, inPlace bool) {
				f, calls := tk.File(t, tk.Base, inPlace), 0
				_, err := f.UpdateFunc(ctx, "a", func([]hostsfile.Entry) ([]hostsfile.Entry, error) {
					if calls++; calls == 1 {
						c.meddle(t, f.Path)
					}
					return tk.One, nil
				})
				tk.Must(t, err)
				tk.WantCompact(t, f.Path, c.want+tk.BlockA)
				tk.Same(t, calls, 2)
			})
		})
	}

	t.Run("creates the file", func(t *testing.T) {
		path := tk.Missing(t, false).Path
		tk.Must(t, hostsfile.Edit(path, func(data []byte) ([]byte, error) {
			if len(data) == 0 {
				tk.Write(t, path, theirs)
			}
			return append(data, tk.BlockA...), nil
		}))
		tk.Want(t, path, theirs+tk.BlockA)
	})

	t.Run("never stops", func(t *testing.T) {
		tk.BothModes(t, func(t *testing.T, inPlace bool) {
			f, calls := tk.File(t, "", inPlace), 0
			_, err := f.Edit(ctx, func([]byte) ([]byte, error) { calls++; return []byte("x"), tk.Append(f.Path, theirs) })
			tk.WantError(t, err, nil, "takes no lock")
			tk.Want(t, f.Path, strings.Repeat(theirs, calls))
			tk.WantAlone(t, f.Path)
			tk.Same(t, calls, 10)
		})
	})
}

// Adopt.Name runs during each attempt, which gives it a chance to interfere.
func TestUpdateOutlastsOtherWriters(t *testing.T) {
	tk.BothModes(t, func(t *testing.T, inPlace bool) {
		f, attempts := tk.File(t, "::1 x\n", inPlace), 0
		interfereUntil := func(last int) *hostsfile.Adopt {
			return &hostsfile.Adopt{Name: func(netip.Addr, string) bool {
				if attempts++; attempts < last {
					tk.Must(t, tk.Append(f.Path, "#\n"))
				}
				return false
			}}
		}
		f.Adopt = interfereUntil(15)
		tk.Update(t, f, "a", tk.One)
		tk.WantCompact(t, f.Path, "::1 x\n"+strings.Repeat("#\n", 14)+tk.BlockA)

		waiting, cancel := context.WithCancel(ctx)
		attempts = 0
		f.Adopt = &hostsfile.Adopt{Name: func(netip.Addr, string) bool {
			attempts++
			if attempts == 2 { // canceling the first attempt would stop it before it met the interference
				cancel()
			}
			tk.Must(t, tk.Append(f.Path, "#\n"))
			return false
		}}
		_, err := f.Update(waiting, "a", tk.Two)
		tk.WantError(t, err, hostsfile.ErrInterference)
		tk.WantError(t, err, context.Canceled)

		_, err = f.Update(within(t, time.Second), "a", tk.Two)
		tk.WantError(t, err, hostsfile.ErrInterference)
		tk.WantError(t, err, context.DeadlineExceeded)
	})
}

// A crash can leave a file that ends in a hole, which reads as NULs.
func TestEditFillsAHole(t *testing.T) {
	f := tk.File(t, "", true)
	tk.Must(t, os.Truncate(f.Path, 200))
	_, err := f.Edit(ctx, func([]byte) ([]byte, error) { return []byte(tk.Base), nil })
	tk.Must(t, err)
	tk.Want(t, f.Path, tk.Base)
}
