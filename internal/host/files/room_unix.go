//go:build unix

package files

import (
	"os"

	"golang.org/x/sys/unix"
)

func freeBytes(folder string) (uint64, error) {
	var disk unix.Statfs_t
	err := unix.Statfs(folder, &disk)
	blocks := uint64(max(disk.Bavail, 0)) // It is signed on FreeBSD.
	if os.Geteuid() == 0 {
		blocks = disk.Bfree
	}
	return blocks * uint64(disk.Bsize), os.NewSyscallError("statfs "+folder, err)
}
