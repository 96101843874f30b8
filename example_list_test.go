package hostsfile_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"strings"

	"github.com/hostsfile/hostsfile"
)

// A list that fails halfway, or has a bad line, changes nothing.
func ExampleFile_Import() {
	path, show := demoFile("127.0.0.1 localhost\n")
	defer show()

	for _, list := range []string{"0.0.0.0 ads.test # banners\n", "0.0.0.0 spy.test\nnonsense\n"} {
		entries := hostsfile.ReadEntries(strings.NewReader(list))
		_, err := hostsfile.File{Path: path}.Import(context.Background(), "blocklist", entries, true)
		fmt.Println("invalid:", errors.Is(err, hostsfile.ErrInvalid))
	}
	// Output:
	// invalid: false
	// invalid: true
	// 127.0.0.1 localhost
	// # Begin host entries managed by blocklist - do not edit
	// 0.0.0.0	ads.test # banners
	// # End host entries managed by blocklist
}

func ExampleScan() {
	data := []byte(`127.0.0.1 localhost
# Begin host entries managed by myapp - do not edit
#off 192.0.2.10	db.test # staging
# End host entries managed by myapp
nonsense
`)
	entry := func(m hostsfile.Match, e hostsfile.Entry, disabled bool) {
		fmt.Printf("line %d: owner %q, %v, comment %q, disabled %t\n", m.Line, m.Owner, e.Names, e.Comment, disabled)
	}
	problem := func(p hostsfile.Problem) { fmt.Printf("line %d: %s\n", p.Line, p.Kind) }
	if err := hostsfile.Scan(data, entry, problem); err != nil {
		log.Fatal(err)
	}
	// Output:
	// line 1: owner "", [localhost], comment "", disabled false
	// line 3: owner "myapp", [db.test], comment "staging", disabled true
	// line 5: bad-line
}
