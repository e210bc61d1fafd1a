// Package idle gives memory back to the system when a daemon has nothing to do. The runtime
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

const (
	// quiet is how long nothing must happen, so that a series of jobs keeps its heap.
	quiet = 300 * time.Millisecond
	// leastGain is the growth below which a collection is not worth its time.
	leastGain = 1 << 20
)

// Trimmer watches a daemon's work. It uses no CPU while there is none.
type Trimmer struct {
	timer *time.Timer

	mu   sync.Mutex
	busy int
}

// NewTrimmer makes a Trimmer, which does nothing until Run.
func NewTrimmer() *Trimmer { return &Trimmer{timer: time.NewTimer(quiet)} }

// Busy marks some work, until the returned function is called.
func (t *Trimmer) Busy() (done func()) {
	t.add(1)
	return func() { t.add(-1) }
}

func (t *Trimmer) add(n int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.busy += n; t.busy == 0 {
		t.timer.Reset(quiet)
	} else {
		t.timer.Stop()
	}
}

// Run trims until ctx ends. It waits for the heap to grow by half, so a large one is seldom collected for this.
func (t *Trimmer) Run(ctx context.Context) {
	for trimmed := uint64(0); ; {
		select {
		case <-ctx.Done():
			return
		case <-t.timer.C:
		}
		if resident() > trimmed+max(leastGain, trimmed/2) {
			runtime.GC() // Pooled buffers outlive one collection.
			debug.FreeOSMemory()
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
