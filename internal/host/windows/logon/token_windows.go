package logon

import (
	"errors"
	"strings"
	"unsafe"

	"golang.org/x/sys/windows"

	"github.com/natron-cm/natron/internal/host/windows/identity"
)

// The kinds of logon, which LogonUser and LsaLogonUser number alike.
const (
	interactiveLogon = 2
	networkLogon     = 3
	batchLogon       = 4
	serviceLogon     = 5
)

func withPassword(name, domain, password string, kind uintptr) (token windows.Token, err error) {
	var wide [3]*uint16
	for i, text := range []string{name, domain, password} {
		if wide[i], err = windows.UTF16PtrFromString(text); err != nil {
			return 0, err
		}
	}
	ok, _, err := proc("advapi32.dll", "LogonUserW").Call(uintptr(unsafe.Pointer(wide[0])), uintptr(unsafe.Pointer(wide[1])),
		uintptr(unsafe.Pointer(wide[2])), kind, 0, uintptr(unsafe.Pointer(&token)))
	if uint32(ok) == 0 {
		return 0, err
	}
	return token, nil
}

// s4uLogon is both MSV1_0_S4U_LOGON and KERB_S4U_LOGON, with room for the text, which must lie in the same block.
type s4uLogon struct {
	kind, _      uint32
	user, domain windows.NTUnicodeString
	text         [2][512]uint16
}

func newS4ULogon(name, domain string) (*s4uLogon, error) {
	const s4u = 12 // MsV1_0S4ULogon and KerbS4ULogon
	request := &s4uLogon{kind: s4u}
	for i, field := range []*windows.NTUnicodeString{&request.user, &request.domain} {
		wide, err := windows.UTF16FromString([]string{name, domain}[i])
		if err != nil || copy(request.text[i][:], wide) < len(wide) {
			return nil, windows.ERROR_INVALID_ACCOUNT_NAME
		}
		*field = windows.NTUnicodeString{Length: uint16(2*len(wide) - 2), MaximumLength: uint16(2 * len(wide)), Buffer: &request.text[i][0]}
	}
	return request, nil
}

// withoutPassword is a service-for-user logon: the local authority's for a local account, and Kerberos's for a domain's.
func withoutPassword(name, domain string) (windows.Token, error) {
	authority := "Kerberos"
	if strings.EqualFold(domain, identity.ComputerName()) {
		authority = "MICROSOFT_AUTHENTICATION_PACKAGE_V1_0"
	}
	request, err := newS4ULogon(name, domain)
	origin, originErr := windows.NewNTString("natron")
	authorityName, nameErr := windows.NewNTString(authority)
	if err := errors.Join(err, originErr, nameErr); err != nil {
		return 0, err
	}
	var connection uintptr
	var mode, authorityID uint32
	if lsa("LsaRegisterLogonProcess", uintptr(unsafe.Pointer(origin)), uintptr(unsafe.Pointer(&connection)), uintptr(unsafe.Pointer(&mode))) != nil {
		return 0, ErrNotSystem
	}
	defer func() { _ = lsa("LsaDeregisterLogonProcess", connection) }()
	if err := lsa("LsaLookupAuthenticationPackage", connection, uintptr(unsafe.Pointer(authorityName)), uintptr(unsafe.Pointer(&authorityID))); err != nil {
		return 0, err
	}
	var source struct { // TOKEN_SOURCE
		name [8]byte
		_    windows.LUID
	}
	copy(source.name[:], "natron")
	var out struct {
		quotas                 [6]uint64 // QUOTA_LIMITS
		profile                uintptr
		token                  windows.Token
		id                     windows.LUID
		profileSize, subStatus uint32
	}
	err = lsa("LsaLogonUser", connection, uintptr(unsafe.Pointer(origin)), networkLogon, uintptr(authorityID),
		uintptr(unsafe.Pointer(request)), unsafe.Sizeof(*request), 0, uintptr(unsafe.Pointer(&source)),
		uintptr(unsafe.Pointer(&out.profile)), uintptr(unsafe.Pointer(&out.profileSize)), uintptr(unsafe.Pointer(&out.id)),
		uintptr(unsafe.Pointer(&out.token)), uintptr(unsafe.Pointer(&out.quotas)), uintptr(unsafe.Pointer(&out.subStatus)))
	if out.profile != 0 {
		_ = lsa("LsaFreeReturnBuffer", out.profile)
	}
	if err != nil && out.subStatus != 0 {
		err = windows.NTStatus(out.subStatus).Errno() // Which restriction it was.
	}
	return out.token, err
}

//go:uintptrescapes
func lsa(function string, arguments ...uintptr) error {
	if status, _, _ := proc("secur32.dll", function).Call(arguments...); int32(status) < 0 {
		return windows.NTStatus(status).Errno()
	}
	return nil
}
