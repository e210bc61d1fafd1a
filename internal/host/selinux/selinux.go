// Package selinux drives SELinux's own tools: its mode, booleans, modules, file contexts and ports.
package selinux

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/argv"
	"github.com/natron-cm/natron/internal/host/command"
	"github.com/natron-cm/natron/internal/host/conf"
)

const configFile = "/etc/selinux/config"

// Mode is Enforcing, Permissive or Disabled.
type Mode string

// The modes.
const (
	Enforcing  Mode = "Enforcing"
	Permissive Mode = "Permissive"
	Disabled   Mode = "Disabled"
)

// ParseMode takes a mode's name in any case, or what ParseSwitch does.
func ParseMode(text string) (Mode, error) {
	for _, mode := range []Mode{Enforcing, Permissive, Disabled} {
		if text != "" && strings.HasPrefix(strings.ToLower(string(mode)), strings.ToLower(text)) {
			return mode, nil
		}
	}
	if on, err := ParseSwitch(text); err == nil {
		return map[string]Mode{"on": Enforcing, "off": Permissive}[on], nil
	}
	return "", fmt.Errorf("%s is not an accepted mode", text)
}

// ParseSwitch returns on or off for any of the ways to write those.
func ParseSwitch(text string) (string, error) {
	switch strings.ToLower(text) {
	case "1", "on", "yes", "true", "enabled":
		return "on", nil
	case "0", "off", "no", "false", "disabled":
		return "off", nil
	}
	return "", fmt.Errorf("%s is neither on nor off", text)
}

// Running returns the kernel's mode.
func Running(ctx context.Context, h host.Reader) (Mode, error) {
	if mode, found := conf.Foreseen[Mode](h, ""); found {
		return mode, nil
	}
	lines, err := conf.AskLines(ctx, h, "getenforce")
	return Mode(strings.Join(lines, "")), err
}

// Configured returns the mode of the next boot, or "".
func Configured(h host.Reader) (Mode, error) {
	text, err := conf.Variable(h, configFile, "SELINUX")
	if text == "" {
		return "", err
	}
	return ParseMode(text)
}

// SetMode returns what sets the mode now and at boot. Going to or from Disabled takes a reboot; the kernel is
// made permissive in the meantime.
func SetMode(ctx context.Context, h host.Reader, want Mode) (changes conf.Changes, err error) {
	running, err := Running(ctx, h)
	if err != nil {
		return nil, err
	}
	if running == Permissive && want == Enforcing {
		changes = append(changes, conf.Set(command.Tool("setenforce", "1"), "", Enforcing))
	} else if running == Enforcing && want != Enforcing {
		changes = append(changes, conf.Set(command.Tool("setenforce", "0"), "", Permissive))
	}
	if has, _ := Configured(h); has == want { // A file that gives no mode is put right below.
		return changes, nil
	}
	kept, err := conf.SetVariable(h, configFile, "SELINUX="+strings.ToLower(string(want)))
	return append(changes, kept...), err
}

// Boolean is a switch of the policy: on or off now, and at boot.
type Boolean struct{ Name, State, Default, Description string }

var booleanLine = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(\S+)\s+\(\s*(on|off)\s*,\s*(on|off)\s*\)\s*(.*)$`) })

// Booleans lists the policy's booleans.
func Booleans(ctx context.Context, h host.Reader) (all []Boolean, err error) {
	lines, err := conf.AskLines(ctx, h, "semanage", "boolean", "-l")
	for _, line := range lines {
		if found := booleanLine().FindStringSubmatch(line); found != nil {
			all = append(all, Boolean{found[1], found[2], found[3], found[4]})
		}
	}
	return all, err
}

// FindBoolean returns one boolean, which must exist.
func FindBoolean(ctx context.Context, h host.Reader, name string) (Boolean, error) {
	if b, found := conf.Foreseen[Boolean](h, name); found {
		return b, nil
	}
	all, err := Booleans(ctx, h)
	if at := slices.IndexFunc(all, func(b Boolean) bool { return b.Name == name }); at >= 0 {
		return all[at], nil
	}
	return Boolean{}, cmp.Or(err, host.Absentf("Boolean %s is not available", name))
}

// Set returns what turns the boolean on or off.
func (b Boolean) Set(state string, persist bool) conf.Changes {
	now := b
	if now.State = state; persist {
		now.Default = state
	}
	if now == b {
		return nil
	}
	return conf.Changes{conf.Set(argv.Of("setsebool").If(persist, "-P").Add(b.Name, state).Tool(), b.Name, now)}
}

// Modules says of each installed module whether it is enabled.
func Modules(ctx context.Context, h host.Reader) (map[string]bool, error) {
	lines, err := conf.AskLines(ctx, h, "semodule", "--list-modules=full")
	all := map[string]bool{}
	for _, line := range slices.Backward(lines) { // The highest priority is listed first, and counts.
		if f := strings.Fields(line); len(f) >= 3 {
			all[f[1]] = f[len(f)-1] != "disabled"
		}
	}
	return all, err
}

// ChangeModule returns what runs semodule: the action is install, with a file, or remove, enable or disable.
func ChangeModule(action, name string) conf.Changes {
	return conf.Changes{conf.Run(command.Tool("semodule", "--"+action+"="+name))}
}
