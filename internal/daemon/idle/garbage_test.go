package idle

import (
	"runtime"
	"runtime/metrics"
	"testing"
	"time"
)

func TestALargeHeapIsCollectedSooner(t *testing.T) {
	t.Setenv("GOGC", "")
	await := func(want uint64) {
		percent := []metrics.Sample{{Name: "/gc/gogc:percent"}}
		for deadline := time.Now().Add(time.Minute); ; runtime.GC() {
			if metrics.Read(percent); percent[0].Value.Uint64() == want {
				return
			} else if time.Now().After(deadline) {
				t.Fatalf("GOGC is %d, not %d", percent[0].Value.Uint64(), want)
			}
		}
	}
	LimitGarbage(32 << 20)
	large := make([]byte, 256<<20)
	await(leastPercent)
	runtime.KeepAlive(large)
	await(100)
}
