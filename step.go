package hostsfile

import (
	"bytes"
	"slices"
)

// A step replaces old with new at an offset, and is synced before the next one
// starts. The two are equally long, except that an append has no old and a
// truncation has no new.
type step struct {
	off      int
	old, new []byte
}

// A script records the steps of a write in place, and what they lead to.
type script struct {
	data  []byte // the file after the steps so far
	steps []step
	peak  int // the largest size on the way
}

// newScript starts from a copy of data that can grow by room for free.
func newScript(data []byte, room int) script {
	return script{data: append(make([]byte, 0, len(data)+room), data...)}
}

// write appends text if off is the end of the file. Otherwise it overwrites
// the range that differs, if any.
func (s *script) write(off int, text []byte) {
	var old []byte
	if off == len(s.data) {
		s.data = append(s.data, text...)
		s.peak = max(s.peak, len(s.data))
	} else {
		for len(text) > 0 && text[0] == s.data[off] {
			off, text = off+1, text[1:]
		}
		for n := len(text); n > 0 && text[n-1] == s.data[off+n-1]; n-- {
			text = text[:n-1]
		}
		old = bytes.Clone(s.data[off : off+len(text)])
		copy(s.data[off:], text)
	}
	if len(text) > 0 {
		s.steps = append(s.steps, step{off: off, old: old, new: text})
	}
}

func (s *script) truncate(size int) {
	s.steps = append(s.steps, step{off: size, old: bytes.Clone(s.data[size:])})
	s.data = s.data[:size]
}

// planEdit turns any bytes into any others: grow first, so that a full disk
// changes nothing, and truncate last. What is claimed or given up holds empty
// lines meanwhile, which do no harm if they are left behind.
func planEdit(before, after []byte) script {
	emptyLines := func(n int) []byte { return bytes.Repeat([]byte("\n"), n) }
	grow, shrink := max(len(after)-len(before), 0), max(len(before)-len(after), 0)

	s := newScript(before, grow)
	s.write(len(before), emptyLines(grow))
	s.write(0, append(slices.Clip(after), emptyLines(shrink)...))
	if shrink > 0 {
		s.truncate(len(after))
	}
	return s
}
