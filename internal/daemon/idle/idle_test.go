package idle

import (
	"runtime"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestMemoryGoesBackOnlyAfterTheLastWorkEnds(t *testing.T) {
	const size, quiet = 64 << 20, time.Second
	synctest.Test(t, func(t *testing.T) {
		trimmer := NewTrimmer(quiet)
		first, second := trimmer.Busy(), trimmer.Busy()
		go trimmer.Run(t.Context())
		runtime.KeepAlive(make([]byte, size))
		settle := func() { time.Sleep(2 * quiet); synctest.Wait() }
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		first()
		settle()
		if runtime.ReadMemStats(&after); after.NumForcedGC != before.NumForcedGC {
			t.Error("it collected during work")
		}
		second()
		if settle(); resident() >= size/2 {
			t.Errorf("%d bytes are resident", resident())
		}
	})
}

func TestOnlyWorkThatFillsItsCoreGetsMore(t *testing.T) {
	t.Setenv("GOMAXPROCS", "")
	all := runtime.GOMAXPROCS(0)
	defer runtime.GOMAXPROCS(all)
	synctest.Test(t, func(t *testing.T) {
		trimmer := NewTrimmer(time.Second)
		trimmer.HoldBackCores()
		var working atomic.Bool
		start := time.Now()
		trimmer.cores.cpuTime = func() time.Duration {
			if working.Load() {
				return time.Since(start)
			}
			return 0
		}
		go trimmer.Run(t.Context())
		expect := func(after time.Duration, want int) {
			t.Helper()
			time.Sleep(after)
			if synctest.Wait(); runtime.GOMAXPROCS(0) != want {
				t.Errorf("it has %d cores, not %d", runtime.GOMAXPROCS(0), want)
			}
		}
		trimmer.Busy()()
		expect(time.Minute, 1)
		done := trimmer.Busy()
		expect(time.Minute, 1)
		working.Store(true)
		expect(2*lastLook, all)
		done()
		expect(2*time.Second, 1)
	})
}
