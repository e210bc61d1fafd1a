package files

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"golang.org/x/sys/windows"

	"github.com/natron-cm/natron/internal/host/windows/security"
)

func infoOf(stat fs.FileInfo) Info {
	info := Info{Mode: stat.Mode(), Size: stat.Size(), Modified: stat.ModTime()}
	if raw, ok := stat.Sys().(*syscall.Win32FileAttributeData); ok {
		info.Accessed, info.Changed = time.Unix(0, raw.LastAccessTime.Nanoseconds()), time.Unix(0, raw.CreationTime.Nanoseconds())
		info.Flags = Flags(raw.FileAttributes)
	}
	// Go calls every reparse point but a symlink irregular, and a junction no folder besides. The
	// others, such as the placeholders of cloud storage, are files and folders to whoever opens them.
	if info.Mode&fs.ModeIrregular != 0 {
		if info.Mode &^= fs.ModeIrregular; info.Flags&windows.FILE_ATTRIBUTE_DIRECTORY != 0 && !stat.IsDir() {
			info.Mode |= fs.ModeSymlink
		}
	}
	return info
}

// withRights calls do as an administrator whom no DACL keeps out, as root is.
func withRights(do func() error) error { return security.Privileged(do) }

// describe opens the file, since only a handle tells which file it is and how many names it has.
func describe(path string, follow bool) (info Info, err error) {
	stat, flags := os.Lstat, uint32(windows.FILE_FLAG_BACKUP_SEMANTICS|windows.FILE_FLAG_OPEN_REPARSE_POINT)
	if follow {
		stat, flags = os.Stat, windows.FILE_FLAG_BACKUP_SEMANTICS
	}
	err = withRights(func() error {
		found, err := stat(path)
		if err != nil {
			return err
		}
		if info = infoOf(found); !info.IsRegular() {
			return nil
		}
		// A file that cannot be opened, as the page file cannot, goes without.
		if handle, err := windows.CreateFile(windows.StringToUTF16Ptr(security.LongPath(filepath.Clean(path))), 0,
			windows.FILE_SHARE_READ|windows.FILE_SHARE_WRITE|windows.FILE_SHARE_DELETE, nil, windows.OPEN_EXISTING, flags, 0); err == nil {
			info = info.identified(handle)
			return windows.CloseHandle(handle)
		}
		return nil
	})
	return info, err
}

func describeOpen(file *os.File) (Info, error) {
	stat, err := file.Stat()
	if err != nil {
		return Info{}, err
	}
	return infoOf(stat).identified(windows.Handle(file.Fd())), nil
}

func (i Info) identified(handle windows.Handle) Info {
	var raw windows.ByHandleFileInformation
	if windows.GetFileInformationByHandle(handle, &raw) == nil {
		i.Device, i.Inode, i.Links = uint64(raw.VolumeSerialNumber), uint64(raw.FileIndexHigh)<<32|uint64(raw.FileIndexLow), uint64(raw.NumberOfLinks)
	}
	return i
}

// planter names the account that owns a link, unless it is trusted or also owns what the link leads to.
// Anyone can make a junction in a folder that they can write to.
func planter(link, _, target *node) string {
	if link.real == "" {
		return ""
	}
	owner := security.OwnerOf(link.real)
	if security.IsTrusted(owner) || owner != "" && target.real != "" && owner == security.OwnerOf(target.real) {
		return ""
	}
	return cmp.Or(string(owner), "unknown")
}

// syncFolder has nothing to do: NTFS journals a rename itself.
func syncFolder(*os.Root) error { return nil }

func renameBetween(from *os.Root, fromName string, to *os.Root, toName string) error {
	return os.Rename(filepath.Join(from.Name(), fromName), filepath.Join(to.Name(), toName))
}

func linkBetween(from *os.Root, fromName string, to *os.Root, toName string) error {
	return os.Link(filepath.Join(from.Name(), fromName), filepath.Join(to.Name(), toName))
}

func isCrossDevice(err error) bool { return errors.Is(err, windows.ERROR_NOT_SAME_DEVICE) }

func makeSpecial(*os.Root, string, Special) error { return errors.ErrUnsupported }
