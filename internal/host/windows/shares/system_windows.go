package shares

import (
	"errors"
	"unsafe"

	"golang.org/x/sys/windows"

	"github.com/natron-cm/natron/internal/host/windows/security"
	"github.com/natron-cm/natron/internal/host/windows/win32"
)

var _ System = native{}

// info502 is SHARE_INFO_502. Its type 0 is a folder.
type info502 struct {
	name          *uint16
	_             uint32
	remark        *uint16
	_, maxUses, _ uint32
	path, _       *uint16
	_             uint32
	descriptor    *windows.SECURITY_DESCRIPTOR
}

// info1501 is SHARE_INFO_1501.
type info1501 struct {
	_          uint32
	descriptor *windows.SECURITY_DESCRIPTOR
}

func (native) ShareNames() ([]string, error) { return win32.NetNames("NetShareEnum") }

func get[T any](name string, level uintptr) (info *T, err error) {
	var wide win32.Wide
	err = win32.Net("NetShareGetInfo", 0, uintptr(unsafe.Pointer(wide.Of(name))), level, uintptr(unsafe.Pointer(&info)))
	return info, err
}

func set[T any](name string, level uintptr, info T) error {
	var wide win32.Wide
	return win32.Net("NetShareSetInfo", 0, uintptr(unsafe.Pointer(wide.Of(name))), level, uintptr(unsafe.Pointer(&info)), 0)
}

func (native) ReadShare(name string) (Share, error) {
	info, err := get[info502](name, 502)
	if err != nil {
		return Share{}, err
	}
	defer win32.NetFree(info)
	flags, err := get[uint32](name, 1005)
	if err != nil {
		return Share{}, err
	}
	defer win32.NetFree(flags)
	text := windows.UTF16PtrToString
	descriptor, err := security.FromWin32(info.descriptor)
	return Share{text(info.name), text(info.path), text(info.remark), info.maxUses, *flags, descriptor}, err
}

func (native) AddShare(s Share) (err error) {
	var wide win32.Wide
	info := info502{name: wide.Of(s.Name), remark: wide.Of(s.Description), maxUses: s.MaxUsers, path: wide.Of(s.Path)}
	if s.Security.Parts() != 0 {
		info.descriptor, err = s.Security.Win32()
	}
	if err = errors.Join(err, wide.Err); err != nil {
		return err
	}
	return win32.Net("NetShareAdd", 0, 502, uintptr(unsafe.Pointer(&info)), 0)
}

func (native) ChangeShare(from, to Share) (err error) {
	var wide win32.Wide
	remark := wide.Of(to.Description)
	if err = wide.Err; err == nil && from.Description != to.Description {
		err = set(to.Name, 1004, remark)
	}
	if err == nil && from.MaxUsers != to.MaxUsers {
		err = set(to.Name, 1006, to.MaxUsers)
	}
	if err == nil && from.Flags != to.Flags {
		const dfs = 0x3 // These two bits are read, and cannot be set.
		err = set(to.Name, 1005, to.Flags&^dfs)
	}
	if err != nil || from.Security.Differing(to.Security) == 0 {
		return err
	}
	descriptor, err := to.Security.Win32()
	if err != nil {
		return err
	}
	return set(to.Name, 1501, info1501{descriptor: descriptor})
}

func (native) DeleteShare(name string) error {
	var wide win32.Wide
	return win32.Net("NetShareDel", 0, uintptr(unsafe.Pointer(wide.Of(name))), 0)
}
