//go:build unix

package main

import "syscall"

func init() {
	if syscall.Getuid() == 0 {
		dropRoot = func() error { return syscall.Setuid(65534) }
	}
}
