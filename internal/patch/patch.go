// Package patch describes a change to a file as a list of writes. It knows no
// file format and does no I/O.
package patch

import (
	"bytes"
	"math"
	"slices"
)

// maxStored is the most bytes that Script.Fill stores in a step. Computing more on
// demand saves three copies of a blocklist when it is adopted.
const maxStored = 64 << 10

// PageSize is the size of an aligned write that Linux does not cut short. A fatal signal can
// end a longer write at any multiple of it.
const PageSize = 4096

// A Step replaces the Size bytes at Off with New. There are three kinds: an
// overwrite has Size == Len(), an append has Size == 0, and a truncation has Len() == 0.
type Step struct {
	Off, Size int
	New       []byte

	// If fill is set, New is nil, and Apply calls fill to compute fillSize new bytes.
	fill     func(text []byte)
	fillSize int32 // small, and next to Joined, because a script can have millions of steps

	// Joined is set if the step may reach the disk before the previous one.
	// Otherwise the previous one is synced first.
	Joined bool

	// Lead and Trail are the numbers of bytes before and after an overwrite that
	// must be written again, unchanged, in the same system call. They keep the new
	// bytes between their markers even if another program has just shifted the
	// file's content.
	Lead, Trail int
}

// Len returns the number of new bytes.
func (s Step) Len() int { return max(len(s.New), int(s.fillSize)) }

// Replace returns the step that replaces old, which is at off, with text. An
// overwrite omits the bytes at either end that do not change.
func Replace(off int, old, text []byte) Step {
	if len(old) == len(text) {
		for len(text) > 0 && text[0] == old[0] {
			off++
			old, text = old[1:], text[1:]
		}
		for n := len(text) - 1; n >= 0 && text[n] == old[n]; n-- {
			old, text = old[:n], text[:n]
		}
	}
	return Step{Off: off, Size: len(old), New: text}
}

// Apply modifies data as s would modify a file, and returns the result.
func (s Step) Apply(data []byte) []byte {
	if s.fill == nil {
		return slices.Replace(data, s.Off, s.Off+s.Size, s.New...)
	}
	data = append(data, make([]byte, s.Len()-s.Size)...)
	s.fill(data[s.Off : s.Off+s.Len()])
	return data
}

// A Script records the steps of an in-place write, and their result.
type Script struct {
	Data  []byte // the file after the steps so far
	Steps []Step
	Peak  int // the largest size that the file reaches

	// From and To bound the bytes that the steps write or rely on. If another
	// program changes any of them, the rest of the script must not run.
	From, To int
}

// NewScript starts from a copy of data, with capacity for room more bytes.
func NewScript(data []byte, room int) Script {
	return Script{Data: append(make([]byte, 0, len(data)+room), data...), From: math.MaxInt}
}

// Rely records that the script relies on the bytes from off to stop.
func (s *Script) Rely(off, stop int) {
	s.From = min(s.From, off)
	s.To = max(s.To, stop)
}

// Join lets the steps from index first onward share one sync.
func (s *Script) Join(first int) {
	for i := first + 1; i < len(s.Steps); i++ {
		s.Steps[i].Joined = true
	}
}

// Interleave calls task n times, and then reorders the steps that it added so that
// the tasks share their syncs. The steps of each task keep their order. The tasks
// must only overwrite, and must not depend on each other.
func (s *Script) Interleave(n int, task func(i int)) {
	var rounds [][]Step // rounds[r] holds what each task writes before its sync number r
	start := len(s.Steps)
	for i := range n {
		task(i)
		r := -1
		for _, step := range s.Steps[start:] {
			if !step.Joined {
				r++
			}
			if r == len(rounds) {
				rounds = append(rounds, nil)
			}
			step.Joined = len(rounds[r]) > 0
			rounds[r] = append(rounds[r], step)
		}
		s.Steps = s.Steps[:start]
	}
	for _, round := range rounds {
		s.Steps = append(s.Steps, round...)
	}
}

// Write appends text if off is the end of the file. Otherwise it overwrites the
// range that differs, if there is one. The caller must not modify text afterwards.
func (s *Script) Write(off int, text []byte) {
	stop := min(off+len(text), len(s.Data))
	s.Do(Replace(off, s.Data[off:stop], text))
}

// Fill is like Write, for size bytes that fill computes. It passes fill the old bytes
// to modify, or zeros for an append. It may call fill again whenever the step is applied.
func (s *Script) Fill(off, size int, fill func(text []byte)) {
	old := s.Data[off:min(off+size, len(s.Data))]
	if size > maxStored {
		s.Do(Step{Off: off, Size: len(old), fill: fill, fillSize: int32(size)})
		return
	}
	text := make([]byte, size)
	copy(text, old)
	fill(text)
	s.Write(off, text)
}

// Truncate cuts the file off at size.
func (s *Script) Truncate(size int) { s.Do(Step{Off: size, Size: len(s.Data) - size}) }

// Do adds step, unless it is empty.
func (s *Script) Do(step Step) {
	if step.Size+step.Len() == 0 {
		return
	}
	s.Steps = append(s.Steps, step)
	s.Data = step.Apply(s.Data)
	s.Peak = max(s.Peak, len(s.Data))
	from := max(step.Off-step.Lead-1, 0) // the range includes the newline before the step
	to := step.Off + max(step.Size, step.Len()) + step.Trail
	s.Rely(from, to)
}

// A Content is the complete new content of a file, in any format.
type Content []byte

// Whole returns c as the only part of the new file.
func (c Content) Whole() [][]byte { return [][]byte{c} }

// InPlace returns the steps that turn before into c. All the text changes in one write,
// so that readers have only an instant in which to see a mix. The file grows before that
// write, so that a full disk changes nothing, and is truncated after it. Meanwhile, the
// space that is added or removed holds empty lines, which are harmless after a crash. The
// write also has to blank the old end, because macOS does not reload after a truncation.
func (c Content) InPlace(before []byte) (Script, error) {
	growth := max(len(c)-len(before), 0)
	s := NewScript(before, growth)
	s.Rely(0, len(before))
	s.Write(len(before), bytes.Repeat([]byte("\n"), growth))
	text := []byte(c)
	if len(c) < len(before) {
		text = bytes.Repeat([]byte("\n"), len(before))
		copy(text, c)
	}
	s.Write(0, text)
	s.Truncate(len(c))
	return s, nil
}
