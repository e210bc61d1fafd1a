package idle

import (
	"runtime"
	"runtime/metrics"
	"testing"
	"time"
)

func TestGarbageIsBoundedBothWays(t *testing.T) {
	const mib = 1 << 20
	for _, c := range []struct {
		live, rate float64
		want       int
	}{
		{0, 0, 100}, {8 * mib, 10 * mib, 100}, {8 * mib, 300 * mib, 150}, {2 * mib, 5000 * mib, 400},
		{100 * mib, 5000 * mib, 100}, {320 * mib, 0, 50}, {2000 * mib, 5000 * mib, 25},
	} {
		if got := growthPercent(c.live, c.rate); got != c.want {
			t.Errorf("%+v: got %d", c, got)
		}
	}
}

func TestThePaceFollowsTheHeap(t *testing.T) {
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
	PaceCollector()
	large := make([]byte, 5*mostGarbage)
	await(leastPercent)
	runtime.KeepAlive(large)
	await(100)
}
