package hostsfile

// A Problem is a likely mistake in a hosts file, such as a line that resolvers
// skip.
type Problem struct {
	Line    int // the line number, starting at 1, or 0 if the problem concerns the whole file
	Kind    ProblemKind
	Owner   string // the owner of the block or marker that contains the line, or ""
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
