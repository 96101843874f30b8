package main

import (
	"math"
	"runtime/debug"
)

type command struct {
	name, args       string
	minArgs, maxArgs int
	flags            string // the flags that it accepts in addition to commonFlags
	run              func(c *call, args []string) error
	summary, details string
}

const namesHelp = `An entry in place of a NAME, such as "192.0.2.10 db" or db=192.0.2.10, selects its names at
that address only. Pass - instead to read these arguments from standard input, one per line.`

var commands = []command{
	{"set", "OWNER ENTRY...", 2, math.MaxInt, entryFlags, (*call).set, "replace OWNER's block with these entries",
		`Each ENTRY is one argument: "ADDRESS NAME...", "NAME...:ADDRESS" or "NAME...=ADDRESS",
optionally followed by " # COMMENT". Pass - instead to read entries from standard input,
one per line. Blank lines and comments are skipped, but a disabled entry is an error. So is
empty input, so that a failed pipe cannot wipe the block. To remove the block, use remove.

  hostsfile set myapp "192.0.2.10 db.internal db" cache:192.0.2.11`},
	{"add", "OWNER ENTRY...", 2, math.MaxInt, entryFlags, (*call).add, "add entries to OWNER's block",
		`Entries are given as for set. If the block already has a name, the new address replaces its
old address of the same family (IPv4 or IPv6). Other lines are kept.

  hostsfile add myapp "192.0.2.12 web.test # staging"`},
	{"delete", "OWNER NAME...", 2, math.MaxInt, changeFlags + markFlags + "adopt", (*call).delete, "delete names from OWNER's block",
		`If every argument is an address, delete removes the lines that have those addresses. A line or
block that has no names left is removed. A name that is not in the block is not an error.

` + namesHelp},
	{"disable", "OWNER [NAME...]", 1, math.MaxInt, changeFlags, (*call).disable, "switch off OWNER's entries, or only these names",
		`Each entry becomes a comment that starts with "#off ". Use enable to restore it.

` + namesHelp},
	{"enable", "OWNER [NAME...]", 1, math.MaxInt, changeFlags, (*call).enable, "switch disabled entries or names back on",
		"Only entries that disable switched off are affected. Other comments are left alone. If the\nblock or a name is absent, enable switches on the other names and then fails.\n\n" + namesHelp},
	{"remove", "OWNER", 1, 1, changeFlags + markFlags, (*call).remove, "remove OWNER's block",
		"It is not an error if the block or the file does not exist."},
	{"edit", "[-- PROGRAM ARG...]", 0, math.MaxInt, changeFlags, (*call).edit, "edit the whole file in an editor or with a filter",
		`Without PROGRAM, edit opens a copy of the file in $VISUAL or $EDITOR. If the file changes
while you are editing, nothing is written and your copy is kept.

With PROGRAM, edit pipes the file through it while holding the lock, and writes its output
to the file. If PROGRAM fails or prints nothing, nothing is written. PROGRAM also runs in
a dry run. It must not run hostsfile on the same file. edit takes no OWNER.

  hostsfile edit -backup hosts.bak -- sed s/192.0.2.10/192.0.2.20/
  hostsfile edit -- cat hosts.bak`},
	{"list", "[OWNER]", 0, 1, "all", reading((*call).list), "print all entries, or OWNER's",
		`Each entry is printed with its comment. Without OWNER, a last comment names the owner of each
entry in a block. Use "" as OWNER to list the entries outside every block.`},
	{"status", "", 0, 0, "", reading((*call).status), "print a summary of each block",
		"Each row has the block's owner, and the number of entries that are on and disabled."},
	{"lookup", "NAME|ADDRESS", 1, 1, "", reading((*call).lookup), "print the addresses of NAME, or the names of ADDRESS",
		"Case and a trailing dot are ignored. The exit status is 1 if nothing is found."},
	{"check", "", 0, 0, "quiet", reading((*call).check), "print the file's problems",
		"Problems include damaged markers, conflicts between owners and lines that resolvers\ncannot read. The exit status is 1 if there are any."},
	{"version", "", 0, 0, "version", (*call).version, "print the version",
		"This is the version of the module that the program was built from."},
}

func (c *call) version([]string) error {
	version := "(devel)"
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		version = info.Main.Version
	}
	c.jsonf(`{"version":%q}`+"\n", version)
	if !c.json {
		c.stdout.WriteString("hostsfile " + version + "\n")
	}
	return nil
}
