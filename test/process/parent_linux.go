package process

import "syscall"

// endingWithParent leaves no daemon behind if the tests die.
func endingWithParent() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }
