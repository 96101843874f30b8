package migratetest

import (
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/hostsfile/hostsfile"
	tk "github.com/hostsfile/hostsfile/internal/testkit"
)

// A sample describes a file that a tool's old release has written. Its content is
// before + old + after.
type sample struct {
	tool          string
	adopt         hostsfile.Adopt
	before, after string   // other people's lines
	old           string   // the tool's lines
	left          string   // the part of old that belongs to other people
	name          string   // a name in old, to which the update gives a new address
	keep          []string // other entries that the new block needs
	crlf          bool
}

func named(want string) func(netip.Addr, string) bool {
	return func(_ netip.Addr, name string) bool { return name == want }
}

var samples = []sample{
	{
		tool:   "Tailscale",
		adopt:  hostsfile.Adopt{Begin: tailscaleBegin, End: tailscaleEnd},
		before: "# localhost name resolution is handled within DNS itself.\n#\t127.0.0.1       localhost\n",
		old: tailscaleBegin + "\n# This section contains MagicDNS entries for Tailscale.\n# Do not edit this section manually.\n\n" +
			"100.64.0.1 pi.tailnet.ts.net. pi\n100.64.0.2 gone.tailnet.ts.net. gone\n\n" + tailscaleEnd + "\n",
		name: "pi.tailnet.ts.net.",
		crlf: true,
	},
	{
		tool:   "CRC",
		adopt:  hostsfile.Adopt{Begin: crcBegin, End: crcEnd},
		before: "127.0.0.1        localhost\n\n",
		old:    crcBegin + "\n192.168.130.11   api.crc.testing oauth-openshift.apps-crc.testing\n" + crcEnd + "\n",
		name:   "api.crc.testing",
	},
	{
		tool: "CRC before it had markers",
		adopt: hostsfile.Adopt{Begin: crcBegin, End: crcEnd, Name: func(_ netip.Addr, name string) bool {
			return strings.HasSuffix(name, ".crc.testing") || strings.HasSuffix(name, ".apps-crc.testing")
		}},
		old:  "127.0.0.1 localhost api.crc.testing oauth-openshift.apps-crc.testing\n",
		left: "127.0.0.1 localhost\n",
		name: "api.crc.testing",
	},
	{
		tool:   "nerdctl",
		adopt:  hostsfile.Adopt{Begin: "# <nerdctl>", End: "# </nerdctl>"},
		before: "192.0.2.7       from-the-host\n",
		old: "# <nerdctl>\n127.0.0.1\tlocalhost localhost.localdomain\n::1\t\tlocalhost localhost.localdomain\n" +
			"10.4.1.2        web web.bridge\n# </nerdctl>\n",
		name: "web",
		keep: []string{"127.0.0.1 localhost"}, // the whole section is adopted, including localhost
	},
	{
		tool:   "kt-connect",
		adopt:  hostsfile.Adopt{Begin: ktBegin, End: ktEnd},
		before: tk.Base + "\n",
		old:    ktBegin + "\n10.96.0.10 shop.default.svc.cluster.local\n10.96.0.10 shop\n" + ktEnd + "\n",
		after:  "\n",
		name:   "shop",
	},
	{
		tool:   "vagrant-hostmanager",
		adopt:  hostsfile.Adopt{Begin: "## vagrant-hostmanager-start id: 2b", End: "## vagrant-hostmanager-end"},
		before: tk.Base + "\n## vagrant-hostmanager-start id: 1a\n192.168.56.9\tfirst\n## vagrant-hostmanager-end\n\n",
		old:    "## vagrant-hostmanager-start id: 2b\n192.168.56.10\tweb\n192.168.56.10\tweb.test\n\n## vagrant-hostmanager-end\n",
		after:  "\n## vagrant-hostmanager-start id: 2b3c\n192.168.56.11\tthird\n## vagrant-hostmanager-end\n\n",
		name:   "web.test",
	},
	{
		tool:   "Ansible",
		adopt:  hostsfile.Adopt{Begin: "# BEGIN ANSIBLE MANAGED BLOCK", End: "# END ANSIBLE MANAGED BLOCK"},
		before: tk.Base,
		old:    "# BEGIN ANSIBLE MANAGED BLOCK\n# databases\n  10.0.0.5 db # primary\n\n{{ no entry }}\n# END ANSIBLE MANAGED BLOCK\n",
		after:  "# BEGIN ANSIBLE MANAGED BLOCK web\n10.0.0.6 web\n# END ANSIBLE MANAGED BLOCK web\n",
		name:   "db",
	},
	{
		tool:   "hostctl",
		adopt:  hostsfile.Adopt{Begin: "# profile.on shop", End: "# end"},
		before: tk.Base + "\n" + hostctlBanner + "\n# profile.on blog\n127.0.0.1 blog.loc\n# end\n\n",
		old:    "# profile.on shop\n127.0.0.1 shop.loc\n127.0.0.1 cart.loc\n# end\n",
		after:  "\n# profile.off staging\n# 10.0.0.8 shop.loc\n# end\n",
		name:   "shop.loc",
	},
	{
		tool:   "devenv",
		adopt:  hostsfile.Adopt{Begin: "# profile.on devenv-5f3a", End: "# end"},
		before: tk.Base + "\n" + hostctlBanner + "\n",
		old:    "# profile.on devenv-5f3a\n127.0.0.1 app.test\n# end\n",
		name:   "app.test",
	},
	{
		tool:   "wesher",
		adopt:  hostsfile.Adopt{Tag: wesherTag},
		before: tk.Base,
		old:    "10.0.0.1\tnode1\t" + wesherTag + "\n192.0.2.7 between\n10.0.0.2\tgone\t" + wesherTag + "\n",
		left:   "192.0.2.7 between\n",
		after:  "10.9.0.1\tfar\t" + wesherTag + "2\n", // another interface
		name:   "node1",
	},
	{
		tool:  "ddev",
		adopt: hostsfile.Adopt{Name: hasSuffix(".ddev.site")},
		old: "127.0.0.1 localhost a.ddev.site mine.test b.ddev.site c.ddev.site d.ddev.site e.ddev.site f.ddev.site # loopback\n" +
			"127.0.0.1 g.ddev.site h.ddev.site\n",
		left: "127.0.0.1 localhost mine.test # loopback\n",
		name: "a.ddev.site",
	},
	{
		tool:   "kubefwd",
		adopt:  hostsfile.Adopt{Name: inKubefwdRange},
		before: "127.0.0.1        localhost\n127.0.1.1        laptop\n",
		old:    "127.1.27.1       shop shop.default shop.default.svc.cluster.local\n127.1.27.2       gone gone.default\n",
		name:   "shop.default",
	},
	{
		tool:   "minikube",
		adopt:  hostsfile.Adopt{SameNames: true},
		before: tk.Base,
		old:    "192.168.49.1\thost.minikube.internal\n",
		after:  "192.168.49.2\tcontrol-plane.minikube.internal\n",
		name:   "host.minikube.internal",
	},
	{
		tool:   "Lima",
		adopt:  hostsfile.Adopt{Name: named("host.lima.internal")},
		before: tk.Base,
		old:    "192.168.5.2\thost.lima.internal\n",
		name:   "host.lima.internal",
	},
	{
		tool:   "cloud-init",
		adopt:  hostsfile.Adopt{Name: func(addr netip.Addr, _ string) bool { return addr == netip.MustParseAddr("127.0.1.1") }},
		before: "# Your system has configured 'manage_etc_hosts' as True.\n#\n",
		old:    "127.0.1.1 vm.example.com vm\n",
		after:  tk.Base + "\n::1 localhost ip6-localhost ip6-loopback\nff02::1 ip6-allnodes\n\n",
		name:   "vm",
	},
}

const (
	ktBegin, ktEnd = "# Kt Hosts Begin", "# Kt Hosts End"

	hostctlRule   = "##################################################################\n"
	hostctlBanner = hostctlRule + "# Content under this line is handled by hostctl. DO NOT EDIT.\n" + hostctlRule
)

var spaces = regexp.MustCompile(` +`)

func TestAdoptsEachTool(t *testing.T) {
	// Other writers added these lines after the tool last ran.
	later := tk.Block("other", tk.Entries("other", 2)) + "192.0.2.8 by-hand\n"
	tk.BothModes(t, func(t *testing.T, inPlace bool) {
		for _, s := range samples {
			t.Run(s.tool, func(t *testing.T) {
				eol := strings.NewReplacer()
				if s.crlf {
					eol = strings.NewReplacer("\n", "\r\n")
				}
				f := hostsfile.File{Path: tk.Scratch(t, eol.Replace(s.before+s.old+s.after+later)), InPlace: inPlace}
				want := entries(t, append([]string{"192.0.2.99 " + s.name}, s.keep...)...)

				if got := addrs(tk.Parse(t, string(predict(t, f, want).After)), s.name); len(got) != 2 || got[0] == want[0].Addr {
					t.Errorf("with no Adopt, %s has %v: want the stale address, then the new", s.name, got)
				}

				f.Adopt = &s.adopt
				result := update(t, f, want)
				tk.Must(t, onlyAddrs(tk.Parse(t, string(result.After)), want))

				got, others := string(result.After), eol.Replace(s.before+s.left+s.after+later)
				if result.InPlace {
					got = tk.Compact(got)
				}
				if result.InPlace && s.left != "" { // a name that is removed in place is overwritten with spaces
					got, others = spaces.ReplaceAllString(got, " "), spaces.ReplaceAllString(others, " ")
				}
				head, tail, found := strings.Cut(got, eol.Replace(tk.Block(owner, want)))
				if !found || head+tail != others {
					t.Fatalf("the file holds\n%q\nwant the block and\n%q", got, others)
				}
				if !result.InPlace && strings.HasPrefix(s.old, s.adopt.Begin+"\n") && head != eol.Replace(s.before) {
					t.Errorf("the block did not take the section's place:\n%s", got)
				}
			})
		}
	})
}

// kt-connect compares whole lines, so it would miss a marker with padding.
func TestOldMarkersGetNoPadding(t *testing.T) {
	text := ktBegin + "\n10.96.0.10 shop\n" + ktEnd + "\n"
	f := hostsfile.File{Path: tk.Scratch(t, ""), InPlace: true, DryRun: true}
	for offset := range 512 {
		for _, old := range []string{"", tk.Block(owner, tk.Entries("longer", 3)) + "# behind\n"} {
			tk.Write(t, f.Path, strings.Repeat("#", offset)+"\n"+old)
			result, err := f.UpdateText(ctx, owner, func([]byte) ([]byte, error) { return []byte(text), nil })
			tk.Must(t, err)
			if lines := strings.Split(string(result.After), "\n"); !slices.Contains(lines, ktBegin) || !slices.Contains(lines, ktEnd) {
				t.Fatalf("behind %d bytes, the block is %q", offset+1, result.After[offset+1:])
			}
		}
	}
}
