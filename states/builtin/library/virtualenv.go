package library

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/natron-cm/natron/internal/call/args"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/argv"
	"github.com/natron-cm/natron/internal/host/files"
	"github.com/natron-cm/natron/internal/host/libraries"
	"github.com/natron-cm/natron/internal/modules/config"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states"
)

// Virtualenv makes sure that a Python virtual environment exists, and has the given packages.
type Virtualenv struct {
	Name               string   `arg:"name,required"`        // Its folder.
	VenvBin            string   `arg:"venv_bin"`             // The program that makes it. Default: the option venv_bin, or virtualenv if that is installed, or else Python's venv module.
	Python             string   `arg:"python"`               // The interpreter of a new one.
	SystemSitePackages bool     `arg:"system_site_packages"` // A new one also sees the system's packages.
	Clear              bool     `arg:"clear"`                // Empty it and make it anew, on every run.
	Prompt             string   `arg:"prompt"`               // What a shell's prompt shows for a new one.
	ExtraSearchDir     []string `arg:"extra_search_dir"`     // Folders in which virtualenv looks for the wheels of pip and setuptools.
	NeverDownload      bool     `arg:"never_download"`       // virtualenv must not download those.
	PipPkgs            Requests `arg:"pip_pkgs"`             // Packages to install.
	PipCommand
	PipOptions
	_ struct{} `inert:"distribute"`
}

// Plan implements states.State.
func (s Virtualenv) Plan(ctx context.Context, env states.Env) (plan states.Plan, err error) {
	if !filepath.IsAbs(s.Name) {
		return plan, fmt.Errorf("'%s' is not an absolute path", s.Name)
	}
	python := libraries.VirtualenvPython(env.Host, s.Name)
	i := installation{PipCommand: s.PipCommand, PipOptions: s.PipOptions, env: env, requests: s.PipPkgs, manager: s.pip(env.Host, python, s.settings())}
	needed := len(s.PipPkgs)+len(s.Requirements) > 0
	plan.Comment, plan.Pending = "virtualenv exists", "Packages are set to be installed in virtualenv "+s.Name
	if exists := files.Exists(env.Host, python); !exists || s.Clear {
		i.missing = []string{s.Name} // There is no pip to ask yet.
		if i.files, err = s.readRequirements(ctx, env); err == nil {
			err = s.create(ctx, env, &plan, python, exists)
		}
	} else if needed {
		needed, err = i.narrow(ctx, env.Host)
	}
	if needed {
		i.addTo(&plan, packageChanges)
	}
	return plan, err
}

func packageChanges(d difference) states.Outcome {
	if d.isEmpty() {
		return states.Outcome{Changes: &value.Map{}}
	}
	frozen := func(packages [][2]string) value.Value {
		if packages == nil {
			return ""
		}
		list := value.NewList()
		for _, one := range packages {
			list.Append(one[0] + "==" + one[1])
		}
		return list
	}
	return states.Outcome{Changes: value.MapOf("packages", value.MapOf("new", frozen(d.added), "old", frozen(d.removed)))}
}

func (s Virtualenv) creator(ctx context.Context, env states.Env) (argv.List, error) {
	if err := config.FillUnset(ctx, env.Scope, "", map[string]*string{"venv_bin": &s.VenvBin}); err != nil {
		return nil, err
	}
	if _, err := env.Host.LookPath("virtualenv"); s.VenvBin == "" && err == nil {
		s.VenvBin = "virtualenv"
	}
	if s.VenvBin == "" || s.VenvBin == "venv" {
		s.VenvBin, s.Python = shellquote.Join(cmp.Or(s.Python, libraries.SystemPython(env.Host)), "-m", "venv"), ""
	}
	program, err := []string{s.VenvBin}, error(nil)
	if !files.Exists(env.Host, s.VenvBin) {
		program, err = shellquote.Split(s.VenvBin)
	}
	if strings.Contains(s.VenvBin, "virtualenv") {
		return argv.Of(program...).Joined("--python", s.Python).Joined("--extra-search-dir", args.CommaSeparated(s.ExtraSearchDir)...).If(s.NeverDownload, "--never-download"), err
	} else if s.Python != "" || len(s.ExtraSearchDir) > 0 {
		return nil, errors.New(`"python" and "extra_search_dir" are for virtualenv, and not for ` + s.VenvBin)
	}
	return program, err
}

func (s Virtualenv) create(ctx context.Context, env states.Env, plan *states.Plan, python string, exists bool) error {
	program, err := s.creator(ctx, env)
	if plan.Comment, plan.Pending = "Created new virtualenv", "Virtualenv "+s.Name+" is set to be created"; exists {
		plan.Comment, plan.Pending = "Cleared existing virtualenv", "Virtualenv "+s.Name+" is set to be cleared"
	}
	run := libraries.Program{User: s.User, Env: variables(s.EnvVars)}
	plan.AddReporting(value.MapOf("new", s.Name), func(ctx context.Context, w host.Writer) (states.Outcome, error) {
		// --clear deletes all that a folder holds, so it is only for one that is a virtual environment.
		arguments := program.If(exists, "--clear").If(s.SystemSitePackages, "--system-site-packages").Joined("--prompt", s.Prompt).Add(s.Name)
		if err := w.Do(ctx, run.Spec(arguments...)); err != nil {
			// With its interpreter left there, a half-made one would pass for whole on the next run.
			return states.Outcome{}, errors.Join(err, s.discard(ctx, w, python, exists))
		}
		spec := run.Spec(python, "-V")
		spec.MergeStderr = true
		version, err := w.Output(ctx, spec)
		return states.Outcome{Changes: value.MapOf("new", strings.TrimSpace(version))}, err
	})
	return err
}

func (Virtualenv) discard(ctx context.Context, w host.Writer, python string, existed bool) error {
	if existed || !files.Exists(w.Reader, python) {
		return nil
	}
	return files.RemoveOne(python).Apply(ctx, w)
}
