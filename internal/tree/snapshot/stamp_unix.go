//go:build unix

package snapshot

import (
	"io/fs"
	"os"
	"syscall"
)

// openFlags keep a file that was swapped for a pipe from hanging the walk.
const openFlags = os.O_RDONLY | syscall.O_NONBLOCK

// stamp changes whenever a file's contents do.
type stamp struct {
	device, inode           uint64
	size, modified, changed int64
}

func stampOf(info fs.FileInfo) (stamp, bool) {
	stat, ok := info.Sys().(*syscall.Stat_t)
	if !ok {
		return stamp{}, false
	}
	return stamp{stat.Dev, stat.Ino, info.Size(), info.ModTime().UnixNano(), changeTime(stat)}, true
}
