package main

import (
	"cmp"
	"fmt"
	"net/netip"
	"runtime"
	"slices"
	"strings"

	"github.com/hostsfile/hostsfile"
	"github.com/hostsfile/hostsfile/internal/entry"
	"github.com/hostsfile/hostsfile/internal/format"
)

// checkOwnerNotForgotten returns an error if arg looks like an entry, valid or not, because
// that means that the owner was forgotten.
func checkOwnerNotForgotten(arg string) error {
	first, _, more := strings.Cut(arg, " ")
	startsWithAddr := more && entry.IsAddr(first)
	if _, err := entry.ParseSpec(arg); err == nil || startsWithAddr {
		return usageError(fmt.Sprintf("%q is an entry, but the owner has to come first", arg))
	}
	return nil
}

// entryInPlaceOfOwner returns the entry that args spell if the first of them is not an
// owner, as in "add 192.0.2.1 db" and "add db 192.0.2.1". Otherwise it returns "".
func entryInPlaceOfOwner(args []string) string {
	spec := strings.Join(args, " ")
	if len(args) == 2 && entry.IsAddr(args[1]) {
		spec = args[1] + " " + args[0]
	} else if !entry.IsAddr(args[0]) {
		return ""
	}
	if _, err := entry.ParseSpec(spec); err != nil {
		return ""
	}
	return spec
}

// slowOnWindows is the number of names at which a list gets a warning on Windows. Users
// report stalls of several minutes at under 100,000 names, and no safe size is documented.
const slowOnWindows = 20_000

// An input collects the entries given to set or add.
type input struct {
	text   []byte // the entries as lines of a block
	names  int    // how many names they have
	forAdd bool   // whether text is for entry.Add
}

func (in *input) add(e entry.Commented) {
	if in.forAdd {
		in.text = e.AppendAddition(in.text)
	} else {
		in.text = e.Append(in.text, "\n")
	}
	in.names += len(e.Names)
}

// readInput fills in from the arguments OWNER ENTRY..., or from standard input.
// If -adopt is set, it also makes the update adopt the names of the entries.
func (c *call) readInput(in *input, command string, args []string) error {
	if err := checkOwnerNotForgotten(args[0]); err != nil {
		return err
	}
	var err error
	switch specs := args[1:]; {
	case len(specs) == 1 && specs[0] == "-":
		err = c.readStdin(in)
	case slices.Contains(specs, "-"):
		err = usageError("- reads the entries from standard input, so it cannot be combined with other entries")
	case c.skipInvalid:
		err = usageError("-skip-invalid applies only to entries from standard input; pass - to read them")
	default:
		err = in.parseArgs(specs)
		spec := entryInPlaceOfOwner(args)
		if err != nil && spec != "" {
			err = fmt.Errorf("the owner is probably missing, or an entry lacks its name or address; the owner comes first, and each entry is one argument, as in: %s", c.suggest(command, "myapp", spec))
		}
	}
	if err != nil {
		return err
	}
	if runtime.GOOS == "windows" && in.names >= slowOnWindows {
		c.warnf("warning: the list has %d names; with that many in the hosts file, the DNS Client service of Windows can block the network for minutes; to remove the block, run: %s", in.names, c.suggest("remove", args[0]))
	}
	if in.forAdd {
		in.text = entry.WithoutRepeats(in.text)
	}
	if c.adopt {
		names := format.NamesIn(in.text)
		c.file.Adopt.Name = func(addr netip.Addr, name string) bool { return names.Replaces(addr, []byte(name)) }
	}
	return nil
}

func (in *input) parseArgs(specs []string) error {
	entries, err := hostsfile.ParseEntries(specs...)
	if err != nil && len(specs) > 1 {
		joined := strings.Join(specs, " ")
		if _, again := entry.ParseSpec(joined); again == nil {
			return fmt.Errorf("%w; an entry is one argument, so quote it: %s", err, shellQuote(joined))
		}
	}
	for i, e := range entries {
		in.add(entry.Commented{Entry: entry.Entry(e), Comment: entry.Comment(specs[i])})
	}
	return err
}

// spoolStdin reads all of standard input. Parsing is much slower than reading, so
// input that is too large is refused before any of it is parsed.
func (c *call) spoolStdin() (spool, error) {
	data, err := readSpool(c.stdin)
	if err != nil {
		return nil, fmt.Errorf("standard input, line %d: %w", data.lastLine(), err)
	}
	return data, nil
}

func (c *call) readStdin(in *input) error {
	data, err := c.spoolStdin()
	if err != nil {
		return err
	}
	in.text = make([]byte, 0, data.size()+entry.MaxLine)
	var firstSkipped error
	for e, failure := range entry.ReadList(&data) {
		switch {
		case failure == nil:
			if !in.forAdd { // set drops the comments of an imported list
				e.Comment = ""
			}
			in.add(e)
		case failure.Kind != entry.BadLine:
			return fmt.Errorf("standard input, %w", failure.Wrap(nil))
		case !c.skipInvalid:
			return fmt.Errorf("standard input, %w; -skip-invalid skips such lines", failure.Wrap(hostsfile.ErrInvalid))
		default:
			firstSkipped = cmp.Or(firstSkipped, failure.Wrap(hostsfile.ErrInvalid))
			c.skipped++
		}
	}
	switch {
	case len(in.text) == 0 && c.skipped > 0:
		return fmt.Errorf("no line is a good entry: standard input, %w", firstSkipped)
	case len(in.text) == 0:
		return usageError("no entries on standard input; to remove the block, use remove")
	case c.skipped > 0:
		c.warnf("warning: bad lines skipped: %d; the first is standard input, %v", c.skipped, firstSkipped)
	}
	return nil
}
