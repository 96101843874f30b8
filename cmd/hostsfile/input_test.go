package main

import (
	"errors"
	"io"
	"runtime"
	"testing"

	"github.com/hostsfile/hostsfile"
	tk "github.com/hostsfile/hostsfile/internal/testkit"
)

// An unwritten reader claims to fill every buffer, which is quick.
type unwritten struct{}

func (unwritten) Read(p []byte) (int, error) { return len(p), nil }

func TestInputLimit(t *testing.T) {
	tk.Slow(t)
	for size, want := range map[int64]error{maxInput: nil, maxInput + 1: hostsfile.ErrTooLarge} {
		runtime.GC() // frees the previous input
		if _, err := readAll(io.LimitReader(unwritten{}, size)); !errors.Is(err, want) {
			t.Errorf("%d bytes: got %v, want %v", size, err, want)
		}
	}
}
