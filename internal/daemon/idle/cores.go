package idle

import (
	"os"
	"runtime"
	"time"
)

// The wait between looks at the use of the one core doubles between these, so work that mostly waits costs nothing.
const (
	firstLook = 20 * time.Millisecond
	lastLook  = time.Second
)

// governor gives the process more cores when it is short of them.
type governor struct {
	timer   *time.Timer
	cpuTime func() time.Duration
	wait    time.Duration
	looked  time.Time // Zero until the first look at this work.
	used    time.Duration
}

// HoldBackCores keeps the process on one core until some work uses most of it, unless GOMAXPROCS is set. A short job
// is over sooner than threads can be woken to share it, and each core has memory of its own. Call it before any work.
func (t *Trimmer) HoldBackCores() {
	if os.Getenv("GOMAXPROCS") == "" {
		runtime.GOMAXPROCS(1)
		t.cores = &governor{timer: time.NewTimer(firstLook), cpuTime: cpuTime}
		t.cores.timer.Stop()
	}
}

func (g *governor) watch() {
	g.wait, g.looked = firstLook, time.Time{}
	g.timer.Reset(g.wait)
}

func (g *governor) look() {
	now, used := time.Now(), g.cpuTime()
	if !g.looked.IsZero() && used-g.used > now.Sub(g.looked)/2 {
		runtime.SetDefaultGOMAXPROCS()
		return
	}
	g.looked, g.used, g.wait = now, used, min(2*g.wait, lastLook)
	g.timer.Reset(g.wait)
}
