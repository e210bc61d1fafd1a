// Package docker owns the docker_container.*, docker_image.* and docker_network.* state types.
package docker

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/call/args"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/argv"
	"github.com/natron-cm/natron/internal/host/command"
	"github.com/natron-cm/natron/internal/host/docker"
	"github.com/natron-cm/natron/internal/tree/source"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states"
)

// Types lists the package's state types.
func Types() []states.Type {
	return []states.Type{
		states.Define[Running]("docker_container.running"), states.Define[Stopped]("docker_container.stopped"),
		states.Define[ContainerAbsent]("docker_container.absent"),
		states.Define[ImagePresent]("docker_image.present"), states.Define[ImageAbsent]("docker_image.absent"),
		states.Define[NetworkPresent]("docker_network.present"), states.Define[NetworkAbsent]("docker_network.absent"),
	}
}

// run is a step's work of one docker command.
func run(arguments ...string) func(context.Context, host.Writer) error {
	return func(ctx context.Context, w host.Writer) error { return w.Do(ctx, docker.Command(arguments...)) }
}

// ImagePresent makes sure that the host has an image, which it pulls, builds or loads. On watch it does so again.
type ImagePresent struct {
	Name       string     `arg:"name,required"` // The image, with any tag.
	Tag        args.Text  `arg:"tag"`           // Its tag, if name has none.
	Build      string     `arg:"build"`         // A folder to build it from.
	Dockerfile string     `arg:"dockerfile"`    // Its Dockerfile, within that folder.
	BuildArgs  *value.Map `arg:"buildargs"`     // The values of the Dockerfile's ARGs.
	Load       string     `arg:"load"`          // An archive from docker save that holds the image under this name: a path or a salt:// URL.
	Force      bool       `arg:"force"`         // Pull, build or load it on every run.
	_          struct{}   `unsupported:"sls,base,pillar,pillarenv,insecure_registry" inert:"client_timeout"`
}

// Plan implements states.State.
func (s ImagePresent) Plan(ctx context.Context, env states.Env) (plan states.Plan, err error) {
	if s.Tag != "" {
		s.Name += ":" + string(s.Tag)
	}
	verb := "pulled"
	switch {
	case s.Build != "" && s.Load != "":
		return plan, errors.New("Only one of 'build' and 'load' is permitted.")
	case s.Build != "":
		verb = "built"
	case s.Load != "":
		verb = "loaded"
	}
	old, err := docker.FindImage(ctx, env.Host, s.Name)
	if err != nil || old != nil && !s.Force {
		return states.Plan{Comment: "Image " + s.Name + " already present"}, err
	}
	plan.Comment, plan.Pending = "Image '"+s.Name+"' was "+verb, "Image "+s.Name+" will be "+verb
	plan.AddReporting(nil, func(ctx context.Context, w host.Writer) (states.Outcome, error) {
		spec, err := s.command(ctx, env)
		if err != nil {
			return states.Outcome{}, err
		}
		image, err := docker.Obtain(ctx, w, s.Name, spec)
		if err != nil {
			return states.Outcome{}, err
		} else if old != nil && old.ID == image.ID {
			return states.Outcome{Comment: plan.Comment + ", but there were no changes"}, nil
		}
		return states.Outcome{Changes: value.MapOf("Id", image.ID, "Image", s.Name)}, nil
	})
	return plan, nil
}

// React implements states.Reactor.
func (s ImagePresent) React(ctx context.Context, env states.Env) (states.Plan, error) {
	s.Force = true
	return s.Plan(ctx, env)
}

func (s ImagePresent) command(ctx context.Context, env states.Env) (command.Spec, error) {
	switch {
	case s.Build != "":
		build := argv.Of("image", "build", "--tag="+s.Name).Joined("--build-arg", slices.Collect(s.BuildArgs.Names())...)
		if s.Dockerfile != "" && !filepath.IsAbs(s.Dockerfile) {
			s.Dockerfile = filepath.Join(s.Build, s.Dockerfile)
		}
		spec := docker.Command(build.Joined("--file", s.Dockerfile).Add("--", s.Build)...)
		for name, v := range s.BuildArgs.All() { // Given by name alone, they are read from the environment.
			spec.Env = append(spec.Env, value.Str(name)+"="+value.Str(v))
		}
		return spec, nil
	case s.Load == "":
		return pull(s.Name), nil
	}
	archive, err := source.Find(ctx, env.Scope, source.Spec{Source: s.Load})
	if err != nil {
		return command.Spec{}, err
	}
	path, isLocal := source.LocalPath(s.Load)
	if !isLocal {
		path, err = archive.Cache(ctx)
	}
	return docker.Command("image", "load", "--input="+path), err
}

func pull(image string) command.Spec { return docker.Command("image", "pull", "--quiet", "--", image) }

// ImageAbsent makes sure that the host does not have an image under a name.
type ImageAbsent struct {
	Name   string   `arg:"name,required"` // The image. Only a label beside images.
	Images []string `arg:"images"`        // Several images.
	Force  bool     `arg:"force"`         // Remove it even if a stopped container uses it.
}

// Plan implements states.State.
func (s ImageAbsent) Plan(ctx context.Context, env states.Env) (plan states.Plan, err error) {
	var present []string
	for _, name := range argv.Of(s.Images...).If(s.Images == nil, s.Name) {
		if image, err := docker.FindImage(ctx, env.Host, name); err != nil {
			return plan, err
		} else if image != nil {
			present = append(present, name)
		}
	}
	if present == nil {
		return states.Plan{Comment: "All specified images are not present"}, nil
	}
	list := strings.Join(present, ", ")
	plan.Comment, plan.Pending = "The following images were removed: "+list, "The following images will be removed: "+list
	plan.Add(value.MapOf("Tags", value.ListOf(present)), run(argv.Of("image", "rm").If(s.Force, "--force").Add("--").Add(present...)...))
	return plan, nil
}
