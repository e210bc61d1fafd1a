package security

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"unsafe"

	"golang.org/x/sys/windows"

	"github.com/natron-cm/natron/internal/host/windows/identity"
)

// The entries of a SACL that are not about auditing are parts of their own.
const (
	labelPart     Parts = windows.LABEL_SECURITY_INFORMATION
	attributePart Parts = windows.ATTRIBUTE_SECURITY_INFORMATION
	scopePart     Parts = windows.SCOPE_SECURITY_INFORMATION
)

// Creation says what security a new file or folder has. With no field set, it inherits.
type Creation struct {
	Like string // A file or folder whose whole descriptor it gets.
	// Policies then hold, in order.
	Policies []Policy
}

// Create makes a file, which nobody else can open until it is closed. By then it has its descriptor.
func (c Creation) Create(path string) (file *os.File, err error) {
	err = c.make(Object{File, path}, func(name *uint16, attributes *windows.SecurityAttributes) error {
		// On a share, writing through a handle that cannot also read is slower, and is sometimes denied.
		handle, err := windows.CreateFile(name, windows.GENERIC_READ|windows.GENERIC_WRITE, 0, attributes, windows.CREATE_NEW,
			windows.FILE_ATTRIBUTE_NORMAL|windows.FILE_FLAG_BACKUP_SEMANTICS|windows.FILE_FLAG_OPEN_REPARSE_POINT, 0)
		if err == nil {
			file = os.NewFile(uintptr(handle), path)
		}
		return err
	})
	if err != nil && file != nil {
		return nil, errors.Join(err, file.Close(), os.Remove(path))
	}
	return file, err
}

// Mkdir makes a folder.
func (c Creation) Mkdir(path string) error {
	return c.make(Object{Folder, path}, windows.CreateDirectory)
}

func (c Creation) make(o Object, create func(*uint16, *windows.SecurityAttributes) error) (err error) {
	if o.Name, err = filepath.Abs(o.Name); err != nil {
		return err
	}
	name, err := windows.UTF16PtrFromString(LongPath(o.Name))
	if err != nil {
		return err
	}
	initial, err := c.initialDACL(o)
	if err != nil {
		return err
	}
	attributes := &windows.SecurityAttributes{Length: uint32(unsafe.Sizeof(windows.SecurityAttributes{}))}
	if initial != nil {
		if attributes.SecurityDescriptor, err = (Descriptor{DACL: initial}).Win32(); err != nil {
			return err
		}
	}
	return Privileged(func() error {
		if err := create(name, attributes); err != nil {
			return &fs.PathError{Op: "create", Path: o.Name, Err: err}
		}
		return c.Impose(o)
	})
}

// initialDACL returns the list to create the object with, so that it is at no time open to more
// accounts than it will be. It is nil where the object is to inherit.
func (c Creation) initialDACL(o Object) (*ACL, error) {
	if c.Like != "" {
		return initialLike(c.Like, o)
	}
	d := Descriptor{DACL: &ACL{}}
	parent, _ := o.Parent()
	for i, p := range c.Policies {
		if i == 0 && p.DACL.Inheritance == ProtectedCopy {
			above, err := native{}.ReadSecurity(parent, DACLPart)
			if err != nil {
				return nil, err
			}
			d = d.InheritingFrom(above, o.Kind)
		}
		d = p.Apply(o.Kind, d, Descriptor{})
	}
	if !d.DACL.Protected {
		return nil, nil
	}
	return d.DACL, nil
}

// initialLike protects the original's list, since Windows adds to any other what the parent passes down.
// An original that has only that needs none, and so no right to change a DACL, which a share may withhold.
func initialLike(path string, o Object) (*ACL, error) {
	original, err := readVerbatim(path, OwnerPart|GroupPart|DACLPart)
	if hasNoSecurity(err) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("reading the security of %s: %w", path, err)
	}
	acl := original.DACL.orNull()
	above, err := readVerbatim(filepath.Dir(o.Name), DACLPart)
	if err == nil && !acl.Protected && original.Unmodelled() == nil && equivalent(acl.Entries, Inherit(above.DACL, o.Kind, original), o.Kind) {
		return nil, nil
	}
	acl.Protected, acl.Entries = true, slices.Clone(acl.Entries)
	for i := range acl.Entries {
		acl.Entries[i].Flags &^= Inherited // Or else Windows leaves the entry out.
	}
	return &acl, nil
}

// readVerbatim returns a file's descriptor as it is stored, with nothing worked out from its parent's.
func readVerbatim(path string, parts Parts) (d Descriptor, err error) {
	err = Privileged(func() error {
		return withHandle(Object{File, path}, parts.access(false), func(handle windows.Handle) error {
			raw, err := windows.GetSecurityInfo(handle, windows.SE_KERNEL_OBJECT, windows.SECURITY_INFORMATION(parts))
			if err == nil {
				d, err = FromWin32(raw)
			}
			return err
		})
	})
	return d, err
}

// hasNoSecurity reports the errors of a file system that keeps no descriptors.
func hasNoSecurity(err error) bool {
	return errors.Is(err, windows.ERROR_NOT_SUPPORTED) || errors.Is(err, windows.ERROR_INVALID_FUNCTION)
}

// Impose gives the security to a file, folder or link that exists.
func (c Creation) Impose(o Object) error {
	if c.Like != "" {
		if err := Privileged(func() error { return copyDescriptor(c.Like, o) }); err != nil && !hasNoSecurity(err) {
			return fmt.Errorf("keeping the security of %s: %w", c.Like, err)
		}
	}
	for _, p := range c.Policies {
		if err := enforce(native{}, o, p); err != nil {
			return err
		}
	}
	return nil
}

func copyDescriptor(from string, to Object) error {
	const unprivileged = OwnerPart | GroupPart | DACLPart | labelPart | attributePart
	var parts Parts
	var want, have Descriptor
	var err error
	// Only an administrator sees the audit entries, and only so does a file server show them.
	for _, parts = range []Parts{unprivileged | SACLPart | scopePart, unprivileged} {
		if want, err = readVerbatim(from, parts); err == nil {
			have, err = readVerbatim(to.Name, parts)
		}
		if !errors.Is(err, windows.ERROR_PRIVILEGE_NOT_HELD) && !errors.Is(err, windows.ERROR_ACCESS_DENIED) {
			break
		}
	}
	differing := want.Differing(have) & (want.Parts() | SACLPart)
	if want.DACL != nil && want.DACL.AutoInherited != have.DACL.orNull().AutoInherited {
		differing |= DACLPart
	}
	if err != nil || differing == 0 {
		return err
	}
	if differing&SACLPart != 0 {
		differing = differing&^SACLPart | parts&^(OwnerPart|GroupPart|DACLPart)
	}
	return setVerbatim(to, want, differing)
}

// setVerbatim does as a backup program does. It does not use SetSecurityInfo, which would put what the parent passes down today in place
// of the inherited entries: a file that was moved out of a private folder would be opened up.
func setVerbatim(o Object, d Descriptor, parts Parts) error {
	raw, err := d.Win32()
	if err != nil {
		return err
	}
	control, _, err := raw.Control()
	if err != nil {
		return err
	}
	// An auto-inherited bit is stored only if its request bit, two places lower, comes with it.
	requests := (control & (windows.SE_DACL_AUTO_INHERITED | windows.SE_SACL_AUTO_INHERITED)) >> 2
	if err := raw.SetControl(requests, requests); err != nil {
		return err
	}
	return withHandle(o, parts.access(true), func(handle windows.Handle) error {
		return windows.SetKernelObjectSecurity(handle, windows.SECURITY_INFORMATION(parts), raw)
	})
}

// IsTrusted reports whether the account is this process's own, or one that can do all that it can.
func IsTrusted(sid SID) bool {
	self, err := identity.Self()
	return sid == identity.System || sid == identity.Administrators || sid == identity.TrustedInstaller || err == nil && sid == self
}

// OwnerOf returns the owner of a file, folder or link on disk, or none if it cannot be read.
func OwnerOf(path string) SID {
	d, _ := readVerbatim(path, OwnerPart)
	return d.Owner
}
