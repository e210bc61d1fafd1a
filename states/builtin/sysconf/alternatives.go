package sysconf

import (
	"cmp"
	"context"

	"github.com/natron-cm/natron/internal/host/conf"
	"github.com/natron-cm/natron/internal/host/settings"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states"
)

// Candidate holds the arguments that name one of an alternative's programs.
type Candidate struct {
	Name string `arg:"name,required"` // The alternative, such as editor.
	Path string `arg:"path,required"` // The program.
}

// AlternativesInstall makes sure that a program is registered as an alternative.
// As in Salt, one that is registered already keeps its link and priority.
type AlternativesInstall struct {
	Candidate
	Link     string `arg:"link,required"`     // The link that users run, such as /usr/bin/editor.
	Priority int    `arg:"priority,required"` // In auto mode, the highest is selected.
}

// Plan implements states.State.
func (s AlternativesInstall) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	a, err := settings.ReadAlternative(ctx, env.Host, s.Name)
	var changes conf.Changes
	if err == nil && !a.Has(s.Path) {
		changes, err = a.Install(s.Link, s.Path, s.Priority)
	}
	w := wording{
		"Alternative %[2]s for %[1]s is already registered", "Alternative will be set for %[1]s to %[2]s with priority %[3]d",
		"Alternative for %[1]s set to path %[2]s with priority %[3]d",
	}
	if a.Current != s.Path {
		w.done = "Alternative %[2]s for %[1]s registered with priority %[3]d and not set to default"
	}
	return w.about(s.Name, s.Path, s.Priority).plan(value.MapOf("name", s.Name, "link", s.Link, "path", s.Path, "priority", s.Priority), changes), err
}

// AlternativesRemove makes sure that a program is not registered as an alternative.
type AlternativesRemove struct{ Candidate }

// Plan implements states.State.
func (s AlternativesRemove) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	a, err := settings.ReadAlternative(ctx, env.Host, s.Name)
	changes := a.Remove(s.Path)
	w := wording{"Alternative %[2]s for %[1]s is not registered", "Alternative for %[1]s will be removed", "Alternative for %[1]s removed"}
	if a.Current != "" {
		w.done += ". Falling back to path %[3]s"
	}
	return w.about(s.Name, s.Path, a.Current).plan(value.MapOf("path", a.Current), changes), err
}

// AlternativesSet makes sure that an alternative selects a registered program.
type AlternativesSet struct{ Candidate }

// Plan implements states.State.
func (s AlternativesSet) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	w := wording{
		"Alternative for %[1]s already set to %[2]s", "Alternative for %[1]s will be set to path %[2]s", "Alternative for %[1]s set to path %[2]s",
	}.about(s.Name, s.Path)
	if current, err := settings.CurrentAlternative(env.Host, s.Name); err != nil || current == s.Path {
		return w.plan(nil, nil), err
	}
	a, err := settings.ReadAlternative(ctx, env.Host, s.Name)
	changes, failure := a.Select(s.Path)
	return w.plan(value.MapOf("path", s.Path), changes), cmp.Or(err, failure)
}

// AlternativesAuto makes sure that an alternative selects the program with the highest priority.
type AlternativesAuto struct {
	Name string `arg:"name,required"` // The alternative, such as editor.
}

// Plan implements states.State.
func (s AlternativesAuto) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	a, err := settings.ReadAlternative(ctx, env.Host, s.Name)
	changes, failure := a.Automate()
	w := wording{"%[1]s already in auto mode", "%[1]s will be put in auto mode", "%[1]s was put in auto mode"}
	return w.about(s.Name).plan(value.MapOf("result", a.Current), changes), cmp.Or(err, failure)
}
