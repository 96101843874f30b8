package hostsfile

import (
	"errors"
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
	patterns       []string // the names that contain "*" or "?"
	isEmpty        bool
}

// parseSelection returns the selection of args. It accepts an invalid name, since a block
// that was edited by hand can contain one, unless no file can contain that name.
func parseSelection(args []string) (*selection, error) {
	size := 0
	for _, arg := range args {
		size += len(arg) + len("\n")
	}
	if size > format.MaxSize {
		return nil, invalid(errors.New("the names do not fit in a hosts file"))
	}

	s := &selection{addrs: map[netip.Addr]bool{}, isEmpty: len(args) == 0}
	names := make([]byte, 0, size) // growing these step by step would take several times the memory
	entries := make([]byte, 0, size)
	var parser specParser
	for _, arg := range args {
		isWord := arg != "" && !strings.ContainsAny(arg, syntax.Blanks+"\n#")
		var e Entry
		var err error
		if !isWord || strings.ContainsAny(arg, ":=") {
			e, err = parser.parse([]byte(arg))
		}
		switch {
		case isWord && syntax.IsAddr(arg):
			s.addrs[netip.MustParseAddr(arg).Unmap()] = true
		case e.Names != nil:
			entries = Entry{Addr: e.Addr, Names: e.Names}.append(entries)
		case isWord:
			names = append(names, arg...)
			names = append(names, '\n')
			if strings.ContainsAny(arg, "*?") {
				s.patterns = append(s.patterns, arg)
			}
		case slices.ContainsFunc(strings.Fields(arg), syntax.IsAddr):
			return nil, invalid(err)
		default:
			return nil, CheckName(arg)
		}
	}
	s.names = syntax.BareNames(names)
	s.entries = syntax.NamesIn(entries, (*syntax.Line).IsEnabled)
	return s, nil
}

// has reports whether name is selected at addr.
func (s *selection) has(addr netip.Addr, name []byte) bool {
	return s.addrs[addr.Unmap()] || s.hasByName(addr, name)
}

// orAll is like has, but an empty selection has every name.
func (s *selection) orAll(addr netip.Addr, name []byte) bool { return s.isEmpty || s.has(addr, name) }

// adoptable reports whether name is selected and may be taken from a line outside
// every block. An address alone takes nothing from such a line, because many
// programs share addresses like 127.0.0.1.
func (s *selection) adoptable(addr netip.Addr, name []byte) bool {
	return s.hasByName(addr, name) && !syntax.IsStockName(name)
}

func (s *selection) hasByName(addr netip.Addr, name []byte) bool {
	return s.names.Has(syntax.SameName, addr, name) || s.entries.Has(syntax.SameAddr, addr, name)
}

// checkPatterns fails if a name looks like a pattern and is not literally in the owner's lines.
func (s *selection) checkPatterns(current format.Layout) error {
	if s.patterns == nil {
		return nil
	}
	names := syntax.NamesIn(current.Text(), (*syntax.Line).IsEntry)
	for _, pattern := range s.patterns {
		if !names.Has(syntax.SameName, netip.Addr{}, []byte(pattern)) {
			return fmt.Errorf("%w: %s is a pattern, and patterns are not supported: list each name", ErrInvalid, syntax.Quote(pattern))
		}
	}
	return nil
}
