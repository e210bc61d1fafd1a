// Package snapshot owns unchanging views of file trees. A Store takes them of the file roots,
// as a Manifest of names and hashes with the contents kept aside; Lazy takes one as it is read.
package snapshot

import (
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/tree"
)

// Manifest lists everything in one environment, or one page of that, sorted by name.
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

// Below returns everything under a folder, given by its clean name.
func (m Manifest) Below(dir string) Manifest {
	if dir == "." {
		return m
	}
	from, to := namesBelow(dir)
	first, _ := m.Search(from)
	end, _ := m.Search(to)
	return m[first:end]
}

// namesBelow gives the range of the names in a folder. The character after the slash is 0.
func namesBelow(dir string) (from, to string) { return dir + "/", dir + "0" }
