// Package apache owns the state types that switch the modules, sites and configuration files of Debian's Apache on and off.
package apache

import (
	"context"
	"fmt"
	"path"
	"strings"

	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/command"
	"github.com/natron-cm/natron/internal/host/files"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states"
)

// Types lists the package's state types.
func Types() (types []states.Type) {
	for _, family := range []string{"apache_module", "apache_site", "apache_conf"} {
		types = append(types, states.Define[Enabled](family+".enabled", "Linux"), states.Define[Disabled](family+".disabled", "Linux"))
	}
	return types
}

// Enabled switches a module, site or configuration file on, with a2enmod, a2ensite or a2enconf. It does not reload the server.
type Enabled struct {
	Name string `arg:"name,required"` // Its name, with or without .load or .conf.
}

// Plan implements states.State.
func (s Enabled) Plan(_ context.Context, env states.Env) (states.Plan, error) {
	return turn(env, s.Name, true)
}

// Disabled switches a module, site or configuration file off, with a2dismod, a2dissite or a2disconf. It does not reload the server.
type Disabled struct {
	Name string `arg:"name,required"` // Its name, with or without .load or .conf.
}

// Plan implements states.State.
func (s Disabled) Plan(_ context.Context, env states.Env) (states.Plan, error) {
	return turn(env, s.Name, false)
}

func turn(env states.Env, name string, on bool) (plan states.Plan, err error) {
	kind := strings.TrimPrefix(env.Self.Module, "apache_")
	word, folder, suffix := kind, map[string]string{"module": "mods", "site": "sites", "conf": "conf"}[kind], ".conf"
	if kind == "module" {
		word, suffix = "mod", ".load"
	}
	base := strings.TrimSuffix(name, suffix)
	if base == "" || base[0] == '-' || strings.ContainsAny(base, "/*?[{ \t\n") { // The tools take patterns.
		return plan, fmt.Errorf("%q is not the name of an Apache %s", name, kind)
	}
	isOn, err := isEnabled(env.Host, path.Join("/etc/apache2", folder+"-enabled", base+suffix))
	verb, program, changes := "enabled", "a2en"+word, value.MapOf("old", nil, "new", name)
	if !on {
		verb, program, changes = "disabled", "a2dis"+word, value.MapOf("old", name, "new", nil)
	}
	if err != nil || isOn == on {
		return states.Plan{Comment: name + " already " + verb + "."}, err
	}
	plan.Comment, plan.Pending = "Apache "+kind+" "+name+" was "+verb+".", "Apache "+kind+" "+name+" is set to be "+verb+"."
	plan.Add(changes, func(ctx context.Context, w host.Writer) error { return w.Do(ctx, command.Tool(program, base)) })
	return plan, nil
}

func isEnabled(h host.Reader, link string) (bool, error) {
	if !files.IsDir(h, path.Dir(link)) {
		return false, host.Absentf("there is no %s: this needs Apache as Debian lays it out", path.Dir(link))
	}
	_, found, err := files.Look(h, link)
	return found, err
}
