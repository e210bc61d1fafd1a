// Package idle gives memory and cores back to the system when a daemon has nothing to do. The runtime
// would take minutes over it, and a minion spends nearly all its life between jobs.
package idle

import (
	"context"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"time"
)

const (
	// leastGain is the growth below which a collection is not worth its time.
	leastGain = 1 << 20
	longWork  = 100 * time.Millisecond
)

// Trimmer watches a daemon's work. It uses no CPU while there is none.
type Trimmer struct {
	quiet time.Duration
	timer *time.Timer
	// lasting fires once work has gone on for long enough to gain from more cores. It is nil unless they are held back.
	lasting *time.Timer
	// The collector runs whenever the heap has doubled, which a small one does many times in one job.
	// The ballast counts as heap, but is never touched and so takes no memory.
	ballast []byte

	mu   sync.Mutex
	busy int
}

// NewTrimmer makes a Trimmer that acts once there has been no work for the quiet time, so that a series
// of jobs keeps its heap. Meanwhile it lets headroom bytes more of garbage gather between collections.
func NewTrimmer(quiet time.Duration, headroom int) *Trimmer {
	runtime.MemProfileRate = 0 // Nothing reads the samples, and their table is never given back.
	return &Trimmer{quiet: quiet, timer: time.NewTimer(quiet), ballast: make([]byte, headroom)}
}

// HoldBackCores keeps the process on one core but for work that lasts, unless GOMAXPROCS is set. A short job
// is over sooner than threads can be woken to share it, and each core has memory of its own. Call it before any work.
func (t *Trimmer) HoldBackCores() {
	if os.Getenv("GOMAXPROCS") == "" {
		runtime.GOMAXPROCS(1)
		t.lasting = time.NewTimer(longWork)
		t.lasting.Stop()
	}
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
		if t.timer.Reset(t.quiet); t.lasting != nil {
			t.lasting.Stop()
		}
	case n:
		if t.timer.Stop(); t.lasting != nil {
			t.lasting.Reset(longWork)
		}
	}
}

// Run trims until ctx ends. It waits for the heap to grow by half, so a large one is seldom collected for this.
func (t *Trimmer) Run(ctx context.Context) {
	var lasting <-chan time.Time
	if t.lasting != nil {
		lasting = t.lasting.C
	}
	for trimmed := uint64(0); ; {
		select {
		case <-ctx.Done():
			return
		case <-lasting:
			runtime.SetDefaultGOMAXPROCS()
			continue
		case <-t.timer.C:
		}
		if lasting != nil {
			runtime.GOMAXPROCS(1)
		}
		if t.resident() > trimmed+max(leastGain, trimmed/2) {
			runtime.GC() // Pooled buffers outlive one collection.
			debug.FreeOSMemory()
			trimmed = t.resident()
		}
	}
}

// resident is the heap that has not been given back.
func (t *Trimmer) resident() (total uint64) {
	samples := []metrics.Sample{
		{Name: "/memory/classes/heap/objects:bytes"}, {Name: "/memory/classes/heap/unused:bytes"}, {Name: "/memory/classes/heap/free:bytes"},
	}
	metrics.Read(samples)
	for _, sample := range samples {
		total += sample.Value.Uint64()
	}
	return total - uint64(len(t.ballast))
}
