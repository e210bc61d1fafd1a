//go:build unix

package files

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

func infoOf(stat fs.FileInfo) Info {
	raw := stat.Sys().(*syscall.Stat_t)
	accessed, changed := timesOf(raw)
	return Info{
		Mode: stat.Mode(), UID: int(raw.Uid), GID: int(raw.Gid), Size: stat.Size(), Device: raw.Dev, Inode: raw.Ino,
		Links:    uint64(raw.Nlink), //nolint:unconvert // It is narrower on some processors.
		Modified: stat.ModTime(), Accessed: time.Unix(accessed.Unix()), Changed: time.Unix(changed.Unix()),
	}
}

func syncFolder(folder *os.Root) error {
	file, err := folder.Open(".")
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}

func withDescriptors(from, to *os.Root, do func(from, to int) error) error {
	return withOpen(from, ".", func(from *os.File) error {
		return withOpen(to, ".", func(to *os.File) error { return do(int(from.Fd()), int(to.Fd())) })
	})
}

func renameBetween(from *os.Root, fromName string, to *os.Root, toName string) error {
	return withDescriptors(from, to, func(from, to int) error { return unix.Renameat(from, fromName, to, toName) })
}

func linkBetween(from *os.Root, fromName string, to *os.Root, toName string) error {
	return withDescriptors(from, to, func(from, to int) error { return unix.Linkat(from, fromName, to, toName, 0) })
}

func isCrossDevice(err error) bool { return errors.Is(err, unix.EXDEV) }
