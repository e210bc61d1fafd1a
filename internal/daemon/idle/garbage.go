package idle

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// leastPercent keeps the collector's work in proportion, however large the heap.
const leastPercent = 25

// LimitGarbage has a heap that is larger than some bytes collected before it has doubled: when it has grown
// by those bytes, or by a quarter. It lasts as long as the process, and does nothing if GOGC is set.
func LimitGarbage(bytes uint64) {
	if os.Getenv("GOGC") != "" {
		return
	}
	// The runtime lets the heap grow by a share of these two.
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/stack:bytes"}}
	metrics.Read(samples)
	live := samples[0].Value.Uint64() + samples[1].Value.Uint64()
	debug.SetGCPercent(int(min(100, max(leastPercent, 100*bytes/max(live, 1)))))
	runtime.AddCleanup(new(*byte), LimitGarbage, bytes) // It is garbage at once, so this runs again after the next collection.
}
