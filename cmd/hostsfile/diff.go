package main

import (
	"bytes"
	"hash/maphash"
	"iter"
	"slices"
)

// freeLine marks unused space in a file that is written in place.
const freeLine = "# free space kept by hostsfile"

// diff returns the lines that were removed and added, ignoring padding and free
// space. If lines were only reordered, it returns the whole range that was affected.
//
// When a block moves, that range can hold a whole blocklist, so diff does not store
// the lines. It adds the hash of each old line to a bucket and subtracts the hash of
// each new line. Unchanged lines cancel out, and only lines in buckets that are not
// zero have to be counted individually.
func diff(before, after []byte) (removed, added iter.Seq[string]) {
	a, b := trimCommon(before, after, cutFirst)
	a, b = trimCommon(a, b, cutLast)

	const bytesPerBucket = 256
	seed := maphash.MakeSeed()
	sums := make([]uint64, 1+max(len(a), len(b))/bytesPerBucket)
	bucket := func(hash uint64) *uint64 { return &sums[hash%uint64(len(sums))] }
	for line := range textLines(a) {
		hash := maphash.Bytes(seed, line)
		*bucket(hash) += hash
	}
	for line := range textLines(b) {
		hash := maphash.Bytes(seed, line)
		*bucket(hash) -= hash
	}
	reordered := slices.Max(sums) == 0

	suspects := func(text []byte) iter.Seq2[uint64, []byte] {
		return func(yield func(uint64, []byte) bool) {
			for line := range textLines(text) {
				hash := maphash.Bytes(seed, line)
				suspect := reordered || *bucket(hash) != 0
				if suspect && !yield(hash, line) {
					return
				}
			}
		}
	}
	// Only lines that are in both texts need a count, so the shorter text is indexed.
	shorter := slices.MinFunc([][]byte{a, b}, func(x, y []byte) int { return len(x) - len(y) })
	if reordered {
		shorter = nil
	}
	// without yields the lines of text. Each line in others cancels one equal line.
	without := func(text, others []byte) iter.Seq[string] {
		return func(yield func(string) bool) {
			count := map[uint64]int{}
			for hash := range suspects(shorter) {
				count[hash] = 0
			}
			for hash := range suspects(others) {
				if n, ok := count[hash]; ok {
					count[hash] = n + 1
				}
			}
			for hash, line := range suspects(text) {
				if count[hash] > 0 {
					count[hash]--
				} else if !yield(string(line)) {
					return
				}
			}
		}
	}
	return without(a, b), without(b, a)
}

// trimCommon removes the lines that a and b have in common at their start or end,
// depending on whether cut is cutFirst or cutLast.
func trimCommon(a, b []byte, cut func([]byte) (line, rest []byte)) (_, _ []byte) {
	for {
		lineA, restA := cut(a)
		lineB, restB := cut(b)
		if len(lineA) == 0 || !bytes.Equal(lineA, lineB) {
			return a, b
		}
		a, b = restA, restB
	}
}

func textLines(text []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for line, rest := cutFirst(text); len(line) > 0; line, rest = cutFirst(rest) {
			if !yield(line) {
				return
			}
		}
	}
}

// cutFirst returns the first line of text that is not blank or free space, and the
// text after it. If there is no such line, line is empty.
func cutFirst(text []byte) (line, rest []byte) {
	for len(line) == 0 && len(text) > 0 {
		line, text, _ = bytes.Cut(text, []byte("\n"))
		line = shown(line)
	}
	return line, text
}

// cutLast is like cutFirst, but returns the last line and the text before it.
func cutLast(text []byte) (line, rest []byte) {
	for len(line) == 0 && len(text) > 0 {
		i := bytes.LastIndexByte(text, '\n')
		line = shown(text[i+1:])
		text = text[:max(i, 0)]
	}
	return line, text
}

// shown returns line without trailing white space, or nil if it is free space.
func shown(line []byte) []byte {
	line = bytes.TrimRight(line, " \t\r\n")
	if string(bytes.TrimLeft(line, " \t")) == freeLine {
		return nil
	}
	return line
}
