package apitest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"runtime/pprof"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hostsfile/hostsfile"
	tk "github.com/hostsfile/hostsfile/internal/testkit"
)

// holder holds the lock until it is resumed, and then appends a block.
var holder = tk.NewRole("holder", func(f hostsfile.File) error {
	_, err := f.Edit(ctx, func(data []byte) ([]byte, error) {
		tk.Pause("locked")
		return append(data, tk.BlockB...), nil
	})
	return err
})

func hold(t *testing.T, f hostsfile.File) *tk.Child {
	child := holder.Start(t, f, nil)
	child.Line(t)
	return child
}

func within(t *testing.T, d time.Duration) context.Context {
	ctx, cancel := context.WithTimeout(ctx, d)
	t.Cleanup(cancel)
	return ctx
}

// eventually waits for what another goroutine is about to bring about.
func eventually(t *testing.T, what string, happened func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !happened(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("still waiting until " + what)
		}
	}
}

func TestWaiterGoesOn(t *testing.T) {
	for name, c := range map[string]struct {
		release func(*tk.Child)
		want    string
	}{
		"holder commits":   {(*tk.Child).Resume, tk.Base + tk.BlockB + tk.BlockA},
		"holder is killed": {func(c *tk.Child) { c.Process.Kill() }, tk.Base + tk.BlockA},
	} {
		t.Run(name, func(t *testing.T) {
			tk.BothModes(t, func(t *testing.T, inPlace bool) {
				f := tk.File(t, tk.Base, inPlace)
				child := hold(t, f)
				defer time.AfterFunc(50*time.Millisecond, func() { c.release(child) }).Stop()
				tk.Update(t, f, "a", tk.One)
				tk.WantCompact(t, f.Path, c.want)
			})
		})
	}
}

func TestLockTimeout(t *testing.T) {
	f := tk.File(t, tk.Base, false)
	child := hold(t, f)
	tk.Want(t, f.Path, tk.Base) // the lock does not keep a resolver out

	_, err := f.Update(within(t, 20*time.Millisecond), "a", tk.One)
	tk.WantError(t, err, hostsfile.ErrLockTimeout, f.Path)
	tk.WantError(t, err, context.DeadlineExceeded)
	if tk.Linux {
		tk.WantError(t, err, nil, fmt.Sprint("held by process ", child.Process.Pid, " "))
	}
	_, err = f.Read(within(t, 20*time.Millisecond))
	tk.WantError(t, err, hostsfile.ErrLockTimeout)
	tk.Want(t, f.Path, tk.Base)
}

func TestEndedContext(t *testing.T) {
	f := tk.File(t, tk.Base, false)
	cancelled, cancel := context.WithCancel(ctx)
	cancel()
	tk.Untouched(t, f.Path, func() {
		for range 20 {
			_, err := f.Update(cancelled, "a", tk.One)
			tk.WantError(t, err, context.Canceled)
			tk.Same(t, errors.Is(err, hostsfile.ErrLockTimeout), false)
			past := within(t, -1)
			_, updateErr := f.Update(past, "a", tk.One)
			_, deleteErr := f.Delete(past, "a", "x")
			_, funcErr := f.UpdateFunc(past, "a", nil)
			_, textErr := f.UpdateText(past, "a", nil)
			_, editErr := f.Edit(past, nil)
			_, readErr := f.Read(past)
			for _, err := range []error{updateErr, deleteErr, funcErr, textErr, editErr, readErr} {
				tk.WantError(t, err, hostsfile.ErrLockTimeout)
			}
		}
	})
}

func TestCallbackCannotTakeTheLockAgain(t *testing.T) {
	f := tk.File(t, tk.Base, false)
	_, err := f.Edit(ctx, func([]byte) ([]byte, error) { return f.Read(within(t, 10*time.Millisecond)) })
	tk.WantError(t, err, hostsfile.ErrLockTimeout)
}

// descriptors returns the number of open file descriptors, or 0 on Windows.
func descriptors() int {
	if runtime.GOOS == "windows" { // Wine would list its server's
		return 0
	}
	open, _ := os.ReadDir("/dev/fd")
	return len(open)
}

// Goroutines wait in the queue by path before they open anything, so the number
// of descriptors does not grow with the number of goroutines.
func TestWaitersCostNoDescriptors(t *testing.T) {
	const limit = 20 // enough for the one update that has its turn
	goroutines := tk.Size(100, 500)
	f, ctx := tk.File(t, tk.Base, false), within(t, 5*time.Minute)
	before := descriptors()
	var started sync.WaitGroup
	started.Add(goroutines)
	extra := make(chan int)
	for range goroutines {
		go func() {
			started.Done()
			n := 0
			_, err := f.Edit(ctx, func(data []byte) ([]byte, error) {
				started.Wait()
				n = descriptors() - before
				return append(data, '\n'), nil
			})
			if err != nil {
				t.Error(err)
			}
			extra <- n
		}()
	}
	peak := 0
	for range goroutines {
		peak = max(peak, <-extra)
	}
	if peak > limit {
		t.Errorf("%d goroutines used %d descriptors, want at most %d", goroutines, peak, limit)
	}
}

func TestWaitersCostNoThreads(t *testing.T) {
	threads := pprof.Lookup("threadcreate").Count
	f := tk.File(t, tk.Base, false)
	child := hold(t, f)
	goroutinesBefore, threadsBefore, descriptorsBefore := runtime.NumGoroutine(), threads(), descriptors()

	for range 3 {
		waiting, cancel := context.WithCancel(ctx)
		errs := make(chan error)
		for range 1000 {
			go func() { _, err := f.Update(waiting, "a", tk.One); errs <- err }()
		}
		time.Sleep(20 * time.Millisecond)
		cancel()
		for range 1000 {
			tk.WantError(t, <-errs, context.Canceled)
		}
	}
	for range 100 { // each of these gets as far as the system's lock
		_, err := f.Update(within(t, time.Millisecond), "a", tk.One)
		tk.WantError(t, err, hostsfile.ErrLockTimeout)
	}
	if n, d := threads()-threadsBefore, descriptors()-descriptorsBefore; n > runtime.GOMAXPROCS(0)+10 || d > 2 {
		t.Errorf("%d more threads, %d more descriptors", n, d)
	}

	_, err := child.Finish()
	tk.Must(t, err)
	eventually(t, "no goroutine is left", func() bool { return runtime.NumGoroutine() < goroutinesBefore }) // less the child's
	tk.Want(t, f.Path, tk.Base+tk.BlockB)
	tk.Update(t, f, "a", tk.One)
}

// A rename gives the file a new inode, so only a queue by path keeps the order.
func TestGoroutinesTakeTurns(t *testing.T) {
	const goroutines, rounds = 16, 4
	f := tk.File(t, tk.Base, false)
	child := hold(t, f)
	var turns [goroutines]atomic.Int32
	var total atomic.Int32
	errs := make(chan error)
	for g := range goroutines {
		go func() {
			var err error
			for err == nil && total.Load() < goroutines*rounds {
				_, err = f.Edit(ctx, func(data []byte) ([]byte, error) {
					if total.Add(1) <= goroutines*rounds {
						turns[g].Add(1)
					}
					return append(data, '\n'), nil
				})
			}
			errs <- err
		}()
	}
	time.Sleep(100 * time.Millisecond) // until all wait
	child.Resume()
	for range goroutines {
		tk.Must(t, <-errs)
	}
	for g := range turns {
		if n := turns[g].Load(); n < rounds-1 || n > rounds+1 {
			t.Errorf("a goroutine got %d turns, where %d is fair", n, rounds)
		}
	}
}

func TestDeadlineLimitsOnlyWaiting(t *testing.T) {
	tk.BothModes(t, func(t *testing.T, inPlace bool) {
		for range 10 {
			f := tk.File(t, tk.Base, inPlace)
			ctx := within(t, 20*time.Millisecond)
			started := false
			_, err := f.Import(ctx, "a", func(yield func(hostsfile.Entry, error) bool) {
				started = true
				<-ctx.Done()
				yield(tk.One[0], nil)
			}, true)
			if started { // on a busy machine, the deadline can pass before the call begins
				tk.Must(t, err)
				tk.WantCompact(t, f.Path, tk.Base+tk.BlockA)
			}
		}
	})
}

func TestImportStopsEarly(t *testing.T) {
	f := tk.File(t, tk.Base, false)
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	read := 0
	entries := func(yield func(hostsfile.Entry, error) bool) {
		for read = 1; read < 1000 && yield(tk.One[0], nil); read++ {
			cancel()
		}
	}
	for _, c := range []struct {
		owner    string
		want     error
		wantRead int
	}{{"", hostsfile.ErrInvalid, 0}, {"a", context.Canceled, 2}, {"a", context.Canceled, 0}} {
		read = 0
		_, err := f.Import(ctx, c.owner, entries, true)
		tk.WantError(t, err, c.want)
		tk.Same(t, read, c.wantRead)
	}
}
