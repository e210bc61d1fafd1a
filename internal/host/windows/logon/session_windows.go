package logon

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"unsafe"

	"golang.org/x/sys/windows"

	"github.com/natron-cm/natron/internal/host/windows/identity"
)

// Session is an account that is logged on, with its profile loaded.
type Session struct {
	Token   windows.Token
	Environ []string // The account's own variables.
	undo    []func()
}

// missingUser counts as fs.ErrNotExist, without speaking of a file.
type missingUser string

func (e missingUser) Error() string {
	return "cannot run as user " + string(e) + ", which does not exist"
}
func (missingUser) Unwrap() error { return fs.ErrNotExist }

// serviceAccounts gives the accounts that have no password, by SID and under the names that LogonUser takes in every language.
func serviceAccounts() map[identity.SID]string {
	return map[identity.SID]string{identity.System: "SYSTEM", identity.LocalService: "LocalService", identity.NetworkService: "NetworkService"}
}

// Find returns the SID of a user, named in any way that identity.Find takes.
func Find(user string) (*windows.SID, error) {
	sid, err := identity.Find(identity.Native{}, user)
	if err != nil {
		return nil, err
	} else if sid == "" {
		return nil, missingUser(user)
	}
	return sid.Win32()
}

// Open logs a user on. With no password the session has no credentials for the network, and
// is nil if the user is the one that this process runs as.
func Open(user, password string) (*Session, error) {
	sid, err := Find(user)
	if err != nil {
		return nil, err
	}
	self, err := identity.Self()
	if err != nil || password == "" && string(self) == sid.String() {
		return nil, err
	}
	s := &Session{}
	if err := s.open(sid, password); err != nil {
		s.Close()
		return nil, fmt.Errorf("cannot log %s on: %w", user, err)
	}
	return s, nil
}

func (s *Session) open(sid *windows.SID, password string) error {
	account := identity.SID(sid.String())
	domain, name, err := account.Account()
	if err != nil {
		return err
	}
	var token windows.Token
	if builtIn, ok := serviceAccounts()[account]; ok && password != "" {
		return fmt.Errorf("%s has no password: leave that argument out", builtIn)
	} else if ok {
		token, err = withPassword(builtIn, "NT AUTHORITY", "", serviceLogon)
	} else if password == "" {
		token, err = withoutPassword(name, domain)
	} else if token, err = withPassword(name, domain, password, interactiveLogon); errors.Is(err, windows.ERROR_LOGON_TYPE_NOT_GRANTED) {
		token, err = withPassword(name, domain, password, batchLogon)
	}
	if err != nil {
		return err
	}
	defer token.Close()
	// User Account Control gives an administrator a filtered token, with the full one linked to it.
	full := token
	if linked, err := token.GetLinkedToken(); err == nil {
		defer linked.Close()
		if linked.IsElevated() {
			full = linked
		}
	}
	err = windows.DuplicateTokenEx(full, windows.MAXIMUM_ALLOWED, nil, windows.SecurityImpersonation, windows.TokenPrimary, &s.Token)
	if errors.Is(err, windows.ERROR_BAD_IMPERSONATION_LEVEL) {
		return ErrNotSystem
	} else if err != nil {
		return err
	}
	s.undo = append(s.undo, func() { _ = s.Token.Close() })
	if err := s.loadProfile(name); err != nil {
		return fmt.Errorf("loading the profile: %w", err)
	}
	if err := s.shareDesktop(sid); err != nil {
		return fmt.Errorf("opening the desktop to it: %w", err)
	}
	s.Environ, err = s.Token.Environ(false)
	return err
}

// Close logs the user off.
func (s *Session) Close() {
	for _, undo := range slices.Backward(s.undo) {
		undo()
	}
}

// loadProfile gives the user a home folder and HKEY_CURRENT_USER.
func (s *Session) loadProfile(name string) (err error) {
	const noUI = 1
	var info struct { // PROFILEINFOW
		size, flags uint32
		user        *uint16
		_           [4]*uint16
		hive        uintptr
	}
	info.size, info.flags = uint32(unsafe.Sizeof(info)), noUI
	if info.user, err = windows.UTF16PtrFromString(name); err != nil {
		return err
	}
	if ok, _, err := proc("userenv.dll", "LoadUserProfileW").Call(uintptr(s.Token), uintptr(unsafe.Pointer(&info))); uint32(ok) == 0 {
		return err
	}
	s.undo = append(s.undo, func() { _, _, _ = proc("userenv.dll", "UnloadUserProfile").Call(uintptr(s.Token), info.hive) })
	return nil
}

func proc(dll, name string) *windows.LazyProc { return windows.NewLazySystemDLL(dll).NewProc(name) }
