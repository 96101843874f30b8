// Package sys holds what differs between systems: locks, mounts and metadata.
// It knows nothing of hosts files' content.
package sys
