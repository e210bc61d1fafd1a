// Package snapshot owns unchanging views of file trees. A Store takes them of the file roots,
// as a Manifest of names and hashes with the contents kept aside; Lazy takes one as it is read.
package snapshot

import (
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/tree"
	"github.com/natron-cm/natron/transport/wire"
)

// Manifest lists everything in one environment, sorted by name.
type Manifest []File

// File is a file or folder in a Manifest.
type File struct {
	Name    string      `cbor:"1,keyasint"`
	Mode    fs.FileMode `cbor:"2,keyasint"`
	Size    int64       `cbor:"3,keyasint,omitempty"`
	Sum     tree.Sum    `cbor:"4,keyasint,omitzero"`
	Link    string      `cbor:"5,keyasint,omitempty"`
	Problem string      `cbor:"6,keyasint,omitempty"` // Why it, and all below it, cannot be had.
	Private bool        `cbor:"7,keyasint,omitempty"` // It is the master's own, and so is left out of listings.
}

// ParseManifest decodes the contents that a Snapshot's Sum names.
func ParseManifest(data []byte) (Manifest, error) { return wire.Unmarshal[Manifest](data) }

// Entry describes the file as a tree.Tree does.
func (f File) Entry() tree.Entry {
	return tree.Entry{Name: f.Name, Mode: f.Mode, Size: f.Size, Link: f.Link}
}

// Fetchable reports whether the file has contents to fetch.
func (f File) Fetchable() bool { return f.Problem == "" && !f.Mode.IsDir() }

func (f File) problem() error {
	return fmt.Errorf("salt://%s %s: %w", f.Name, f.Problem, fs.ErrPermission)
}

// Search returns where a clean name is, or would be.
func (m Manifest) Search(name string) (int, bool) {
	return slices.BinarySearchFunc(m, name, func(f File, name string) int { return strings.Compare(f.Name, name) })
}

// Find looks a name up.
func (m Manifest) Find(name string) (File, error) {
	name, err := tree.CleanName(name)
	if err != nil {
		return File{}, err
	}
	if name == "." {
		return File{Name: name, Mode: fs.ModeDir | 0o755}, nil
	}
	for end := len(name); end > 0; end = strings.LastIndexByte(name[:end], '/') {
		i, found := m.Search(name[:end])
		switch {
		case !found:
		case m[i].Problem != "":
			return File{}, m[i].problem()
		case end == len(name):
			return m[i], nil
		default:
			return File{}, tree.NotFound(name)
		}
	}
	return File{}, tree.NotFound(name)
}

// Below returns everything under a folder, given by its clean name.
func (m Manifest) Below(dir string) Manifest {
	if dir == "." {
		return m
	}
	first, _ := m.Search(dir + "/")
	end, _ := m.Search(dir + "0") // The character after the slash.
	return m[first:end]
}

// List does the work of tree.Tree's List. It fails if the master could not read a folder,
// since a caller may remove whatever is not listed.
func (m Manifest) List(dir string) ([]tree.Entry, error) {
	top, err := m.Find(dir)
	if err != nil {
		return nil, err
	}
	below := m.Below(top.Name)
	entries := make([]tree.Entry, 0, len(below))
	for _, f := range below {
		switch {
		case f.Private:
		case f.Problem != "" && f.Mode.IsDir():
			return nil, f.problem()
		default:
			entries = append(entries, f.Entry())
		}
	}
	return entries, nil
}
