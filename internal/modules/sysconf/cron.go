package sysconf

import (
	"context"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/cron"
	"github.com/natron-cm/natron/internal/value"
)

func cronFunctions() []call.Function {
	return []call.Function{
		call.Observer[RawCron]("cron.raw_cron"), call.Observer[ListTab]("cron.list_tab"), call.Observer[ListTab]("cron.ls"),
		call.Observer[CronEntry]("cron.get_entry"), call.Changer[SetJob]("cron.set_job"), call.Changer[SetSpecial]("cron.set_special"),
		call.Changer[RemoveJob]("cron.rm_job"), call.Changer[RemoveJob]("cron.rm"), call.Changer[RemoveSpecial]("cron.rm_special"),
		call.Changer[SetCronEnv]("cron.set_env"), call.Changer[RemoveCronEnv]("cron.rm_env"),
	}
}

// Crontab is the argument that says whose crontab is meant.
type Crontab struct {
	User string `arg:"user,required"` // The user whose crontab it is.
}

func (c Crontab) edit(ctx context.Context, h host.Writer, edit cron.Edit) (value.Value, error) {
	outcome, changes, err := cron.Plan(ctx, h.Reader, c.User, edit)
	return answering(ctx, h, string(outcome))(changes, err)
}

// RawCron returns the text of a user's crontab.
type RawCron struct{ Crontab }

func (f RawCron) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	return cron.Read(ctx, s.Host, f.User)
}

func timeKeys() [5]string { return [5]string{"minute", "hour", "daymonth", "month", "dayweek"} }

func describeJob(job cron.Job) *value.Map {
	m := value.NewMap(9)
	if job.Special != "" {
		m.Set("spec", job.Special)
	} else {
		for i, key := range timeKeys() {
			m.Set(key, job.Times[i])
		}
	}
	m.Update(value.MapOf("identifier", value.OrNone(job.Identifier), "cmd", job.Command, "comment", value.OrNone(job.Comment), "commented", job.Disabled))
	return m
}

// ListTab returns a user's crontab: its unmanaged lines, timed jobs, special jobs and variables.
type ListTab struct{ Crontab }

func (f ListTab) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	text, err := cron.Read(ctx, s.Host, f.User)
	tab, timed, special, env := cron.Parse(text), value.NewList(), value.NewList(), value.NewList()
	for _, job := range tab.Jobs {
		if job.Special == "" {
			timed.Append(describeJob(job))
		} else {
			special.Append(describeJob(job))
		}
	}
	for _, v := range tab.Env {
		env.Append(value.MapOf("name", v.Name, "value", v.Value))
	}
	return value.MapOf("pre", value.ListOf(tab.Pre), "crons", timed, "special", special, "env", env), err
}

// CronEntry returns one job of a user's crontab, or False.
type CronEntry struct {
	Crontab
	Identifier string `arg:"identifier"` // The job's identifier.
	Command    string `arg:"cmd"`        // Or else its command.
}

func (f CronEntry) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	text, err := cron.Read(ctx, s.Host, f.User)
	for _, job := range cron.Parse(text).Jobs {
		if f.Identifier != "" && job.Identifier == f.Identifier || f.Identifier == "" && job.Command == f.Command {
			return describeJob(job), err
		}
	}
	return false, err
}

// Times holds a job's schedule.
type Times struct {
	Minute   string `arg:"minute"`   // The minutes.
	Hour     string `arg:"hour"`     // The hours.
	DayMonth string `arg:"daymonth"` // The days of the month.
	Month    string `arg:"month"`    // The months.
	DayWeek  string `arg:"dayweek"`  // The days of the week.
}

func (t Times) times() [5]string { return [5]string{t.Minute, t.Hour, t.DayMonth, t.Month, t.DayWeek} }

// Job holds all of a job but its schedule.
type Job struct {
	Command    string `arg:"cmd,required"` // The command.
	Commented  bool   `arg:"commented"`    // Keep the job, but disabled.
	Comment    string `arg:"comment"`      // A comment above it.
	Identifier string `arg:"identifier"`   // What it is known by when its command changes.
}

func (j Job) at(times [5]string, special string) cron.Edit {
	return cron.SetJob(cron.Job{Times: times, Special: special, Command: j.Command, Identifier: j.Identifier, Comment: j.Comment, Disabled: j.Commented})
}

// SetJob adds or updates a job, and returns new, updated or present. It needs all five times.
type SetJob struct {
	Crontab
	Times
	Job
}

func (f SetJob) Run(ctx context.Context, _ *call.Scope, h host.Writer) (value.Value, error) {
	return f.edit(ctx, h, f.at(f.times(), ""))
}

// SetSpecial adds or updates a job with a named schedule, and returns new, updated or present.
type SetSpecial struct {
	Crontab
	Special string `arg:"special,required"` // The schedule, such as @daily.
	Job
}

func (f SetSpecial) Run(ctx context.Context, _ *call.Scope, h host.Writer) (value.Value, error) {
	return f.edit(ctx, h, f.at([5]string{}, f.Special))
}

// RemoveJob removes a job, if it has those times that are given, and returns removed or absent.
type RemoveJob struct {
	Crontab
	Command string `arg:"cmd,required"` // The command.
	Times
	Identifier string `arg:"identifier"` // The job's identifier, if it has one.
}

func (f RemoveJob) Run(ctx context.Context, _ *call.Scope, h host.Writer) (value.Value, error) {
	return f.edit(ctx, h, cron.RemoveJob(cron.Job{Command: f.Command, Identifier: f.Identifier, Times: f.times()}))
}

// RemoveSpecial removes a job with a named schedule, and returns removed or absent.
type RemoveSpecial struct {
	Crontab
	Command    string `arg:"cmd,required"` // The command.
	Special    string `arg:"special"`      // Leave a job that has another schedule.
	Identifier string `arg:"identifier"`   // The job's identifier, if it has one.
}

func (f RemoveSpecial) Run(ctx context.Context, _ *call.Scope, h host.Writer) (value.Value, error) {
	return f.edit(ctx, h, cron.RemoveJob(cron.Job{Command: f.Command, Identifier: f.Identifier, Special: f.Special}))
}

// RemoveCronEnv removes a variable from a crontab, and returns removed or absent.
type RemoveCronEnv struct {
	Crontab
	Name string `arg:"name,required"` // The variable.
}

func (f RemoveCronEnv) Run(ctx context.Context, _ *call.Scope, h host.Writer) (value.Value, error) {
	return f.edit(ctx, h, cron.RemoveVariable(f.Name))
}

// SetCronEnv sets a variable in a crontab, and returns new, updated or present.
type SetCronEnv struct {
	RemoveCronEnv
	Value string `arg:"value"` // Its value.
}

func (f SetCronEnv) Run(ctx context.Context, _ *call.Scope, h host.Writer) (value.Value, error) {
	return f.edit(ctx, h, cron.SetVariable(f.Name, f.Value))
}
