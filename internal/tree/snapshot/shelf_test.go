//go:build unix

package snapshot

import (
	"crypto/sha256"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/natron-cm/natron/internal/tree"
)

// request reads top.sls as a new request to a master does.
func request(t testing.TB, s *Shelf, dir string) []byte {
	files, err := s.Lazy(tree.Local([]tree.Root{{Environment: "base", Folders: []string{dir}}})).Tree(t.Context(), "base")
	must(t, err)
	sum, err := files.Sum(t.Context(), "top.sls")
	must(t, err)
	data, err := files.Read(t.Context(), "top.sls")
	must(t, err)
	if _, isTest := t.(*testing.T); isTest && sum != sha256.Sum256(data) {
		t.Error("the sum is of other contents")
	}
	return data
}

func TestALargeFileIsReadOnceWhileItsStampHolds(t *testing.T) {
	dir, s := t.TempDir(), &Shelf{}
	path, text := filepath.Join(dir, "top.sls"), strings.Repeat("a", shelvedFile)
	lay(t, dir, map[string]string{"top.sls": text})
	s.ahead = -time.Hour
	if request(t, s, dir); len(s.byPath) > 0 {
		t.Error("a file that could still change within its clock's tick is kept")
	}
	s.ahead = time.Hour
	if first, second := request(t, s, dir), request(t, s, dir); &first[0] != &second[0] {
		t.Error("an unchanged file is read again")
	}
	before, err := os.Stat(path)
	must(t, err)
	// Only the change time tells of this edit. It is repeated until the file system's clock has moved.
	for edited := false; !edited; {
		lay(t, dir, map[string]string{"top.sls": "b" + text[1:]})
		must(t, os.Chtimes(path, before.ModTime(), before.ModTime()))
		after, err := os.Stat(path)
		must(t, err)
		mark, _ := stampOf(after)
		edited = mark != s.byPath[path].stamp
	}
	if data := request(t, s, dir); data[0] != 'b' || s.bytes != len(text) {
		t.Errorf("after an edit the file starts with %c, and %d bytes are kept", data[0], s.bytes)
	}
}

func TestAShelfStaysWithinItsLimit(t *testing.T) {
	s, third := &Shelf{}, newContents(make([]byte, shelfBytes/3))
	for i := range 10 {
		s.put(strconv.Itoa(i), third)
	}
	if len(s.byPath) != 3 || s.byPath["9"] == nil {
		t.Errorf("it holds %d files", len(s.byPath))
	}
}

func BenchmarkRequestUnderALargeTopFile(b *testing.B) {
	for _, hosts := range []int{1000, 10_000} {
		dir, s := b.TempDir(), &Shelf{ahead: time.Hour}
		lay(b, dir, map[string]string{"top.sls": strings.Repeat("  web1234.dc1.example.com:\n    - common\n    - role\n", hosts)})
		b.Run(strconv.Itoa(hosts), func(b *testing.B) {
			for b.Loop() {
				request(b, s, dir)
			}
		})
	}
}
