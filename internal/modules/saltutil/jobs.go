package saltutil

import (
	"context"
	"errors"
	"os"
	"slices"
	"time"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/call/args"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/text/glob"
	"github.com/natron-cm/natron/internal/value"
)

// JobFunctions lists the functions that work on a daemon's running jobs.
func JobFunctions() []call.Function {
	return []call.Function{
		call.Observer[Running]("saltutil.running"), call.Observer[IsRunning]("saltutil.is_running"), call.Observer[FindJob]("saltutil.find_job"),
		call.Changer[KillJob]("saltutil.kill_job"), call.Changer[KillAllJobs]("saltutil.kill_all_jobs"),
	}
}

// Job is a job that is running on this host.
type Job struct {
	ID, Function string
	Started      time.Time
}

// Jobs is what a daemon is running.
type Jobs interface {
	Running() []Job
	// Kill reports whether the job was running.
	Kill(id string) bool
}

type jobsKey struct{}

type daemonJobs struct {
	Jobs
	own string
}

// WithJobs lets the functions of one job, whose id is own, reach the others.
func WithJobs(ctx context.Context, jobs Jobs, own string) context.Context {
	return context.WithValue(ctx, jobsKey{}, daemonJobs{jobs, own})
}

func others(ctx context.Context, keep func(Job) bool) (Jobs, []Job, error) {
	d, ok := ctx.Value(jobsKey{}).(daemonJobs)
	if !ok {
		return nil, nil, errors.New("only the minion's daemon knows its jobs: send this function from the master")
	}
	return d, slices.DeleteFunc(d.Running(), func(j Job) bool { return j.ID == d.own || !keep(j) }), nil
}

func (j Job) value() value.Value {
	return value.MapOf("jid", j.ID, "fun", j.Function, "pid", os.Getpid(), "start_time", j.Started.UTC().Format(time.RFC3339))
}

// Running lists the other jobs that the minion is running.
type Running struct{}

func (Running) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	return IsRunning{Function: "*"}.Call(ctx, s)
}

// IsRunning lists the running jobs of a function.
type IsRunning struct {
	Function string `arg:"fun,required"` // A name or a glob, such as state.*.
}

func (f IsRunning) Call(ctx context.Context, _ *call.Scope) (value.Value, error) {
	_, jobs, err := others(ctx, func(j Job) bool { return glob.Match(f.Function, j.Function) })
	list := value.NewList()
	for _, job := range jobs {
		list.Items = append(list.Items, job.value())
	}
	return list, err
}

// FindJob describes a running job. Its answer is empty for any other.
type FindJob struct {
	ID args.Text `arg:"jid,required"` // The job's id.
}

func (f FindJob) Call(ctx context.Context, _ *call.Scope) (value.Value, error) {
	_, jobs, err := others(ctx, func(j Job) bool { return j.ID == string(f.ID) })
	if len(jobs) == 0 {
		return value.NewMap(0), err
	}
	return jobs[0].value(), nil
}

// KillJob ends a running job, with every process that its command has started. Its answer is empty if the job is not running.
type KillJob struct {
	ID args.Text `arg:"jid,required"` // The job's id.
}

func (f KillJob) Run(ctx context.Context, _ *call.Scope, _ host.Writer) (value.Value, error) {
	killed, err := kill(ctx, func(j Job) bool { return j.ID == string(f.ID) })
	if len(killed) == 0 {
		return "", err
	}
	return killed[0], nil
}

// KillAllJobs ends every other running job.
type KillAllJobs struct{}

func (KillAllJobs) Run(ctx context.Context, _ *call.Scope, _ host.Writer) (value.Value, error) {
	killed, err := kill(ctx, func(Job) bool { return true })
	return value.ListOf(killed), err
}

func kill(ctx context.Context, chosen func(Job) bool) (killed []string, err error) {
	daemon, jobs, err := others(ctx, chosen)
	for _, job := range jobs {
		if daemon.Kill(job.ID) {
			killed = append(killed, "Signal 9 sent to job "+job.ID)
		}
	}
	return killed, err
}
