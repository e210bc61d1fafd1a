package files

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/natron-cm/natron/internal/host"
)

// IsMissing reports whether err says that there is nothing at a path.
func IsMissing(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// Stat describes what path leads to.
func Stat(h host.Reader, path string) (Info, error) {
	n, err := find(h, path, true)
	return n.info, err
}

// Lstat describes path itself, even if it is a link.
func Lstat(h host.Reader, path string) (Info, error) {
	n, err := find(h, path, false)
	if err != nil {
		return Info{}, err
	}
	return n.info.seenAt(h, path), nil
}

// Look is Lstat for a caller to whom a missing path is no error.
func Look(h host.Reader, path string) (info Info, found bool, err error) {
	info, err = Lstat(h, path)
	if IsMissing(err) {
		return info, false, nil
	}
	return info, err == nil, err
}

// Exists reports whether path leads to anything.
func Exists(h host.Reader, path string) bool {
	_, err := Stat(h, path)
	return err == nil
}

// IsDir reports whether path leads to a folder.
func IsDir(h host.Reader, path string) bool {
	info, err := Stat(h, path)
	return err == nil && info.IsDir()
}

// Readlink returns a link's text.
func Readlink(h host.Reader, path string) (string, error) {
	n, err := find(h, path, false)
	if err != nil {
		return "", err
	}
	return n.readlink()
}

// ContentOf returns the content of the file that path leads to, which info describes.
// Nothing is read until the content is used, and later steps of a dry run do not change it.
func ContentOf(h host.Reader, path string, info Info) Content {
	var err error
	if !forecastOf(h).isEmpty() {
		var n node
		if n, err = find(h, path, true); err == nil && n.real == "" {
			return n.content
		}
		path = n.real
	}
	return Stream(info.Size, nil, func(context.Context) (io.ReadCloser, error) {
		if err != nil {
			return nil, err
		}
		return openToRead(path, info)
	})
}

// openToRead does not block, so that a pipe put in a file's place cannot hang a run. It opens only
// the file that was looked at, so that a link swapped in since cannot have another one copied.
func openToRead(path string, want Info) (io.ReadCloser, error) {
	var file *os.File
	err := withRights(func() (err error) {
		file, err = os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
		return err
	})
	if err != nil {
		return nil, err
	}
	opened, err := describeOpen(file)
	if err == nil && want.Inode != 0 && !opened.IsSame(want) {
		err = &fs.PathError{Op: "open", Path: path, Err: errReplaced}
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

var errReplaced = errors.New("the file was replaced while it was being read")

// Open returns the content of the plain file that path leads to.
func Open(h host.Reader, path string) (Content, Info, error) {
	info, err := Stat(h, path)
	if err == nil && !info.IsRegular() {
		err = fmt.Errorf("%s is a %s, not a file", path, info.Kind())
	}
	return ContentOf(h, path, info), info, err
}

// Read returns a whole plain file, even if another program is just replacing it.
func Read(h host.Reader, path string) ([]byte, error) {
	return readWhole(h, path, func(c Content) ([]byte, error) { return c.Read(context.Background()) })
}

func readWhole[T any](h host.Reader, path string, read func(Content) (T, error)) (whole T, err error) {
	attempts := 3
	for {
		content, _, err := Open(h, path)
		if err != nil {
			return whole, err
		}
		if whole, err := read(content); !errors.Is(err, errReplaced) || attempts == 0 {
			return whole, err
		}
		attempts--
	}
}

// Entry is something in a folder.
type Entry struct {
	Name string
	Info
}

// ReadDir lists a folder, sorted by name. Links in it are not followed.
func ReadDir(h host.Reader, path string) ([]Entry, error) {
	n, err := find(h, path, true)
	if err != nil {
		return nil, err
	}
	if !n.info.IsDir() {
		return nil, &fs.PathError{Op: "list", Path: path, Err: syscall.ENOTDIR}
	}
	names, err := n.names()
	if err != nil {
		return nil, err
	}
	entries := make([]Entry, 0, len(names))
	for _, name := range names {
		child, err := n.child(name)
		if err == nil {
			e := Entry{name, child.info}
			if onWindows {
				e.Info = e.seenAt(h, filepath.Join(path, name))
			}
			entries = append(entries, e)
		} else if !IsMissing(err) {
			return nil, err
		}
	}
	return entries, nil
}

// names lists, sorted, what is on disk in a folder and what is foreseen there.
func (n *node) names() (names []string, err error) {
	var listed []os.DirEntry
	if n.real != "" {
		err = withRights(func() (err error) {
			listed, err = os.ReadDir(n.real)
			return err
		})
	}
	for _, e := range listed {
		if _, foreseen := n.children[Key(e.Name())]; !foreseen {
			names = append(names, e.Name())
		}
	}
	for _, child := range n.children {
		if child != nil {
			names = append(names, child.name)
		}
	}
	slices.Sort(names)
	return names, err
}

// Walk visits everything below a folder, parents first, and never follows a link.
// visit may return fs.SkipDir for a folder, to pass over what is in it.
func Walk(h host.Reader, folder string, visit func(path string, info Info) error) error {
	entries, err := ReadDir(h, folder)
	if err != nil {
		return err
	}
	for _, e := range entries {
		path := filepath.Join(folder, e.Name)
		err := visit(path, e.Info)
		if err == nil && e.IsDir() {
			err = Walk(h, path, visit)
		}
		if err != nil && !errors.Is(err, fs.SkipDir) {
			return err
		}
	}
	return nil
}

// WalkFrom is Walk that first visits top itself, which need not be a folder.
func WalkFrom(h host.Reader, top string, visit func(path string, info Info) error) error {
	info, err := Lstat(h, top)
	if err == nil {
		err = visit(top, info)
	}
	if err == nil && info.IsDir() {
		err = Walk(h, top, visit)
	}
	if errors.Is(err, fs.SkipDir) {
		return nil
	}
	return err
}

// Within reports whether the clean path is folder or lies below it, going by the names alone.
func Within(folder, path string) bool {
	relative, err := filepath.Rel(folder, path)
	return err == nil && filepath.IsLocal(relative)
}
