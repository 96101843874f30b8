package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/hostsfile/hostsfile"
)

// These lists of flag names are combined in the table of commands.
const (
	commonFlags = "file in-place dry-run timeout json "
	changeFlags = "quiet backup "
	markFlags   = "adopt-begin adopt-end adopt-tag "
	entryFlags  = changeFlags + markFlags + "adopt skip-invalid"
)

func (c *call) flags() *flag.FlagSet {
	flags := flag.NewFlagSet("hostsfile", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.StringVar(&c.file.Path, "file", hostsfile.DefaultPath(), "the `path` of the hosts file")
	flags.BoolVar(&c.file.InPlace, "in-place", false, "always write into the file, even if replacing it would be safe")
	flags.BoolVar(&c.file.DryRun, "dry-run", false, "print the lines that would be removed and added, but write nothing")
	c.timeout = 30 * time.Second // as in the library
	flags.Func("timeout", fmt.Sprintf("the `duration` to wait for the lock and for other writers (default %v)", c.timeout), func(text string) (err error) {
		c.timeout, err = time.ParseDuration(text)
		if err != nil || c.timeout <= 0 {
			return errors.New("want a positive duration with a unit, such as 5s")
		}
		return nil
	})
	flags.BoolVar(&c.json, "json", false, "print JSON")
	flags.BoolVar(&c.all, "all", false, "list disabled entries too")
	flags.BoolVar(&c.showVersion, "version", false, "print the version")

	c.file.Adopt = new(hostsfile.Adopt)
	flags.BoolVar(&c.quiet, "quiet", false, "do not print the changed lines, notes about absent names, or the problems that check finds")
	flags.Func("backup", "save the old content at this `path`, if the file changes", nonEmpty(&c.backup.path))
	flags.BoolVar(&c.skipInvalid, "skip-invalid", false, "skip and count the bad lines on standard input")
	flags.BoolVar(&c.file.Adopt.GivenNames, "adopt", false, "remove the given names from lines outside every block")
	flags.Func("adopt-begin", "take over each section that starts with this `comment` and ends with the one in -adopt-end", onlyOne(&c.file.Adopt.Begin))
	flags.Func("adopt-end", "the `comment` that ends a section started by the one in -adopt-begin", onlyOne(&c.file.Adopt.End))
	flags.Func("adopt-tag", "take over each line that ends in this `comment`", onlyOne(&c.file.Adopt.Tag))
	return flags
}

// nonEmpty returns a flag setter that rejects "", which usually comes from an unset
// variable in a script.
func nonEmpty(value *string) func(string) error {
	return func(text string) error {
		if text == "" {
			return errors.New("the value is empty")
		}
		*value = text
		return nil
	}
}

// onlyOne is like nonEmpty, but also rejects a second value. It is for flags that a user
// may repeat in the belief that the values add up.
func onlyOne(value *string) func(string) error {
	return func(text string) error {
		if *value != "" && *value != text {
			return errors.New("the flag takes only one comment; run the command once for each")
		}
		return nonEmpty(value)(text)
	}
}

// checkFlags returns an error if a flag does not apply to cmd, or has a value that cannot be used.
func (c *call) checkFlags(flags *flag.FlagSet, cmd command) (err error) {
	flags.Visit(func(f *flag.Flag) {
		if !cmd.takes(f.Name) {
			err = usageError(fmt.Sprintf("-%s does not go with %s", f.Name, cmd.name))
		}
	})
	if err == nil && (c.file.Adopt.Begin == "") != (c.file.Adopt.End == "") {
		err = usageError("-adopt-begin and -adopt-end go together")
	}
	err = cmp.Or(err, checkPathGiven(flags, "file", c.file.Path), checkPathGiven(flags, "backup", c.backup.path))
	return cmp.Or(err, c.backup.check())
}

// checkPathGiven returns an error if path, the value of the named flag, is itself a flag
// or only dashes. Otherwise "-backup -dry-run" would change the file, without a dry run.
func checkPathGiven(flags *flag.FlagSet, name, path string) error {
	other, _, _ := strings.Cut(strings.TrimLeft(path, "-"), "=")
	isFlag := other == "" || flags.Lookup(other) != nil
	if strings.HasPrefix(path, "-") && isFlag {
		return usageError(fmt.Sprintf("-%s needs a path, but is followed by %s; for a file of that name, write ./%[2]s", name, path))
	}
	return nil
}

func (cmd command) takes(flag string) bool {
	return slices.Contains(strings.Fields(commonFlags+cmd.flags), flag)
}

// parseAnywhere parses flags before, between and after the other arguments, and
// returns the other arguments. Nothing after "--" is a flag.
func (c *call) parseAnywhere(flags *flag.FlagSet, args []string) (words []string, err error) {
	for len(args) > 0 {
		if err := flags.Parse(args); err != nil {
			return words, err
		}
		rest := flags.Args()
		used := len(args) - len(rest)
		endsInDashes := used > 0 && args[used-1] == "--"
		if len(rest) == 0 || endsInDashes {
			c.afterDashes = len(rest)
			return append(words, rest...), nil
		}
		if name := pastedFlag(flags, rest[0]); name != "" {
			return words, fmt.Errorf("%q starts with a typographic dash; type -%s instead", rest[0], name)
		}
		words = append(words, rest[0])
		args = rest[1:]
	}
	return words, nil
}

// pastedFlag returns the name of the flag that arg would be if it started with "-", or "".
// Word processors and web pages replace that hyphen with a dash. If delete took such
// a -dry-run or -file for a host name, it would make a change that nobody asked for.
func pastedFlag(flags *flag.FlagSet, arg string) string {
	isDash := func(r rune) bool { return unicode.Is(unicode.Dash, r) }
	rest := strings.TrimLeftFunc(arg, isDash)
	name, _, _ := strings.Cut(rest, "=")
	if rest == arg || flags.Lookup(name) == nil {
		return ""
	}
	return name
}
