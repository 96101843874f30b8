//go:build !linux

package testkit

// These are described in system_linux.go.
const (
	Linux   = false
	Renames = false
)
