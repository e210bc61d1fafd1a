package library

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/argv"
	"github.com/natron-cm/natron/internal/host/libraries"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states"
)

// NpmCommand holds what every run of npm takes.
type NpmCommand struct {
	User     string     `arg:"user"`     // The user that npm runs as.
	Registry string     `arg:"registry"` // The registry's URL.
	Env      *value.Map `arg:"env"`      // Environment variables.
}

func (c NpmCommand) npm(dir string) libraries.Npm {
	return libraries.NewNpm(libraries.Program{User: c.User, Dir: dir, Env: argv.Of(variables(c.Env)...).Joined("npm_config_registry", c.Registry)})
}

// NpmInstalled makes sure that Node.js packages are installed.
type NpmInstalled struct {
	Name           string   `arg:"name,required"`   // A package, with any @version, @range or @tag; or a file or URL. Only a label beside pkgs.
	Pkgs           []string `arg:"pkgs"`            // Several packages.
	Dir            string   `arg:"dir"`             // The project to install into. Default: install globally.
	ForceReinstall bool     `arg:"force_reinstall"` // Run npm install on every run.
	NpmCommand
}

// Plan implements states.State.
func (s NpmInstalled) Plan(ctx context.Context, env states.Env) (plan states.Plan, err error) {
	npm, requests := s.npm(s.Dir), s.Pkgs
	if requests == nil {
		requests = []string{s.Name}
	}
	if !slices.Equal(requests, shown(requests)) {
		return plan, errors.New("a package's URL holds a login, which would be on npm's command line: put it in .npmrc or git's credentials")
	}
	missing, err := unsatisfied(ctx, env.Host, npm, requests)
	if s.ForceReinstall {
		missing = requests
	}
	if plan.Comment = "Package(s) '" + strings.Join(requests, ", ") + "' satisfied"; len(missing) == 0 {
		return plan, err
	}
	subject, changes := "'"+strings.Join(missing, ", ")+"'", value.MapOf("old", value.NewList(), "new", value.ListOf(missing))
	plan.Pending = "NPM package(s) " + subject + " are set to be installed"
	plan.AddReporting(changes, func(ctx context.Context, w host.Writer) (states.Outcome, error) {
		done, err := observe(ctx, w, npm, func() error { return npm.Install(ctx, w, missing...) })
		if done.isEmpty() && (err != nil || !s.ForceReinstall) {
			return states.Outcome{Changes: &value.Map{}}, err
		}
		return states.Outcome{Changes: changes, Comment: "Package(s) " + subject + " successfully installed"}, err
	})
	return plan, err
}

// NpmRemoved makes sure that a Node.js package is not installed.
type NpmRemoved struct {
	Name string `arg:"name,required"` // The package.
	Dir  string `arg:"dir"`           // The project to remove it from. Default: the global packages.
	NpmCommand
}

// Plan implements states.State.
func (s NpmRemoved) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	return remove(ctx, env.Host, s.npm(s.Dir), "Package", s.Name)
}

// NpmBootstrap installs what a project's package.json asks for, if anything is missing or at a version that does not fit.
type NpmBootstrap struct {
	Name string `arg:"name,required"` // The project's folder.
	NpmCommand
	_ struct{} `inert:"silent"`
}

// Plan implements states.State.
func (s NpmBootstrap) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	npm := s.npm(s.Name)
	if complete, err := npm.IsComplete(ctx, env.Host); complete || err != nil {
		return states.Plan{Comment: "Directory is already bootstrapped"}, err
	}
	plan := states.Plan{Comment: "Directory was successfully bootstrapped", Pending: s.Name + " is set to be bootstrapped"}
	plan.Add(value.MapOf(s.Name, "Bootstrapped"), func(ctx context.Context, w host.Writer) error { return npm.Install(ctx, w) })
	return plan, nil
}
