// Package tree owns the file trees that states and pillar are read from:
// folders on this machine, and snapshots of them.
package tree

import (
	"context"
	"crypto/sha256"
	"io"
	"io/fs"
)

// Sum is the SHA-256 of a file's contents.
type Sum [sha256.Size]byte

// Entry describes a file or folder. Links are followed: Mode and Size are the target's.
type Entry struct {
	Name string // Slash-separated, from the root of the tree.
	Mode fs.FileMode
	Size int64
	Link string // The link's text, if the entry is one.
}

// Tree is the files of one environment. Names are slash-separated and relative; one that
// leads outside is refused, and a missing one gives an error that is fs.ErrNotExist.
// A Tree is safe for concurrent use.
type Tree interface {
	Stat(ctx context.Context, name string) (Entry, error)
	// List returns everything below dir ("." for the root) at any depth, sorted by name.
	List(ctx context.Context, dir string) ([]Entry, error)
	Sum(ctx context.Context, name string) (Sum, error)
	// Read returns a whole file. Callers must not change the result.
	Read(ctx context.Context, name string) ([]byte, error)
	// Open streams a file of any size.
	Open(ctx context.Context, name string) (io.ReadCloser, error)
	// Path says where a file is on this machine, or is "" if the tree is not local.
	Path(name string) string
}

// Environments is a set of named trees, such as file_roots.
type Environments interface {
	// Names lists the environments in their configured order.
	Names() []string
	Tree(ctx context.Context, environment string) (Tree, error)
}

// Root is the folders that are overlaid to make one environment. The first that has a file wins.
type Root struct {
	Environment string
	Folders     []string
}
