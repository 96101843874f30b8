package hostsfile

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"
)

// A Problem is something in a hosts file that is likely to surprise its users.
type Problem struct {
	Line    int // from 1, or 0 for the file as a whole
	Kind    ProblemKind
	Owner   string // whose block or marker it is in, or ""
	Message string // for people: the wording may change
}

// A ProblemKind names a kind of problem. Later releases may add kinds.
type ProblemKind string

// The kinds of problem. An owner's next update mends its own orphan markers and
// duplicate blocks, except for a marker that keeps another owner's orphans apart.
const (
	// ProblemOrphanMarker is a Begin or End marker that is part of no block.
	ProblemOrphanMarker ProblemKind = "orphan-marker"
	// ProblemDuplicateBlock is a second or later block of one owner.
	ProblemDuplicateBlock ProblemKind = "duplicate-block"
	// ProblemConflict is a name to which owners give different addresses of one
	// family. Lines outside every block count as one owner. Each line gets one.
	ProblemConflict ProblemKind = "conflict"
	// ProblemBadLine is a line that is not an entry, a comment or blank.
	ProblemBadLine ProblemKind = "bad-line"
	// ProblemSwapped is a line with a name before the address.
	ProblemSwapped ProblemKind = "swapped"
	// ProblemNUL is a line with NUL bytes, as a crash can leave.
	ProblemNUL ProblemKind = "nul"
	// ProblemBOM is an entry behind a UTF-8 byte order mark, which hides it.
	ProblemBOM ProblemKind = "bom"
	// ProblemLongLine is a line too long for musl, or with more names than
	// Windows reads.
	ProblemLongLine ProblemKind = "long-line"
	// ProblemNoLocalhost is a file with no entry for localhost. A Windows file
	// that has the entry in a comment, as the stock one does, is fine.
	ProblemNoLocalhost ProblemKind = "no-localhost"
)

// Problems returns the file's problems, ordered by line.
func (h *Hosts) Problems() []Problem {
	problems := slices.Concat(h.problems, h.conflicts())
	if !h.builtInLocalhost && len(h.Lookup("localhost")) == 0 {
		problems = append(problems, Problem{Kind: ProblemNoLocalhost, Message: "no entry for localhost"})
	}
	slices.SortStableFunc(problems, func(a, b Problem) int { return cmp.Compare(a.Line, b.Line) })
	return problems
}

func (h *Hosts) report(kind ProblemKind, line int, owner, message string) {
	h.problems = append(h.problems, Problem{Line: line, Kind: kind, Owner: owner, Message: message})
}

func (h *Hosts) checkPiece(kind pieceKind, n int, owner string, hasBlock bool) {
	switch {
	case kind == beginPiece:
		h.report(ProblemOrphanMarker, n, owner, "Begin marker of "+quote(owner)+" has no End")
	case kind == endPiece:
		h.report(ProblemOrphanMarker, n, owner, "End marker of "+quote(owner)+" has no Begin")
	case hasBlock:
		h.report(ProblemDuplicateBlock, n, owner, quote(owner)+" has more than one block")
	}
}

func (h *Hosts) checkLine(line string, n int, owner string, e Entry, isEntry bool) {
	line = strings.TrimRight(line, blanks+"\n")
	text := strings.Trim(uncommented(line), blanks)
	switch {
	case strings.Contains(line, "\x00"):
		h.report(ProblemNUL, n, owner, "NUL bytes hide the rest of the line from resolvers")
	case isEntry && strings.HasPrefix(line, bom):
		h.report(ProblemBOM, n, owner, "a byte order mark hides this entry from resolvers; save the file without one")
	case isEntry || text == "":
	case slices.ContainsFunc(fields(text)[1:], isAddr):
		h.report(ProblemSwapped, n, owner, "the address has to come before the names: "+quote(text))
	default:
		h.report(ProblemBadLine, n, owner, "not an address followed by names: "+quote(text))
	}
	switch {
	case len(line) > maxLine || isEntry && len(line) == maxLine: // a name needs its newline
		h.report(ProblemLongLine, n, owner, fmt.Sprintf("the line has %d bytes; musl splits it after %d", len(line)+1, maxLine))
	case isEntry && len(e.Names) > maxNames:
		h.report(ProblemLongLine, n, owner, fmt.Sprintf("the line has %d names; Windows reads %d", len(e.Names), maxNames))
	}
}

func isCommentedLocalhost(line string) bool {
	comment, ok := strings.CutPrefix(line, "#")
	if !ok {
		return false
	}
	e, ok := parseLine(comment)
	return ok && e.Names[0] == "localhost"
}

func (h *Hosts) conflicts() []Problem {
	type key struct {
		name string
		is4  bool
	}
	// Only a name in some block can have two owners. That rules out a blocklist.
	inBlock := map[string]bool{}
	for _, owner := range h.owners {
		for _, i := range h.byOwner[owner] {
			for _, name := range h.records[i].Names {
				inBlock[nameKey(name)] = true
			}
		}
	}
	var keys []key
	groups := map[key][]Match{}
	for _, r := range h.records {
		r.Addr = r.Addr.Unmap()
		for _, name := range r.Names {
			k := key{nameKey(name), r.Addr.Is4()}
			if !inBlock[k.name] {
				continue
			}
			if group := groups[k]; len(group) == 0 {
				keys, groups[k] = append(keys, k), []Match{r.match()}
			} else if group[len(group)-1].Line != r.line {
				groups[k] = append(group, r.match())
			}
		}
	}

	var problems []Problem
	for _, k := range keys {
		rivals := rivals(groups[k])
		for _, m := range groups[k] {
			if i := slices.IndexFunc(rivals, func(r Match) bool { return r.Owner != m.Owner && r.Addr != m.Addr }); i >= 0 {
				message := fmt.Sprintf("%s is %v here, but %v on line %d", quote(k.name), m.Addr.WithZone(""), rivals[i].Addr.WithZone(""), rivals[i].Line)
				problems = append(problems, Problem{Line: m.Line, Kind: ProblemConflict, Owner: m.Owner, Message: message})
			}
		}
	}
	return problems
}

// rivals returns the lines to compare each line of one name with, or none if
// all owners give it the same addresses. Two for each owner and each address
// are enough to find any conflict, and end every search within five steps.
func rivals(group []Match) []Match {
	if len(group) < 2 {
		return nil
	}
	var kept []Match
	pairs, owners, addrs := map[Match]bool{}, map[string]int{}, map[netip.Addr]int{}
	for _, m := range group {
		pair, weight := Match{Addr: m.Addr, Owner: m.Owner}, 0
		if !pairs[pair] && owners[m.Owner] < 2 && addrs[m.Addr] < 2 {
			kept, weight = append(kept, m), 1
		}
		pairs[pair] = true
		owners[m.Owner] += weight
		addrs[m.Addr] += weight
	}
	if len(pairs) == len(owners)*len(addrs) {
		return nil
	}
	return kept
}
