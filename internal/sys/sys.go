// Package sys holds what differs between systems: locks, mounts and metadata.
// It knows nothing of hosts files' content.
package sys

// A FileID tells files apart, as a map key.
type FileID struct {
	dev, ino uint64
	path     string // where the system gives no numbers
}
