//go:build !windows && (!unix || aix || (solaris && !illumos))

package sys

import (
	"errors"
	"os"
)

// These systems have no flock(2). The package builds, so that parsing works.
const (
	Supported  = false
	LineEnding = "\n"
)

type Lock struct{ *os.File }

func (*Lock) Unlock() error                { return errors.ErrUnsupported }
func TryLock(string, bool) (*Lock, error)  { return nil, errors.ErrUnsupported }
func WaitLock(string, bool) (*Lock, error) { return nil, errors.ErrUnsupported }
func MoveNew(_, _ string) error            { return errors.ErrUnsupported }
func Busy(error) bool                      { return false }
func HostsPath() string                    { return "/etc/hosts" }
