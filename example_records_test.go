package hostsfile_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/hostsfile/hostsfile"
)

// This example does the work of etcd-manager's update function. It reuses the block
// that an older release of etcd-manager wrote, and keeps a person's line for one of
// the same names, as that release does.
func ExampleFromAddrMap() {
	path, show := demoFile(`127.0.0.1 localhost
2001:db8::1 api.internal
# Begin host entries managed by etcd-manager[etcd] - do not edit
10.0.0.9	etcd-a.internal etcd@old
# End host entries managed by etcd-manager[etcd]
`)
	defer show()

	for _, records := range []map[string][]string{
		{"10.0.0.1": {"etcd-a.internal", "api.internal"}, "10.0.0.2": {"etcd-b.internal", "etcd b"}, "10.0.0.3": nil},
		{"pending": {"etcd-a.internal"}}, // every record is bad, so the block is kept
	} {
		entries, err := hostsfile.FromAddrMap(records)
		if err != nil {
			fmt.Println(err)
			if len(entries) == 0 {
				continue // Update would remove the block
			}
		}
		if err := hostsfile.Update(path, "etcd-manager[etcd]", entries); err != nil {
			fmt.Println(err) // do not exit, even for ErrDetached, since that would stop etcd too
		}
	}
	// Output:
	// invalid input: key "10.0.0.2": name "etcd b" contains ' ' (invalid records: 1)
	// invalid input: key "pending": not an IP address (invalid records: 1)
	// 127.0.0.1 localhost
	// 2001:db8::1 api.internal
	// # Begin host entries managed by etcd-manager[etcd] - do not edit
	// 10.0.0.1	api.internal etcd-a.internal
	// 10.0.0.2	etcd-b.internal
	// # End host entries managed by etcd-manager[etcd]
}

// kops replaces the addresses of some names, and keeps the other names in its block.
// An invalid name is logged and left out, even one that an older release wrote.
func ExampleFile_UpdateFunc_kops() {
	path, show := demoFile(`# Begin host entries managed by kops - do not edit
10.0.0.1	api.internal dns.internal dns@old
# End host entries managed by kops
`)
	defer show()

	replaceRecords := func(ctx context.Context, path string, addrsOf map[string][]string) error {
		merge := func(old []hostsfile.Entry) ([]hostsfile.Entry, error) {
			names := map[string][]string{}
			for _, e := range old {
				for _, name := range e.Names {
					if _, replaced := addrsOf[name]; !replaced {
						names[e.Addr.String()] = append(names[e.Addr.String()], name)
					}
				}
			}
			for name, addrs := range addrsOf {
				for _, addr := range addrs {
					names[addr] = append(names[addr], name)
				}
			}
			entries, err := hostsfile.FromAddrMap(names)
			if err != nil && len(entries) > 0 {
				log.Print(err)
				return entries, nil
			}
			return entries, err // if every record is bad, the error keeps the block
		}
		_, err := hostsfile.File{Path: path}.UpdateFunc(ctx, "kops", merge)
		if errors.Is(err, hostsfile.ErrDetached) {
			log.Print(err)
			return nil
		}
		return err // kops runs a failed task again, which ErrInterference requires
	}

	ctx := context.Background()
	fmt.Println(replaceRecords(ctx, path, map[string][]string{"api.internal": {"10.0.0.2", "pending"}}))
	err := replaceRecords(ctx, path, map[string][]string{"api.internal": {"pending"}, "dns.internal": {""}})
	fmt.Println("invalid:", errors.Is(err, hostsfile.ErrInvalid))
	// Output:
	// <nil>
	// invalid: true
	// # Begin host entries managed by kops - do not edit
	// 10.0.0.1	dns.internal
	// 10.0.0.2	api.internal
	// # End host entries managed by kops
}
