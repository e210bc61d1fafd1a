package archive

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/files"
)

// Files up to smallFile are read ahead, so that writers can wait for the disk side by side.
const smallFile = 1 << 20

// Unpacking puts an archive's members in a folder that exists. Folders that are already there keep their owner and mode.
type Unpacking struct {
	Archive
	Target     string
	Members    []Member           // As List gave them.
	Attributes []files.Attributes // For each of Members.
}

// Change returns the change that unpacks.
func (u Unpacking) Change() files.Change {
	return files.Change{Apply: u.apply, Foresee: u.foresee}
}

func (u Unpacking) path(m Member) string { return filepath.Join(u.Target, m.Name) }

// Inside returns where path leads, or fails if a link takes it out of the target folder.
func Inside(h host.Reader, target, path string) (string, error) {
	top, err := files.Resolve(h, target)
	if err != nil {
		return "", err
	}
	resolved, err := files.Resolve(h, path)
	if err == nil && !files.Within(top, resolved) {
		return "", fmt.Errorf("a link makes %s lead outside %s", path, target)
	}
	return resolved, err
}

// apply makes folders, then files, then links. So nothing is written through a link that the archive brings.
func (u Unpacking) apply(ctx context.Context, w host.Writer) error {
	finish, err := u.makeFolders(ctx, w)
	if err == nil {
		err = u.writeFiles(ctx, w)
	}
	for _, kind := range []Kind{Hardlink, Symlink} {
		for i, m := range u.Members {
			if err != nil || m.Kind != kind {
				continue
			}
			if _, err = Inside(w.Reader, u.Target, filepath.Dir(u.path(m))); err == nil {
				err = u.link(i).Apply(ctx, w)
			}
		}
	}
	if err != nil {
		return err
	}
	return finish.Apply(ctx, w)
}

func (u Unpacking) link(i int) files.Change {
	m := u.Members[i]
	if m.Kind == Hardlink {
		return files.Hardlink(u.path(m), filepath.Join(u.Target, m.Link))
	}
	return files.Symlink(u.path(m), m.Link, u.Attributes[i])
}

// makeFolders leaves them writable, and returns the change that gives them their final modes and times.
func (u Unpacking) makeFolders(ctx context.Context, w host.Writer) (files.Change, error) {
	var finish []files.Change
	for i, m := range u.Members {
		if m.Kind != Folder {
			continue
		}
		folder, a := u.path(m), u.Attributes[i]
		if _, err := Inside(w.Reader, u.Target, folder); err != nil {
			return files.Change{}, err
		}
		if files.IsDir(w.Reader, folder) {
			continue
		}
		if a.Mode != nil && *a.Mode&0o700 != 0o700 {
			finish = append(finish, files.Set(folder, a))
			a.Mode = new(*a.Mode | 0o700)
		}
		if !m.Modified.IsZero() {
			finish = append(finish, files.SetTimes(folder, m.Modified, m.Modified))
		}
		if err := files.Mkdir(folder, a).Apply(ctx, w); err != nil {
			return files.Change{}, err
		}
	}
	slices.Reverse(finish)
	return files.Sequence(finish...), nil
}

func (u Unpacking) indexes() map[string]int {
	indexes := make(map[string]int, len(u.Members))
	for i, m := range u.Members {
		indexes[m.Name] = i
	}
	return indexes
}

func (u Unpacking) writeFiles(ctx context.Context, w host.Writer) error {
	indexes, seen := u.indexes(), map[string]bool{}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(files.Workers)
	var pending sync.WaitGroup
	err := u.each(ctx, func(m Member, open func() (io.Reader, error)) error {
		i, listed := indexes[m.Name]
		if !listed {
			return errors.New("the archive changed while it was being unpacked")
		}
		if m.Kind != File || u.Members[i].Kind != File {
			return nil
		}
		if seen[m.Name] { // The last of a name wins.
			pending.Wait()
		}
		seen[m.Name] = true
		r, err := open()
		if err != nil {
			return err
		}
		write := func(content files.Content) error {
			return files.Sequence(files.Put(u.path(m), content, u.Attributes[i]), files.SetTimes(u.path(m), m.Modified, m.Modified)).Apply(ctx, w)
		}
		if m.Size > smallFile || m.Size < 0 {
			return write(files.Stream(m.Size, nil, func(context.Context) (io.ReadCloser, error) { return io.NopCloser(r), nil }))
		}
		data, err := io.ReadAll(io.LimitReader(r, smallFile+1))
		if err == nil && int64(len(data)) != m.Size {
			err = io.ErrUnexpectedEOF
		}
		if err != nil {
			return fmt.Errorf("reading %s from the archive: %w", m.Name, err)
		}
		pending.Add(1)
		group.Go(func() error {
			defer pending.Done()
			return write(files.Bytes(data))
		})
		return nil
	})
	if failure := group.Wait(); failure != nil {
		return failure
	}
	return err
}

func (u Unpacking) foresee(h host.Reader) {
	for i, m := range u.Members {
		switch m.Kind {
		case Folder:
			files.MkdirAll(u.path(m), u.Attributes[i]).Foresee(h)
		case File:
			files.ForeseeWrite(h, u.path(m), u.contentOf(m), u.Attributes[i])
		case Symlink, Hardlink:
			defer u.link(i).Foresee(h)
		}
	}
}

// contentOf is for a later state of a dry run that reads a member.
func (a Archive) contentOf(wanted Member) files.Content {
	return files.Stream(wanted.Size, nil, func(ctx context.Context) (io.ReadCloser, error) {
		var data []byte
		err := a.each(ctx, func(m Member, open func() (io.Reader, error)) error {
			if m.Name != wanted.Name || m.Size != wanted.Size {
				return nil
			}
			r, err := open()
			if err == nil {
				data, err = io.ReadAll(r)
			}
			if err == nil {
				return fs.SkipAll
			}
			return err
		})
		if !errors.Is(err, fs.SkipAll) {
			return nil, errors.Join(err, fs.ErrNotExist)
		}
		return files.Bytes(data).Open(ctx)
	})
}
