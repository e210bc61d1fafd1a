package services

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/command"
	"github.com/natron-cm/natron/internal/host/files"
)

// The managers in this file keep a script for each service.

const initScripts = "/etc/init.d/"

func isScript(h host.Reader, name string) bool {
	info, err := files.Stat(h, name)
	return err == nil && info.IsRegular() && info.Mode&0o111 != 0
}

func namesIn(h host.Reader, folder string) (names []string, err error) {
	entries, err := files.ReadDir(h, folder)
	if files.IsMissing(err) {
		return nil, nil
	}
	for _, e := range entries {
		names = append(names, e.Name)
	}
	return names, err
}

func scriptsIn(h host.Reader, folders ...string) (scripts []string, err error) {
	for _, folder := range folders {
		names, err := namesIn(h, folder)
		if err != nil {
			return nil, err
		}
		scripts = append(scripts, slices.DeleteFunc(names, func(name string) bool { return !isScript(h, folder+name) })...)
	}
	slices.Sort(scripts)
	return slices.Compact(scripts), nil
}

// scriptStatus asks the script, or looks for the process if the service has a signature.
func scriptStatus(ctx context.Context, h host.Reader, s Service, exists bool, argv ...string) (Status, error) {
	if !exists {
		return Status{}, nil
	}
	if s.Signature != "" {
		argv = []string{"pgrep", "-f", "--", s.Signature}
	}
	running, err := succeeds(ctx, h, argv...)
	return Status{Exists: true, Running: running}, err
}

type sysV struct{ chkconfig bool }

func (sysV) list(_ context.Context, h host.Reader) ([]string, error) {
	return scriptsIn(h, initScripts)
}

func (sysV) status(ctx context.Context, h host.Reader, s Service) (Status, error) {
	return scriptStatus(ctx, h, s, isScript(h, initScripts+s.Name), "service", s.Name, "status")
}

// boot looks for a start link, such as S01ssh, in the levels that a running system is in.
func (sysV) boot(_ context.Context, h host.Reader, name string) (Boot, error) {
	for _, level := range "S2345" {
		links, err := namesIn(h, "/etc/rc"+string(level)+".d")
		if err != nil {
			return Disabled, err
		}
		if slices.ContainsFunc(links, func(link string) bool { return len(link) > 3 && link[0] == 'S' && link[3:] == name }) {
			return Enabled, nil
		}
	}
	return Disabled, nil
}

func (v sysV) do(ctx context.Context, w host.Writer, s Service, verb Verb) error {
	if verb != Enable && verb != Disable {
		return w.Do(ctx, command.Tool("service", s.Name, string(verb)))
	}
	// The first command makes the links of a new script, and leaves those of a known one.
	register, set := command.Tool("update-rc.d", s.Name, "defaults"), command.Tool("update-rc.d", s.Name, string(verb))
	if v.chkconfig {
		register, set = command.Tool("chkconfig", "--add", s.Name), command.Tool("chkconfig", s.Name, map[Verb]string{Enable: "on", Disable: "off"}[verb])
	}
	if err := w.Do(ctx, register); err != nil {
		return err
	}
	return w.Do(ctx, set)
}

type openRC struct{}

func (openRC) list(_ context.Context, h host.Reader) ([]string, error) {
	return scriptsIn(h, initScripts)
}

func (openRC) status(ctx context.Context, h host.Reader, s Service) (Status, error) {
	return scriptStatus(ctx, h, s, isScript(h, initScripts+s.Name), "rc-service", s.Name, "status")
}

// levels lists the runlevels that hold a service, from lines such as "sshd | boot default".
func (openRC) levels(ctx context.Context, h host.Reader, name string) ([]string, error) {
	out, err := h.Output(ctx, command.Tool("rc-update", "show"))
	for line := range strings.Lines(out) {
		if service, levels, _ := strings.Cut(line, "|"); strings.TrimSpace(service) == name {
			return strings.Fields(levels), err
		}
	}
	return nil, err
}

func (o openRC) boot(ctx context.Context, h host.Reader, name string) (Boot, error) {
	levels, err := o.levels(ctx, h, name)
	if len(levels) == 0 {
		return Disabled, err
	}
	return Enabled, err
}

func (o openRC) do(ctx context.Context, w host.Writer, s Service, verb Verb) error {
	switch verb {
	case Enable:
		return w.Do(ctx, command.Tool("rc-update", "add", s.Name, "default"))
	case Disable:
		levels, err := o.levels(ctx, w.Reader, s.Name)
		if err != nil || len(levels) == 0 {
			return err
		}
		return w.Do(ctx, command.Tool(append([]string{"rc-update", "del", s.Name}, levels...)...))
	case Start: // OpenRC takes a crashed service for started until it is reset.
		const crashed = 32
		if result, err := w.Query(ctx, command.Tool("rc-service", s.Name, "status")); err == nil && result.Code == crashed {
			verb = Restart
		}
	case ForceReload:
		verb = Restart
	default:
	}
	return w.Do(ctx, command.Tool("rc-service", s.Name, string(verb)))
}

// rc is FreeBSD's. The "one" forms of its verbs work whether or not the service is enabled.
type rc struct{}

func (rc) list(_ context.Context, h host.Reader) ([]string, error) {
	return scriptsIn(h, "/etc/rc.d/", "/usr/local/etc/rc.d/")
}

func (rc) status(ctx context.Context, h host.Reader, s Service) (Status, error) {
	exists := isScript(h, path.Join("/etc/rc.d", s.Name)) || isScript(h, path.Join("/usr/local/etc/rc.d", s.Name))
	return scriptStatus(ctx, h, s, exists, "service", s.Name, "onestatus")
}

// variable finds the setting that enables a service, which need not be named after it. Some have none,
// and one with profiles also prints lines such as "===> apache24 profile: a".
func (rc) variable(ctx context.Context, h host.Reader, name string) (variable, setting string, err error) {
	result, err := h.Query(ctx, command.Tool("service", name, "rcvar"))
	for line := range strings.Lines(result.Stdout) {
		if variable, setting, found := strings.Cut(strings.TrimSpace(line), "="); found && variable != "" && !strings.ContainsAny(variable, "# ") {
			return variable, strings.ToUpper(strings.Trim(setting, `"`)), err
		}
	}
	if err == nil && result.Code != 0 {
		return "", "NO", nil // There is no such script yet.
	}
	return "", "", err
}

func (r rc) boot(ctx context.Context, h host.Reader, name string) (Boot, error) {
	variable, setting, err := r.variable(ctx, h, name)
	switch {
	case variable == "" && setting == "":
		return Fixed, err
	case slices.Contains([]string{"YES", "TRUE", "ON", "1"}, setting):
		return Enabled, err
	}
	return Disabled, err
}

func (r rc) do(ctx context.Context, w host.Writer, s Service, verb Verb) error {
	if verb == ForceReload {
		verb = Restart
	}
	if verb != Enable && verb != Disable {
		return w.Do(ctx, command.Tool("service", s.Name, "one"+string(verb)))
	}
	variable, _, err := r.variable(ctx, w.Reader, s.Name)
	if err != nil {
		return err
	} else if variable == "" {
		return fmt.Errorf("service %s has no rcvar to set", s.Name)
	}
	// With -s, sysrc also edits the service's files in rc.conf.d, which override rc.conf.
	return w.Do(ctx, command.Tool("sysrc", "-s", s.Name, variable+map[Verb]string{Enable: "=YES", Disable: "=NO"}[verb]))
}
