package security

import (
	"errors"
	"io/fs"
	"strings"
	"unsafe"

	"golang.org/x/sys/windows"
	"golang.org/x/sys/windows/registry"
)

// Win32 returns the descriptor as Windows' calls take it.
func (d Descriptor) Win32() (*windows.SECURITY_DESCRIPTOR, error) {
	data, err := d.Encode()
	// The pointer's type is the absolute form, which is larger than a bare header.
	data = append(data, make([]byte, unsafe.Sizeof(windows.SECURITY_DESCRIPTOR{}))...)
	return (*windows.SECURITY_DESCRIPTOR)(unsafe.Pointer(&data[0])), err
}

// FromWin32 converts a self-relative descriptor. A share that was never given one has nil.
func FromWin32(raw *windows.SECURITY_DESCRIPTOR) (Descriptor, error) {
	if raw == nil {
		return Descriptor{}, nil
	}
	return Decode(unsafe.Slice((*byte)(unsafe.Pointer(raw)), raw.Length()))
}

func (k Kind) win32() windows.SE_OBJECT_TYPE {
	switch {
	case k.IsKey():
		return windows.SE_REGISTRY_KEY // The handle has the view.
	case k == Service:
		return windows.SE_SERVICE
	case k == Share:
		return windows.SE_LMSHARE
	}
	return windows.SE_FILE_OBJECT
}

// access returns the rights that reading or writing the parts takes. It is never MAXIMUM_ALLOWED,
// with which SetSecurityInfo propagates nothing.
func (p Parts) access(writing bool) (rights uint32) {
	if writing && p&(OwnerPart|GroupPart|labelPart) != 0 {
		rights |= windows.WRITE_OWNER
	}
	if writing && p&(DACLPart|attributePart) != 0 {
		rights |= windows.WRITE_DAC
	}
	if p&SACLPart != 0 {
		rights |= windows.ACCESS_SYSTEM_SECURITY
	}
	if !writing || p&(DACLPart|SACLPart) != 0 { // Propagating reads what is there.
		rights |= windows.READ_CONTROL
	}
	return rights
}

// LongPath gives a clean absolute path the prefix that lifts the limit of 260 characters.
func LongPath(path string) string {
	switch {
	case len(path) < 248 || strings.HasPrefix(path, `\\?\`) || strings.HasPrefix(path, `\\.\`):
		return path
	case strings.HasPrefix(path, `\\`):
		return `\\?\UNC\` + path[2:]
	}
	return `\\?\` + path
}

// withHandle opens a file, folder or key, and never what a link of that name leads to.
func withHandle(o Object, access uint32, do func(windows.Handle) error) error {
	if o.Kind.IsKey() {
		return withKey(o, access, func(key registry.Key) error { return do(windows.Handle(key)) })
	}
	name, err := windows.UTF16PtrFromString(LongPath(o.Name))
	if err != nil {
		return err
	}
	handle, err := windows.CreateFile(name, access, windows.FILE_SHARE_READ|windows.FILE_SHARE_WRITE|windows.FILE_SHARE_DELETE, nil,
		windows.OPEN_EXISTING, windows.FILE_FLAG_BACKUP_SEMANTICS|windows.FILE_FLAG_OPEN_REPARSE_POINT, 0)
	if err != nil {
		return err
	}
	return errors.Join(do(handle), windows.CloseHandle(handle))
}

func withKey(o Object, access uint32, do func(registry.Key) error) error {
	const backupRestore, openLink = 0x4, 0x8 // REG_OPTION_BACKUP_RESTORE and REG_OPTION_OPEN_LINK
	hive, path, err := splitKey(o.Name)
	if err != nil {
		return err
	}
	name, err := windows.UTF16PtrFromString(path)
	if err != nil {
		return err
	}
	root := map[string]registry.Key{
		"HKLM": registry.LOCAL_MACHINE, "HKCU": registry.CURRENT_USER, "HKU": registry.USERS, "HKCR": registry.CLASSES_ROOT, "HKCC": registry.CURRENT_CONFIG,
	}[hive]
	view := uint32(registry.WOW64_64KEY)
	if o.Kind == Key32 {
		view = registry.WOW64_32KEY
	}
	var key windows.Handle
	err = windows.RegOpenKeyEx(windows.Handle(root), name, openLink, access|view, &key)
	// The backup privileges count only with this option. Without it, a key that shuts administrators out could not even be read.
	// RegOpenKeyEx's page omits it. [MS-RRP] gives it for the same call on a remote key, and ZwOpenKeyEx's page for a local one.
	if errors.Is(err, windows.ERROR_ACCESS_DENIED) && windows.RegOpenKeyEx(windows.Handle(root), name, openLink|backupRestore, access|view, &key) == nil {
		err = nil
	}
	if err != nil {
		return err
	}
	return errors.Join(do(registry.Key(key)), windows.RegCloseKey(key))
}

func (native) SubkeyNames(o Object) (names []string, err error) {
	err = Privileged(func() error {
		return withKey(o, registry.ENUMERATE_SUB_KEYS, func(key registry.Key) (err error) {
			names, err = key.ReadSubKeyNames(0)
			return err
		})
	})
	return names, err
}

func (native) ReadSecurity(o Object, parts Parts) (Descriptor, error) {
	var raw *windows.SECURITY_DESCRIPTOR
	err := Privileged(func() (err error) {
		if !o.Kind.Inherits() {
			raw, err = windows.GetNamedSecurityInfo(o.Name, o.Kind.win32(), windows.SECURITY_INFORMATION(parts))
			return err
		}
		return withHandle(o, parts.access(false), func(handle windows.Handle) (err error) {
			raw, err = windows.GetSecurityInfo(handle, o.Kind.win32(), windows.SECURITY_INFORMATION(parts))
			return err
		})
	})
	const noSuchShare = windows.Errno(2310) // NERR_NetNameNotFound
	if errors.Is(err, windows.ERROR_SERVICE_DOES_NOT_EXIST) || errors.Is(err, noSuchShare) {
		err = fs.ErrNotExist
	}
	if err != nil {
		return Descriptor{}, err
	}
	return FromWin32(raw)
}

func (native) WriteSecurity(o Object, d Descriptor) error {
	return Privileged(func() error {
		err := setInfo(o, d)
		if errors.Is(err, windows.ERROR_ACCESS_DENIED) && d.Owner != "" && d.Parts() != OwnerPart {
			// Taking a key or service over is what gives the right to change its DACL.
			if err = setInfo(o, d.Only(OwnerPart)); err == nil {
				err = setInfo(o, d.Only(^OwnerPart))
			}
		}
		return err
	})
}

func setInfo(o Object, d Descriptor) error {
	raw, err := d.Win32()
	if err != nil {
		return err
	}
	// These fail only for a part that is not there, which is then nil and not among the flags.
	owner, _, _ := raw.Owner()
	group, _, _ := raw.Group()
	dacl, _, _ := raw.DACL()
	sacl, _, _ := raw.SACL()
	info := windows.SECURITY_INFORMATION(d.Parts())
	if !o.Kind.Inherits() {
		return windows.SetNamedSecurityInfo(o.Name, o.Kind.win32(), info, owner, group, dacl, sacl)
	}
	// The call takes bare lists, so these flags alone set or clear the protected bits.
	info |= d.DACL.protection(windows.PROTECTED_DACL_SECURITY_INFORMATION, windows.UNPROTECTED_DACL_SECURITY_INFORMATION)
	info |= d.SACL.protection(windows.PROTECTED_SACL_SECURITY_INFORMATION, windows.UNPROTECTED_SACL_SECURITY_INFORMATION)
	set := func(handle windows.Handle) error {
		return windows.SetSecurityInfo(handle, o.Kind.win32(), info, owner, group, dacl, sacl)
	}
	access := d.Parts().access(true)
	if o.Kind.IsKey() && d.Parts()&(DACLPart|SACLPart) != 0 {
		// Propagating lists the subkeys. An owner whom the DACL shuts out may still change it.
		if err := withHandle(o, access|registry.ENUMERATE_SUB_KEYS|registry.QUERY_VALUE, set); !errors.Is(err, windows.ERROR_ACCESS_DENIED) {
			return err
		}
	}
	return withHandle(o, access, set)
}

func (a *ACL) protection(on, off windows.SECURITY_INFORMATION) windows.SECURITY_INFORMATION {
	switch {
	case a == nil:
		return 0
	case a.Protected:
		return on
	}
	return off
}
