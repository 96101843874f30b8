package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/hostsfile/hostsfile"
)

// This file has the commands that change one owner's block.

func (c *call) set(args []string) error { return c.writeEntries(args[0], args[1:], true) }
func (c *call) add(args []string) error { return c.writeEntries(args[0], args[1:], false) }

// writeEntries adds the entries in args to owner's block or, if replace is set, replaces it.
func (c *call) writeEntries(owner string, args []string, replace bool) error {
	if err := checkOwnerNotForgotten(owner); err != nil {
		return err
	}
	entries, err := c.readEntries(args)
	if err != nil {
		return err
	}
	result, err := c.commit(func(ctx context.Context, file hostsfile.File) (hostsfile.Result, error) {
		return file.Import(ctx, owner, entries, replace)
	})
	if err != nil {
		return err
	}
	c.report(result, ownersProblems(owner, result.After))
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
		c.noteAbsent("%q has no block in %s", args[0], c.file.Path)
	}
	c.report(result, noProblems)
	return nil
}

func (c *call) delete(args []string) error {
	if err := checkOwnerNotForgotten(args[0]); err != nil {
		return err
	}
	return c.changeNames(args[0], args[1:], hostsfile.File.Delete)
}

func (c *call) disable(args []string) error {
	return c.changeNames(args[0], args[1:], hostsfile.File.Disable)
}

func (c *call) enable(args []string) error {
	return c.changeNames(args[0], args[1:], hostsfile.File.Enable)
}

// A namesMethod is File.Delete, File.Disable or File.Enable.
type namesMethod func(file hostsfile.File, ctx context.Context, owner string, names ...string) (hostsfile.Result, error)

// changeNames calls method for the names in args.
func (c *call) changeNames(owner string, args []string, method namesMethod) error {
	names, err := c.readNames(args)
	if err != nil {
		return err
	}
	result, err := c.commit(func(ctx context.Context, file hostsfile.File) (hostsfile.Result, error) {
		return method(file, ctx, owner, names...)
	})
	if err != nil {
		return err
	}
	c.noteMissing(owner, names, result)
	c.report(result, ownersProblems(owner, result.After))
	return nil
}

// checkOwnerNotForgotten returns an error if arg looks like an entry, valid or not, because
// that means that the owner was forgotten.
func checkOwnerNotForgotten(arg string) error {
	first, _, more := strings.Cut(arg, " ")
	startsWithAddr := more && isAddr(first)
	if _, err := hostsfile.ParseEntries(arg); err == nil || startsWithAddr {
		return usageError(fmt.Sprintf("%q is an entry, but the owner has to come first", arg))
	}
	return nil
}
