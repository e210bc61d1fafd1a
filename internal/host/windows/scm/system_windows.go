package scm

import (
	"errors"
	"io/fs"
	"slices"
	"strings"
	"unicode/utf16"
	"unsafe"

	"golang.org/x/sys/windows"

	"github.com/natron-cm/natron/internal/host/windows/win32"
)

var _ System = native{}

// withManager and withService ask for no more than a call needs: protected services refuse full access even to SYSTEM.
func withManager(access uint32, use func(windows.Handle) error) error {
	manager, err := windows.OpenSCManager(nil, nil, windows.SC_MANAGER_CONNECT|access)
	if err != nil {
		return err
	}
	return errors.Join(use(manager), windows.CloseServiceHandle(manager))
}

func withService(name string, access uint32, use func(windows.Handle) error) error {
	return withManager(0, func(manager windows.Handle) error {
		var wide win32.Wide
		service, err := windows.OpenService(manager, wide.Of(name), access)
		if errors.Is(err, windows.ERROR_SERVICE_DOES_NOT_EXIST) {
			return fs.ErrNotExist
		} else if err != nil {
			return err
		}
		return errors.Join(use(service), windows.CloseServiceHandle(service))
	})
}

// sized calls again with the size that is asked for. It starts at 8 KB, the most that some of the calls take.
// The answer starts with a T, whose strings follow it.
func sized[T any](call func(buffer *byte, size uint32, needed *uint32) error) (*T, error) {
	for size := uint32(8 << 10); ; {
		var needed uint32
		buffer := make([]byte, size)
		err := call(&buffer[0], size, &needed)
		if needed <= size || !errors.Is(err, windows.ERROR_INSUFFICIENT_BUFFER) && !errors.Is(err, windows.ERROR_MORE_DATA) {
			return (*T)(unsafe.Pointer(&buffer[0])), err
		}
		size = needed
	}
}

func (native) ServiceNames() (map[string]string, error) {
	names := map[string]string{}
	return names, withManager(windows.SC_MANAGER_ENUMERATE_SERVICE, func(manager windows.Handle) error {
		// One answer holds at most 256 KB, and the next call resumes after it.
		buffer := make([]byte, 256<<10)
		for resume := uint32(0); ; {
			var needed, count uint32
			err := windows.EnumServicesStatusEx(manager, windows.SC_ENUM_PROCESS_INFO, windows.SERVICE_WIN32, windows.SERVICE_STATE_ALL,
				&buffer[0], uint32(len(buffer)), &needed, &count, &resume, nil)
			for _, each := range unsafe.Slice((*windows.ENUM_SERVICE_STATUS_PROCESS)(unsafe.Pointer(&buffer[0])), count) {
				names[windows.UTF16PtrToString(each.ServiceName)] = windows.UTF16PtrToString(each.DisplayName)
			}
			if !errors.Is(err, windows.ERROR_MORE_DATA) || count == 0 {
				return err
			}
		}
	})
}

func optional[T any](service windows.Handle, level uint32) (*T, error) {
	return sized[T](func(buffer *byte, size uint32, needed *uint32) error {
		return windows.QueryServiceConfig2(service, level, buffer, size, needed)
	})
}

// readList reads strings that follow one another until an empty one.
func readList(next *uint16) (all []string) {
	for next != nil && *next != 0 {
		all = append(all, windows.UTF16PtrToString(next))
		for *next != 0 {
			next = (*uint16)(unsafe.Add(unsafe.Pointer(next), 2))
		}
		next = (*uint16)(unsafe.Add(unsafe.Pointer(next), 2))
	}
	return all
}

func (native) ServiceConfig(name string) (c Config, err error) {
	err = withService(name, windows.SERVICE_QUERY_CONFIG, func(service windows.Handle) error {
		raw, err := sized[windows.QUERY_SERVICE_CONFIG](func(buffer *byte, size uint32, needed *uint32) error {
			return windows.QueryServiceConfig(service, (*windows.QUERY_SERVICE_CONFIG)(unsafe.Pointer(buffer)), size, needed)
		})
		if err != nil {
			return err
		}
		c = Config{
			Type: Type(raw.ServiceType), Start: StartType(raw.StartType), ErrorControl: ErrorControl(raw.ErrorControl),
			Command: windows.UTF16PtrToString(raw.BinaryPathName), Group: windows.UTF16PtrToString(raw.LoadOrderGroup),
			Account: windows.UTF16PtrToString(raw.ServiceStartName), DisplayName: windows.UTF16PtrToString(raw.DisplayName),
			Dependencies: readList(raw.Dependencies),
		}
		// Some of Windows' own services name a description in a resource that is not there.
		if info, err := optional[windows.SERVICE_DESCRIPTION](service, windows.SERVICE_CONFIG_DESCRIPTION); err == nil {
			c.Description = windows.UTF16PtrToString(info.Description)
		}
		delay, err := optional[windows.SERVICE_DELAYED_AUTO_START_INFO](service, windows.SERVICE_CONFIG_DELAYED_AUTO_START_INFO)
		if errors.Is(err, windows.ERROR_INVALID_LEVEL) {
			return nil
		}
		c.Delayed = c.Start == Auto && delay.IsDelayedAutoStartUp != 0
		return err
	})
	return c, err
}

func (native) ServiceStatus(name string) (status Status, err error) {
	err = withService(name, windows.SERVICE_QUERY_STATUS, func(service windows.Handle) error {
		var needed uint32
		return windows.QueryServiceStatusEx(service, windows.SC_STATUS_PROCESS_INFO, (*byte)(unsafe.Pointer(&status)), uint32(unsafe.Sizeof(status)), &needed)
	})
	return status, err
}

func (native) ActiveDependents(name string) (names []string, err error) {
	err = withService(name, windows.SERVICE_ENUMERATE_DEPENDENTS, func(service windows.Handle) error {
		var count uint32
		first, err := sized[windows.ENUM_SERVICE_STATUS](func(buffer *byte, size uint32, needed *uint32) error {
			return windows.EnumDependentServices(service, windows.SERVICE_ACTIVE, (*windows.ENUM_SERVICE_STATUS)(unsafe.Pointer(buffer)), size, needed, &count)
		})
		for _, each := range unsafe.Slice(first, count) {
			names = append(names, windows.UTF16PtrToString(each.ServiceName))
		}
		return err
	})
	return names, err
}

func (native) ControlService(name string, control Control) error {
	access := map[Control]uint32{Start: windows.SERVICE_START, Stop: windows.SERVICE_STOP, Continue: windows.SERVICE_PAUSE_CONTINUE}[control]
	return withService(name, access, func(service windows.Handle) (err error) {
		if control == Start {
			err = windows.StartService(service, 0, nil)
		} else {
			err = windows.ControlService(service, uint32(control), &windows.SERVICE_STATUS{})
		}
		if errors.Is(err, windows.ERROR_SERVICE_ALREADY_RUNNING) || errors.Is(err, windows.ERROR_SERVICE_NOT_ACTIVE) {
			return nil // Something else was quicker.
		}
		return err
	})
}

func (native) StoreService(name string, from *Config, to Config, password *string) error {
	var wide win32.Wide
	var old Config
	take(&old, from)
	// NULL and SERVICE_NO_CHANGE leave a field as it is.
	text := func(was, now string) *uint16 {
		if was == now {
			return nil
		}
		return wide.Of(now)
	}
	number := func(was, now uint32) uint32 {
		if from != nil && was == now {
			return windows.SERVICE_NO_CHANGE
		}
		return now
	}
	kind, start := number(uint32(old.Type), uint32(to.Type)), number(uint32(old.Start), uint32(to.Start))
	onError, command, group := number(uint32(old.ErrorControl), uint32(to.ErrorControl)), text(old.Command, to.Command), text(old.Group, to.Group)
	account, secret := text(old.Account, to.Account), wide.Optional(password)
	display, description := text(old.DisplayName, to.DisplayName), text(old.Description, to.Description)
	if secret != nil {
		account = wide.Of(to.Account)
	} else if to.Type.IsDriver() {
		account = nil
	}
	var dependencies *uint16
	if !slices.Equal(old.Dependencies, to.Dependencies) {
		dependencies = &utf16.Encode([]rune(strings.Join(to.Dependencies, "\x00") + "\x00\x00"))[0]
	}
	if wide.Err != nil {
		return wide.Err
	}
	finish := func(service windows.Handle) (err error) {
		if description != nil {
			err = windows.ChangeServiceConfig2(service, windows.SERVICE_CONFIG_DESCRIPTION, (*byte)(unsafe.Pointer(&description)))
		}
		return errors.Join(err, setDelay(service, to.Delayed))
	}
	if from != nil {
		return withService(name, windows.SERVICE_CHANGE_CONFIG|windows.SERVICE_QUERY_CONFIG, func(service windows.Handle) error {
			if err := windows.ChangeServiceConfig(service, kind, start, onError, command, group, nil, dependencies, account, secret, display); err != nil {
				return err
			}
			return finish(service)
		})
	}
	return withManager(windows.SC_MANAGER_CREATE_SERVICE, func(manager windows.Handle) error {
		service, err := windows.CreateService(manager, wide.Of(name), display, windows.SERVICE_CHANGE_CONFIG|windows.SERVICE_QUERY_CONFIG,
			kind, start, onError, command, group, nil, dependencies, account, secret)
		if err != nil {
			return err
		}
		return errors.Join(finish(service), windows.CloseServiceHandle(service))
	})
}

// setDelay looks first, since a service that is not automatic may keep the flag unseen.
func setDelay(service windows.Handle, delayed bool) error {
	info, _ := optional[windows.SERVICE_DELAYED_AUTO_START_INFO](service, windows.SERVICE_CONFIG_DELAYED_AUTO_START_INFO)
	if (info.IsDelayedAutoStartUp != 0) == delayed {
		return nil
	}
	if info.IsDelayedAutoStartUp = 0; delayed {
		info.IsDelayedAutoStartUp = 1
	}
	return windows.ChangeServiceConfig2(service, windows.SERVICE_CONFIG_DELAYED_AUTO_START_INFO, (*byte)(unsafe.Pointer(info)))
}

func (native) DeleteService(name string) error {
	return withService(name, windows.DELETE, func(service windows.Handle) error {
		if err := windows.DeleteService(service); !errors.Is(err, windows.ERROR_SERVICE_MARKED_FOR_DELETE) {
			return err
		}
		return nil
	})
}
