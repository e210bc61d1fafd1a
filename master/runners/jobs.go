package runners

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/call/args"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/text/glob"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/master/access"
	"github.com/natron-cm/natron/master/history"
	"github.com/natron-cm/natron/master/jobs"
	"github.com/natron-cm/natron/transport/wire"
)

func jobFunctions() []call.Function {
	return []call.Function{
		call.Observer[ListJobs]("jobs.list_jobs"), call.Observer[ListJob]("jobs.list_job"), call.Observer[LookupJob]("jobs.lookup_jid"),
		call.Observer[ExitSuccess]("jobs.exit_success"), call.Observer[ActiveJobs]("jobs.active"), call.Observer[WatchJob]("jobs.watch"),
		call.Changer[RetryJob]("jobs.retry"), call.Changer[CancelJob]("jobs.cancel"), call.Observer[Fleet]("manage.fleet"),
	}
}

// describeJob gives a job under Salt's keys.
func describeJob(job *history.Job) *value.Map {
	request, _ := job.Asked.Call.Request() // It was read before it was stored.
	arguments := value.NewList(request.Args...)
	if request.Kwargs.Len() > 0 {
		request.Kwargs.Set("__kwarg__", true)
		arguments.Items = append(arguments.Items, request.Kwargs)
	}
	return value.MapOf(
		"Function", request.Function, "Arguments", arguments, "Target", job.Asked.Target, "Target-type", job.Asked.Kind,
		"User", job.By.Name, "StartTime", history.TimeOf(job.ID).Format("2006, Jan 02 15:04:05.000000"),
	)
}

// Moment is a time in UTC, such as 2027-01-02 15:04, or a length of time before now, such as 2h.
type Moment struct{ time.Time }

// DecodeArg implements args.Decoder.
func (m *Moment) DecodeArg(v value.Value, _ string) error {
	text := value.Str(v)
	for _, layout := range []string{time.RFC3339, time.DateTime, "2006-01-02 15:04", time.DateOnly, "2006, Jan 02 15:04:05", "2006, Jan 02 15:04"} {
		if t, err := time.Parse(layout, text); err == nil {
			m.Time = t
			return nil
		}
	}
	ago, err := args.ParseDuration(text)
	if err != nil {
		return fmt.Errorf("%q is neither a time, such as 2027-01-02 15:04, nor an age, such as 2h", text)
	}
	m.Time = time.Now().Add(-ago)
	return nil
}

// ListJobs lists the jobs in the history, by id. Secret arguments are masked.
type ListJobs struct {
	Functions []string `arg:"search_function"` // Only jobs whose function matches one of these globs.
	Targets   []string `arg:"search_target"`   // Only jobs whose target, as typed, matches one of these globs.
	From      *Moment  `arg:"start_time"`      // Only jobs since this time in UTC, or this age, such as 2h.
	To        *Moment  `arg:"end_time"`        // Only jobs until then.
	Last      int      `arg:"last"`            // Only so many, the newest.
	_         struct{} `inert:"display_progress"`
	_         struct{} `unsupported:"ext_source,outputter,search_metadata"`
}

func (f ListJobs) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	matches := func(patterns []string, text string) bool {
		return patterns == nil || slices.ContainsFunc(patterns, func(pattern string) bool { return glob.Match(pattern, text) })
	}
	var found []value.Entry
	for job, err := range masterOf(s).Jobs.History.Newest(ctx, cmp.Or(f.From, &Moment{}).Time, cmp.Or(f.To, &Moment{}).Time) {
		if err != nil {
			return nil, err
		}
		if _, shown := jobs.Visible(ctx, job); !shown || !matches(f.Functions, job.Asked.Call.Function) || !matches(f.Targets, job.Asked.Target) {
			continue
		}
		if found = append(found, value.Entry{Key: job.ID, Value: describeJob(job)}); len(found) == f.Last {
			break
		}
	}
	listed := value.NewMap(len(found))
	for _, entry := range slices.Backward(found) {
		listed.Put(entry)
	}
	return listed, nil
}

// OneJob names a job.
type OneJob struct {
	ID args.Text `arg:"jid,required"` // The job's id.
	_  struct{}  `inert:"display_progress"`
	_  struct{}  `unsupported:"ext_source"`
}

func (f OneJob) story(ctx context.Context, s *call.Scope) (jobs.Story, error) {
	return masterOf(s).Jobs.Lookup(ctx, string(f.ID))
}

// answerOf gives a minion's answer, or says why there is none.
func answerOf(event wire.Event) value.Value {
	if event.Kind != wire.Returned {
		return wire.Absence(event.Kind, event.Reason)
	}
	result, err := event.Answer.Result()
	if err != nil {
		return "ERROR: the minion's answer cannot be read: " + err.Error()
	}
	return result.Value
}

// LookupJob gives each minion's answer to a job. For one that has none, it says whether the job is
// running, queued, killed, interrupted, skipped, undelivered or lost there. An unknown job is an error.
type LookupJob struct {
	OneJob
	Returned bool `arg:"returned" default:"true"` // List the minions that have answered.
	Missing  bool `arg:"missing" default:"true"`  // List those that have not.
}

func (f LookupJob) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	story, err := f.story(ctx, s)
	if err != nil {
		return nil, err
	}
	answers := value.NewMap(len(story.Minions))
	for _, minion := range story.Names() {
		if event := story.Events[minion]; event.Kind == wire.Returned && f.Returned || event.Kind != wire.Returned && f.Missing {
			answers.Set(minion, answerOf(event))
		}
	}
	return answers, nil
}

// ListJob describes a job in full: what was asked, its state on each minion under Status, and the answers under Result.
type ListJob struct{ OneJob }

func (f ListJob) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	story, err := f.story(ctx, s)
	if err != nil {
		return nil, err
	}
	names, status, results := story.Names(), value.NewMap(0), value.NewMap(0)
	for _, minion := range names {
		event := story.Events[minion]
		status.Set(minion, event.Kind.String())
		if answer, err := event.Answer.Result(); err == nil && len(event.Answer.Value) > 0 {
			results.Set(minion, value.MapOf("return", answer.Value, "retcode", event.Answer.Retcode, "success", event.Succeeded()))
		}
	}
	described := describeJob(story.Job)
	described.Update(value.MapOf("jid", story.ID, "Minions", value.ListOf(names), "Status", status, "Result", results))
	return described, nil
}

// ExitSuccess says of each minion whether it has answered a job with success.
type ExitSuccess struct{ OneJob }

func (f ExitSuccess) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	story, err := f.story(ctx, s)
	if err != nil {
		return nil, err
	}
	verdicts := value.NewMap(len(story.Minions))
	for _, minion := range story.Names() {
		verdicts.Set(minion, story.Events[minion].Succeeded())
	}
	return verdicts, nil
}

// ActiveJobs lists the jobs that are running or queued on some minion. It answers from the master's own knowledge.
type ActiveJobs struct {
	_ struct{} `inert:"display_progress"`
}

func (ActiveJobs) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	active := value.NewMap(0)
	for _, story := range masterOf(s).Jobs.Active(ctx) {
		byKind := map[wire.EventKind][]string{}
		for _, minion := range story.Names() {
			kind := story.Events[minion].Kind
			byKind[kind] = append(byKind[kind], minion)
		}
		if byKind[wire.Dispatched] != nil || byKind[wire.Queued] != nil {
			described := describeJob(story.Job)
			described.Update(value.MapOf(
				"Running", value.ListOf(byKind[wire.Dispatched]), "Queued", value.ListOf(byKind[wire.Queued]), "Returned", value.ListOf(byKind[wire.Returned]),
			))
			active.Set(story.ID, described)
		}
	}
	return active, nil
}

// WatchJob waits for a job to end, queued minions too, and gives the answers. It fails unless all
// have succeeded. `natron run` shows each as it comes.
type WatchJob struct{ OneJob }

func (f WatchJob) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	master, answers := masterOf(s), value.NewMap(0)
	attached, err := master.Jobs.Attach(ctx, master.Caller, wire.Attachment{Job: string(f.ID), Patient: true})
	var next wire.Events
	for watch := (wire.Watch{Job: attached.Job, Feed: attached.Feed}); err == nil && !next.Done; watch.From += len(next.Events) {
		next, err = master.Jobs.Watch(ctx, master.Caller, watch)
		for _, event := range next.Events {
			if event.Kind == wire.Progressed {
				continue
			}
			if answers.Set(event.Minion, answerOf(event)); !event.Succeeded() {
				s.SetRetcode(1)
			}
		}
	}
	return answers, err
}

// RetryJob starts a job again, as a new one, on the minions that failed or missed it and that its target
// still matches. It keeps the arguments, the rollout and the queue time. `natron run` goes on to watch it.
type RetryJob struct{ OneJob }

func (f RetryJob) Run(ctx context.Context, s *call.Scope, _ host.Writer) (value.Value, error) {
	master := masterOf(s)
	story, err := f.story(ctx, s)
	if err != nil {
		return nil, err
	}
	order := jobs.Order{Submission: story.Asked, By: master.Caller}
	order.Async, order.Subset = true, 0
	order.Only = slices.DeleteFunc(story.Names(), func(minion string) bool {
		event := story.Events[minion]
		return event.Succeeded() || event.Kind == wire.Dispatched || event.Kind == wire.Queued
	})
	if len(order.Only) == 0 {
		return "No minion has failed or missed job " + story.ID + ".", nil
	}
	if order.Call, err = master.Jobs.History.Unseal(story.Job); err != nil {
		return nil, err
	}
	accepted, err := master.Start(ctx, order)
	if err == nil && accepted.Job == "" {
		err = errors.New("the job's target no longer matches any minion that failed or missed it")
	}
	return value.MapOf("jid", accepted.Job, "minions", value.ListOf(accepted.Minions)), err
}

// CancelJob stops a job. Minions that have not started it, in a queue or a rollout, never will, and it is killed where it runs.
type CancelJob struct{ OneJob }

func (f CancelJob) Run(ctx context.Context, s *call.Scope, _ host.Writer) (value.Value, error) {
	master := masterOf(s)
	story, err := f.story(ctx, s)
	if err != nil {
		return nil, err
	}
	if access.Of(ctx).IsLimited() && story.By != master.Caller {
		return nil, fmt.Errorf("%w: the job is another operator's", access.ErrDenied)
	}
	return true, master.Jobs.Cancel(story.ID)
}
