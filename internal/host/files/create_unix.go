//go:build unix

package files

import (
	"errors"
	"io/fs"
	"os"
	"syscall"

	"github.com/natron-cm/natron/internal/host/windows/security"
)

func (Attributes) policies() []security.Policy { return nil }

// createTemporary makes the file that will replace name, with the ACL and extended attributes of the old one, if any.
func createTemporary(folder *os.Root, temporary, name string, old fs.FileInfo, a Attributes) (*os.File, error) {
	// With no mode to set, the umask or the folder's default ACL decides as it does for any program.
	initial := fs.FileMode(0o666)
	if a.Mode != nil {
		initial = 0o600
	}
	file, err := folder.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL|syscall.O_NONBLOCK, initial)
	if err == nil && old != nil {
		err = inheritExtended(folder, name, file)
	}
	return file, err
}

func makeFolder(folder *os.Root, name string, a Attributes) error {
	initial := fs.FileMode(0o777)
	if a.Mode != nil {
		initial = 0o700
	}
	if err := folder.Mkdir(name, initial); err != nil || a.IsZero() {
		return err
	}
	return setIn(folder, name, a)
}

func makeLink(folder *os.Root, name, target string) error { return folder.Symlink(target, name) }

func setIn(folder *os.Root, name string, a Attributes) error {
	stat, err := folder.Lstat(name)
	if err != nil {
		return err
	}
	info := infoOf(stat)
	if privileged() && (info.IsDir() || info.IsRegular()) {
		return withOpen(folder, name, func(file *os.File) error { return setAttributes(file, a) })
	}
	if owner := a.Differing(info); owner.UID != nil || owner.GID != nil {
		if err := folder.Lchown(name, orKeep(owner.UID), orKeep(owner.GID)); err != nil {
			return err
		}
	}
	if a.Mode == nil || info.IsLink() {
		return nil
	}
	return folder.Chmod(name, *a.Mode)
}

func setFlags(*os.Root, string, Flags) error { return errors.ErrUnsupported }

func renameOver(folder *os.Root, from, to string) error { return folder.Rename(from, to) }
