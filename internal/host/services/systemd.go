package services

import (
	"context"
	"errors"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/argv"
	"github.com/natron-cm/natron/internal/host/command"
	"github.com/natron-cm/natron/internal/host/files"
)

type systemd struct{}

// unitName adds .service unless the name ends in a type of unit: php8.2-fpm does not.
func unitName(name string) string {
	switch path.Ext(name) {
	case ".service", ".socket", ".device", ".mount", ".automount", ".swap", ".target", ".path", ".timer", ".slice", ".scope":
		return name
	}
	return name + ".service"
}

func (systemd) show(ctx context.Context, h host.Reader, name string) (map[string]string, error) {
	return unitProperties(ctx, h, "--property=Id,LoadState,ActiveState,NeedDaemonReload,Type,NRestarts,MainPID", unitName(name))
}

// Properties gives all that systemd knows of the service.
func (s Service) Properties(ctx context.Context, h host.Reader) (map[string]string, error) {
	return unitProperties(ctx, h, "--", unitName(s.Name))
}

func unitProperties(ctx context.Context, h host.Reader, arguments ...string) (map[string]string, error) {
	out, err := h.Output(ctx, argv.Of("systemctl", "show").Add(arguments...).Tool())
	properties := map[string]string{}
	for line := range strings.Lines(out) {
		key, text, _ := strings.Cut(strings.TrimSpace(line), "=")
		properties[key] = text
	}
	return properties, err
}

// isOwn reports whether a unit is this very daemon. That stops only when its jobs have ended,
// so none of them can wait for it, and to them it is running until then.
func isOwn(unit map[string]string) bool { return unit["MainPID"] == strconv.Itoa(os.Getpid()) }

// hasFile finds a unit that systemd has not read yet, or that a dry run would have written.
func hasFile(h host.Reader, name string) bool {
	units := []string{unitName(name)}
	if template, _, isInstance := strings.Cut(units[0], "@"); isInstance {
		units = append(units, template+"@"+path.Ext(units[0]))
	}
	for _, root := range []string{"/etc", "/run", "/usr/local/lib", "/usr/lib", "/lib"} {
		if slices.ContainsFunc(units, func(unit string) bool { return files.Exists(h, root+"/systemd/system/"+unit) }) {
			return true
		}
	}
	return isScript(h, initScripts+name)
}

func (d systemd) status(ctx context.Context, h host.Reader, s Service) (Status, error) {
	if strings.Contains(unitName(s.Name), "@.") { // A template: only its instances can run, or be shown.
		return Status{Exists: hasFile(h, s.Name)}, nil
	}
	unit, err := d.show(ctx, h, s.Name)
	restarts, _ := strconv.Atoi(unit["NRestarts"]) // Only services have it.
	running := unit["ActiveState"] == "active" || unit["ActiveState"] == "reloading" || isOwn(unit)
	return Status{
		Exists:   unit["LoadState"] != "not-found" || running || hasFile(h, s.Name),
		Running:  running,
		Starting: unit["ActiveState"] == "activating",
		Ended:    unit["ActiveState"] == "inactive" || unit["ActiveState"] == "failed",
		Ready:    !slices.Contains([]string{"simple", "exec", "idle", "forking"}, unit["Type"]),
		Restarts: restarts,
	}, err
}

func (d systemd) boot(ctx context.Context, h host.Reader, name string) (Boot, error) {
	result, err := h.Query(ctx, command.Tool("systemctl", "is-enabled", unitName(name)))
	switch strings.TrimSpace(result.Stdout) {
	case "enabled":
		return Enabled, err
	case "static", "indirect", "generated", "transient":
		return Fixed, err
	case "alias":
		unit, err := d.show(ctx, h, name)
		if err != nil || unit["Id"] == unitName(name) {
			return Enabled, err
		}
		return d.boot(ctx, h, unit["Id"])
	}
	return Disabled, err
}

func (d systemd) do(ctx context.Context, w host.Writer, s Service, verb Verb) error {
	unit, err := d.show(ctx, w.Reader, s.Name)
	if err != nil {
		return err
	}
	if unit["NeedDaemonReload"] == "yes" || unit["LoadState"] == "not-found" {
		if err := ReloadUnits(ctx, w); err != nil {
			return err
		}
	}
	name := unitName(s.Name)
	if verb == Enable || verb == Disable {
		name = unit["Id"] // systemctl will not enable an alias.
	}
	return w.Do(ctx, argv.Of("systemctl").If(s.NoBlock || isOwn(unit), "--no-block").Add(string(verb), name).Tool())
}

func (systemd) list(ctx context.Context, h host.Reader) (names []string, err error) {
	out, err := h.Output(ctx, command.Tool("systemctl", "list-unit-files", "--no-legend", "--no-pager", "--full"))
	for line := range strings.Lines(out) {
		if unit, _, found := strings.Cut(line, " "); found {
			names = append(names, strings.TrimSuffix(unit, ".service"))
		}
	}
	slices.Sort(names)
	return slices.Compact(names), err
}

func (d systemd) log(ctx context.Context, h host.Reader, name string) string {
	// Failing to read the log must not hide the failure that it would explain.
	unit, _ := d.show(ctx, h, name)
	out, _ := h.Output(ctx, command.Tool("journalctl", "--unit="+unit["Id"], "--lines=15", "--output=cat", "--no-pager", "--quiet"))
	return strings.TrimSpace(out)
}

// ReloadUnits has systemd read its unit files again.
func ReloadUnits(ctx context.Context, w host.Writer) error {
	return w.Do(ctx, command.Tool("systemctl", "daemon-reload"))
}

// Mask is systemd's way to forbid starting a service: for good, or with Runtime until the next boot.
type Mask struct {
	Service
	Runtime bool
}

func (m Mask) link() string {
	if m.Runtime {
		return "/run/systemd/system/" + unitName(m.Name)
	}
	return "/etc/systemd/system/" + unitName(m.Name)
}

// IsSet reports whether the service is masked in this way.
func (m Mask) IsSet(h host.Reader) (bool, error) {
	if p, err := m.provider(h); err != nil && !errors.Is(err, ErrOffline) {
		return false, err
	} else if err == nil && p != (systemd{}) {
		return false, ErrNoMasks
	}
	target, err := files.Readlink(h, m.link())
	return err == nil && target == "/dev/null", nil
}

// ErrNoMasks is the answer of every manager but systemd to a Mask.
var ErrNoMasks = errors.New("only systemd can mask a service")

// Set returns the change that masks or unmasks the service.
func (m Mask) Set(masked bool) files.Change {
	verb, change := "unmask", files.Remove(m.link())
	if masked {
		verb, change = "mask", files.Symlink(m.link(), "/dev/null", files.Attributes{})
	}
	change.Apply = func(ctx context.Context, w host.Writer) error {
		if _, err := m.IsSet(w.Reader); err != nil {
			return err
		}
		return w.Do(ctx, argv.Of("systemctl", verb).If(m.Runtime, "--runtime").Add(unitName(m.Name)).Tool())
	}
	return change
}
