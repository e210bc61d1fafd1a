package logon

import (
	"runtime"
	"sync"

	"golang.org/x/sys/windows"
)

// desktopLock orders the changes to the DACLs of the window station and desktop, of which a process has one each.
var desktopLock sync.Mutex

// shareDesktop lets the session use our window station and desktop until it is closed. A program inherits
// both, and most die as they start if they cannot open them.
func (s *Session) shareDesktop(user *windows.SID) error {
	const stationAccess, desktopAccess = windows.READ_CONTROL | 0x37f, windows.READ_CONTROL | 0x1ff
	groups, err := s.Token.GetTokenGroups()
	if err != nil {
		return err
	}
	trustee := user
	for _, group := range groups.AllGroups() {
		if group.Attributes&windows.SE_GROUP_LOGON_ID == windows.SE_GROUP_LOGON_ID {
			trustee = group.Sid // This session alone.
		}
	}
	station, _, _ := proc("user32.dll", "GetProcessWindowStation").Call()
	desktop, _, _ := proc("user32.dll", "GetThreadDesktop").Call(uintptr(windows.GetCurrentThreadId()))
	for object, access := range map[uintptr]windows.ACCESS_MASK{station: stationAccess, desktop: desktopAccess} {
		if err := editAccess(windows.Handle(object), trustee, windows.GRANT_ACCESS, access); err != nil {
			return err
		}
		if trustee != user { // A user's own entry may serve other sessions too.
			s.undo = append(s.undo, func() { _ = editAccess(windows.Handle(object), trustee, windows.REVOKE_ACCESS, 0) })
		}
	}
	return nil
}

func editAccess(object windows.Handle, trustee *windows.SID, mode windows.ACCESS_MODE, access windows.ACCESS_MASK) error {
	desktopLock.Lock()
	defer desktopLock.Unlock()
	descriptor, err := windows.GetSecurityInfo(object, windows.SE_WINDOW_OBJECT, windows.DACL_SECURITY_INFORMATION)
	if err != nil {
		return err
	}
	dacl, _, _ := descriptor.DACL()
	if dacl == nil {
		return nil // It is open to everyone.
	}
	var pinner runtime.Pinner
	defer pinner.Unpin()
	pinner.Pin(trustee)
	entry := windows.EXPLICIT_ACCESS{AccessPermissions: access, AccessMode: mode, Trustee: windows.TRUSTEE{TrusteeValue: windows.TrusteeValueFromSID(trustee)}}
	if dacl, err = windows.ACLFromEntries([]windows.EXPLICIT_ACCESS{entry}, dacl); err != nil {
		return err
	}
	return windows.SetSecurityInfo(object, windows.SE_WINDOW_OBJECT, windows.DACL_SECURITY_INFORMATION, nil, nil, dacl, nil)
}
