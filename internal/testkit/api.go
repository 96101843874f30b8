package testkit

import (
	"context"
	"errors"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/hostsfile/hostsfile"
)

// Entries and blocks that many tests use.
var (
	One    = Specs("192.0.2.1 a.test")
	Two    = Specs("192.0.2.2 a.test")
	BlockA = Block("a", One)
	BlockB = Block("b", Specs("192.0.2.2 b.test"))
)

// Specs is hostsfile.ParseEntries for valid input.
func Specs(list ...string) []hostsfile.Entry {
	entries, err := hostsfile.ParseEntries(list...)
	if err != nil {
		panic(err)
	}
	return entries
}

// File returns a new scratch file with content.
func File(t *testing.T, content string, inPlace bool) hostsfile.File {
	return hostsfile.File{Path: Scratch(t, content), InPlace: inPlace}
}

// Missing returns a scratch file that does not exist yet.
func Missing(t *testing.T, inPlace bool) hostsfile.File {
	return hostsfile.File{Path: filepath.Join(Dir(t), "hosts"), InPlace: inPlace}
}

// Update calls f.Update, which must succeed.
func Update(t *testing.T, f hostsfile.File, owner string, entries []hostsfile.Entry) hostsfile.Result {
	t.Helper()
	result, err := f.Update(context.Background(), owner, entries)
	Must(t, err)
	return result
}

// Same ends the test if got differs from want.
func Same[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateComparable(netip.Addr{})); diff != "" {
		t.Fatalf("(-want +got)\n%s", diff)
	}
}

// WantError ends the test unless err matches target, if that is not nil, and contains each of mentions.
func WantError(t *testing.T, err, target error, mentions ...string) {
	t.Helper()
	matches := target == nil || errors.Is(err, target)
	if err == nil || !matches {
		t.Fatalf("got %v, want %v", err, target)
	}
	for _, text := range mentions {
		if !strings.Contains(err.Error(), text) {
			t.Fatalf("%q does not mention %q", err, text)
		}
	}
}

// Untouched checks that do neither writes nor replaces the file.
func Untouched(t *testing.T, path string, do func()) {
	t.Helper()
	Must(t, os.Chtimes(path, time.Time{}, time.Now().Add(-time.Hour)))
	before := Stat(t, path)
	content := Read(t, path)
	do()
	if after := Stat(t, path); !os.SameFile(before, after) || !before.ModTime().Equal(after.ModTime()) {
		t.Fatal("the file was written")
	}
	Want(t, path, content)
	WantAlone(t, path)
}

// CRLF converts line endings from LF to CRLF.
func CRLF(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") }
