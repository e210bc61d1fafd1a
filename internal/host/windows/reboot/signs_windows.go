package reboot

import (
	"crypto/rand"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
	"golang.org/x/sys/windows/registry"

	"github.com/natron-cm/natron/internal/host/windows/win32"
)

const (
	currentVersion = `SOFTWARE\Microsoft\Windows\CurrentVersion`
	controlSet     = `SYSTEM\CurrentControlSet`
	// volatileKey is kept in memory, and so ends with the boot.
	volatileKey   = `SOFTWARE\NatronVolatile`
	witnessedName = "Reboot required"
)

// Signs says of each sign whether it is there.
func Signs() (map[string]bool, error) {
	var r reader
	joining := []string{"AvoidSpnSet", "JoinDomain"}
	signs := map[string]bool{
		ComponentServicing: r.hasKey(currentVersion+`\Component Based Servicing`, "RebootPending", "RebootInProgress", "PackagesPending"),
		ComputerRename:     r.pendingName() != "",
		DVDReboot:          r.hasValue(currentVersion+`\RunOnce`, "DVDRebootSignal"),
		FileRename:         r.isSet(controlSet+`\Control\Session Manager`, "PendingFileRenameOperations", "PendingFileRenameOperations2"),
		JoinDomain:         r.hasKey(controlSet+`\Services\Netlogon`, joining...) || r.hasValue(controlSet+`\Services\Netlogon`, joining...),
		ServerManager:      r.isSet(`SOFTWARE\Microsoft\ServerManager`, "CurrentRebootAttempts"),
		Update:             r.hasKey(currentVersion+`\WindowsUpdate\Auto Update`, "RebootRequired", "PostRebootReporting"),
		WindowsUpdate:      updateAgentWaits(),
		Witnessed:          r.isSet(volatileKey, witnessedName),
		UpdateExe:          r.isSet(`SOFTWARE\Microsoft\Updates`, "UpdateExeVolatile"),
	}
	return signs, r.err
}

// PendingName returns the name that the computer will have after a restart, or "" if that is the one it has.
func PendingName() (string, error) {
	var r reader
	name := r.pendingName()
	return name, r.err
}

// Rename gives the computer the name that it will have after a restart.
func Rename(name string) error {
	wide, err := windows.UTF16PtrFromString(name)
	if err != nil {
		return err
	}
	return win32.Bool("kernel32.dll", "SetComputerNameExW", windows.ComputerNamePhysicalDnsHostname, uintptr(unsafe.Pointer(wide)))
}

// reader reads HKEY_LOCAL_MACHINE, and keeps every error but that something is not there.
type reader struct{ err error }

func (r *reader) with(path string, holds func(registry.Key) bool) bool {
	key, err := registry.OpenKey(registry.LOCAL_MACHINE, path, registry.QUERY_VALUE|registry.WOW64_64KEY)
	if err != nil {
		if !errors.Is(err, registry.ErrNotExist) {
			r.err = errors.Join(r.err, fmt.Errorf(`HKLM\%s: %w`, path, err))
		}
		return false
	}
	defer key.Close()
	return holds(key)
}

func (r *reader) hasKey(path string, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return r.with(path+`\`+name, func(registry.Key) bool { return true }) })
}

func (r *reader) hasValue(path string, names ...string) bool {
	return r.with(path, func(key registry.Key) bool {
		return slices.ContainsFunc(names, func(name string) bool { _, _, err := key.GetValue(name, nil); return err == nil })
	})
}

// isSet looks for a number other than 0, or a list with something in it.
func (r *reader) isSet(path string, names ...string) bool {
	return r.with(path, func(key registry.Key) bool {
		return slices.ContainsFunc(names, func(name string) bool {
			number, _, _ := key.GetIntegerValue(name)
			list, _, _ := key.GetStringsValue(name)
			text, _, _ := key.GetStringValue(name)
			written, _ := strconv.Atoi(text)
			return number != 0 || written != 0 || strings.Join(list, "") != ""
		})
	})
}

func (r *reader) pendingName() (next string) {
	r.with(controlSet+`\Services\Tcpip\Parameters`, func(key registry.Key) bool {
		now, _, _ := key.GetStringValue("Hostname")
		if next, _, _ = key.GetStringValue("NV Hostname"); strings.EqualFold(now, next) {
			next = ""
		}
		return true
	})
	return next
}

// updateAgentWaits asks ISystemInformation. A host whose Windows Update is disabled or removed has no answer, and waits for nothing.
func updateAgentWaits() bool {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := windows.CoInitializeEx(0, windows.COINIT_MULTITHREADED); err == nil || errors.Is(err, syscall.Errno(windows.S_FALSE)) {
		defer windows.CoUninitialize()
	}
	class, _ := windows.GUIDFromString("{C01B9BA0-BEA7-41BA-B604-D0A36F469133}")
	face, _ := windows.GUIDFromString("{ADE87BF7-7B56-4275-8FAB-B9B0E591844B}")
	const release, getRebootRequired = 2, 8
	var object *struct{ methods *[9]uintptr }
	if win32.Status("ole32.dll", "CoCreateInstance", uintptr(unsafe.Pointer(&class)), 0, windows.CLSCTX_INPROC_SERVER,
		uintptr(unsafe.Pointer(&face)), uintptr(unsafe.Pointer(&object))) != nil {
		return false
	}
	var required int16
	failure, _, _ := syscall.SyscallN(object.methods[getRebootRequired], uintptr(unsafe.Pointer(object)), uintptr(unsafe.Pointer(&required)))
	_, _, _ = syscall.SyscallN(object.methods[release], uintptr(unsafe.Pointer(object)))
	return int32(failure) >= 0 && required != 0
}

func openVolatile() (key registry.Key, err error) {
	const optionVolatile = 1
	err = win32.Status("advapi32.dll", "RegCreateKeyExW", uintptr(registry.LOCAL_MACHINE), uintptr(unsafe.Pointer(new(win32.Wide).Of(volatileKey))), 0, 0,
		optionVolatile, registry.QUERY_VALUE|registry.SET_VALUE|registry.WOW64_64KEY, 0, uintptr(unsafe.Pointer(&key)), 0)
	if err != nil {
		return 0, fmt.Errorf(`HKLM\%s: %w`, volatileKey, err)
	}
	return key, nil
}

// Witness notes, until the next boot, that something has asked for a restart.
func Witness() error {
	key, err := openVolatile()
	if err != nil {
		return err
	}
	return errors.Join(key.SetDWordValue(witnessedName, 1), key.Close())
}

// BootID returns text that is the same until the next boot, whatever is done to the clock.
func BootID() (string, error) {
	key, err := openVolatile()
	if err != nil {
		return "", err
	}
	defer key.Close()
	id, _, err := key.GetStringValue("Boot")
	if errors.Is(err, registry.ErrNotExist) {
		id = rand.Text()
		err = key.SetStringValue("Boot", id)
	}
	return id, err
}
