package security

import (
	"fmt"
	"runtime"
	"sync"

	"golang.org/x/sys/windows"
)

// privileges are those that read a SACL, give an object to another owner, and get past a DACL that
// leaves administrators out. SYSTEM and elevated administrators hold them, switched off.
var privileges = sync.OnceValue(func() (all []windows.Tokenprivileges) {
	for _, name := range []string{"SeSecurityPrivilege", "SeTakeOwnershipPrivilege", "SeRestorePrivilege", "SeBackupPrivilege"} {
		one := windows.Tokenprivileges{PrivilegeCount: 1}
		one.Privileges[0].Attributes = windows.SE_PRIVILEGE_ENABLED
		if windows.LookupPrivilegeValue(nil, windows.StringToUTF16Ptr(name), &one.Privileges[0].Luid) == nil {
			all = append(all, one)
		}
	}
	return all
})

// Privileged calls do with those of the privileges that the process holds switched on. They are on for
// this goroutine's thread alone, so that no program which is started meanwhile inherits them.
func Privileged(do func() error) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var token windows.Token
	if windows.OpenThreadToken(windows.CurrentThread(), windows.TOKEN_QUERY, true, &token) == nil {
		defer token.Close()
		return do() // The thread has its own token already, from an outer call.
	}
	if err := windows.ImpersonateSelf(windows.SecurityImpersonation); err != nil {
		return fmt.Errorf("ImpersonateSelf: %w", err)
	}
	defer func() {
		if windows.RevertToSelf() != nil {
			runtime.LockOSThread() // No other goroutine may get a thread that has kept the privileges.
		}
	}()
	if err := windows.OpenThreadToken(windows.CurrentThread(), windows.TOKEN_ADJUST_PRIVILEGES, true, &token); err != nil {
		return fmt.Errorf("OpenThreadToken: %w", err)
	}
	defer token.Close()
	for _, one := range privileges() {
		// This succeeds for one that is not held. The call that needs it then says so.
		if err := windows.AdjustTokenPrivileges(token, false, &one, 0, nil, nil); err != nil {
			return fmt.Errorf("AdjustTokenPrivileges: %w", err)
		}
	}
	return do()
}
