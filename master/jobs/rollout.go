package jobs

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/natron-cm/natron/master/history"
	"github.com/natron-cm/natron/master/registry"
	"github.com/natron-cm/natron/transport/wire"
)

// lineUp chooses a job's minions, and the order of their turns. Those that can take it
// come first, so that a subset or a canary is not spent on one that cannot.
func (e *Engine) lineUp(s wire.Submission, minions []string, problems map[string]error) []string {
	if s.Subset == 0 && s.Rollout == (wire.Rollout{}) {
		return minions
	}
	var up, down []string
	for _, minion := range minions {
		if _, presence := e.Registry.Locate(minion); presence == registry.Present && problems[minion] == nil {
			up = append(up, minion)
		} else {
			down = append(down, minion)
		}
	}
	if s.Subset > 0 {
		rand.Shuffle(len(up), func(a, b int) { up[a], up[b] = up[b], up[a] })
	}
	return append(up, down...)[:min(cmp.Or(s.Subset, len(minions)), len(minions))]
}

// pace is the sliding window of a rollout. For any other job, it has room for all.
type pace struct {
	window, failureLimit int
	canaries             []string
	wait                 time.Duration

	next     int // Minions before this one have had their turn.
	running  int
	resting  []time.Time // When places that wait are free again, in order.
	failures int
	stopped  string // Why no more start.
}

// count rounds a percentage up, so that any share of a job is at least one minion.
func count(s wire.Share, total int) int {
	if s.Percent {
		s.Amount = s.Amount * float64(total) / 100
	}
	return int(min(math.Ceil(s.Amount), float64(total)))
}

func newPace(job *history.Job) pace {
	r, total := job.Asked.Rollout, len(job.Minions)
	return pace{
		window: cmp.Or(count(r.Window, total), total), failureLimit: count(r.Failures, total),
		canaries: job.Minions[:count(r.Canaries, total)], wait: r.Wait,
	}
}

// leave takes a minion out of the window. Now is zero for one that left under an earlier master.
func (p *pace) leave(minion string, kind wire.EventKind, succeeded bool, now time.Time) {
	p.running--
	if p.wait > 0 && !now.IsZero() && kind != wire.Offline && kind != wire.Skipped {
		p.resting = append(p.resting, now.Add(p.wait))
	}
	if succeeded || kind == wire.Skipped || p.stopped != "" {
		return
	}
	if p.failures++; slices.Contains(p.canaries, minion) {
		p.stopped = fmt.Sprintf("the rollout stopped, as the canary %s failed", minion)
	} else if p.failures == p.failureLimit {
		p.stopped = fmt.Sprintf("the rollout stopped, as failures reached %d", p.failures)
	}
}

// rest makes every free place wait, for a master that does not know when they became free.
func (p *pace) rest(now time.Time) {
	if p.wait > 0 {
		p.resting = slices.Repeat([]time.Time{now.Add(p.wait)}, max(p.window-p.running, 0))
	}
}

// hasRoom reports whether the next minion may start.
func (p *pace) hasRoom(now time.Time) bool {
	for len(p.resting) > 0 && !p.resting[0].After(now) {
		p.resting = p.resting[1:]
	}
	taken := p.running + len(p.resting)
	if p.next > 0 && p.next == len(p.canaries) {
		return taken == 0
	}
	return taken < p.window
}

// advance gives minions their turns, or skips them once the job has stopped.
func (j *job) advance(now time.Time) {
	p := &j.pace
	if j.cancelled {
		p.stopped = cancelledReason
	}
	for ; p.next < len(j.Minions); p.next++ {
		switch t := j.targets[j.Minions[p.next]]; {
		case t == nil || t.phase != held:
		case p.stopped != "":
			j.skip(t, p.stopped)
		case !p.hasRoom(now) || j.inTurns() && j.engine.draining.Load():
			return
		default:
			p.running++
			j.enqueue(t)
		}
	}
}
