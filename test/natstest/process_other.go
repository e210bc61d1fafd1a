//go:build !linux

package natstest

import "syscall"

func endingWithParent() *syscall.SysProcAttr { return nil }
