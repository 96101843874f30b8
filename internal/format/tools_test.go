package format

import (
	"fmt"
	"strings"
	"testing"
)

func TestBlocksStayOutOfToolSections(t *testing.T) {
	const tagged = "192.0.2.1 a-name-that-is-long-enough-to-leave-room.test # old\n"
	small := BeginPrefix + "b" + BeginSuffix + "\n::1\tx\n" + endPrefix + "b\n" + base
	for _, comments := range [][2]string{
		{"# BEGIN vpn", "# END vpn"},
		{"# --- vpn ---", "# --- /vpn ---"},
		{"# vpn", "::2 y\n  #"},
	} {
		for _, head := range []string{base, small} { // a new block, and one that has to move
			data := []byte(head + comments[0] + "\n" + strings.Repeat(tagged, 8) + comments[1] + "\n")
			adopted, err := Survey(data, "a", "\n").Adopting("", "", "# old", nil).Change(nil, false).InPlace(data)
			if err != nil {
				t.Fatal(err)
			}
			section := string(adopted.Data[len(head):])
			if _, after := (trial{string(adopted.Data), "b", "::1\tx\n::3\tz\n"}).results(); !strings.Contains(after, section) {
				t.Errorf("the section was changed:\n%s", after)
			}
		}
	}
}

// Many tools delete their section and append it again at each write.
func TestSizeIsBoundedBesideAToolSection(t *testing.T) {
	for _, section := range []string{"# BEGIN vpn\n::2 y\n# END vpn\n", "# profile.on dev\n::2 y\n# end\n"} {
		disk, peak := "# a note\n"+base, 0
		for i := range 300 {
			body := strings.Repeat("::1\tsome-name.test\n", i%20)
			_, disk = trial{disk, fmt.Sprint("o", i%3), body}.results()
			disk = strings.Replace(disk, section, "", 1) + section
			live := len(Normalize([]byte(disk)))
			peak = max(peak, live)
			if len(disk) > 3*peak {
				t.Fatalf("round %d: the file has %d bytes for at most %d of content", i, len(disk), peak)
			}
		}
	}
}
