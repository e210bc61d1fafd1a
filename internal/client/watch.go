package client

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/clock"
	"github.com/natron-cm/natron/transport"
	"github.com/natron-cm/natron/transport/wire"
)

const (
	// watchTimeout is how long a master may leave a Watch unanswered before it counts as gone.
	watchTimeout = wire.WatchWait + time.Minute
	// A master that has gone is tried again for this long.
	outage         = time.Minute
	redialInterval = 200 * time.Millisecond
)

func (c *Client) submit(ctx context.Context, job Job, async bool) (wire.Accepted, error) {
	packed, err := wire.PackCall(job.Request)
	if err != nil {
		return wire.Accepted{}, err
	}
	accepted, err := ask(ctx, c, wire.SubmitJob, wire.Submission{
		Target: job.Target, Kind: job.Kind, Delimiter: job.Delimiter, Call: packed, Timeout: job.Timeout, Progress: job.Progress,
		Async: async, Queue: job.Queue, Subset: job.Subset, Rollout: job.Rollout,
	})
	if errors.Is(err, transport.ErrDisconnected) {
		err = fmt.Errorf("%w before the master confirmed the job; jobs.list_jobs shows whether it started", err)
	}
	return accepted, err
}

// Submit starts a job and returns its id, once the master has stored it. The id is empty if nothing matched.
func (c *Client) Submit(ctx context.Context, job Job) (string, error) {
	accepted, err := c.submit(ctx, job, true)
	return accepted.Job, err
}

// Exec runs a job, and calls observe for each event until every minion is accounted for.
func (c *Client) Exec(ctx context.Context, job Job, observe func(Event)) error {
	accepted, err := c.submit(ctx, job, false)
	if err != nil {
		return err
	}
	return c.follow(ctx, accepted, false, observe)
}

// Attach is Exec for a job that has started, or ended. If patient, it also waits for the queued minions.
func (c *Client) Attach(ctx context.Context, id string, patient bool, observe func(Event)) error {
	accepted, err := ask(ctx, c, wire.AttachJob, wire.Attachment{Job: id, Patient: patient})
	if err != nil {
		return err
	}
	return c.follow(ctx, accepted, patient, observe)
}

// follow goes on across a restart of the master, whose new feed repeats the ends that were already seen.
func (c *Client) follow(ctx context.Context, feed wire.Accepted, patient bool, observe func(Event)) error {
	id, ended := feed.Job, make(map[string]bool, len(feed.Minions))
	observe(Event{Kind: Matched, Job: id, Minions: feed.Minions, Function: feed.Function})
	for seen, done := 0, len(feed.Minions) == 0; !done; {
		next, err := c.watch(ctx, wire.Watch{Job: id, Feed: feed.Feed, From: seen})
		if err != nil && ctx.Err() == nil {
			if errors.Is(err, transport.ErrDisconnected) {
				observe(Event{Kind: Reconnecting, Job: id})
			}
			feed, err = c.reattach(ctx, wire.Attachment{Job: id, Patient: patient})
			seen = 0
		}
		if err != nil {
			return fmt.Errorf("cannot follow job %s, which may still be running: %w", id, err)
		}
		for _, event := range next.Events {
			if !ended[event.Minion] {
				ended[event.Minion] = event.Kind != Progressed
				unpack(id, event, observe)
			}
		}
		seen, done = seen+len(next.Events), next.Done
	}
	return nil
}

func (c *Client) watch(ctx context.Context, request wire.Watch) (wire.Events, error) {
	ctx, cancel := context.WithTimeout(ctx, watchTimeout)
	defer cancel()
	return ask(ctx, c, wire.WatchJob, request)
}

func (c *Client) reattach(ctx context.Context, request wire.Attachment) (wire.Accepted, error) {
	ctx, cancel := context.WithTimeout(ctx, outage)
	defer cancel()
	for {
		feed, err := ask(ctx, c, wire.AttachJob, request)
		if _, refused := errors.AsType[transport.Refusal](err); err == nil || refused || errors.Is(err, errClosed) {
			return feed, err
		}
		if clock.Sleep(ctx, redialInterval) != nil {
			return feed, err
		}
	}
}

// unpack decodes one event. What one minion sent cannot spoil the others' results.
func unpack(job string, packed wire.Event, observe func(Event)) {
	event := Event{Kind: packed.Kind, Job: job, Minion: packed.Minion, Reason: packed.Reason, Output: packed.Output}
	if packed.Kind == Returned {
		var err error
		if event.Result, err = packed.Answer.Result(); err != nil {
			event.Result = call.Result{Value: "ERROR: the minion's answer cannot be read: " + err.Error(), Retcode: 1}
		}
	}
	if packed.Kind != Progressed || packed.Output != "" {
		observe(event)
	}
	for _, step := range packed.Steps {
		if state, err := step.Result.Map(); err == nil {
			observe(Event{Kind: Progressed, Job: job, Minion: packed.Minion, Key: step.Key, State: state})
		}
	}
}
