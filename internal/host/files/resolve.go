package files

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/natron-cm/natron/internal/host"
)

const maxLinks = 40

// place is where a path leads.
type place struct {
	path    string  // With no links in it.
	trail   []*node // What exists of path, from the root down.
	missing error   // Why the rest does not.
	planted error   // Set if a user's link led to something that is not that user's.
}

func (p *place) last() *node { return p.trail[len(p.trail)-1] }

// resolver follows a path one name at a time, through the forecast.
type resolver struct {
	place
	forecast *forecast
	links    int
}

func (f *forecast) resolve(path string, follow bool) (place, error) {
	r := resolver{forecast: f}
	if !filepath.IsAbs(path) {
		var err error
		if path, err = filepath.Abs(path); err != nil {
			return r.place, err
		}
	}
	err := r.walk(path, follow)
	return r.place, err
}

func (r *resolver) walk(path string, follow bool) error {
	if filepath.IsAbs(path) {
		volume := filepath.VolumeName(path)
		r.path, path = volume+string(filepath.Separator), path[len(volume):]
		root, err := r.forecast.root(r.path)
		if err != nil {
			return err
		}
		r.trail = []*node{root}
	}
	names := strings.FieldsFunc(filepath.ToSlash(path), func(c rune) bool { return c == '/' })
	for i, name := range names {
		if err := r.step(name, follow || i < len(names)-1); err != nil {
			return err
		}
	}
	return nil
}

func (r *resolver) step(name string, follow bool) error {
	r.path = filepath.Join(r.path, name)
	switch beyond := r.missing != nil; {
	case beyond && name == "..":
		return r.missing
	case beyond || name == ".":
		return nil //nolint:nilerr // A path may go on below what is missing.
	case name == "..":
		r.trail = r.trail[:max(len(r.trail)-1, 1)]
		return nil
	}
	child, err := r.last().child(name)
	switch {
	case IsMissing(err):
		r.missing = err
	case err != nil:
		return err
	case follow && child.info.IsLink():
		return r.followLink(child)
	default:
		r.trail = append(r.trail, child)
	}
	return nil
}

func (r *resolver) followLink(link *node) error {
	path := r.path
	r.path = filepath.Dir(path)
	if r.links++; r.links > maxLinks {
		return &fs.PathError{Op: "resolve", Path: path, Err: syscall.ELOOP}
	}
	folder := r.last()
	target, err := link.readlink()
	if err != nil {
		return err
	}
	if onWindows && strings.HasPrefix(target, `\`) && !filepath.IsAbs(target) {
		target = filepath.VolumeName(path) + target
	}
	if err := r.walk(target, true); err != nil {
		return err
	}
	if owner := planter(link, folder, r.last()); owner != "" {
		r.planted = fmt.Errorf("refusing to follow the link %s: user %s owns it, but not %s, where it leads", path, owner, r.path)
	}
	return nil
}

func privileged() bool { return os.Geteuid() == 0 }

// Resolve returns where path leads, which need not exist, with no links left in it. It refuses
// a link that a user could have planted, unless that user also owns what the link leads to.
func Resolve(h host.Reader, path string) (string, error) {
	p, err := forecastOf(h).resolve(path, true)
	if err != nil {
		return "", err
	}
	return p.path, p.planted
}

// RealPath is Resolve for a path that is only reported, and so it refuses no link.
func RealPath(h host.Reader, path string) (string, error) {
	p, err := forecastOf(h).resolve(path, true)
	return p.path, err
}

// inParent calls do with a handle on the folder that holds path, and path's name in it.
// Every change goes through here, so a link that is swapped in after the check leads nowhere.
func inParent(path string, do func(folder *os.Root, name string) error) error {
	parent, name := filepath.Split(filepath.Clean(path))
	if name == "" {
		name = "."
	}
	err := withRights(func() error {
		folder, err := openFolder(filepath.Clean(parent))
		if err != nil {
			return err
		}
		defer folder.Close()
		return do(folder, name)
	})
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

func openFolder(path string) (*os.Root, error) {
	if !privileged() && !onWindows {
		return os.OpenRoot(path)
	}
	p, err := new(forecast).resolve(path, true)
	for _, err := range []error{err, p.planted, p.missing} {
		if err != nil {
			return nil, err
		}
	}
	if onWindows { // No mode tells who can change a folder there.
		return os.OpenRoot(p.path)
	}
	// Down to the first folder that someone else can change, the path cannot have moved.
	fixed := 0
	for fixed < len(p.trail)-1 && isFixed(p.trail[fixed].info, p.trail[fixed+1].info) {
		fixed++
	}
	folder, err := os.OpenRoot(p.trail[fixed].real)
	for _, next := range p.trail[fixed+1:] {
		if err != nil {
			break
		}
		outer := folder
		folder, err = descend(outer, filepath.Base(next.real))
		outer.Close()
	}
	return folder, err
}

// isFixed reports whether only root can put something else in the place of child.
func isFixed(folder, child Info) bool {
	return folder.UID == 0 && (folder.Mode&0o022 == 0 || folder.Mode&fs.ModeSticky != 0 && child.UID == 0)
}

func descend(folder *os.Root, name string) (*os.Root, error) {
	inner, err := folder.OpenRoot(name)
	if err != nil {
		return nil, err
	}
	opened, err := inner.Stat(".")
	if err == nil {
		err = stillThere(folder, name, opened)
	}
	if err != nil {
		inner.Close()
		return nil, err
	}
	return inner, nil
}

// stillThere fails if what was opened is not the thing called name, as when name is a link.
func stillThere(folder *os.Root, name string, opened fs.FileInfo) error {
	named, err := folder.Lstat(name)
	if err == nil && !os.SameFile(named, opened) {
		return fmt.Errorf("%s was replaced while it was being opened", name)
	}
	return err
}
