// Package idle gives memory and cores back to the system when a daemon has nothing to do. The runtime
// would take minutes over it, and a minion spends nearly all its life between jobs.
package idle

import (
	"context"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"time"
)

// leastGain is the growth below which a collection is not worth its time.
const leastGain = 1 << 20

// Trimmer watches a daemon's work. It uses no CPU while there is none.
type Trimmer struct {
	quiet time.Duration
	timer *time.Timer

	mu    sync.Mutex
	busy  int
	cores *governor // Nil unless they are held back.
}

// NewTrimmer makes a Trimmer that acts once there has been no work for the quiet time, so that a series
// of jobs keeps its heap.
func NewTrimmer(quiet time.Duration) *Trimmer {
	runtime.MemProfileRate = 0 // Nothing reads the samples, and their table is never given back.
	return &Trimmer{quiet: quiet, timer: time.NewTimer(quiet)}
}

// Busy marks some work, until the returned function is called.
func (t *Trimmer) Busy() (done func()) {
	t.add(1)
	return func() { t.add(-1) }
}

func (t *Trimmer) add(n int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch t.busy += n; t.busy {
	case 0:
		if t.timer.Reset(t.quiet); t.cores != nil {
			t.cores.timer.Stop()
		}
	case n:
		if t.timer.Stop(); t.cores != nil {
			t.cores.watch()
		}
	}
}

// Run trims until ctx ends. It waits for the heap to grow by half, so a large one is seldom collected for this.
func (t *Trimmer) Run(ctx context.Context) {
	var due <-chan time.Time
	if t.cores != nil {
		due = t.cores.timer.C
	}
	for trimmed := uint64(0); ; {
		select {
		case <-ctx.Done():
			return
		case <-due:
			t.mu.Lock()
			if t.busy > 0 {
				t.cores.look()
			}
			t.mu.Unlock()
			continue
		case <-t.timer.C:
		}
		if t.cores != nil {
			runtime.GOMAXPROCS(1)
		}
		if resident() > trimmed+max(leastGain, trimmed/2) {
			debug.FreeOSMemory()
			debug.FreeOSMemory() // Pooled buffers outlive one collection.
			trimmed = resident()
		}
	}
}

// resident is the heap that has not been given back.
func resident() (total uint64) {
	samples := []metrics.Sample{
		{Name: "/memory/classes/heap/objects:bytes"}, {Name: "/memory/classes/heap/unused:bytes"}, {Name: "/memory/classes/heap/free:bytes"},
	}
	metrics.Read(samples)
	for _, sample := range samples {
		total += sample.Value.Uint64()
	}
	return total
}
