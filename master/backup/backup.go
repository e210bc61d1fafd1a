// Package backup writes a master's CA, keys and history to one archive, and puts them back.
package backup

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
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

	"github.com/natron-cm/natron/internal/config"
	"github.com/natron-cm/natron/master/ca"
	"github.com/natron-cm/natron/master/cluster"
	"github.com/natron-cm/natron/master/fileserver"
	"github.com/natron-cm/natron/master/records"
)

// The first member of an archive names its format.
const (
	formatMember = "natron-backup"
	format       = "1\n"
)

// part is a folder of the master's, and its name in the archive.
type part struct {
	name, folder string
	skipped      []string // What the master makes again by itself, and what ties it to a cluster.
}

func parts(cfg *config.Master) []part {
	return []part{
		{"pki", cfg.PKIDir, []string{"lock", cluster.KeyFile, cluster.FounderFile, cluster.StoreFolder, cluster.ServerFile}},
		{"cache", cfg.CacheDir, []string{"snapshots", "gitfs", "git_pillar", fileserver.ComparedFolder}},
	}
}

// Write makes an archive. The master may be running: its stores only append or replace
// whole files, so they open from the copy as they would after a crash.
// The archive of a cluster is that of a single master with the same keys and history.
func Write(ctx context.Context, cfg *config.Master, out io.Writer) error {
	if _, err := os.Stat(filepath.Join(cfg.PKIDir, ca.CertificateFile)); err != nil {
		return fmt.Errorf("no master has run with this configuration: %w", err)
	}
	all := parts(cfg)
	if cluster.Joined(cfg) {
		scratch, err := os.MkdirTemp(cfg.CacheDir, ".backup-")
		if err != nil {
			return err
		}
		defer os.RemoveAll(scratch)
		exported := records.Folders{PKIDir: filepath.Join(scratch, "pki"), CacheDir: filepath.Join(scratch, "cache")}
		if err := cluster.Export(ctx, cfg, exported); err != nil {
			return err
		}
		all = withExport(all, filepath.Base(scratch), exported)
	}
	zipped := gzip.NewWriter(out)
	archive := tar.NewWriter(zipped)
	err := add(archive, formatMember, int64(len(format)), strings.NewReader(format))
	for _, p := range all {
		if err == nil {
			err = p.write(archive)
		}
	}
	return errors.Join(err, archive.Close(), zipped.Close())
}

// withExport puts a cluster's data in the place of any that this master has of its own.
func withExport(own []part, scratch string, exported records.Folders) []part {
	for i := range own {
		own[i].skipped = append(own[i].skipped, scratch, cluster.SingleStore)
		for _, name := range records.Lasting() {
			if inner, ok := strings.CutPrefix(name, own[i].name+"/"); ok {
				own[i].skipped = append(own[i].skipped, inner)
			}
		}
	}
	return append(own, part{name: "pki", folder: exported.PKIDir}, part{name: "cache", folder: exported.CacheDir})
}

func (p part) write(archive *tar.Writer) error {
	return fs.WalkDir(os.DirFS(p.folder), ".", func(name string, entry fs.DirEntry, err error) error {
		switch skipped := slices.Contains(p.skipped, name); {
		case err != nil:
		case skipped && entry.IsDir():
			return fs.SkipDir
		// JetStream's index may be older or newer than its blocks, and is rebuilt from them.
		case !skipped && entry.Type().IsRegular() && entry.Name() != "index.db":
			err = p.writeFile(archive, name)
		}
		if errors.Is(err, fs.ErrNotExist) {
			return nil // It has just expired.
		}
		return err
	})
}

func (p part) writeFile(archive *tar.Writer, name string) error {
	file, err := os.Open(filepath.Join(p.folder, name))
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	return add(archive, path.Join(p.name, name), info.Size(), file)
}

func add(archive *tar.Writer, name string, size int64, content io.Reader) error {
	if err := archive.WriteHeader(&tar.Header{Name: name, Size: size, Mode: 0o600}); err != nil {
		return err
	}
	if _, err := io.CopyN(archive, content, size); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

// Restore unpacks an archive for a master that has no data yet. It reads all of the archive before it puts anything in place.
func Restore(cfg *config.Master, in io.Reader) error {
	staged := map[string]*os.Root{}
	for _, p := range parts(cfg) {
		if entries, _ := os.ReadDir(p.folder); len(entries) > 0 {
			return fmt.Errorf("%s is not empty; stop the master and move that folder aside first", p.folder)
		}
		root, err := stage(p.folder)
		if err != nil {
			return err
		}
		defer os.RemoveAll(root.Name())
		defer root.Close()
		staged[p.name] = root
	}
	if err := unpack(in, staged); err != nil {
		return fmt.Errorf("the backup cannot be read, and nothing was restored: %w", err)
	}
	for _, p := range parts(cfg) {
		if err := moveUp(staged[p.name], p.folder); err != nil {
			return err
		}
	}
	return nil
}

// stage makes a folder inside the final one, which may be a mount point.
func stage(folder string) (*os.Root, error) {
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return nil, err
	}
	staging, err := os.MkdirTemp(folder, ".restoring-")
	if err != nil {
		return nil, err
	}
	return os.OpenRoot(staging)
}

func moveUp(staged *os.Root, folder string) error {
	entries, err := os.ReadDir(staged.Name())
	for _, entry := range entries {
		err = errors.Join(err, os.Rename(filepath.Join(staged.Name(), entry.Name()), filepath.Join(folder, entry.Name())))
	}
	return err
}

func unpack(in io.Reader, staged map[string]*os.Root) error {
	zipped, err := gzip.NewReader(in)
	if err != nil {
		return err
	}
	archive := tar.NewReader(zipped)
	if header, err := archive.Next(); err != nil || header.Name != formatMember {
		return errors.New("it is not a backup of Natron's")
	}
	if version, _ := io.ReadAll(io.LimitReader(archive, 16)); string(version) != format {
		return fmt.Errorf("it has format %q, from a newer release", bytes.TrimSpace(version))
	}
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			_, err = io.Copy(io.Discard, zipped) // The checksum comes last.
			return err
		} else if err != nil {
			return err
		}
		name, inner, _ := strings.Cut(header.Name, "/")
		if staged[name] == nil || header.Typeflag != tar.TypeReg {
			return fmt.Errorf("it holds %q", header.Name)
		}
		if err := extract(staged[name], inner, archive); err != nil {
			return err
		}
	}
}

func extract(root *os.Root, name string, content io.Reader) error {
	if err := root.MkdirAll(path.Dir(name), 0o700); err != nil {
		return err
	}
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Sync(), file.Close())
}
