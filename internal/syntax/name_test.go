package syntax

import "testing"

func TestIsAddr(t *testing.T) {
	for _, s := range []string{"0.0.0.0", "192.0.2.1", "198.76.54.32", "::", "2001:db8::1", "::ffff:192.0.2.1", "fe80::1%eth0"} {
		if !IsAddr(s) {
			t.Errorf("IsAddr(%q) = false, want true", s)
		}
	}
	for _, s := range []string{"", "db", "1db", "192.0.2", "192.0.2.1 db", "db:192.0.2.1"} {
		if IsAddr(s) {
			t.Errorf("IsAddr(%q) = true, want false", s)
		}
	}
	for _, space := range " \t\n\v\f\r" {
		entry := "fe80::1%eth0" + string(space) + "db"
		if IsAddr(entry) {
			t.Errorf("IsAddr(%q) = true, want false", entry)
		}
	}
}
