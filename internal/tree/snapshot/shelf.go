package snapshot

import (
	"bytes"
	"context"
	"crypto/sha256"
	"os"
	"sync"
	"time"

	"github.com/natron-cm/natron/internal/tree"
)

const (
	shelfBytes = 64 << 20
	// shelvedFile is the size below which a file costs hardly more to read and hash than to open.
	shelvedFile = 8 << 10
)

// Shelf carries large files from one Lazy tree to the next for as long as their stamps hold, by the rule of a Store.
// So a top file with a line for each host is not read and hashed again for each host that asks.
// The zero Shelf is ready for concurrent use.
type Shelf struct {
	mu     sync.Mutex
	byPath map[string]*contents
	bytes  int
	ahead  time.Duration // Added to the time, so that a test need not wait for a file to settle.
}

// contents is one version of a file.
type contents struct {
	data  []byte
	sum   func() tree.Sum
	stamp stamp // Set on a Shelf.
}

// Lazy is the function Lazy, for trees that tree.Local gives.
func (s *Shelf) Lazy(trees tree.Environments) tree.Environments {
	return &lazyEnvironments{Environments: trees, shelf: s}
}

func newContents(data []byte) *contents {
	return &contents{data: data, sum: sync.OnceValue(func() tree.Sum { return sha256.Sum256(data) })}
}

// read gives contents even with an error. A nil Shelf always reads.
// The stamp comes from the open file, as only opening makes a network file system ask its server.
func (s *Shelf) read(ctx context.Context, t tree.Tree, name string) (*contents, error) {
	if s == nil {
		data, err := t.Read(ctx, name)
		return newContents(data), err
	}
	began := time.Now().Add(s.ahead)
	opened, err := t.Open(ctx, name)
	if err != nil {
		return newContents(nil), err
	}
	defer opened.Close()
	file := opened.(*os.File)
	info, err := file.Stat()
	if err != nil {
		return newContents(nil), err
	}
	mark, stamped := stampOf(info)
	if kept := s.get(file.Name()); kept != nil && kept.stamp == mark {
		return kept, nil
	}
	data := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
	size, err := data.ReadFrom(file)
	c := newContents(data.Bytes())
	if err == nil && stamped && mark.settledAt(began) && size == mark.size && size >= shelvedFile && size <= shelfBytes {
		c.stamp = mark
		s.put(file.Name(), c)
	}
	return c, err
}

func (s *Shelf) get(path string) *contents {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.byPath[path]
}

func (s *Shelf) put(path string, c *contents) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.byPath == nil {
		s.byPath = map[string]*contents{}
	}
	s.drop(path)
	for other := range s.byPath { // At random.
		if s.bytes+len(c.data) <= shelfBytes {
			break
		}
		s.drop(other)
	}
	s.byPath[path], s.bytes = c, s.bytes+len(c.data)
}

func (s *Shelf) drop(path string) {
	if c := s.byPath[path]; c != nil {
		s.bytes -= len(c.data)
		delete(s.byPath, path)
	}
}
