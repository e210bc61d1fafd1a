package remote

import (
	"context"
	"crypto/sha256"
	"errors"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/natron-cm/natron/internal/config"
	"github.com/natron-cm/natron/internal/tree"
	"github.com/natron-cm/natron/master/fileserver"
	"github.com/natron-cm/natron/master/gitroots"
	"github.com/natron-cm/natron/transport"
	"github.com/natron-cm/natron/transport/wire"
)

// direct is a real file server, with no network between.
type direct struct {
	cfg      *config.Master
	server   *fileserver.Server
	requests atomic.Int32
	sent     atomic.Int32
	corrupt  bool
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func serve(t *testing.T, files map[string]string) *direct {
	d, root := &direct{cfg: config.DefaultMaster(t.TempDir())}, t.TempDir()
	d.cfg.FileRoots = config.Roots{{Environment: "base", Folders: []string{root}}}
	for name, text := range files {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(root, name)), 0o755))
		must(t, os.WriteFile(filepath.Join(root, name), []byte(text), 0o644))
	}
	d.restart(t)
	return d
}

func (d *direct) restart(t *testing.T) {
	roots, err := gitroots.New(d.cfg, slog.New(slog.DiscardHandler))
	must(t, err)
	d.server, err = fileserver.Open(d.cfg, roots)
	must(t, err)
}

func (d *direct) Hold(ctx context.Context) ([]wire.Environment, error) {
	view, err := d.server.Hold(ctx, "minion", "job")
	if err != nil {
		return nil, err
	}
	return view.Describe([]string{"base"}), nil
}

func (d *direct) Files(_ context.Context, sums []tree.Sum) ([][]byte, error) {
	d.requests.Add(1)
	d.sent.Add(int32(len(sums)))
	files, err := d.server.Files([]string{"base"}, sums)
	if err != nil {
		return nil, transport.Refusal(err.Error())
	}
	if d.corrupt {
		files[0][0]++
	}
	return files, nil
}

func (d *direct) Chunk(_ context.Context, request wire.ChunkRequest) ([]byte, error) {
	d.requests.Add(1)
	data, err := d.server.Chunk([]string{"base"}, request)
	if err != nil {
		return nil, transport.Refusal(err.Error())
	}
	if d.corrupt {
		data[0]++
	}
	return data, nil
}

func (d *direct) open(t *testing.T, folder string, limit int64) tree.Tree {
	return d.openWith(t, NewCache(folder, limit, slog.New(slog.DiscardHandler)))
}

func (d *direct) openWith(t *testing.T, cache *Cache) tree.Tree {
	hold := sync.OnceValues(func() ([]wire.Environment, error) { return d.Hold(t.Context()) })
	base, err := Open(d, cache, hold).Tree(t.Context(), "base")
	must(t, err)
	return base
}

func wantAll(t *testing.T, base tree.Tree, files map[string]string) {
	t.Helper()
	for name, want := range files {
		file, err := base.Open(t.Context(), name)
		must(t, err)
		got, err := io.ReadAll(file)
		if file.Close(); err != nil || string(got) != want {
			t.Fatalf("%s: got %d bytes, want %d: %v", name, len(got), len(want), err)
		}
	}
	base.(*remoteTree).trees.cache.Flush()
}

func numbered(count, size int) map[string]string {
	files := map[string]string{}
	for i := range count {
		files["f/"+strconv.Itoa(i)] = strconv.Itoa(i) + strings.Repeat("x", size)
	}
	return files
}

func TestAFormulaComesInOneRequestAndIsNotFetchedAgain(t *testing.T) {
	files, folder := numbered(100, 10), t.TempDir()
	master := serve(t, files)
	for _, want := range []int32{2, 0} { // The manifest and the files; then nothing, even in a new process.
		wantAll(t, master.open(t, folder, 1<<20), files)
		if got := master.requests.Swap(0); got != want {
			t.Errorf("%d requests, want %d", got, want)
		}
	}
}

func TestFilesOfEverySizeArrive(t *testing.T) {
	files := map[string]string{}
	for _, size := range []int{0, 1, wire.MaxFetch, wire.MaxFetch + 1, streamAbove, streamAbove + 1} {
		files[strconv.Itoa(size)] = strings.Repeat("abcdefg", size)[:size]
	}
	wantAll(t, serve(t, files).open(t, t.TempDir(), 1<<30), files)
}

func TestWhatWasOnlyFetchedAheadStaysOffTheDisk(t *testing.T) {
	folder := t.TempDir()
	wantAll(t, serve(t, numbered(10, 0)).open(t, folder, 1<<20), map[string]string{"f/3": "3"})
	if kept, _ := os.ReadDir(folder); len(kept) != 2 {
		t.Errorf("%d files on disk, want the manifest and one", len(kept))
	}
}

func TestTheDiskCacheStaysWithinItsLimit(t *testing.T) {
	files, folder := numbered(300, 1), t.TempDir()
	wantAll(t, serve(t, files).open(t, folder, 40*blockBytes), files)
	if kept, _ := os.ReadDir(folder); len(kept) > 40 || len(kept) < 20 {
		t.Errorf("%d files on disk", len(kept))
	}
}

func TestFilesThatLeaveMemoryAreFoundOnDisk(t *testing.T) {
	files := numbered(100, generationBytes/20)
	master := serve(t, files)
	base := master.open(t, t.TempDir(), 1<<30)
	for name := range files {
		_, err := base.Read(t.Context(), name)
		must(t, err)
	}
	master.requests.Store(0)
	if wantAll(t, base, files); master.requests.Load() != 0 {
		t.Errorf("%d requests", master.requests.Load())
	}
}

func TestFilesThatAreOnlyCopiedLeaveMemoryWithNoTrace(t *testing.T) {
	files, folder := numbered(100, generationBytes/10), t.TempDir()
	wantAll(t, serve(t, files).open(t, folder, 1<<30), files)
	if kept, _ := os.ReadDir(folder); len(kept) > 25 {
		t.Errorf("%d files on disk", len(kept))
	}
}

func TestAnEditLeavesInMemoryOnlyWhatWasRead(t *testing.T) {
	master, cache := serve(t, numbered(3, 0)), NewCache(t.TempDir(), 1<<20, slog.New(slog.DiscardHandler))
	base := master.openWith(t, cache)
	_, err := base.Read(t.Context(), "f/0")
	must(t, err)
	file, err := base.Open(t.Context(), "f/1")
	must(t, err)
	must(t, file.Close())
	expect := func(want ...bool) {
		t.Helper()
		master.openWith(t, cache)
		for i := range want {
			if _, kept := cache.recall(sha256.Sum256([]byte(strconv.Itoa(i)))); kept != want[i] {
				t.Errorf("f/%d is kept: %t", i, kept)
			}
		}
	}
	expect(true, true, true)
	must(t, os.WriteFile(filepath.Join(master.cfg.FileRoots[0].Folders[0], "new"), nil, 0o644))
	expect(true, false, false)
}

func TestReadersOfOneFolderShareTheirRequests(t *testing.T) {
	files := numbered(50, 10)
	master := serve(t, files)
	base := master.open(t, t.TempDir(), 1<<20)
	master.sent.Store(0)
	var readers sync.WaitGroup
	for name, want := range files {
		readers.Go(func() {
			if got, err := base.Read(t.Context(), name); string(got) != want {
				t.Errorf("%s: got %q, %v", name, got, err)
			}
		})
	}
	// One that misses just as the batch lands asks for its own file again.
	if readers.Wait(); master.sent.Load() >= 100 {
		t.Errorf("%d files were sent", master.sent.Load())
	}
}

func TestOnlyTheUsedPartOfALargeTreeIsListed(t *testing.T) {
	files := numbered(3000, 0)
	files["z"] = "last"
	master := serve(t, files)
	base := master.open(t, t.TempDir(), 1<<20)
	if entry, err := base.Stat(t.Context(), "z"); entry.Size != 4 || master.requests.Load() != 2 {
		t.Errorf("got %v, %v, in %d requests, want one for the index and one for a page", entry, err, master.requests.Load())
	}
	master.corrupt = true
	if _, err := base.List(t.Context(), "f"); err == nil || errors.Is(err, os.ErrNotExist) {
		t.Errorf("a page that cannot be had gave %v", err)
	}
	master.corrupt = false
	if entries, err := base.List(t.Context(), "f"); len(entries) != 3000 {
		t.Errorf("got %d entries, %v", len(entries), err)
	}
}

func TestADamagedOrUnwritableCacheChangesNoResult(t *testing.T) {
	files, folder := numbered(3, 1), t.TempDir()
	master := serve(t, files)
	wantAll(t, master.open(t, folder, 1<<20), files)
	kept, _ := filepath.Glob(filepath.Join(folder, "*"))
	for _, path := range kept {
		must(t, os.WriteFile(path, []byte("damaged"), 0o600))
	}
	wantAll(t, master.open(t, folder, 1<<20), files)
	wantAll(t, master.open(t, filepath.Join(kept[0], "not-a-folder"), 1<<20), files)
}

func TestContentsWithTheWrongHashAreAnError(t *testing.T) {
	master := serve(t, map[string]string{"small": "a", "big": strings.Repeat("a", streamAbove+1)})
	base := master.open(t, t.TempDir(), 1<<30)
	master.corrupt = true
	for _, name := range []string{"small", "big"} {
		if _, err := base.Read(t.Context(), name); !errors.Is(err, errCorrupt) {
			t.Errorf("%s: got %v", name, err)
		}
	}
	stream, err := base.Open(t.Context(), "big")
	must(t, err)
	defer stream.Close()
	if _, err := io.ReadAll(stream); !errors.Is(err, errCorrupt) {
		t.Errorf("got %v", err)
	}
}

func TestAJobGoesOnReadingAfterItsMasterRestarts(t *testing.T) {
	files := numbered(1, 1)
	master := serve(t, files)
	base := master.open(t, t.TempDir(), 1<<20)
	master.restart(t)
	wantAll(t, base, files)
}
