// Package private owns the folders that on Windows only SYSTEM and Administrators may enter. A mode means
// nothing there, and anyone may make a folder under ProgramData before the minion does.
package private

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// standing is what matters about one file or folder. A link stands for itself.
type standing struct {
	foreign bool // Its owner is an account that is not trusted.
	closed  bool // Only trusted accounts have rights to it.
	folder  bool
	link    bool
}

// guard reads and sets the security of files.
type guard interface {
	inspect(path string) (standing, error)
	// create makes a folder that is closed from its first moment.
	create(path string) error
	// close changes one object, and none below it. An unfinished one keeps others out, but is not yet seen as closed.
	close(path string, unfinished bool) error
}

// claim makes top a closed folder in which nothing is foreign. Closing what a stranger left there would make it
// trusted, so with evict it is moved out, and the new paths are returned; without, it is an error and nothing changes.
func claim(g guard, top string, evict bool) (evicted []string, err error) {
	found, err := g.inspect(top)
	if errors.Is(err, fs.ErrNotExist) {
		if err = g.create(top); errors.Is(err, fs.ErrExist) {
			return claim(g, top, evict) // Someone was quicker.
		}
		return nil, err
	}
	refuse := func(path string) error {
		return fmt.Errorf("%s belongs to an account other than SYSTEM and Administrators: check it, and remove it or take ownership", path)
	}
	moveOut := func(path string) error {
		aside := top + ".untrusted-" + rand.Text()[:8] + "-" + filepath.Base(path)
		if err := os.Rename(path, aside); err != nil {
			return errors.Join(refuse(path), err)
		}
		evicted = append(evicted, aside)
		return nil
	}
	switch {
	case err != nil:
		return nil, err
	case found.foreign && !evict:
		return nil, refuse(top)
	case found.foreign:
		if err = moveOut(top); err == nil {
			err = g.create(top)
		}
		return evicted, err
	case found.link || !found.folder:
		return nil, fmt.Errorf("%s is a link or a file: name a real folder", top)
	case found.closed:
		return nil, nil
	case !evict:
		if err := sweep(g, top, refuse, func(string) error { return nil }); err != nil {
			return nil, err
		}
		moveOut = refuse
	}
	if err = g.close(top, true); err == nil {
		err = sweep(g, top, moveOut, func(path string) error { return g.close(path, false) })
	}
	if err == nil {
		err = g.close(top, false)
	}
	return evicted, err
}

// sweep deals with a folder before it lists it, so that nothing can be added behind its back. It follows no link.
func sweep(g guard, folder string, foreign, own func(path string) error) error {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		found, err := g.inspect(path)
		if err == nil && found.foreign {
			err = foreign(path)
		} else if err == nil {
			if err = own(path); err == nil && found.folder && !found.link {
				err = sweep(g, path, foreign, own)
			}
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}
