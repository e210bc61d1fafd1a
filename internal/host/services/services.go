// Package services owns the system's service manager: systemd, FreeBSD's rc, OpenRC, SysV scripts or that of Windows.
package services

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"
	"unicode"

	"github.com/natron-cm/natron/internal/clock"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/command"
	"github.com/natron-cm/natron/internal/host/windows/win32"
)

// Verb is something to do to a service.
type Verb string

// The verbs. Only systemd masks.
const (
	Start       Verb = "start"
	Stop        Verb = "stop"
	Restart     Verb = "restart"
	Reload      Verb = "reload"
	ForceReload Verb = "force-reload"
	Enable      Verb = "enable"
	Disable     Verb = "disable"
)

// Boot says whether a service starts with the system.
type Boot int

// The settings for boot.
const (
	Disabled Boot = iota
	Enabled
	Fixed  // It starts when something needs it, and can be neither enabled nor disabled.
	Manual // On Windows: it does not start with the system, but can be started.
)

// Status is how a service stands.
type Status struct {
	Exists  bool
	Running bool
	// Starting is set while the manager is bringing it up, perhaps again and again; on Windows also while it is paused or stopping.
	Starting bool
	// Ended is set if the manager knows that it is not on its way up. A script cannot tell.
	Ended bool
	// Ready is set if a start that succeeds shows that the service works. Otherwise it may die a moment later.
	Ready bool
	// Restarts counts the times that the manager has started it again after a failure.
	Restarts int
}

// Service names one, and how to treat it.
type Service struct {
	Name      string
	Signature string        // Without systemd: a pattern for the command line of its process, in place of its script's status.
	NoBlock   bool          // With systemd: do not wait for a start or stop to finish.
	Timeout   time.Duration // On Windows: how long a start or stop may take.
}

type provider interface {
	list(ctx context.Context, h host.Reader) ([]string, error)
	status(ctx context.Context, h host.Reader, s Service) (Status, error)
	boot(ctx context.Context, h host.Reader, name string) (Boot, error)
	do(ctx context.Context, w host.Writer, s Service, verb Verb) error
}

// ErrOffline is the answer where systemd is installed but not running, as while an image is built.
var ErrOffline = errors.New("systemd is not running")

func providerFor(h host.Reader) (provider, error) {
	has := func(program string) bool {
		_, err := h.LookPath(program)
		return err == nil
	}
	switch {
	case h.Platform.Kernel == "FreeBSD":
		return rc{}, nil
	case win32.Is(h):
		return controlManager{}, nil
	case h.Platform.Kernel != "Linux":
		return nil, fmt.Errorf("services cannot be managed on %s", h.Platform.Kernel)
	case isBootedWithSystemd():
		return systemd{}, nil
	case has("rc-service"):
		return openRC{}, nil
	case h.Platform.OSFamily == "Debian": // Its packages still bring scripts, which work in a container.
		return sysV{}, nil
	case has("systemctl"):
		return nil, ErrOffline
	}
	return sysV{chkconfig: true}, nil
}

// isBootedWithSystemd makes the test that sd_booted(3) documents.
func isBootedWithSystemd() bool {
	_, err := os.Stat("/run/systemd/system")
	return err == nil
}

func (s Service) provider(h host.Reader) (provider, error) {
	if win32.Is(h) { // Its names go to no command line, and may hold spaces.
		return providerFor(h)
	}
	if s.Name == "" || s.Name[0] == '-' || strings.ContainsAny(s.Name, "/*?[") || strings.ContainsFunc(s.Name, unicode.IsSpace) {
		return nil, fmt.Errorf("%q is not the name of a service", s.Name)
	}
	return providerFor(h)
}

// List names every service, in order.
func List(ctx context.Context, h host.Reader) ([]string, error) {
	p, err := providerFor(h)
	if err != nil {
		return nil, err
	}
	return p.list(ctx, h)
}

// Status looks at the service now.
func (s Service) Status(ctx context.Context, h host.Reader) (Status, error) {
	p, err := s.provider(h)
	if err != nil {
		return Status{}, err
	}
	status, err := p.status(ctx, h, s)
	if running, foreseen := forecastOf(h).running[s.Name]; foreseen {
		status.Running = running
	}
	return status, err
}

// Boot says whether the service starts with the system.
func (s Service) Boot(ctx context.Context, h host.Reader) (Boot, error) {
	if boot, foreseen := forecastOf(h).boot[s.Name]; foreseen {
		return boot, nil
	}
	p, err := s.provider(h)
	if err != nil {
		return Disabled, err
	}
	return p.boot(ctx, h, s.Name)
}

// Do has the manager act on the service.
func (s Service) Do(ctx context.Context, w host.Writer, verb Verb) error {
	p, err := s.provider(w.Reader)
	if err != nil {
		return err
	}
	return p.do(ctx, w, s, verb)
}

// settling is how long a service that does not report being ready has to stay up.
const settling = 400 * time.Millisecond

// Confirm checks that a service that was just started stays up, after a delay if one is given.
func (s Service) Confirm(ctx context.Context, h host.Reader, delay time.Duration) error {
	first, err := s.Status(ctx, h)
	if err != nil {
		return err
	}
	if !first.Ready && !first.Ended {
		delay = max(delay, settling)
	}
	last := first
	if delay > 0 {
		if err := clock.Sleep(ctx, delay); err != nil {
			return err
		}
		if last, err = s.Status(ctx, h); err != nil {
			return err
		}
	}
	if !last.Running || last.Restarts > first.Restarts {
		return errors.New("it stopped right after starting")
	}
	return nil
}

// Log returns a service's last lines of output, or "" where the manager keeps none.
func (s Service) Log(ctx context.Context, h host.Reader) string {
	if p, _ := s.provider(h); p != (systemd{}) {
		return ""
	}
	return systemd{}.log(ctx, h, s.Name)
}

type forecast struct {
	running map[string]bool
	boot    map[string]Boot
}

func forecastOf(h host.Reader) *forecast { return host.Forecast[forecast](h) }

// Foresee records, in a dry run, what Do would have done.
func (s Service) Foresee(h host.Reader, verb Verb) {
	f := forecastOf(h)
	if f.running == nil {
		f.running, f.boot = map[string]bool{}, map[string]Boot{}
	}
	switch verb {
	case Enable:
		f.boot[s.Name] = Enabled
	case Disable:
		f.boot[s.Name] = Disabled
	default:
		f.running[s.Name] = verb != Stop
	}
}

// succeeds runs a program whose exit code is its answer.
func succeeds(ctx context.Context, h host.Reader, argv ...string) (bool, error) {
	result, err := h.Query(ctx, command.Tool(argv...))
	return err == nil && result.Code == 0, err
}
