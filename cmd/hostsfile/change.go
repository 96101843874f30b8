package main

import (
	"bytes"
	"context"
	"fmt"

	"github.com/hostsfile/hostsfile"
	"github.com/hostsfile/hostsfile/internal/entry"
	"github.com/hostsfile/hostsfile/internal/format"
	"github.com/hostsfile/hostsfile/internal/retry"
)

// This file has the commands that change one owner's block. The entries of set and
// add can have comments, so those two pass text to the library.

func (c *call) set(args []string) error {
	var in input
	if err := c.readInput(&in, "set", args); err != nil {
		return err
	}
	var disabled bool
	result, err := c.updateText(args[0], retry.Repeatable, func(text []byte) []byte {
		disabled = false
		if bytes.Contains(text, []byte(entry.OffMark)) { // most blocks need no parsing
			for _, off := range entry.All(text) {
				disabled = disabled || off
			}
		}
		if format.SameBody(text, in.text, false) {
			return text // different spacing does not count as a change
		}
		return in.text
	})
	if err != nil {
		return err
	}
	if disabled {
		c.warnf("the block of %q had disabled entries; set replaces them, and all the new entries are enabled", args[0])
	}
	c.reportBlock(args[0], result)
	return nil
}

func (c *call) add(args []string) error {
	in := input{forAdd: true}
	if err := c.readInput(&in, "add", args); err != nil {
		return err
	}
	result, err := c.updateText(args[0], retry.UntilDeadline, func(text []byte) []byte {
		return entry.Add(text, "\n", in.text)
	})
	if err != nil {
		return err
	}
	c.reportBlock(args[0], result)
	return nil
}

func (c *call) remove(args []string) error {
	result, err := c.commit(func(ctx context.Context, file hostsfile.File) (hostsfile.Result, error) {
		return file.Update(ctx, args[0], nil)
	})
	if err != nil {
		return err
	}
	if !result.Changed {
		c.noteNoBlock("delete", args[0], result.After)
	}
	c.report(result, nil)
	return nil
}

func (c *call) delete(args []string) error {
	if args[0] == "" {
		return fmt.Errorf(`owner "" is empty; to delete from lines outside every block, run: %s`, c.suggestDeleteOutside(args[1:]))
	}
	if err := checkOwnerNotForgotten(args[0]); err != nil {
		return err
	}
	return c.changeNames("delete", args, hostsfile.File.Delete)
}

func (c *call) disable(args []string) error {
	return c.changeNames("disable", args, hostsfile.File.Disable)
}

func (c *call) enable(args []string) error {
	return c.changeNames("enable", args, hostsfile.File.Enable)
}

// A namesMethod is File.Delete, File.Disable or File.Enable.
type namesMethod func(file hostsfile.File, ctx context.Context, owner string, names ...string) (hostsfile.Result, error)

// changeNames runs a command whose arguments are OWNER NAME...
func (c *call) changeNames(command string, args []string, method namesMethod) error {
	owner := args[0]
	if err := checkEntryIsQuoted(args[1:]); err != nil {
		return err
	}
	names, err := c.readNames(args[1:])
	if err != nil {
		return err
	}
	selection, err := entry.Select(names)
	if err != nil {
		return err
	}
	c.file.Adopt.GivenNames = c.adopt
	result, err := c.commit(func(ctx context.Context, file hostsfile.File) (hostsfile.Result, error) {
		return method(file, ctx, owner, names...)
	})
	if err != nil {
		return err
	}

	// Selecting again means that a long list is not held twice during or after the update.
	selection, _ = entry.Select(names)
	c.noteMissing(command, owner, selection, result)
	if c.adopt {
		c.warnOfUnadopted(owner, selection, result.After)
	}
	c.reportBlock(owner, result)
	return nil
}
