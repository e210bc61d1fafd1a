// Package scm owns the services of Windows, through its Service Control Manager.
package scm

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/command/powershell"
	"github.com/natron-cm/natron/internal/host/windows/win32"
)

// State is how a service stands, by its number in winsvc.h.
type State uint32

// The states.
const (
	Stopped State = iota + 1
	StartPending
	StopPending
	Running
	ContinuePending
	PausePending
	Paused
)

func (s State) String() string {
	return nameOf(uint32(s), "", "Stopped", "Start Pending", "Stop Pending", "Running", "Continue Pending", "Pause Pending", "Paused")
}

// Status is SERVICE_STATUS_PROCESS.
type Status struct {
	Type                                                                  uint32
	State                                                                 State
	Controls, ExitCode, ServiceCode, CheckPoint, WaitHint, Process, Flags uint32
}

// Control is a request to a service.
type Control uint32

// The controls. Start is no control to Windows, but a call of its own.
const (
	Start    Control = 0
	Stop     Control = 1
	Continue Control = 3
)

// System is the manager's calls. A service that is missing gives fs.ErrNotExist.
type System interface {
	// ServiceNames maps the names of all services but drivers to their display names.
	ServiceNames() (map[string]string, error)
	ServiceConfig(name string) (Config, error)
	ServiceStatus(name string) (Status, error)
	// ActiveDependents lists the running services that need this one, in the order in which to stop them.
	ActiveDependents(name string) ([]string, error)
	ControlService(name string, control Control) error
	// StoreService creates a service if from is nil, and otherwise changes what differs. A nil password is left as it is.
	StoreService(name string, from *Config, to Config, password *string) error
	DeleteService(name string) error
}

type native struct{}

// Names maps the names of all services to their display names.
func Names(h host.Reader) (map[string]string, error) {
	system, err := win32.System[System](h, native{})
	if err != nil {
		return nil, err
	}
	return system.ServiceNames()
}

// Service names one.
type Service struct {
	Name    string
	Timeout time.Duration // How long it may take to start or stop; 90 seconds if zero.
}

func (s Service) system(h host.Reader) (System, error) {
	if s.Name == "" || strings.ContainsAny(s.Name, "/\\\x00") {
		return nil, fmt.Errorf("%q is not the name of a service", s.Name)
	}
	return win32.System[System](h, native{})
}

func (s Service) blame(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return host.Absentf("The named service %s is not available", s.Name)
	} else if err != nil {
		return fmt.Errorf("service %s: %w", s.Name, err)
	}
	return nil
}

// Config gives the service's configuration, or nil if it does not exist.
func (s Service) Config(h host.Reader) (*Config, error) {
	if foreseen, ok := win32.Foreseen[Config](h, s.Name); ok {
		return foreseen, nil
	}
	system, err := s.system(h)
	if err != nil {
		return nil, err
	}
	config, err := system.ServiceConfig(s.Name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, s.blame(err)
	}
	return &config, nil
}

// RequireConfig is Config for a service that must exist. Otherwise its error is host.IsAbsent.
func (s Service) RequireConfig(h host.Reader) (*Config, error) {
	config, err := s.Config(h)
	if config == nil && err == nil {
		err = s.blame(fs.ErrNotExist)
	}
	return config, err
}

// Status looks at the service now. Its State is 0 if it does not exist.
func (s Service) Status(h host.Reader) (Status, error) {
	system, err := s.system(h)
	if err != nil {
		return Status{}, err
	}
	status, err := system.ServiceStatus(s.Name)
	switch foreseen, ok := win32.Foreseen[Config](h, s.Name); {
	case errors.Is(err, fs.ErrNotExist) && foreseen != nil:
		return Status{State: Stopped}, nil
	case errors.Is(err, fs.ErrNotExist) || ok && foreseen == nil:
		return Status{}, nil
	}
	return status, s.blame(err)
}

// await polls until the service is in one of some states.
func (s Service) await(ctx context.Context, h host.Reader, states ...State) (Status, error) {
	limit := s.Timeout
	if limit <= 0 {
		limit = 90 * time.Second
	}
	deadline := time.After(limit)
	for pause := 5 * time.Millisecond; ; pause = min(2*pause, 250*time.Millisecond) {
		status, err := s.Status(h)
		if err != nil || slices.Contains(states, status.State) {
			return status, err
		}
		select {
		case <-ctx.Done():
			return status, context.Cause(ctx)
		case <-deadline:
			return status, fmt.Errorf("service %s is still in the state %q after %s", s.Name, status.State, limit)
		case <-time.After(pause):
		}
	}
}

// settle waits for a change that is under way, as the service takes no control meanwhile.
func (s Service) settle(ctx context.Context, h host.Reader) (System, Status, error) {
	status, err := s.await(ctx, h, 0, Stopped, Running, Paused)
	if err != nil {
		return nil, status, err
	} else if status.State == 0 {
		return nil, status, s.blame(fs.ErrNotExist)
	}
	system, err := s.system(h)
	return system, status, err
}

// Start starts the service or resumes it, and waits until it runs. As in Salt, one that is
// disabled is started too; but here it stays disabled.
func (s Service) Start(ctx context.Context, w host.Writer) error {
	defer w.Forget()
	system, status, err := s.settle(ctx, w.Reader)
	if err != nil || status.State == Running {
		return err
	}
	if status.State == Paused {
		err = system.ControlService(s.Name, Continue)
	} else {
		err = s.launch(system)
	}
	if err != nil {
		return fmt.Errorf("service %s: %w", s.Name, err) // Not blame: what is missing may be its program.
	}
	if status, err = s.await(ctx, w.Reader, 0, Stopped, Running); err == nil && status.State != Running {
		return fmt.Errorf("service %s stopped with error %d, and its own code %d", s.Name, status.ExitCode, status.ServiceCode)
	}
	return err
}

func (s Service) launch(system System) error {
	config, err := system.ServiceConfig(s.Name)
	if err != nil {
		return err
	} else if config.Start != Disabled {
		return system.ControlService(s.Name, Start)
	}
	manual := config
	manual.Start = Manual
	if err := system.StoreService(s.Name, &config, manual, nil); err != nil {
		return err
	}
	return errors.Join(system.ControlService(s.Name, Start), system.StoreService(s.Name, &manual, config, nil))
}

// Stop stops the service, after those that need it, and waits. It lists the others that it stopped, in that order.
func (s Service) Stop(ctx context.Context, w host.Writer) (others []Service, err error) {
	defer w.Forget()
	system, status, err := s.settle(ctx, w.Reader)
	if err != nil || status.State == Stopped {
		return nil, err
	} else if status.Process == uint32(os.Getpid()) {
		return nil, fmt.Errorf("service %s is this minion, which could not report that it had stopped", s.Name)
	}
	dependents, err := system.ActiveDependents(s.Name)
	if err != nil {
		return nil, s.blame(err)
	}
	for _, name := range dependents {
		other := Service{name, s.Timeout}
		if _, err := other.Stop(ctx, w); err != nil {
			return others, err
		}
		others = append(others, other)
	}
	if err := system.ControlService(s.Name, Stop); err != nil {
		return others, s.blame(err)
	}
	_, err = s.await(ctx, w.Reader, 0, Stopped)
	return others, err
}

// Restart stops and starts the service, and those that need it. The minion's own is
// restarted some seconds later by another process, so that the result gets out.
func (s Service) Restart(ctx context.Context, w host.Writer) error {
	if status, err := s.Status(w.Reader); err == nil && status.Process == uint32(os.Getpid()) {
		spec := powershell.Command("", "Start-Sleep 10; Restart-Service -Force -Name $env:NATRON_SERVICE")
		spec.Env, spec.Background = append(spec.Env, "NATRON_SERVICE="+s.Name), true
		return w.Do(ctx, spec)
	}
	others, err := s.Stop(ctx, w)
	if err == nil {
		err = s.Start(ctx, w)
	}
	for _, other := range slices.Backward(others) {
		err = errors.Join(err, other.Start(ctx, w))
	}
	return err
}

// Delete stops the service, removes it, and waits until Windows has let go of it.
func (s Service) Delete(ctx context.Context, w host.Writer) error {
	if _, err := s.Stop(ctx, w); err != nil {
		return err
	}
	system, err := s.system(w.Reader)
	if err != nil {
		return err
	}
	if err := system.DeleteService(s.Name); err != nil {
		return s.blame(err)
	}
	if _, err := s.await(ctx, w.Reader, 0); err != nil {
		return fmt.Errorf("%w: it is marked for deletion, but a program such as the Services console holds it open", err)
	}
	return nil
}
