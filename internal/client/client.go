// Package client is the operator's side of a master: it submits jobs and watches them.
// A job runs on the master, and goes on if its watcher leaves.
package client

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"strconv"
	"time"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/config"
	"github.com/natron-cm/natron/transport"
	"github.com/natron-cm/natron/transport/pki"
	"github.com/natron-cm/natron/transport/wire"
)

// watchTimeout is how long a master may leave a Watch unanswered before it counts as gone.
const watchTimeout = wire.WatchWait + time.Minute

// Client is a connection to a master. It is safe for concurrent use.
type Client struct{ conn *transport.Conn }

// Dial connects to the master as the operator whose key cfg names, by default its local one.
func Dial(ctx context.Context, cfg *config.Master) (*Client, error) {
	credentials, err := pki.OperatorTLS(cfg.OperatorPath())
	if err != nil {
		return nil, err
	}
	conn, err := transport.Dial(ctx, transport.Client{
		Master: localAddress(cfg), TLS: credentials, Log: slog.New(slog.DiscardHandler),
		Self: transport.NewAddress(pki.PrincipalOf(credentials.Certificates[0].Leaf)),
	})
	if err != nil {
		return nil, err
	}
	return &Client{conn}, nil
}

func localAddress(cfg *config.Master) string {
	host := cfg.Interface
	if net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	return net.JoinHostPort(host, strconv.Itoa(cfg.RetPort))
}

// Close ends the connection. Jobs go on without it.
func (c *Client) Close() { c.conn.Close() }

// Exec runs a job, and calls observe for each event until every minion is accounted for.
func (c *Client) Exec(ctx context.Context, job Job, observe func(Event)) error {
	packed, err := wire.PackCall(job.Request)
	if err != nil {
		return err
	}
	accepted, err := transport.Ask(ctx, c.conn, transport.Master(), wire.SubmitJob, wire.Submission{
		Target: job.Target, Kind: job.Kind, Delimiter: job.Delimiter,
		Call: packed, Timeout: job.Timeout, Progress: job.Progress,
	})
	if err != nil {
		return err
	}
	observe(Event{Kind: Matched, Job: accepted.Job, Minions: accepted.Minions})
	for seen, done := 0, len(accepted.Minions) == 0; !done; {
		next, err := c.watch(ctx, wire.Watch{Job: accepted.Job, From: seen})
		if err != nil {
			return fmt.Errorf("cannot follow job %s, which may still be running: %w", accepted.Job, err)
		}
		for _, event := range next.Events {
			unpack(accepted.Job, event, observe)
		}
		seen, done = seen+len(next.Events), next.Done
	}
	return nil
}

func (c *Client) watch(ctx context.Context, request wire.Watch) (wire.Events, error) {
	ctx, cancel := context.WithTimeout(ctx, watchTimeout)
	defer cancel()
	return transport.Ask(ctx, c.conn, transport.Master(), wire.WatchJob, request)
}

// unpack decodes one event. What one minion sent cannot spoil the others' results, and
// kinds that a newer master adds are skipped.
func unpack(job string, packed wire.Event, observe func(Event)) {
	event := Event{Job: job, Minion: packed.Minion, Reason: packed.Reason}
	switch packed.Kind {
	case wire.Progressed:
		for _, step := range packed.Steps {
			if state, err := step.Result.Map(); err == nil {
				event.Kind, event.Key, event.State = Progressed, step.Key, state
				observe(event)
			}
		}
		return
	case wire.Returned:
		result, err := packed.Answer.Result()
		if err != nil {
			result = call.Result{Value: "ERROR: the minion's answer cannot be read: " + err.Error(), Retcode: 1}
		}
		event.Kind, event.Result = Returned, result
	case wire.Offline:
		event.Kind = Offline
	case wire.Lost:
		event.Kind = Lost
	default:
		return
	}
	observe(event)
}

// Run calls a runner, which is a function on the master.
func (c *Client) Run(ctx context.Context, request call.Request) (call.Result, error) {
	packed, err := wire.PackCall(request)
	if err != nil {
		return call.Result{}, err
	}
	answer, err := transport.Ask(ctx, c.conn, transport.Master(), wire.CallRunner, packed)
	if err != nil {
		return call.Result{}, err
	}
	return answer.Result()
}
