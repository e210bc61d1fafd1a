package api

import (
	"errors"
	"net/http"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/clock"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/transport/wire"
)

type submission struct {
	Target   string `arg:"target,required"`
	Kind     string `arg:"target_type" default:"glob"`
	Function string `arg:"function,required"`
	Arguments
	Wait        bool    `arg:"wait"`
	Timeout     float64 `arg:"timeout"`
	Queue       float64 `arg:"queue"`
	BatchSize   int     `arg:"batch_size"`
	Canary      int     `arg:"canary"`
	MaxFailures int     `arg:"max_failures"`
}

func count(n int) wire.Share { return wire.Share{Amount: float64(n)} }

func (x exchange) submit() error {
	s, err := read[submission](x)
	if err != nil {
		return err
	}
	packed, err := wire.PackCall(call.Request{Function: s.Function, Args: s.Args, Kwargs: s.Kwargs})
	if err != nil {
		return err
	}
	accepted, err := x.Submit(x.r.Context(), x.from, wire.Submission{
		Target: s.Target, Kind: s.Kind, Call: packed, Async: !s.Wait, Timeout: clock.Seconds(s.Timeout), Queue: clock.Seconds(s.Queue),
		Rollout: wire.Rollout{Window: count(s.BatchSize), Canaries: count(s.Canary), Failures: count(s.MaxFailures)},
	})
	switch {
	case err != nil:
		return err
	case len(accepted.Minions) == 0:
		return errors.New("no minions matched the target")
	case s.Wait:
		return x.stream(accepted)
	}
	x.w.WriteHeader(http.StatusAccepted)
	return x.send(started(accepted))
}

func started(job wire.Accepted) *value.Map {
	return value.MapOf("event", "started", "jid", job.Job, "minions", value.ListOf(job.Minions))
}

func (x exchange) attach() error {
	accepted, err := x.Attach(x.r.Context(), x.from, wire.Attachment{Job: x.r.PathValue("id"), Patient: true})
	if err != nil {
		return err
	}
	return x.stream(accepted)
}

// stream writes one line for each event. The last says whether the stream is whole.
func (x exchange) stream(job wire.Accepted) error {
	x.w.Header().Set("Content-Type", "application/x-ndjson")
	err := x.send(started(job))
	var next wire.Events
	for watch := (wire.Watch{Job: job.Job, Feed: job.Feed}); err == nil && !next.Done; watch.From += len(next.Events) {
		if err = errors.Join(http.NewResponseController(x.w).Flush(), x.authorize()); err == nil {
			next, err = x.Watch(x.r.Context(), x.from, watch)
		}
		for _, event := range next.Events {
			if err == nil && event.Kind != wire.Progressed {
				err = x.send(eventValue(event))
			}
		}
	}
	last := value.MapOf("event", "done")
	if err != nil {
		last = value.MapOf("event", "error", "error", err.Error())
	}
	_ = x.send(last) // The status has gone out, so there is no other way to report.
	return nil
}

func eventValue(event wire.Event) *value.Map {
	line := value.MapOf("event", event.Kind.String(), "minion", event.Minion)
	if event.Kind != wire.Returned {
		line.Set("reason", event.Reason)
		return line
	}
	result, err := event.Answer.Result()
	if err != nil {
		result = call.Result{Value: "ERROR: the minion's answer cannot be read: " + err.Error(), Retcode: 1}
	}
	line.Update(value.MapOf("return", result.Value, "retcode", result.Retcode))
	return line
}
