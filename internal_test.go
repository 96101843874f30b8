package hostsfile

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestDefaultTimeout(t *testing.T) {
	start := time.Now()
	ctx, cancel := withDeadline(context.Background())
	defer cancel()
	if got, _ := ctx.Deadline(); got.Before(start.Add(30*time.Second)) || got.After(time.Now().Add(30*time.Second)) {
		t.Errorf("with no deadline, the wait ends at %v", got)
	}

	want := start.Add(time.Hour)
	ctx, cancel = context.WithDeadline(context.Background(), want)
	defer cancel()
	ctx, cancel = withDeadline(ctx)
	defer cancel()
	if got, _ := ctx.Deadline(); !got.Equal(want) {
		t.Errorf("a later deadline became %v", got)
	}
}

// A callback may pass on an error about this very file, or from this very package.
func TestCallbackErrorIsNotTakenForOurs(t *testing.T) {
	ctx, f := context.Background(), File{Path: filepath.Join(t.TempDir(), "hosts")}
	for _, failure := range []error{&fs.PathError{Op: "check", Path: f.Path, Err: fs.ErrInvalid}, errOverrun} {
		if result, err := f.Edit(ctx, func([]byte) ([]byte, error) { return nil, failure }); !errors.Is(err, failure) || result.Changed {
			t.Errorf("Edit: %+v, %v", result, err)
		}
		if result, err := f.UpdateFunc(ctx, "a", func([]Entry) ([]Entry, error) { return nil, failure }); !errors.Is(err, failure) || result.Changed {
			t.Errorf("UpdateFunc: %+v, %v", result, err)
		}
	}
}

// These are the moments between two steps, which no callback can reach.
func TestStepsYieldToWritersWithNoLock(t *testing.T) {
	for name, c := range map[string]struct {
		step step
		want error
	}{
		"append after theirs":     {step{off: 5, new: []byte("new\n")}, errMoved},
		"truncate before theirs":  {step{off: 0, old: []byte("ours\n")}, nil},
		"overwrite what has gone": {step{off: 5, old: []byte("was"), new: []byte("new")}, errMoved},
	} {
		const content = "ours\ntheirs\n"
		path := filepath.Join(t.TempDir(), "hosts")
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
		l, err := lock(context.Background(), path, false)
		if err != nil {
			t.Fatal(err)
		}
		err = l.patch([]step{c.step})
		l.unlock()
		if got, _ := os.ReadFile(path); !errors.Is(err, c.want) || string(got) != content {
			t.Errorf("%s: %v, and the file holds %q", name, err, got)
		}
	}
}
