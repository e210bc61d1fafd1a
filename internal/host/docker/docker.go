// Package docker reads and changes containers, images and networks through the docker program.
package docker

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/argv"
	"github.com/natron-cm/natron/internal/host/command"
)

// Config is the part of a container's settings that an image gives defaults for.
type Config struct {
	Hostname, Domainname, User, WorkingDir, StopSignal string
	OpenStdin, Tty                                     bool
	Env, Cmd, Entrypoint                               []string
	Labels                                             map[string]string
	Volumes, ExposedPorts                              map[string]struct{}
}

// HostConfig is the part that concerns the host.
type HostConfig struct {
	Binds, Links, CapAdd, CapDrop, DNS, DNSSearch, DNSOptions, ExtraHosts, GroupAdd, SecurityOpt, VolumesFrom []string
	NetworkMode, PidMode, IpcMode, CpusetCpus, Runtime                                                        string
	Privileged, PublishAllPorts, ReadonlyRootfs, AutoRemove, Init                                             bool
	Memory, ShmSize, CPUShares, PidsLimit                                                                     int64
	Sysctls, Tmpfs                                                                                            map[string]string
	PortBindings                                                                                              map[string][]struct{ HostIP, HostPort string }
	Devices                                                                                                   []struct{ PathOnHost, PathInContainer, CgroupPermissions string }
	Ulimits                                                                                                   []struct {
		Name       string
		Soft, Hard int64
	}
	RestartPolicy struct {
		Name              string
		MaximumRetryCount int
	}
	LogConfig struct {
		Type   string
		Config map[string]string
	}
}

// Endpoint is a container's place in a network.
type Endpoint struct {
	Aliases    []string
	IPAMConfig struct{ IPv4Address, IPv6Address string }
}

// Container is what docker container inspect tells.
type Container struct {
	ID, Name, Image string
	Config          Config
	HostConfig      HostConfig
	State           struct{ Running, Paused bool }
	NetworkSettings struct{ Networks map[string]Endpoint }
}

// Status is running, paused or stopped.
func (c *Container) Status() string {
	if c.State.Paused {
		return "paused"
	} else if c.State.Running {
		return "running"
	}
	return "stopped"
}

// Image is what docker image inspect tells.
type Image struct {
	ID     string
	Config Config
}

// Network is what docker network inspect tells.
type Network struct {
	ID, Name, Driver                 string
	Internal, Attachable, EnableIPv6 bool
	Options, Labels                  map[string]string
	IPAM                             struct {
		Driver string
		Config []Pool
	}
	Containers map[string]struct{ Name string }
}

// Pool is a network's range of addresses.
type Pool struct{ Subnet, IPRange, Gateway string }

// Command is docker with arguments.
func Command(arguments ...string) command.Spec {
	return command.Tool(append([]string{"docker"}, arguments...)...)
}

func inspect[T any](ctx context.Context, h host.Reader, kind, name string) (*T, error) {
	result, err := h.Query(ctx, Command(kind, "inspect", "--", name))
	said := strings.ToLower(result.Stderr)
	switch {
	case err != nil:
		return nil, err
	case result.Code == 0:
	case strings.Contains(said, "connect to the docker"):
		return nil, host.Absentf("%w", result.Err())
	case strings.Contains(said, "no such "+kind) || strings.Contains(said, "network "+strings.ToLower(name)+" not found"):
		return nil, nil
	default:
		return nil, result.Err()
	}
	var found [1]*T
	if err := json.Unmarshal([]byte(result.Stdout), &found); err != nil {
		return nil, fmt.Errorf("the answer of docker %s inspect: %w", kind, err)
	}
	return found[0], nil
}

// isCalled is needed as docker also finds a thing whose id merely starts with a name, such as db.
func isCalled(asked, name, id string) bool {
	const shortID = 12
	return asked == strings.TrimPrefix(name, "/") || len(asked) >= shortID && strings.HasPrefix(id, asked)
}

// FindContainer returns nil if there is none of that name or id.
func FindContainer(ctx context.Context, h host.Reader, name string) (*Container, error) {
	c, err := inspect[Container](ctx, h, "container", name)
	if c == nil || !isCalled(name, c.Name, c.ID) {
		return nil, err
	}
	return c, nil
}

// FindNetwork returns nil if there is none of that name or id.
func FindNetwork(ctx context.Context, h host.Reader, name string) (*Network, error) {
	n, err := inspect[Network](ctx, h, "network", name)
	if n == nil || !isCalled(name, n.Name, n.ID) {
		return nil, err
	}
	return n, nil
}

// FindImage returns nil if the host does not have the image.
func FindImage(ctx context.Context, h host.Reader, name string) (*Image, error) {
	return inspect[Image](ctx, h, "image", name)
}

// Obtain runs a command that brings an image, and returns that.
func Obtain(ctx context.Context, w host.Writer, name string, spec command.Spec) (*Image, error) {
	if err := w.Do(ctx, spec); err != nil {
		return nil, err
	}
	image, err := FindImage(ctx, w.Reader, name)
	if image == nil {
		return nil, cmp.Or(err, fmt.Errorf("docker succeeded, but there is no image %s", name))
	}
	return image, nil
}

// Connect adds a container to a network.
func Connect(ctx context.Context, w host.Writer, network, container string, e Endpoint) error {
	return w.Do(ctx, Command(argv.Of("network", "connect").With(e.Options("--alias")).Add("--", network, container)...))
}

// Options gives the endpoint as the options of a command, whose name for an alias is aliasFlag.
func (e Endpoint) Options(aliasFlag string) argv.List {
	return argv.Of().Joined(aliasFlag, e.Aliases...).Joined("--ip", e.IPAMConfig.IPv4Address).Joined("--ip6", e.IPAMConfig.IPv6Address)
}

// Disconnect takes a container out of a network.
func Disconnect(ctx context.Context, w host.Writer, network, container string) error {
	return w.Do(ctx, Command("network", "disconnect", "--", network, container))
}
