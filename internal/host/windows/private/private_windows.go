package private

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"unsafe"

	"golang.org/x/sys/windows"

	"github.com/natron-cm/natron/internal/host/windows/identity"
)

const system, administrators = string(identity.System), string(identity.Administrators)

// Privileged reports whether this process runs as SYSTEM or as an elevated administrator.
func Privileged() bool {
	group, err := identity.Administrators.Win32()
	if err != nil {
		return false
	}
	member, _ := windows.Token(0).IsMember(group)
	return member
}

// Claim makes a folder private, creating it if need be. It fails if another account owns anything in an open one.
func Claim(folder string) error {
	_, err := claimNatively(folder, false)
	return err
}

// Seize is Claim for a folder that is Natron's alone. It moves out what others own, and returns where to.
func Seize(folder string) (evicted []string, err error) { return claimNatively(folder, true) }

func claimNatively(folder string, evict bool) ([]string, error) {
	g, err := newGuard()
	if err == nil {
		err = os.MkdirAll(filepath.Dir(folder), 0o700)
	}
	if err != nil {
		return nil, err
	}
	return claim(g, folder, evict)
}

// MkdirTemp makes a new private folder in parent, or among the temporary files. The guest, if any, may use it too.
func MkdirTemp(parent, prefix string, guest *windows.SID) (string, error) {
	g, err := newGuard()
	if err != nil {
		return "", err
	}
	if guest != nil {
		g.allowed = append(g.allowed, guest.String())
	}
	if parent == "" {
		parent = os.TempDir()
	}
	folder := filepath.Join(parent, prefix+rand.Text()[:12])
	return folder, g.create(folder)
}

// ntfs is the real guard. A process without privilege trusts its own account too.
type ntfs struct {
	self, owner string
	allowed     []string
}

func newGuard() (ntfs, error) {
	self, err := identity.Self()
	if err != nil {
		return ntfs{}, err
	}
	g := ntfs{self: string(self), owner: administrators, allowed: []string{system, administrators}}
	if !Privileged() {
		g.owner, g.allowed = g.self, append(g.allowed, g.self)
	}
	return g, nil
}

func (g ntfs) descriptor(unfinished bool) (*windows.SECURITY_DESCRIPTOR, error) {
	text := "O:" + g.owner + "D:P"
	for _, sid := range g.allowed {
		text += "(A;OICI;FA;;;" + sid + ")"
	}
	if unfinished {
		text += "(A;;RC;;;OW)" // It gives the owner nothing new.
	}
	return windows.SecurityDescriptorFromString(text)
}

func (g ntfs) create(path string) error {
	descriptor, err := g.descriptor(false)
	name, nameErr := windows.UTF16PtrFromString(path)
	if err = errors.Join(err, nameErr); err == nil {
		err = windows.CreateDirectory(name, &windows.SecurityAttributes{Length: uint32(unsafe.Sizeof(windows.SecurityAttributes{})), SecurityDescriptor: descriptor})
	}
	if err != nil {
		return &fs.PathError{Op: "mkdir", Path: path, Err: err}
	}
	return nil
}

// using opens an object itself, and not what it may link to.
func using(path string, access uint32, use func(windows.Handle) error) error {
	name, err := windows.UTF16PtrFromString(path)
	var handle windows.Handle
	if err == nil {
		handle, err = windows.CreateFile(name, access, windows.FILE_SHARE_READ|windows.FILE_SHARE_WRITE|windows.FILE_SHARE_DELETE, nil,
			windows.OPEN_EXISTING, windows.FILE_FLAG_BACKUP_SEMANTICS|windows.FILE_FLAG_OPEN_REPARSE_POINT, 0)
	}
	if err == nil {
		err = errors.Join(use(handle), windows.CloseHandle(handle))
	}
	if err != nil {
		return &fs.PathError{Op: "secure", Path: path, Err: err}
	}
	return nil
}

func (g ntfs) close(path string, unfinished bool) error {
	descriptor, err := g.descriptor(unfinished)
	if err != nil {
		return err
	}
	return using(path, windows.READ_CONTROL|windows.WRITE_DAC|windows.WRITE_OWNER, func(handle windows.Handle) error {
		// SetSecurityInfo would go on to the children, before their owners have been checked.
		return windows.SetKernelObjectSecurity(handle, windows.OWNER_SECURITY_INFORMATION|windows.DACL_SECURITY_INFORMATION|windows.PROTECTED_DACL_SECURITY_INFORMATION, descriptor)
	})
}

func (g ntfs) inspect(path string) (found standing, err error) {
	err = using(path, windows.READ_CONTROL|windows.FILE_READ_ATTRIBUTES, func(handle windows.Handle) error {
		var info windows.ByHandleFileInformation
		if err := windows.GetFileInformationByHandle(handle, &info); err != nil {
			return err
		}
		found.folder, found.link = info.FileAttributes&windows.FILE_ATTRIBUTE_DIRECTORY != 0, info.FileAttributes&windows.FILE_ATTRIBUTE_REPARSE_POINT != 0
		descriptor, err := windows.GetSecurityInfo(handle, windows.SE_FILE_OBJECT, windows.OWNER_SECURITY_INFORMATION|windows.DACL_SECURITY_INFORMATION)
		if err == nil {
			found.foreign, found.closed = g.judge(descriptor)
		}
		return err
	})
	if errors.Is(err, windows.ERROR_ACCESS_DENIED) {
		return standing{foreign: true}, nil // Its owner has shut us out.
	}
	return found, err
}

func (g ntfs) judge(descriptor *windows.SECURITY_DESCRIPTOR) (foreign, closed bool) {
	owner, _, _ := descriptor.Owner()
	if owner == nil || owner.String() != g.self && !slices.Contains(g.allowed, owner.String()) {
		return true, false
	}
	dacl, _, _ := descriptor.DACL()
	if dacl == nil || !slices.Contains(g.allowed, owner.String()) {
		return false, false
	}
	for i := range uint32(dacl.AceCount) {
		var entry *windows.ACCESS_ALLOWED_ACE
		if windows.GetAce(dacl, i, &entry) != nil {
			return false, false
		}
		if kind := entry.Header.AceType; kind != windows.ACCESS_DENIED_ACE_TYPE &&
			(kind != windows.ACCESS_ALLOWED_ACE_TYPE || !slices.Contains(g.allowed, (*windows.SID)(unsafe.Pointer(&entry.SidStart)).String())) {
			return false, false
		}
	}
	return false, true
}
