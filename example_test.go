package hostsfile_test

import (
	"bytes"
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"

	"github.com/hostsfile/hostsfile"
)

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

// This is the whole of etcd-manager's update function. The block that an older
// release wrote is adopted where it stands.
func Example_etcdManager() {
	updateHosts := func(ctx context.Context, path, key string, addrToHosts map[string][]string) error {
		entries, err := hostsfile.FromAddrMap(addrToHosts)
		if err != nil {
			return err
		}
		_, err = hostsfile.File{Path: path, InPlace: true}.Update(ctx, key, entries)
		return err
	}

	path, show := demoFile(`127.0.0.1 localhost
# Begin host entries managed by etcd-manager[etcd] - do not edit
10.0.0.9	etcd-a.internal
# End host entries managed by etcd-manager[etcd]
`)
	defer show()
	err := updateHosts(context.Background(), path, "etcd-manager[etcd]", map[string][]string{
		"10.0.0.2": {"etcd-b.internal"},
		"10.0.0.1": {"etcd-a.internal", "api.internal"},
		"10.0.0.3": nil,
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output:
	// 127.0.0.1 localhost
	// # Begin host entries managed by etcd-manager[etcd] - do not edit
	// 10.0.0.1	api.internal etcd-a.internal
	// 10.0.0.2	etcd-b.internal
	// # End host entries managed by etcd-manager[etcd]
}

// The tasks of a Nomad allocation share one file, each as an owner of its own.
func Example_nomad() {
	ctx := context.Background()
	path, show := demoFile("")
	defer show()
	file := hostsfile.File{Path: path, InPlace: true, Initial: []byte("127.0.0.1 localhost\n")}

	startTask := func(task string, extraHosts ...string) {
		entries, err := hostsfile.ParseEntries(extraHosts...)
		if err == nil {
			_, err = file.Update(ctx, "nomad/"+task, entries)
		}
		if err != nil {
			log.Fatal(err)
		}
	}
	startTask("proxy")
	startTask("web", "db:192.0.2.5")
	startTask("migrate", "old-db:192.0.2.6")

	if _, err := file.Update(ctx, "nomad/migrate", nil); err != nil { // that task has stopped
		log.Fatal(err)
	}
	// Output:
	// 127.0.0.1 localhost
	// # Begin host entries managed by nomad/web - do not edit
	// 192.0.2.5	db
	// # End host entries managed by nomad/web
}

// Like kops, this replaces the records of one name and keeps the block's others.
func ExampleFile_UpdateFunc() {
	path, show := demoFile(`# Begin host entries managed by kops - do not edit
10.0.0.1	api.internal etcd.internal
# End host entries managed by kops
`)
	defer show()

	file := hostsfile.File{Path: path, InPlace: true}
	_, err := file.UpdateFunc(context.Background(), "kops", func(current []hostsfile.Entry) ([]hostsfile.Entry, error) {
		names := map[string][]string{"10.0.0.2": {"api.internal"}}
		for _, e := range current {
			kept := slices.DeleteFunc(e.Names, func(name string) bool { return name == "api.internal" })
			names[e.Addr.String()] = append(names[e.Addr.String()], kept...)
		}
		return hostsfile.FromAddrMap(names)
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output:
	// # Begin host entries managed by kops - do not edit
	// 10.0.0.1	etcd.internal
	// 10.0.0.2	api.internal
	// # End host entries managed by kops
}

// What stood between os.ReadFile and os.WriteFile goes into the callback.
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

func ExampleParse() {
	hosts, err := hostsfile.Parse([]byte("127.0.0.1 localhost\ndb 192.0.2.5\n"))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(hosts.Lookup("LocalHost.")[0].Addr)
	for _, p := range hosts.Problems() {
		fmt.Println(p.Line, p.Kind)
	}
	// Output:
	// 127.0.0.1
	// 2 swapped
}

// demoFile returns a scratch file, and a function that prints and removes it.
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
		fmt.Print(string(data))
	}
}
