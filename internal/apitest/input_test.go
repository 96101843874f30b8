package apitest

import (
	"encoding/binary"
	"fmt"
	"net/netip"
	"os"
	"runtime"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/hostsfile/hostsfile"
	tk "github.com/hostsfile/hostsfile/internal/testkit"
)

func TestRefusesBadEntries(t *testing.T) {
	addr := netip.MustParseAddr("192.0.2.7")
	named := func(name string) hostsfile.Entry { return hostsfile.Entry{Addr: addr, Names: []string{"ok", name}} }
	zoned := func(zone string) hostsfile.Entry {
		return hostsfile.Entry{Addr: netip.MustParseAddr("fe80::1").WithZone(zone), Names: []string{"ok"}}
	}
	for _, c := range []struct {
		entry hostsfile.Entry
		cause string
	}{
		{named(""), "empty"},
		{named("a b"), `"a b" contains ' '`},
		{named("a#b"), "'#'"},
		{named("a,b"), "','"},
		{named("a\n10.0.0.1 b"), `'\n'`},
		{named("a\x00"), `'\x00'`},
		{named(strings.Repeat("n", 254)), "253"},
		{named("*.test"), "wildcards"},
		{named(".test"), "empty label"},
		{named("bücher.test"), "punycode"},
		{named("192.0.2.1"), "swapped"},
		{named("2001:db8::1"), "swapped"},
		{zoned("eth0\n10.0.0.1 b"), "zone"},
		{zoned(strings.Repeat("z", 300)), "zone"},
		{hostsfile.Entry{Names: []string{"db"}}, "no address"},
		{hostsfile.Entry{Addr: addr}, "no name"},
	} {
		entries := []hostsfile.Entry{tk.One[0], c.entry}
		// A directory would be refused for another cause, had it been opened.
		tk.WantError(t, hostsfile.Update(t.TempDir(), "a", entries), hostsfile.ErrInvalid, "entry 2", c.cause)

		f := tk.File(t, tk.BlockA, false)
		tk.Untouched(t, f.Path, func() {
			_, err := f.UpdateFunc(ctx, "a", func([]hostsfile.Entry) ([]hostsfile.Entry, error) { return entries, nil })
			tk.WantError(t, err, hostsfile.ErrInvalid, f.Path, c.cause)
		})
	}
}

func TestRefusesBadOwners(t *testing.T) {
	path := tk.Scratch(t, tk.Base)
	tk.Untouched(t, path, func() {
		for _, owner := range []string{"", "a\nb", "a\rb", "a\tb", "a\x00", "a\x7f", "a\u0085b", "a\u2028b", "\xff", " a", "a ", "a\u00a0", strings.Repeat("o", 466)} {
			tk.WantError(t, hostsfile.Update(path, owner, tk.One), hostsfile.ErrInvalid, "owner")
			tk.WantError(t, hostsfile.Remove(path, owner), hostsfile.ErrInvalid, "owner")
		}
	})
}

func TestRefusesOtherEncodings(t *testing.T) {
	files := map[string]string{"127.0.0.1 localhost\r::1 localhost\r": "CR"}
	for _, text := range []string{"\ufeff" + tk.CRLF(tk.Base), tk.Base, "\r\n" + tk.Base, "#上海\n" + tk.Base, "中文\n" + tk.Base, "Привет\r\n" + tk.Base} {
		for _, order := range []binary.ByteOrder{binary.LittleEndian, binary.BigEndian} {
			data, err := binary.Append(nil, order, utf16.Encode([]rune(text)))
			tk.Must(t, err)
			files[string(data)] = "UTF-16" + order.String()[:1] + "E"
			if strings.HasPrefix(text, "\ufeff") {
				files[string(data)] = "-f UTF-16 -t"
			}
		}
	}
	tk.BothModes(t, func(t *testing.T, inPlace bool) {
		for content, cause := range files {
			f := tk.File(t, content, inPlace)
			tk.Untouched(t, f.Path, func() {
				_, err := f.Update(ctx, "a", tk.One)
				tk.WantError(t, err, hostsfile.ErrEncoding, cause, "convert")
			})
			_, err := hostsfile.Parse([]byte(content))
			tk.WantError(t, err, hostsfile.ErrEncoding)
			_, err = f.Edit(ctx, func([]byte) ([]byte, error) { return []byte(tk.Base), nil }) // the way to convert it
			tk.Must(t, err)
		}
	})
}

func TestOnlyLineMayEndInCR(t *testing.T) {
	tk.BothModes(t, func(t *testing.T, inPlace bool) {
		for _, before := range []string{"127.0.0.1 localhost\r", tk.BlockA + "127.0.0.1 localhost\r"} {
			f := tk.File(t, before, inPlace)
			tk.Update(t, f, "a", nil)
			tk.Update(t, f, "a", tk.One)
			hosts := tk.Parse(t, tk.Read(t, f.Path))
			tk.Same(t, append(hosts.Entries(""), hosts.Entries("a")...), append(tk.Specs(tk.Base), tk.One...))
		}
	})
}

// A crash leaves runs of NULs, and PowerShell's >> appends UTF-16 to any file.
func TestOtherNULsAreNotUTF16(t *testing.T) {
	for _, content := range []string{"::1 x\x00\x00\x00\x00\n\x00\x00\x00\n", "::1 x\x00\n" + tk.Base, tk.Base + ":\x00:\x001\x00 \x00x\x00\n"} {
		f := tk.File(t, content, false)
		tk.Update(t, f, "a", tk.One)
		tk.WantCompact(t, f.Path, content+tk.BlockA)
	}
}

func TestRefusesBadPaths(t *testing.T) {
	tk.WantError(t, hostsfile.Update("", "a", tk.One), hostsfile.ErrInvalid, "empty")
	tk.WantError(t, hostsfile.Update(t.TempDir(), "a", tk.One), hostsfile.ErrInvalid, "directory")

	size := int64(64 << 30)
	if runtime.GOOS == "windows" { // where it would not be sparse
		size = 256<<20 + 1
	}
	path := tk.Scratch(t, tk.Base)
	tk.Must(t, os.Truncate(path, size))
	tk.WantError(t, hostsfile.Update(path, "a", tk.One), hostsfile.ErrTooLarge, path, "256 MiB")
	_, err := hostsfile.ReadFile(path)
	tk.WantError(t, err, hostsfile.ErrTooLarge)
}

func TestRefusesToOutgrowTheLimit(t *testing.T) {
	tk.Slow(t)
	tk.BothModes(t, func(t *testing.T, inPlace bool) {
		f := tk.File(t, tk.Base, inPlace)
		tk.Must(t, os.Truncate(f.Path, 256<<20))
		_, err := f.Update(ctx, "a", tk.One)
		tk.WantError(t, err, hostsfile.ErrTooLarge)
		tk.Same(t, tk.Stat(t, f.Path).Size(), 256<<20)
	})
}

func TestParseEntries(t *testing.T) {
	for spec, want := range map[string]string{
		"db:192.0.2.5":              "192.0.2.5\tdb",
		"db db2:192.0.2.5":          "192.0.2.5\tdb db2",
		"db db2:2001:db8::5":        "2001:db8::5\tdb db2",
		"db;db2:192.0.2.5":          "192.0.2.5\tdb db2",
		"db;db2=::1":                "::1\tdb db2",
		"db=2001:db8::5":            "2001:db8::5\tdb",
		"db = [2001:db8::5]":        "2001:db8::5\tdb",
		"web:2001:db8::5":           "2001:db8::5\tweb",
		"db:2001:db8::5":            "2001:db8::5\tdb",
		"db: 192.0.2.5":             "192.0.2.5\tdb",
		"dc01:fd00::1":              "fd00::1\tdc01",
		"feed:fd00::1":              "fd00::1\tfeed",
		"db:::1":                    "::1\tdb",
		"db:[::1]":                  "::1\tdb",
		"123=192.0.2.5":             "192.0.2.5\t123",
		"db:::ffff:192.0.2.5":       "192.0.2.5\tdb",
		"192.0.2.5 db db2 # note=x": "192.0.2.5\tdb db2",
		" fe80::1%eth0\tdb\r\n":     "fe80::1%eth0\tdb",
	} {
		tk.Same(t, tk.Lines(tk.Specs(spec)), want+"\n")
	}
	for spec, cause := range map[string]string{
		"db 192.0.2.5":             "swapped",
		"db ::1":                   "swapped",
		"db 2001:db8::5":           "swapped",
		"db\u00a0db2:192.0.2.5":    "a no-break space",
		"192.0.2.5\u00a0db":        "a no-break space",
		"192.0.2.5 d\u200bb":       "a zero-width space",
		"\ufeff192.0.2.5 db":       "a byte order mark",
		"192.0.2.5\u3000db":        "a special space",
		"192.0.2.5 db\u200e":       "an invisible character",
		"db fd00:1::5":             "swapped",
		"192.0.2.5:db":             "swapped",
		"192.0.2.5=db":             "swapped",
		"2001:db8::5":              "no name",
		"fd00:1::5":                "no name",
		"2a00:1450:4001::200e":     "no name",
		"ff02:1::1":                "no name",
		"fec0:1::1":                "no name",
		"fe80:::1":                 "IPv6",
		"[::1] db":                 `"[::1]" is not an IP address`,
		"192.0.2.5:80 db":          `"192.0.2.5:80" is not an IP address`,
		"192.0.2.300 db:192.0.2.1": "mistyped",
		"fe80::1":                  "no name",
		"192.0.2.5":                "no name",
		"192.0.2.5 # db":           "no name",
		"=192.0.2.5":               "no name",
		"123:192.0.2.5":            "IPv6",
		"db:host-gateway":          `"host-gateway" is not an IP address`,
		"192.0.2.300 db":           "not an IP address",
		"db":                       "not an IP address",
		"192.0.2.5 a#b":            "'#'",
		"::1 a # x\n::2 b":         "more than one line",
		"":                         "no address",
		"# 192.0.2.5 db.test":      "no address",
	} {
		_, err := hostsfile.ParseEntries("192.0.2.1 ok", spec)
		tk.WantError(t, err, hostsfile.ErrInvalid, cause)
	}
}

func TestFromAddrMap(t *testing.T) {
	names := map[string][]string{"10.0.0.2": {"b", "a", "b"}, "10.0.0.10": {"c"}, "10.0.0.1": {"d"}, "10.0.0.3": nil}
	entries, err := hostsfile.FromAddrMap(names)
	tk.Must(t, err)
	tk.Same(t, tk.Lines(entries), "10.0.0.1\td\n10.0.0.10\tc\n10.0.0.2\ta b\n")
	tk.Same(t, names["10.0.0.2"], []string{"b", "a", "b"})
}

func TestFromAddrMapSkipsBadRecords(t *testing.T) {
	for _, c := range []struct{ key, name, cause string }{
		{"db", "10.0.0.1", `key "db": not an IP address`},
		{"10.0.0.1", "a b", `key "10.0.0.1": name "a b"`},
		{"10.0.0.2", "", "empty"},
		{"fe80::1%a\n::1 b", "db", "zone"},
	} {
		names := map[string][]string{"10.0.0.1": {"z", "a"}, "unused": nil}
		names[c.key] = append(names[c.key], c.name)
		entries, err := hostsfile.FromAddrMap(names)
		tk.WantError(t, err, hostsfile.ErrInvalid, c.cause)
		tk.Same(t, entries, tk.Specs("10.0.0.1 a z"))
	}
}

func TestFromAddrMapKeepsItsErrorShort(t *testing.T) {
	names := map[string][]string{}
	for i := range 1000 {
		names[fmt.Sprint("::", i)] = []string{strings.Repeat("\n", 1000)}
	}
	entries, err := hostsfile.FromAddrMap(names)
	tk.Same(t, entries, nil)
	tk.WantError(t, err, hostsfile.ErrInvalid, `key "::0"`, "invalid records: 1000")
	if len(err.Error()) > 300 || strings.Contains(err.Error(), "\n") {
		t.Errorf("the error is not one short line: %q", err)
	}
}
