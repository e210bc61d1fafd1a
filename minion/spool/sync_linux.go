package spool

import (
	"os"
	"syscall"
)

// syncData leaves out the file's times, whose change would cost a second write or a commit of the journal.
func syncData(file *os.File) error {
	return os.NewSyscallError("fdatasync", syscall.Fdatasync(int(file.Fd())))
}
