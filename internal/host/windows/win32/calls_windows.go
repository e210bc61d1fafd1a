package win32

import (
	"errors"
	"io/fs"
	"unsafe"

	"golang.org/x/sys/windows"
)

// Call calls a function of a system DLL that x/sys lacks. It returns the result and the thread's last error.
//
//go:uintptrescapes
func Call(dll, function string, arguments ...uintptr) (result uintptr, last, err error) {
	proc := windows.NewLazySystemDLL(dll).NewProc(function)
	if err := proc.Find(); err != nil {
		return 0, nil, err
	}
	result, _, last = proc.Call(arguments...)
	return result, last, nil
}

// Status calls a function that returns an error code.
//
//go:uintptrescapes
func Status(dll, function string, arguments ...uintptr) error {
	result, _, err := Call(dll, function, arguments...)
	if code := uint32(result); code != 0 {
		return windows.Errno(code)
	}
	return err
}

// NTStatus calls a function that returns an NTSTATUS.
//
//go:uintptrescapes
func NTStatus(dll, function string, arguments ...uintptr) error {
	result, _, err := Call(dll, function, arguments...)
	if int32(result) < 0 {
		return windows.NTStatus(result).Errno()
	}
	return err
}

// Bool calls a function that returns FALSE on failure.
//
//go:uintptrescapes
func Bool(dll, function string, arguments ...uintptr) error {
	result, last, err := Call(dll, function, arguments...)
	if err == nil && uint32(result) == 0 {
		return last
	}
	return err
}

// Wide converts the strings of one call, and keeps the first error.
type Wide struct{ Err error }

// Of converts a string.
func (w *Wide) Of(text string) *uint16 {
	wide, err := windows.UTF16PtrFromString(text)
	if err != nil {
		w.Err = errors.New("text cannot hold a NUL character")
	}
	return wide
}

// Optional converts a string, and gives NULL for none.
func (w *Wide) Optional(text *string) *uint16 {
	if text == nil {
		return nil
	}
	return w.Of(*text)
}

// NetFree frees a buffer that a Net function allocated.
func NetFree[T any](buffer *T) {
	if buffer != nil {
		_ = windows.NetApiBufferFree((*byte)(unsafe.Pointer(buffer)))
	}
}

// Net calls a function of netapi32. Windows has no text for that library's own codes.
//
//go:uintptrescapes
func Net(function string, arguments ...uintptr) error {
	err := Status("netapi32.dll", function, arguments...)
	var code windows.Errno
	errors.As(err, &code)
	switch code {
	case 2220, 2221, 2310, windows.ERROR_NO_SUCH_ALIAS: // No such group, user or share.
		return fs.ErrNotExist
	}
	if text, known := map[windows.Errno]string{
		2114: "the Server service is not running", 2116: "the folder does not exist", 2118: "the name is already shared",
		2202: "the name is not valid", 2223: "a group has that name", 2224: "a user has that name", 2234: "that cannot be done to a built-in group",
		2245: "the password does not meet the password policy", 2452: "that cannot be done to the last administrator",
	}[code]; known {
		return errors.New(text)
	}
	return err
}

// NetList repeats a call that lists records of type T until it has no more, and converts each.
// Some of the calls take a DWORD for the resume handle, which is then its first half.
func NetList[T, Out any](call func(buffer **T, limit uintptr, read, total *uint32, resume *uintptr) error, convert func(T) Out) (all []Out, err error) {
	const maxPreferredLength = 0xffffffff
	var resume uintptr
	for {
		var buffer *T
		var read, total uint32
		err = call(&buffer, maxPreferredLength, &read, &total, &resume)
		hasMore := errors.Is(err, windows.ERROR_MORE_DATA) && read > 0
		if err == nil || hasMore {
			for _, record := range unsafe.Slice(buffer, read) {
				all = append(all, convert(record))
			}
		}
		if NetFree(buffer); !hasMore {
			return all, err
		}
	}
}

// NetNames lists this computer's groups or shares, whose records at level 0 are just pointers to their names.
func NetNames(function string) ([]string, error) {
	return NetList(func(buffer ***uint16, limit uintptr, read, total *uint32, resume *uintptr) error {
		return Net(function, 0, 0, uintptr(unsafe.Pointer(buffer)), limit,
			uintptr(unsafe.Pointer(read)), uintptr(unsafe.Pointer(total)), uintptr(unsafe.Pointer(resume)))
	}, windows.UTF16PtrToString)
}
