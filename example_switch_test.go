package hostsfile_test

import (
	"bytes"
	"context"
	"fmt"
	"log"
	"os"

	"github.com/hostsfile/hostsfile"
)

func ExampleFile_Delete_entry() {
	path, show := demoFile(`# Begin host entries managed by myapp - do not edit
127.0.0.1	shop.test blog.test
::1	shop.test
# End host entries managed by myapp
`)
	defer show()

	// shop.test loses one address, and keeps the other.
	file := hostsfile.File{Path: path}
	if _, err := file.Delete(context.Background(), "myapp", "127.0.0.1 shop.test"); err != nil {
		log.Fatal(err)
	}
	// Output:
	// # Begin host entries managed by myapp - do not edit
	// 127.0.0.1	blog.test
	// ::1	shop.test
	// # End host entries managed by myapp
}

func ExampleFile_Disable() {
	path, show := demoFile(`# Begin host entries managed by staging - do not edit
192.0.2.10	shop.test
192.0.2.11	blog.test
# End host entries managed by staging
`)
	defer show()

	file := hostsfile.File{Path: path}
	if _, err := file.Disable(context.Background(), "staging", "shop.test"); err != nil {
		log.Fatal(err)
	}
	// Output:
	// # Begin host entries managed by staging - do not edit
	// #off 192.0.2.10	shop.test
	// 192.0.2.11	blog.test
	// # End host entries managed by staging
}

func ExampleFile_Enable() {
	path, show := demoFile(`# Begin host entries managed by staging - do not edit
#off 192.0.2.10	shop.test
#off 192.0.2.11	blog.test
# End host entries managed by staging
`)
	defer show()

	// With no names, Enable switches on the whole block.
	file := hostsfile.File{Path: path}
	if _, err := file.Enable(context.Background(), "staging"); err != nil {
		log.Fatal(err)
	}
	// Output:
	// # Begin host entries managed by staging - do not edit
	// 192.0.2.10	shop.test
	// 192.0.2.11	blog.test
	// # End host entries managed by staging
}

func ExampleHosts_Disabled() {
	hosts, err := hostsfile.Parse([]byte(`# Begin host entries managed by staging - do not edit
#off 192.0.2.10	shop.test
192.0.2.11	blog.test
# End host entries managed by staging
`))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("on:", hosts.Entries("staging")[0].Names)
	fmt.Println("off:", hosts.Disabled("staging")[0].Names)
	// Output:
	// on: [blog.test]
	// off: [shop.test]
}

// To keep exactly one profile on, make the whole switch in one call. Concurrent
// switches then cannot mix, and a backup has the content from before the switch. Here
// the profiles share one block, and each line names its profile in a comment.
func ExampleFile_UpdateText_profiles() {
	path, show := demoFile(`# Begin host entries managed by profiles - do not edit
192.0.2.10 shop.test # home
#off 198.51.100.10 shop.test # work
# End host entries managed by profiles
`)
	defer show()

	const profile = "work"
	tag := []byte("# " + profile + "\n")
	switchProfile := func(text []byte) ([]byte, error) {
		if !bytes.Contains(text, tag) {
			return nil, fmt.Errorf("no profile %q", profile)
		}
		var out []byte
		for line := range bytes.Lines(text) {
			line = bytes.TrimPrefix(line, []byte("#off "))
			isEntry := line[0] != '#' && line[0] != '\n'
			if isEntry && !bytes.HasSuffix(line, tag) {
				out = append(out, "#off "...)
			}
			out = append(out, line...)
		}
		return out, nil
	}
	file := hostsfile.File{Path: path}
	if _, err := file.UpdateText(context.Background(), "profiles", switchProfile); err != nil {
		log.Fatal(err)
	}
	// Output:
	// # Begin host entries managed by profiles - do not edit
	// #off 192.0.2.10 shop.test # home
	// 198.51.100.10 shop.test # work
	// # End host entries managed by profiles
}

// BeforeWrite keeps a backup of the content that a change replaces. It runs for each
// call that writes, so the backup undoes only the last such call.
func ExampleFile_beforeWrite() {
	path, show := demoFile("")
	defer show()
	if err := os.Remove(path); err != nil { // start with no file and no backup
		log.Fatal(err)
	}

	file := hostsfile.File{Path: path, Initial: []byte("127.0.0.1 localhost\n")}
	file.BeforeWrite = func(before []byte) error {
		if before == nil {
			// The file is missing, so there is nothing to save. Its directory is
			// locked in its place, and WriteFile would wait for that lock.
			return nil
		}
		// Unlike os.WriteFile, this WriteFile syncs, so the backup is on disk first.
		return hostsfile.WriteFile(path+".bak", before, 0o644)
	}
	entries, err := hostsfile.ParseEntries("192.0.2.10 db.test")
	if err != nil {
		log.Fatal(err)
	}
	// The first call creates the file. The last changes nothing, so it keeps the backup.
	for _, list := range [][]hostsfile.Entry{nil, entries, entries} {
		if _, err := file.Add(context.Background(), "myapp", list); err != nil {
			log.Fatal(err)
		}
	}

	backup, err := os.ReadFile(path + ".bak")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("backup: %q\n", backup)
	// Output:
	// backup: "127.0.0.1 localhost\n"
	// 127.0.0.1 localhost
	// # Begin host entries managed by myapp - do not edit
	// 192.0.2.10	db.test
	// # End host entries managed by myapp
}
