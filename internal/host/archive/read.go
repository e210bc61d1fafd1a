// Package archive lists and unpacks tar and zip files, and never writes outside the target folder.
package archive

import (
	"archive/tar"
	"bufio"
	"bytes"
	"compress/bzip2"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"
	"github.com/ulikunitz/xz/lzma"

	"github.com/natron-cm/natron/internal/host/files"
	"github.com/natron-cm/natron/internal/text/glob"
)

// Kind is a member's type.
type Kind int

// The kinds of member. Their numbers are stored.
const (
	File Kind = iota
	Folder
	Symlink
	Hardlink
)

// Member is something in an archive.
type Member struct {
	Name        string // Clean, relative and slash-separated, after Strip.
	Kind        Kind
	Dotted      bool         `json:",omitempty"` // It was written with ./ before it.
	Link        string       `json:"-"`          // A symlink's text, or the member that a hard link names.
	Mode        *fs.FileMode `json:"-"`          // Nil if the archive has none.
	UID, GID    *int         `json:"-"`          // Nil if the archive has none.
	User, Group string       `json:"-"`
	Size        int64        `json:"-"`
	Modified    time.Time    `json:"-"`
}

// Selection says which members are used, and under what names.
type Selection struct {
	Strip            int      // How many leading names to drop.
	Include, Exclude []string // Globs, as tar takes them.
}

// Archive is a file to unpack.
type Archive struct {
	Content  files.Content
	IsZip    bool
	Password string
	Selection
}

// FormatOf tells tar, zip or rar from a file's name, or returns "".
func FormatOf(name string) string {
	name = strings.ToLower(name)
	switch suffix := path.Ext(name); {
	case suffix == ".zip" || suffix == ".rar":
		return suffix[1:]
	case path.Ext(strings.TrimSuffix(name, suffix)) == ".tar" || slices.Contains([]string{".tar", ".tgz", ".tbz", ".tbz2", ".txz", ".tlz", ".tzst"}, suffix):
		return "tar"
	}
	return ""
}

// visitor gets a member, and a way to read a file that lasts until it returns.
type visitor func(m Member, open func() (io.Reader, error)) error

// each visits the selected members in order.
func (a Archive) each(ctx context.Context, visit visitor) error {
	r, err := a.Content.Open(ctx)
	if err != nil {
		return err
	}
	defer r.Close()
	selected := func(m Member, open func() (io.Reader, error)) error {
		wanted, err := a.rename(&m)
		if err = errors.Join(err, ctx.Err()); err != nil || !wanted {
			return err
		}
		return visit(m, open)
	}
	if a.IsZip {
		return a.eachInZip(ctx, r, selected)
	}
	return eachInTar(r, selected)
}

// rename makes a member's names safe, and reports whether it is wanted.
func (s Selection) rename(m *Member) (wanted bool, err error) {
	m.Name = filepath.ToSlash(m.Name) // Some Windows tools write backslashes, which elsewhere are part of a name.
	written := path.Clean("/" + m.Name)[1:]
	if len(s.Include) > 0 && !matchesPart(s.Include, written, true) || matchesPart(s.Exclude, written, false) {
		return false, nil
	}
	m.Dotted = s.Strip == 0 && strings.HasPrefix(m.Name, "./")
	if m.Name, err = s.stripped(m.Name); err == nil && m.Kind == Hardlink {
		m.Link, err = s.stripped(m.Link)
	}
	return m.Name != ".", err
}

func (s Selection) stripped(name string) (string, error) {
	parts := strings.FieldsFunc(name, func(c rune) bool { return c == '/' })
	kept := path.Clean(path.Join(parts[min(s.Strip, len(parts)):]...))
	if slices.Contains(parts, "..") || !filepath.IsLocal(kept) {
		return "", fmt.Errorf("the archive's member %q leads outside the target folder", name)
	}
	if err := files.CheckNames(kept); err != nil {
		return "", fmt.Errorf("the archive's member %q: %w", name, err)
	}
	return kept, nil
}

// matchesPart reports whether a pattern matches the name or a folder above it.
// Unless anchored, it may start after any slash.
func matchesPart(patterns []string, name string, anchored bool) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		pattern = path.Clean(pattern)
		return glob.Match(pattern, name) || glob.Match(pattern+"/*", name) ||
			!anchored && (glob.Match("*/"+pattern, name) || glob.Match("*/"+pattern+"/*", name))
	})
}

// decompress tells the compression from the first bytes, whatever the file is called.
func decompress(r io.Reader) (io.Reader, error) {
	buffered := bufio.NewReaderSize(r, 64<<10)
	head, _ := buffered.Peek(262) // A shorter file fails as a tar.
	starts := func(magic string) bool { return bytes.HasPrefix(head, []byte(magic)) }
	switch {
	case bytes.HasSuffix(head, []byte("ustar")):
		return buffered, nil
	case starts("\x1f\x8b"):
		return gzip.NewReader(buffered)
	case starts("BZh"):
		return bzip2.NewReader(buffered), nil
	case starts("\xfd7zXZ\x00"):
		return xz.NewReader(buffered)
	case starts("\x5d\x00\x00"):
		return lzma.NewReader(buffered)
	case starts("\x28\xb5\x2f\xfd"):
		return zstd.NewReader(buffered, zstd.WithDecoderConcurrency(1)) // So it starts no goroutine, and needs no Close.
	}
	return buffered, nil
}

func eachInTar(r io.Reader, visit visitor) error {
	plain, err := decompress(r)
	if err != nil {
		return fmt.Errorf("not a tar archive: %w", err)
	}
	members := tar.NewReader(plain)
	for {
		header, err := members.Next()
		if errors.Is(err, io.EOF) {
			_, err = io.Copy(io.Discard, plain) // The compression's checksum comes last.
			return err
		} else if err != nil {
			return fmt.Errorf("not a tar archive, or a damaged one: %w", err)
		}
		m := Member{
			Name: header.Name, Link: header.Linkname, Mode: new(header.FileInfo().Mode() & files.ModeBits), Size: header.Size,
			UID: &header.Uid, GID: &header.Gid, User: header.Uname, Group: header.Gname, Modified: header.ModTime,
		}
		switch header.Typeflag {
		case tar.TypeXGlobalHeader:
			continue
		case tar.TypeReg, tar.TypeCont, tar.TypeGNUSparse:
		case tar.TypeDir:
			m.Kind = Folder
		case tar.TypeSymlink:
			m.Kind = Symlink
		case tar.TypeLink:
			m.Kind = Hardlink
		default:
			return fmt.Errorf("the archive's member %q is a device or a pipe, which is never unpacked", header.Name)
		}
		if err := visit(m, func() (io.Reader, error) { return members, nil }); err != nil {
			return err
		}
	}
}

// List returns the members, sorted by name, with the folders that they only imply. It refuses
// an archive with a member below one of its own links or files, or a hard link to anything but its own files.
func (a Archive) List(ctx context.Context) ([]Member, error) {
	byName := map[string]Member{}
	add := func(m Member) error {
		if earlier, ok := byName[m.Name]; ok && (earlier.Kind == Folder) != (m.Kind == Folder) {
			return fmt.Errorf("the archive has %q both as a folder and as a file or link", m.Name)
		}
		byName[m.Name] = m
		return nil
	}
	err := a.each(ctx, func(m Member, _ func() (io.Reader, error)) error {
		if original, ok := byName[m.Link]; m.Kind == Hardlink && (!ok || original.Kind == Folder || original.Kind == Symlink) {
			return fmt.Errorf("the archive's hard link %q names %q, which is not one of its files", m.Name, m.Link)
		}
		for folder := path.Dir(m.Name); folder != "." && byName[folder].Kind != Folder; folder = path.Dir(folder) {
			if err := add(Member{Name: folder, Kind: Folder, Dotted: m.Dotted}); err != nil {
				return err
			}
		}
		return add(m)
	})
	return slices.SortedFunc(maps.Values(byName), func(a, b Member) int { return strings.Compare(a.Name, b.Name) }), err
}
