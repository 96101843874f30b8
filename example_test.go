package hostsfile_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/hostsfile/hostsfile"
	"github.com/hostsfile/hostsfile/internal/testkit"
)

// The examples work on a temporary file from demoFile, and print it at the end.
// A real program would use hostsfile.DefaultPath.

func ExampleUpdate() {
	path, show := demoFile("127.0.0.1 localhost\n") // in a real program, hostsfile.DefaultPath()
	defer show()

	entries, err := hostsfile.ParseEntries("192.0.2.10 db.internal db")
	if err != nil {
		log.Fatal(err)
	}
	if err := hostsfile.Update(path, "myapp", entries); err != nil {
		log.Fatal(err)
	}
	// Output:
	// 127.0.0.1 localhost
	// # Begin host entries managed by myapp - do not edit
	// 192.0.2.10	db.internal db
	// # End host entries managed by myapp
}

func ExampleRemove() {
	path, show := demoFile(`127.0.0.1 localhost
# Begin host entries managed by myapp - do not edit
192.0.2.10	db.internal db
# End host entries managed by myapp
`)
	defer show()

	if err := hostsfile.Remove(path, "myapp"); err != nil {
		log.Fatal(err)
	}
	// Output: 127.0.0.1 localhost
}

func ExampleFile_Add() {
	path, show := demoFile(`# Begin host entries managed by myapp - do not edit
192.0.2.10	db.test
192.0.2.11	web.test
# End host entries managed by myapp
`)
	defer show()

	// db.test gets a new address, cache.test is new, and web.test is kept.
	entries, err := hostsfile.ParseEntries("192.0.2.20 db.test", "192.0.2.12 cache.test")
	if err != nil {
		log.Fatal(err)
	}
	file := hostsfile.File{Path: path}
	if _, err := file.Add(context.Background(), "myapp", entries); err != nil {
		log.Fatal(err)
	}
	// Output:
	// # Begin host entries managed by myapp - do not edit
	// 192.0.2.20	db.test
	// 192.0.2.11	web.test
	// 192.0.2.12	cache.test
	// # End host entries managed by myapp
}

// A name gets several addresses if they are passed in one call. A later call for
// the name replaces those of the same family, IPv4 or IPv6.
func ExampleFile_Add_twoAddresses() {
	path, show := demoFile("127.0.0.1 localhost\n")
	defer show()

	entries, err := hostsfile.ParseEntries("192.0.2.10 db.test", "192.0.2.11 db.test")
	if err != nil {
		log.Fatal(err)
	}
	file := hostsfile.File{Path: path}
	if _, err := file.Add(context.Background(), "myapp", entries); err != nil {
		log.Fatal(err)
	}
	// Output:
	// 127.0.0.1 localhost
	// # Begin host entries managed by myapp - do not edit
	// 192.0.2.10	db.test
	// 192.0.2.11	db.test
	// # End host entries managed by myapp
}

func ExampleFile_Delete() {
	path, show := demoFile(`# Begin host entries managed by myapp - do not edit
192.0.2.10	db.test
192.0.2.11	web.test www.test
# End host entries managed by myapp
`)
	defer show()

	file := hostsfile.File{Path: path}
	if _, err := file.Delete(context.Background(), "myapp", "db.test", "www.test"); err != nil {
		log.Fatal(err)
	}
	// Output:
	// # Begin host entries managed by myapp - do not edit
	// 192.0.2.11	web.test
	// # End host entries managed by myapp
}

func ExampleFile_Update() {
	path, show := demoFile("127.0.0.1 localhost\n")
	defer show()
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()

	file := hostsfile.File{Path: path}
	entries := []hostsfile.Entry{{Addr: netip.MustParseAddr("192.0.2.10"), Names: []string{"db.internal"}}}
	for range 2 {
		result, err := file.Update(ctx, "myapp", entries)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println("changed:", result.Changed)
	}
	// Output:
	// changed: true
	// changed: false
	// 127.0.0.1 localhost
	// # Begin host entries managed by myapp - do not edit
	// 192.0.2.10	db.internal
	// # End host entries managed by myapp
}

// A controller repeats its update on a ticker. That restores the block if another
// program overwrites it, and writes nothing if the block is intact. Start the
// ticker only when the first records have arrived, because an update with no
// entries removes the block.
//
// If the records come from users or peers, leave out names outside your own domain, or
// a peer could redirect localhost or any other name. FromAddrMap leaves out invalid
// records, which would make every update fail.
func ExampleFile_Update_ticker() {
	const base = "127.0.0.1 localhost\n"
	path, show := demoFile(base)
	defer show()

	type record struct{ name, addr string }
	publish := func(records []record) {
		names := map[string][]string{}
		for _, r := range records {
			if strings.HasSuffix(r.name, ".internal") {
				names[r.addr] = append(names[r.addr], r.name)
			}
		}
		entries, err := hostsfile.FromAddrMap(names)
		if err != nil {
			fmt.Println(err)
		}
		if len(entries) == 0 && len(records) > 0 {
			return // every record is bad, and Update would remove the block
		}
		// The next tick tries again. Do not exit, even for ErrDetached: this
		// container still sees the change, and a restart may not help.
		if err := hostsfile.Update(path, "controller", entries); err != nil {
			fmt.Println(err)
		}
	}

	records := []record{{"api.internal", "10.0.0.1"}, {"localhost", "10.0.0.3"}}
	ticker := time.NewTicker(time.Millisecond) // in a real program, a few seconds
	defer ticker.Stop()
	for tick := range 3 { // in a real program, until it shuts down
		switch tick {
		case 1: // another program overwrites the file, and a bad record arrives
			if err := os.WriteFile(path, []byte(base), 0o644); err != nil {
				log.Fatal(err)
			}
			records = append(records, record{"*.internal", "10.0.0.1"})
		case 2: // only bad records are left
			records = []record{{"api.internal", "pending"}}
		}
		publish(records)
		<-ticker.C
	}
	// Output:
	// invalid input: key "10.0.0.1": name "*.internal" is a pattern: a hosts file has no wildcards (invalid records: 1)
	// invalid input: key "pending": not an IP address (invalid records: 1)
	// 127.0.0.1 localhost
	// # Begin host entries managed by controller - do not edit
	// 10.0.0.1	api.internal
	// # End host entries managed by controller
}

// Several instances of a development proxy can run at once if each has its own
// owner. An instance then removes only its own block when it exits. The owner comes
// from the project's name and not from the process ID, so that the next run replaces
// a block that a crash has left.
func ExampleFile_Update_instances() {
	path, show := demoFile("127.0.0.1 localhost\n")
	defer show()
	file := hostsfile.File{Path: path}

	const cleanupTimeout = 5 * time.Second // so that a held lock cannot keep the proxy from exiting

	// start publishes a project's name, and returns the function to call at exit.
	start := func(ctx context.Context, project string) (cleanup func()) {
		owner := "devproxy/" + project
		entries := []hostsfile.Entry{{Addr: netip.MustParseAddr("127.0.0.1"), Names: []string{project + ".test"}}}
		if _, err := file.Update(ctx, owner, entries); err != nil {
			log.Fatal(err)
		}
		return func() {
			// By now ctx is canceled, and a call that used it would remove nothing.
			ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanupTimeout)
			defer cancel()
			if _, err := file.Update(ctx, owner, nil); err != nil {
				log.Print(err)
			}
		}
	}

	ctx, interrupt := context.WithCancel(context.Background()) // in a real program, signal.NotifyContext
	cleanupShop := start(ctx, "shop")
	start(context.Background(), "blog") // another instance, which keeps running

	interrupt()
	cleanupShop()
	// Output:
	// 127.0.0.1 localhost
	// # Begin host entries managed by devproxy/blog - do not edit
	// 127.0.0.1	blog.test
	// # End host entries managed by devproxy/blog
}

// This example moves every name at one address to another address.
func ExampleFile_UpdateFunc() {
	path, show := demoFile(`# Begin host entries managed by kops - do not edit
10.0.0.1	api.internal etcd.internal
10.0.0.5	dns.internal
# End host entries managed by kops
`)
	defer show()

	from, to := netip.MustParseAddr("10.0.0.1"), netip.MustParseAddr("10.0.0.2")
	file := hostsfile.File{Path: path}
	_, err := file.UpdateFunc(context.Background(), "kops", func(entries []hostsfile.Entry) ([]hostsfile.Entry, error) {
		for i, e := range entries {
			if e.Addr == from {
				entries[i].Addr = to
			}
		}
		return entries, nil
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output:
	// # Begin host entries managed by kops - do not edit
	// 10.0.0.2	api.internal etcd.internal
	// 10.0.0.5	dns.internal
	// # End host entries managed by kops
}

func ExampleFile_UpdateText() {
	path, show := demoFile("127.0.0.1 localhost\n")
	defer show()

	file := hostsfile.File{Path: path}
	_, err := file.UpdateText(context.Background(), "myapp", func([]byte) ([]byte, error) {
		return []byte("# Staging servers\n192.0.2.10    db.test    # primary\n"), nil
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output:
	// 127.0.0.1 localhost
	// # Begin host entries managed by myapp - do not edit
	// # Staging servers
	// 192.0.2.10    db.test    # primary
	// # End host entries managed by myapp
}

// This example deletes the free-space comments that in-place writes leave. That is
// never necessary, since they are harmless.
func ExampleFile_Edit() {
	const free = "# free space kept by hostsfile"
	path, show := demoFile(free + "\n" + free + "    \n127.0.0.1 localhost\n")
	defer show()

	file := hostsfile.File{Path: path}
	result, err := file.Edit(context.Background(), func(data []byte) (kept []byte, _ error) {
		for line := range bytes.Lines(data) {
			if string(bytes.TrimSpace(line)) != free {
				kept = append(kept, line...)
			}
		}
		return kept, nil
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(len(result.Before), "bytes became", len(result.After))
	// Output:
	// 86 bytes became 20
	// 127.0.0.1 localhost
}

// A program can run as an ordinary user, and ask for sudo only when the file has to
// change. A dry run needs no write access, so the program can explain the change first.
func ExampleFile_dryRun() {
	path, show := demoFile("127.0.0.1 localhost\n")
	defer show()
	ctx := context.Background()
	entries := []hostsfile.Entry{{Addr: netip.MustParseAddr("127.0.0.1"), Names: []string{"shop.test"}}}

	plan, err := hostsfile.File{Path: path, DryRun: true}.Add(ctx, "myapp", entries)
	if err != nil {
		log.Fatal(err)
	}
	if !plan.Changed {
		return
	}
	fmt.Println("adding shop.test")
	_, err = hostsfile.File{Path: path}.Add(ctx, "myapp", entries)
	if errors.Is(err, fs.ErrPermission) {
		// Run this program again as root, and have it make the same call:
		//	exec.Command("sudo", os.Args[0], "add-host", "shop.test").Run()
		log.Fatal("run this program with sudo")
	} else if err != nil {
		log.Fatal(err)
	}
	// Output:
	// adding shop.test
	// 127.0.0.1 localhost
	// # Begin host entries managed by myapp - do not edit
	// 127.0.0.1	shop.test
	// # End host entries managed by myapp
}

// A container's entrypoint adds its entries at each start.
//
// Podman strips the markers when it disconnects a network, which leaves old entries
// outside the block. SameNames removes those, and any other outside copy of the names.
func ExampleFile_entrypoint() {
	path, show := demoFile("127.0.0.1 localhost\n192.0.2.1 db\n") // in a container, hostsfile.DefaultPath()
	defer show()

	extraHosts := "db:192.0.2.5 cache:192.0.2.6" // in a container, os.Getenv("EXTRA_HOSTS")
	entries, err := hostsfile.ParseEntries(strings.Fields(extraHosts)...)
	if err != nil {
		log.Fatal(err)
	}
	file := hostsfile.File{Path: path, Adopt: &hostsfile.Adopt{SameNames: true}}
	_, err = file.Update(context.Background(), "entrypoint", entries)
	if errors.Is(err, hostsfile.ErrDetached) {
		log.Print(err) // this container does see the entries
	} else if err != nil {
		log.Fatal(err)
	}
	// Output:
	// 127.0.0.1 localhost
	// # Begin host entries managed by entrypoint - do not edit
	// 192.0.2.5	db
	// 192.0.2.6	cache
	// # End host entries managed by entrypoint
}

// The tasks of a Nomad allocation can share one file, with each task as an owner.
// Whichever task starts first writes the initial content.
func ExampleFile_initial() {
	path, show := demoFile("")
	defer show()
	file := hostsfile.File{Path: path, Initial: []byte("127.0.0.1 localhost\n")}

	startTask := func(task string, extraHosts ...string) {
		entries, err := hostsfile.ParseEntries(extraHosts...)
		if err != nil {
			log.Fatal(err)
		}
		if _, err := file.Update(context.Background(), "nomad/"+task, entries); err != nil {
			log.Fatal(err)
		}
	}
	startTask("prestart", "db:192.0.2.5")
	startTask("proxy")
	startTask("web", "cache:192.0.2.6")
	// Output:
	// 127.0.0.1 localhost
	// # Begin host entries managed by nomad/prestart - do not edit
	// 192.0.2.5	db
	// # End host entries managed by nomad/prestart
	// # Begin host entries managed by nomad/web - do not edit
	// 192.0.2.6	cache
	// # End host entries managed by nomad/web
}

func ExampleFile_mustExist() {
	path, show := demoFile("")
	defer show()

	file := hostsfile.File{Path: path + ".missing", MustExist: true}
	_, err := file.Delete(context.Background(), "myapp", "db.test")
	fmt.Println(errors.Is(err, fs.ErrNotExist))
	// Output: true
}

// A program that used to write its own markers adopts its old section. It also
// writes those markers inside its block, so that its older releases still find them.
//
// This callback replaces everything between the markers. If the older releases keep
// a person's lines there, edit the text that the callback receives instead.
func ExampleAdopt_markers() {
	const begin, end = "# Added by mytool", "# End of mytool section"
	path, show := demoFile(`127.0.0.1 localhost
# Added by mytool
192.0.2.1 api.mytool.test
# End of mytool section
`)
	defer show()

	entries := []hostsfile.Entry{{Addr: netip.MustParseAddr("192.0.2.2"), Names: []string{"api.mytool.test"}}}
	file := hostsfile.File{Path: path, Adopt: &hostsfile.Adopt{Begin: begin, End: end}}
	_, err := file.UpdateText(context.Background(), "mytool", func([]byte) ([]byte, error) {
		lines, err := hostsfile.Format(entries)
		return fmt.Appendf(nil, "%s\n%s%s\n", begin, lines, end), err
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output:
	// 127.0.0.1 localhost
	// # Begin host entries managed by mytool - do not edit
	// # Added by mytool
	// 192.0.2.2	api.mytool.test
	// # End of mytool section
	// # End host entries managed by mytool
}

// A program that used to end each of its lines with a comment adopts those lines.
// It keeps writing the comment, so that its older releases still find them.
func ExampleAdopt_tag() {
	const tag = "# managed by mytool"
	path, show := demoFile(`192.0.2.1 node1 # managed by mytool
127.0.0.1 localhost
192.0.2.2 node2 # managed by mytool
`)
	defer show()

	file := hostsfile.File{Path: path, Adopt: &hostsfile.Adopt{Tag: tag}}
	_, err := file.UpdateText(context.Background(), "mytool", func([]byte) ([]byte, error) {
		return []byte("192.0.2.11 node1 " + tag + "\n"), nil
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output:
	// 127.0.0.1 localhost
	// # Begin host entries managed by mytool - do not edit
	// 192.0.2.11 node1 # managed by mytool
	// # End host entries managed by mytool
}

// A program that did not mark its lines can adopt the names that it wrote. Match both
// the name and the address, because a rule for a whole domain would take a person's
// entries too. Calling Add with no entries moves the names into the block.
func ExampleAdopt_name() {
	path, show := demoFile(`127.0.0.1 localhost mine.mytool.test shop.mytool.test
::1 shop.mytool.test
127.0.0.1 blog.mytool.test
`)
	defer show()

	loopback := netip.MustParseAddr("127.0.0.1")
	projects := []string{"shop.mytool.test", "blog.mytool.test"}
	file := hostsfile.File{Path: path, Adopt: &hostsfile.Adopt{
		Name: func(addr netip.Addr, name string) bool { return addr == loopback && slices.Contains(projects, name) },
	}}
	if _, err := file.Add(context.Background(), "mytool", nil); err != nil {
		log.Fatal(err)
	}
	// Output:
	// 127.0.0.1 localhost mine.mytool.test
	// ::1 shop.mytool.test
	// # Begin host entries managed by mytool - do not edit
	// 127.0.0.1	shop.mytool.test
	// 127.0.0.1 blog.mytool.test
	// # End host entries managed by mytool
}

// Adopting a whole domain removes the entries that a lost marker has left outside
// the block, such as etcd-b here. The cost is that it also deletes a person's
// entries in that domain, such as api.
func ExampleAdopt_domain() {
	path, show := demoFile(`127.0.0.1 localhost
192.0.2.7 wiki.example.com api.internal.example.com
10.0.0.2	etcd-b.internal.example.com
# End host entries managed by etcd-manager[etcd]
`)
	defer show()

	dnsSuffix := ".internal.example.com" // etcd-manager's --dns-suffix, whose leading dot is optional
	file := hostsfile.File{Path: path}
	if dnsSuffix != "" {
		suffix := "." + strings.TrimPrefix(dnsSuffix, ".")
		inDomain := func(_ netip.Addr, name string) bool { return strings.HasSuffix(name, suffix) }
		file.Adopt = &hostsfile.Adopt{Name: inDomain}
	}
	entries := []hostsfile.Entry{{Addr: netip.MustParseAddr("10.0.0.1"), Names: []string{"etcd-a.internal.example.com"}}}
	if _, err := file.Update(context.Background(), "etcd-manager[etcd]", entries); err != nil {
		log.Fatal(err)
	}
	// Output:
	// 127.0.0.1 localhost
	// 192.0.2.7 wiki.example.com
	// # Begin host entries managed by etcd-manager[etcd] - do not edit
	// 10.0.0.1	etcd-a.internal.example.com
	// # End host entries managed by etcd-manager[etcd]
}

// Without SameNames, db.test would have its old address too, and programs might
// use that one. The cost is that SameNames deletes the
// outside copies, IPv4 and IPv6, of every name in the block, whoever wrote them.
// Here a person's "::1 web.test" is deleted, although the call adds only db.test.
func ExampleAdopt_sameNames() {
	path, show := demoFile(`192.0.2.9 wiki.test db.test
::1 web.test
# Begin host entries managed by myapp - do not edit
192.0.2.11	web.test
# End host entries managed by myapp
`)
	defer show()

	entries := []hostsfile.Entry{{Addr: netip.MustParseAddr("192.0.2.10"), Names: []string{"db.test"}}}
	file := hostsfile.File{Path: path, Adopt: &hostsfile.Adopt{SameNames: true}}
	if _, err := file.Add(context.Background(), "myapp", entries); err != nil {
		log.Fatal(err)
	}
	// Output:
	// 192.0.2.9 wiki.test
	// # Begin host entries managed by myapp - do not edit
	// 192.0.2.11	web.test
	// 192.0.2.10	db.test
	// # End host entries managed by myapp
}

// A program that renames the machine replaces the old names on the installer's
// 127.0.1.1 line. It keeps a person's other names for that address.
func ExampleAdopt_machineName() {
	path, show := demoFile(`127.0.0.1 localhost
127.0.1.1 wiki.test debian.example.com debian
`)
	defer show()

	self := netip.MustParseAddr("127.0.1.1")
	oldNames := []string{"debian.example.com", "debian"}
	file := hostsfile.File{Path: path, Adopt: &hostsfile.Adopt{
		Name: func(addr netip.Addr, name string) bool { return addr == self && slices.Contains(oldNames, name) },
	}}
	entries := []hostsfile.Entry{{Addr: self, Names: []string{"web1.example.com", "web1"}}}
	if _, err := file.Update(context.Background(), "hostname", entries); err != nil {
		log.Fatal(err)
	}
	// Output:
	// 127.0.0.1 localhost
	// 127.0.1.1 wiki.test
	// # Begin host entries managed by hostname - do not edit
	// 127.0.1.1	web1.example.com web1
	// # End host entries managed by hostname
}

// A unit test can use Apply to check a program's entries without touching a file.
func ExampleApply() {
	entries := []hostsfile.Entry{{Addr: netip.MustParseAddr("192.0.2.10"), Names: []string{"db.test"}}}
	after, err := hostsfile.Apply([]byte("127.0.0.1 localhost\n"), "myapp", entries, nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(string(after))
	// Output:
	// 127.0.0.1 localhost
	// # Begin host entries managed by myapp - do not edit
	// 192.0.2.10	db.test
	// # End host entries managed by myapp
}

// This example imports a blocklist. It leaves the block as it is if the download
// fails, or returns something else, such as an error page.
func ExampleReadEntries() {
	path, show := demoFile("127.0.0.1 localhost\n")
	defer show()

	// Most lists begin with the machine's own names, such as localhost,
	// localhost.localdomain and ip6-loopback, which must not be blocked.
	isLocalName := func(name string) bool {
		host, domain, _ := strings.Cut(strings.ToLower(name), ".")
		return domain == "" || slices.Contains([]string{"localhost", "localhost4", "localhost6"}, host)
	}
	importList := func(list io.Reader) error {
		var entries []hostsfile.Entry
		for e, err := range hostsfile.ReadEntries(list) {
			if errors.Is(err, hostsfile.ErrInvalid) {
				continue // skip a bad line
			} else if err != nil {
				return err // the list is incomplete
			}
			// Lists block a name with 0.0.0.0 or 127.0.0.1. Another address
			// could redirect the name to another machine.
			blocks := e.Addr.IsUnspecified() || e.Addr.IsLoopback()
			e.Names = slices.DeleteFunc(e.Names, isLocalName)
			if blocks && len(e.Names) > 0 {
				entries = append(entries, e)
			}
		}
		if len(entries) == 0 {
			return errors.New("the list is empty") // Update would remove the block
		}
		return hostsfile.Update(path, "blocklist", entries)
	}
	const list = `127.0.0.1 localhost.localdomain
::1 ip6-loopback
0.0.0.0 0.0.0.0
0.0.0.0 LocalHost. localhost ads.example
127.0.0.1 tracker.example
203.0.113.66 bank.example
`
	fmt.Println(importList(strings.NewReader(list)))
	fmt.Println(importList(strings.NewReader("<html>503 Service Unavailable</html>\n")))
	// Output:
	// <nil>
	// the list is empty
	// 127.0.0.1 localhost
	// # Begin host entries managed by blocklist - do not edit
	// 0.0.0.0	ads.example
	// 127.0.0.1	tracker.example
	// # End host entries managed by blocklist
}

func ExampleCheckName() {
	names := []string{"db.default", "db.admin@kubernetes", "bjørn"}
	names = slices.DeleteFunc(names, func(name string) bool { return hostsfile.CheckName(name) != nil })
	fmt.Println(names)
	// Output: [db.default]
}

func ExampleFormat() {
	lines, err := hostsfile.Format([]hostsfile.Entry{{Addr: netip.IPv6Loopback(), Names: []string{"db.test", "db"}}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%q\n", lines)
	// Output: "::1\tdb.test db\n"
}

func ExampleParseEntries() {
	fmt.Println(hostsfile.ParseEntries("192.0.2.5 db db2 # why", "web:2001:db8::5", "fd00=192.0.2.6"))

	for _, spec := range []string{":192.0.2.5", "*.test:192.0.2.5", "db#1:192.0.2.5", "42:192.0.2.5", "fd00:192.0.2.5"} {
		_, err := hostsfile.ParseEntries(spec)
		fmt.Println(spec, "is invalid:", errors.Is(err, hostsfile.ErrInvalid))
	}
	// Output:
	// [{192.0.2.5 [db db2] why} {2001:db8::5 [web] } {192.0.2.6 [fd00] }] <nil>
	// :192.0.2.5 is invalid: true
	// *.test:192.0.2.5 is invalid: true
	// db#1:192.0.2.5 is invalid: true
	// 42:192.0.2.5 is invalid: true
	// fd00:192.0.2.5 is invalid: true
}

// Code that used to run between os.ReadFile and os.WriteFile moves into the callback.
func ExampleEdit() {
	path, show := demoFile("127.0.1.1 old-name\n")
	defer show()

	err := hostsfile.Edit(path, func(data []byte) ([]byte, error) {
		return bytes.ReplaceAll(data, []byte("old-name"), []byte("new-name")), nil
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output: 127.0.1.1 new-name
}

func ExampleWriteFile() {
	path, show := demoFile("192.0.2.5 old.test\n")
	defer show()

	if err := hostsfile.WriteFile(path, []byte("127.0.0.1 localhost\n"), 0o644); err != nil {
		log.Fatal(err)
	}
	// Output: 127.0.0.1 localhost
}

func ExampleReadFile() {
	path, show := demoFile("127.0.0.1 localhost\n")
	defer show()

	data, err := hostsfile.ReadFile(path)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(len(data), "bytes:")
	// Output:
	// 20 bytes:
	// 127.0.0.1 localhost
}

func ExampleParse() {
	hosts, err := hostsfile.Parse([]byte(`127.0.0.1 localhost
# Begin host entries managed by myapp - do not edit
192.0.2.10	db.internal db
# End host entries managed by myapp
`))
	if err != nil {
		log.Fatal(err)
	}
	for _, owner := range hosts.Owners() {
		for _, e := range hosts.Entries(owner) {
			fmt.Println(owner, e.Addr, e.Names)
		}
	}
	// Output: myapp 192.0.2.10 [db.internal db]
}

func ExampleHosts_Lookup() {
	hosts, err := hostsfile.Parse([]byte("127.0.0.1 localhost\n::1 localhost\n"))
	if err != nil {
		log.Fatal(err)
	}
	for _, m := range hosts.Lookup("LocalHost.") {
		fmt.Println(m.Line, m.Addr)
	}
	// Output:
	// 1 127.0.0.1
	// 2 ::1
}

func ExampleHosts_Problems() {
	hosts, err := hostsfile.Parse([]byte("127.0.0.1 localhost\ndb 192.0.2.5\n"))
	if err != nil {
		log.Fatal(err)
	}
	for _, p := range hosts.Problems() {
		fmt.Println(p.Line, p.Kind)
	}
	// Output: 2 swapped
}

// demoFile creates a temporary file with content. It returns the file's path, and a
// function that prints and removes the file. That function omits padding and free
// space, so that the output is the same on every system.
func demoFile(content string) (path string, show func()) {
	dir, err := os.MkdirTemp("", "hostsfile")
	if err != nil {
		log.Fatal(err)
	}
	path = filepath.Join(dir, "hosts")
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		log.Fatal(err)
	}
	return path, func() {
		defer os.RemoveAll(dir)
		data, err := hostsfile.ReadFile(path)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Print(testkit.Compact(string(data)))
	}
}
