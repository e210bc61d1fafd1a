package files

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/natron-cm/natron/internal/host"
)

// forecast is the file system as a dry run would have left it: a tree of nodes laid over
// the real one. Reading never changes it, so it may be read concurrently between steps.
type forecast struct{ roots map[string]*node }

// node is a file, folder or link, real or foreseen.
type node struct {
	info     Info
	name     string            // As it is spelt, of one among children.
	real     string            // Where its content or other children are on disk, if anywhere.
	content  Content           // Of a foreseen file.
	replaces string            // The file on disk whose extended attributes a foreseen one keeps.
	link     string            // Of a foreseen link.
	extended map[string][]byte // The extended attributes that differ from the disk.
	children map[string]*node  // By Key, those that differ from the disk; nil marks a removed one.
}

func forecastOf(h host.Reader) *forecast { return host.Forecast[forecast](h) }

func (f *forecast) isEmpty() bool { return len(f.roots) == 0 }

func (f *forecast) root(path string) (*node, error) {
	if n := f.roots[Key(path)]; n != nil {
		return n, nil
	}
	n, err := onDisk(path, true)
	return &n, err
}

func onDisk(path string, follow bool) (node, error) {
	info, err := describe(path, follow)
	if err != nil {
		return node{}, err
	}
	return node{info: info, real: path}, nil
}

func (n *node) child(name string) (*node, error) {
	child, foreseen := n.children[Key(name)]
	switch {
	case child != nil:
		return child, nil
	case !n.info.IsDir():
		return nil, syscall.ENOTDIR
	case foreseen || n.real == "":
		return nil, syscall.ENOENT
	}
	found, err := onDisk(filepath.Join(n.real, name), false)
	return &found, err
}

func (n *node) readlink() (string, error) {
	if n.real == "" {
		return n.link, nil
	}
	return os.Readlink(n.real)
}

func find(h host.Reader, path string, follow bool) (node, error) {
	f := forecastOf(h)
	if f.isEmpty() {
		return onDisk(path, follow)
	}
	p, err := f.resolve(path, follow)
	if err == nil && p.missing != nil {
		err = &fs.PathError{Op: "stat", Path: path, Err: syscall.ENOENT}
	}
	if err != nil {
		return node{}, err
	}
	return *p.last(), nil
}

// foresee puts at path what change makes of the node that is there; nil stands for nothing.
// Missing parents are taken to have been made, as by a command whose effect is not known.
func foresee(h host.Reader, path string, change func(old *node) *node) {
	f := forecastOf(h)
	p, err := f.resolve(path, false)
	if err != nil {
		return // The real step would fail, and change nothing.
	}
	top := filepath.VolumeName(p.path) + string(filepath.Separator)
	if f.roots == nil {
		f.roots = map[string]*node{}
	}
	f.roots[Key(top)] = p.trail[0]
	names := strings.Split(p.path[len(top):], string(filepath.Separator))
	folder := p.trail[0]
	for i, name := range names {
		var child *node
		if i+1 < len(p.trail) {
			child = p.trail[i+1]
		}
		if i == len(names)-1 {
			child = change(child)
		} else if child == nil {
			child = newNode(h, fs.ModeDir|0o777, Attributes{})
		}
		if folder.children == nil {
			folder.children = map[string]*node{}
		}
		if child != nil && (i == len(names)-1 || child.name == "") {
			child.name = name
		}
		folder.children[Key(name)], folder = child, child
	}
}

func newNode(h host.Reader, widest fs.FileMode, a Attributes) *node {
	now := time.Now()
	info := Info{Mode: widest &^ 0o022, UID: max(os.Geteuid(), 0), GID: max(os.Getegid(), 0), Modified: now, Accessed: now, Changed: now}
	return &node{info: info.with(a.orUmask(h, widest.Perm()))}
}

// ForeseeWrite records in a dry run what Write would do.
func ForeseeWrite(h host.Reader, path string, c Content, a Attributes) {
	foreseeAccess(h, path, a, func(h host.Reader) { foreseeContent(h, path, c, a) })
}

func foreseeContent(h host.Reader, path string, c Content, a Attributes) {
	foresee(h, path, func(old *node) *node {
		if old != nil && old.info.IsRegular() {
			a = a.Or(old.info.Attributes())
		}
		n := newNode(h, 0o666, a)
		n.content, n.info.Size = c, c.size
		if old != nil && old.info.IsRegular() {
			n.extended, n.replaces = old.extended, cmp.Or(old.real, old.replaces)
		}
		return n
	})
}
