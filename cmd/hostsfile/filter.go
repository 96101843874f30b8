package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"syscall"
	"time"

	"github.com/hostsfile/hostsfile"
)

// filterGrace is how long a filter has to clean up after SIGTERM before it is
// killed. It also limits the wait for a child that the filter leaves behind,
// which could otherwise keep the file locked by not reading its input.
const filterGrace = time.Second

// filter returns the new content that program prints for data, the locked file's content.
func (c *call) filter(program []string, data []byte) ([]byte, error) {
	out, err := pipeThrough(c.ctx, program, data, c.stderr)
	if err == nil && isOtherText(out) && !isOtherText(data) { // as from "sed --help"
		first, _ := cutFirst(out)
		err = fmt.Errorf("its output has no entries, and starts with %.80q", first)
	}
	if err == nil {
		return out, nil
	}
	outcome := "nothing was written"
	if now, err := readFile(c.file.Path); err == nil && !bytes.Equal(now, data) {
		outcome = c.file.Path + " changed while it ran, although hostsfile wrote nothing; a filter reads standard input and prints the new content, so it needs no file name, and no flag such as sed's -i"
	}
	return nil, fmt.Errorf("filter %q: %v; %s", program[0], err, outcome) // not %w: see permissionHint
}

// pipeThrough returns what a program prints when it is given data. If ctx is
// canceled, pipeThrough stops the program and returns an error.
func pipeThrough(ctx context.Context, program []string, data []byte, stderr io.Writer) ([]byte, error) {
	cmd := exec.CommandContext(ctx, program[0], program[1:]...)
	cmd.Stdin, cmd.Stderr = bytes.NewReader(data), stderr
	cmd.WaitDelay = filterGrace
	stdout, err := cmd.StdoutPipe()
	cmd.Cancel = func() error {
		defer stdout.Close() // the program's children may keep the pipe open
		if cmd.Process.Signal(syscall.SIGTERM) == nil {
			return nil
		}
		return cmd.Process.Kill() // Windows cannot send SIGTERM
	}
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, err
	}

	out, err := readAll(stdout)
	if errors.Is(err, hostsfile.ErrTooLarge) {
		err = fmt.Errorf("its output is %w", err)
	}
	if err != nil && ctx.Err() == nil {
		stdout.Close() // ends any children of the program that write to the pipe
		cmd.Process.Kill()
		cmd.Wait()
		return nil, err
	}
	err = cmd.Wait()
	err = cmp.Or(ctx.Err(), err)
	if err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return nil, err
	}
	if len(bytes.TrimSpace(out)) == 0 {
		return nil, errors.New("it printed nothing, or only white space")
	}
	return out, nil
}

// isOtherText reports whether data has no entries, but has faulty lines outside every block.
// It does not judge a file in an encoding that cannot be split into lines.
func isOtherText(data []byte) (found bool) {
	if hasEntry(data) {
		return false
	}
	hostsfile.Scan(data, nil, func(p hostsfile.Problem) { found = found || p.Line > 0 && p.Owner == "" })
	return found
}
