package docker

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/natron-cm/natron/internal/call/args"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/argv"
	"github.com/natron-cm/natron/internal/host/docker"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states"
)

// Addresses is a range of a network's addresses.
type Addresses struct {
	Subnet  string   `arg:"subnet"`  // The subnet, as CIDR.
	IPRange string   `arg:"iprange"` // The part of it that containers get addresses from.
	Gateway string   `arg:"gateway"` // Its gateway.
	_       struct{} `unsupported:"aux_addresses"`
}

// NetworkPresent makes sure that a Docker network exists. One with other settings is made anew.
type NetworkPresent struct {
	Name       string       `arg:"name,required"`                  // The network.
	Driver     string       `arg:"driver"`                         // Its driver.
	DriverOpts Pairs        `arg:"driver_opts|driver_opt|options"` // That driver's options.
	Internal   bool         `arg:"internal"`                       // It has no way out.
	Attachable bool         `arg:"attachable"`                     // Containers may join it, though it is a swarm's.
	IPv6       bool         `arg:"enable_ipv6|ipv6"`               // It has IPv6.
	Labels     Pairs        `arg:"labels"`                         // Labels.
	IPAMDriver string       `arg:"ipam_driver"`                    // What hands out its addresses.
	Pools      []*value.Map `arg:"ipam_pools"`                     // Several ranges, each a mapping of subnet, iprange and gateway.
	Containers []string     `arg:"containers"`                     // Containers that must be in it.
	Reconnect  bool         `arg:"reconnect" default:"true"`       // Keep its other containers in it, when it is made anew too. False takes them out.
	Addresses
	_ struct{} `inert:"check_duplicate,validate_ip_addrs,ignore_collisions" unsupported:"skip_translate,ipam,ipam_opts,ingress,scope"`
}

func (s NetworkPresent) beside(n docker.Network) ([]setting, error) {
	pools := append(make([]Addresses, len(s.Pools)), s.Addresses)
	for i, pool := range s.Pools {
		if err := args.Bind(&pools[i], nil, pool); err != nil {
			return nil, err
		}
	}
	var subnets, ranges, gateways [2][]string // Given, and shown.
	note := func(side int, p docker.Pool) {
		subnets[side], ranges[side], gateways[side] = append(subnets[side], one(p.Subnet)...), append(ranges[side], one(p.IPRange)...), append(gateways[side], one(p.Gateway)...)
	}
	for _, p := range pools {
		note(0, docker.Pool{Subnet: p.Subnet, IPRange: p.IPRange, Gateway: p.Gateway})
	}
	for _, p := range n.IPAM.Config {
		note(1, p)
	}
	return []setting{
		option("Driver", "--driver", one(s.Driver), one(n.Driver)).orDefault(),
		option("Options", "--opt", s.DriverOpts, pairs(n.Options, "=")).orDefault(),
		option("Internal", "--internal", one(s.Internal), one(n.Internal)),
		option("Attachable", "--attachable", one(s.Attachable), one(n.Attachable)),
		option("EnableIPv6", "--ipv6", one(s.IPv6), one(n.EnableIPv6)).orDefault(),
		option("Labels", "--label", s.Labels, pairs(n.Labels, "=")),
		option("IPAM.Driver", "--ipam-driver", one(s.IPAMDriver), one(n.IPAM.Driver)).orDefault(),
		option("IPAM.Subnet", "--subnet", subnets[0], subnets[1]).orDefault(),
		option("IPAM.IPRange", "--ip-range", ranges[0], ranges[1]),
		option("IPAM.Gateway", "--gateway", gateways[0], gateways[1]).orDefault(),
	}, nil
}

func members(n *docker.Network) (names []string) {
	for _, c := range n.Containers {
		names = append(names, c.Name)
	}
	slices.Sort(names)
	return names
}

// Plan implements states.State.
func (s NetworkPresent) Plan(ctx context.Context, env states.Env) (plan states.Plan, err error) {
	found, err := docker.FindNetwork(ctx, env.Host, s.Name)
	old := cmp.Or(found, &docker.Network{})
	settings, invalid := s.beside(*old)
	if err = errors.Join(err, invalid); err != nil {
		return plan, err
	}
	subject, create := "Network '"+s.Name+"'", run(argv.Of("network", "create").With(flags(settings)).Add("--", s.Name)...)
	inside, differing := members(old), differences(settings)
	wanted := slices.Compact(slices.Sorted(slices.Values(argv.Of(s.Containers...).If(s.Reconnect, inside...))))
	plan.Comment, plan.Pending = subject+" already exists, and is configured as specified", "The containers of network '"+s.Name+"' would be changed"
	anew := found == nil || differing.Len() > 0
	for _, name := range inside {
		if anew || !slices.Contains(wanted, name) {
			plan.Add(nil, func(ctx context.Context, w host.Writer) error { return docker.Disconnect(ctx, w, s.Name, name) })
		}
	}
	if found == nil {
		plan.Comment, plan.Pending = subject+" created", "Network will be created"
		plan.Add(value.MapOf("created", true), create)
	} else if anew {
		plan.Comment, plan.Pending = subject+" was replaced with updated config", "Network would be recreated with new config"
		plan.Add(value.MapOf(s.Name, differing), run("network", "rm", "--", old.ID))
		plan.Add(value.MapOf("recreated", true), create)
	}
	return plan, s.populate(ctx, env.Host, &plan, inside, wanted, anew)
}

// populate connects the wanted containers. One that was there keeps its aliases and any fixed address.
func (s NetworkPresent) populate(ctx context.Context, h host.Reader, plan *states.Plan, inside, wanted []string, anew bool) error {
	moved := map[string][]string{"disconnected": slices.DeleteFunc(slices.Clone(inside), func(name string) bool { return slices.Contains(wanted, name) })}
	for _, name := range wanted {
		was := slices.Contains(inside, name)
		if was && !anew {
			continue
		}
		c, err := docker.FindContainer(ctx, h, name)
		if c == nil {
			return cmp.Or(err, host.Absentf("Container '%s' does not exist", name))
		}
		endpoint, isIn := c.NetworkSettings.Networks[s.Name]
		if isIn && !was { // A network lists only the containers that run.
			continue
		}
		key := map[bool]string{false: "connected", true: "reconnected"}[was]
		moved[key] = append(moved[key], name)
		plan.Add(value.MapOf(key, value.ListOf(moved[key])), func(ctx context.Context, w host.Writer) error {
			return docker.Connect(ctx, w, s.Name, name, endpoint)
		})
	}
	if gone := moved["disconnected"]; len(gone) > 0 {
		plan.Noted = value.MapOf("disconnected", value.ListOf(gone))
	}
	return nil
}

// NetworkAbsent makes sure that a Docker network does not exist. Its containers are taken out of it.
type NetworkAbsent struct {
	Name string `arg:"name,required"` // The network.
}

// Plan implements states.State.
func (s NetworkAbsent) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	n, err := docker.FindNetwork(ctx, env.Host, s.Name)
	if n == nil {
		return states.Plan{Comment: "Network '" + s.Name + "' already absent"}, err
	}
	plan := states.Plan{Comment: "Removed network '" + s.Name + "'", Pending: "Network '" + s.Name + "' will be removed"}
	inside := members(n)
	for i, name := range inside {
		plan.Add(value.MapOf("disconnected", value.ListOf(inside[:i+1])), func(ctx context.Context, w host.Writer) error {
			return docker.Disconnect(ctx, w, s.Name, name)
		})
	}
	plan.Add(value.MapOf("removed", true), run("network", "rm", "--", n.ID))
	return plan, nil
}
