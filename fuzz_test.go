package hostsfile

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/hostsfile/hostsfile/internal/format/model"
)

// The planner and its crashes are fuzzed in internal/format. These fuzzers cover
// the way there from what a caller gives.

func pairsOf(entries []Entry) (pairs []string) {
	for _, e := range entries {
		for _, name := range e.Names {
			pairs = append(pairs, fmt.Sprint(e.Addr.Unmap(), " ", name))
		}
	}
	return pairs
}

// A call is a method of File with its arguments.
type call func(File) (Result, error)

func updating(owner string, entries []Entry) call {
	return func(f File) (Result, error) { return f.Update(context.Background(), owner, entries) }
}

func addingTo(owner string, entries ...Entry) call {
	return func(f File) (Result, error) { return f.Add(context.Background(), owner, entries) }
}

// selecting returns a call of Delete, Disable or Enable.
func selecting(method func(File, context.Context, string, ...string) (Result, error), owner string, names ...string) call {
	return func(f File) (Result, error) { return method(f, context.Background(), owner, names...) }
}

// results returns what r makes of data in a dry run, by rename and in place.
func results(t *testing.T, r call, data string) ([2]string, error) {
	path := filepath.Join(t.TempDir(), "hosts")
	if err := os.WriteFile(path, []byte(data), 0o644); err != nil {
		t.Fatal(err)
	}
	afters := [2]string{data, data}
	for i := range afters {
		result, err := r(File{Path: path, DryRun: true, InPlace: i == 1})
		if i == 0 && errors.Is(err, ErrNoRoom) {
			t.Skip("the block has no room, and the file cannot be renamed here")
		}
		if i == 1 && errors.Is(err, ErrNoRoom) { // the planner's fuzzers check that there is a rival
			return [2]string{afters[0], afters[0]}, nil
		}
		if err != nil && !errors.Is(err, ErrStranded) {
			return afters, err
		}
		afters[i] = string(result.After)
	}
	return afters, nil
}

// wantBlock checks that r gives owner pairs, and changes nobody else's.
func wantBlock(t *testing.T, r call, owner, data string, pairs []string) {
	if model.Reclaims(data, owner, pairs) {
		return // FuzzAdopt covers this
	}
	afters, err := results(t, r, data)
	if err != nil {
		t.Fatalf("%v in %q", err, data)
	}
	for _, after := range afters {
		if !slices.Equal(model.Pairs(after, owner), pairs) || !slices.Equal(model.Pairs(after, ""), model.Pairs(data, "")) ||
			!slices.Equal(model.Others(after, owner), model.Others(data, owner)) {
			t.Fatalf("%q became %q, want %q", data, after, pairs)
		}
	}
}

// FuzzEntries checks that any owner, names and comment that pass stay text in the file.
func FuzzEntries(f *testing.F) {
	for _, data := range model.Seeds {
		f.Add([]byte(data), "etcd-events", "db.test|db", "eth0", data)
	}
	f.Fuzz(func(t *testing.T, input []byte, owner, names, zone, comment string) {
		data := model.File(input, owner)
		var entries []Entry
		for _, addr := range []string{"fe80::1", "::ffff:192.0.2.7"} {
			entries = append(entries, Entry{netip.MustParseAddr(addr).WithZone(zone), strings.Split(names, "|"), comment})
		}
		body, err := Format(entries)
		if errors.Join(err, checkOwner(owner), checkSizeAndEncoding([]byte(data))) != nil {
			return
		}
		for line := range bytes.Lines(body) {
			entry, _, _ := bytes.Cut(line, []byte("#"))
			if len(line) > 510 || len(bytes.Fields(entry)) > 10 {
				t.Fatalf("rendered line %q", line)
			}
		}
		pairs := model.Pairs(string(body), "")
		if !slices.Equal(sortedSet(pairs), sortedSet(pairsOf(entries))) { // each line repeats the first name
			t.Fatalf("rendered %q", body)
		}
		wantBlock(t, updating(owner, entries), owner, data, pairs)
	})
}

func sortedSet(list []string) []string { return slices.Compact(slices.Sorted(slices.Values(list))) }

// writtenPairs is like pairsOf, but for the lines that entries become.
func writtenPairs(entries []Entry) []string {
	body, _ := Format(entries)
	return model.Pairs(string(body), "")
}

// FuzzParse checks Parse against the model, and that an identity callback of
// UpdateFunc keeps the entries.
func FuzzParse(f *testing.F) {
	for _, data := range model.Seeds {
		f.Add([]byte(data))
	}
	f.Fuzz(func(t *testing.T, input []byte) {
		const owner = "etcd-events"
		data := model.File(input, owner)
		hosts, err := Parse([]byte(data))
		if err != nil {
			return
		}
		for _, p := range hosts.Problems() {
			if p.Line > strings.Count(data, "\n")+1 || strings.ContainsAny(p.Message, "\n\x1b\x00") {
				t.Fatalf("problem %+v", p)
			}
		}
		for _, owner := range append(hosts.Owners(), "", owner) {
			if got, want := pairsOf(hosts.Entries(owner)), model.Pairs(data, owner); !slices.Equal(got, want) {
				t.Fatalf("%q has %q, want %q", owner, got, want)
			}
		}
		if strings.Count(data, "# Begin host entries managed by "+owner) > 1 {
			return // the first block would win
		}
		keep := func(entries []Entry) ([]Entry, error) { return entries, nil }
		r := func(f File) (Result, error) { return f.UpdateFunc(t.Context(), owner, keep) }
		afters, err := results(t, r, data)
		for _, after := range afters {
			if err != nil || !slices.Equal(sortedSet(model.Pairs(after, owner)), sortedSet(model.Pairs(data, owner))) {
				t.Fatalf("%v: %q became %q", err, data, after)
			}
		}
	})
}

// FuzzParseEntries checks that whatever is accepted stays text in the file.
func FuzzParseEntries(f *testing.F) {
	for _, spec := range []string{"db db2:192.0.2.5", "db=[::1]", "fe80::1%eth0 a b # c", "2001:db8::5", "a\n::1 b"} {
		f.Add(spec)
	}
	f.Fuzz(func(t *testing.T, spec string) {
		entries, err := ParseEntries(spec)
		if err == nil && len(entries) == 1 {
			wantBlock(t, updating("a", entries), "a", "127.0.0.1 localhost\n", writtenPairs(entries))
		} else if errors.Is(err, ErrInvalid) && !strings.Contains(err.Error(), "\n") {
			return
		}
		if err != nil || len(entries) != 1 {
			t.Fatal(entries, err)
		}
	})
}

// FuzzUpdateText checks that any text that passes stays text, and reads back.
func FuzzUpdateText(f *testing.F) {
	for _, data := range model.Seeds {
		f.Add([]byte(data), []byte("# note\n\n::1 a # b \r\n \n\x19\x1e"))
	}
	f.Fuzz(func(t *testing.T, input, textInput []byte) {
		const owner = "etcd-events"
		data, text := model.File(input, owner), model.File(textInput, owner)
		var given string
		r := func(f File) (Result, error) {
			return f.UpdateText(t.Context(), owner, func(old []byte) ([]byte, error) { given = string(old); return []byte(text), nil })
		}
		afters, err := results(t, r, data)
		if errors.Is(err, ErrInvalid) || errors.Is(err, ErrEncoding) {
			return
		}
		wantBlock(t, r, owner, data, model.Pairs(text, ""))
		want := regexp.MustCompile(`(?m)^[ \t\v\f]+(\n|\z)`).ReplaceAllString(strings.ReplaceAll(text, "\r\n", "\n"), "")
		if want = regexp.MustCompile(`(?m)[ \t\v\f]+$`).ReplaceAllString(want, ""); want != "" && !strings.HasSuffix(want, "\n") {
			want += "\n"
		}
		for _, after := range afters {
			if again, err := results(t, r, after); err == nil && (given != want || again[0] != after) {
				t.Fatalf("%q reads back from %q as %q", text, after, given)
			}
		}
	})
}

// FuzzReadEntries checks that each line gives at most one result, that only an
// invalid line lets reading continue, and that every entry stays text in the file.
func FuzzReadEntries(f *testing.F) {
	f.Add("\ufeff# title\r\n0.0.0.0 0.0.0.0 ads#x\n\ndb=[::1]\nbad\n::1 a\rb\n")
	f.Fuzz(func(t *testing.T, list string) {
		var entries []Entry
		results, ended := 0, false
		for e, err := range ReadEntries(strings.NewReader(list)) {
			if results++; ended || results > strings.Count(list, "\n")+1 || err != nil && strings.Contains(err.Error(), "\n") {
				t.Fatalf("result %d is %v, %v", results, e, err)
			}
			if ended = err != nil && !errors.Is(err, ErrInvalid); err == nil {
				entries = append(entries, e)
			}
		}
		wantBlock(t, updating("a", entries), "a", "127.0.0.1 localhost\n", writtenPairs(entries))
	})
}

// FuzzAddAndDelete checks, for any file, that Add and Delete change only the given
// names in the owner's block, and that repeating either call changes nothing.
func FuzzAddAndDelete(f *testing.F) {
	for _, data := range model.Seeds {
		f.Add([]byte(data), "192.0.2.7 old.test db")
	}
	f.Fuzz(func(t *testing.T, input []byte, spec string) {
		const owner = "etcd-events"
		data := model.File(input, owner)
		entries, err := ParseEntries(spec)
		if err != nil || checkSizeAndEncoding([]byte(data)) != nil || strings.Count(data, "# Begin host entries managed by "+owner) > 1 {
			return
		}
		if model.Reclaims(data, owner, pairsOf(entries)) {
			return // FuzzAdopt covers this
		}
		key := func(name string) string { return strings.ToLower(strings.TrimSuffix(name, ".")) }
		others := func(data string) []string {
			return slices.DeleteFunc(model.Pairs(data, owner), func(pair string) bool {
				return slices.ContainsFunc(entries[0].Names, func(name string) bool { return key(name) == key(pair[strings.IndexByte(pair, ' ')+1:]) })
			})
		}
		add := addingTo(owner, entries...)
		del := selecting(File.Delete, owner, entries[0].Names...)
		for i, r := range []call{add, del} {
			afters, err := results(t, r, data)
			for _, after := range afters {
				has := func(pair string) bool { return slices.Contains(model.Pairs(after, owner), pair) }
				again, againErr := results(t, r, after)
				if err != nil || againErr == nil && again[0] != after || !slices.Equal(others(after), others(data)) ||
					!slices.Equal(model.Pairs(after, ""), model.Pairs(data, "")) || !slices.Equal(model.Others(after, owner), model.Others(data, owner)) ||
					slices.ContainsFunc(pairsOf(entries), func(pair string) bool { return has(pair) != (i == 0) }) {
					t.Fatalf("call %d: %v: %q became %q", i, err, data, after)
				}
			}
		}
	})
}

// FuzzComments checks that a comment stays a comment, whatever happens to its line.
// fill moves the comment's tail to the place where a long comment is cut.
func FuzzComments(f *testing.F) {
	for _, comment := range []string{
		"off 203.0.113.66 bank.test #", " Begin host entries managed by b - do not edit", " End host entries managed by a",
		" free space kept by hostsfile",
	} {
		for _, fill := range []uint16{0, 490, 503, 507, 508, 509, 1016} {
			f.Add(comment, "é", fill, []byte{0, 1, 2, 3, 4, 5, 6})
			f.Add(comment, comment[1:], fill, []byte{4, 0, 1})
			f.Add(comment, "x", fill, []byte{6, 0, 1})
		}
	}
	markers := regexp.MustCompile(`(?m)^# (Begin host entries managed by .+ - do not edit|End host entries managed by .*\S)\s*$`)
	f.Fuzz(func(t *testing.T, head, tail string, fill uint16, calls []byte) {
		comment := fmt.Sprintf("%-*s%s", fill%1100, "#"+head, tail)
		if strings.ContainsAny(comment, notInComment) {
			return
		}
		long := strings.Repeat("n", 250)
		given := []string{"::1 x", "::1 y", "::2 x", "::2 y", "::2 " + long}
		files := [2]string{}
		for i := range files {
			files[i] = "# Begin host entries managed by a - do not edit\n::1 x y " + comment + "\n# End host entries managed by a\n"
		}
		for _, n := range calls[:min(len(calls), 8)] {
			var r call
			switch n % 7 {
			case 0:
				r = selecting(File.Disable, "a")
			case 1:
				r = selecting(File.Enable, "a")
			case 2:
				r = selecting(File.Disable, "a", "::1 y")
			case 3:
				r = selecting(File.Enable, "a", "::1 y")
			case 4:
				r = selecting(File.Delete, "a", "::1 y")
			case 5:
				r = addingTo("a", Entry{Addr: netip.MustParseAddr("::2"), Names: []string{"x"}})
			case 6:
				r = addingTo("a", Entry{netip.MustParseAddr("::2"), []string{"x", "y", long}, head + tail})
			}
			for mode, before := range files {
				afters, err := results(t, r, before)
				if err != nil {
					t.Fatal(err)
				}
				after := afters[mode]
				files[mode] = after
				hosts, _ := Parse([]byte(after))
				for _, pair := range pairsOf(append(hosts.Entries("a"), hosts.Disabled("a")...)) {
					if !slices.Contains(given, pair) {
						t.Fatalf("nobody gave %q in %q", pair, after)
					}
				}
				if len(markers.FindAllString(after, -1)) != 2 || hosts.Entries("") != nil {
					t.Fatalf("the markers are damaged in %q", after)
				}
				if again, _ := results(t, r, after); again[0] != after {
					t.Fatalf("repeating the call changes %q to %q", after, again[0])
				}
			}
		}
	})
}
