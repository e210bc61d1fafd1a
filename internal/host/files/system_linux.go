package files

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

func timesOf(raw *syscall.Stat_t) (accessed, changed syscall.Timespec) { return raw.Atim, raw.Ctim }

// flushing starts a large file on its way to the disk as it is written, which shortens the final sync.
func flushing(file *os.File) io.Writer { return &flusher{file: file} }

type flusher struct {
	file      *os.File
	unflushed int
}

func (f *flusher) Write(p []byte) (int, error) {
	if f.unflushed += len(p); f.unflushed > 4<<20 {
		f.unflushed = 0
		_ = unix.SyncFileRange(int(f.file.Fd()), 0, 0, unix.SYNC_FILE_RANGE_WRITE) // The final sync reports any failure.
	}
	return f.file.Write(p)
}

// inheritExtended gives a new file the ACL, security label and other extended attributes
// of the one that it will replace.
func inheritExtended(folder *os.Root, name string, file *os.File) error {
	to := int(file.Fd())
	// The folder's default ACL must not grant what the old file did not.
	if err := unix.Fremovexattr(to, "system.posix_acl_access"); err != nil && !isNoAttribute(err) {
		return fmt.Errorf("dropping the inherited ACL: %w", err)
	}
	err := withOpen(folder, name, func(old *os.File) error { return copyExtended(int(old.Fd()), to) })
	if errors.Is(err, fs.ErrPermission) && !privileged() {
		return nil // Some attributes are only root's to copy.
	}
	return err
}

func copyExtended(from, to int) error {
	names, err := readExtended(func(buffer []byte) (int, error) { return unix.Flistxattr(from, buffer) })
	if err != nil {
		return err
	}
	for name := range strings.SplitSeq(string(names), "\x00") {
		switch name {
		case "", "security.capability", "security.ima", "security.evm": // These vouch for the old content.
			continue
		}
		data, err := readExtended(func(buffer []byte) (int, error) { return unix.Fgetxattr(from, name, buffer) })
		if err == nil {
			err = unix.Fsetxattr(to, name, data, 0)
		}
		if err != nil && !isNoAttribute(err) {
			return fmt.Errorf("keeping the extended attribute %s: %w", name, err)
		}
	}
	return nil
}

// readExtended asks for the size and then the data. What is absent or not supported is empty.
func readExtended(read func([]byte) (int, error)) ([]byte, error) {
	size, err := read(nil)
	if isNoAttribute(err) || err == nil && size == 0 {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	data := make([]byte, size)
	size, err = read(data)
	return data[:max(size, 0)], err
}

func isNoAttribute(err error) bool {
	return errors.Is(err, unix.ENODATA) || errors.Is(err, unix.ENOTSUP)
}

// deviceNumber is what mknodat takes.
type deviceNumber = int

func getExtended(path, attribute string) ([]byte, error) {
	return readExtended(func(buffer []byte) (int, error) { return unix.Lgetxattr(path, attribute, buffer) })
}

func setExtended(file *os.File, attribute string, data []byte) error {
	if len(data) == 0 {
		return unix.Fremovexattr(int(file.Fd()), attribute)
	}
	return unix.Fsetxattr(int(file.Fd()), attribute, data, 0)
}
