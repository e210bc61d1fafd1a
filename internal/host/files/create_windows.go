package files

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/windows"

	"github.com/natron-cm/natron/internal/host/windows/identity"
	"github.com/natron-cm/natron/internal/host/windows/security"
)

// These go by path, where Unix goes by the folder's handle: Windows lets nobody move a folder that is open.

// isPrivate reports whether the mode leaves out the group and others. That, and whether
// the owner may write, is all that a mode says here.
func (a Attributes) isPrivate() bool { return a.Mode != nil && *a.Mode&0o077 == 0 }

// policies gives what is asked of the descriptor, in order.
func (a Attributes) policies() (all []security.Policy) {
	var asked security.Policy
	if a.Access != nil {
		asked = *a.Access
	}
	if a.isPrivate() {
		var self security.SID
		if !windows.GetCurrentProcessToken().IsElevated() { // Or else it is among the Administrators, and only while it is.
			self, _ = identity.Self() // Without it the file is closed to more accounts, not fewer.
		}
		all = append(all, security.Private(self, asked.Owner))
	}
	if asked.Parts() != 0 {
		all = append(all, asked)
	}
	return all
}

func (a Attributes) creation() security.Creation {
	return security.Creation{Like: a.like, Policies: a.policies()}
}

func pathIn(folder *os.Root, name string) string {
	path := filepath.Join(folder.Name(), name)
	if absolute, err := filepath.Abs(path); err == nil {
		return absolute
	}
	return path
}

// createTemporary makes the file that will replace name, with the descriptor and attributes of the old one, if any.
func createTemporary(folder *os.Root, temporary, name string, old fs.FileInfo, a Attributes) (*os.File, error) {
	if old != nil && a.like == "" && !a.isPrivate() {
		a.like = pathIn(folder, name)
	}
	file, err := a.creation().Create(pathIn(folder, temporary))
	if err == nil && old != nil {
		err = setFlags(folder, temporary, infoOf(old).Flags&(Hidden|System|NotIndexed)|Archive)
	}
	return file, err
}

func makeFolder(folder *os.Root, name string, a Attributes) error {
	return a.creation().Mkdir(pathIn(folder, name))
}

// makeLink does not use the Root, which cannot tell that a target outside it is a folder.
func makeLink(folder *os.Root, name, target string) error {
	return os.Symlink(target, pathIn(folder, name))
}

func setIn(folder *os.Root, name string, a Attributes) error {
	if a.IsZero() {
		return nil
	}
	stat, err := folder.Lstat(name)
	if err != nil {
		return err
	}
	info := infoOf(stat)
	if a.Differing(info).Mode != nil && info.IsRegular() {
		if err := folder.Chmod(name, *a.Mode); err != nil {
			return err
		}
	}
	return a.creation().Impose(info.Securable(pathIn(folder, name)))
}

func setFlags(folder *os.Root, name string, flags Flags) error {
	path, err := windows.UTF16PtrFromString(security.LongPath(pathIn(folder, name)))
	if err != nil {
		return err
	}
	if flags &= Settable; flags == 0 {
		flags = windows.FILE_ATTRIBUTE_NORMAL
	}
	return windows.SetFileAttributes(path, uint32(flags))
}

// renameOver also replaces what Windows will not: a read-only file, and a link to a folder.
func renameOver(folder *os.Root, from, to string) (err error) {
	if stat, missing := folder.Lstat(to); missing == nil {
		switch old := infoOf(stat); {
		case old.IsLink() && old.Flags&windows.FILE_ATTRIBUTE_DIRECTORY != 0:
			err = folder.Remove(to)
		case old.IsRegular() && old.Flags&ReadOnly != 0:
			err = setFlags(folder, to, old.Flags&^ReadOnly)
			defer func() {
				if err != nil {
					err = errors.Join(err, setFlags(folder, to, old.Flags))
				}
			}()
		}
	}
	if err != nil {
		return err
	}
	// Virus scanners and the indexer open new files for a moment.
	for wait := time.Millisecond; wait < time.Second; wait *= 4 {
		if err = folder.Rename(from, to); !errors.Is(err, windows.ERROR_SHARING_VIOLATION) && !errors.Is(err, windows.ERROR_ACCESS_DENIED) {
			return err
		}
		time.Sleep(wait)
	}
	return fmt.Errorf("%w (another program may have the file open)", err)
}
