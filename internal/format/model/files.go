package model

import (
	"bytes"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
)

// File makes a file of any input. Random bytes would never spell a marker, so
// 0x0e and those from 0x10 to 0x1f stand for whole lines, unless 0x0f comes first.
func File(data []byte, owner string) string {
	shorter := owner[:len(owner)/2] // what a torn marker could name
	begin := func(o string) string { return "# Begin host entries managed by " + o + " - do not edit\n" }
	end := func(o string) string { return "# End host entries managed by " + o + "\n" }
	words := [16]string{
		begin(owner), end(owner), begin("b"), end("b"), begin(shorter), end(shorter),
		begin(owner) + "192.0.2.1\told.test\n" + end(owner),
		begin(owner) + strings.Repeat("192.0.2.1\told.test older.test\n", 24) + end(owner),
		begin("b") + "192.0.2.2\tb.test\n" + end("b"),
		"192.0.2.9 mine.test\n", "127.0.0.1 localhost\r\n", "\ufeff",
		"# free space kept by hostsfile\n",
		strings.Repeat("# free space kept by hostsfile"+strings.Repeat(" ", 60)+"\n", 5),
		"# " + strings.Repeat("-", 430) + "\n", strings.Repeat(" ", 9),
	}
	var file strings.Builder
	for i := 0; i < len(data) && file.Len() < 6000; i++ {
		if data[i] == 0x0f && i+1 < len(data) {
			i++
			file.WriteByte(data[i])
		} else if data[i]>>4 == 1 {
			file.WriteString(words[data[i]&15])
		} else if data[i] == 0x0e {
			file.WriteString("#?" + begin(owner)[2:])
		} else {
			file.WriteByte(data[i])
		}
	}
	return file.String()
}

// Seeds are inputs for File that a fuzzer can start from.
var Seeds = []string{
	"\x1e\x1e\x1e\x1e\x1e\x1e\x1e\x1e\x1610.9.9.9 db\n\x1e\x1e", "\x1610.9.9.9 db\n\x1d\x18", // a rival, with and without a page boundary
	"", "\x1a\x16\x18", "\x12\x19\x11\x13", "\x1e\x17\x1d\x18\x16", "\x1b\x10\x19\x14\x1e\x1c", "x\x00\r\n\x0f\x10", "\x12\x10\x19\x1d\x13",
}

// RandomInput returns an input for File that is dense with markers.
func RandomInput(r *rand.Rand) []byte {
	data := bytes.Repeat([]byte("#"), r.IntN(2)*r.IntN(512)) // moves the sector boundaries
	if len(data) > 0 {
		data = append(data, "\r\n"[r.IntN(2):]...)
	}
	if r.IntN(8) == 0 {
		data = append(data, strings.Repeat("\x1e", 8)...) // leads up to a page boundary
	}
	for range r.IntN(10) {
		if r.IntN(12) > 0 {
			data = append(data, byte(0x10+r.IntN(16)))
		} else {
			data = append(data, "\x00\n\r #x\x0e\x0e"[r.IntN(8)])
		}
	}
	if r.IntN(8) == 0 {
		data = append(data, "192.0.2.8 last.test"...)
	}
	return data
}

// Rounds returns usual, a tenth of it under -short, or with HOSTSFILE_LONG set, long.
func Rounds(usual, long int) int {
	if testing.Short() {
		return usual / 10
	}
	if os.Getenv("HOSTSFILE_LONG") != "" {
		return long
	}
	return usual
}
