//go:build unix

package snapshot

import (
	"context"
	"crypto/sha256"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"pgregory.net/rapid"

	"github.com/natron-cm/natron/internal/tree"
)

// lay writes files under dir. A text that starts with "-> " makes a link.
func lay(t failer, dir string, files map[string]string) {
	for name, text := range files {
		path := filepath.Join(dir, name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		if target, ok := strings.CutPrefix(text, "-> "); ok {
			must(t, os.Symlink(strings.ReplaceAll(target, "$DIR", dir), path))
		} else {
			must(t, os.WriteFile(path, []byte(text), 0o644))
		}
	}
}

func openStore(t failer, dir string, roots []string, private ...string) *Store {
	under := func(names []string) (paths []string) {
		for _, name := range names {
			paths = append(paths, filepath.Join(dir, name))
		}
		return paths
	}
	s, err := Open(Options{Folder: filepath.Join(dir, "blobs"), Roots: []tree.Root{{Environment: "base", Folders: under(roots)}}, Private: under(private)})
	must(t, err)
	return s
}

func take(t testing.TB, s *Store) *Snapshot {
	taken, err := s.Take(t.Context(), s.options.Roots[0])
	must(t, err)
	return taken
}

// reader reads a snapshot as a minion does.
func reader(taken *Snapshot) Reader {
	fetch := func(_ context.Context, f File) ([]byte, error) {
		return taken.store.Read([]string{"base"}, f.Sum, 0, int(f.Size))
	}
	data, _ := fetch(context.Background(), File{Sum: taken.Sum, Size: taken.Size})
	catalog, _ := ParseCatalog(data, nil) // If it cannot be had, it is empty.
	return Reader{catalog, fetch}
}

func read(taken *Snapshot, name string) (string, error) {
	f, err := reader(taken).Find(context.Background(), name)
	if err != nil {
		return "", err
	}
	data, err := taken.store.Read([]string{"base"}, f.Sum, 0, int(f.Size))
	return string(data), err
}

func wantText(t *testing.T, taken *Snapshot, name, want string) {
	t.Helper()
	if got, err := read(taken, name); got != want || err != nil {
		t.Errorf("%s: got %.40q, %v; want %.40q", name, got, err, want)
	}
}

func TestLinksAreFollowedButNeverIntoWhatIsPrivate(t *testing.T) {
	dir := t.TempDir()
	lay(t, dir, map[string]string{
		"formulas/ntp/init.sls": "ntp", "formulas/ntp/escape": "-> ../../pillar/a.sls", "pillar-like/a": "fine",
		"pillar/a.sls": "secret", "pillar/linked": "-> ../vault", "vault/b.sls": "secret", "real-pki/ca.key": "secret", "pki": "-> real-pki",
		"srv/ntp": "-> ../formulas/ntp", "srv/like": "-> $DIR/pillar-like/a", "srv/inner/a.sls": "secret",
		"srv/file": "-> ../pillar/a.sls", "srv/folder": "-> $DIR/pillar", "srv/chain": "-> file", "srv/through": "-> ../pillar/linked/b.sls",
		"srv/key": "-> ../real-pki/ca.key", "srv/dots": "-> ntp/../../pillar/a.sls", "srv/store": "-> ../blobs", "srv/environ": "-> /proc/self/environ",
		"srv/up": "-> ..", "srv/top": "-> /", "srv/loop": "-> loop", "srv/dangling": "-> nowhere", "srv/.git/config": "secret",
	})
	must(t, syscall.Mkfifo(filepath.Join(dir, "srv/pipe"), 0o644))
	taken := take(t, openStore(t, dir, []string{"srv"}, "pillar", "pki", "srv/inner"))
	wantText(t, taken, "ntp/init.sls", "ntp")
	wantText(t, taken, "like", "fine")
	for _, name := range []string{"ntp/escape", "inner/a.sls", "file", "folder/a.sls", "chain", "through", "key", "dots", "store", "environ", "../pillar/a.sls"} {
		if got, err := read(taken, name); !errors.Is(err, fs.ErrPermission) {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
	for _, name := range []string{"up/pillar/a.sls", "top/etc", "loop", "dangling", "pipe", ".git/config"} {
		if got, err := read(taken, name); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
	if _, err := taken.store.Size([]string{"base"}, sha256.Sum256([]byte("secret"))); !errors.Is(err, ErrNotHeld) {
		t.Errorf("a secret can be had by its hash: %v", err)
	}
}

func TestARootMayBeSetInsideAPrivateFolderButNotLinkedThere(t *testing.T) {
	dir := t.TempDir()
	lay(t, dir, map[string]string{"etc/srv/a": "a", "etc/srv/up": "-> ../key", "etc/key": "secret", "linked": "-> etc/srv"})
	taken := take(t, openStore(t, dir, []string{"etc/srv"}, "etc"))
	wantText(t, taken, "a", "a")
	if _, err := read(taken, "up"); !errors.Is(err, fs.ErrPermission) {
		t.Errorf("got %v", err)
	}
	for _, root := range []string{"linked", "etc"} {
		s := openStore(t, dir, []string{root}, "etc")
		if _, err := s.Take(t.Context(), s.options.Roots[0]); !errors.Is(err, errPrivate) {
			t.Errorf("%s: got %v", root, err)
		}
	}
}

func TestAHeldSnapshotKeepsItsContentsAndTheNextHasTheEdit(t *testing.T) {
	dir, big := t.TempDir(), strings.Repeat("x", smallFile)
	lay(t, dir, map[string]string{"srv/a": "one", "srv/big": big + "1", "srv/same": "same", "srv/twin": "same"})
	store := openStore(t, dir, []string{"srv"})
	first := take(t, store)
	lay(t, dir, map[string]string{"srv/a": "two", "srv/big": big + "2"})
	second := take(t, store)
	wantText(t, first, "a", "one")
	wantText(t, first, "big", big+"1")
	wantText(t, second, "a", "two")
	wantText(t, second, "big", big+"2")
	if again := take(t, store); again != second {
		t.Error("an unchanged tree gave a new snapshot")
	}
	first.Release()
	wantText(t, second, "twin", "same")
	if kept := len(store.blobs.stored); kept != 4 {
		t.Errorf("%d contents are kept, want three files and a manifest", kept)
	}
}

func TestEveryHeldSnapshotStaysWholeAndTheLastReleaseEmptiesTheFolder(t *testing.T) {
	name, size := rapid.SampledFrom([]string{"a", "b", "d/a", "d/e/a", "f/a"}), rapid.SampledFrom([]int{0, 1, 9, packBytes / 2, smallFile + 1})
	rapid.Check(t, func(r *rapid.T) {
		dir, files, held := t.TempDir(), map[string]string{}, map[*Snapshot]map[string]string{}
		store := openStore(r, dir, []string{"srv"})
		for range rapid.IntRange(1, 4).Draw(r, "edits") {
			for range rapid.IntRange(1, 3).Draw(r, "files") {
				edited, text := name.Draw(r, "name"), strings.Repeat(rapid.SampledFrom([]string{"x", "y"}).Draw(r, "letter"), size.Draw(r, "size"))
				files[edited] = text
				lay(r, dir, map[string]string{"srv/" + edited: text})
			}
			if taken := take(t, store); held[taken] == nil && rapid.Bool().Draw(r, "held") {
				held[taken] = maps.Clone(files)
			} else {
				taken.Release()
			}
		}
		store.Keep(nil)
		for taken, files := range held {
			for name, want := range files {
				if got, err := read(taken, name); got != want {
					r.Fatalf("%s has %d bytes, want %d others: %v", name, len(got), len(want), err)
				}
			}
			taken.Release()
		}
		if left, _ := os.ReadDir(filepath.Join(dir, "blobs")); len(left) > 0 {
			r.Fatalf("%d packs are left", len(left))
		}
	})
}

func TestAnEditThatKeepsSizeAndTimeIsSeen(t *testing.T) {
	dir := t.TempDir()
	lay(t, dir, map[string]string{"srv/a": "one"})
	path, store := filepath.Join(dir, "srv/a"), openStore(t, dir, []string{"srv"})
	before, err := os.Stat(path)
	must(t, err)
	take(t, store)
	if known := store.environments["base"].hashes; len(known) != 0 {
		t.Error("the hash of a file that was just written is trusted")
	}
	mark, _ := stampOf(before)
	store.environments["base"].hashes[mark] = sha256.Sum256([]byte("one")) // As if it had settled.
	for after := mark; after == mark; {
		lay(t, dir, map[string]string{"srv/a": "two"})
		must(t, os.Chtimes(path, before.ModTime(), before.ModTime()))
		info, err := os.Stat(path)
		must(t, err)
		after, _ = stampOf(info)
	}
	wantText(t, take(t, store), "a", "two")
}

func TestContentsAreServedOnlyForTheirEnvironmentAndWithinBounds(t *testing.T) {
	dir := t.TempDir()
	lay(t, dir, map[string]string{"srv/a": "one"})
	store, sum := openStore(t, dir, []string{"srv"}), sha256.Sum256([]byte("one"))
	take(t, store)
	if _, err := store.Read([]string{"dev"}, sum, 0, 3); !errors.Is(err, ErrNotHeld) {
		t.Errorf("got %v", err)
	}
	for _, span := range [][2]int{{-1, 2}, {0, -1}, {1, 3}, {1 << 62, 1 << 62}} {
		if _, err := store.Read([]string{"base"}, sum, int64(span[0]), span[1]); err == nil {
			t.Errorf("read %v", span)
		}
	}
}

func TestALargeFileHasItsHashAndContents(t *testing.T) {
	for _, size := range []int{relayBytes, relayBytes + 1, 3 * relayBytes, 3*relayBytes + 7} {
		dir, text := t.TempDir(), strings.Repeat(strconv.Itoa(size), size/7+1)[:size]
		lay(t, dir, map[string]string{"srv/a": text})
		taken := take(t, openStore(t, dir, []string{"srv"}))
		wantText(t, taken, "a", text)
		if f, err := reader(taken).Find(t.Context(), "a"); err != nil || f.Sum != sha256.Sum256([]byte(text)) {
			t.Errorf("%d bytes: got %+v, %v", size, f, err)
		}
	}
}

func TestTheStoreRecoversWhenItsFolderIsCleared(t *testing.T) {
	dir := t.TempDir()
	lay(t, dir, map[string]string{"srv/a": "one"})
	store := openStore(t, dir, []string{"srv"})
	take(t, store)
	must(t, os.RemoveAll(filepath.Join(dir, "blobs")))
	wantText(t, take(t, store), "a", "one")
}

func TestAManifestAgreesWithTheFoldersThemselves(t *testing.T) {
	folder := rapid.SampledFrom([]string{"", "a/", "a.b/", "a-/", "a0/", "a/a/", "é/"})
	rapid.Check(t, func(r *rapid.T) {
		dir, files := t.TempDir(), map[string]string{"one/x": "", "two/x": "", "one/link": "-> a"}
		for i := range rapid.IntRange(0, 8).Draw(r, "files") {
			files[rapid.SampledFrom([]string{"one/", "two/"}).Draw(r, "root")+folder.Draw(r, "folder")+"f"] = strconv.Itoa(i)
		}
		lay(r, dir, files)
		store := openStore(r, dir, []string{"one", "missing", "two"})
		local, _ := tree.Local(store.options.Roots).Tree(t.Context(), "base")
		taken, name := take(t, store), folder.Draw(r, "listed")
		got, gotErr := reader(taken).List(t.Context(), name)
		want, wantErr := local.List(t.Context(), name)
		for i := range want {
			if want[i].Mode.IsDir() {
				want[i].Size = 0
			}
		}
		if (gotErr == nil) != (wantErr == nil) || len(got)+len(want) > 0 && !reflect.DeepEqual(got, want) {
			r.Fatalf("got %v, %v\nwant %v, %v", got, gotErr, want, wantErr)
		}
		text, _ := read(taken, name+"f")
		if data, _ := local.Read(t.Context(), name+"f"); text != string(data) {
			r.Fatalf("got %q, want %q", text, data)
		}
	})
}

func TestLazyKeepsTheFirstVersionThatItRead(t *testing.T) {
	dir := t.TempDir()
	lay(t, dir, map[string]string{"a": "one"})
	trees := Lazy(tree.Local([]tree.Root{{Environment: "base", Folders: []string{dir}}}))
	first, _ := trees.Tree(t.Context(), "base")
	sum, err := first.Sum(t.Context(), "a")
	must(t, err)
	lay(t, dir, map[string]string{"a": "two"})
	second, _ := trees.Tree(t.Context(), "base")
	if data, _ := second.Read(t.Context(), "a"); string(data) != "one" || sum != sha256.Sum256(data) {
		t.Errorf("got %q", data)
	}
}

func BenchmarkTakeUnchanged(b *testing.B) {
	dir, files := b.TempDir(), map[string]string{}
	for i := range 50_000 {
		files["srv/"+strconv.Itoa(i/50)+"/"+strconv.Itoa(i)] = strconv.Itoa(i)
	}
	lay(b, dir, files)
	store := openStore(b, dir, []string{"srv"})
	for take(b, store).Release(); len(store.environments["base"].hashes) < len(files); {
		take(b, store).Release()
	}
	for b.Loop() {
		take(b, store).Release()
	}
}
