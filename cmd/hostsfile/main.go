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
	"runtime"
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

// errReported is a failure that the output has already explained.
var errReported = errors.New("see the output")

// A call is one run of the program.
type call struct {
	file    hostsfile.File
	timeout time.Duration
	json    bool
	changed bool // the file, so that a later error has to say so

	stdin  io.Reader
	stdout *bufio.Writer // it keeps the first error for Flush
	stderr io.Writer
}

func main() {
	os.Exit(run(os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

func run(args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	c := &call{stdin: stdin, stdout: bufio.NewWriter(stdout), stderr: stderr}
	err := c.dispatch(args)
	if flushErr := c.stdout.Flush(); flushErr != nil && c.changed {
		err = fmt.Errorf("the file was changed, but printing that failed: %w", flushErr)
	} else if flushErr != nil {
		err = flushErr
	}

	var usage usageError
	switch {
	case err == nil:
		return 0
	case err == errReported:
	case errors.As(err, &usage):
		c.warn(err.Error())
		c.warn(`run "hostsfile help" for usage`)
		return exitUsage
	case errors.Is(err, fs.ErrPermission):
		c.warn(err.Error())
		c.warn(permissionHint())
	default:
		c.warn(err.Error())
	}
	return exitFailure
}

func permissionHint() string {
	switch {
	case runtime.GOOS == "windows":
		return "run it as administrator, and see that the file is not marked read-only"
	case os.Geteuid() == 0:
		return "root is refused too: if the file is immutable, clear that with chattr -i or chflags"
	}
	return "run it as root (sudo), get access to the file (chmod), or choose another with -file"
}

func (c *call) dispatch(args []string) error {
	words, err := parseAnywhere(c.flags(), args)
	wantsHelp := errors.Is(err, flag.ErrHelp)
	if len(words) > 0 && words[0] == "help" {
		words, wantsHelp = words[1:], true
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

	for i, cmd := range commands {
		switch n := len(words) - 1; {
		case cmd.name != words[0]:
		case wantsHelp:
			c.help(c.stdout, commands[i:i+1])
			return nil
		case n < cmd.minArgs || n > cmd.maxArgs:
			return usageError("usage: hostsfile " + strings.TrimSpace(cmd.name+" "+cmd.args))
		default:
			return cmd.run(c, words[1:])
		}
	}
	return usageError(fmt.Sprintf("unknown command %q", words[0]))
}

func (c *call) flags() *flag.FlagSet {
	flags := flag.NewFlagSet("hostsfile", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.StringVar(&c.file.Path, "file", hostsfile.DefaultPath(), "the `path` of the hosts file")
	flags.BoolVar(&c.file.InPlace, "in-place", false, "always keep the inode: for a file that is, or will be, mounted elsewhere")
	flags.BoolVar(&c.file.DryRun, "dry-run", false, "show the lines that would go and come, and write nothing")
	c.timeout = 30 * time.Second // as in the library
	flags.Func("timeout", fmt.Sprintf("the `duration` to wait for the lock (default %v)", c.timeout), func(text string) (err error) {
		if c.timeout, err = time.ParseDuration(text); err != nil || c.timeout <= 0 {
			return errors.New("want a time above 0 with its unit, such as 5s")
		}
		return nil
	})
	flags.BoolVar(&c.json, "json", false, "print JSON")
	return flags
}

// parseAnywhere parses flags before, between and after the other arguments, and
// returns those. Nothing after "--" is a flag.
func parseAnywhere(flags *flag.FlagSet, args []string) (words []string, err error) {
	for len(args) > 0 {
		if err := flags.Parse(args); err != nil {
			return words, err
		}
		rest := flags.Args()
		if used := len(args) - len(rest); len(rest) == 0 || used > 0 && args[used-1] == "--" {
			return append(words, rest...), nil
		}
		words, args = append(words, rest[0]), rest[1:]
	}
	return words, nil
}

func (c *call) help(w io.Writer, about []command) {
	fmt.Fprint(w, "Usage:\n\n")
	for _, cmd := range about {
		fmt.Fprintf(w, "  hostsfile %-20s %s\n", cmd.name+" "+cmd.args, cmd.summary)
	}
	if len(about) == 1 {
		fmt.Fprintf(w, "\n%s\n", about[0].details)
	} else {
		fmt.Fprintf(w, "  hostsfile %-20s %s\n", "help [COMMAND]", "say more about a command")
	}
	fmt.Fprint(w, "\nFlags, before or after the arguments:\n\n")
	flags := new(call).flags()
	flags.SetOutput(w)
	flags.PrintDefaults()
	fmt.Fprint(w, "\nExit status: 0 success; 1 a failure, a name not found or problems found; 2 wrong usage.\n")
}

// lockContext starts the timeout, which a slow standard input must not use up.
func (c *call) lockContext() (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.Background(), c.timeout)
}
