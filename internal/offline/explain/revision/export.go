package revision

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// A few small objects can name each other so as to make a tree of any size.
const (
	maxFiles = 200_000
	maxBytes = 2 << 30
)

// Git's modes for what is not a plain file.
const (
	executableMode = "100755"
	linkMode       = "120000"
	submoduleMode  = "160000"
)

type entry struct{ mode, id, name string }

type exporter struct {
	into         *os.Root
	files, bytes int64
	links        map[string]string
}

// Export writes a commit's files at or under the given paths into an empty folder,
// with those of the submodules that are checked out.
func (r Repository) Export(ctx context.Context, commit string, paths []string, folder string) error {
	into, err := os.OpenRoot(folder)
	if err != nil {
		return err
	}
	defer into.Close()
	x := exporter{into: into, links: map[string]string{}}
	if err := x.export(ctx, r, commit, paths, "."); err != nil {
		return err
	}
	// Links come last, so that no file is written through one.
	for name, target := range x.links {
		if err := into.Symlink(target, name); err != nil {
			return err
		}
	}
	return nil
}

func (x *exporter) export(ctx context.Context, r Repository, commit string, paths []string, under string) error {
	entries, err := x.list(ctx, r, commit, paths)
	if err != nil {
		return err
	}
	var ids strings.Builder
	for _, e := range entries {
		if e.mode != submoduleMode {
			ids.WriteString(e.id + "\n")
		} else if err := x.exportSubmodule(ctx, r, e, under); err != nil {
			return err
		}
	}
	entries = slices.DeleteFunc(entries, func(e entry) bool { return e.mode == submoduleMode })
	return r.stream(ctx, ids.String(), func(objects *bufio.Reader) error {
		for _, e := range entries {
			if err := x.write(objects, e.mode, path.Join(under, e.name)); err != nil {
				return fmt.Errorf("%s: %w", e.name, err)
			}
		}
		return nil
	}, "cat-file", "--batch", "--buffer")
}

// exportSubmodule leaves one that is not checked out as an empty folder, which is what the work tree has.
func (x *exporter) exportSubmodule(ctx context.Context, r Repository, e entry, under string) error {
	folder := filepath.Join(r.Top, filepath.FromSlash(e.name))
	if err := x.into.MkdirAll(path.Join(under, e.name), 0o700); err != nil {
		return err
	}
	// The top differs if the folder is no repository, or is reached through a link.
	if inner, err := Find(ctx, folder); err == nil && inner.Top == folder {
		if err := x.export(ctx, inner, e.id, nil, path.Join(under, e.name)); err != nil {
			return fmt.Errorf("submodule %s: %w", e.name, err)
		}
	}
	return nil
}

func (x *exporter) list(ctx context.Context, r Repository, commit string, paths []string) (entries []entry, err error) {
	words := []string{"ls-tree", "-r", "-z", "--long", "--full-tree", commit, "--"}
	for _, name := range paths {
		words = append(words, filepath.ToSlash(name))
	}
	err = r.stream(ctx, "", func(listing *bufio.Reader) error {
		for {
			line, err := listing.ReadString(0)
			if errors.Is(err, io.EOF) {
				return nil
			} else if err != nil {
				return err
			}
			e, size, err := parseEntry(strings.TrimSuffix(line, "\x00"))
			if err != nil {
				return err
			}
			if x.files, x.bytes = x.files+1, x.bytes+size; x.files > maxFiles || x.bytes > maxBytes {
				return fmt.Errorf("the revision has more than %d files or %d GiB", maxFiles, maxBytes>>30)
			}
			entries = append(entries, e)
		}
	}, words...)
	return entries, err
}

func parseEntry(line string) (e entry, size int64, err error) {
	facts, name, _ := strings.Cut(line, "\t")
	if e.name = name; !fs.ValidPath(name) {
		return e, 0, fmt.Errorf("the revision has a file with the name %q", name)
	}
	var kind string
	if _, err := fmt.Sscan(facts, &e.mode, &kind, &e.id, &size); err != nil && e.mode != submoduleMode {
		return e, 0, fmt.Errorf("this clone does not have the content of %s", name)
	}
	return e, size, nil
}

// write takes one object from the output of cat-file.
func (x *exporter) write(objects *bufio.Reader, mode, name string) error {
	var id, kind string
	var size int64
	if _, err := fmt.Fscanln(objects, &id, &kind, &size); err != nil {
		return fmt.Errorf("git gave no content: %w", err)
	}
	err := x.into.MkdirAll(path.Dir(name), 0o700)
	if err != nil {
		return err
	}
	if mode == linkMode {
		const longestLink = 4096
		var target strings.Builder
		if size > longestLink {
			return errors.New("the link's target is too long")
		}
		_, err = io.CopyN(&target, objects, size)
		x.links[name] = target.String()
	} else {
		err = x.writeFile(objects, size, mode, name)
	}
	if err == nil {
		_, err = objects.Discard(len("\n"))
	}
	return err
}

func (x *exporter) writeFile(content io.Reader, size int64, mode, name string) error {
	perm := fs.FileMode(0o666) // Less the umask, as in a checkout.
	if mode == executableMode {
		perm = 0o777
	}
	file, err := x.into.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	if err != nil {
		return err
	}
	_, err = io.CopyN(file, content, size)
	return errors.Join(err, file.Close())
}
