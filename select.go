package hostsfile

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/hostsfile/hostsfile/internal/format"
	"github.com/hostsfile/hostsfile/internal/syntax"
)

// A selection holds the arguments of Delete, Disable or Enable. A name selects that name at
// every address, an address selects every name at that address, and an entry selects its
// names at its address.
type selection struct {
	addrs          map[netip.Addr]bool
	names, entries *syntax.NameSet
	suspects       []string // the words that are not valid names, addresses or entries
}

// parseSelection returns the selection of args. It accepts an invalid word, since a block
// that was edited by hand can contain one, and leaves that for checkSuspects.
func parseSelection(args []string) (*selection, error) {
	size := 0
	for _, arg := range args {
		size += len(arg) + len("\n")
	}
	if size > format.MaxSize {
		return nil, fmt.Errorf("%w: the names do not fit in a hosts file", ErrInvalid)
	}

	s := &selection{addrs: map[netip.Addr]bool{}}
	names := make([]byte, 0, size) // growing these step by step would take several times the memory
	entries := make([]byte, 0, size)
	var parser specParser
	for _, arg := range args {
		e, err := parseSelector(&parser, arg)
		if err != nil && !isWord(arg) {
			return nil, invalid(err)
		}
		if err != nil {
			s.suspects = append(s.suspects, arg)
		}
		switch {
		case e.Names != nil:
			entries = Entry{Addr: e.Addr, Names: e.Names}.append(entries)
		case e.Addr.IsValid():
			s.addrs[e.Addr.Unmap()] = true
		default:
			names = append(names, arg...)
			names = append(names, '\n')
		}
	}
	s.names = syntax.BareNames(names)
	s.entries = syntax.NamesIn(entries, (*syntax.Line).IsEnabled)
	return s, nil
}

// parseSelector returns the entry or the lone address in arg, or the zero Entry for a name.
// If arg is not valid, the error is for the form that it most resembles.
func parseSelector(p *specParser, arg string) (Entry, error) {
	switch {
	case syntax.IsAddr(arg):
		addr := netip.MustParseAddr(arg)
		return Entry{Addr: addr}, checkZone(addr.Zone()) // or "fe80::1%eth0/64" would pass
	case strings.ContainsAny(arg, ":="), !isWord(arg) && slices.ContainsFunc(strings.Fields(arg), syntax.IsAddr):
		return p.parse([]byte(arg))
	case strings.ContainsAny(arg, "*?"):
		return Entry{}, fmt.Errorf("%s is a pattern, and patterns are not supported: list each name", syntax.Quote(arg))
	}
	return Entry{}, syntax.CheckName(arg)
}

// isWord reports whether text could be one word of an entry in a file.
func isWord(text string) bool { return text != "" && !strings.ContainsAny(text, syntax.Blanks+"\n#") }

// has reports whether name is selected at addr.
func (s *selection) has(addr netip.Addr, name []byte) bool {
	return s.addrs[addr.Unmap()] || s.hasByName(addr, name)
}

// adoptable reports whether name is selected and may be taken from a line outside
// every block. An address alone takes nothing from such a line, because many
// programs share addresses like 127.0.0.1.
func (s *selection) adoptable(addr netip.Addr, name []byte) bool {
	return s.hasByName(addr, name) && !syntax.IsStockName(name)
}

// inFamily is like adoptable, but an entry selects its names at every address in its family.
func (s *selection) inFamily(addr netip.Addr, name []byte) bool {
	return (s.names.Has(syntax.SameName, addr, name) || s.entries.Has(syntax.SameFamily, addr, name)) && !syntax.IsStockName(name)
}

func (s *selection) hasByName(addr netip.Addr, name []byte) bool {
	return s.names.Has(syntax.SameName, addr, name) || s.entries.Has(syntax.SameAddr, addr, name)
}

// checkSuspects fails if an invalid word, such as a pattern or a mistyped entry, is not literally
// in the owner's entries. It would select nothing, and the call would seem to have worked.
func (s *selection) checkSuspects(current format.Layout) error {
	if s.suspects == nil {
		return nil
	}
	names := syntax.NamesIn(current.Text(), (*syntax.Line).IsEntry)
	for _, word := range s.suspects {
		if !names.Has(syntax.SameName, netip.Addr{}, []byte(word)) {
			_, err := parseSelector(new(specParser), word)
			return invalid(err)
		}
	}
	return nil
}
