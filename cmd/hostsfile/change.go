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
	_, err = c.change(ownersProblems(owner), func(ctx context.Context, file hostsfile.File) (hostsfile.Result, error) {
		return file.Import(ctx, owner, entries, replace)
	})
	return err
}

func (c *call) remove(args []string) error {
	result, err := c.change(noProblems, func(ctx context.Context, file hostsfile.File) (hostsfile.Result, error) {
		return file.Update(ctx, args[0], nil)
	})
	if err == nil && !result.Changed && !c.quiet {
		c.warnf("%q has no block in %s", args[0], c.file.Path)
	}
	return err
}

func (c *call) delete(args []string) error {
	if err := checkOwnerNotForgotten(args[0]); err != nil {
		return err
	}
	return c.changeNames(args[0], args[1:], hostsfile.File.Delete, false)
}

func (c *call) disable(args []string) error {
	return c.changeNames(args[0], args[1:], hostsfile.File.Disable, false)
}

func (c *call) enable(args []string) error {
	return c.changeNames(args[0], args[1:], hostsfile.File.Enable, true)
}

// A namesMethod is File.Delete, File.Disable or File.Enable.
type namesMethod func(file hostsfile.File, ctx context.Context, owner string, names ...string) (hostsfile.Result, error)

// changeNames calls method for the names in args. If mustResolve is set and the block
// lacks one of them, the command fails after it has changed the others.
func (c *call) changeNames(owner string, args []string, method namesMethod, mustResolve bool) error {
	names, err := c.readNames(args)
	if err != nil {
		return err
	}
	result, err := c.change(ownersProblems(owner), func(ctx context.Context, file hostsfile.File) (hostsfile.Result, error) {
		return method(file, ctx, owner, names...)
	})
	switch {
	case err != nil:
		return err
	case mustResolve:
		return checkPresent(owner, names, result.After)
	case !c.quiet:
		c.noteMissing(owner, names, result)
	}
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

// noteMissing says if the update that had result changed nothing, and which of
// args the block did not have. It does not check a long list.
func (c *call) noteMissing(owner string, args []string, result hostsfile.Result) {
	if !result.Changed {
		c.warnf("nothing to change in the block of %q", owner)
	}
	if c.file.Adopt.GivenNames && slices.ContainsFunc(args, isAddr) {
		c.warnf("-adopt takes nothing by address alone; to delete from lines outside every block, give their names")
	}
	adopts := c.file.Adopt.GivenNames || c.file.Adopt.Begin != "" || c.file.Adopt.Tag != ""
	if len(args) == 0 || len(args) > maxWarnings || adopts && result.Changed {
		return
	}
	if err := checkPresent(owner, args, result.Before); err != nil && !(result.Changed && hasLostMarker(owner, result.Before)) {
		c.warnf("%v", err)
	}
}

// hasLostMarker reports whether a change may have taken names from owner's stranded entries in data.
func hasLostMarker(owner string, data []byte) (lost bool) {
	hostsfile.Scan(data, nil, func(p hostsfile.Problem) {
		lost = lost || p.Owner == owner && (p.Kind == hostsfile.ProblemStranded || p.Kind == hostsfile.ProblemOrphanMarker)
	})
	return lost
}
