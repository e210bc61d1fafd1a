package sysconf

import (
	"cmp"
	"context"
	"strings"

	"github.com/natron-cm/natron/internal/call/args"
	"github.com/natron-cm/natron/internal/host/conf"
	"github.com/natron-cm/natron/internal/host/cron"
	"github.com/natron-cm/natron/internal/host/files"
	"github.com/natron-cm/natron/internal/text/edit"
	"github.com/natron-cm/natron/internal/tree/source"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states"
)

// Crontab is the argument that says whose crontab is meant.
type Crontab struct {
	User string `arg:"user" default:"root"` // The user whose crontab it is.
}

func (c Crontab) edit(ctx context.Context, env states.Env, kind, name string, edit cron.Edit) (states.Plan, error) {
	outcome, changes, err := cron.Plan(ctx, env.Host, c.User, edit)
	if err != nil {
		return states.Plan{}, err
	}
	w := wording{"%[1]s %[2]s already %[4]s", "%[1]s %[2]s is set to be updated", "%[1]s %[2]s updated"}
	switch outcome {
	case cron.New:
		w.pending, w.done = "%[1]s %[2]s is set to be added", "%[1]s %[2]s added to %[3]s's crontab"
	case cron.Removed:
		w.pending, w.done = "%[1]s %[2]s is set to be removed", "%[1]s %[2]s removed from %[3]s's crontab"
	default:
	}
	return w.about(kind, name, c.User, outcome).plan(value.MapOf(c.User, name), changes), nil
}

// CronJob holds the arguments that say which job is meant.
type CronJob struct {
	Name string `arg:"name,required"` // The command. As ever in a crontab, % must be written \%.
	Crontab
	Identifier *value.Value `arg:"identifier"` // What the job is known by when its command changes. The command by default.
	Special    string       `arg:"special"`    // A schedule such as @daily or @reboot, in place of the times.
}

func (j CronJob) job() cron.Job {
	job := cron.Job{Command: strings.TrimSpace(j.Name), Special: j.Special}
	if j.Identifier == nil || *j.Identifier == false {
		job.Identifier = job.Command
	} else if *j.Identifier != nil {
		job.Identifier = value.Str(*j.Identifier)
	}
	return job
}

// CronPresent makes sure that a user's crontab has a job.
// A time may be random, or a range such as '0:30' to draw from; once drawn, it is kept.
type CronPresent struct {
	CronJob
	Minute    string `arg:"minute" default:"*"`   // The minutes at which it runs.
	Hour      string `arg:"hour" default:"*"`     // The hours.
	DayMonth  string `arg:"daymonth" default:"*"` // The days of the month.
	Month     string `arg:"month" default:"*"`    // The months.
	DayWeek   string `arg:"dayweek" default:"*"`  // The days of the week.
	Comment   string `arg:"comment"`              // A comment above the job.
	Commented bool   `arg:"commented"`            // Keep the job, but disabled.
}

// Plan implements states.State.
func (s CronPresent) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	job := s.job()
	job.Times, job.Comment, job.Disabled = [5]string{s.Minute, s.Hour, s.DayMonth, s.Month, s.DayWeek}, s.Comment, s.Commented
	return s.edit(ctx, env, "Cron", job.Command, cron.SetJob(job))
}

// CronAbsent makes sure that a user's crontab does not have a job, whatever its times.
type CronAbsent struct {
	CronJob
	_ struct{} `inert:"minute,hour,daymonth,month,dayweek,comment,commented"`
}

// Plan implements states.State.
func (s CronAbsent) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	return s.edit(ctx, env, "Cron", s.job().Command, cron.RemoveJob(s.job()))
}

// CronEnvPresent makes sure that a user's crontab sets a variable.
type CronEnvPresent struct {
	Name  string `arg:"name,required"` // The variable.
	Value string `arg:"value"`         // Its value; empty by default.
	Crontab
}

// Plan implements states.State.
func (s CronEnvPresent) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	return s.edit(ctx, env, "Cron env", s.Name, cron.SetVariable(s.Name, s.Value))
}

// CronEnvAbsent makes sure that a user's crontab does not set a variable.
type CronEnvAbsent struct {
	Name string `arg:"name,required"` // The variable.
	Crontab
}

// Plan implements states.State.
func (s CronEnvAbsent) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	return s.edit(ctx, env, "Cron env", s.Name, cron.RemoveVariable(strings.TrimSpace(s.Name)))
}

// CronFile makes a file a user's whole crontab.
type CronFile struct {
	Name           string    `arg:"name,required"`    // The source: a salt://, http(s) or local file.
	SourceHash     args.Text `arg:"source_hash"`      // The hash that a download must have, or the URL of a file of hashes.
	SourceHashName string    `arg:"source_hash_name"` // The name to look for in a file of hashes.
	Crontab
	Template
	Replace bool     `arg:"replace" default:"true"` // If false, a crontab that is there is left alone.
	_       struct{} `unsupported:"backup"`
}

// Plan implements states.State.
func (s CronFile) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	has, err := cron.Read(ctx, env.Host, s.User)
	if err != nil || has != "" && !s.Replace {
		return states.Plan{Comment: "User " + s.User + " already has a crontab. No changes made"}, err
	}
	want, err := s.fetch(ctx, env, source.Spec{Source: s.Name, Hash: string(s.SourceHash), HashName: s.SourceHashName})
	w := wording{"Crontab for user %[1]s is in the correct state", "Crontab for user %[1]s is set to be updated", "Crontab for user %[1]s was updated"}.about(s.User)
	if want = conf.Join(conf.Split(want)); err != nil || want == has { // crontab refuses a last line with no end.
		return w.plan(nil, nil), err
	}
	diff, err := edit.Diff(ctx, env.Secrets, files.Text(has), files.Text(want), true)
	changes, failure := cron.Install(ctx, env.Host, s.User, want)
	return w.plan(value.MapOf("diff", diff), changes), cmp.Or(err, failure)
}
