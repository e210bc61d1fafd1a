package command

import (
	"crypto/rand"
	"io"
	"os"
	"strings"
	"time"
	"unicode/utf16"
	"unicode/utf8"
	"unsafe"

	"golang.org/x/sys/windows"
	"golang.org/x/text/encoding/unicode"
)

const pipeCapacity = 64 << 10

// outputPipe makes a named pipe, as an anonymous one takes no deadline. Only our end is overlapped.
func outputPipe() (from, into *os.File, err error) {
	path := `\\.\pipe\natron-` + rand.Text()
	name, err := windows.UTF16PtrFromString(path)
	if err != nil {
		return nil, nil, err
	}
	ours, err := windows.CreateNamedPipe(name, windows.PIPE_ACCESS_INBOUND|windows.FILE_FLAG_OVERLAPPED|windows.FILE_FLAG_FIRST_PIPE_INSTANCE,
		windows.PIPE_REJECT_REMOTE_CLIENTS, 1, pipeCapacity, pipeCapacity, 0, nil)
	if err != nil {
		return nil, nil, os.NewSyscallError("CreateNamedPipe", err)
	}
	theirs, err := windows.CreateFile(name, windows.GENERIC_WRITE|windows.FILE_READ_ATTRIBUTES, 0, nil, windows.OPEN_EXISTING, 0, 0)
	if err != nil {
		_ = windows.CloseHandle(ours)
		return nil, nil, os.NewSyscallError("CreateFile", err)
	}
	return os.NewFile(uintptr(ours), path), os.NewFile(uintptr(theirs), path), nil
}

// leftIn takes what a pipe holds, without waiting for more.
func leftIn(pipe *os.File) ([]byte, error) {
	raw, err := pipe.SyscallConn()
	if err != nil {
		return nil, err
	}
	var held uint32 // It stays 0 if the pipe is empty and broken, which is how the call fails.
	peek := windows.NewLazySystemDLL("kernel32.dll").NewProc("PeekNamedPipe")
	if err := raw.Control(func(fd uintptr) { _, _, _ = peek.Call(fd, 0, 0, 0, uintptr(unsafe.Pointer(&held)), 0) }); err != nil {
		return nil, err
	}
	if err := pipe.SetReadDeadline(time.Time{}); err != nil {
		return nil, err
	}
	return io.ReadAll(io.LimitReader(pipe, int64(held)))
}

// decode turns output into UTF-8. Some programs write UTF-16, and many write in the OEM code page whatever
// the console's is; as one script may run several, each line is judged by itself.
func decode(output string, spec Spec) string {
	const oemCodePage = 1
	switch {
	case spec.Undecoded:
		return output
	case strings.HasPrefix(output, "\xff\xfe"):
		text, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewDecoder().String(output) // It replaces what is invalid.
		return text
	case spec.CodePage != 0 && spec.CodePage != utf8CodePage:
		return fromCodePage(output, spec.CodePage)
	case utf8.ValidString(output):
		return strings.TrimPrefix(output, "\ufeff")
	}
	var text strings.Builder
	for line := range strings.Lines(output) {
		if !utf8.ValidString(line) {
			line = fromCodePage(line, oemCodePage)
		}
		text.WriteString(line)
	}
	return text.String()
}

func fromCodePage(text string, page uint32) string {
	wide := make([]uint16, len(text)+1)
	n, err := windows.MultiByteToWideChar(page, 0, unsafe.StringData(text), int32(len(text)), &wide[0], int32(len(wide)))
	if err != nil {
		return text
	}
	return string(utf16.Decode(wide[:n]))
}
