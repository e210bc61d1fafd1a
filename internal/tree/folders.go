package tree

import (
	"context"
	"crypto/sha256"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
)

// Local serves roots straight from this machine's folders, reading only what is asked for.
// It follows links wherever they lead, so it is for a tree that its reader owns.
func Local(roots []Root) Environments { return localRoots{roots: roots} }

// Confined is Local for a tree that its reader does not trust. Whatever lies outside the
// folders of bounds, or in git's own folder, is missing, by whatever links it is reached.
func Confined(roots []Root, bounds []string) Environments {
	within := &fence{}
	for _, bound := range bounds {
		if resolved, err := filepath.EvalSymlinks(bound); err == nil {
			within.folders = append(within.folders, resolved)
		}
	}
	return localRoots{roots, within}
}

// fence holds folders that have no links in their paths. A nil fence admits everything.
type fence struct{ folders []string }

func (f *fence) admits(file string) bool {
	if f == nil {
		return true
	}
	resolved, err := filepath.EvalSymlinks(file)
	return err == nil && slices.ContainsFunc(f.folders, func(folder string) bool {
		rest, err := filepath.Rel(folder, resolved)
		return err == nil && filepath.IsLocal(rest) && !slices.Contains(strings.Split(strings.ToLower(rest), string(filepath.Separator)), ".git")
	})
}

type localRoots struct {
	roots  []Root
	within *fence
}

func (l localRoots) Names() []string {
	names := make([]string, len(l.roots))
	for i, root := range l.roots {
		names[i] = root.Environment
	}
	return names
}

func (l localRoots) Tree(_ context.Context, environment string) (Tree, error) {
	for _, root := range l.roots {
		if root.Environment == environment {
			return folders{root.Folders, l.within}, nil
		}
	}
	return nil, UnknownEnvironment(environment, l.Names())
}

// folders is a Tree made of overlaid folders.
type folders struct {
	paths  []string
	within *fence
}

func missing(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || errors.Is(err, syscall.ELOOP)
}

func (f folders) find(name string) (string, Entry, error) {
	name, err := CleanName(name)
	if err != nil {
		return "", Entry{}, err
	}
	for _, folder := range f.paths {
		file := filepath.Join(folder, filepath.FromSlash(name))
		if entry, _, err := describe(file, name); !missing(err) && f.within.admits(file) {
			return file, entry, err
		}
	}
	return "", Entry{}, NotFound(name)
}

// describe treats what is neither a file nor a folder as missing: reading a pipe would hang.
func describe(file, name string) (Entry, fs.FileInfo, error) {
	entry := Entry{Name: name}
	info, err := os.Lstat(file)
	if err == nil && info.Mode()&fs.ModeSymlink != 0 {
		if entry.Link, err = os.Readlink(file); err == nil {
			info, err = os.Stat(file)
		}
	}
	if err != nil {
		return entry, nil, err
	}
	if !info.IsDir() && !info.Mode().IsRegular() {
		return entry, nil, NotFound(name)
	}
	entry.Mode, entry.Size = info.Mode(), info.Size()
	return entry, info, nil
}

func (f folders) Stat(_ context.Context, name string) (Entry, error) {
	_, entry, err := f.find(name)
	return entry, err
}

func (f folders) Path(name string) string {
	file, _, _ := f.find(name)
	return file
}

func (f folders) Read(_ context.Context, name string) ([]byte, error) {
	file, _, err := f.find(name)
	if err != nil {
		return nil, err
	}
	return os.ReadFile(file)
}

func (f folders) Open(_ context.Context, name string) (io.ReadCloser, error) {
	file, _, err := f.find(name)
	if err != nil {
		return nil, err
	}
	return os.OpenFile(file, os.O_RDONLY|syscall.O_NONBLOCK, 0) // With this flag, Go makes four system calls fewer.
}

var buffers = sync.Pool{New: func() any { return new([32 << 10]byte) }}

func (f folders) Sum(ctx context.Context, name string) (Sum, error) {
	file, err := f.Open(ctx, name)
	if err != nil {
		return Sum{}, err
	}
	defer file.Close()
	hash := sha256.New()
	buffer := buffers.Get().(*[32 << 10]byte)
	defer buffers.Put(buffer)
	_, err = io.CopyBuffer(hash, struct{ io.Reader }{file}, buffer[:]) // The file's own WriteTo would make a new buffer.
	return Sum(hash.Sum(nil)), err
}

func (f folders) List(_ context.Context, dir string) ([]Entry, error) {
	_, top, err := f.find(dir)
	if err != nil {
		return nil, err
	}
	var entries []Entry
	for _, folder := range f.paths {
		start := filepath.Join(folder, filepath.FromSlash(top.Name))
		info, err := os.Stat(start)
		if err == nil && info.IsDir() && f.within.admits(start) {
			err = f.walk(start, top.Name, []fs.FileInfo{info}, &entries)
		}
		if err != nil && !missing(err) {
			return nil, err
		}
	}
	slices.SortStableFunc(entries, func(a, b Entry) int { return strings.Compare(a.Name, b.Name) })
	return slices.CompactFunc(entries, func(a, b Entry) bool { return a.Name == b.Name }), nil
}

// walk does not enter a link to one of its own ancestors, nor git's folder.
func (f folders) walk(folder, name string, ancestors []fs.FileInfo, entries *[]Entry) error {
	children, err := os.ReadDir(folder)
	if err != nil {
		return err
	}
	for _, child := range children {
		file := filepath.Join(folder, child.Name())
		entry, info, err := describe(file, path.Join(name, child.Name()))
		if missing(err) || child.Name() == ".git" || entry.Link != "" && !f.within.admits(file) {
			continue
		} else if err != nil {
			return err
		}
		*entries = append(*entries, entry)
		if info.IsDir() && !slices.ContainsFunc(ancestors, func(a fs.FileInfo) bool { return os.SameFile(a, info) }) {
			if err := f.walk(file, entry.Name, append(ancestors, info), entries); err != nil {
				return err
			}
		}
	}
	return nil
}
