// Package live keeps a progress line at the bottom of a terminal while other output goes by.
package live

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/natron-cm/natron/internal/cli/output"
)

const (
	interval = 100 * time.Millisecond // A command that ends sooner shows no line at all.
	erase    = "\r\x1b[K"
)

// Line is a progress line. A nil one shows nothing.
type Line struct {
	screen  io.Writer
	columns func() int
	stop    chan struct{}
	drawing sync.WaitGroup

	mu    sync.Mutex
	text  string
	shown bool
}

// Start draws a line on screen, whose width columns gives, until Stop.
func Start(screen io.Writer, columns func() int) *Line {
	l := &Line{screen: screen, columns: columns, stop: make(chan struct{})}
	started, ticker := time.Now(), time.NewTicker(interval)
	l.drawing.Go(func() {
		defer ticker.Stop()
		for {
			select {
			case <-l.stop:
				return
			case now := <-ticker.C:
				l.draw(now.Sub(started))
			}
		}
	})
	return l
}

// Set changes what the line says.
func (l *Line) Set(text string) {
	if l != nil {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.text = text
	}
}

// Stop takes the line away for good.
func (l *Line) Stop() {
	if l != nil {
		close(l.stop)
		l.drawing.Wait()
		l.mu.Lock()
		defer l.mu.Unlock()
		l.hide()
	}
}

// Above returns a writer whose text goes above the line.
func (l *Line) Above(w io.Writer) io.Writer {
	if l == nil {
		return w
	}
	return above{l, w}
}

type above struct {
	*Line
	w io.Writer
}

func (a above) Write(text []byte) (int, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.hide()
	return a.w.Write(text)
}

func (l *Line) hide() {
	if l.shown {
		_, _ = io.WriteString(l.screen, erase) // Progress is not worth failing for.
		l.shown = false
	}
}

func (l *Line) draw(elapsed time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	text := fit(fmt.Sprintf("[%.1fs] %s", elapsed.Seconds(), l.text), l.columns()-1)
	_, _ = io.WriteString(l.screen, erase+text)
	l.shown = true
}

// fit makes one line of at most so many columns: a line that wraps cannot be erased.
func fit(text string, columns int) string {
	text = output.Clean(strings.Join(strings.Fields(text), " "))
	for i, r := range text {
		if columns -= output.Columns(r); columns < 0 {
			return text[:i]
		}
	}
	return text
}
