// Package minion runs functions on this host: as a daemon that takes jobs from
// its master, or once, for `natron call`.
package minion

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/natron-cm/natron/internal/config"
	"github.com/natron-cm/natron/internal/idle"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/minion/link"
	"github.com/natron-cm/natron/transport"
	"github.com/natron-cm/natron/transport/wire"
)

type daemon struct {
	*member
	ledger  ledger
	trimmer *idle.Trimmer
	jobs    sync.WaitGroup
}

// Run takes jobs from the master until ctx ends. It connects again by itself whenever it must.
func Run(ctx context.Context, cfg *config.Minion, log *slog.Logger) error {
	h, err := newHost(ctx, cfg, log)
	if err != nil {
		return err
	}
	if err := checkDuties(h); err != nil {
		return err
	}
	d := &daemon{trimmer: idle.NewTrimmer(time.Second, 4<<20)}
	d.member, err = join(ctx, h, []transport.Route{
		transport.Obey(wire.StartJob, func(job wire.Job) error { return d.start(ctx, job) }),
		transport.Obey(wire.CheckJob, d.check),
	})
	if ctx.Err() != nil {
		return nil // Being stopped while waiting to be accepted is no failure.
	} else if err != nil {
		return err
	}
	defer d.files.Flush()
	defer d.jobs.Wait()
	d.jobs.Go(func() { d.trimmer.Run(ctx) })
	d.jobs.Go(func() { d.identity.Maintain(ctx) })
	d.jobs.Go(d.startDuties(ctx))
	d.link.Keep(ctx)
	return nil
}

func (d *daemon) check(job wire.JobRef) error {
	link.Tell(d.link, wire.SayAlive, wire.Alive{Job: job.ID, Running: d.ledger.running(job.ID)})
	return nil
}

// start runs each job in a goroutine of its own, so a long one holds up no other.
// Only the master can publish on the subject that jobs come by.
func (d *daemon) start(ctx context.Context, job wire.Job) error {
	if job.Minion != d.cfg.ID {
		return fmt.Errorf("job %s is for %s", job.ID, job.Minion)
	}
	if !d.ledger.begin(job.ID) {
		return fmt.Errorf("job %s has come before", job.ID)
	}
	d.jobs.Go(func() {
		defer d.trimmer.Busy()()
		defer d.ledger.end(job.ID)
		if err := d.run(ctx, job); err != nil && ctx.Err() == nil {
			d.log.Error("a job has failed", "job", job.ID, "function", job.Call.Function, "error", err)
		}
	})
	return nil
}

func (d *daemon) run(ctx context.Context, job wire.Job) error {
	// A host that thaws must not start what was reported as lost. But its clock may just be wrong, so the master decides.
	if time.Now().UnixMilli() > job.Expires {
		wanted, err := link.Ask(ctx, d.link, wire.ConfirmJob, wire.JobRef{ID: job.ID})
		if err != nil || !wanted {
			return errors.Join(errors.New("it expired before it could start"), err)
		}
	}
	d.log.Info("running a job", "job", job.ID, "function", job.Call.Function)
	answer := d.answer(ctx, job)
	if ctx.Err() != nil {
		return ctx.Err() // A job that was cut short has no result.
	}
	_, err := link.Ask(ctx, d.link, wire.Return, wire.Result{Job: job.ID, Answer: answer})
	if _, refused := errors.AsType[transport.Refusal](err); refused || errors.Is(err, transport.ErrTooLarge) {
		failure := wire.Failure(fmt.Errorf("the job ran, and its result cannot be sent: %w", err))
		_, err = link.Ask(ctx, d.link, wire.Return, wire.Result{Job: job.ID, Answer: failure})
	}
	return err
}

func (d *daemon) answer(ctx context.Context, job wire.Job) wire.Answer {
	request, err := job.Call.Request()
	if err != nil {
		return wire.Failure(err)
	}
	// Another process, such as `natron call grains.setval`, may have changed the grains.
	if d.grainsFileTime() != d.edited.Load() {
		if err := d.refreshGrains(ctx); err != nil {
			d.log.Error("the new grains cannot be used", "error", err)
		}
		job.Pillar, job.Environments = nil, nil // Both were chosen by the old grains.
	}
	var progress func(string, *value.Map)
	if job.Progress {
		reporter := startReporter(ctx, d.link, job.ID)
		defer reporter.stop()
		progress = reporter.add
	}
	return wire.PackAnswer(d.execute(ctx, job, request, progress))
}
