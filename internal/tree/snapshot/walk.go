package snapshot

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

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

// walk makes one Manifest, looking at several folders at once. Below a root or a link it opens everything
// through os.Root, so a folder that is swapped for a link while it looks cannot lead it elsewhere.
type walk struct {
	store    *Store
	guard    guard
	began    time.Time
	known    map[stamp]tree.Sum // Each of these contents is in previous.
	previous map[tree.Sum]int64 // The contents of the last snapshot, which is held meanwhile.
	packer   *packer

	// These are for the configured folder that is being walked.
	folder  string
	helpers *errgroup.Group

	manifest Manifest // Of the folders that are done.
	tops     []found
	count    atomic.Int64
	hashed   atomic.Bool // Some file was read, as its stamp was not known.
}

// found is a file or folder. One with no name is left out.
type found struct {
	File
	settled stamp // Set if the hash can be trusted for as long as the file has it.
	below   []found
}

// place is an open folder.
type place struct {
	root      *os.Root
	real      string   // Its path, free of links.
	ancestors []string // The real paths of it and the folders that led here.
}

func newWalk(s *Store, env *environment) *walk {
	w := &walk{store: s, guard: newGuard(s.options), began: time.Now(), known: env.hashes, packer: &packer{blobs: s.blobs}}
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
		var top found
		helpers, ctx := errgroup.WithContext(ctx)
		w.helpers = helpers
		helpers.SetLimit(runtime.GOMAXPROCS(0) + 1)
		helpers.Go(func() error { return w.visitAll(ctx, &top, place{root, real, []string{real}}) })
		if err := helpers.Wait(); err != nil {
			return err
		}
		w.tops, w.manifest = append(w.tops, top), slices.Grow(w.manifest, int(w.count.Load())-len(w.manifest))
		top.each(func(f *found) { w.manifest = append(w.manifest, f.File) })
		slices.SortFunc(w.manifest, func(a, b File) int { return strings.Compare(a.Name, b.Name) })
	}
	return nil
}

// each visits all that is listed below a folder.
func (f *found) each(visit func(*found)) {
	for i := range f.below {
		if f.below[i].Name != "" {
			visit(&f.below[i])
		}
		f.below[i].each(visit)
	}
}

func (w *walk) settledHashes() map[stamp]tree.Sum {
	hashes := make(map[stamp]tree.Sum, len(w.manifest))
	for _, top := range w.tops {
		top.each(func(f *found) {
			if f.settled != (stamp{}) {
				hashes[f.settled] = f.Sum
			}
		})
	}
	return hashes
}

// visitAll fills a folder in, and closes it. Like visit, it returns only the errors that spoil the whole snapshot.
func (w *walk) visitAll(ctx context.Context, folder *found, at place) error {
	defer at.root.Close()
	prefix := ""
	children, err := fs.ReadDir(at.root.FS(), ".")
	if folder.Name != "" {
		if prefix = folder.Name + "/"; !w.record(folder, err) {
			return nil // It fails only those who use this folder.
		}
	} else if err != nil {
		return err
	}
	if w.count.Add(int64(len(children))) > maxFiles {
		return fmt.Errorf("it has more than %d files, counting those that links lead to", maxFiles)
	}
	folder.below = make([]found, len(children))
	near, ignore := w.guard.below(at.real), w.store.options.Ignore
	for i, child := range children {
		name, f := prefix+child.Name(), &folder.below[i]
		if child.Name() == ".git" || ignore != nil && ignore(name, filepath.Join(w.folder, name)) {
			continue
		}
		info, err := child.Info()
		if f.Name = name; err == nil && near != nil {
			err = near.check(filepath.Join(at.real, child.Name()))
		}
		if err != nil {
			w.record(f, err)
		} else if err := cmp.Or(ctx.Err(), w.visit(ctx, f, at, info)); err != nil {
			return err
		}
	}
	return nil
}

func (w *walk) visit(ctx context.Context, f *found, at place, info fs.FileInfo) error {
	parent, folder, name := at.root, at.real, info.Name()
	if info.Mode()&fs.ModeSymlink != 0 {
		real, err := w.guard.resolve(filepath.Join(folder, name))
		if err == nil {
			f.Link, err = at.root.Readlink(name)
		}
		if folder, name = filepath.Dir(real), filepath.Join(".", filepath.Base(real)); err == nil {
			parent, err = os.OpenRoot(folder)
		}
		if err == nil {
			defer parent.Close()
			info, err = parent.Lstat(name)
		}
		if err != nil {
			w.record(f, err)
			return nil
		}
	}
	switch {
	case info.IsDir():
		f.Mode = info.Mode()
		return w.visitFolder(ctx, f, parent, filepath.Join(folder, name), at.ancestors)
	case info.Mode().IsRegular() && !w.isOverlaid(f.Name):
		f.Mode, f.Size = info.Mode(), info.Size()
		return w.visitFile(f, parent, info)
	}
	f.Name = ""
	return nil
}

func (w *walk) visitFolder(ctx context.Context, f *found, parent *os.Root, real string, ancestors []string) error {
	if slices.ContainsFunc(ancestors, func(ancestor string) bool { return within(ancestor, real) }) {
		w.record(f, nil) // A link back up would never end.
		return nil
	}
	root, err := parent.OpenRoot(filepath.Base(real))
	if err != nil {
		w.record(f, err)
		return nil
	}
	visit := func() error { return w.visitAll(ctx, f, place{root, real, append(slices.Clip(ancestors), real)}) }
	if w.helpers.TryGo(visit) {
		return nil
	}
	return visit()
}

func (w *walk) visitFile(f *found, parent *os.Root, info fs.FileInfo) error {
	mark, stamped := stampOf(info)
	sum, known := w.known[mark]
	if !known {
		w.hashed.Store(true)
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
	if stamped && mark.settledAt(w.began) && f.Size == mark.size {
		f.settled = mark
	}
	f.Sum = sum
	return nil
}

// settledAt reports whether a file that had the stamp at or after a time cannot change and keep it.
func (s stamp) settledAt(when time.Time) bool { return when.Sub(time.Unix(0, s.changed)) > settleTime }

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

// copy stores a file's contents, unless they are small and in the last snapshot.
func (w *walk) copy(source io.Reader, expected int64) (tree.Sum, int64, error) {
	if expected <= smallFile {
		data := bytes.NewBuffer(make([]byte, 0, expected+bytes.MinRead))
		size, err := data.ReadFrom(source)
		sum := tree.Sum(sha256.Sum256(data.Bytes()))
		if _, stored := w.previous[sum]; stored || err != nil {
			return sum, size, err
		}
		source = data
	}
	return w.packer.add(source, expected)
}

// isOverlaid reports whether an earlier root has the name.
func (w *walk) isOverlaid(name string) bool {
	_, taken := w.manifest.Search(name)
	return taken
}

// record notes the problem with a file, and reports whether there is none. One that has gone or is overlaid is left out.
func (w *walk) record(f *found, problem error) bool {
	var failure *fs.PathError
	switch {
	case w.isOverlaid(f.Name) || errors.Is(problem, fs.ErrNotExist):
		f.Name = ""
	case errors.Is(problem, errPrivate):
		f.File = File{Name: f.Name, Problem: problem.Error(), Private: true}
	case errors.As(problem, &failure):
		f.Problem = "cannot be read on the master (" + failure.Err.Error() + ")"
	case problem != nil:
		f.Problem = "cannot be read on the master (" + problem.Error() + ")"
	}
	return problem == nil
}
