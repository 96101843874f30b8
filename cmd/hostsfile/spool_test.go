package main

import (
	"errors"
	"io"
	"runtime"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/hostsfile/hostsfile"
	tk "github.com/hostsfile/hostsfile/internal/testkit"
)

func TestSpoolReturnsWhatItRead(t *testing.T) {
	for _, size := range []int{0, 1, chunkSize - 1, chunkSize, chunkSize + 1, 2*chunkSize + 3} {
		text := strings.Repeat("0123456789\n", size/11+1)[:size]
		s, err := readSpool(iotest.HalfReader(strings.NewReader(text)))
		tk.Must(t, err)
		got, err := io.ReadAll(&s)
		if err != nil || string(got) != text {
			t.Errorf("%d bytes: got %d, with %v", size, len(got), err)
		}
	}
}

// An unwritten reader claims to fill every buffer, which is quick.
type unwritten struct{}

func (unwritten) Read(p []byte) (int, error) { return len(p), nil }

func TestSpoolLimit(t *testing.T) {
	tk.Slow(t)
	for size, want := range map[int64]error{maxInput: nil, maxInput + 1: hostsfile.ErrTooLarge} {
		runtime.GC() // frees the previous spool
		if _, err := readSpool(io.LimitReader(unwritten{}, size)); !errors.Is(err, want) {
			t.Errorf("%d bytes: got %v, want %v", size, err, want)
		}
	}
}
