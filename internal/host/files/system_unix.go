//go:build unix

package files

import (
	"errors"
	"io/fs"
	"os"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

func infoOf(stat fs.FileInfo) Info {
	raw := stat.Sys().(*syscall.Stat_t)
	accessed, changed := timesOf(raw)
	info := Info{
		Mode: stat.Mode(), UID: int(raw.Uid), GID: int(raw.Gid), Size: stat.Size(), Device: raw.Dev, Inode: raw.Ino,
		Links:    uint64(raw.Nlink), // It is narrower on some processors.
		Modified: stat.ModTime(), Accessed: time.Unix(accessed.Unix()), Changed: time.Unix(changed.Unix()),
	}
	if info.Mode&fs.ModeDevice != 0 {
		info.major, info.minor = int(unix.Major(raw.Rdev)), int(unix.Minor(raw.Rdev))
	}
	return info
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

func makeSpecial(folder *os.Root, name string, s Special) error {
	var kind uint32 = unix.S_IFIFO
	if s.Type&fs.ModeCharDevice != 0 {
		kind = unix.S_IFCHR
	} else if s.Type&fs.ModeDevice != 0 {
		kind = unix.S_IFBLK
	}
	return withOpen(folder, ".", func(folder *os.File) error {
		return unix.Mknodat(int(folder.Fd()), name, kind|0o600, deviceNumber(unix.Mkdev(uint32(s.Major), uint32(s.Minor))))
	})
}

// withRights calls do: root needs to switch nothing on.
func withRights(do func() error) error { return do() }

func describe(path string, follow bool) (Info, error) {
	stat := os.Lstat
	if follow {
		stat = os.Stat
	}
	info, err := stat(path)
	if err != nil {
		return Info{}, err
	}
	return infoOf(info), nil
}

func describeOpen(file *os.File) (Info, error) {
	stat, err := file.Stat()
	if err != nil {
		return Info{}, err
	}
	return infoOf(stat), nil
}

// planter names the user who could have planted a link in folder, unless that user also owns what it leads to.
func planter(link, folder, target *node) string {
	// A link that root gave to a user, in a folder that only root can change, was not planted.
	owner := link.info.UID
	couldPlant := owner != 0 && (folder.info.UID != 0 || folder.info.Mode&0o022 != 0)
	if couldPlant && privileged() && target.info.UID != owner {
		return strconv.Itoa(owner)
	}
	return ""
}
