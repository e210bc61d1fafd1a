//go:build unix && !linux

package command

import "syscall"

// killTree kills a process group.
func killTree(leader int) error { return syscall.Kill(-leader, syscall.SIGKILL) }
