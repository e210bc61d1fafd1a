package service

import (
	"context"
	"time"

	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/windows/scm"
	"github.com/natron-cm/natron/internal/host/windows/win32"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states"
	"github.com/natron-cm/natron/states/builtin/windows/object"
)

// Present makes sure that a Windows service exists as described. What is not given is left as it is.
// It does not start the service, and one that runs takes up a change when it restarts: watch this from service.running.
type Present struct{ scm.Definition }

// Plan implements states.State.
func (s Present) Plan(_ context.Context, env states.Env) (states.Plan, error) {
	update, err := s.Compare(env.Scope, env.Host)
	if err != nil {
		return states.Plan{}, err
	}
	return object.Named{Kind: "Service", Name: s.Name}.Present(update), nil
}

// Absent makes sure that a Windows service does not exist. It first stops it, and those that need it.
type Absent struct {
	Name    string `arg:"name,required"` // The service's name.
	Timeout int    `arg:"timeout"`       // How many seconds it may take to stop; 90 by default.
}

// Plan implements states.State.
func (s Absent) Plan(_ context.Context, env states.Env) (states.Plan, error) {
	named := object.Named{Kind: "Service", Name: s.Name}
	service := scm.Service{Name: s.Name, Timeout: time.Duration(s.Timeout) * time.Second}
	if config, err := service.Config(env.Host); config == nil {
		return named.Missing(), err
	}
	removal := win32.Change{Apply: service.Delete, Foresee: func(h host.Reader) { win32.Foresee[scm.Config](h, s.Name, nil) }}
	return named.Remove(value.MapOf(s.Name, "removed"), removal), nil
}
