package main

import (
	"flag"
	"fmt"
	"io"
)

// overview follows the list of commands in the help.
const overview = `OWNER is any name for your program or profile. Its entries are kept together in a block.
ENTRY is one argument: "ADDRESS NAME...", NAME=ADDRESS or NAME:ADDRESS.
Pass - in place of the entries or names to read them from standard input.

Examples:

  hostsfile add myapp "192.0.2.10 db.test db" web.test=192.0.2.11
  hostsfile delete myapp web.test
  hostsfile remove myapp`

func (c *call) help(w io.Writer, about []command) {
	fmt.Fprint(w, "Usage:\n\n")
	for _, cmd := range about {
		fmt.Fprintf(w, "  hostsfile %-25s %s\n", cmd.name+" "+cmd.args, cmd.summary)
	}
	if len(about) == 1 {
		fmt.Fprintf(w, "\n%s\n", about[0].details)
	} else {
		fmt.Fprintf(w, "  hostsfile %-25s %s\n", "help [COMMAND]", "describe a command")
		fmt.Fprintf(w, "\n%s\n", overview)
	}
	fmt.Fprint(w, "\nFlags, before or after the arguments:\n\n")
	flags := flag.NewFlagSet("", flag.ContinueOnError)
	new(call).flags().VisitAll(func(f *flag.Flag) {
		if len(about) > 1 || about[0].takes(f.Name) {
			flags.Var(f.Value, f.Name, f.Usage)
		}
	})
	flags.SetOutput(w)
	flags.PrintDefaults()
	fmt.Fprint(w, "\nThe exit status is 0 for success, even if a name or block to delete or disable is absent. It is\n1 for a failure, or if a name or block to enable is absent, lookup finds nothing or check finds\nproblems. It is 2 for wrong usage.\n")
}
