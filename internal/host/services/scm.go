package services

import (
	"context"
	"maps"
	"slices"

	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/windows/scm"
)

// controlManager is the Service Control Manager of Windows.
type controlManager struct{}

func (controlManager) list(_ context.Context, h host.Reader) ([]string, error) {
	names, err := scm.Names(h)
	return slices.Sorted(maps.Keys(names)), err
}

func (controlManager) status(_ context.Context, h host.Reader, s Service) (Status, error) {
	status, err := scm.Service{Name: s.Name}.Status(h)
	isUp := status.State != 0 && status.State != scm.Stopped
	return Status{Exists: status.State != 0, Running: status.State == scm.Running, Starting: isUp && status.State != scm.Running, Ready: true}, err
}

func (controlManager) boot(_ context.Context, h host.Reader, name string) (Boot, error) {
	switch config, err := (scm.Service{Name: name}).Config(h); {
	case config == nil || config.Start == scm.Disabled:
		return Disabled, err
	case config.Start == scm.Manual:
		return Manual, nil
	}
	return Enabled, nil
}

func (controlManager) do(ctx context.Context, w host.Writer, s Service, verb Verb) (err error) {
	switch service := (scm.Service{Name: s.Name, Timeout: s.Timeout}); verb {
	case Start:
		return service.Start(ctx, w)
	case Stop:
		_, err = service.Stop(ctx, w)
		return err
	case Enable:
		return service.SetStart(w, scm.Auto)
	case Disable:
		return service.SetStart(w, scm.Disabled)
	default: // Windows has no reload, so as in Salt that is a restart too.
		return service.Restart(ctx, w)
	}
}
