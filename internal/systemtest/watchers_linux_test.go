package systemtest

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"os/exec"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/hostsfile/hostsfile"
	tk "github.com/hostsfile/hostsfile/internal/testkit"
)

// loopbackUp brings up lo in the tests' own network namespace.
func loopbackUp(t *testing.T) {
	needMounts(t)
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
	tk.Must(t, err)
	defer unix.Close(fd)
	lo, err := unix.NewIfreq("lo")
	tk.Must(t, err)
	lo.SetUint16(unix.IFF_UP)
	tk.Must(t, unix.IoctlIfreq(fd, unix.SIOCSIFFLAGS, lo))
}

func TestDnsmasqLoadsEveryChange(t *testing.T) {
	needRoot(t)
	needProgram(t, "dnsmasq")
	loopbackUp(t)
	dir := tk.Dir(t)
	tk.Write(t, dir+"/ready", "192.0.2.99 ready.test\n")
	dnsmasq := exec.Command("dnsmasq", "--no-daemon", "--conf-file=/dev/null", "--no-resolv", "--no-hosts",
		"--bind-interfaces", "--listen-address=127.0.0.1", "--port=5353", "--hostsdir="+dir)
	tk.Must(t, dnsmasq.Start())
	defer func() { dnsmasq.Process.Kill(); dnsmasq.Wait() }()

	resolver := net.Resolver{PreferGo: true, Dial: func(context.Context, string, string) (net.Conn, error) { return net.Dial("udp", "127.0.0.1:5353") }}
	await := func(name, want string) {
		var got []netip.Addr
		for range 500 {
			if got, _ = resolver.LookupNetIP(ctx, "ip4", name+"."); len(got) == 1 && got[0].Unmap().String() == want {
				return
			}
			time.Sleep(10 * time.Millisecond)
		}
		t.Fatalf("dnsmasq gives %s %v, want %s", name, got, want)
	}
	await("ready.test", "192.0.2.99")
	for i, inPlace := range []bool{false, false, true} { // the first creates the file
		addr := fmt.Sprint("192.0.2.", i+1)
		entries, err := hostsfile.ParseEntries("db.test=" + addr)
		tk.Must(t, err)
		_, err = hostsfile.File{Path: dir + "/hosts", InPlace: inPlace}.Update(ctx, "a", entries)
		tk.Must(t, err)
		await("db.test", addr)
	}
}

// c-ares compares mtime with the time at which it last loaded the file.
func TestMtimeIsNotBeforeThePublishing(t *testing.T) {
	for call, before := range map[string]string{"renameat": tk.Base, "linkat": ""} {
		t.Run(call, func(t *testing.T) {
			t.Parallel()
			var loaded time.Time
			s := scenario{Before: before, Entries: 1, meddling: []meddling{{call, func() { time.Sleep(settle); loaded = time.Now() }}}}
			s.trace(t, tk.Dir(t), hold("/^"+call, "1")...)
			if mtime := tk.Stat(t, s.Path).ModTime(); mtime.Before(loaded) {
				t.Fatalf("mtime is %v before a load of the old file", loaded.Sub(mtime))
			}
		})
	}
}

// Closing a write descriptor wakes a watcher, which then reads the file.
func TestWatcherIsNotWokenBeforeTheSync(t *testing.T) {
	s := scenarios["rename"]
	_, calls := s.trace(t, tk.Dir(t), "-e", "trace=openat,fsync")
	if probe := strings.Index(calls, `/hosts", O_WRONLY`); probe < strings.Index(calls, "fsync(") {
		t.Fatal(calls)
	}
}
