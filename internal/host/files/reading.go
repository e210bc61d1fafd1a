package files

import (
	"context"
	"strings"
	"sync"

	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/memo"
)

const (
	smallestKept = 4 << 10  // A smaller text is as soon parsed again.
	keptBytes    = 32 << 20 // For all the texts of a job.
)

// Reading is one version of a file's text. The states of a job that find the same text get the same
// Reading, so thousands of them on one file can share the work of parsing it.
type Reading struct {
	Text    string
	Derived memo.Store // For what is made from Text alone.
}

type readings struct {
	sync.Mutex
	byPath map[string]*Reading
	bytes  int
}

// ReadText is Read for a file that many states may edit.
func ReadText(h host.Reader, path string) (*Reading, error) {
	return readWhole(h, path, func(c Content) (*Reading, error) { return c.ReadText(context.Background(), h, path) })
}

// ReadText reads the content of the file at path. It compares every byte with the last
// Reading of that path, so no edit is missed, whoever made it and however recently.
func (c Content) ReadText(ctx context.Context, h host.Reader, path string) (*Reading, error) {
	kept, err := host.Cached(h, func() (*readings, error) { return &readings{}, nil })
	if err != nil {
		return nil, err
	}
	last := kept.get(path)
	text := follower{last: last.Text, expected: int(c.size)}
	switch err := c.CopyTo(ctx, &text); {
	case err != nil:
		return nil, err
	case text.own.Len() > 0:
		return kept.put(path, text.own.String()), nil
	case text.same < len(last.Text):
		return kept.put(path, last.Text[:text.same]), nil
	}
	return last, nil
}

func (r *readings) get(path string) *Reading {
	r.Lock()
	defer r.Unlock()
	if last := r.byPath[path]; last != nil {
		return last
	}
	return &Reading{}
}

func (r *readings) put(path, text string) *Reading {
	r.Lock()
	defer r.Unlock()
	if last := r.byPath[path]; last != nil {
		r.bytes -= len(last.Text)
		delete(r.byPath, path)
	}
	next := &Reading{Text: text}
	if len(text) >= smallestKept && len(text) <= keptBytes {
		if r.byPath == nil || r.bytes+len(text) > keptBytes {
			r.byPath, r.bytes = map[string]*Reading{}, 0
		}
		r.byPath[path], r.bytes = next, r.bytes+len(text)
	}
	return next
}

// follower takes in a text, and makes a copy of its own only once that departs from the last.
type follower struct {
	last     string
	same     int
	expected int
	own      strings.Builder
}

func (f *follower) Write(p []byte) (int, error) {
	if f.own.Len() == 0 {
		if rest := f.last[f.same:]; len(p) <= len(rest) && rest[:len(p)] == string(p) {
			f.same += len(p)
			return len(p), nil
		}
		f.own.Grow(f.expected)
		f.own.WriteString(f.last[:f.same])
	}
	return f.own.Write(p)
}
