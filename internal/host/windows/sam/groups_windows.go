package sam

import (
	"errors"
	"unsafe"

	"golang.org/x/sys/windows"

	"github.com/natron-cm/natron/internal/host/windows/security"
	"github.com/natron-cm/natron/internal/host/windows/win32"
)

// At level 0 a group's record is just the pointer to its name, and a member's the pointer to its SID.

func (native) GroupNames() ([]string, error) { return win32.NetNames("NetLocalGroupEnum") }

func (native) ReadGroup(name string) (Group, error) {
	var wide win32.Wide
	var info **uint16 // LOCALGROUP_INFO_1 starts with the name.
	group := wide.Of(name)
	if err := win32.Net("NetLocalGroupGetInfo", 0, uintptr(unsafe.Pointer(group)), 1, uintptr(unsafe.Pointer(&info))); err != nil {
		return Group{}, err
	}
	defer win32.NetFree(info)
	members, err := win32.NetList(func(buffer ***windows.SID, limit uintptr, read, total *uint32, resume *uintptr) error {
		return win32.Net("NetLocalGroupGetMembers", 0, uintptr(unsafe.Pointer(group)), 0, uintptr(unsafe.Pointer(buffer)), limit,
			uintptr(unsafe.Pointer(read)), uintptr(unsafe.Pointer(total)), uintptr(unsafe.Pointer(resume)))
	}, func(sid *windows.SID) security.SID { return security.SID(sid.String()) })
	return Group{windows.UTF16PtrToString(*info), members}, err
}

func (native) AddGroup(name string) error {
	var wide win32.Wide
	info := wide.Of(name)
	return win32.Net("NetLocalGroupAdd", 0, 0, uintptr(unsafe.Pointer(&info)), 0)
}

func (native) DeleteGroup(name string) error {
	var wide win32.Wide
	return win32.Net("NetLocalGroupDel", 0, uintptr(unsafe.Pointer(wide.Of(name))))
}

func (native) SetMember(group string, member security.SID, isMember bool) error {
	sid, err := member.Win32()
	if err != nil {
		return err
	}
	function, already := "NetLocalGroupDelMembers", windows.ERROR_MEMBER_NOT_IN_ALIAS
	if isMember {
		function, already = "NetLocalGroupAddMembers", windows.ERROR_MEMBER_IN_ALIAS
	}
	var wide win32.Wide
	if err := win32.Net(function, 0, uintptr(unsafe.Pointer(wide.Of(group))), 0, uintptr(unsafe.Pointer(&sid)), 1); !errors.Is(err, already) {
		return err
	}
	return nil
}
