// Package acl reads and changes POSIX access control lists, in the form that Linux
// keeps them in extended attributes.
package acl

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"slices"

	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/files"
)

// Tag says what kind of entry one is. The numbers are those of linux/posix_acl.h.
type Tag uint16

// The tags, in the order that entries are stored.
const (
	Owner Tag = 1 << iota
	User
	OwningGroup
	Group
	Mask
	Other
)

// Who names an entry. Only User and Group have an ID.
type Who struct {
	Tag Tag
	ID  uint32
}

// IsNamed reports whether the entry is for a particular user or group.
func (w Who) IsNamed() bool { return w.Tag == User || w.Tag == Group }

// Perms is read, write and execute as 4, 2 and 1.
type Perms uint16

func (p Perms) String() string { return fs.FileMode(p).String()[7:] }

// List is an access control list. A folder with no default list has an empty one.
type List map[Who]Perms

// Scope chooses between a path's own list and the one that a folder gives to new entries.
type Scope string

// The scopes.
const (
	Access  Scope = "system.posix_acl_access"
	Default Scope = "system.posix_acl_default"
)

const formatVersion, headerSize, entrySize = 2, 4, 8

// Read returns a list of the file or folder that info describes.
func Read(h host.Reader, path string, info files.Info, scope Scope) (List, error) {
	data, err := files.Extended(h, path, string(scope))
	switch {
	case err != nil:
		return nil, fmt.Errorf("reading the ACL of %s: %w", path, err)
	case len(data) == 0 && scope == Access:
		return List{{Tag: Owner}: Perms(info.Mode >> 6 & 7), {Tag: OwningGroup}: Perms(info.Mode >> 3 & 7), {Tag: Other}: Perms(info.Mode & 7)}, nil
	case len(data) == 0:
		return List{}, nil
	case len(data)%entrySize != headerSize || binary.LittleEndian.Uint32(data) != formatVersion:
		return nil, fmt.Errorf("the ACL of %s is in an unknown format", path)
	}
	list := List{}
	for entry := range slices.Chunk(data[headerSize:], entrySize) {
		who := Who{Tag: Tag(binary.LittleEndian.Uint16(entry))}
		if who.IsNamed() {
			who.ID = binary.LittleEndian.Uint32(entry[4:])
		}
		list[who] = Perms(binary.LittleEndian.Uint16(entry[2:]))
	}
	return list, nil
}

// Write returns the change that stores a list.
func Write(path string, scope Scope, list List) files.Change {
	data := binary.LittleEndian.AppendUint32(nil, formatVersion)
	for _, who := range slices.SortedFunc(maps.Keys(list), func(a, b Who) int { return cmp.Or(cmp.Compare(a.Tag, b.Tag), cmp.Compare(a.ID, b.ID)) }) {
		id := who.ID
		if !who.IsNamed() {
			id = math.MaxUint32
		}
		data = binary.LittleEndian.AppendUint16(binary.LittleEndian.AppendUint16(data, uint16(who.Tag)), uint16(list[who]))
		data = binary.LittleEndian.AppendUint32(data, id)
	}
	if len(list) == 0 {
		data = nil
	}
	return files.SetExtended(path, string(scope), data)
}

// Complete adds from base the entries that every list must have.
func (l List) Complete(base List) {
	for _, tag := range []Tag{Owner, OwningGroup, Other} {
		if _, ok := l[Who{Tag: tag}]; !ok {
			l[Who{Tag: tag}] = base[Who{Tag: tag}]
		}
	}
}

// FitMask makes the mask, if the list has or needs one, allow just what its entries grant, as setfacl does.
func (l List) FitMask() {
	granted, needed := l[Who{Tag: OwningGroup}], false
	for who, perms := range l {
		if who.IsNamed() {
			granted |= perms
		}
		needed = needed || who.IsNamed() || who.Tag == Mask
	}
	if needed {
		l[Who{Tag: Mask}] = granted
	}
}
