//go:build unix

package fleet

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/natron-cm/natron/internal/client"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/test/process"
	"github.com/natron-cm/natron/transport/wire"
)

func sizeFrom(variable string, usual int) int {
	if n, err := strconv.Atoi(os.Getenv(variable)); err == nil {
		return n
	}
	return usual
}

// acknowledged is a job that the master has confirmed, and the results that its watcher saw.
type acknowledged struct {
	id, mark string
	queued   bool
	minions  []string
	seen     []string
}

// `make chaos` runs this at full size.
func TestNoJobIsLostOrRunsTwiceWhateverDies(t *testing.T) {
	t.Parallel()
	ids, faults, seed := numbered(sizeFrom("NATRON_CHAOS_MINIONS", 8)), sizeFrom("NATRON_CHAOS_FAULTS", 12), sizeFrom("NATRON_CHAOS_SEED", 1)
	f := startMaster(t, "auto_accept: true")
	var cut func()
	f.port, cut = relay(t, f.port)
	for _, id := range ids {
		f.minion(id, id).start()
	}
	f.awaitUp(ids...)

	ctx, stop := context.WithCancel(t.Context())
	var stream sync.WaitGroup
	var jobs []*acknowledged
	stream.Go(func() { jobs = streamJobs(ctx, f, ids, rand.New(rand.NewPCG(uint64(seed), 1))) })
	random := rand.New(rand.NewPCG(uint64(seed), 2))
	for fault := range faults {
		process.Eventually(t, "half the fleet is up", func() bool {
			up, err := f.operator.Run(ctx, request("manage.up"))
			names, _ := value.Sequence(up.Value)
			return err == nil && len(names) >= len(ids)/2
		})
		time.Sleep(time.Duration(random.IntN(400+4*len(ids))) * time.Millisecond)
		switch fault % 3 {
		case 0:
			f.master.Kill()
			f.master.start()
		case 1:
			for _, i := range random.Perm(len(ids))[:2+len(ids)/10] {
				f.minions[ids[i]].Kill()
				f.minions[ids[i]].start()
			}
		case 2:
			cut()
		}
	}
	stop()
	stream.Wait()
	process.Eventually(t, "the master answers", func() bool { _, err := f.operator.Run(t.Context(), request("manage.up")); return err == nil })
	f.awaitUp(ids...)

	fates := map[string]int{}
	for _, job := range jobs {
		process.Eventually(t, "job "+job.id+" has ended everywhere", func() bool {
			return !slices.ContainsFunc(f.status(job.id).Entries(), func(e value.Entry) bool {
				return e.Value == "running" || e.Value == "queued" || e.Value == "lost"
			})
		})
		got := f.watch(job.id)
		for _, host := range job.minions {
			fate, ran := describe(got[host]), slices.Contains(f.marks(host), job.mark)
			if fate == job.mark {
				fate = "returned"
			}
			fates[fate]++
			switch {
			case fate == "returned" && ran:
			case slices.Contains(job.seen, host):
				t.Errorf("job %s on %s: its watcher saw a result, and the history says %s", job.id, host, fate)
			case fate == "interrupted", fate == "offline" && !ran && !job.queued:
			default:
				t.Errorf("job %s on %s: %s (%s), and ran is %t", job.id, host, fate, got[host].Reason, ran)
			}
		}
	}
	for _, host := range ids {
		if marks := slices.Sorted(slices.Values(f.marks(host))); len(slices.Compact(slices.Clone(marks))) != len(marks) {
			t.Errorf("%s ran a job twice: %s", host, marks)
		}
	}
	if t.Logf("%d minions, %d faults, %d jobs: %v", len(ids), faults, len(jobs), fates); fates["returned"] == 0 {
		t.Error("no job ran")
	}
}

// streamJobs submits plain, queued and paced jobs until ctx ends.
func streamJobs(ctx context.Context, f *fleet, ids []string, random *rand.Rand) (jobs []*acknowledged) {
	var mu sync.Mutex
	var watchers sync.WaitGroup
	for n := 0; ctx.Err() == nil; n++ {
		time.Sleep(time.Duration(60+len(ids)) * time.Millisecond)
		target := "*"
		if len(ids) > 20 && n%10 != 0 {
			target = fmt.Sprintf("*%d", random.IntN(10))
		}
		a := &acknowledged{mark: fmt.Sprint("job", n), queued: n%3 == 1}
		job := marking(target, a.mark, fmt.Sprintf("sleep 0.%d; echo %s", random.IntN(3), a.mark))
		if job.Timeout = 0; a.queued {
			job.Queue = time.Hour
		} else if n%3 == 2 {
			job.Rollout.Window = wire.Share{Amount: 50, Percent: true}
		}
		watchers.Go(func() {
			// It fails if the master is down, which is no fault: such a job is not acknowledged.
			_ = f.operator.Exec(ctx, job, func(event client.Event) {
				mu.Lock()
				defer mu.Unlock()
				switch event.Kind {
				case client.Matched:
					a.id, a.minions, jobs = event.Job, event.Minions, append(jobs, a)
				case client.Returned:
					a.seen = append(a.seen, event.Minion)
				}
			})
		})
	}
	watchers.Wait()
	return jobs
}
