package files

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/natron-cm/natron/internal/host"
)

// Change is something to do to the host's files. Its two halves fit a state's step:
//
//	plan.Add(changes, change.Apply).Foresee = change.Foresee
type Change struct {
	Apply   func(ctx context.Context, w host.Writer) error
	Foresee func(h host.Reader)
}

// Sequence makes changes in order, up to the first that fails.
func Sequence(changes ...Change) Change {
	return Change{
		Apply: func(ctx context.Context, w host.Writer) error {
			for _, c := range changes {
				if err := ctx.Err(); err != nil {
					return err
				}
				if err := c.Apply(ctx, w); err != nil {
					return err
				}
			}
			return nil
		},
		Foresee: func(h host.Reader) {
			for _, c := range changes {
				c.Foresee(h)
			}
		},
	}
}

// changeAt is a change to one name in a folder.
func changeAt(path string, apply func(h host.Reader, folder *os.Root, name string) error, result func(h host.Reader, old *node) *node) Change {
	return Change{
		Apply: func(_ context.Context, w host.Writer) error {
			return inParent(path, func(folder *os.Root, name string) error { return apply(w.Reader, folder, name) })
		},
		Foresee: func(h host.Reader) { foresee(h, path, func(old *node) *node { return result(h, old) }) },
	}
}

// Put is Write as a Change.
func Put(path string, c Content, a Attributes) Change {
	return Change{
		Apply:   func(ctx context.Context, w host.Writer) error { return Write(ctx, w, path, c, a) },
		Foresee: func(h host.Reader) { ForeseeWrite(h, path, c, a) },
	}
}

// Mkdir makes one folder.
func Mkdir(path string, a Attributes) Change {
	return changeAt(path, func(h host.Reader, folder *os.Root, name string) error {
		return makeFolder(folder, name, a.orUmask(h, 0o777))
	}, func(h host.Reader, _ *node) *node { return newNode(h, fs.ModeDir|0o777, a) }).securing(path, a)
}

// MissingFolders lists, outermost first, those of path and its parents that do not exist.
func MissingFolders(h host.Reader, path string) []string {
	var missing []string
	for path = filepath.Clean(path); !Exists(h, path) && path != filepath.Dir(path); path = filepath.Dir(path) {
		missing = append(missing, path)
	}
	slices.Reverse(missing)
	return missing
}

// MkdirAll makes a folder and its parents. Only those that it makes get the attributes.
func MkdirAll(path string, a Attributes) Change {
	each := func(h host.Reader) Change {
		var changes []Change
		for _, folder := range MissingFolders(h, path) {
			changes = append(changes, Mkdir(folder, a))
		}
		return Sequence(changes...)
	}
	return Change{
		Apply:   func(ctx context.Context, w host.Writer) error { return each(w.Reader).Apply(ctx, w) },
		Foresee: func(h host.Reader) { each(h).Foresee(h) },
	}
}

// Set changes the owner and mode of path itself, never of what a link there leads to.
func Set(path string, a Attributes) Change {
	return changeAt(path, func(_ host.Reader, folder *os.Root, name string) error { return setIn(folder, name, a) },
		amend(func(info Info) Info { return info.with(a) })).securing(path, a)
}

func amend(change func(Info) Info) func(host.Reader, *node) *node {
	return func(_ host.Reader, old *node) *node {
		if old != nil {
			old.info = change(old.info)
		}
		return old
	}
}

// withOpen opens the file or folder called name, and never what a link of that name leads to.
func withOpen(folder *os.Root, name string, do func(*os.File) error) error {
	file, err := folder.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	opened, err := file.Stat()
	if err != nil {
		return err
	}
	if err := stillThere(folder, name, opened); err != nil {
		return err
	}
	return do(file)
}

// SetTimes sets when a file was last read and changed.
func SetTimes(path string, accessed, modified time.Time) Change {
	return changeAt(path, func(_ host.Reader, folder *os.Root, name string) error {
		return folder.Chtimes(name, accessed, modified)
	},
		amend(func(info Info) Info {
			info.Accessed, info.Modified = accessed, modified
			return info
		}))
}

// Remove deletes a file, a link, or a folder with all that is in it. It follows no link,
// and a missing path is no error.
func Remove(path string) Change {
	change := changeAt(path, func(_ host.Reader, folder *os.Root, name string) error { return folder.RemoveAll(name) }, nothing)
	return Change{
		Apply: func(ctx context.Context, w host.Writer) error {
			if err := change.Apply(ctx, w); !IsMissing(err) {
				return err
			}
			return nil
		},
		Foresee: func(h host.Reader) {
			if _, found, _ := Look(h, path); found {
				change.Foresee(h)
			}
		},
	}
}

// RemoveOne deletes a file, a link, or a folder that has nothing in it.
func RemoveOne(path string) Change {
	return changeAt(path, func(_ host.Reader, folder *os.Root, name string) error { return folder.Remove(name) }, nothing)
}

func nothing(host.Reader, *node) *node { return nil }

// Symlink makes path a link to target, in one step if a link or file is there.
func Symlink(path, target string, a Attributes) Change {
	a.Mode = nil
	return changeAt(path, func(_ host.Reader, folder *os.Root, name string) error {
		temporary := temporaryName()
		if err := makeLink(folder, temporary, target); err != nil {
			return err
		}
		return moveIntoPlace(folder, temporary, name, a)
	}, func(h host.Reader, _ *node) *node {
		n := newNode(h, fs.ModeSymlink|0o777, a)
		n.link = target
		return n
	}).securing(path, a)
}

func moveIntoPlace(folder *os.Root, temporary, name string, a Attributes) error {
	err := setIn(folder, temporary, a)
	if err == nil {
		err = renameOver(folder, temporary, name)
	}
	// A rename between two names of one file succeeds and leaves both.
	if removal := folder.Remove(temporary); !IsMissing(removal) {
		return errors.Join(err, removal)
	}
	return err
}

// Hardlink makes path another name for the file target, in one step if a file is there.
func Hardlink(path, target string) Change {
	return Change{
		Apply: func(_ context.Context, _ host.Writer) error {
			return inParents(target, path, func(from *os.Root, fromName string, to *os.Root, name string) error {
				temporary := temporaryName()
				if err := linkBetween(from, fromName, to, temporary); err != nil {
					return err
				}
				return moveIntoPlace(to, temporary, name, Attributes{})
			})
		},
		Foresee: func(h host.Reader) {
			if n, err := find(h, target, false); err == nil {
				foresee(h, path, func(*node) *node { return &n })
			}
		},
	}.securing(path, Attributes{like: target})
}

func inParents(a, b string, do func(aFolder *os.Root, aName string, bFolder *os.Root, bName string) error) error {
	return inParent(a, func(aFolder *os.Root, aName string) error {
		return inParent(b, func(bFolder *os.Root, bName string) error { return do(aFolder, aName, bFolder, bName) })
	})
}

// Rename moves a file, link or folder. Between file systems it copies and then removes.
func Rename(from, to string) Change {
	return Change{
		Apply: func(ctx context.Context, w host.Writer) error {
			if err := inParents(from, to, renameBetween); !isCrossDevice(err) {
				return err
			}
			copying, err := Copying{From: from, To: to}.Change(w.Reader)
			if err != nil {
				return err
			}
			return Sequence(copying, Remove(from)).Apply(ctx, w)
		},
		Foresee: func(h host.Reader) {
			if n, err := find(h, from, false); err == nil {
				destination, _ := forecastOf(h).resolve(to, false) // It may lead through from.
				Remove(from).Foresee(h)
				foresee(h, destination.path, func(*node) *node { return &n })
			}
		},
	}.securing(to, Attributes{like: from})
}
