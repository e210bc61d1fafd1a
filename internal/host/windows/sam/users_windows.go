package sam

import (
	"errors"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"

	"github.com/natron-cm/natron/internal/host/windows/security"
	"github.com/natron-cm/natron/internal/host/windows/win32"
)

var _ System = native{}

// userInfo1 is USER_INFO_1.
type userInfo1 struct {
	name, password         *uint16
	passwordAge, privilege uint32
	home, comment          *uint16
	flags                  uint32
	script                 *uint16
}

// userInfo4 is USER_INFO_4.
type userInfo4 struct {
	userInfo1
	_                  uint32
	fullName, _, _, _  *uint16
	lastLogon, _       uint32
	expires, _, _      uint32
	logonHours         *byte
	badLogons, logons  uint32
	_                  *uint16
	_, _               uint32
	sid                *windows.SID
	_                  uint32
	profile, homeDrive *uint16
	passwordExpired    uint32
}

func (native) UserNames() ([]string, error) {
	const normalAccounts = 2
	return win32.NetList(func(buffer ***uint16, limit uintptr, read, total *uint32, resume *uintptr) error {
		return win32.Net("NetUserEnum", 0, 0, normalAccounts, uintptr(unsafe.Pointer(buffer)), limit,
			uintptr(unsafe.Pointer(read)), uintptr(unsafe.Pointer(total)), uintptr(unsafe.Pointer(resume)))
	}, windows.UTF16PtrToString)
}

func withUser(name string, use func(*userInfo4) error) error {
	var wide win32.Wide
	var info *userInfo4
	if err := win32.Net("NetUserGetInfo", 0, uintptr(unsafe.Pointer(wide.Of(name))), 4, uintptr(unsafe.Pointer(&info))); err != nil {
		return err
	}
	defer win32.NetFree(info)
	return use(info)
}

func (native) ReadUser(name string) (u User, err error) {
	err = withUser(name, func(info *userInfo4) error {
		text := windows.UTF16PtrToString
		u = User{
			Name: text(info.name), SID: security.SID(info.sid.String()), FullName: text(info.fullName), Description: text(info.comment),
			Home: text(info.home), HomeDrive: text(info.homeDrive), Profile: text(info.profile), LogonScript: text(info.script),
			Flags: Flags(info.flags), Expires: info.expires, LastLogon: info.lastLogon, PasswordExpired: info.passwordExpired != 0,
			PasswordChanged: time.Now().Add(-time.Duration(info.passwordAge) * time.Second),
			BadLogons:       int(int32(info.badLogons)), Logons: int(int32(info.logons)), // -1 is unknown.
		}
		return nil
	})
	return u, err
}

func (native) AddUser(name, password string) error {
	const privilegeUser = 1
	var wide win32.Wide
	info := userInfo1{name: wide.Of(name), password: wide.Of(password), privilege: privilegeUser, flags: uint32(ordinary)}
	if wide.Err != nil {
		return wide.Err
	}
	return win32.Net("NetUserAdd", 0, 1, uintptr(unsafe.Pointer(&info)), 0)
}

func setUser[T any](name string, level Field, info *T) error {
	var wide win32.Wide
	return win32.Net("NetUserSetInfo", 0, uintptr(unsafe.Pointer(wide.Of(name))), uintptr(level), uintptr(unsafe.Pointer(info)), 0)
}

func (native) SetUserText(name string, field Field, text string) error {
	var wide win32.Wide
	info := wide.Of(text)
	if wide.Err != nil {
		return wide.Err
	}
	return setUser(name, field, &info)
}

func (native) SetUserNumber(name string, field Field, number uint32) error {
	return setUser(name, field, &number)
}

// SetPasswordExpired writes the whole record, as this field has no level of its own. What is NULL stays as it is.
func (native) SetPasswordExpired(name string, mustChange bool) error {
	return withUser(name, func(info *userInfo4) error {
		info.flags &^= uint32(expired)
		if info.password, info.logonHours, info.passwordExpired = nil, nil, 0; mustChange {
			info.passwordExpired = 1
		}
		return setUser(name, 4, info)
	})
}

func (native) IsPassword(name, password string) (bool, error) {
	const networkLogon, defaultProvider = 3, 0
	var wide win32.Wide
	var token windows.Token
	user, domain, secret := wide.Of(name), wide.Of("."), wide.Of(password)
	if wide.Err != nil {
		return false, wide.Err
	}
	err := win32.Bool("advapi32.dll", "LogonUserW", uintptr(unsafe.Pointer(user)), uintptr(unsafe.Pointer(domain)),
		uintptr(unsafe.Pointer(secret)), networkLogon, defaultProvider, uintptr(unsafe.Pointer(&token)))
	var code windows.Errno
	if !errors.As(err, &code) {
		return err == nil, errors.Join(err, token.Close())
	}
	switch code {
	case windows.ERROR_LOGON_FAILURE, windows.ERROR_ACCOUNT_LOCKED_OUT:
		return false, nil
	// Windows gives these reasons only once it has accepted the password.
	case windows.ERROR_ACCOUNT_RESTRICTION, windows.ERROR_INVALID_LOGON_HOURS, windows.ERROR_INVALID_WORKSTATION, windows.ERROR_PASSWORD_EXPIRED,
		windows.ERROR_ACCOUNT_DISABLED, windows.ERROR_LOGON_TYPE_NOT_GRANTED, windows.ERROR_ACCOUNT_EXPIRED, windows.ERROR_PASSWORD_MUST_CHANGE:
		return true, nil
	}
	return false, err
}

func (native) DeleteUser(name string) error {
	var wide win32.Wide
	return win32.Net("NetUserDel", 0, uintptr(unsafe.Pointer(wide.Of(name))))
}

func (native) DeleteProfile(sid security.SID) error {
	var wide win32.Wide
	return win32.Bool("userenv.dll", "DeleteProfileW", uintptr(unsafe.Pointer(wide.Of(string(sid)))), 0, 0)
}
