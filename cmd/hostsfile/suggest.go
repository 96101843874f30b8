package main

import (
	"fmt"
	"runtime"
	"slices"
	"strings"

	"github.com/hostsfile/hostsfile"
	"github.com/hostsfile/hostsfile/internal/entry"
	"github.com/hostsfile/hostsfile/internal/format"
)

// suggest returns a command line that can be pasted into a shell, and that works
// on the same file as this run. command is a command's name and any flags.
func (c *call) suggest(command string, args ...string) string {
	line := []string{"hostsfile", command}
	if c.file.Path != hostsfile.DefaultPath() {
		line = append(line, "-file", shellQuote(c.file.Path))
	}
	if c.file.InPlace {
		line = append(line, "-in-place")
	}
	if slices.ContainsFunc(args, func(arg string) bool { return len(arg) > 1 && arg[0] == '-' }) {
		line = append(line, "--")
	}
	for _, arg := range args {
		line = append(line, shellQuote(arg))
	}
	return strings.Join(line, " ")
}

// suggestDeleteOutside returns a command line that deletes names from lines outside
// every block. Addresses and stock names cannot be adopted, so they need an editor.
func (c *call) suggestDeleteOutside(names []string) string {
	if slices.ContainsFunc(names, entry.IsAddr) || slices.ContainsFunc(names, format.IsStockName) {
		return c.suggest("edit")
	}
	return c.suggest("delete -adopt", append([]string{"any-owner"}, names...)...)
}

// shellQuote quotes arg if a shell needs that. It prefers double quotes, which
// are the only kind that cmd.exe understands.
func shellQuote(arg string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./:"
	switch {
	case arg != "" && strings.Trim(arg, plain) == "":
		return arg
	case runtime.GOOS == "windows" || !strings.ContainsAny(arg, "\"$`\\!"):
		return `"` + strings.ReplaceAll(arg, `"`, `""`) + `"`
	}
	return "'" + strings.ReplaceAll(arg, "'", `'\''`) + "'"
}

// maxTypo is the greatest distance between a word and a typo of it. It allows for one
// wrong letter, or for two that are missing or extra.
const maxTypo = 2

// didYouMean returns the end of a message that names the candidate nearest to word, or
// "" if none is within limit. The distance is the number of letters that the two do not
// share. Order is ignored, because swapped letters are the most common typo.
func didYouMean(word string, candidates []string, limit int) (hint string) {
	for _, candidate := range candidates {
		unmatched := strings.ToLower(candidate)
		for _, r := range strings.ToLower(word) {
			unmatched = strings.Replace(unmatched, string(r), "", 1)
		}
		if distance := len(word) - len(candidate) + 2*len(unmatched); distance <= limit {
			hint = fmt.Sprintf("; did you mean %q?", candidate)
			limit = distance - 1
		}
	}
	return hint
}
