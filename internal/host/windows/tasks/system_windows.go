package tasks

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"syscall"
	"unicode/utf16"
	"unsafe"

	"golang.org/x/sys/windows"

	"github.com/natron-cm/natron/internal/host/windows/win32"
)

var _ System = native{}

// The places of methods in the tables of taskschd.h.
const (
	release = 2
	getName = 7 // Of a task or a folder.

	serviceGetFolder = 7
	serviceConnect   = 10

	folderGetFolder    = 9
	folderGetFolders   = 10
	folderGetTask      = 13
	folderGetTasks     = 14
	folderDeleteTask   = 15
	folderRegisterTask = 16

	taskGetState      = 9
	taskRun           = 12
	taskGetLastRun    = 15
	taskGetLastResult = 16
	taskGetMissed     = 17
	taskGetNextRun    = 18
	taskGetXML        = 20
	taskStop          = 23

	collectionGetCount = 7
	collectionGetItem  = 8
)

// object is a COM interface.
type object struct{ methods *[taskStop + 1]uintptr }

// variant is a VARIANT, which 64-bit Windows passes by reference. The zero one is VT_EMPTY.
type variant struct {
	kind     uint16
	_        [3]uint16
	value, _ uintptr
}

const variantInt, variantString = 3, 8

//go:uintptrescapes
func (o *object) result(method int, arguments ...uintptr) uint32 {
	result, _, _ := syscall.SyscallN(o.methods[method], append([]uintptr{uintptr(unsafe.Pointer(o))}, arguments...)...)
	return uint32(result)
}

//go:uintptrescapes
func (o *object) call(method int, arguments ...uintptr) error {
	return failure(o.result(method, arguments...))
}

func failure(result uint32) error {
	const fromWin32, someTriggersFailed, batchLogonProblem = 0x8007, 0x4131B, 0x4131C
	switch {
	case result == someTriggersFailed: // These two are codes of success.
		return errors.New("it is registered, but not all of its triggers will start it")
	case result == batchLogonProblem:
		return errors.New("it is registered, but its account may not log on as a batch job")
	case int32(result) >= 0:
		return nil
	case result>>16 == fromWin32:
		return windows.Errno(result & 0xffff)
	}
	return fmt.Errorf("%w (0x%08X)", windows.Errno(result), result)
}

// session is one connection, on one thread. It frees all that it was given when it ends.
type session struct {
	root    *object
	cleanup []func()
}

// text makes a BSTR.
func (s *session) text(text string) uintptr {
	units := append(utf16.Encode([]rune(text)), 0)
	// It fails only for want of memory, and NULL is then an empty string, which the call refuses.
	made, _, _ := win32.Call("oleaut32.dll", "SysAllocStringLen", uintptr(unsafe.Pointer(&units[0])), uintptr(len(units)-1))
	s.cleanup = append(s.cleanup, func() { _, _, _ = win32.Call("oleaut32.dll", "SysFreeString", made) })
	return made
}

func (s *session) optional(text string) *variant {
	if text == "" {
		return &variant{}
	}
	return &variant{kind: variantString, value: s.text(text)}
}

// get calls a method whose last parameter receives an object.
//
//go:uintptrescapes
func (s *session) get(o *object, method int, arguments ...uintptr) (*object, error) {
	got := new(*object)
	var pinner runtime.Pinner
	pinner.Pin(got)
	defer pinner.Unpin()
	err := o.call(method, append(arguments, uintptr(unsafe.Pointer(got)))...)
	if made := *got; made != nil {
		s.cleanup = append(s.cleanup, func() { _ = made.call(release) })
	}
	return *got, err
}

func (o *object) getText(method int) (string, error) {
	var text *uint16
	if err := o.call(method, uintptr(unsafe.Pointer(&text))); err != nil {
		return "", err
	}
	defer func() { _, _, _ = win32.Call("oleaut32.dll", "SysFreeString", uintptr(unsafe.Pointer(text))) }()
	return windows.UTF16PtrToString(text), nil
}

func connect(use func(*session) error) error {
	if unsafe.Sizeof(uintptr(0)) != 8 {
		return errors.New("scheduled tasks need the 64-bit minion")
	}
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	const alreadyInitialized, inProcess = windows.Errno(1), 1
	if err := windows.CoInitializeEx(0, windows.COINIT_MULTITHREADED); err != nil && !errors.Is(err, alreadyInitialized) {
		return err
	}
	defer windows.CoUninitialize()
	class := windows.GUID{Data1: 0x0f87369f, Data2: 0xa4e5, Data3: 0x4cfc, Data4: [8]byte{0xbd, 0x3e, 0x73, 0xe6, 0x15, 0x45, 0x72, 0xdd}}
	iid := windows.GUID{Data1: 0x2faba4c7, Data2: 0x4da9, Data3: 0x4013, Data4: [8]byte{0x96, 0x97, 0x20, 0xcc, 0x3f, 0xd4, 0x0f, 0x85}}
	var service *object
	result, _, err := win32.Call("ole32.dll", "CoCreateInstance", uintptr(unsafe.Pointer(&class)), 0, inProcess,
		uintptr(unsafe.Pointer(&iid)), uintptr(unsafe.Pointer(&service)))
	if err = errors.Join(err, failure(uint32(result))); err != nil {
		return err
	}
	s := &session{cleanup: []func(){func() { _ = service.call(release) }}}
	defer func() {
		for _, free := range slices.Backward(s.cleanup) {
			free()
		}
	}()
	err = service.call(serviceConnect, uintptr(unsafe.Pointer(&variant{})), uintptr(unsafe.Pointer(&variant{})),
		uintptr(unsafe.Pointer(&variant{})), uintptr(unsafe.Pointer(&variant{})))
	if err == nil {
		s.root, err = s.get(service, serviceGetFolder, s.text(`\`))
	}
	if err != nil {
		return fmt.Errorf("connecting to Task Scheduler: %s", err.Error()) // Not wrapped: it is not the task that is missing.
	}
	return use(s)
}

func withTask(path string, use func(*session, *object) error) error {
	return connect(func(s *session) error {
		task, err := s.get(s.root, folderGetTask, s.text(path))
		if err != nil {
			return err
		}
		return use(s, task)
	})
}

func (native) TaskNames(path string, subfolders bool) (names []string, err error) {
	const hiddenToo = 1
	method, flags := folderGetTasks, uintptr(hiddenToo)
	if subfolders {
		method, flags = folderGetFolders, 0
	}
	err = connect(func(s *session) (err error) {
		folder := s.root
		if path != `\` {
			if folder, err = s.get(s.root, folderGetFolder, s.text(path[1:])); err != nil {
				return err
			}
		}
		var count int32
		collection, err := s.get(folder, method, flags)
		if err == nil {
			err = collection.call(collectionGetCount, uintptr(unsafe.Pointer(&count)))
		}
		names = make([]string, count)
		for i := 0; i < len(names) && err == nil; i++ {
			var item *object
			if item, err = s.get(collection, collectionGetItem, uintptr(unsafe.Pointer(&variant{kind: variantInt, value: uintptr(i + 1)}))); err == nil {
				names[i], err = item.getText(getName)
			}
		}
		return err
	})
	return names, err
}

func (native) TaskXML(path string) (xml string, err error) {
	err = withTask(path, func(_ *session, task *object) (err error) {
		xml, err = task.getText(taskGetXML)
		return err
	})
	return xml, err
}

func (native) TaskStatus(path string) (s Status, err error) {
	err = withTask(path, func(_ *session, task *object) error {
		return errors.Join(task.call(taskGetState, uintptr(unsafe.Pointer(&s.State))),
			task.call(taskGetLastResult, uintptr(unsafe.Pointer(&s.LastResult))), task.call(taskGetMissed, uintptr(unsafe.Pointer(&s.Missed))),
			task.call(taskGetLastRun, uintptr(unsafe.Pointer(&s.LastRun))), task.call(taskGetNextRun, uintptr(unsafe.Pointer(&s.NextRun))))
	})
	return s, err
}

func (native) RegisterTask(path, xml string, c Credentials) error {
	const createOrUpdate = 6
	return connect(func(s *session) error {
		_, err := s.get(s.root, folderRegisterTask, s.text(path), s.text(xml), createOrUpdate, uintptr(unsafe.Pointer(s.optional(c.User))),
			uintptr(unsafe.Pointer(s.optional(c.Password))), uintptr(c.Logon), uintptr(unsafe.Pointer(&variant{})))
		return err
	})
}

func (native) DeleteTask(path string) error {
	return connect(func(s *session) error { return s.root.call(folderDeleteTask, s.text(path), 0) })
}

func (native) SetTaskRunning(path string, running bool) error {
	return withTask(path, func(s *session, task *object) error {
		if !running {
			return stop(task)
		}
		_, err := s.get(task, taskRun, uintptr(unsafe.Pointer(&variant{})))
		return err
	})
}

// stop takes S_FALSE, a code of success that says that nothing was stopped, for a failure if the task is running.
func stop(task *object) error {
	const running = 4
	if result := task.result(taskStop, 0); result != uint32(windows.S_FALSE) {
		return failure(result)
	}
	var state uint32
	if err := task.call(taskGetState, uintptr(unsafe.Pointer(&state))); err != nil || state != running {
		return err
	}
	return errors.New("this account may not stop it")
}
