package files

import (
	"errors"
	"fmt"
	"os"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

func timesOf(raw *syscall.Stat_t) (accessed, changed syscall.Timespec) {
	return raw.Atimespec, raw.Ctimespec
}

// From sys/acl.h.
const (
	aclTypeAccess = 2
	aclTypeNFS4   = 4
	aclMaxEntries = 254
)

// kernelACL is struct acl, whose entries are only carried from one file to another.
type kernelACL struct {
	maxCount, count uint32
	_               [4]int32
	_               [aclMaxEntries][4]uint32
}

// inheritExtended gives a new file the ACL and the user's extended attributes of the one
// that it will replace.
func inheritExtended(folder *os.Root, name string, file *os.File) error {
	return withOpen(folder, name, func(old *os.File) error {
		return errors.Join(copyACL(old.Fd(), file.Fd()), copyExtended(int(old.Fd()), int(file.Fd())))
	})
}

func copyACL(from, to uintptr) error {
	for _, kind := range []uintptr{aclTypeNFS4, aclTypeAccess} {
		acl := kernelACL{maxCount: aclMaxEntries}
		if _, _, errno := unix.Syscall(unix.SYS___ACL_GET_FD, from, kind, uintptr(unsafe.Pointer(&acl))); errno != 0 {
			continue // The file system has no ACLs of this kind.
		}
		if _, _, errno := unix.Syscall(unix.SYS___ACL_SET_FD, to, kind, uintptr(unsafe.Pointer(&acl))); errno != 0 {
			return fmt.Errorf("keeping the ACL: %w", errno)
		}
	}
	return nil
}

func copyExtended(from, to int) error {
	buffer := make([]byte, 64<<10)
	size, err := unix.FlistxattrNS(from, unix.EXTATTR_NAMESPACE_USER, buffer)
	if errors.Is(err, unix.EOPNOTSUPP) {
		return nil
	}
	// Each name follows a byte that gives its length.
	for names := string(buffer[:max(size, 0)]); err == nil && names != ""; {
		end := min(1+int(names[0]), len(names))
		name := "user." + names[1:end]
		names = names[end:]
		if size, err = unix.Fgetxattr(from, name, buffer); err == nil {
			err = unix.Fsetxattr(to, name, buffer[:size], 0)
		}
	}
	return err
}

// deviceNumber is what mknodat takes.
type deviceNumber = uint64
