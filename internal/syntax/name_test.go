package syntax

import "testing"

func TestIsAddr(t *testing.T) {
	for _, s := range []string{"0.0.0.0", "192.0.2.1", "::", "2001:db8::1", "::ffff:192.0.2.1", "fe80::1%eth0"} {
		if !IsAddr(s) {
			t.Errorf("IsAddr(%q) = false, want true", s)
		}
	}
	for _, s := range []string{"", "db", "1db", "192.0.2", "192.0.2.1 db", "db:192.0.2.1", "fe80::1%eth0 db", "fe80::1%eth0\vdb"} {
		if IsAddr(s) {
			t.Errorf("IsAddr(%q) = true, want false", s)
		}
	}
}
