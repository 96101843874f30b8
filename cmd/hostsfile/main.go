// Hostsfile edits and inspects a hosts file that other programs share.
//
// Run "hostsfile help" for its commands. The manual is docs/cli.md in the module.
package main

import (
	"bufio"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/hostsfile/hostsfile"
)

const (
	exitFailure = 1
	exitUsage   = 2
)

// A usageError is a mistake in the command line.
type usageError string

func (e usageError) Error() string { return string(e) }

// errReported makes the program exit with status 1 and print no further message.
var errReported = errors.New("see the output")

// A call holds the flags and state of one run of the program.
type call struct {
	file    hostsfile.File
	timeout time.Duration
	backup  backup

	json, quiet, skipInvalid, all, showVersion bool

	afterDashes int // the number of arguments that follow "--"

	ctx context.Context // canceled by SIGINT or SIGTERM during a change; it has no deadline

	changed bool     // whether the file has been changed, which a later error must mention
	skipped int      // the number of bad lines skipped on standard input
	drafts  []string // the paths of copies with edits that are not in the hosts file

	stdin  io.Reader
	stdout *bufio.Writer // write errors are reported by Flush
	stderr io.Writer
}

func main() {
	// The heap is mostly a few copies of the file, which contain no pointers and are
	// cheap to collect. By default the heap would double before any was freed.
	debug.SetGCPercent(10)
	os.Exit(run(os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

func run(args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	c := &call{ctx: context.Background(), stdin: stdin, stdout: bufio.NewWriter(stdout), stderr: stderr}
	err := c.dispatch(args)
	if flushErr := c.stdout.Flush(); flushErr != nil && c.changed {
		err = fmt.Errorf("the file was changed, but printing that failed: %w", flushErr)
	} else if flushErr != nil {
		err = flushErr
	}

	defer c.noteDrafts()
	if err == nil {
		return 0
	}
	if err != errReported {
		c.warnf("%v", err)
	}
	if errors.As(err, new(usageError)) {
		c.warnf(`run "hostsfile help" for usage`)
		return exitUsage
	}
	if errors.Is(err, fs.ErrPermission) {
		c.warnf("%s", permissionHint())
	}
	return exitFailure
}

func (c *call) dispatch(args []string) error {
	flags := c.flags()
	words, err := c.parseAnywhere(flags, args)
	wantsHelp := errors.Is(err, flag.ErrHelp)
	if len(words) > 0 && words[0] == "help" {
		words = words[1:]
		wantsHelp = true
	}
	if len(words) == 0 && c.showVersion {
		words = []string{"version"}
	}
	switch {
	case err != nil && !wantsHelp:
		return usageError(err.Error())
	case len(words) == 0 && !wantsHelp:
		c.help(c.stderr, commands)
		return usageError("no command")
	case len(words) == 0 || words[0] == "help":
		c.help(c.stdout, commands)
		return nil
	}

	name, operands := words[0], words[1:]
	i := slices.IndexFunc(commands, func(cmd command) bool { return cmd.name == name })
	if i < 0 {
		return usageError(fmt.Sprintf("unknown command %q", name))
	}
	if wantsHelp {
		c.help(c.stdout, commands[i:i+1])
		return nil
	}
	cmd := commands[i]
	if len(operands) < cmd.minArgs || len(operands) > cmd.maxArgs {
		return usageError("usage: hostsfile " + strings.TrimSpace(cmd.name+" "+cmd.args))
	}
	c.backup.source = c.file.Path
	if err := c.checkFlags(flags, cmd); err != nil {
		return err
	}
	return cmd.run(c, operands)
}

// lockContext returns a context that ends after -timeout. It is called just before
// locking, so that time spent on standard input or in an editor does not count.
func (c *call) lockContext() (context.Context, context.CancelFunc) {
	return context.WithTimeout(c.ctx, c.timeout)
}
