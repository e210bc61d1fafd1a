package natstest

import "syscall"

// endingWithParent leaves no server behind if the tests die.
func endingWithParent() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }
