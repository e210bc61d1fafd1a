package transport

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/natron-cm/natron/transport/wire"
)

// The window bounds what one transfer holds in the broker and in the receiver.
const (
	chunkSize = wire.MaxFetch / 2
	window    = 8
)

// Fetch gets one range of a stream. It is called concurrently.
type Fetch func(ctx context.Context, offset int64, length int) ([]byte, error)

// Stream reads ranges in order, with several requests in flight.
type Stream struct {
	start   func(offset int64, length int) <-chan chunk
	stop    func()
	size    int64
	asked   int64
	queue   []<-chan chunk
	current chunk
}

type chunk struct {
	data []byte
	err  error
}

// Pull opens a stream of the given size. The caller must close it.
func Pull(ctx context.Context, size int64, fetch Fetch) *Stream {
	ctx, cancel := context.WithCancel(ctx)
	var fetches sync.WaitGroup
	start := func(offset int64, length int) <-chan chunk {
		done := make(chan chunk, 1)
		fetches.Go(func() {
			data, err := fetch(ctx, offset, length)
			if err == nil && len(data) != length {
				err = fmt.Errorf("asked for %d bytes and got %d", length, len(data))
			}
			done <- chunk{data, err}
		})
		return done
	}
	return &Stream{size: size, start: start, stop: func() { cancel(); fetches.Wait() }}
}

// fill waits until there is something to read.
func (s *Stream) fill() error {
	if len(s.current.data) > 0 || s.current.err != nil {
		return s.current.err
	}
	for len(s.queue) < window && s.asked < s.size {
		length := min(chunkSize, s.size-s.asked)
		s.queue = append(s.queue, s.start(s.asked, int(length)))
		s.asked += length
	}
	if len(s.queue) == 0 {
		return io.EOF
	}
	s.current, s.queue = <-s.queue[0], s.queue[1:]
	return s.current.err
}

func (s *Stream) Read(p []byte) (int, error) {
	if err := s.fill(); err != nil {
		return 0, err
	}
	n := copy(p, s.current.data)
	s.current.data = s.current.data[n:]
	return n, nil
}

// WriteTo hands each chunk to w as it arrived, with no copy between.
func (s *Stream) WriteTo(w io.Writer) (total int64, err error) {
	for {
		if err := s.fill(); errors.Is(err, io.EOF) {
			return total, nil
		} else if err != nil {
			return total, err
		}
		n, err := w.Write(s.current.data)
		total, s.current.data = total+int64(n), s.current.data[n:]
		if err != nil {
			return total, err
		}
	}
}

// Close abandons the requests in flight.
func (s *Stream) Close() error {
	s.stop()
	return nil
}
