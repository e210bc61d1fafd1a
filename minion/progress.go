package minion

import (
	"context"
	"sync"
	"time"

	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/minion/link"
	"github.com/natron-cm/natron/transport/wire"
)

// reportInterval batches progress: a run that is over sooner sends none.
const reportInterval = 100 * time.Millisecond

// maxOutput bounds the output in one report.
const maxOutput = 256 << 10

// reporter tells the master of states as they finish, and of a command's output. It never holds up the run.
type reporter struct {
	stop func()

	mu     sync.Mutex
	steps  []wire.Step
	output []byte
	behind bool // Some output did not fit, so no more is sent: the result has the rest.
}

func startReporter(ctx context.Context, master *link.Link, job string) *reporter {
	ctx, cancel := context.WithCancel(ctx)
	var sender sync.WaitGroup
	r := &reporter{stop: func() { cancel(); sender.Wait() }}
	sender.Go(func() {
		for tick := time.Tick(reportInterval); ; {
			select {
			case <-ctx.Done():
				return
			case <-tick:
			}
			if steps, output := r.take(); steps != nil || output != "" {
				// The result has every state, so a report that is lost costs nothing.
				_, _ = link.Ask(ctx, master, wire.Report, wire.ProgressReport{Job: job, Steps: steps, Output: output})
			}
		}
	})
	return r
}

func (r *reporter) add(key string, result *value.Map) {
	if packed, err := wire.Pack(result); err == nil {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.steps = append(r.steps, wire.Step{Key: key, Result: packed})
	}
}

func (r *reporter) print(lines string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.behind = r.behind || len(r.output)+len(lines) > maxOutput; !r.behind {
		r.output = append(r.output, lines...)
	}
}

func (r *reporter) take() (steps []wire.Step, output string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	steps, output, r.steps, r.output = r.steps, string(r.output), nil, nil
	return steps, output
}
