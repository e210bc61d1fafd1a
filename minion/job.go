package minion

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/clock"
	"github.com/natron-cm/natron/internal/daemon/restart"
	"github.com/natron-cm/natron/internal/modules/saltutil"
	"github.com/natron-cm/natron/minion/link"
	"github.com/natron-cm/natron/minion/spool"
	"github.com/natron-cm/natron/transport/wire"
)

const (
	// syncDelay spares a result the sync if the master stores it sooner, as it nearly always does.
	syncDelay = 100 * time.Millisecond
	// The wait before a result is offered again doubles between these.
	firstRetry = time.Second
	lastRetry  = 15 * time.Second
	// A result that is not kept has at most this size, and this time left before its job expires.
	glanceBytes  = 16 << 10
	glanceMargin = 10 * time.Second
)

// start runs each job in a goroutine of its own, so a long one holds up no other.
// Only the master can publish on the subject that jobs come by. Admission ends as the daemon begins to stop.
func (d *daemon) start(ctx, admission context.Context, job wire.Job) error {
	if job.Minion != d.cfg.ID {
		return fmt.Errorf("job %s is for %s", job.ID, job.Minion)
	}
	running, stop := context.WithCancelCause(ctx)
	fresh, draining := d.ledger.begin(job.ID, job.Call.Function, stop)
	if !fresh {
		stop(nil)
		return nil
	}
	d.jobs.Go(func() {
		defer stop(nil)
		if err := d.admit(admission, job, draining); err != nil {
			d.log.Warn("a job was not started", "job", job.ID, "function", job.Call.Function, "reason", err)
			// The job is forgotten first, since the master may answer by sending it again.
			d.ledger.end(job.ID, false)
			link.Tell(d.link, wire.Return, wire.Result{Job: job.ID, Instead: wire.Offline, Reason: err.Error()})
			return
		}
		run := restartable(d.cfg, job.ID, false, func() (wire.Call, error) { return job.Call, nil })
		result, entry := d.run(restart.With(running, run), job)
		d.ledger.finish(job.ID)
		if d.isGlance(job, result) {
			link.Tell(d.link, wire.Glance, result)
			d.ledger.end(job.ID, false) // If the result is lost, the master sends the job again.
			return
		}
		if d.deliver(ctx, result, entry); run.Suspended() {
			d.goDown(ctx, job.ID)
		}
	})
	return nil
}

// repeatable reports whether a job only reads. One that brings trees that its function does not need may be a plugin's.
func (d *daemon) repeatable(job wire.Job) bool {
	overridable := len(job.Environments) > 0 && d.functions[job.Call.Function].Needs&call.NeedsFiles == 0
	return d.functions.Repeatable(job.Call.Function) && !overridable
}

// isGlance reports whether a job is cheaper to repeat than its result is to acknowledge, and there is still time for that.
func (d *daemon) isGlance(job wire.Job, result wire.Result) bool {
	return d.repeatable(job) && result.Instead == 0 && len(result.Answer.Value) <= glanceBytes &&
		time.Until(time.UnixMilli(job.Expires)) > glanceMargin && d.link.Connected()
}

var errStopping = errors.New("its daemon is stopping")

// admit says why a job must not start.
func (d *daemon) admit(ctx context.Context, job wire.Job, draining bool) error {
	// What holds up a drain can still be looked at, and killed.
	if draining && !strings.HasPrefix(job.Call.Function, "saltutil.") {
		return errStopping
	}
	// A host that thaws must not start what was reported as lost. But its clock may just be wrong, so the master decides.
	if time.Now().UnixMilli() <= job.Expires {
		return nil
	}
	wanted, err := link.Ask(ctx, d.link, wire.ConfirmJob, wire.JobRef{ID: job.ID})
	if ctx.Err() != nil {
		return errStopping
	} else if err == nil && !wanted {
		return errors.New("the job expired before it could start")
	}
	return err
}

// run calls the function. One that only reads is safe to repeat, and so leaves no record.
func (d *daemon) run(ctx context.Context, job wire.Job) (result wire.Result, entry *spool.Entry) {
	defer d.busy()()
	result.Job = job.ID
	if !d.repeatable(job) {
		var err error
		if entry, err = d.spool.Begin(job.ID); err != nil {
			result.Answer = wire.Failure(fmt.Errorf("the job was not run, as the minion cannot record it: %w", err))
			return result, nil
		}
	}
	d.log.Info("running a job", "job", job.ID, "function", job.Call.Function)
	result.Answer = d.answer(saltutil.WithJobs(ctx, d.ledger, job.ID), job)
	// A function that got to its end regardless has a result like any other.
	if cut, ok := errors.AsType[cutShort](context.Cause(ctx)); ok && result.Answer.Retcode != 0 {
		result.Instead, result.Reason = cut.kind, cut.reason
	}
	if entry != nil {
		d.warnOf(entry.Write(result))
	}
	return result, entry
}

func (d *daemon) answer(ctx context.Context, job wire.Job) wire.Answer {
	request, err := job.Call.Request()
	if err = errors.Join(err, context.Cause(ctx)); err != nil { // It may have been killed before it began.
		return wire.Failure(err)
	}
	// Another process, such as `natron call grains.setval`, may have changed the grains.
	if d.grainsFileTime() != d.edited.Load() {
		if err := d.refreshGrains(ctx); err != nil {
			d.log.Error("the new grains cannot be used", "error", err)
		}
		job.Pillar, job.Environments = nil, nil // Both were chosen by the old grains.
	}
	var follow *follower
	if job.Progress {
		reporter := startReporter(ctx, d.link, job.ID)
		defer reporter.stop()
		follow = &follower{reporter.add, reporter.print}
	}
	return wire.PackResult(request.Function, d.execute(ctx, job, request, follow))
}

// deliver offers a result until the master has stored it. If ctx ends first, the next daemon goes on from the entry.
func (d *daemon) deliver(ctx context.Context, result wire.Result, entry *spool.Entry) {
	defer d.ledger.end(result.Job, true)
	if entry != nil {
		soon, cancel := context.WithCancel(ctx)
		synced := make(chan struct{})
		go func() {
			defer close(synced)
			select {
			case <-time.After(syncDelay):
			case <-soon.Done():
				if ctx.Err() == nil {
					return
				}
			}
			d.warnOf(entry.Sync())
		}()
		defer func() {
			cancel()
			if <-synced; ctx.Err() == nil {
				d.warnOf(entry.Release())
			}
		}()
	}
	for wait := firstRetry; ; wait = min(2*wait, lastRetry) {
		done := d.busy()
		_, err := link.Ask(ctx, d.link, wire.Return, result)
		if done(); err == nil || ctx.Err() != nil {
			return
		}
		if wait == firstRetry {
			d.log.Warn("the master has not stored a result; it is kept", "job", result.Job, "error", err)
		}
		if clock.Sleep(ctx, wait) != nil {
			return
		}
	}
}

func (d *daemon) warnOf(err error) {
	if err != nil {
		d.log.Error("the spool cannot be written", "error", err)
	}
}
