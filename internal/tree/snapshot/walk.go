package snapshot

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"github.com/natron-cm/natron/internal/tree"
)

const (
	// maxFiles stops links between folders from multiplying a tree without end.
	maxFiles = 1_000_000
	// settleTime is the coarsest clock of a file system. A file changed less long ago
	// could change again and keep its stamp, so it is hashed again next time.
	settleTime = 2 * time.Second
	// smallFile is the size up to which a file is hashed before deciding whether to copy it.
	smallFile = 1 << 20
)

// stamp changes whenever a file's contents do.
type stamp struct {
	device, inode           uint64
	size, modified, changed int64
}

// walk makes one Manifest. Below a root or a link it opens everything through os.Root,
// so a folder that is swapped for a link while it looks cannot lead it elsewhere.
type walk struct {
	store  *Store
	guard  guard
	began  time.Time
	known  map[stamp]tree.Sum
	folder string // The configured folder that is being walked.

	manifest Manifest
	names    map[string]bool
	hashes   map[stamp]tree.Sum
	contents map[tree.Sum]int64 // Each counts as one user in the store's blobs.
	previous map[tree.Sum]int64
}

// place is an open folder.
type place struct {
	root      *os.Root
	real      string   // Its path, free of links.
	name      string   // Its name in the tree.
	ancestors []string // The real paths of it and the folders that led here.
}

func newWalk(s *Store, env *environment) *walk {
	size := len(env.hashes)
	w := &walk{
		store: s, guard: newGuard(s.options), began: time.Now(), known: env.hashes, manifest: make(Manifest, 0, size),
		names: make(map[string]bool, size), hashes: make(map[stamp]tree.Sum, size), contents: make(map[tree.Sum]int64, size),
	}
	if env.latest != nil {
		w.previous = env.latest.contents
	}
	return w
}

func (w *walk) run(ctx context.Context, folders []string) error {
	for _, w.folder = range folders {
		real, err := w.guard.resolve(w.folder)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return fmt.Errorf("the file root %s %w", w.folder, err)
		}
		root, err := os.OpenRoot(real)
		if err != nil {
			return err
		}
		children, err := fs.ReadDir(root.FS(), ".")
		if err == nil {
			err = w.visitAll(ctx, place{root, real, ".", []string{real}}, children)
		}
		if err = errors.Join(err, root.Close()); err != nil {
			return err
		}
	}
	return nil
}

func (w *walk) visitAll(ctx context.Context, at place, children []fs.DirEntry) error {
	for _, child := range children {
		if len(w.manifest) >= maxFiles {
			return fmt.Errorf("it has more than %d files, counting those that links lead to", maxFiles)
		}
		name, ignore := path.Join(at.name, child.Name()), w.store.options.Ignore
		if child.Name() == ".git" || ignore != nil && ignore(name, filepath.Join(w.folder, name)) {
			continue
		}
		info, err := child.Info()
		if err != nil {
			w.record(File{Name: name}, err)
		} else if err := w.visit(ctx, at, name, info); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// visit returns only the errors that spoil the whole snapshot.
func (w *walk) visit(ctx context.Context, at place, name string, info fs.FileInfo) error {
	f, parent, real := File{Name: name}, at.root, filepath.Join(at.real, info.Name())
	err := w.guard.check(real)
	if err == nil && info.Mode()&fs.ModeSymlink != 0 {
		if real, err = w.guard.resolve(real); err == nil {
			parent, err = os.OpenRoot(filepath.Dir(real))
		}
		if err == nil {
			defer parent.Close()
			f.Link, err = at.root.Readlink(info.Name())
		}
		if err == nil {
			info, err = parent.Lstat(filepath.Join(".", filepath.Base(real)))
		}
	}
	switch {
	case err != nil:
		w.record(f, err)
	case info.IsDir():
		f.Mode = info.Mode()
		return w.visitFolder(ctx, f, parent, real, at.ancestors)
	case info.Mode().IsRegular() && !w.names[name]:
		f.Mode, f.Size = info.Mode(), info.Size()
		return w.visitFile(f, parent, info)
	}
	return nil
}

func (w *walk) visitFolder(ctx context.Context, f File, parent *os.Root, real string, ancestors []string) error {
	if slices.ContainsFunc(ancestors, func(ancestor string) bool { return within(ancestor, real) }) {
		w.record(f, nil) // A link back up would never end.
		return nil
	}
	var children []fs.DirEntry
	root, err := parent.OpenRoot(filepath.Base(real))
	if err == nil {
		defer root.Close()
		children, err = fs.ReadDir(root.FS(), ".")
	}
	if w.record(f, err); err != nil {
		return nil // It is recorded, and fails only those who use this folder.
	}
	return w.visitAll(ctx, place{root, real, f.Name, append(ancestors, real)}, children)
}

func (w *walk) visitFile(f File, parent *os.Root, info fs.FileInfo) error {
	mark, stamped := stampOf(info)
	sum, known := w.known[mark]
	if !known || !w.reuse(sum, f.Size) {
		file, err := openSame(parent, info)
		if err != nil {
			w.record(f, err)
			return nil
		}
		defer file.Close()
		if sum, f.Size, err = w.copy(file, f.Size); err != nil {
			return fmt.Errorf("%s: %w", f.Name, err)
		}
	}
	if stamped && w.began.Sub(time.Unix(0, mark.changed)) > settleTime && f.Size == mark.size {
		w.hashes[mark] = sum
	}
	f.Sum = sum
	w.record(f, nil)
	return nil
}

// openSame opens the file that info describes, or the one that an editor has just put in its place.
func openSame(parent *os.Root, info fs.FileInfo) (*os.File, error) {
	file, err := parent.OpenFile(info.Name(), openFlags, 0)
	if err != nil {
		return nil, err
	}
	opened, err := file.Stat()
	if err == nil && !os.SameFile(info, opened) {
		info, err = parent.Lstat(info.Name())
	}
	if err == nil && (!os.SameFile(info, opened) || !opened.Mode().IsRegular()) {
		err = errors.New("it was replaced as it was opened")
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// copy stores a file's contents, unless they are small and already stored.
func (w *walk) copy(source io.Reader, expected int64) (tree.Sum, int64, error) {
	if expected <= smallFile {
		data := bytes.NewBuffer(make([]byte, 0, expected+bytes.MinRead))
		size, err := data.ReadFrom(source)
		if sum := tree.Sum(sha256.Sum256(data.Bytes())); err != nil || w.reuse(sum, size) {
			return sum, size, err
		}
		source = data
	}
	sum, size, err := w.store.blobs.add(source)
	if err == nil {
		w.keep(sum, size)
	}
	return sum, size, err
}

// reuse takes contents from this snapshot or the last.
func (w *walk) reuse(sum tree.Sum, size int64) bool {
	if _, ok := w.contents[sum]; ok {
		return true
	}
	if _, ok := w.previous[sum]; !ok {
		return false
	}
	w.store.blobs.use(sum)
	w.contents[sum] = size
	return true
}

// keep takes over the use of contents that were just added.
func (w *walk) keep(sum tree.Sum, size int64) {
	if _, ok := w.contents[sum]; ok {
		w.store.blobs.release(map[tree.Sum]int64{sum: size})
	}
	w.contents[sum] = size
}

// record lists a file, unless it has gone or an earlier root has its name.
func (w *walk) record(f File, problem error) {
	if w.names[f.Name] || errors.Is(problem, fs.ErrNotExist) {
		return
	}
	var failure *fs.PathError
	switch {
	case errors.Is(problem, errPrivate):
		f = File{Name: f.Name, Problem: problem.Error(), Private: true}
	case errors.As(problem, &failure):
		f.Problem = "cannot be read on the master (" + failure.Err.Error() + ")"
	case problem != nil:
		f.Problem = "cannot be read on the master (" + problem.Error() + ")"
	}
	w.names[f.Name], w.manifest = true, append(w.manifest, f)
}
