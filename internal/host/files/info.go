// Package files reads and changes the host's files. Reading sees what the earlier steps of a
// dry run would have done. Writing is atomic, and never follows a link that a user planted.
package files

import (
	"cmp"
	"fmt"
	"io/fs"
	"time"

	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/windows/security"
)

// ModeBits are the bits that chmod sets.
const ModeBits = fs.ModePerm | fs.ModeSetuid | fs.ModeSetgid | fs.ModeSticky

// Info describes a file, folder or link.
type Info struct {
	Mode                        fs.FileMode
	UID, GID                    int
	Size                        int64
	Modified, Accessed, Changed time.Time
	Device, Inode, Links        uint64 // Zero where unknown.
	major, minor                int    // Of a device.
	Flags                       Flags  // On Windows.
	seen                        *seen  // On Windows, unless a link was followed.
}

// IsDir reports whether it is a folder.
func (i Info) IsDir() bool { return i.Mode.IsDir() }

// IsLink reports whether it is a symbolic link, or on Windows a junction.
func (i Info) IsLink() bool { return i.Mode&fs.ModeSymlink != 0 }

// IsRegular reports whether it is a plain file.
func (i Info) IsRegular() bool { return i.Mode.IsRegular() }

// IsSame reports whether the two are names of one file.
func (i Info) IsSame(other Info) bool {
	return i.Inode != 0 && i.Inode == other.Inode && i.Device == other.Device
}

// Kind names the type, for messages.
func (i Info) Kind() string {
	switch {
	case i.IsDir():
		return "directory"
	case i.IsLink():
		return "symlink"
	case i.IsRegular():
		return "file"
	}
	return "special file"
}

// Attributes are an owner and a mode. One that is nil stays as it is, or for
// something new is the system's default.
type Attributes struct {
	UID, GID *int
	// On Windows, a mode with nothing for the group and others makes the file private to SYSTEM,
	// Administrators and its owner, and one that does not let the owner write makes it read-only.
	Mode   *fs.FileMode
	Access *security.Policy // On Windows.
	like   string           // On Windows, the file whose whole descriptor is wanted.
}

// Attributes returns the file's own owner and mode, and on Windows its descriptor.
func (i Info) Attributes() Attributes {
	a := Attributes{UID: &i.UID, GID: &i.GID, Mode: new(i.Mode & ModeBits)}
	if i.seen != nil {
		a.like = i.seen.path
	}
	return a
}

// Or fills what a leaves open from b.
func (a Attributes) Or(b Attributes) Attributes {
	if a.UID == nil {
		a.UID = b.UID
	}
	if a.GID == nil {
		a.GID = b.GID
	}
	if a.Mode == nil {
		a.Mode = b.Mode
	}
	a.Access, a.like = cmp.Or(a.Access, b.Access), cmp.Or(a.like, b.like)
	return a
}

// Differing returns those of the attributes that the file does not have. A link has no mode.
func (a Attributes) Differing(i Info) Attributes {
	if a.UID != nil && *a.UID == i.UID {
		a.UID = nil
	}
	if a.GID != nil && *a.GID == i.GID {
		a.GID = nil
	}
	if a.Mode != nil && (*a.Mode == i.Mode&ModeBits || i.IsLink() || onWindows && (i.IsDir() || (*a.Mode^i.Mode)&0o200 == 0)) {
		a.Mode = nil
	}
	if a.like = ""; a.Access != nil && i.follows(a.Access) {
		a.Access = nil
	}
	return a
}

// IsZero reports whether nothing is asked for.
func (a Attributes) IsZero() bool { return a == Attributes{} }

// orUmask gives something new the mode that follows from a state's umask argument.
func (a Attributes) orUmask(h host.Reader, widest fs.FileMode) Attributes {
	if a.Mode == nil && h.Defaults.Umask != nil {
		a.Mode = new(widest &^ *h.Defaults.Umask)
	}
	return a
}

func (i Info) with(a Attributes) Info {
	a = a.Or(i.Attributes())
	i.UID, i.GID, i.Mode = *a.UID, *a.GID, i.Mode&^ModeBits|*a.Mode
	if onWindows { // As Go shows a file there, whatever its DACL.
		i.Mode |= i.Mode&0o700>>3 | i.Mode&0o700>>6
	}
	return i
}

func specialBits() [3]fs.FileMode { return [3]fs.FileMode{fs.ModeSticky, fs.ModeSetgid, fs.ModeSetuid} }

// FromUnix converts Unix bits such as 02755.
func FromUnix(bits uint32) fs.FileMode {
	mode := fs.FileMode(bits).Perm()
	for i, special := range specialBits() {
		if bits&(0o1000<<i) != 0 {
			mode |= special
		}
	}
	return mode
}

// Octal writes a mode with four digits, as 0644.
func Octal(mode fs.FileMode) string {
	bits := uint32(mode.Perm())
	for i, special := range specialBits() {
		if mode&special != 0 {
			bits |= 0o1000 << i
		}
	}
	return fmt.Sprintf("%04o", bits)
}
