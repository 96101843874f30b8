package main

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"slices"

	"github.com/hostsfile/hostsfile"
)

// The commands that change the file. None calls again on ErrInterference: the
// library has by then started over as often as is safe.

func (c *call) set(args []string) error {
	in, err := c.entries(args, false)
	if err != nil {
		return err
	}
	result, err := c.replaceBlock(args[0], in.entries)
	if err != nil {
		return err
	}
	c.warnOfWrap(in.entries)
	c.report(result, c.ownersProblems(args[0]))
	return nil
}

func (c *call) add(args []string) error {
	in, err := c.entries(args, true)
	if err != nil {
		return err
	}
	result, err := c.editBlock(args[0], func(text []byte) []byte { return addEntries(text, in) })
	if err != nil {
		return err
	}
	c.warnOfWrap(in.entries)
	c.report(result, c.ownersProblems(args[0]))
	return nil
}

func (c *call) delete(args []string) error {
	owner, names := args[0], args[1:]
	if err := checkOwner(owner); err != nil {
		return err
	}
	c.adoptNames(names)
	var missing []string
	var empty bool
	result, err := c.editBlock(owner, func(text []byte) []byte {
		empty = len(text) == 0
		text, missing = deleteNames(text, names)
		return text
	})
	if err != nil {
		return err
	}
	if empty && !result.Changed {
		c.noteNoBlock(owner, result.After)
	} else {
		for _, name := range missing {
			c.warn(fmt.Sprintf("%q is not in the block of %q", name, owner))
		}
	}
	c.report(result, c.ownersProblems(owner))
	return nil
}

func (c *call) disable(args []string) error { return c.switchBlock(args[0], true) }

func (c *call) enable(args []string) error { return c.switchBlock(args[0], false) }

func (c *call) switchBlock(owner string, off bool) error {
	var empty bool
	result, err := c.editBlock(owner, func(text []byte) []byte {
		empty = len(text) == 0
		return switchEntries(text, off)
	})
	if err != nil {
		return err
	}
	if empty && !result.Changed {
		c.noteNoBlock(owner, result.After)
	}
	c.report(result, c.ownersProblems(owner))
	return nil
}

func (c *call) remove(args []string) error {
	result, err := c.replaceBlock(args[0], nil)
	if err != nil {
		return err
	}
	if !result.Changed {
		c.noteNoBlock(args[0], result.After)
	}
	c.report(result, nil)
	return nil
}

func (c *call) edit(program []string) error {
	var failure error // reported as it is, since the library would blame a "callback"
	result, err := c.commit(c.file, func(ctx context.Context, file hostsfile.File) (hostsfile.Result, error) {
		return file.Edit(ctx, func(data []byte) (out []byte, _ error) {
			if out, failure = filter(c.ctx, program, data, c.stderr); failure == nil && !file.DryRun && !bytes.Equal(data, out) {
				failure = c.backup.save()
			}
			return out, failure
		})
	})
	if err != nil {
		return cmp.Or(failure, err)
	}
	c.report(result, c.newProblems(result.Before))
	return nil
}

// adoptNames makes the update take names from outside every block, if -adopt is set.
func (c *call) adoptNames(names []string) {
	if c.adopt {
		keys := keySet(names)
		c.file.Adopt.Name = func(_ netip.Addr, name string) bool { return keys[nameKey(name)] }
	}
}

// An update is one call of the library that changes file.
type update func(ctx context.Context, file hostsfile.File) (hostsfile.Result, error)

func (c *call) replaceBlock(owner string, entries []hostsfile.Entry) (hostsfile.Result, error) {
	plain := func(ctx context.Context, file hostsfile.File) (hostsfile.Result, error) {
		return file.Update(ctx, owner, entries)
	}
	return c.updateBlock(owner, plain, func([]byte) (text []byte) {
		for _, e := range entries {
			text = appendEntry(text, entryHead(e), e.Names, "")
		}
		return text
	})
}

func (c *call) editBlock(owner string, edit func(text []byte) []byte) (hostsfile.Result, error) {
	return c.updateBlock(owner, func(ctx context.Context, file hostsfile.File) (hostsfile.Result, error) {
		return file.UpdateText(ctx, owner, func(text []byte) ([]byte, error) { return edit(text), nil })
	}, edit)
}

// updateBlock makes the change that plain and edit both describe. A backup takes
// the two: only a dry run tells whether the file will change, and only a
// callback runs under the lock, where no other update can come between.
func (c *call) updateBlock(owner string, plain update, edit func(text []byte) []byte) (hostsfile.Result, error) {
	if c.backup.path == "" || c.file.DryRun {
		return c.commit(c.file, plain)
	}
	trial := c.file
	trial.DryRun = true
	if result, err := c.commit(trial, plain); err != nil || !result.Changed {
		return result, err
	}
	var failure error // as in edit
	result, err := c.commit(c.file, func(ctx context.Context, file hostsfile.File) (hostsfile.Result, error) {
		return file.UpdateText(ctx, owner, func(text []byte) ([]byte, error) {
			failure = c.backup.save()
			return edit(text), failure
		})
	})
	return result, cmp.Or(failure, err)
}

// commit runs an update, and keeps its backup if the old content is gone, as it
// can be even after an error. If SIGINT or SIGTERM arrives, commit cancels the
// update, waits for it to return, settles the backup and then ends the process.
func (c *call) commit(file hostsfile.File, run update) (hostsfile.Result, error) {
	outer := c.ctx
	var release func()
	c.ctx, release = deferSignals()
	defer func() { release(); c.ctx = outer }()

	ctx, cancel := c.lockContext()
	defer cancel()
	result, err := run(ctx, file)
	c.changed = result.Changed && !file.DryRun
	if err := c.backup.finish(c.changed); err != nil {
		c.warn("warning: " + err.Error())
	}
	return result, err
}

// warnOfWrap warns of the first entry that takes more than one line.
func (c *call) warnOfWrap(entries []hostsfile.Entry) {
	fit := func(e hostsfile.Entry) int { return fitting(entryHead(e), e.Names) }
	if i := slices.IndexFunc(entries, func(e hostsfile.Entry) bool { return len(e.Names) > 1 && fit(e) < len(e.Names) }); i >= 0 {
		e := entries[i]
		c.warn(fmt.Sprintf("warning: the names of %v do not fit on one line, so %q starts another and becomes a canonical name, which can change hostname -f",
			e.Addr, e.Names[fit(e)]))
	}
}

// noteNoBlock says that owner has no block, and what to do if a name was meant.
func (c *call) noteNoBlock(owner string, data []byte) {
	note := fmt.Sprintf("%q has no block in %s", owner, c.file.Path)
	if hosts, err := hostsfile.Parse(data); err == nil {
		switch found := hosts.Lookup(owner); {
		case len(found) == 0:
		case found[0].Owner != "":
			note += fmt.Sprintf("; to delete the name, run: hostsfile delete %q %q", found[0].Owner, owner)
		case nameKey(owner) != "localhost": // which is never adopted
			note += fmt.Sprintf("; to delete the name, which is in no block, run: hostsfile delete -adopt any-owner %q", owner)
		}
	}
	c.warn(note)
}
