package files

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"hash"
	"io"
	"sync"

	"github.com/natron-cm/natron/internal/host"
)

// Sum is the SHA-256 of a file's contents.
type Sum = [sha256.Size]byte

// Content is what a file should hold: bytes in memory, or a stream that is opened when needed.
// The zero Content is empty.
type Content struct {
	data []byte
	size int64
	sum  *Sum
	open func(context.Context) (io.ReadCloser, error)
}

// Bytes is content in memory.
func Bytes(data []byte) Content { return Content{data: data, size: int64(len(data))} }

// Text is content in memory.
func Text(text string) Content { return Bytes([]byte(text)) }

// Stream is content that open gives. With a sum, it is compared without being opened,
// and checked whenever it is copied.
func Stream(size int64, sum *Sum, open func(context.Context) (io.ReadCloser, error)) Content {
	return Content{size: size, sum: sum, open: open}
}

// InMemory returns the bytes of content that is no stream, and else nil.
func (c Content) InMemory() []byte { return c.data }

// Size counts the bytes.
func (c Content) Size() int64 { return c.size }

// Open streams the content.
func (c Content) Open(ctx context.Context) (io.ReadCloser, error) {
	if c.open == nil {
		return io.NopCloser(bytes.NewReader(c.data)), nil
	}
	return c.open(ctx)
}

// Read returns all of the content. Callers must not change the result.
func (c Content) Read(ctx context.Context) ([]byte, error) {
	if c.open == nil {
		return c.data, nil
	}
	all := bytes.NewBuffer(make([]byte, 0, c.size))
	err := c.CopyTo(ctx, all)
	return all.Bytes(), err
}

// Sum hashes the content, unless its hash is known.
func (c Content) Sum(ctx context.Context) (Sum, error) {
	if c.sum != nil {
		return *c.sum, nil
	}
	digest := sha256.New()
	err := c.CopyTo(ctx, digest)
	return Sum(digest.Sum(nil)), err
}

var buffers = sync.Pool{New: func() any { return new([128 << 10]byte) }}

// CopyTo writes the content to w, and fails if it turns out not to have its sum.
func (c Content) CopyTo(ctx context.Context, w io.Writer) error {
	if c.open == nil {
		_, err := w.Write(c.data)
		return err
	}
	r, err := c.open(ctx)
	if err != nil {
		return err
	}
	defer r.Close()
	var digest hash.Hash
	// A reader with CheckedSum itself fails at its end unless it had that sum.
	if checked, ok := r.(interface{ CheckedSum() Sum }); c.sum != nil && (!ok || checked.CheckedSum() != *c.sum) {
		digest = sha256.New()
		w = io.MultiWriter(w, digest)
	}
	buffer := buffers.Get().(*[128 << 10]byte)
	defer buffers.Put(buffer)
	// Hiding w's ReadFrom makes the copy use the pooled buffer.
	if _, err := io.CopyBuffer(struct{ io.Writer }{w}, cancellable{ctx, r}, buffer[:]); err != nil {
		return err
	}
	if digest != nil && Sum(digest.Sum(nil)) != *c.sum {
		return errors.New("the source does not match its hash: it was changed or damaged while it was being read")
	}
	return nil
}

type cancellable struct {
	ctx context.Context
	io.Reader
}

func (c cancellable) Read(p []byte) (int, error) {
	if err := c.ctx.Err(); err != nil {
		return 0, err
	}
	return c.Reader.Read(p)
}

// Holds reports whether the plain file at path, which info describes, has the content.
func Holds(ctx context.Context, h host.Reader, path string, info Info, c Content) (bool, error) {
	// The kernel's own files have no true size.
	if info.Size != c.size && !isKernels(path) {
		return false, nil
	}
	have := ContentOf(h, path, info)
	if c.open == nil {
		data, err := have.Read(ctx)
		return bytes.Equal(data, c.data), err
	}
	haveSum, err := have.Sum(ctx)
	if err != nil {
		return false, err
	}
	wantSum, err := c.Sum(ctx)
	return haveSum == wantSum, err
}
