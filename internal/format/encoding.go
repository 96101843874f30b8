package format

import (
	"bytes"

	"github.com/hostsfile/hostsfile/internal/syntax"
)

// EncodingFault says why data cannot be split into lines, or returns "". A single
// line may end in CR, since removing a block can leave such a line.
func EncodingFault(data []byte) string {
	if name := utf16Name(data); name != "" {
		return "the file looks like UTF-16; convert it to UTF-8, for example with iconv -f " + name + " -t UTF-8"
	}
	if bytes.IndexByte(data, '\n') < 0 && bytes.IndexByte(syntax.TrimRight(data), '\r') >= 0 {
		return `lines end in CR alone; convert them to LF, for example with tr '\r' '\n'`
	}
	return ""
}

// utf16Name returns iconv's name for the encoding if data looks like UTF-16, and otherwise "".
// It looks for a byte order mark, or for text in which every other byte is NUL.
//
// Two other sources of NULs do not count: a run of them, which a crash can
// leave, and NULs that start after the first line, which mean that UTF-16 text
// was appended to an ordinary file.
func utf16Name(data []byte) string {
	const sample = 1024 // enough to get past a first comment that is not ASCII
	data = data[:min(len(data), sample)]
	if bytes.HasPrefix(data, []byte("\xff\xfe")) || bytes.HasPrefix(data, []byte("\xfe\xff")) {
		return "UTF-16" // if the name gave the order, iconv would copy the mark, which hides the first line
	}
	first := bytes.IndexByte(data, 0)
	if first < 0 {
		return ""
	}
	afterFirstLine := first > LineStop(data, 0)
	isRun := bytes.HasPrefix(data[first:], []byte{0, 0, 0})
	if afterFirstLine || isRun {
		return ""
	}
	for i := first + 2; i < len(data); i++ {
		if data[i-2] == 0 && data[i-1] != 0 && data[i] == 0 {
			return [2]string{"UTF-16BE", "UTF-16LE"}[first%2]
		}
	}
	return ""
}
