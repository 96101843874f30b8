package main

import (
	"bytes"
	"hash/maphash"
	"iter"
	"slices"
)

// unused lists the comments that fill unused space in a file that is written in place.
var unused = []string{"# free space kept by hostsfile", "#~"}

// diff returns the lines that were removed and added, ignoring padding and free
// space. If lines were only reordered, it returns the whole range that was affected.
// That range can hold a whole blocklist, so diff stores only hashes of lines.
func diff(before, after []byte) (removed, added iter.Seq[string]) {
	a, b := trimCommon(before, after, cutFirst)
	a, b = trimCommon(a, b, cutLast)
	hashesA, hashesB := sortedHashes(a), sortedHashes(b)
	if slices.Equal(hashesA, hashesB) {
		hashesA, hashesB = nil, nil
	}
	return without(a, hashesA, hashesB), without(b, hashesB, hashesA)
}

var seed = maphash.MakeSeed()

func sortedHashes(text []byte) []uint64 {
	hashes := make([]uint64, 0, bytes.Count(text, []byte("\n"))+1)
	for line, rest := cutFirst(text); len(line) > 0; line, rest = cutFirst(rest) {
		hashes = append(hashes, maphash.Bytes(seed, line))
	}
	slices.Sort(hashes)
	return hashes
}

// without yields the lines of text, whose sorted hashes are own. Each of the sorted
// hashes in other cancels one line that has it.
func without(text []byte, own, other []uint64) iter.Seq[string] {
	// Keep only the hashes that text has, so that the search for each line is short.
	// This pass is fast because both lists are sorted.
	hashes := slices.DeleteFunc(slices.Clone(other), func(hash uint64) bool {
		_, found := slices.BinarySearch(own, hash)
		return !found
	})
	return func(yield func(string) bool) {
		used := make([]int32, len(hashes)+1) // for the first of equal hashes, how many have canceled a line
		for line, rest := cutFirst(text); len(line) > 0; line, rest = cutFirst(rest) {
			hash := maphash.Bytes(seed, line)
			first, _ := slices.BinarySearch(hashes, hash)
			if next := first + int(used[first]); next < len(hashes) && hashes[next] == hash {
				used[first]++
			} else if !yield(string(line)) {
				return
			}
		}
	}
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

// shown returns line without trailing white space, or nil if it is free space or padding.
func shown(line []byte) []byte {
	line = bytes.TrimRight(line, " \t\r\n")
	if slices.Contains(unused, string(bytes.TrimLeft(line, " \t\x00\ufeff"))) {
		return nil
	}
	return line
}
