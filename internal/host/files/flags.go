package files

import (
	"os"

	"github.com/natron-cm/natron/internal/host"
)

// Flags are a file's attributes on Windows.
type Flags uint32

// The attributes that can be set.
const (
	ReadOnly   Flags = 0x1
	Hidden     Flags = 0x2
	System     Flags = 0x4
	Archive    Flags = 0x20
	Temporary  Flags = 0x100
	NotIndexed Flags = 0x2000

	Settable = ReadOnly | Hidden | System | Archive | Temporary | NotIndexed
)

// SetFlags sets the attributes of path itself, on Windows.
func SetFlags(path string, flags Flags) Change {
	return changeAt(path, func(_ host.Reader, folder *os.Root, name string) error { return setFlags(folder, name, flags) },
		amend(func(info Info) Info {
			info.Flags = info.Flags&^Settable | flags&Settable
			return info
		}))
}
