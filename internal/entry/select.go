package entry

import (
	"errors"
	"fmt"
	"iter"
	"net/netip"
	"slices"
	"strings"

	"github.com/hostsfile/hostsfile/internal/format"
	"github.com/hostsfile/hostsfile/internal/index"
)

// A Selection is a list of names, addresses and entries for Delete or Switch. A name
// selects that name at every address, an address selects every name at that address,
// and an entry selects its names at its address.
// It is not safe for concurrent use.
type Selection struct {
	args    []string
	addrs   map[netip.Addr]bool
	names   *format.NameSet // each with an address that is ignored
	entries *format.NameSet
}

// Select returns the selection of args. It accepts an invalid name, since a block
// that was edited by hand can contain one, unless no file can contain that name.
func Select(args []string) (Selection, error) {
	s := Selection{args: args, addrs: map[netip.Addr]bool{}}
	var names, entries []byte
	for i, arg := range args {
		e, err := parseSelector(arg)
		switch {
		case err != nil:
			return Selection{}, err
		case e.Names == nil:
			s.addrs[e.Addr] = true
		case e.Addr.IsValid():
			entries = e.Append(withRoom(entries, args[i:]), "\n")
		default:
			e.Addr = netip.IPv6Unspecified()
			names = e.Append(withRoom(names, args[i:]), "\n")
		}
		if len(names)+len(entries) > format.MaxSize {
			return Selection{}, errors.New("the names do not fit in a hosts file")
		}
	}
	s.names = format.NamesIn(names)
	s.entries = format.NamesIn(entries)
	return s, nil
}

// withRoom returns text or, if that is nil, a new buffer with room for args as lines.
// Growing the buffer step by step would take several times the memory.
func withRoom(text []byte, args []string) []byte {
	if text != nil {
		return text
	}
	size := joinedSize(args) + len(args)*len("::\t\n")
	return make([]byte, 0, min(size, format.MaxSize))
}

// parseSelector parses one argument of Select. The result has no address if arg is a
// name, and no names if arg is an address.
func parseSelector(arg string) (Entry, error) {
	if IsAddr(arg) {
		return Entry{Addr: netip.MustParseAddr(arg).Unmap()}, nil
	}
	isWord := arg != "" && !strings.ContainsAny(arg, format.Blanks+"\n#")
	if isWord && !strings.ContainsAny(arg, ":=") {
		return Entry{Names: []string{arg}}, nil
	}
	e, err := ParseSpec(arg)
	switch {
	case err == nil:
		return e, nil
	case isWord:
		return Entry{Names: []string{arg}}, nil
	case slices.ContainsFunc(fields(arg), IsAddr):
		return Entry{}, err
	}
	return Entry{}, CheckName(arg)
}

// Has reports whether name is selected at addr.
func (s Selection) Has(addr netip.Addr, name string) bool {
	return s.has(addr, []byte(name))
}

func (s Selection) has(addr netip.Addr, name []byte) bool {
	return s.addrs[addr.Unmap()] || s.hasByName(addr, name)
}

func (s Selection) hasByName(addr netip.Addr, name []byte) bool {
	return s.names.Has(format.SameName, addr, name) || s.entries.Has(format.SameAddr, addr, name)
}

// CanAdopt reports whether name is selected and may be taken from a line outside
// every block. An address alone takes nothing from such a line, because many
// programs share addresses like 127.0.0.1.
func (s Selection) CanAdopt(addr netip.Addr, name []byte) bool {
	return s.hasByName(addr, name) && !format.IsStockName(name)
}

// Missing yields the arguments that select nothing in text, the lines of a block.
// For an entry, it yields "ADDRESS NAME" for each name that text lacks.
func (s Selection) Missing(text []byte) iter.Seq[string] {
	return func(yield func(string) bool) {
		foundAddrs := map[netip.Addr]bool{}
		names := newTally(s.names, format.SameName)
		entries := newTally(s.entries, format.SameAddr)
		var l line
		for raw := range format.Lines(text) {
			isEntry := l.parse(raw)
			if isEntry && s.addrs[l.addr] {
				foundAddrs[l.addr] = true
			}
			for _, name := range l.names {
				names.mark(l.addr, name)
				entries.mark(l.addr, name)
			}
		}
		for _, arg := range s.args {
			e, _ := parseSelector(arg) // Select has checked it
			isMissingAddr := e.Names == nil && !foundAddrs[e.Addr]
			if isMissingAddr && !yield(arg) {
				return
			}
			for _, name := range e.Names {
				more := true
				switch {
				case e.Addr.IsValid() && !entries.marked(e.Addr, name):
					more = yield(e.Addr.String() + " " + name)
				case !e.Addr.IsValid() && !names.marked(e.Addr, name):
					more = yield(name)
				}
				if !more {
					return
				}
			}
		}
	}
}

// A tally records which names of a set have been seen.
type tally struct {
	set  *format.NameSet
	like format.Likeness
	seen []bool
}

func newTally(set *format.NameSet, like format.Likeness) tally {
	return tally{set, like, make([]bool, set.Len())}
}

func (t tally) mark(addr netip.Addr, name []byte) {
	if i := t.set.First(t.like, addr, name); i != index.None {
		t.seen[i] = true
	}
}

// marked reports whether name, which must be in the set, has been seen.
func (t tally) marked(addr netip.Addr, name string) bool {
	return t.seen[t.set.First(t.like, addr, []byte(name))]
}

// checkPatterns fails if an argument looks like a pattern and is not literally in text.
func (s Selection) checkPatterns(text []byte) error {
	isPattern := func(arg string) bool { return strings.ContainsAny(arg, "*?") }
	if !slices.ContainsFunc(s.args, isPattern) {
		return nil
	}
	for arg := range s.Missing(text) {
		if isPattern(arg) {
			return fmt.Errorf("%s is a pattern, and patterns are not supported: list each name", Quote(arg))
		}
	}
	return nil
}

// editSelected passes edit each entry that has selected names, with a function that
// matches those names. The result has room for extra more bytes.
func (s Selection) editSelected(text []byte, eol string, extra int, edit func(out []byte, l line, selected nameTest) []byte) []byte {
	var addr netip.Addr // of the current line
	selected := func(name []byte) bool { return s.has(addr, name) }
	wanted := mayHave(func(name []byte) bool {
		return s.names.Has(format.SameName, addr, name) || s.entries.Has(format.SameName, addr, name)
	})
	if len(s.addrs) > 0 {
		wanted = anyLine
	}
	return rewrite(text, eol, extra, wanted, func(out []byte, l line) ([]byte, bool) {
		addr = l.addr
		if !slices.ContainsFunc(l.names, selected) {
			return out, false
		}
		return edit(out, l, selected), true
	})
}

// Delete removes the selected names from a block, including from disabled entries.
// If that removes the last entry, it returns no text, so that comments do not keep
// the block alive.
func (s Selection) Delete(current format.Layout, eol string) ([]byte, error) {
	if err := s.checkPatterns(current.Text(nil)); err != nil {
		return nil, err
	}
	text := current.Text(s.has)
	deleted := false
	out := s.editSelected(text, eol, MaxLine, func(out []byte, l line, selected nameTest) []byte {
		deleted = true
		return l.appendWithout(out, eol, selected)
	})
	if deleted && !hasEntry(out) {
		return nil, nil
	}
	return out, nil
}

func hasEntry(text []byte) bool {
	for range All(text) {
		return true
	}
	return false
}
