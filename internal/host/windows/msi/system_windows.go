package msi

import (
	"errors"
	"runtime"
	"unsafe"

	"golang.org/x/sys/windows"

	"github.com/natron-cm/natron/internal/host/windows/win32"
)

var _ System = native{}

const dll = "msi.dll"

// handle is an MSIHANDLE, which the thread that made it must close.
type handle uint32

func (h handle) close() { _ = win32.Status(dll, "MsiCloseHandle", uintptr(h)) }

func (native) PackageProperties(path string) (map[string]string, error) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	const readOnly = 0
	var wide win32.Wide
	var database, view handle
	if err := win32.Status(dll, "MsiOpenDatabaseW", uintptr(unsafe.Pointer(wide.Of(path))), readOnly, uintptr(unsafe.Pointer(&database))); err != nil {
		return nil, err
	}
	defer database.close()
	query := wide.Of("SELECT `Property`, `Value` FROM `Property`")
	if err := win32.Status(dll, "MsiDatabaseOpenViewW", uintptr(database), uintptr(unsafe.Pointer(query)), uintptr(unsafe.Pointer(&view))); err != nil {
		return nil, err
	}
	defer view.close()
	properties, err := map[string]string{}, win32.Status(dll, "MsiViewExecute", uintptr(view), 0)
	for err == nil {
		var record handle
		if err = win32.Status(dll, "MsiViewFetch", uintptr(view), uintptr(unsafe.Pointer(&record))); err == nil {
			name, nameErr := record.text(1)
			properties[name], err = record.text(2)
			err = errors.Join(nameErr, err)
			record.close()
		}
	}
	if errors.Is(err, windows.ERROR_NO_MORE_ITEMS) {
		return properties, nil
	}
	return nil, err
}

// text reads a record's field. The length that comes back leaves out the final NUL.
func (h handle) text(field uintptr) (string, error) {
	for length := uint32(255); ; {
		length++
		buffer := make([]uint16, length)
		err := win32.Status(dll, "MsiRecordGetStringW", uintptr(h), field, uintptr(unsafe.Pointer(&buffer[0])), uintptr(unsafe.Pointer(&length)))
		if !errors.Is(err, windows.ERROR_MORE_DATA) {
			return windows.UTF16ToString(buffer), err
		}
	}
}
