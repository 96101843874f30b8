package main

import (
	"bytes"
	"io"
	"os"

	"github.com/hostsfile/hostsfile"
)

// maxInput is the size of the largest hosts file; see hostsfile.ErrTooLarge.
const maxInput = 256 << 20

// chunkSize is small next to a large list, and large enough that the longest input
// needs only a few hundred chunks.
const chunkSize = 1 << 20

// A spool holds input of unknown length. It is a list of chunks, because a single
// buffer would be copied each time that it grew, and take several times the memory.
type spool [][]byte

// readSpool reads r to its end. If that is more than a hosts file can hold, it returns
// hostsfile.ErrTooLarge.
func readSpool(r io.Reader) (spool, error) {
	r = io.LimitReader(r, maxInput+1)
	var s spool
	for {
		chunk := bytes.NewBuffer(make([]byte, 0, chunkSize+bytes.MinRead)) // ReadFrom will not grow it
		n, err := chunk.ReadFrom(io.LimitReader(r, chunkSize))
		s = append(s, chunk.Bytes())
		if s.size() > maxInput {
			return nil, hostsfile.ErrTooLarge
		}
		if err != nil || n < chunkSize {
			return s, err
		}
	}
}

// Read consumes the spool. It frees each chunk that has been read, so the reader can
// build its own copy of the input without the two adding up.
func (s *spool) Read(p []byte) (int, error) {
	if len(*s) == 0 {
		return 0, io.EOF
	}
	chunks := *s
	n := copy(p, chunks[0])
	chunks[0] = chunks[0][n:]
	if len(chunks[0]) == 0 {
		chunks[0] = nil
		*s = chunks[1:]
	}
	return n, nil
}

func (s spool) size() (n int) {
	for _, chunk := range s {
		n += len(chunk)
	}
	return n
}

// readAll is like io.ReadAll, with the limit of readSpool.
func readAll(r io.Reader) ([]byte, error) {
	s, err := readSpool(r)
	if err != nil {
		return nil, err
	}
	return bytes.Join(s, nil), nil
}

// readFile is like os.ReadFile, with the limit of readSpool. It takes no lock.
func readFile(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return readAll(f)
}
