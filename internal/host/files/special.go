package files

import (
	"io/fs"
	"os"

	"github.com/natron-cm/natron/internal/host"
)

// Special is the type and numbers of a device or named pipe.
type Special struct {
	Type         fs.FileMode
	Major, Minor int
}

// NewSpecial takes mknod's letter for the type: c, b or p.
func NewSpecial(letter string, major, minor int) Special {
	switch letter {
	case "c":
		return Special{fs.ModeDevice | fs.ModeCharDevice, major, minor}
	case "b":
		return Special{fs.ModeDevice, major, minor}
	}
	return Special{Type: fs.ModeNamedPipe}
}

// Special returns the file's type, with its numbers if it is a device.
func (i Info) Special() Special { return Special{i.Mode.Type(), i.major, i.minor} }

// Mknod makes a device or named pipe.
func Mknod(path string, s Special, a Attributes) Change {
	return changeAt(path, func(_ host.Reader, folder *os.Root, name string) error {
		if err := makeSpecial(folder, name, s); err != nil {
			return err
		}
		return setIn(folder, name, a)
	}, func(h host.Reader, _ *node) *node {
		n := newNode(h, s.Type|0o600, a)
		n.info.major, n.info.minor = s.Major, s.Minor
		return n
	})
}
