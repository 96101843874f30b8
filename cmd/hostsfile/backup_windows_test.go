package main

import (
	"os"
	"strings"
	"testing"
	"time"

	tk "github.com/hostsfile/hostsfile/internal/testkit"
)

// openBackup returns an earlier backup that is open. Like many readers, os.Open
// does not let other programs replace the file.
func openBackup(t *testing.T) *os.File {
	reader, err := os.Open(tk.Scratch(t, "earlier"))
	tk.Must(t, err)
	t.Cleanup(func() { reader.Close() })
	return reader
}

func TestBackupWaitsForAReader(t *testing.T) {
	path, reader := tk.Scratch(t, tk.Base), openBackup(t)
	time.AfterFunc(300*time.Millisecond, func() { reader.Close() })
	if code, _, stderr := invoke(path, "add|a|x=::1|-backup|"+reader.Name(), nil); code != 0 {
		t.Fatalf("exit %d, with %q", code, stderr)
	}
	tk.Want(t, reader.Name(), tk.Base)
	tk.WantAlone(t, reader.Name())
}

func TestBackupGivesUpOnAReaderThatStays(t *testing.T) {
	path, reader := tk.Scratch(t, tk.Base), openBackup(t)
	if code, _, stderr := invoke(path, "add|a|x=::1|-backup|"+reader.Name(), nil); code != 1 || !strings.Contains(stderr, "backup ") {
		t.Errorf("exit %d, with %q", code, stderr)
	}
	tk.Want(t, path, tk.Base)
	tk.Want(t, reader.Name(), "earlier")
}
