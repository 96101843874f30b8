package hostsfile

import (
	"bytes"
	"path/filepath"
	"strings"

	"github.com/hostsfile/hostsfile/internal/format"
	"github.com/hostsfile/hostsfile/internal/syntax"
	"github.com/hostsfile/hostsfile/internal/sys"
)

// start returns the content from which a change starts, given the content on disk.
// It differs only if the file is missing or empty; see [File.Initial].
func (f File) start(before []byte) []byte {
	if len(before) == 0 && f.Initial != nil {
		return f.Initial
	}
	isBlank := len(bytes.TrimLeft(before, syntax.BOM+syntax.Blanks+"\n")) == 0 // as after "echo > hosts"
	if !isBlank || f.Path == "" || !isSystemPath(f.Path) {
		return before
	}
	eol := format.LineEnding(before, sys.LineEnding)
	text := string(before)
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += eol
	}
	return []byte(text + "127.0.0.1\tlocalhost" + eol + "::1\tlocalhost" + eol)
}

// owesInitial reports whether f.Initial has to be written, even by a call that has
// nothing else to write.
func (f File) owesInitial(before []byte) bool { return len(before) == 0 && len(f.Initial) > 0 }

// isSystemPath reports whether path, or the file that it links to, is some system's
// hosts file. The path on Windows ends in the same way.
func isSystemPath(path string) bool {
	for _, name := range []string{path, sys.RealPath(path)} {
		abs, _ := filepath.Abs(name) // on error, locking has already failed
		abs = filepath.ToSlash(abs)
		if strings.HasSuffix(strings.ToLower(abs), "/etc/hosts") {
			return true
		}
	}
	return false
}
