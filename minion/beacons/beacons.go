// Package beacons owns the beacons setting: watching files, services and disks, and sending events about them.
package beacons

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/call/args"
	"github.com/natron-cm/natron/internal/clock"
	"github.com/natron-cm/natron/internal/daemon/schedule"
	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/value"
)

// Host is what beacons need of the minion.
type Host struct {
	Call       func(context.Context, call.Request) call.Result
	Send       func(ctx context.Context, tag string, data *value.Map) // The tag is what follows salt/beacon/ID/.
	InStateRun func() bool
	Log        *slog.Logger
}

// beacon is one entry of the setting.
type beacon struct {
	Host
	name       string
	Module     string     `arg:"beacon_module"`
	Enabled    bool       `arg:"enabled" default:"true"`
	Interval   float64    `arg:"interval" default:"1"`
	Once       bool       `arg:"run_once"`
	NotInState bool       `arg:"disable_during_state_run"`
	Own        *value.Map `arg:"**"` // What its module reads.
}

// Tasks reads the setting. It returns a task for each beacon that is right, and the problems of the others.
func Tasks(setting *value.Map, h Host) (tasks []schedule.Task, err error) {
	if enabled, given := setting.Get("enabled"); given && !value.Truthy(enabled) {
		return nil, nil
	}
	var problems diag.List
	for _, e := range setting.Entries() {
		b := &beacon{Host: h, name: value.Str(e.Key)}
		if b.name == "enabled" {
			continue
		}
		if watch, err := b.read(e.Value); err != nil {
			problems = append(problems, schedule.Problems("beacon", e, err)...)
		} else if b.Enabled {
			tasks = append(tasks, schedule.Task{Name: "beacon/" + b.name, Definition: e.Value, Run: func(ctx context.Context, _ func(func(context.Context))) { watch(ctx) }})
		}
	}
	return tasks, problems.Err()
}

func (b *beacon) read(definition value.Value) (watch func(context.Context), err error) {
	listed := call.ListedRequest("", definition)
	if len(listed.Args) > 0 {
		return nil, errors.New("want a list of options, each with a name")
	}
	b.Module = b.name
	if err := args.Bind(b, nil, listed.Kwargs); err != nil || !b.Enabled {
		return nil, err
	}
	if !(b.Interval >= 0.01 && b.Interval <= 1e9) {
		return nil, errors.New("the interval must be at least 0.01 seconds")
	}
	switch b.Module {
	case "inotify":
		return b.files()
	case "service":
		return b.services()
	case "diskusage":
		return b.disks()
	}
	return nil, fmt.Errorf("there is no beacon %q: Natron has inotify, service and diskusage", b.Module)
}

// finding is one event. Its tag follows the beacon's name.
type finding struct {
	tag  string
	data *value.Map
}

func (b *beacon) paused() bool { return b.NotInState && b.InStateRun() }

func (b *beacon) send(ctx context.Context, findings []finding) {
	for _, f := range findings {
		b.Send(ctx, b.name+"/"+f.tag, f.data)
	}
}

// polling looks at once, and then at each interval. It logs each new reason for failing once.
func (b *beacon) polling(look func(context.Context) ([]finding, error)) func(context.Context) {
	return func(ctx context.Context) {
		ticks := time.NewTicker(clock.Seconds(b.Interval))
		defer ticks.Stop()
		for reason := ""; ctx.Err() == nil; {
			if !b.paused() {
				findings, err := look(ctx)
				if b.send(ctx, findings); err == nil && b.Once {
					return
				}
				reason = b.complain(ctx, err, reason)
			}
			select {
			case <-ticks.C:
			case <-ctx.Done():
			}
		}
	}
}

// complain logs err unless its text is last, and returns that text.
func (b *beacon) complain(ctx context.Context, err error, last string) string {
	if err == nil || ctx.Err() != nil {
		return ""
	}
	if err.Error() != last {
		b.Log.Warn("a beacon cannot look", "beacon", b.name, "error", err)
	}
	return err.Error()
}

// bindOptions reads a mapping of options, or a list of them, or none.
func bindOptions(target any, options value.Value) error {
	listed := call.ListedRequest("", options)
	if len(listed.Args) > 0 {
		return fmt.Errorf("want a mapping of options, not %s", value.Repr(listed.Args[0]))
	}
	return args.Bind(target, nil, listed.Kwargs)
}
