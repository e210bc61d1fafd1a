package idle

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// The runtime collects whenever the heap has doubled. That is too late for a large heap, and
// hundreds of times a second for a small one that a large file is passing through.
const (
	mostGarbage  = 160 << 20
	leastPercent = 25 // Keeps the collector's work in proportion, however large the heap.
	leastGap     = 40 * time.Millisecond
	burstGarbage = 16 << 20 // The most that may gather for the sake of leastGap.
)

// PaceCollector sets GOGC anew after each collection. It lasts as long as the process, and does nothing if GOGC is set.
func PaceCollector() {
	if os.Getenv("GOGC") == "" {
		pace(collection{})
	}
}

type collection struct {
	ended     time.Time
	allocated uint64 // Since the process began.
}

func pace(last collection) {
	// The runtime lets the heap grow by a share of the first two.
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/stack:bytes"}, {Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(samples)
	this := collection{time.Now(), samples[2].Value.Uint64()}
	rate := float64(this.allocated-last.allocated) / max(this.ended.Sub(last.ended), time.Millisecond).Seconds()
	debug.SetGCPercent(growthPercent(float64(samples[0].Value.Uint64()+samples[1].Value.Uint64()), rate))
	runtime.AddCleanup(new(*byte), pace, this) // It is garbage at once, so this runs again after the next collection.
}

// growthPercent is by how much a heap of live bytes may grow, while rate bytes are allocated in a second.
func growthPercent(live, rate float64) int {
	live = max(live, 4<<20) // The runtime's own least heap, which it scales by GOGC too.
	garbage := max(min(live, mostGarbage), min(rate*leastGap.Seconds(), burstGarbage))
	return max(leastPercent, int(100*garbage/live))
}
