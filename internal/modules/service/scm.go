package service

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/windows/scm"
	"github.com/natron-cm/natron/internal/host/windows/win32"
	"github.com/natron-cm/natron/internal/value"
)

// Info describes a Windows service: its configuration and its status.
type Info struct{ Named }

// Call implements call.Query.
func (f Info) Call(_ context.Context, s *call.Scope) (value.Value, error) {
	service := scm.Service{Name: f.Name}
	config, err := service.RequireConfig(s.Host)
	if err != nil {
		return nil, err
	}
	status, err := service.Status(s.Host)
	info := config.Info()
	info.Update(status.Info())
	info.Set("sid", service.SID())
	return info, err
}

// GetSID gives the SID of a Windows service's own account, NT SERVICE\name.
type GetSID struct{ Named }

// Call implements call.Query.
func (f GetSID) Call(_ context.Context, s *call.Scope) (value.Value, error) {
	service := scm.Service{Name: f.Name}
	_, err := service.RequireConfig(s.Host)
	return service.SID(), err
}

// GetServiceName maps the display names of Windows services to their names.
type GetServiceName struct {
	Names []string `arg:"*"` // Only the services that have one of these as either name.
}

// Call implements call.Query.
func (f GetServiceName) Call(_ context.Context, s *call.Scope) (value.Value, error) {
	displayed, err := scm.Names(s.Host)
	found := value.NewMap(0)
	for _, name := range slices.Sorted(maps.Keys(displayed)) {
		if len(f.Names) == 0 || win32.Has(f.Names, name) || win32.Has(f.Names, displayed[name]) {
			found.Set(displayed[name], name)
		}
	}
	return found, err
}

// Create creates a Windows service, and describes it.
type Create struct{ scm.Definition }

// Run implements call.Action.
func (f Create) Run(ctx context.Context, s *call.Scope, w host.Writer) (value.Value, error) {
	update, err := f.Compare(s, w.Reader)
	if err != nil {
		return nil, err
	} else if !update.IsNew {
		return nil, fmt.Errorf("Service Already Exists: %s", f.Name)
	} else if err := update.Apply(ctx, w); err != nil {
		return nil, err
	}
	return Info{Named{f.Name}}.Call(ctx, s)
}

// Modify changes a Windows service, and gives the new value of each setting that it changed.
type Modify struct{ scm.Definition }

// Run implements call.Action.
func (f Modify) Run(ctx context.Context, s *call.Scope, w host.Writer) (value.Value, error) {
	if _, err := (scm.Service{Name: f.Name}).RequireConfig(w.Reader); err != nil {
		return nil, err
	}
	update, err := f.Compare(s, w.Reader)
	if err != nil || update.Changes.Len() == 0 {
		return update.Changes, err
	}
	now := value.NewMap(0)
	for key, v := range update.Changes.All() {
		if change, ok := v.(*value.Map); ok {
			v = change.At("new")
		}
		now.Set(key, v)
	}
	return now, update.Apply(ctx, w)
}

// Delete stops a Windows service and removes it.
type Delete struct {
	Named
	Timeout int `arg:"timeout"` // How many seconds it may take to stop; 90 by default.
}

// Run implements call.Action.
func (f Delete) Run(ctx context.Context, _ *call.Scope, w host.Writer) (value.Value, error) {
	service := scm.Service{Name: f.Name, Timeout: time.Duration(f.Timeout) * time.Second}
	if config, err := service.Config(w.Reader); config == nil {
		return true, err
	}
	return true, service.Delete(ctx, w)
}
