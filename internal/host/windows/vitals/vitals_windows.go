package vitals

import (
	"errors"
	"io/fs"
	"strings"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"

	"github.com/natron-cm/natron/internal/host/windows/identity"
	"github.com/natron-cm/natron/internal/host/windows/win32"
)

// Uptime is the time since the boot.
func Uptime() time.Duration { return windows.DurationSinceBoot() }

// ReadMemory returns the use of memory.
func ReadMemory() (Memory, error) {
	var status struct { // MEMORYSTATUSEX
		length, _                                 uint32
		total, available, commitLimit, commitFree uint64
		_                                         [3]uint64
	}
	status.length = uint32(unsafe.Sizeof(status))
	err := win32.Bool("kernel32.dll", "GlobalMemoryStatusEx", uintptr(unsafe.Pointer(&status)))
	swap := max(0, int(status.commitLimit)-int(status.total))
	return Memory{int(status.total), int(status.available), swap, min(swap, max(0, int(status.commitFree)-int(status.available)))}, err
}

// ProcessorTime adds up the time of all processors since the boot.
func ProcessorTime() (busy, total int, err error) {
	var idle, kernel, user int64 // The kernel's time includes the idle time.
	err = win32.Bool("kernel32.dll", "GetSystemTimes", uintptr(unsafe.Pointer(&idle)), uintptr(unsafe.Pointer(&kernel)), uintptr(unsafe.Pointer(&user)))
	return int(kernel + user - idle), int(kernel + user), err
}

// Drives lists the roots of the drives that have a letter.
func Drives() (roots []string, err error) {
	letters, err := windows.GetLogicalDrives()
	for i := range 26 {
		if letters>>i&1 != 0 {
			roots = append(roots, string(rune('A'+i))+`:\`)
		}
	}
	return roots, err
}

// SpaceAt measures the volume that a folder is on.
func SpaceAt(folder string) (Space, error) {
	var total, free uint64
	name, err := windows.UTF16PtrFromString(strings.TrimSuffix(folder, `\`) + `\`) // A UNC name must end so.
	if err == nil {
		err = windows.GetDiskFreeSpaceEx(name, nil, &total, &free)
	}
	if err != nil {
		return Space{}, &fs.PathError{Op: "measure", Path: folder, Err: err}
	}
	return Space{int(total), int(free)}, nil
}

// Processes lists them all.
func Processes() (all []Process, err error) {
	snapshot, err := windows.CreateToolhelp32Snapshot(windows.TH32CS_SNAPPROCESS, 0)
	if err != nil {
		return nil, err
	}
	defer func() { _ = windows.CloseHandle(snapshot) }()
	owners := map[identity.SID][2]string{} // Naming one may mean asking a domain controller.
	entry := windows.ProcessEntry32{Size: uint32(unsafe.Sizeof(windows.ProcessEntry32{}))}
	for err = windows.Process32First(snapshot, &entry); err == nil; err = windows.Process32Next(snapshot, &entry) {
		p := Process{PID: int(entry.ProcessID), Name: windows.UTF16ToString(entry.ExeFile[:])}
		if handle, err := windows.OpenProcess(windows.PROCESS_QUERY_LIMITED_INFORMATION, false, entry.ProcessID); err == nil {
			p.Command = commandLine(handle)
			p.User, p.Domain = owner(handle, owners)
			_ = windows.CloseHandle(handle)
		}
		all = append(all, p)
	}
	if !errors.Is(err, windows.ERROR_NO_MORE_FILES) {
		return nil, err
	}
	return all, nil
}

// commandLine gives the program's path where the whole line is not to be had.
func commandLine(process windows.Handle) string {
	answer := new(struct {
		line windows.NTUnicodeString
		text [1 << 15]uint16
	})
	if windows.NtQueryInformationProcess(process, windows.ProcessCommandLineInformation, unsafe.Pointer(answer), uint32(unsafe.Sizeof(*answer)), nil) == nil {
		return windows.UTF16ToString(answer.text[:answer.line.Length/2])
	}
	size := uint32(len(answer.text))
	if windows.QueryFullProcessImageName(process, 0, &answer.text[0], &size) != nil {
		return ""
	}
	return windows.UTF16ToString(answer.text[:size])
}

func owner(process windows.Handle, known map[identity.SID][2]string) (name, domain string) {
	var token windows.Token
	if windows.OpenProcessToken(process, windows.TOKEN_QUERY, &token) != nil {
		return "", ""
	}
	defer token.Close()
	sid, err := identity.UserOf(token)
	if err != nil {
		return "", ""
	}
	if _, ok := known[sid]; !ok {
		if domain, name, err = sid.Account(); err != nil {
			name = string(sid)
		}
		known[sid] = [2]string{name, domain}
	}
	return known[sid][0], known[sid][1]
}
