package main

import (
	"context"
	"fmt"
	"slices"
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
	if !result.Changed && !c.quiet {
		c.warnf("%q has no block in %s", args[0], c.file.Path)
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
	if !c.quiet {
		c.noteMissing(owner, names, result)
	}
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

// noteMissing says if the update that had result changed nothing, and which of the bare
// names in args the block did not have. It does not check a long list.
func (c *call) noteMissing(owner string, args []string, result hostsfile.Result) {
	if !result.Changed {
		c.warnf("nothing to change in the block of %q", owner)
	}
	adopts := c.file.Adopt.GivenNames || c.file.Adopt.Begin != "" || c.file.Adopt.Tag != ""
	if len(args) == 0 || len(args) > maxWarnings || adopts && result.Changed {
		return
	}
	missing := slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return hostsfile.CheckName(arg) != nil })
	scanEntries(result.Before, func(e entryJSON) {
		for _, name := range e.Names {
			missing = slices.DeleteFunc(missing, func(arg string) bool { return e.Owner == owner && sameName(arg, name) })
		}
	})
	if len(missing) > 0 {
		c.warnf("not in the block of %q: %s", owner, strings.Join(missing, " "))
	}
}

func sameName(a, b string) bool {
	return strings.EqualFold(strings.TrimSuffix(a, "."), strings.TrimSuffix(b, "."))
}
