module github.com/hostsfile/hostsfile

go 1.24.0

require (
	github.com/gofrs/flock v0.13.0
	github.com/google/renameio/v2 v2.0.1
	golang.org/x/sys v0.37.0
)

require github.com/google/go-cmp v0.7.0
