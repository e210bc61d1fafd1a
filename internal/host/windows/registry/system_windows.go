package registry

import (
	"errors"
	"unsafe"

	"golang.org/x/sys/windows"
	sys "golang.org/x/sys/windows/registry"

	"github.com/natron-cm/natron/internal/host/windows/win32"
)

var _ System = native{}

const (
	optionVolatile = 1
	optionOpenLink = 8
)

func (k Key) root() sys.Key {
	return map[Hive]sys.Key{ClassesRoot: sys.CLASSES_ROOT, CurrentUser: sys.CURRENT_USER, LocalMachine: sys.LOCAL_MACHINE,
		Users: sys.USERS, CurrentConfig: sys.CURRENT_CONFIG}[k.Hive]
}

func (k Key) view() uint32 {
	if k.View32 {
		return sys.WOW64_32KEY
	}
	return sys.WOW64_64KEY
}

func (k Key) with(access, options uint32, use func(sys.Key) error) error {
	var wide win32.Wide
	var handle windows.Handle
	path := wide.Of(k.Path)
	if wide.Err != nil {
		return wide.Err
	}
	if err := windows.RegOpenKeyEx(windows.Handle(k.root()), path, options, access|k.view(), &handle); err != nil {
		return err
	}
	defer sys.Key(handle).Close()
	return use(sys.Key(handle))
}

func (native) OpenKey(k Key) error {
	return k.with(sys.QUERY_VALUE, 0, func(sys.Key) error { return nil })
}

func (native) Subkeys(k Key) (names []string, err error) {
	err = k.with(sys.ENUMERATE_SUB_KEYS, 0, func(key sys.Key) (err error) {
		names, err = key.ReadSubKeyNames(0)
		return err
	})
	return names, err
}

func (native) ValueNames(k Key) (names []string, err error) {
	err = k.with(sys.QUERY_VALUE, 0, func(key sys.Key) (err error) {
		names, err = key.ReadValueNames(0)
		return err
	})
	return names, err
}

func (native) ReadValue(k Key, name string) (data Data, err error) {
	err = k.with(sys.QUERY_VALUE, 0, func(key sys.Key) error {
		for size := 256; ; {
			buffer := make([]byte, size)
			needed, kind, err := key.GetValue(name, buffer)
			if err == nil {
				data = Data{Type(kind), buffer[:needed]}
			}
			if !errors.Is(err, sys.ErrShortBuffer) {
				return err
			}
			size = max(needed, 2*size)
		}
	})
	return data, err
}

func (n native) CreateKey(k Key, volatile bool) error {
	if err := n.OpenKey(k); !errors.Is(err, sys.ErrNotExist) {
		return err
	}
	var wide win32.Wide
	var key sys.Key
	var options uintptr
	if volatile {
		options = optionVolatile
	}
	err := win32.Status("advapi32.dll", "RegCreateKeyExW", uintptr(k.root()), uintptr(unsafe.Pointer(wide.Of(k.Path))), 0, 0,
		options, uintptr(sys.QUERY_VALUE|k.view()), 0, uintptr(unsafe.Pointer(&key)), 0)
	if err != nil {
		return err
	}
	return key.Close()
}

func (native) WriteValue(k Key, name string, data Data) error {
	var wide win32.Wide
	valueName := wide.Of(name)
	if wide.Err != nil {
		return wide.Err
	}
	return k.with(sys.SET_VALUE, 0, func(key sys.Key) error {
		return win32.Status("advapi32.dll", "RegSetValueExW", uintptr(key), uintptr(unsafe.Pointer(valueName)), 0,
			uintptr(data.Type), uintptr(unsafe.Pointer(unsafe.SliceData(data.Bytes))), uintptr(len(data.Bytes)))
	})
}

func (native) DeleteValue(k Key, name string) error {
	return k.with(sys.SET_VALUE, 0, func(key sys.Key) error { return key.DeleteValue(name) })
}

// DeleteTree deletes by handle, as RegDeleteKeyEx would delete a link's target and not the link.
func (n native) DeleteTree(k Key) (removed []Key, err error) {
	err = k.with(sys.ENUMERATE_SUB_KEYS|windows.DELETE, optionOpenLink, func(key sys.Key) error {
		names, err := key.ReadSubKeyNames(0)
		for i := 0; i < len(names) && err == nil; i++ {
			var below []Key
			below, err = n.DeleteTree(k.Child(names[i]))
			removed = append(removed, below...)
		}
		if err != nil {
			return err
		}
		return win32.NTStatus("ntdll.dll", "NtDeleteKey", uintptr(key))
	})
	if err == nil {
		removed = append(removed, k)
	}
	return removed, err
}

func (native) Broadcast() error {
	const everyWindow, settingChange, abortIfHung, milliseconds = 0xffff, 0x1a, 2, 1000
	var wide win32.Wide
	return win32.Bool("user32.dll", "SendMessageTimeoutW", everyWindow, settingChange, 0,
		uintptr(unsafe.Pointer(wide.Of("Environment"))), abortIfHung, milliseconds, 0)
}
