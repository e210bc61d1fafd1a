package sam

import (
	"errors"
	"unsafe"

	"golang.org/x/sys/windows"

	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/windows/identity"
	"github.com/natron-cm/natron/internal/host/windows/security"
	"github.com/natron-cm/natron/internal/host/windows/win32"
)

func (native) ComputerName() string { return identity.ComputerName() }

func (native) LookupAccount(h host.Reader, name string) (security.SID, error) {
	return security.Lookup(h, name)
}

func (native) AccountName(sid security.SID) (domain, name string) {
	domain, name, _ = sid.Account()
	return domain, name
}

const (
	advapi              = "advapi32.dll"
	policyCreateAccount = 0x10
	policyLookupNames   = 0x800
)

func withPolicy(sid security.SID, access uintptr, use func(policy uintptr, sid *windows.SID) error) error {
	raw, err := sid.Win32()
	if err != nil {
		return err
	}
	var policy uintptr
	var attributes windows.OBJECT_ATTRIBUTES // LSA_OBJECT_ATTRIBUTES has its layout, and must be zero.
	if err := win32.NTStatus(advapi, "LsaOpenPolicy", 0, uintptr(unsafe.Pointer(&attributes)), access, uintptr(unsafe.Pointer(&policy))); err != nil {
		return err
	}
	return errors.Join(use(policy, raw), win32.NTStatus(advapi, "LsaClose", policy))
}

func (native) AccountRights(sid security.SID) (rights []string, err error) {
	err = withPolicy(sid, policyLookupNames, func(policy uintptr, sid *windows.SID) error {
		var names *windows.NTUnicodeString // LSA_UNICODE_STRING has its layout.
		var count uint32
		if err := win32.NTStatus(advapi, "LsaEnumerateAccountRights", policy, uintptr(unsafe.Pointer(sid)),
			uintptr(unsafe.Pointer(&names)), uintptr(unsafe.Pointer(&count))); err != nil {
			return err
		}
		for _, name := range unsafe.Slice(names, count) {
			rights = append(rights, windows.UTF16ToString(unsafe.Slice(name.Buffer, name.Length/2)))
		}
		return win32.NTStatus(advapi, "LsaFreeMemory", uintptr(unsafe.Pointer(names)))
	})
	return rights, err
}

func (native) GrantRight(sid security.SID, right string) error {
	name, err := windows.NewNTUnicodeString(right)
	if err != nil {
		return err
	}
	return withPolicy(sid, policyLookupNames|policyCreateAccount, func(policy uintptr, sid *windows.SID) error {
		return win32.NTStatus(advapi, "LsaAddAccountRights", policy, uintptr(unsafe.Pointer(sid)), uintptr(unsafe.Pointer(name)), 1)
	})
}
