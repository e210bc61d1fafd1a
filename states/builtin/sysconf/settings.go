package sysconf

import (
	"context"
	"fmt"

	"github.com/natron-cm/natron/internal/host/settings"
	functions "github.com/natron-cm/natron/internal/modules/sysconf"
	"github.com/natron-cm/natron/internal/tree/source"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states"
)

// Timezone makes sure that the system is in a time zone.
type Timezone struct {
	Name string `arg:"name,required"`      // The zone, such as Europe/Paris.
	UTC  bool   `arg:"utc" default:"true"` // Keep the hardware clock in UTC. If false, as in Salt, the clock is left as it is.
}

// Plan implements states.State.
func (s Timezone) Plan(_ context.Context, env states.Env) (states.Plan, error) {
	changes, err := settings.SetZone(env.Host, s.Name)
	w := wording{"Timezone %[1]s already set", "Timezone %[1]s needs to be set", "Set timezone %[1]s"}
	plan := w.about(s.Name).plan(value.MapOf("timezone", s.Name), changes)
	if err != nil || !s.UTC {
		return plan, err
	}
	changes, err = settings.SetClock(env.Host, true)
	join(&plan, ", ", wording{"UTC already set to " + s.Name, "UTC needs to be set to True", "Set UTC to True"}.plan(value.MapOf("utc", true), changes))
	return plan, err
}

// LocaleSystem makes sure that the system's LANG is a locale.
type LocaleSystem struct {
	Name string `arg:"name,required"` // The locale, such as en_US.UTF-8.
}

// Plan implements states.State.
func (s LocaleSystem) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	changes, err := settings.SetLocale(ctx, env.Host, s.Name)
	w := wording{"System locale %[1]s already set", "System locale %[1]s needs to be set", "Set system locale %[1]s"}
	return w.about(s.Name).plan(value.MapOf("locale", s.Name), changes), err
}

// LocalePresent makes sure that a locale can be used, and generates it if not.
type LocalePresent struct {
	Name string `arg:"name,required"` // The locale, such as en_US.UTF-8, which a character map may follow.
}

// Plan implements states.State.
func (s LocalePresent) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	changes, err := settings.GenerateLocale(ctx, env.Host, s.Name)
	w := wording{"Locale %[1]s is already present", "Locale %[1]s needs to be generated", "Generated locale %[1]s"}
	return w.about(s.Name).plan(value.MapOf("locale", s.Name), changes), err
}

// SysrcManaged makes sure that one of FreeBSD's rc variables has a value.
type SysrcManaged struct {
	Name  string            `arg:"name,required"`  // The variable.
	Value functions.RCValue `arg:"value,required"` // Its value. True and False are written as YES and NO.
	functions.RCFiles
}

// Plan implements states.State.
func (s SysrcManaged) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	old, err := s.RC().Get(ctx, env.Host, s.Name)
	changes, now := s.RC().Set(old, s.Name, string(s.Value))
	w := wording{"%[1]s is already set to the desired value.", "The value of %[1]q will be changed!", "The value of %[1]q was changed!"}
	return w.about(s.Name).plan(value.MapOf("old", settings.ByFile(old), "new", settings.ByFile(now)), changes), err
}

// SysrcAbsent makes sure that one of FreeBSD's rc variables is left at its default.
type SysrcAbsent struct {
	Name string `arg:"name,required"` // The variable.
	functions.RCFiles
	_ struct{} `inert:"value"`
}

// Plan implements states.State.
func (s SysrcAbsent) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	old, err := s.RC().Get(ctx, env.Host, s.Name)
	w := wording{"%[1]q is already absent.", "%[1]q will be removed!", "%[1]q was removed!"}
	return w.about(s.Name).plan(value.MapOf("old", settings.ByFile(old), "new", s.Name+" removed"), s.RC().Remove(old)), err
}

// DebconfSet makes sure that debconf has a package's answers. It needs the debconf-utils package.
type DebconfSet struct {
	Name string     `arg:"name,required"` // The package.
	Data *value.Map `arg:"data,required"` // For each question, a mapping with its type and value.
}

// Plan implements states.State.
func (s DebconfSet) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	var answers []settings.Answer
	for question, given := range s.Data.All() {
		fields, _ := given.(*value.Map)
		if !fields.Has("type") || !fields.Has("value") {
			return states.Plan{}, fmt.Errorf("the question %s needs a mapping with type and value", value.Str(question))
		}
		answers = append(answers, functions.NewAnswer(s.Name, value.Str(question), fields.Text("type"), fields.At("value")))
	}
	return planAnswers(ctx, env, answers)
}

func planAnswers(ctx context.Context, env states.Env, answers []settings.Answer) (states.Plan, error) {
	answers, err := settings.Unanswered(ctx, env.Host, answers)
	if err != nil {
		return states.Plan{}, err
	}
	described := value.NewMap(len(answers))
	for _, a := range answers {
		if a.Type == "password" {
			a.Value = "(password hidden)"
		}
		described.Set(a.Question, a.Value)
	}
	changes, err := settings.SetAnswers(answers)
	w := wording{"All specified answers are already set", "Debconf selections would have been set.", "Debconf selections were set."}
	return w.plan(described, changes), err
}

// DebconfSetFile makes sure that debconf has the answers in a file. It needs the debconf-utils package.
type DebconfSetFile struct {
	Name   string      `arg:"name,required"`   // A label.
	Source value.Value `arg:"source,required"` // A file as debconf-set-selections reads them.
	Template
}

// Plan implements states.State.
func (s DebconfSetFile) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	text, err := s.fetch(ctx, env, source.Spec{Source: s.Source, SkipVerify: true, Discard: true})
	if err != nil {
		return states.Plan{}, err
	}
	answers, err := settings.ParseAnswers(text)
	if err != nil {
		return states.Plan{}, fmt.Errorf("the source of %s: %w", s.Name, err)
	}
	return planAnswers(ctx, env, answers)
}
