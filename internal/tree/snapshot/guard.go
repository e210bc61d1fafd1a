package snapshot

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// maxLinks is how many links one path may pass through, as on Linux.
const maxLinks = 40

var errPrivate = errors.New("leads into the master's pillar, keys, configuration or data, which are never served")

// guard knows where links may not lead. It is made anew for each walk, since
// a private folder may itself be a link that someone moves.
type guard []privateArea

type privateArea struct {
	real   string
	except []string // File roots that were configured inside it.
}

func newGuard(options Options) guard {
	var g guard
	for _, private := range slices.Concat(options.Private, []string{options.Folder, "/proc", "/sys"}) {
		private, _ = filepath.Abs(private)
		real, err := filepath.EvalSymlinks(private)
		if err != nil {
			real = private
		}
		area := privateArea{real: real}
		for _, root := range options.Roots {
			for _, folder := range root.Folders {
				if folder, _ = filepath.Abs(folder); within(folder, private) {
					if inner, err := filepath.EvalSymlinks(folder); err == nil && !within(real, inner) {
						area.except = append(area.except, inner)
					}
				}
			}
		}
		g = append(g, area)
	}
	return g
}

// within reports whether a clean path is folder, or lies below it.
func within(path, folder string) bool {
	rest, ok := strings.CutPrefix(path, folder)
	return ok && (rest == "" || os.IsPathSeparator(rest[0]) || os.IsPathSeparator(folder[len(folder)-1]))
}

// below returns the part of the guard that bears on what is in a folder.
func (g guard) below(folder string) guard {
	var near guard
	for _, area := range g {
		if within(folder, area.real) || within(area.real, folder) {
			near = append(near, area)
		}
	}
	return near
}

// check refuses a private path. The folders above it must be free of links.
func (g guard) check(real string) error {
	for _, area := range g {
		if within(real, area.real) && !slices.ContainsFunc(area.except, func(root string) bool { return within(real, root) }) {
			return errPrivate
		}
	}
	return nil
}

// resolve is filepath.EvalSymlinks that also checks each link on the way: what
// a link in the pillar leads to is pillar too, wherever that is.
func (g guard) resolve(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	real, todo := split(path)
	for links := 0; len(todo) > 0; {
		next := filepath.Join(real, todo[0])
		todo = todo[1:]
		info, err := os.Lstat(next)
		switch {
		case errors.Is(err, syscall.ENOTDIR) || links > maxLinks:
			return "", fs.ErrNotExist
		case err != nil:
			return "", err
		case info.Mode()&fs.ModeSymlink == 0:
			real = next
			continue
		}
		target, err := os.Readlink(next)
		if err = errors.Join(g.check(next), err); err != nil {
			return "", err
		}
		top, steps := split(target)
		if filepath.IsAbs(target) {
			real = top
		}
		todo, links = append(steps, todo...), links+1
	}
	return real, g.check(real)
}

// split gives the top of a path's volume, and its steps. It keeps "..", which means something else after a link.
func split(path string) (top string, steps []string) {
	volume := filepath.VolumeName(path)
	return volume + string(filepath.Separator), strings.Split(filepath.ToSlash(path[len(volume):]), "/")
}
