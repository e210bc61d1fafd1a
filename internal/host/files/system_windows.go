package files

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"golang.org/x/sys/windows"
)

func infoOf(stat fs.FileInfo) Info {
	info := Info{Mode: stat.Mode(), Size: stat.Size(), Modified: stat.ModTime()}
	if raw, ok := stat.Sys().(*syscall.Win32FileAttributeData); ok {
		info.Accessed, info.Changed = time.Unix(0, raw.LastAccessTime.Nanoseconds()), time.Unix(0, raw.CreationTime.Nanoseconds())
	}
	return info
}

// syncFolder has nothing to do: NTFS journals a rename itself.
func syncFolder(*os.Root) error { return nil }

// inheritExtended gives a new file the DACL of the one that it will replace.
func inheritExtended(folder *os.Root, name string, file *os.File) error {
	descriptor, err := windows.GetNamedSecurityInfo(filepath.Join(folder.Name(), name), windows.SE_FILE_OBJECT, windows.DACL_SECURITY_INFORMATION)
	if err != nil {
		return fmt.Errorf("reading the ACL: %w", err)
	}
	dacl, _, err := descriptor.DACL()
	if err != nil {
		return fmt.Errorf("reading the ACL: %w", err)
	}
	control, _, err := descriptor.Control()
	if err != nil {
		return fmt.Errorf("reading the ACL: %w", err)
	}
	var inheritance windows.SECURITY_INFORMATION = windows.UNPROTECTED_DACL_SECURITY_INFORMATION
	if control&windows.SE_DACL_PROTECTED != 0 {
		inheritance = windows.PROTECTED_DACL_SECURITY_INFORMATION
	}
	return windows.SetNamedSecurityInfo(file.Name(), windows.SE_FILE_OBJECT, windows.DACL_SECURITY_INFORMATION|inheritance, nil, nil, dacl, nil)
}

func renameBetween(from *os.Root, fromName string, to *os.Root, toName string) error {
	return os.Rename(filepath.Join(from.Name(), fromName), filepath.Join(to.Name(), toName))
}

func linkBetween(from *os.Root, fromName string, to *os.Root, toName string) error {
	return os.Link(filepath.Join(from.Name(), fromName), filepath.Join(to.Name(), toName))
}

func isCrossDevice(err error) bool { return errors.Is(err, windows.ERROR_NOT_SAME_DEVICE) }

func makeSpecial(*os.Root, string, Special) error { return errors.ErrUnsupported }
