package idle

import (
	"runtime"
	"testing"
	"testing/synctest"
	"time"
)

func TestMemoryGoesBackOnlyAfterTheLastWorkEnds(t *testing.T) {
	const size, quiet = 64 << 20, time.Second
	synctest.Test(t, func(t *testing.T) {
		trimmer := NewTrimmer(quiet, 0)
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
		if settle(); trimmer.resident() >= size/2 {
			t.Errorf("%d bytes are resident", trimmer.resident())
		}
	})
}
