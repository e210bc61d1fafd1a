// Package schedule owns the schedule setting, on minions and the master alike: reading it, and keeping time.
package schedule

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/robfig/cron/v3"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/call/args"
	"github.com/natron-cm/natron/internal/clock"
	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/value"
)

// Job is one entry of a schedule.
type Job struct {
	Name       string
	Function   string        `arg:"function,required"`
	Args       []value.Value `arg:"args|job_args"`
	Kwargs     *value.Map    `arg:"kwargs|job_kwargs"`
	Seconds    float64       `arg:"seconds"`
	Minutes    float64       `arg:"minutes"`
	Hours      float64       `arg:"hours"`
	Days       float64       `arg:"days"`
	Cron       string        `arg:"cron"`
	When       []args.Text   `arg:"when"`
	Splay      Splay         `arg:"splay"`
	RunOnStart bool          `arg:"run_on_start"`
	MaxRunning int           `arg:"maxrunning" default:"1"`
	Enabled    bool          `arg:"enabled" default:"true"`
	ReturnJob  bool          `arg:"return_job" default:"true"`
	Metadata   value.Value   `arg:"metadata"`

	_ struct{} `inert:"name,jid_include,persist"`
	_ struct{} `unsupported:"once,once_fmt,range,after,until,skip_during_range,run_after_skip_range,returner,return_config,return_kwargs"`

	times []cron.Schedule // Nil for an interval.
	diary Diary           // May be nil.
}

// Diary lets one daemon go on with another's schedule.
type Diary interface {
	// Last returns what was last noted of a job.
	Last(name string) (due time.Time, ok bool)
	// Note is called with each time that is due, and the job runs only if it succeeds.
	Note(name string, due time.Time) error
}

// lateness is how long after its time a job still runs, if no daemon was keeping the schedule then.
const lateness = time.Minute

// Splay is the bounds of a random delay, in seconds.
type Splay struct {
	Start float64 `arg:"start"`
	End   float64 `arg:"end,required"`
}

// DecodeArg implements args.Decoder.
func (s *Splay) DecodeArg(v value.Value, _ string) error {
	bounds, ok := v.(*value.Map)
	if !ok {
		bounds = value.MapOf("end", v)
	}
	if err := args.Bind(s, nil, bounds); err != nil || s.Start >= 0 && s.End >= s.Start && s.End <= maxSeconds {
		return err
	}
	return errors.New("want seconds, or a start and an end that is not before it")
}

const maxSeconds = 100 * 365 * 24 * 3600

func (s Splay) draw() time.Duration {
	return clock.Seconds(s.Start + rand.Float64()*(s.End-s.Start)) //nolint:gosec // Jitter is no secret.
}

// Request is the call that the job makes. It is the caller's own.
func (j *Job) Request() call.Request {
	return call.Request{Function: j.Function, Args: value.Copy(value.Tuple(j.Args)).(value.Tuple), Kwargs: j.Kwargs.Copy()}
}

func (j *Job) interval() float64 { return j.Seconds + 60*(j.Minutes+60*(j.Hours+24*j.Days)) }

// Tasks reads a schedule. It returns a task for each entry that is right, and the problems of the others.
func Tasks(schedule *value.Map, functions call.Table, run func(context.Context, *Job)) ([]Task, error) {
	return SharedTasks(schedule, functions, nil, run)
}

// SharedTasks is Tasks for a schedule that daemons take turns to keep.
func SharedTasks(schedule *value.Map, functions call.Table, diary Diary, run func(context.Context, *Job)) (tasks []Task, err error) {
	if enabled, given := schedule.Get("enabled"); given && !value.Truthy(enabled) {
		return nil, nil
	}
	var problems diag.List
	for _, e := range schedule.Entries() {
		// Salt writes jobs of its own, such as __mine_interval, to minion.d/_schedule.conf.
		job := &Job{Name: value.Str(e.Key), diary: diary}
		if job.Name == "enabled" || strings.HasPrefix(job.Name, "__") {
			continue
		}
		if err := job.read(e.Value, functions); err != nil {
			problems = append(problems, Problems("schedule", e, err)...)
		} else if job.Enabled {
			tasks = append(tasks, job.Task(e.Value, run))
		}
	}
	return tasks, problems.Err()
}

// Problems names the entry of a setting in each problem of err, and gives its place to those that have none.
func Problems(setting string, e value.Entry, err error) (problems diag.List) {
	problems.Add(e.Origin.Pos(), err)
	for _, problem := range problems {
		problem.Message = fmt.Sprintf("%s %q: %s", setting, value.Str(e.Key), problem.Message)
	}
	return problems
}

func (j *Job) read(definition value.Value, functions call.Table) (err error) {
	fields, ok := definition.(*value.Map)
	if !ok {
		return fmt.Errorf("want a mapping, not a %s", value.TypeName(definition))
	}
	if err := args.Bind(j, nil, fields); err != nil {
		return err
	}
	if _, err := functions.Lookup(j.Function); err != nil {
		return err
	}
	switch interval := j.interval(); {
	case j.MaxRunning < 1:
		return errors.New("maxrunning must be at least 1")
	case (j.Cron == "" && j.When == nil) == (interval == 0), j.Cron != "" && j.When != nil:
		return errors.New("give one of cron, when, and an interval in seconds, minutes, hours and days")
	case j.Cron != "":
		return j.addCron(j.Cron)
	case len(j.When) > 0:
		return j.readWhen()
	case !(interval >= 0.01 && interval <= maxSeconds):
		return errors.New("the interval must be from 0.01 seconds to 100 years")
	}
	return nil
}

// next returns the first time after now at which the job is due. Those that were missed are skipped.
func (j *Job) next(last, now time.Time) time.Time {
	if j.times != nil {
		first := slices.MinFunc(j.times, func(a, b cron.Schedule) int { return a.Next(now).Compare(b.Next(now)) })
		return first.Next(now)
	}
	interval := clock.Seconds(j.interval())
	return last.Add(interval * (now.Sub(last)/interval + 1))
}

// first returns when the job is first due.
func (j *Job) first(now time.Time) time.Time {
	if j.diary != nil {
		if last, ok := j.diary.Last(j.Name); ok {
			return j.next(last, slices.MaxFunc([]time.Time{last, now.Add(-lateness - clock.Seconds(j.Splay.End))}, time.Time.Compare))
		}
	}
	if j.RunOnStart {
		return now
	}
	j.note(now) // So that an interval does not start again with each daemon.
	return j.next(now, now)
}

func (j *Job) note(due time.Time) bool { return j.diary == nil || j.diary.Note(j.Name, due) == nil }

// Task makes a task that calls run at each of the job's times, unless MaxRunning calls are under way.
func (j *Job) Task(definition value.Value, run func(context.Context, *Job)) Task {
	return Task{Name: "schedule/" + j.Name, Definition: definition, Run: func(ctx context.Context, work func(func(context.Context))) {
		var running atomic.Int64
		for due := j.first(time.Now()); !due.IsZero() && sleepUntil(ctx, due.Add(j.Splay.draw())); due = j.next(due, time.Now()) {
			if running.Load() < int64(j.MaxRunning) && j.note(due) {
				running.Add(1)
				work(func(ctx context.Context) {
					defer running.Add(-1)
					run(ctx, j)
				})
			}
		}
	}}
}

// sleepUntil looks at the clock now and then, as cron goes by the time of day, which may be set or jump over a suspend.
func sleepUntil(ctx context.Context, t time.Time) bool {
	const look = 10 * time.Minute
	for time.Until(t) > 0 && ctx.Err() == nil {
		select {
		case <-time.After(min(time.Until(t), look)):
		case <-ctx.Done():
		}
	}
	return ctx.Err() == nil
}
