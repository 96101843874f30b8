package hostsfile

import (
	"fmt"
	"net/netip"
	"slices"
)

// A claim is a name in one address family.
type claim struct {
	name string
	is4  bool
}

// conflicts returns a problem for each line on which owners disagree.
func (h *Hosts) conflicts() []Problem {
	var problems []Problem
	claims, lines := h.claims()
	for _, c := range claims {
		rivals := rivals(lines[c])
		for _, m := range lines[c] {
			if i := slices.IndexFunc(rivals, func(r Match) bool { return r.Owner != m.Owner && r.Addr != m.Addr }); i >= 0 {
				message := fmt.Sprintf("%s is %v here, but %v on line %d", quote(c.name), m.Addr.WithZone(""), rivals[i].Addr.WithZone(""), rivals[i].Line)
				problems = append(problems, Problem{Line: m.Line, Kind: ProblemConflict, Owner: m.Owner, Message: message})
			}
		}
	}
	return problems
}

// claims returns what blocks claim, in order, and all the lines that make each
// claim. No other name can have two owners, which rules out most of a blocklist.
func (h *Hosts) claims() ([]claim, map[claim][]Match) {
	var claims []claim
	lines := map[claim][]Match{}
	for _, kind := range []pieceKind{blockPiece, 0} {
		for _, s := range h.sections {
			if s.kind != kind {
				continue
			}
			for line, e := range s.entries {
				for _, name := range e.Names {
					c := claim{nameKey(name), e.Addr.Unmap().Is4()}
					known := lines[c]
					if known == nil && kind != blockPiece || known != nil && known[len(known)-1].Line == line {
						continue
					}
					if known == nil {
						claims = append(claims, c)
					}
					lines[c] = append(known, Match{Addr: e.Addr.Unmap(), Owner: s.owner, Line: line})
				}
			}
		}
	}
	return claims, lines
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
