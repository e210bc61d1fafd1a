//go:build linux

package scale

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/natron-cm/natron/bench/report"
	"github.com/natron-cm/natron/bench/rig"
	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/client"
	"github.com/natron-cm/natron/internal/config"
	"github.com/natron-cm/natron/internal/value"
)

const (
	onlyMinion = "one"
	operators  = 16
)

// history is a master and one minion, both the real programs.
type history struct {
	*rig.Bench
	master, minion *rig.Process

	mu    sync.Mutex
	jobs  []string
	pings []string
}

func longHistory(b *rig.Bench) (err error) {
	h := &history{Bench: b}
	b.Master()
	b.Minion(onlyMinion, nil)
	b.Write("srv/one.sls", "{{ grains.bench_root }}:\n  file.managed: [contents_pillar: secret]\n")
	b.Write("pillar/top.sls", "base:\n  '*': [one]\n")
	b.Write("pillar/one.sls", "secret: "+b.Word()+"\n")
	if h.master, err = b.StartMaster(); err != nil {
		return err
	}
	if h.minion, err = b.Start("salt-minion", onlyMinion); err != nil {
		return err
	}
	counts := []int{1000, 10_000, 100_000}
	for _, count := range counts[:b.Size(len(counts), 1)] {
		count = b.Size(count, 40)
		b.Column = report.Count(count) + " jobs"
		if err := h.fill(count); err != nil {
			return err
		}
		h.weigh()
	}
	// These come last, as a listing would raise the memory that is weighed above.
	idleCPU(b, "The minion's CPU, idle, of one core", h.minion)
	idleCPU(b, "The master's CPU, idle, of one core", h.master)
	h.queries()
	b.TimeSlow("From a restart of the master until it answers", h.restart)
	return nil
}

// fill runs jobs until there have been so many. One operator applies a state, and the others ping.
func (h *history) fill(count int) error {
	if err := h.Until(20*time.Millisecond, func() error {
		up, _, err := rig.JSON[[]string](h.Bench, "salt-run", "master", "manage.up")
		if err == nil && len(up) == 0 {
			err = fmt.Errorf("%s is not up", onlyMinion)
		}
		return err
	}); err != nil {
		return err
	}
	cfg, err := config.LoadMaster(h.Path("master"))
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), h.Timeout)
	defer cancel()
	master, err := client.Dial(ctx, cfg)
	if err != nil {
		return err
	}
	defer master.Close()
	turns := make(chan struct{}, count-len(h.jobs))
	for range cap(turns) {
		turns <- struct{}{}
	}
	close(turns)
	var running errgroup.Group
	began, before := time.Now(), h.master.CPU()
	for operator := range operators {
		request := call.Request{Function: "test.ping"}
		if operator == 0 {
			request = call.Request{Function: "state.apply", Args: []value.Value{"one"}}
		}
		running.Go(func() error {
			for range turns {
				if err := h.exec(ctx, master, request); err != nil {
					return err
				}
			}
			return nil
		})
	}
	if err := running.Wait(); err != nil {
		return err
	}
	h.Record("Time for each job, 16 at once", report.Seconds, time.Since(began).Seconds()/float64(cap(turns)), nil)
	h.Record("The master's CPU for each job", report.Seconds, (h.master.CPU()-before).Seconds()/float64(cap(turns)), nil)
	return nil
}

func (h *history) exec(ctx context.Context, master *client.Client, request call.Request) error {
	var last client.Event
	if err := master.Exec(ctx, client.Job{Target: onlyMinion, Request: request}, func(event client.Event) { last = event }); err != nil {
		return err
	}
	if last.Kind != client.Returned || last.Result.Retcode != 0 {
		return fmt.Errorf("%s failed: %s %s", request.Function, last.Reason, value.Repr(last.Result.Value))
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.jobs = append(h.jobs, last.Job); request.Function == "test.ping" {
		h.pings = append(h.pings, last.Job)
	}
	return nil
}

func (h *history) weigh() {
	time.Sleep(time.Duration(h.Size(20, 0)) * time.Second) // The store keeps what it has just written in memory for a while.
	memory, err := h.master.Heap()
	h.Record("The master's memory, less its program", report.Bytes, memory, err)
	memory, err = h.minion.Heap()
	h.Record("The minion's memory, less its program", report.Bytes, memory, err)
}

func (h *history) queries() {
	slices.Sort(h.jobs)
	h.TimeSlow("`jobs.list_jobs`", h.listing(h.jobs))
	h.Time("`jobs.list_jobs last=10`", h.listing(h.jobs[len(h.jobs)-10:], "last=10"))
	h.Time("`jobs.lookup_jid`", h.lookUp)
}

func (h *history) listing(want []string, args ...string) rig.Sample {
	return func() (time.Duration, error) {
		listed, took, err := rig.JSON[map[string]struct{ Target string }](h.Bench, "salt-run", "master", append([]string{"jobs.list_jobs"}, args...)...)
		if err == nil && (len(listed) != len(want) || slices.ContainsFunc(want, func(id string) bool { return listed[id].Target != onlyMinion })) {
			err = fmt.Errorf("the %d jobs that are listed are not the %d wanted", len(listed), len(want))
		}
		return took, err
	}
}

func (h *history) lookUp() (time.Duration, error) {
	id := h.pings[h.Random.Uint64()%uint64(len(h.pings))]
	answers, took, err := rig.JSON[map[string]bool](h.Bench, "salt-run", "master", "jobs.lookup_jid", id)
	if err == nil && !answers[onlyMinion] {
		err = fmt.Errorf("job %s has the answers %v", id, answers)
	}
	return took, err
}

func (h *history) restart() (took time.Duration, err error) {
	h.master.Stop()
	began := time.Now()
	if h.master, err = h.StartMaster(); err == nil {
		_, err = h.lookUp()
	}
	return time.Since(began), err
}
