package reboot

import (
	"errors"
	"time"

	"golang.org/x/sys/windows"

	"github.com/natron-cm/natron/internal/host/windows/win32"
)

const longestWait = 4 * time.Second

// Initiate starts the countdown to a shutdown or restart.
func Initiate(message string, delay time.Duration, force, restart bool) error {
	text, err := windows.UTF16PtrFromString(message)
	if err = errors.Join(err, allowShutdown()); err != nil {
		return err
	}
	const reason = windows.SHTDN_REASON_FLAG_PLANNED | windows.SHTDN_REASON_MAJOR_APPLICATION | windows.SHTDN_REASON_MINOR_MAINTENANCE
	// Windows is not ready while someone is logging on.
	for wait := time.Second; ; wait *= 2 {
		err = windows.InitiateSystemShutdownEx(nil, text, uint32(delay/time.Second), force, restart, reason)
		if !errors.Is(err, windows.ERROR_NOT_READY) || wait > longestWait {
			break
		}
		time.Sleep(wait)
	}
	if errors.Is(err, windows.ERROR_SHUTDOWN_IN_PROGRESS) || errors.Is(err, windows.ERROR_SHUTDOWN_IS_SCHEDULED) {
		return nil
	}
	return err
}

// Abort stops the countdown.
func Abort() error {
	if err := allowShutdown(); err != nil {
		return err
	}
	return win32.Bool("advapi32.dll", "AbortSystemShutdownW", 0)
}

// allowShutdown succeeds even for an account that lacks the privilege; the call that needs it then fails.
func allowShutdown() error {
	var token windows.Token
	if err := windows.OpenProcessToken(windows.CurrentProcess(), windows.TOKEN_ADJUST_PRIVILEGES, &token); err != nil {
		return err
	}
	defer token.Close()
	wanted := windows.Tokenprivileges{PrivilegeCount: 1, Privileges: [1]windows.LUIDAndAttributes{{Attributes: windows.SE_PRIVILEGE_ENABLED}}}
	if err := windows.LookupPrivilegeValue(nil, new(win32.Wide).Of("SeShutdownPrivilege"), &wanted.Privileges[0].Luid); err != nil {
		return err
	}
	return windows.AdjustTokenPrivileges(token, false, &wanted, 0, nil, nil)
}
