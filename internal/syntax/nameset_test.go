package syntax

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// The hash has only three values, so every search meets other keys.
func TestSearchesMatchAScan(t *testing.T) {
	defer func(old func([]byte) uint64) { hash = old }(hash)
	hash = func(key []byte) uint64 { return uint64(len(key) % 3) }

	r := rand.New(rand.NewPCG(1, 2))
	var text []byte
	for range 200 {
		text = fmt.Appendf(text, "%s %s\n", []string{"::1", "::2", "192.0.2.1"}[r.IntN(3)], []string{"a", "A", "a.", "bb", "ccc"}[r.IntN(5)])
	}
	isEven := func(i int) bool { return i%2 == 0 }
	s := NamesIn(text, (*Line).IsEnabled).Only(isEven)
	key := func(i int) string { return strings.ToLower(strings.TrimSuffix(string(s.Name(i)), ".")) }
	for like, same := range map[Likeness]func(i, j int) bool{
		SameName:     func(i, j int) bool { return true },
		SameSpelling: func(i, j int) bool { return string(s.Name(i)) == string(s.Name(j)) },
		SameFamily:   func(i, j int) bool { return s.Addr(i).Is4() == s.Addr(j).Is4() },
		SameAddr:     func(i, j int) bool { return s.Addr(i) == s.Addr(j) },
		SamePair:     func(i, j int) bool { return s.Addr(i) == s.Addr(j) && string(s.Name(i)) == string(s.Name(j)) },
	} {
		for i := range s.Len() {
			var got, want []int
			for j := s.First(like, s.Addr(i), s.Name(i)); j != None; j = s.Next(like, j) {
				got = append(got, j)
			}
			for j := range s.Len() {
				if isEven(j) && key(i) == key(j) && same(i, j) {
					want = append(want, j)
				}
			}
			if !slices.Equal(got, want) {
				t.Fatalf("likeness %d, name %d: got %v, want %v", like, i, got, want)
			}
		}
	}
}
