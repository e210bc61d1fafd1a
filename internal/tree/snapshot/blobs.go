package snapshot

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"os"
	"path/filepath"
	"sync"

	"github.com/natron-cm/natron/internal/tree"
)

// blobs keeps a copy of each distinct content, so that an edit cannot change a running job's files.
// Nothing is synced: the folder is emptied at each start, and minions check every hash.
type blobs struct {
	folder string
	mu     sync.Mutex
	users  map[tree.Sum]int
}

func openBlobs(folder string) (*blobs, error) {
	if err := os.RemoveAll(folder); err != nil {
		return nil, err
	}
	return &blobs{folder: folder, users: map[tree.Sum]int{}}, os.MkdirAll(folder, 0o700)
}

func (b *blobs) path(sum tree.Sum) string {
	return filepath.Join(b.folder, hex.EncodeToString(sum[:]))
}

// use counts one more user of a content that is there.
func (b *blobs) use(sum tree.Sum) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.users[sum]++
}

// add stores a content and counts one user of it.
func (b *blobs) add(source io.Reader) (tree.Sum, int64, error) {
	file, err := os.CreateTemp(b.folder, "new")
	if err != nil {
		return tree.Sum{}, 0, err
	}
	hash := sha256.New()
	size, err := io.Copy(io.MultiWriter(file, hash), source)
	if err = errors.Join(err, file.Close()); err == nil {
		sum := tree.Sum(hash.Sum(nil))
		b.mu.Lock()
		defer b.mu.Unlock()
		if err = os.Rename(file.Name(), b.path(sum)); err == nil {
			b.users[sum]++
			return sum, size, nil
		}
	}
	return tree.Sum{}, 0, errors.Join(err, os.Remove(file.Name()))
}

// release counts one user less of each content, and removes those with none.
func (b *blobs) release(contents map[tree.Sum]int64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for sum := range contents {
		if b.users[sum]--; b.users[sum] == 0 {
			delete(b.users, sum)
			_ = os.Remove(b.path(sum)) // What is left goes at the next start.
		}
	}
}

func (b *blobs) read(sum tree.Sum, offset int64, length int) ([]byte, error) {
	file, err := os.Open(b.path(sum))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data := make([]byte, length)
	_, err = file.ReadAt(data, offset)
	return data, err
}

// heal notices that the folder was cleared under a running master, by the absence of a
// content that must be there. Its users stay counted, and each content is stored again when next seen.
func (b *blobs) heal(witness tree.Sum) (cleared bool, err error) {
	if _, err := os.Stat(b.path(witness)); err == nil {
		return false, nil
	}
	return true, os.MkdirAll(b.folder, 0o700)
}
