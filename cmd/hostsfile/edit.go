package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/hostsfile/hostsfile"
)

func (c *call) edit(program []string) error {
	if len(program) == 0 {
		return c.editInteractively()
	}
	if len(program) > c.afterDashes { // in "edit myapp", myapp is probably an owner
		return usageError(`edit takes no owner; to filter the file through a program, put "--" before it: hostsfile edit -- PROGRAM ARG...`)
	}
	return c.editFile(func(data []byte) ([]byte, error) { return c.filter(program, data) })
}

// editFile replaces the whole file with what edit returns for it, and reports the result.
// edit runs under the lock, and may run more than once.
func (c *call) editFile(edit func(data []byte) ([]byte, error)) error {
	var editErr error // returned without the "callback" prefix that the library adds
	result, err := c.change(newProblems, func(ctx context.Context, file hostsfile.File) (hostsfile.Result, error) {
		return file.Edit(ctx, func(data []byte) ([]byte, error) {
			data, editErr = edit(data)
			return data, editErr
		})
	})
	if err := hostsfile.Scan(result.After, nil, nil); err != nil {
		c.warnf("warning: %s: %v", c.file.Path, err)
	}
	return cmp.Or(editErr, err)
}

// editInteractively lets a person edit a private copy of the file, without holding
// the lock. If the edits are not written to the hosts file, the copy is kept.
func (c *call) editInteractively() error {
	editor := cmp.Or(os.Getenv("VISUAL"), os.Getenv("EDITOR"))
	stdin, isFile := c.stdin.(*os.File)
	hasTerminal := isFile && isTerminal(stdin)
	if editor == "" && !hasTerminal {
		return usageError("edit needs a terminal, $VISUAL or $EDITOR; in a script, use: hostsfile edit -- PROGRAM ARG...")
	}
	original, err := c.readToEdit()
	if err != nil {
		return err
	}
	if !c.file.DryRun { // fail before the person has typed anything
		if err := checkWritable(c.file.Path); err != nil {
			return err
		}
	}
	dir, err := os.MkdirTemp("", "hostsfile-edit-") // also keeps the editor's swap files private
	path := filepath.Join(dir, "hosts")
	if err == nil {
		defer func() {
			if len(c.drafts) == 0 {
				os.RemoveAll(dir)
			}
		}()
		err = os.WriteFile(path, original, 0o600)
	}
	if err != nil {
		return fmt.Errorf("cannot make a copy to edit: %v", err) // not %w: see permissionHint
	}

	editorErr := c.runEditor(editorCommand(editor, path))
	others := savedBeside(path, original, editorErr != nil)
	c.drafts = others
	edited, err := readFile(path)
	unchanged := err == nil && bytes.Equal(edited, original)
	if !unchanged && !errors.Is(err, fs.ErrNotExist) {
		c.drafts = append(c.drafts, path)
	}
	if errors.Is(err, hostsfile.ErrTooLarge) {
		err = fmt.Errorf("the edited copy is %w", err)
	}
	if err := cmp.Or(editorErr, err); err != nil {
		return fmt.Errorf("editor: %v; nothing was written", err)
	}
	if len(others) > 0 {
		c.warnf("warning: the editor saved under another name, and only changes to %s are used", path)
	} else if unchanged {
		c.warnf("the editor did not change the copy; if it is still open, make it wait, as in VISUAL=\"code -w\"")
	}

	err = c.editFile(func(current []byte) ([]byte, error) {
		switch {
		case unchanged || bytes.Equal(current, edited):
			return current, nil
		case len(bytes.TrimSpace(edited)) == 0:
			return nil, errors.New("the edited copy is empty; nothing was written")
		case !bytes.Equal(current, original):
			return nil, fmt.Errorf("%s changed while you were editing it; nothing was written", c.file.Path)
		}
		return edited, nil
	})
	if err == nil && !c.file.DryRun {
		c.drafts = others
	}
	return err
}

// readToEdit returns the content that a callback of Edit receives. Unlike the
// result of Read, that has localhost if the system's file is missing or empty.
func (c *call) readToEdit() (content []byte, err error) {
	ctx, cancel := c.lockContext()
	defer cancel()
	file := c.file
	file.DryRun = true
	_, err = file.Edit(ctx, func(data []byte) ([]byte, error) {
		content = data
		return nil, nil
	})
	if errors.Is(err, hostsfile.ErrDetached) { // the update reports that
		return content, nil
	}
	return content, err
}

// savedBeside returns the other files in path's directory that may hold a person's work,
// such as the hosts.txt that Notepad saves. It leaves out backups that end in "~", and
// copies of the original. Hidden files count only if the editor failed, because an
// editor such as Vim leaves unsaved work in one when it is stopped.
func savedBeside(path string, original []byte, editorFailed bool) (paths []string) {
	dir, name := filepath.Split(path)
	files, _ := os.ReadDir(dir) // if this fails, so does reading the copy
	for _, f := range files {
		isClutter := strings.HasPrefix(f.Name(), ".") && !editorFailed
		if f.Name() == name || strings.HasSuffix(f.Name(), "~") || isClutter {
			continue
		}
		data, err := readFile(dir + f.Name())
		if err != nil || !bytes.Equal(data, original) {
			paths = append(paths, dir+f.Name())
		}
	}
	return paths
}

func (c *call) runEditor(cmd *exec.Cmd) error {
	cmd.Stdin, cmd.Stdout, cmd.Stderr = c.stdin, c.stderr, c.stderr // keeps the editor's output out of a pipe
	if isTerminal(os.Stdout) {
		cmd.Stdout = os.Stdout
	}
	// Ctrl-C is meant for the editor, but the terminal sends it to this process too.
	// SIGTERM is passed on, so that this process lives to say where the copy is.
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt)
	defer signal.Stop(interrupts)
	terminated, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	if err := cmd.Start(); err != nil {
		return err
	}
	stopForwarding := context.AfterFunc(terminated, func() { cmd.Process.Signal(syscall.SIGTERM) })
	defer stopForwarding()
	err := cmd.Wait()
	return cmp.Or(err, terminated.Err())
}

// noteDrafts says where the edited copies are, if any have been kept.
func (c *call) noteDrafts() {
	for _, path := range c.drafts {
		c.warnf("your edited copy is kept in %s", path)
	}
}
