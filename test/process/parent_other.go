//go:build !linux

package process

import "syscall"

func endingWithParent() *syscall.SysProcAttr { return nil }
