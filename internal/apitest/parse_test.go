package apitest

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"github.com/hostsfile/hostsfile"
	tk "github.com/hostsfile/hostsfile/internal/testkit"
)

func TestParse(t *testing.T) {
	data := []byte(tk.Base + tk.BlockB + tk.Begin("empty") + tk.End("empty") + tk.BlockA + "::1 A.Test. # b.test\n" + tk.Begin("orphan") + tk.BlockB)
	hosts, err := hostsfile.Parse(data)
	tk.Must(t, err)
	clear(data)
	clear(hosts.Entries("a")[0].Names)
	clear(hosts.Owners())

	tk.Same(t, hosts.Owners(), []string{"b", "empty", "a"})
	tk.Same(t, hosts.Entries("a"), tk.One)
	tk.Same(t, hosts.Entries("b"), tk.Specs("192.0.2.2 b.test", "192.0.2.2 b.test"))
	tk.Same(t, hosts.Entries(""), tk.Specs(tk.Base, "::1 A.Test. # b.test"))
	tk.Same(t, hosts.Entries("orphan"), nil)
	tk.Same(t, hosts.Lookup("a.TEST."), []hostsfile.Match{{Addr: tk.One[0].Addr, Owner: "a", Line: 8}, {Addr: tk.Specs("::1 x")[0].Addr, Line: 10}})
	tk.Same(t, hosts.Lookup("test"), nil)
	tk.Same(t, tk.Parse(t, "::1 \xd6\xd0 \u212a É\n").Lookup("\xce\xc4"), nil) // only ASCII is folded
	tk.Same(t, tk.Parse(t, "::1 \u212a\n").Lookup("k"), nil)

	var all []string
	for m, names := range hosts.All() {
		if all = append(all, fmt.Sprint(m.Line, m.Owner, names)); len(all) == 4 {
			break
		}
	}
	tk.Same(t, all, []string{"1[localhost]", "3b[b.test]", "8a[a.test]", "10[A.Test.]"})
}

func TestProblems(t *testing.T) {
	block := func(owner string, list ...string) string { return tk.Block(owner, tk.Specs(list...)) }
	for name, c := range map[string]struct{ content, want string }{
		"orphans":             {tk.Base + tk.End("a") + tk.Begin("b"), "2 orphan-marker a, 3 orphan-marker b"},
		"duplicates":          {tk.Base + tk.BlockA + tk.BlockA, "5 duplicate-block a"},
		"conflict":            {tk.Base + block("a", "db.test:192.0.2.1") + block("b", "DB.test.:192.0.2.2"), "3 conflict a, 6 conflict b"},
		"conflict with loose": {tk.Base + block("a", "localhost:192.0.2.1"), "1 conflict, 3 conflict a"},
		"partial conflict":    {tk.Base + block("a", "x=::1", "x=::2") + block("b", "x=::1"), "4 conflict a, 7 conflict b"},
		"two families":        {tk.Base + block("a", "db:192.0.2.1") + block("b", "db=::2"), ""},
		"same addresses":      {tk.Base + block("a", "x=::1", "x=::2", "x=::3") + block("b", "x=::3", "x=::2", "x=::1"), ""},
		"one owner":           {tk.Base + block("a", "x=::1", "x=::2"), ""},
		"cut head":            {"r-data\n#\n" + tk.BlockA, "0 no-localhost, 1 bad-line"},
		"bad lines":           {tk.Base + "192.0.2.1\n192.0.2.256 x\n", "2 bad-line, 3 bad-line"},
		"run together":        {tk.Base + "192.0.2.1 a\r192.0.2.2 b\n", "2 bad-line"},
		"swapped":             {tk.Base + tk.Begin("a") + "box.test 192.0.2.3\n" + tk.End("a"), "3 swapped a"},
		"NULs":                {tk.Base + "\x00\x00" + tk.BlockA, "2 nul a"},
		"BOM":                 {"\ufeff" + tk.Base, "1 bom"},
		"BOM before comment":  {"\ufeff# hosts\n" + tk.Base, ""},
		"long line":           {tk.Base + "::1" + strings.Repeat(" ", 506) + "n\n::1" + strings.Repeat(" ", 507) + "n\n", "3 long-line"},
		"long comment":        {tk.Base + strings.Repeat("#", 70000) + "\n", "2 long-line"},
		"longest marker":      {tk.Base + block(strings.Repeat("o", 465), "x=::1"), ""},
		"ten names":           {tk.Base + "::1 a b c d e f g h i j\n", "2 long-line"},
		"BOM on a later line": {tk.Base + "\ufeff# second file\n::1 a\ufeffb\n", "2 bom, 3 bom"},
		"bad names":           {tk.Base + "0.0.0.0 ads.test/\n0.0.0.0 a\u00a0b\n::1 ok *.test\n::1 bücher.test\n", "2 bad-name, 3 bad-name, 4 bad-name, 5 bad-name"},
		"numbers":             {tk.Base + "::1 1234\n::1 127.1\n::1 0X7f.1\n::1 1234. 0x 1e3 beef 1.2.3.4.test\n", "2 bad-name, 3 bad-name, 4 bad-name"},
		"lost newline":        {tk.Base + "192.0.2.1 old.test0.0.0.0 ads.test\n::1 node110.0.0.2\tb\n::1 a::2 b\n", "2 bad-line, 3 bad-line, 4 bad-line"},
		"CR in a comment":     {tk.Base + "# note\r192.0.2.1 a\n", "2 bad-line"},
		"zones":               {tk.Base + "fe80::5%lo r.test\nfe80::1%lo0 localhost\nfe80::1%lo0 localhost x\n", "2 zone, 4 zone"},
		"indent":              {tk.Base + " ::1 a\n\t# note\n", "2 indent"},
		"no newline":          {tk.Base + "::1 a", "2 no-newline"},
		"no newline needed":   {tk.Base + "::1 a#", ""},
		"::1 is 127.0.0.1":    {tk.Base + "::1 localhost node1\n" + block("a", "node1:192.0.2.11"), "2 conflict, 4 conflict a"},
		"both loopbacks":      {tk.Base + "::1 box\n" + block("a", "box:127.0.0.1"), ""},
		"GBK names":           {tk.Base + "::2 \xd6\xd0\n" + tk.Begin("a") + "::3 \xce\xc4\n" + tk.End("a"), "2 bad-name, 4 bad-name a"},
		"empty":               {"", "0 no-localhost"},
		"localhost disabled":  {"# " + tk.Base, "0 no-localhost"},

		"Debian":    {"127.0.0.1\tlocalhost\n127.0.1.1\tbox\n\n# IPv6\n::1     localhost ip6-localhost ip6-loopback\nff02::1 ip6-allnodes\nff02::2 ip6-allrouters\n", ""},
		"Ubuntu":    {"127.0.0.1 localhost\n127.0.1.1 box\n\n::1     ip6-localhost ip6-loopback\nfe00::0 ip6-localnet\nff00::0 ip6-mcastprefix\n", ""},
		"Red Hat":   {"127.0.0.1   localhost localhost.localdomain localhost4 localhost4.localdomain4\n::1         localhost localhost.localdomain localhost6 localhost6.localdomain6\n", ""},
		"macOS":     {"##\n# Host Database\n##\n127.0.0.1\tlocalhost\n255.255.255.255\tbroadcasthost\n::1             localhost\nfe80::1%lo0\tlocalhost\n", ""},
		"Windows":   {tk.CRLF("\ufeff# A sample file.\n#\n#      192.0.2.97     rhino.example.test   # a server\n\n#\t127.0.0.1       localhost\n#\t::1             localhost\n"), ""},
		"Alpine":    {"127.0.0.1\tlocalhost localhost.localdomain\n::1\t\tlocalhost localhost.localdomain\n", ""},
		"FreeBSD":   {"#\n::1\t\t\tlocalhost localhost.my.domain\n127.0.0.1\t\tlocalhost localhost.my.domain\n#\n#10.0.0.2\t\tmyname.my.domain myname\n", ""},
		"WSL":       {"# [network]\n127.0.0.1\tlocalhost\n127.0.1.1\tPC-1.\tPC-1\n\n::1     ip6-localhost ip6-loopback\nfe00::0 ip6-localnet\n", ""},
		"pod":       {"# Kubernetes-managed hosts file.\n127.0.0.1\tlocalhost\n::1\tlocalhost ip6-localhost ip6-loopback\nfe00::0\tip6-localnet\nfe00::0\tip6-mcastprefix\nfe00::1\tip6-allnodes\n10.244.0.5\tweb-0.web.default.svc.cluster.local\tweb-0\n", ""},
		"blocklist": {tk.Base + "127.0.0.1 local\n255.255.255.255 broadcasthost\n::1 localhost\nfe80::1%lo0 localhost\n0.0.0.0 0.0.0.0\n\n0.0.0.0 192.168.112.2o7.test\n0.0.0.0 ad_server.test # note\n", ""},
		"Docker":    {"127.0.0.1\tlocalhost\n::1\tlocalhost ip6-localhost ip6-loopback\nfe00::\tip6-localnet\n172.17.0.2\t0a1b2c3d4e5f\n", ""},
	} {
		t.Run(name, func(t *testing.T) {
			var got []string
			for _, p := range tk.Parse(t, c.content).Problems() {
				got = append(got, strings.TrimSpace(fmt.Sprint(p.Line, " ", p.Kind, " ", p.Owner)))
			}
			tk.Same(t, strings.Join(got, ", "), c.want)
		})
	}
}

func TestConflictKeepsBothAndNamesBoth(t *testing.T) {
	tk.BothModes(t, func(t *testing.T, inPlace bool) {
		f := tk.File(t, tk.Base, inPlace)
		tk.Update(t, f, "a", tk.One)
		problems := tk.Parse(t, tk.Compact(string(tk.Update(t, f, "b", tk.Two).After))).Problems()
		tk.Same(t, len(problems), 2)
		tk.Same(t, problems[0].Message, `"a.test" is 192.0.2.1 here, but 192.0.2.2 on line 6`)
		tk.Same(t, problems[1].Message, `"a.test" is 192.0.2.2 here, but 192.0.2.1 on line 3`)
	})
}

func TestConflictsMatchModel(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 2000 {
		content := tk.Base
		for range random.IntN(10) {
			entries := tk.Specs(fmt.Sprint("x=::", random.IntN(4)))
			if owner := []string{"", "a", "b", "c"}[random.IntN(4)]; owner == "" {
				content += tk.Lines(entries)
			} else {
				content += tk.Block(owner, entries)
			}
		}
		hosts := tk.Parse(t, content)
		lines := hosts.Lookup("x")
		addrs := func(owner string) map[netip.Addr]bool {
			set := map[netip.Addr]bool{}
			for _, m := range lines {
				if m.Owner == owner {
					set[m.Addr] = true
				}
			}
			return set
		}
		disagree := slices.ContainsFunc(lines, func(m hostsfile.Match) bool { return !maps.Equal(addrs(m.Owner), addrs(lines[0].Owner)) })

		var got, want []int
		for _, m := range lines {
			if disagree && slices.ContainsFunc(lines, func(r hostsfile.Match) bool { return r.Owner != m.Owner && r.Addr != m.Addr }) {
				want = append(want, m.Line)
			}
		}
		for _, p := range hosts.Problems() {
			if p.Kind == hostsfile.ProblemConflict {
				got = append(got, p.Line)
			}
		}
		if !slices.Equal(got, want) {
			t.Fatalf("conflicts on lines %v, want %v, in\n%s", got, want, content)
		}
	}
}

func TestLeadingNULMentionsMacOS(t *testing.T) {
	for line, want := range map[string]bool{"\x00\x00::1 a\n": true, "::1 a \x00\n": false} {
		problems := tk.Parse(t, tk.Base+line).Problems()
		tk.Same(t, problems[0].Kind, hostsfile.ProblemNUL)
		tk.Same(t, strings.Contains(problems[0].Message, "macOS"), want)
	}
}
