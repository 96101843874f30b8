package hostsfile

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/hostsfile/hostsfile/internal/conflict"
	"github.com/hostsfile/hostsfile/internal/format"
	"github.com/hostsfile/hostsfile/internal/syntax"
)

// This file finds the problems in a file, such as lines that resolvers skip or misread.

// A Problem is a likely mistake in a hosts file, such as a line that resolvers
// skip.
type Problem struct {
	Line    int // the line number, starting at 1, or 0 if the problem concerns the whole file
	Kind    ProblemKind
	Owner   string // the owner of the block, marker or stranded entry on the line, or ""
	Message string // a description for people to read; its wording may change
}

// A ProblemKind identifies a kind of [Problem]. Later releases may add kinds.
type ProblemKind string

// The kinds of problem. Several refer to the resolvers in glibc and musl, the two
// common C libraries on Linux.
const (
	// ProblemOrphanMarker reports a Begin or End marker that has no partner. The
	// entries next to it no longer belong to a block. The owner's next update usually
	// removes the marker, and takes the names that it sets from those entries.
	ProblemOrphanMarker ProblemKind = "orphan-marker"

	// ProblemStranded reports an entry that directly follows a Begin marker whose End
	// has been deleted. The entry may be the owner's or a person's. While such entries
	// remain, updates keep the marker in the form "#?Begin ...", and each takes the names
	// that are passed to it from them. An empty line or a comment ends these entries.
	ProblemStranded ProblemKind = "stranded"

	// ProblemDuplicateBlock reports an owner's second or later block. The owner's
	// next update removes it.
	ProblemDuplicateBlock ProblemKind = "duplicate-block"

	// ProblemConflict reports a name to which two owners give different IPv4
	// addresses, or different IPv6 addresses. The lines that are not in any block
	// count as one owner. Each line involved is reported. A name with the address
	// ::1 is treated as also having 127.0.0.1, because glibc gives that answer.
	// Names such as localhost and ip6-localnet are not reported if all their
	// addresses are local ones, such as loopback, link-local or multicast
	// addresses. A line that gives localhost the address of another machine is
	// always reported, because many programs have that name built in.
	ProblemConflict ProblemKind = "conflict"

	// ProblemBadLine reports a line that is not an entry, a comment or blank, or
	// that has an IP address among its names.
	ProblemBadLine ProblemKind = "bad-line"

	// ProblemSwapped reports a line that has a name before the address.
	ProblemSwapped ProblemKind = "swapped"

	// ProblemNUL reports a line that contains NUL bytes, which a crash can leave.
	ProblemNUL ProblemKind = "nul"

	// ProblemBOM reports a UTF-8 byte order mark, which makes resolvers skip its
	// line. A mark before a comment on the first line is harmless, and is not
	// reported.
	ProblemBOM ProblemKind = "bom"

	// ProblemBadName reports a name that is not valid in an [Entry], or that
	// resolvers read as an address, such as 1234 or 127.1.
	ProblemBadName ProblemKind = "bad-name"

	// ProblemZone reports an address with a zone, such as fe80::5%eth0, which glibc
	// and dnsmasq skip. It is not reported if the only name is localhost, as in the
	// standard macOS file.
	ProblemZone ProblemKind = "zone"

	// ProblemIndent reports an entry that starts with white space, which musl
	// skips.
	ProblemIndent ProblemKind = "indent"

	// ProblemNoNewline reports a name at the very end of the file with no newline
	// after it, which musl misses.
	ProblemNoNewline ProblemKind = "no-newline"

	// ProblemLongLine reports a line that is longer than the 511 bytes that musl
	// reads, or has more than the 9 names that Windows reads. It also reports a line of
	// 64 KiB or more, even one of spaces, at which Go stops reading the file.
	ProblemLongLine ProblemKind = "long-line"

	// ProblemNoLocalhost reports a file that has no entry for localhost. In a
	// Windows file, a commented-out entry is enough, because Windows has the name
	// built in.
	ProblemNoLocalhost ProblemKind = "no-localhost"
)

// Problems returns the problems in the file, sorted by line number.
//
// If there are none, glibc and musl resolve each name to the addresses that
// [Hosts.Lookup] returns, with these exceptions:
//
//   - Both treat a trailing dot as part of the name, and musl is
//     case-sensitive.
//   - glibc uses only the first line that has a name, unless host.conf says
//     "multi on". musl returns at most 48 addresses.
//   - When asked for IPv4 addresses only, glibc converts ::1 to 127.0.0.1, and
//     an IPv4-mapped address to plain IPv4.
//   - Both may skip a line for localhost whose address has a zone.
func (h *Hosts) Problems() []Problem {
	var problems []Problem
	lint(h.data, h.regions, func(p Problem) { problems = append(problems, p) })
	return problems
}

// maxGoLine is the most bytes in a line, without its LF, that Go's resolver can read.
const maxGoLine = 64<<10 - 1

const strandedMessage = "this entry may be left from the block of %s, which lost its End marker; delete it or, to keep it, move it above line %d"

// lint passes the problems in data, which has the given regions, to report in line order.
func lint(data []byte, regions []format.Region, report func(Problem)) {
	if !hasLocalhost(data, regions) {
		report(Problem{Kind: ProblemNoLocalhost, Message: "no entry for localhost"})
	}
	conflicts := conflict.Find(data, regions)
	hasBlock := map[string]bool{}
	var lone format.Region // the most recent orphan Begin or mark
	runStop := 0           // where the entries below it end
	for _, r := range regions {
		n := r.Line
		found := func(kind ProblemKind, message string) {
			if message != "" {
				report(Problem{n, kind, r.Owner, message})
			}
		}
		switch {
		case r.Kind == format.Begin:
			found(ProblemOrphanMarker, "Begin marker of "+syntax.Quote(r.Owner)+" has no End")
		case r.Kind == format.End:
			found(ProblemOrphanMarker, "End marker of "+syntax.Quote(r.Owner)+" has no Begin")
		case r.Kind == format.Block && hasBlock[r.Owner]:
			found(ProblemDuplicateBlock, syntax.Quote(r.Owner)+" has more than one block")
		case r.Kind == format.Block:
			hasBlock[r.Owner] = true
		}
		if r.Kind == format.Begin || r.Kind == format.Mark {
			lone = r
			runStop = format.RunStop(data, r.Stop)
		}
		for at, l := range syntax.Lines(data[r.Start:r.Stop]) {
			if r.Start+at < runStop && l.Count(format.CanStrand) > 0 {
				report(Problem{n, ProblemStranded, lone.Owner, fmt.Sprintf(strandedMessage, syntax.Quote(lone.Owner), lone.Line)})
			}
			found(lineProblem(l, n))
			found(ProblemLongLine, longLine(l))
			remote := remoteLocalhost(l) // which any other conflict on the line explains better
			conflicts.Report(n, func(message string) {
				found(ProblemConflict, message)
				remote = ""
			})
			found(ProblemConflict, remote)
			n++
		}
	}
}

// lineProblem returns the most serious problem of l, which is line n, or an empty message.
func lineProblem(l *syntax.Line, n int) (ProblemKind, string) {
	text := syntax.TrimRight(l.Raw)
	isComment := l.Off || len(l.Words) == 0
	if n == 1 && isComment && len(l.Text) > 0 {
		text = bytes.TrimPrefix(text, []byte(syntax.BOM)) // which is harmless here
	}
	switch {
	case bytes.IndexByte(text, 0) == 0:
		return ProblemNUL, "NUL bytes hide the rest of the line from resolvers, and the rest of the file from macOS"
	case bytes.IndexByte(text, 0) > 0:
		return ProblemNUL, "NUL bytes hide the rest of the line from resolvers"
	case bytes.Contains(text, []byte(syntax.BOM)):
		return ProblemBOM, "a byte order mark keeps resolvers from reading this line; save the file without one"
	case bytes.IndexByte(text, '\r') >= 0:
		return ProblemBadLine, "a CR with no LF does not end the line: " + syntax.Quote(string(text))
	case isComment:
		return "", ""
	case !l.IsEntry() && slices.ContainsFunc(l.Words[1:], isAddr):
		return ProblemSwapped, "the address has to come before the names: " + syntax.Quote(string(text))
	case !l.IsEntry():
		return ProblemBadLine, "not an address followed by names: " + syntax.Quote(string(text))
	}
	return entryProblem(l)
}

func isAddr(word []byte) bool { return syntax.IsAddr(string(word)) }

// entryProblem is lineProblem for an enabled entry.
func entryProblem(l *syntax.Line) (ProblemKind, string) {
	addr, names := l.Addr(), l.Names()
	for _, raw := range names {
		name := string(raw)
		err := syntax.CheckName(name)
		switch {
		case name == "0.0.0.0" && addr.IsUnspecified(): // a harmless line that is common in blocklists
		case len(names) == 1 && blocksAddress(addr, name):
			return ProblemBadLine, "a hosts file cannot block an address, only a name: " + syntax.Quote(name)
		case syntax.IsAddr(name) || endsInAddr(name):
			return ProblemBadLine, "an address is among the names, as if two lines ran together: " + syntax.Quote(name)
		case err != nil:
			return ProblemBadName, err.Error()
		case isNumber(name):
			return ProblemBadName, "resolvers read the name " + syntax.Quote(name) + " as an address, and never look it up"
		}
	}
	onlyLocalhost := len(names) == 1 && hasName(l, "localhost")
	switch {
	case addr.Zone() != "" && !onlyLocalhost:
		return ProblemZone, "glibc and dnsmasq skip an address with a zone"
	case syntax.IsBlank(l.Raw[0]):
		return ProblemIndent, "musl skips an entry that does not start its line"
	case len(l.Rest) == 0 && len(l.Text) == len(l.Raw):
		return ProblemNoNewline, "musl misses the last name, since no newline follows it"
	}
	return "", ""
}

// longLine checks the length of l and the number of its names. It returns a message, or "".
func longLine(l *syntax.Line) string {
	withSpaces := len(bytes.TrimSuffix(l.Raw, []byte("\n")))
	size := len(syntax.TrimRight(l.Raw))
	losesNewline := size == syntax.MaxLine && l.IsEnabled() // musl needs the newline after a name
	switch {
	case withSpaces > maxGoLine:
		return fmt.Sprintf("the line has %d bytes; Go ignores it and the rest of the file", withSpaces+1)
	case size > syntax.MaxLine || losesNewline:
		return fmt.Sprintf("the line has %d bytes; musl splits it after %d", size+1, syntax.MaxLine)
	case !l.Off && len(l.Names()) > syntax.MaxNames:
		return fmt.Sprintf("the line has %d names; Windows reads %d", len(l.Names()), syntax.MaxNames)
	}
	return ""
}

// remoteLocalhost checks for localhost at an address that can lead to another machine. It
// returns a message, or "".
func remoteLocalhost(l *syntax.Line) string {
	if l.Off || !conflict.IsRoutable(l.Addr()) || !hasName(l, "localhost") {
		return ""
	}
	return fmt.Sprintf(`"localhost" is %s here, but programs expect it to be this machine`, l.Addr().WithZone(""))
}

// hasLocalhost reports whether data has an entry for localhost. Windows has that name
// built in and comments the entry out, so in a Windows file a comment counts.
func hasLocalhost(data []byte, regions []format.Region) bool {
	var l syntax.Line
	for _, r := range regions {
		text := data[r.Start:r.Stop]
		windows := bytes.Contains(text, []byte("\r\n")) || bytes.Contains(text, []byte("within DNS"))
		for raw := range bytes.Lines(text) {
			if windows {
				raw = bytes.TrimPrefix(raw, []byte("#"))
			}
			l.Scan(raw)
			if !l.Off && hasName(&l, "localhost") {
				return true
			}
		}
	}
	return false
}

// endsInAddr reports whether name ends in four numbers, as old.test0.0.0.0 does.
func endsInAddr(name string) bool {
	tail := name[len(strings.TrimRight(name, "0123456789.")):]
	return len(tail) < len(name) && strings.Count(strings.Trim(tail, "."), ".") >= 3
}

// isNumber reports whether name has the form that C's inet_aton reads: up to
// four decimal, octal or hexadecimal numbers.
func isNumber(name string) bool {
	for label := range strings.SplitSeq(strings.ToLower(name), ".") {
		digits := "0123456789"
		if rest, ok := strings.CutPrefix(label, "0x"); ok {
			label = rest
			digits += "abcdef"
		}
		if label == "" || strings.Trim(label, digits) != "" {
			return false
		}
	}
	return strings.Count(name, ".") < 4
}
