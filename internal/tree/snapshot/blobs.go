package snapshot

import (
	"crypto/sha256"
	"errors"
	"hash"
	"io"
	"iter"
	"os"
	"slices"
	"sync"

	"github.com/natron-cm/natron/internal/tree"
)

// packBytes is how much of several contents may share a file. Making a file costs far more
// than filling it, but a pack stays on disk until all that is in it is unused.
const packBytes = 256 << 10

// blobs keeps a copy of each distinct content, so that an edit cannot change a running job's files.
// Nothing is synced: the folder is emptied at each start, and minions check every hash.
type blobs struct {
	folder string
	hollow bool // Its packs stay empty.
	mu     sync.Mutex
	stored map[tree.Sum]blob
}

type blob struct {
	pack   *pack
	offset int64
	users  int
}

// pack is a file of contents, one after another.
type pack struct {
	path  string
	users int  // Its blobs, and the packer that is filling it.
	lost  bool // Someone has removed the file.
}

func (p *pack) release() {
	if p.users--; p.users == 0 {
		_ = os.Remove(p.path) // What is left goes at the next start.
	}
}

func openBlobs(folder string, hollow bool) (*blobs, error) {
	if err := os.RemoveAll(folder); err != nil {
		return nil, err
	}
	return &blobs{folder: folder, hollow: hollow, stored: map[tree.Sum]blob{}}, os.MkdirAll(folder, 0o700)
}

// count adds users to contents that are there, or takes them away, and drops those with none.
func (b *blobs) count(sums iter.Seq[tree.Sum], users int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for sum := range sums {
		stored := b.stored[sum]
		if stored.users += users; stored.users > 0 {
			b.stored[sum] = stored
		} else {
			delete(b.stored, sum)
			stored.pack.release()
		}
	}
}

// place counts one user of a content that was just written, and reports whether that copy is needed.
func (b *blobs) place(sum tree.Sum, in *pack, offset int64) (needed bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	stored, found := b.stored[sum]
	if needed = !found || stored.pack.lost; needed {
		stored.pack, stored.offset = in, offset
		in.users++
	}
	stored.users++
	b.stored[sum] = stored
	return needed
}

func (b *blobs) read(sum tree.Sum, offset int64, length int) ([]byte, error) {
	b.mu.Lock()
	stored, found := b.stored[sum]
	b.mu.Unlock()
	if !found {
		return nil, ErrNotHeld
	}
	file, err := os.Open(stored.pack.path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data := make([]byte, length)
	_, err = file.ReadAt(data, stored.offset+offset)
	return data, err
}

// heal notices that the folder was cleared under a running master, by the absence of a
// content that must be there. Its users stay counted, and each content is stored again when next seen.
func (b *blobs) heal(witness tree.Sum) (cleared bool, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	isLost := func(p *pack) bool {
		if !p.lost {
			_, err := os.Stat(p.path)
			p.lost = err != nil
		}
		return p.lost
	}
	if !isLost(b.stored[witness].pack) {
		return false, nil
	}
	for _, stored := range b.stored {
		isLost(stored.pack)
	}
	return true, os.MkdirAll(b.folder, 0o700)
}

// packer adds the contents of one walk, and is a user of each until it is closed.
type packer struct {
	blobs *blobs

	mu    sync.Mutex
	added []tree.Sum
	pack  *pack // Nil unless one is being filled.
	file  *os.File
	size  int64
}

// add stores a content of about the expected size.
func (p *packer) add(source io.Reader, expected int64) (sum tree.Sum, size int64, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.size+expected > packBytes {
		err = p.seal()
	}
	if err == nil && p.pack == nil {
		if p.file, err = os.CreateTemp(p.blobs.folder, "pack"); err == nil {
			p.pack = &pack{path: p.file.Name(), users: 1}
		}
	}
	if err != nil {
		return sum, 0, err
	}
	if !p.blobs.hollow {
		source = io.TeeReader(source, io.NewOffsetWriter(p.file, p.size))
	}
	digest := sha256.New()
	if expected > relayBytes {
		size, err = copyAhead(digest, source)
	} else {
		size, err = io.Copy(digest, source)
	}
	if err != nil {
		return sum, 0, err
	}
	digest.Sum(sum[:0])
	if p.added = append(p.added, sum); p.blobs.place(sum, p.pack, p.size) && !p.blobs.hollow {
		p.size += size
	}
	return sum, size, nil
}

// relayBytes is how much copyAhead hands over at a time.
const relayBytes = 1 << 20

// copyAhead is io.Copy on two cores: it reads the next part while the last is being hashed.
func copyAhead(to hash.Hash, from io.Reader) (size int64, err error) {
	var writing sync.WaitGroup
	defer writing.Wait()
	for next, last := make([]byte, relayBytes), make([]byte, relayBytes); ; next, last = last, next {
		n, err := from.Read(next)
		writing.Wait()
		part := next[:n]
		writing.Go(func() { to.Write(part) })
		if size += int64(n); errors.Is(err, io.EOF) {
			return size, nil
		} else if err != nil {
			return size, err
		}
	}
}

// seal ends the pack that is being filled, without what turned out to be stored already.
func (p *packer) seal() error {
	if p.pack == nil {
		return nil
	}
	err := errors.Join(p.file.Truncate(p.size), p.file.Close())
	p.blobs.mu.Lock()
	defer p.blobs.mu.Unlock()
	p.pack.release()
	p.pack, p.size = nil, 0
	return err
}

func (p *packer) close() {
	_ = p.seal() // A walk that succeeded has sealed its last pack.
	p.blobs.count(slices.Values(p.added), -1)
}
