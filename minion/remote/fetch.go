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

// remoteTree implements tree.Tree.
type remoteTree struct {
	trees *Trees
	names snapshot.Reader
}

func (r *remoteTree) Path(string) string { return "" }

func (r *remoteTree) Stat(ctx context.Context, name string) (tree.Entry, error) {
	f, err := r.names.Find(ctx, name)
	return f.Entry(), err
}

func (r *remoteTree) List(ctx context.Context, dir string) ([]tree.Entry, error) {
	return r.names.List(ctx, dir)
}

func (r *remoteTree) file(ctx context.Context, name string) (snapshot.File, error) {
	f, err := r.names.Find(ctx, name)
	if err == nil && f.Mode.IsDir() {
		err = fmt.Errorf("salt://%s is a folder", f.Name)
	}
	return f, err
}

func (r *remoteTree) Sum(ctx context.Context, name string) (tree.Sum, error) {
	f, err := r.file(ctx, name)
	return f.Sum, err
}

func (r *remoteTree) Read(ctx context.Context, name string) ([]byte, error) {
	f, err := r.file(ctx, name)
	if err != nil {
		return nil, err
	}
	return r.read(ctx, f, unsaved)
}

func (r *remoteTree) read(ctx context.Context, f snapshot.File, purpose use) ([]byte, error) {
	page, err := r.names.Around(ctx, f.Name)
	if err != nil {
		return nil, err
	}
	data, err := r.trees.contents(ctx, f, page, purpose)
	if err != nil {
		return nil, fmt.Errorf("cannot fetch salt://%s: %w", f.Name, err)
	}
	return data, nil
}

func (r *remoteTree) Open(ctx context.Context, name string) (io.ReadCloser, error) {
	f, err := r.file(ctx, name)
	if err != nil {
		return nil, err
	} else if f.Size > streamAbove {
		return r.trees.stream(ctx, f), nil
	}
	data, err := r.read(ctx, f, copied)
	if err != nil {
		return nil, err
	}
	return io.NopCloser(bytes.NewReader(data)), nil
}

// contents returns a whole file, from the cache if it can. Its neighbours on the page may come along.
func (t *Trees) contents(ctx context.Context, f snapshot.File, page snapshot.Manifest, purpose use) ([]byte, error) {
	for {
		if data, ok := t.cache.get(f.Sum, purpose); ok || f.Size == 0 {
			return data, nil
		}
		if f.Size > wire.MaxFetch {
			return t.fetchLarge(ctx, f, purpose)
		}
		sums, arrived := t.claim(f, page)
		if sums != nil {
			return t.fetchBatch(ctx, sums, purpose)
		}
		select {
		case <-arrived:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

func (t *Trees) fetchLarge(ctx context.Context, f snapshot.File, purpose use) ([]byte, error) {
	stream, data := t.stream(ctx, f), bytes.NewBuffer(make([]byte, 0, f.Size))
	defer stream.Close()
	if _, err := io.Copy(data, stream); err != nil {
		return nil, err
	}
	t.cache.remember(f.Sum, cached{data.Bytes(), purpose})
	return data.Bytes(), nil
}

// fetchBatch returns the first of the files that were claimed, and caches them all.
func (t *Trees) fetchBatch(ctx context.Context, sums []tree.Sum, purpose use) ([]byte, error) {
	defer t.land(sums)
	files, err := held(ctx, t.master, func() ([][]byte, error) { return t.master.Files(ctx, sums) })
	if err != nil {
		return nil, err
	}
	if len(files) != len(sums) || sha256.Sum256(files[0]) != sums[0] {
		return nil, errCorrupt
	}
	for i := 1; i < len(files); i++ {
		if sha256.Sum256(files[i]) == sums[i] {
			t.cache.remember(sums[i], cached{data: files[i]})
		}
	}
	t.cache.remember(sums[0], cached{files[0], purpose})
	return files[0], nil
}

// claim lists a file, and those in and below its folder that fit in the same request. If the file is on its way already, it lists none.
// A formula's files lie together, so a first run takes about one round trip for each formula.
func (t *Trees) claim(f snapshot.File, page snapshot.Manifest) (sums []tree.Sum, arrived chan struct{}) {
	t.flightsMu.Lock()
	defer t.flightsMu.Unlock()
	if arrived = t.flights[f.Sum]; arrived != nil {
		return nil, arrived
	}
	sums, arrived = []tree.Sum{f.Sum}, make(chan struct{})
	t.flights[f.Sum] = arrived
	folder, budget := page.Below(path.Dir(f.Name)), wire.MaxFetch-f.Size
	start, _ := folder.Search(f.Name)
	for i := range min(len(folder), lookAhead) {
		next := folder[(start+i)%len(folder)]
		if next.Fetchable() && next.Size > 0 && next.Size <= budget && t.flights[next.Sum] == nil && !t.cache.has(next.Sum) {
			sums, budget, t.flights[next.Sum] = append(sums, next.Sum), budget-next.Size, arrived
		}
	}
	return sums, arrived
}

func (t *Trees) land(sums []tree.Sum) {
	t.flightsMu.Lock()
	defer t.flightsMu.Unlock()
	close(t.flights[sums[0]])
	for _, sum := range sums {
		delete(t.flights, sum)
	}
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
