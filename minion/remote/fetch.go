package remote

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"io"
	"path"
	"slices"

	"github.com/natron-cm/natron/internal/tree"
	"github.com/natron-cm/natron/internal/tree/snapshot"
	"github.com/natron-cm/natron/transport"
	"github.com/natron-cm/natron/transport/wire"
)

const (
	// streamAbove is the size above which Open passes a file through, and keeps no copy.
	// The file that it is written to is all the cache it needs: the next run compares hashes.
	streamAbove = 4 << 20
	// lookAhead is how many of a missing file's neighbours are considered for the same request.
	lookAhead = 256
)

var errCorrupt = errors.New("what arrived does not have the hash that the master gave")

// remoteTree implements tree.Tree. Only Read and Open ever reach the master.
type remoteTree struct {
	trees    *Trees
	manifest snapshot.Manifest
}

func (r *remoteTree) Path(string) string { return "" }

func (r *remoteTree) Stat(_ context.Context, name string) (tree.Entry, error) {
	f, err := r.manifest.Find(name)
	return f.Entry(), err
}

func (r *remoteTree) List(_ context.Context, dir string) ([]tree.Entry, error) {
	return r.manifest.List(dir)
}

func (r *remoteTree) file(name string) (snapshot.File, error) {
	f, err := r.manifest.Find(name)
	if err == nil && f.Mode.IsDir() {
		err = fmt.Errorf("salt://%s is a folder", f.Name)
	}
	return f, err
}

func (r *remoteTree) Sum(_ context.Context, name string) (tree.Sum, error) {
	f, err := r.file(name)
	return f.Sum, err
}

func (r *remoteTree) Read(ctx context.Context, name string) ([]byte, error) {
	f, err := r.file(name)
	if err != nil {
		return nil, err
	}
	data, err := r.trees.contents(ctx, f, r.manifest)
	if err != nil {
		return nil, fmt.Errorf("cannot fetch salt://%s: %w", f.Name, err)
	}
	return data, nil
}

func (r *remoteTree) Open(ctx context.Context, name string) (io.ReadCloser, error) {
	if f, err := r.file(name); err == nil && f.Size > streamAbove {
		return r.trees.stream(ctx, f), nil
	}
	data, err := r.Read(ctx, name)
	if err != nil {
		return nil, err
	}
	return io.NopCloser(bytes.NewReader(data)), nil
}

// contents returns a whole file of the manifest, from the cache if it can.
func (t *Trees) contents(ctx context.Context, f snapshot.File, manifest snapshot.Manifest) ([]byte, error) {
	if data, ok := t.cache.get(f.Sum); ok || f.Size == 0 {
		return data, nil
	}
	if f.Size > wire.MaxFetch {
		stream, data := t.stream(ctx, f), bytes.NewBuffer(make([]byte, 0, f.Size))
		defer stream.Close()
		if _, err := io.Copy(data, stream); err != nil {
			return nil, err
		}
		t.cache.put(f.Sum, data.Bytes())
		return data.Bytes(), nil
	}
	sums := t.batch(f, manifest)
	files, err := held(ctx, t.master, func() ([][]byte, error) { return t.master.Files(ctx, sums) })
	if err != nil {
		return nil, err
	}
	if len(files) != len(sums) || sha256.Sum256(files[0]) != f.Sum {
		return nil, errCorrupt
	}
	for i := 1; i < len(files); i++ {
		if sha256.Sum256(files[i]) == sums[i] {
			t.cache.remember(sums[i], cached{data: files[i]})
		}
	}
	t.cache.put(f.Sum, files[0])
	return files[0], nil
}

// batch lists a file, and those in and below its folder that fit in the same request.
// A formula's files lie together, so a first run takes about one round trip for each formula.
func (t *Trees) batch(f snapshot.File, manifest snapshot.Manifest) []tree.Sum {
	sums, budget := []tree.Sum{f.Sum}, wire.MaxFetch-f.Size
	folder := manifest.Below(path.Dir(f.Name))
	start, _ := folder.Search(f.Name)
	for i := range min(len(folder), lookAhead) {
		next := folder[(start+i)%len(folder)]
		if next.Fetchable() && next.Size > 0 && next.Size <= budget && !slices.Contains(sums, next.Sum) && !t.cache.has(next.Sum) {
			sums, budget = append(sums, next.Sum), budget-next.Size
		}
	}
	return sums
}

func (t *Trees) stream(ctx context.Context, f snapshot.File) io.ReadCloser {
	chunks := transport.Pull(ctx, f.Size, func(ctx context.Context, offset int64, length int) ([]byte, error) {
		return held(ctx, t.master, func() ([]byte, error) {
			return t.master.Chunk(ctx, wire.ChunkRequest{Sum: f.Sum, Offset: offset, Length: length})
		})
	})
	return &checked{chunks, sha256.New(), f.Sum}
}

// checked gives an error in place of the end of a stream whose hash is wrong.
type checked struct {
	chunks *transport.Stream
	hash   hash.Hash
	want   tree.Sum
}

func (c *checked) Read(p []byte) (int, error) {
	n, err := c.chunks.Read(p)
	c.hash.Write(p[:n])
	if errors.Is(err, io.EOF) && tree.Sum(c.hash.Sum(nil)) != c.want {
		err = errCorrupt
	}
	return n, err
}

func (c *checked) WriteTo(w io.Writer) (int64, error) {
	n, err := c.chunks.WriteTo(io.MultiWriter(c.hash, w))
	if err == nil && tree.Sum(c.hash.Sum(nil)) != c.want {
		err = errCorrupt
	}
	return n, err
}

// CheckedSum lets a reader that would check the same hash skip doing so.
func (c *checked) CheckedSum() [sha256.Size]byte { return c.want }

func (c *checked) Close() error { return c.chunks.Close() }
