package docker

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/argv"
	"github.com/natron-cm/natron/internal/host/command"
	"github.com/natron-cm/natron/internal/host/docker"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states"
)

// Running makes sure that a container runs. One with another image or other settings is replaced, which loses what it wrote outside its mounts.
type Running struct {
	Name            string       `arg:"name,required"`                // The container.
	Image           string       `arg:"image,required"`               // Its image, which is pulled if the host does not have it.
	Networks        []Attachment `arg:"networks"`                     // All the networks that it is in, each a name or a mapping of that to aliases, ipv4_address and ipv6_address.
	Force           bool         `arg:"force"`                        // Replace it on every run.
	WatchAction     string       `arg:"watch_action" default:"force"` // On watch: force replaces it; anything else is a signal to send it.
	Start           bool         `arg:"start" default:"true"`         // False only creates it.
	ShutdownTimeout *int         `arg:"shutdown_timeout"`             // Seconds that the old container has to stop.
	Settings
	_ struct{} `inert:"detach,client_timeout,validate_ip_addrs,ignore_collisions" unsupported:"skip_translate"`
}

// Plan implements states.State.
func (s Running) Plan(ctx context.Context, env states.Env) (plan states.Plan, err error) {
	old, err := docker.FindContainer(ctx, env.Host, s.Name)
	if err != nil {
		return plan, err
	}
	image, err := docker.FindImage(ctx, env.Host, s.Image)
	if err != nil {
		return plan, err
	}
	subject, changes, status := "Container '"+s.Name+"'", &value.Map{}, value.Value(nil)
	if old != nil {
		changes, status = s.compare(*old, image), old.Status()
	}
	switch {
	case old == nil:
		plan.Comment, plan.Pending = "Created container '"+s.Name+"'", subject+" would be created"
	case changes.Len() > 0:
		plan.Comment, plan.Pending = "Replaced container '"+s.Name+"'", subject+" would be replaced"
	default:
		s.adjust(&plan, old)
		if plan.Comment, plan.Pending = subject+" updated.", subject+" would be updated."; len(plan.Steps) == 0 {
			plan.Comment = subject + " is already configured as specified"
		}
		return plan, nil
	}
	plan.AddReporting(changes, func(ctx context.Context, w host.Writer) (states.Outcome, error) {
		ids, err := s.replace(ctx, w, old)
		if ids.Len() == 0 {
			return states.Outcome{}, err
		}
		changes.Set("container_id", ids)
		return states.Outcome{Changes: changes}, err
	})
	if s.Start {
		started := &value.Map{}
		if status != "running" {
			started = states.Changed("state", status, "running")
		}
		plan.Add(started, run("container", "start", "--", s.Name))
	}
	return plan, nil
}

// React implements states.Reactor.
func (s Running) React(ctx context.Context, env states.Env) (states.Plan, error) {
	if s.Force = true; s.WatchAction == "force" {
		return s.Plan(ctx, env)
	}
	plan := states.Plan{Comment: "Sent signal " + s.WatchAction + " to container", Pending: "Signal " + s.WatchAction + " would be sent to container"}
	plan.Add(value.MapOf("signal", s.WatchAction), run("container", "kill", "--signal="+s.WatchAction, "--", s.Name))
	return plan, nil
}

// compare gives the reasons to replace a container.
func (s Running) compare(old docker.Container, image *docker.Image) *value.Map {
	changes := &value.Map{}
	if s.Force {
		changes.Set("forced_update", true)
	}
	if image == nil {
		changes.Update(states.Changed("image", old.Image, s.Image))
	} else if image.ID != old.Image {
		changes.Update(states.Changed("image", old.Image, image.ID))
	} else if differing := differences(s.beside(old, image.Config)); differing.Len() > 0 {
		changes.Set("container", differing)
	}
	return changes
}

// adjust plans what can change in a container that stays.
func (s Running) adjust(plan *states.Plan, old *docker.Container) {
	current, changes := old.NetworkSettings.Networks, &value.Map{}
	var leave []string
	for _, name := range slices.Sorted(maps.Keys(current)) {
		if s.Networks != nil && !slices.ContainsFunc(s.Networks, func(a Attachment) bool { return a.network == name && a.holds(current[name]) }) {
			leave = append(leave, name)
			changes.Set(name, "disconnected")
		}
	}
	join := slices.DeleteFunc(slices.Clone(s.Networks), func(a Attachment) bool {
		endpoint, isIn := current[a.network]
		return isIn && a.holds(endpoint)
	})
	for _, a := range join {
		changes.Set(a.network, "connected")
	}
	if changes.Len() > 0 {
		plan.Add(value.MapOf("container", value.MapOf("Networks", changes)), func(ctx context.Context, w host.Writer) (err error) {
			for _, name := range leave {
				err = errors.Join(err, docker.Disconnect(ctx, w, name, s.Name))
			}
			return errors.Join(err, connect(ctx, w, s.Name, join))
		})
	}
	if verb, needed := map[string]string{"stopped": "start", "paused": "unpause"}[old.Status()]; needed && s.Start {
		plan.Add(states.Changed("state", old.Status(), "running"), run("container", verb, "--", s.Name))
	}
}

func connect(ctx context.Context, w host.Writer, container string, networks []Attachment) (err error) {
	for _, a := range networks {
		err = errors.Join(err, docker.Connect(ctx, w, a.network, container, a.Endpoint))
	}
	return err
}

// creation is the command that makes the container, and the networks that it must then be connected to.
func (s Running) creation(name string) (command.Spec, []Attachment) {
	create, later := argv.Of("container", "create", "--name="+name).With(flags(s.beside(docker.Container{}, docker.Config{}))), s.Networks
	if len(later) > 0 && (s.NetworkMode == "" || s.NetworkMode == later[0].network) {
		create, later = create.If(s.NetworkMode == "", "--network="+later[0].network).With(later[0].Options("--network-alias")), later[1:]
	}
	// Variables stay off the command line. A file cannot hold a value of several lines, so that goes through docker's own environment.
	var lines, inherited []string
	for _, pair := range s.Environment {
		if variable, _, _ := strings.Cut(pair, "="); strings.ContainsAny(pair, "\r\n") {
			inherited, pair = append(inherited, pair), variable
		}
		lines = append(lines, pair+"\n")
	}
	create, words := create.If(lines != nil, "--env-file=/dev/stdin"), s.Command
	if len(s.Entrypoint) > 0 {
		create, words = create.Add("--entrypoint="+s.Entrypoint[0]), slices.Concat(s.Entrypoint[1:], s.Command)
	}
	spec := docker.Command(create.Add("--", s.Image).Add(words...)...)
	spec.Env, spec.Stdin = append(spec.Env, inherited...), strings.NewReader(strings.Join(lines, ""))
	return spec, later
}

// replace makes the new container before it touches the old, so that settings which docker refuses stop nothing.
func (s Running) replace(ctx context.Context, w host.Writer, old *docker.Container) (ids *value.Map, err error) {
	name := s.Name
	if old != nil {
		name += "-replacing-" + old.ID[:min(len(old.ID), 12)]
	}
	spec, networks := s.creation(name)
	result, err := w.Run(ctx, spec)
	if err = errors.Join(err, result.Err()); err != nil {
		return nil, err
	}
	id := strings.TrimSpace(result.Stdout)
	if err = connect(ctx, w, id, networks); err == nil && old != nil {
		err = remove(ctx, w, old, s.ShutdownTimeout)
	}
	if err != nil {
		return nil, errors.Join(err, run("container", "rm", "--", id)(ctx, w))
	} else if old == nil {
		return value.MapOf("added", id), nil
	}
	return value.MapOf("added", id, "removed", value.NewList(old.ID)), run("container", "rename", "--", id, s.Name)(ctx, w)
}

func stop(id string, timeout *int) argv.List {
	return argv.Of("container", "stop").With(argv.Given("-t", timeout)).Add("--", id) // The long name of -t depends on the version.
}

func remove(ctx context.Context, w host.Writer, c *docker.Container, timeout *int) error {
	if c.State.Running {
		if err := run(stop(c.ID, timeout)...)(ctx, w); err != nil {
			return err
		}
	}
	if c.State.Running && c.HostConfig.AutoRemove { // The engine is removing it, so failing to is no fault.
		_, err := w.Run(ctx, docker.Command("container", "rm", "--force", "--", c.ID))
		return err
	}
	return run("container", "rm", "--", c.ID)(ctx, w)
}

// Stopped makes sure that containers do not run.
type Stopped struct {
	Name            string   `arg:"name,required"`                  // The container. Only a label beside containers.
	Containers      []string `arg:"containers"`                     // Several containers.
	ShutdownTimeout *int     `arg:"shutdown_timeout"`               // Seconds that each has to stop.
	Unpause         bool     `arg:"unpause"`                        // Stop one that is paused too.
	ErrorOnAbsent   bool     `arg:"error_on_absent" default:"true"` // Fail if one does not exist.
}

// Plan implements states.State.
func (s Stopped) Plan(ctx context.Context, env states.Env) (plan states.Plan, err error) {
	var running []string
	for _, name := range argv.Of(s.Containers...).If(s.Containers == nil, s.Name) {
		switch c, err := docker.FindContainer(ctx, env.Host, name); {
		case err != nil:
			return plan, err
		case c == nil && s.ErrorOnAbsent:
			return plan, host.Absentf("Container '%s' does not exist", name)
		case c == nil || !c.State.Running:
		case c.State.Paused && !s.Unpause:
			return plan, errors.New("Container '" + name + "' is paused, set unpause to True to stop it")
		default:
			running = append(running, name)
			plan.Add(value.MapOf(name, states.Changed("state", c.Status(), "stopped")), run(stop(c.ID, s.ShutdownTimeout)...))
		}
	}
	list := strings.Join(running, ", ")
	if plan.Comment, plan.Pending = "The following container(s) were stopped: "+list, "The following container(s) will be stopped: "+list; running == nil {
		plan.Comment = "All specified containers are not running"
	}
	return plan, nil
}

// ContainerAbsent makes sure that a container does not exist. Its volumes stay.
type ContainerAbsent struct {
	Name  string `arg:"name,required"` // The container.
	Force bool   `arg:"force"`         // Remove it even if it runs.
}

// Plan implements states.State.
func (s ContainerAbsent) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	c, err := docker.FindContainer(ctx, env.Host, s.Name)
	if c == nil {
		return states.Plan{Comment: "Container '" + s.Name + "' does not exist"}, err
	} else if c.State.Running && !s.Force {
		return states.Plan{}, errors.New("Container is running, set force to True to forcibly remove it")
	}
	plan := states.Plan{Comment: "Removed container '" + s.Name + "'", Pending: "Container '" + s.Name + "' will be removed"}
	plan.Add(value.MapOf("removed", value.NewList(c.ID)), run(argv.Of("container", "rm").If(s.Force, "--force").Add("--", c.ID)...))
	return plan, nil
}
