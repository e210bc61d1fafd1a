package win32

import (
	"errors"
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
