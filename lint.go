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

// This file finds the lines that resolvers skip or misread.

// maxGoLine is the most bytes in a line, without its LF, that Go's resolver can read.
const maxGoLine = 64<<10 - 1

// lint passes the problems in data, which has the given regions, to report in line order.
func lint(data []byte, regions []format.Region, report func(Problem)) {
	if !hasLocalhost(data, regions) {
		report(Problem{Kind: ProblemNoLocalhost, Message: "no entry for localhost"})
	}
	conflicts := conflict.Find(data, regions)
	hasBlock := map[string]bool{}
	for _, r := range regions {
		n := r.Line
		found := func(kind ProblemKind, message string) {
			if message != "" {
				report(Problem{n, kind, r.Owner, message})
			}
		}
		found(markerProblem(r, hasBlock[r.Owner]))
		if r.Kind == format.Block {
			hasBlock[r.Owner] = true
		}
		for _, l := range syntax.Lines(data[r.Start:r.Stop]) {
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

// markerProblem returns the problem with the marker that starts r, or an empty message.
func markerProblem(r format.Region, ownerHasBlock bool) (ProblemKind, string) {
	switch {
	case r.Kind == format.Begin:
		return ProblemOrphanMarker, "Begin marker of " + syntax.Quote(r.Owner) + " has no End"
	case r.Kind == format.End:
		return ProblemOrphanMarker, "End marker of " + syntax.Quote(r.Owner) + " has no Begin"
	case r.Kind == format.Block && ownerHasBlock:
		return ProblemDuplicateBlock, syntax.Quote(r.Owner) + " has more than one block"
	}
	return "", ""
}

// lineProblem returns the most serious problem of l, which is line n, or an empty message.
func lineProblem(l *syntax.Line, n int) (ProblemKind, string) {
	text := syntax.TrimRight(l.Raw)
	isComment := l.Off || len(l.Words) == 0
	if n == 1 && isComment && len(l.Text) > 0 {
		text = bytes.TrimPrefix(text, []byte(syntax.BOM)) // which is harmless here
	}
	isAddr := func(word []byte) bool { return syntax.IsAddr(string(word)) }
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
