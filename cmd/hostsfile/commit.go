package main

import (
	"cmp"
	"context"
	"errors"

	"github.com/hostsfile/hostsfile"
)

// An update is one call of the library that may change file.
type update func(ctx context.Context, file hostsfile.File) (hostsfile.Result, error)

// change commits u, and reports what it did. If the file is detached or entries
// are stranded, the update has been made, so it is reported although there is an error.
func (c *call) change(problems problemSource, u update) (hostsfile.Result, error) {
	result, err := c.commit(u)
	detached := errors.Is(err, hostsfile.ErrDetached)
	if err == nil || detached || errors.Is(err, hostsfile.ErrStranded) {
		c.report(result, detached, problems)
	}
	return result, err
}

// commit runs u with the timeout and the backup. It keeps the new backup if the file has
// changed, which is possible even after an error. If SIGINT or SIGTERM arrives, commit
// cancels the update, waits for it to return, settles the backup and ends the process.
func (c *call) commit(u update) (hostsfile.Result, error) {
	var release func()
	c.ctx, release = deferSignals()
	defer release()
	ctx, cancel := c.lockContext()
	defer cancel()

	var backupErr error // returned without the "callback" prefix that the library adds
	file := c.file
	file.BeforeWrite = func(before []byte) error {
		backupErr = c.backup.save(before)
		// Once the timeout has passed, ctx no longer shows the library a signal.
		return cmp.Or(backupErr, c.ctx.Err())
	}
	result, err := u(ctx, file)

	c.changed = result.Changed && !c.file.DryRun
	if err := c.backup.finish(c.changed); err != nil {
		c.warnf("warning: %v", err)
	}
	if c.ctx.Err() != nil { // release will not return
		c.noteDrafts()
	}
	return result, cmp.Or(backupErr, err)
}
