package patch

import (
	"testing"
)

// FuzzContent checks that the steps of an edit in place lead to the wanted bytes.
func FuzzContent(f *testing.F) {
	f.Add([]byte("abc\n"), []byte("aXYc\n"))
	f.Add([]byte("aXYc\n"), []byte("ac"))
	f.Fuzz(func(t *testing.T, before, after []byte) {
		disk := string(before)
		script, _ := Content(after).InPlace(before)
		overwrites := 0
		for _, s := range script.Steps {
			if s.Size == len(s.New) {
				overwrites++
			}
			if s.Size != len(s.New) && s.Off+s.Size != len(disk) {
				t.Fatalf("step %+v does not fit %q", s, disk)
			}
			disk = disk[:s.Off] + string(s.New) + disk[s.Off+s.Size:]
			if len(disk) < min(len(before), len(after)) {
				t.Fatalf("the file shrank to %q on the way", disk)
			}
		}
		if disk != string(after) || overwrites > 1 {
			t.Fatalf("got %q after %d overwrites", disk, overwrites)
		}
	})
}
