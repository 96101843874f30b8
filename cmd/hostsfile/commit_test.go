package main

import (
	"context"
	"testing"
	"time"

	"github.com/hostsfile/hostsfile"
	tk "github.com/hostsfile/hostsfile/internal/testkit"
)

// updateText commits what edit returns as the text of the block "a".
func (c *call) updateText(edit func() []byte) error {
	_, err := c.commit(func(ctx context.Context, file hostsfile.File) (hostsfile.Result, error) {
		return file.UpdateText(ctx, "a", func([]byte) ([]byte, error) { return edit(), nil })
	})
	return err
}

// The timeout limits waiting, so slow planning must not use it up.
func TestSlowUpdateWithBackupRunsOnce(t *testing.T) {
	tk.BothModes(t, func(t *testing.T, inPlace bool) {
		c := &call{file: tk.File(t, tk.Base, inPlace), timeout: 300 * time.Millisecond}
		c.backup = backup{source: c.file.Path, path: tk.Scratch(t, "earlier")}
		runs := 0
		err := c.updateText(func() []byte {
			runs++
			time.Sleep(c.timeout)
			return []byte("::1 x\n")
		})
		tk.Must(t, err)
		tk.Same(t, runs, 1)
		tk.Want(t, c.backup.path, tk.Base)
	})
}

// The backup must not read the file again, which another program may have replaced.
func TestBackupHasTheContentThatTheLibraryGives(t *testing.T) {
	c := &call{file: tk.File(t, "later", true), timeout: time.Minute}
	c.backup = backup{source: c.file.Path, path: tk.Scratch(t, "earlier")}
	_, err := c.commit(func(_ context.Context, file hostsfile.File) (hostsfile.Result, error) {
		return hostsfile.Result{Changed: true}, file.BeforeWrite([]byte(tk.Base))
	})
	tk.Must(t, err)
	tk.Want(t, c.backup.path, tk.Base)
}
