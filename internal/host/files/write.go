package files

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/natron-cm/natron/internal/host"
)

// Write puts a file at path in one step: a reader, or a crash, sees the old file or the new one.
// The new one has its final owner and mode before its first byte. It keeps the old one's owner
// and mode unless others are given, and its ACL and extended attributes. A link at path is
// replaced; call Resolve first to write through it.
func Write(ctx context.Context, w host.Writer, path string, c Content, a Attributes) error {
	return inParent(path, func(folder *os.Root, name string) error { return replace(ctx, w.Reader, folder, name, c, a) })
}

// WriteAtomic is Write for Natron's own stores. The file is on disk for good when it returns.
func WriteAtomic(path string, data []byte, perm fs.FileMode) error {
	return Store(context.Background(), path, Bytes(data), perm)
}

// Store is WriteAtomic for content of any size.
func Store(ctx context.Context, path string, c Content, perm fs.FileMode) error {
	folder, err := os.OpenRoot(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer folder.Close()
	if err := replace(ctx, host.Reader{}, folder, filepath.Base(path), c, Attributes{Mode: &perm}); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return syncFolder(folder)
}

// SyncFolder waits until the names in a folder are on disk.
func SyncFolder(path string) error {
	folder, err := os.OpenRoot(path)
	if err != nil {
		return err
	}
	return errors.Join(syncFolder(folder), folder.Close())
}

// temporaryName is hidden, and has no suffix that a conf.d folder would pick up.
func temporaryName() string { return ".natron-" + rand.Text()[:12] + "~" }

func replace(ctx context.Context, h host.Reader, folder *os.Root, name string, c Content, a Attributes) error {
	old, err := folder.Lstat(name)
	switch {
	case IsMissing(err) || err == nil && infoOf(old).IsLink():
		old, a = nil, a.orUmask(h, 0o666)
	case err != nil:
		return err
	case !infoOf(old).IsRegular():
		return fmt.Errorf("a %s is in the way", infoOf(old).Kind())
	case isKernels(folder.Name()):
		return tellKernel(ctx, folder, name, c)
	default:
		a = a.Or(infoOf(old).Attributes())
	}
	temporary := temporaryName()
	file, err := createTemporary(folder, temporary, name, old, a)
	if file == nil {
		return err
	}
	if err == nil {
		err = fill(ctx, file, c, a)
	}
	if err = errors.Join(err, file.Close()); err == nil {
		if err = renameOver(folder, temporary, name); err == nil {
			return nil
		}
	}
	if old != nil && errors.Is(err, syscall.EBUSY) {
		err = overwriteMounted(ctx, folder, temporary, name, a)
	}
	return errors.Join(err, folder.Remove(temporary))
}

func fill(ctx context.Context, file *os.File, c Content, a Attributes) error {
	if err := setAttributes(file, a); err != nil {
		return err
	}
	if err := c.CopyTo(ctx, flushing(file)); err != nil {
		return err
	}
	if a.Mode != nil && *a.Mode&(fs.ModeSetuid|fs.ModeSetgid) != 0 { // Writing can clear these.
		if err := file.Chmod(*a.Mode); err != nil {
			return err
		}
	}
	return file.Sync()
}

// overwriteMounted writes in place a file that is a mount point, as /etc/hosts is in a container:
// nothing can be renamed over it.
func overwriteMounted(ctx context.Context, folder *os.Root, from, name string, a Attributes) error {
	file, err := folder.OpenFile(name, os.O_WRONLY|os.O_TRUNC, 0)
	if err != nil {
		return err
	}
	staged := Stream(0, nil, func(context.Context) (io.ReadCloser, error) { return folder.Open(from) })
	return errors.Join(fill(ctx, file, staged, a), file.Close())
}

func isKernels(path string) bool { return Within("/proc", path) || Within("/sys", path) }

// tellKernel writes a setting of the kernel's, which is no real file and cannot be replaced.
func tellKernel(ctx context.Context, folder *os.Root, name string, c Content) error {
	file, err := folder.OpenFile(name, os.O_WRONLY|os.O_TRUNC, 0)
	if err != nil {
		return err
	}
	return errors.Join(c.CopyTo(ctx, file), file.Close())
}

func setAttributes(file *os.File, a Attributes) error {
	if a.IsZero() {
		return nil
	}
	stat, err := file.Stat()
	if err != nil {
		return err
	}
	if owner := a.Differing(infoOf(stat)); owner.UID != nil || owner.GID != nil {
		if err := file.Chown(orKeep(owner.UID), orKeep(owner.GID)); err != nil {
			return err
		}
	}
	if a.Mode == nil {
		return nil
	}
	return file.Chmod(*a.Mode) // After chown, which clears setuid and setgid.
}

func orKeep(id *int) int {
	if id == nil {
		return -1
	}
	return *id
}
