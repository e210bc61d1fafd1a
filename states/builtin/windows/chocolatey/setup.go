package chocolatey

import (
	"cmp"
	"context"
	"errors"

	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/windows/chocolatey"
	"github.com/natron-cm/natron/internal/host/windows/passwords"
	"github.com/natron-cm/natron/internal/host/windows/win32"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states"
)

// SourcePresent makes sure that Chocolatey has a source, with the given location, login and priority.
type SourcePresent struct {
	chocolatey.Source
	_ struct{} `inert:"force"`
}

// Plan implements states.State.
func (s SourcePresent) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	all, err := chocolatey.Sources(ctx, env.Host)
	if err != nil {
		return states.Plan{}, err
	}
	record := passwords.Of(env.Scope, "chocolatey", s.Name, string(s.Password))
	plan := states.Plan{Comment: "Source " + s.Name + " added successfully", Pending: s.Name + " will be added"}
	var old value.Value = ""
	for _, has := range all {
		if win32.Fold(has.Name) != win32.Fold(s.Name) {
			continue
		}
		if has.Location == s.Location && has.User == s.User && has.Priority == s.Priority && (s.Password == "" || record.IsSet()) {
			return states.Plan{Comment: s.Name + " is already present"}, nil
		}
		old, plan.Pending = has.Info(), s.Name+" will be updated"
	}
	plan.Add(states.Changed(s.Name, old, s.Info()), func(ctx context.Context, w host.Writer) error {
		if _, err := s.Add(ctx, w); err != nil {
			return err
		}
		return record.Save()
	})
	return plan, nil
}

// Bootstrapped makes sure that Chocolatey itself is installed. chocolatey.upgraded changes its version.
type Bootstrapped struct{ chocolatey.Bootstrap }

// Plan implements states.State.
func (s Bootstrapped) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	var old value.Value
	if version, err := chocolatey.Version(ctx, env.Host); err == nil && !s.Force {
		return states.Plan{Comment: "Chocolatey " + version + " is already installed"}, nil
	} else if err == nil {
		old = version
	} else if !errors.Is(err, chocolatey.ErrMissing) {
		return states.Plan{}, err
	}
	plan := states.Plan{Pending: "Chocolatey will be installed"}
	expected := value.MapOf("old", old, "new", cmp.Or(string(s.Version), "installed"))
	plan.AddReporting(expected, func(ctx context.Context, w host.Writer) (states.Outcome, error) {
		err := s.Apply(ctx, env.Scope, w)
		version, missing := chocolatey.Version(ctx, w.Reader)
		if err = cmp.Or(err, missing); err != nil {
			return states.Outcome{Changes: value.NewMap(0)}, err
		}
		return states.Outcome{Changes: value.MapOf("old", old, "new", version), Comment: "Installed chocolatey " + version}, nil
	})
	return plan, nil
}
