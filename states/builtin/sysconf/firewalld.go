package sysconf

import (
	"context"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/conf"
	"github.com/natron-cm/natron/internal/host/firewall"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states"
)

// configuring gathers the changes to one zone or service of firewalld.
type configuring struct {
	firewall.Object
	section firewall.Section
	plan    states.Plan
}

func configure(ctx context.Context, h host.Reader, object firewall.Object) (*configuring, error) {
	section, err := object.Read(ctx, h)
	c := &configuring{Object: object, section: section}
	if section == nil {
		c.section = firewall.Section{}
		add(&c.plan, states.Changed(c.Name, nil, c.Name), conf.Changes{c.Create()})
	}
	return c, err
}

func (c *configuring) sync(key string, list firewall.List, want []string, prune bool) {
	describe := func() value.Value {
		items := value.NewList()
		for _, item := range c.section[list.Heading] {
			if key == "port_fwd" {
				items.Append(firewall.DescribeForward(item))
			} else {
				items.Append(item)
			}
		}
		return items
	}
	old := describe()
	changes := c.Sync(c.section, list, want, prune)
	add(&c.plan, states.Changed(key, old, describe()), changes)
}

// finish reloads firewalld if anything has changed, and then makes the changes that need that done first.
func (c *configuring) finish(described *value.Map, last conf.Changes) states.Plan {
	if len(c.plan.Steps) > 0 {
		add(&c.plan, nil, c.Reload(c.section))
	}
	add(&c.plan, described, last)
	c.plan.Comment, c.plan.Pending = "'"+c.Name+"' was configured.", "Configuration for '"+c.Name+"' will change."
	if len(c.plan.Steps) == 0 {
		c.plan.Comment = "'" + c.Name + "' is already in the desired state."
	}
	return c.plan
}

// FirewalldPresent makes sure that a zone of firewalld exists and allows some traffic.
// It changes the permanent configuration, and then reloads.
type FirewalldPresent struct {
	Name            string   `arg:"name,required"`    // The zone.
	Default         bool     `arg:"default"`          // Make it the default zone.
	Masquerade      *bool    `arg:"masquerade"`       // Turn masquerading on or off. It is left alone by default.
	BlockICMP       []string `arg:"block_icmp"`       // ICMP types to block.
	PruneBlockICMP  bool     `arg:"prune_block_icmp"` // Block no others.
	Ports           []string `arg:"ports"`            // Ports to open, such as 80/tcp.
	PrunePorts      bool     `arg:"prune_ports"`      // Close all others.
	Forwards        []string `arg:"port_fwd"`         // Ports to forward, as port:toport:protocol, which :address may follow.
	PruneForwards   bool     `arg:"prune_port_fwd"`   // Forward no others.
	Services        []string `arg:"services"`         // Services to allow.
	PruneServices   bool     `arg:"prune_services"`   // Allow no others.
	Interfaces      []string `arg:"interfaces"`       // Interfaces to put in the zone.
	PruneInterfaces bool     `arg:"prune_interfaces"` // Take all others out.
	Sources         []string `arg:"sources"`          // Addresses to put in the zone.
	PruneSources    bool     `arg:"prune_sources"`    // Take all others out.
	RichRules       []string `arg:"rich_rules"`       // Rules in firewalld's rich language.
	PruneRichRules  bool     `arg:"prune_rich_rules"` // Delete all others.
}

type foreseenDefaultZone string

// Plan implements states.State.
func (s FirewalldPresent) Plan(ctx context.Context, env states.Env) (_ states.Plan, err error) {
	forwards := make([]string, len(s.Forwards))
	for i, mapping := range s.Forwards {
		if forwards[i], err = firewall.Forward(mapping); err != nil {
			return states.Plan{}, err
		}
	}
	c, err := configure(ctx, env.Host, firewall.Object{Kind: "zone", Name: s.Name})
	if err != nil {
		return states.Plan{}, err
	}
	if has := slices.Contains(c.section["masquerade"], "yes"); s.Masquerade != nil && *s.Masquerade != has {
		option, now, said := "--add-masquerade", "yes", "Masquerading successfully set."
		if has {
			option, now, said = "--remove-masquerade", "no", "Masquerading successfully disabled."
		}
		c.section["masquerade"] = []string{now}
		add(&c.plan, states.Changed("masquerade", has, said), conf.Changes{c.Change(option)})
	}
	c.sync("icmp_types", firewall.List{Heading: "icmp-blocks", Item: "icmp-block"}, s.BlockICMP, s.PruneBlockICMP)
	c.sync("ports", firewall.List{Heading: "ports", Item: "port"}, s.Ports, s.PrunePorts)
	c.sync("port_fwd", firewall.List{Heading: "forward-ports", Item: "forward-port"}, forwards, s.PruneForwards)
	c.sync("services", firewall.List{Heading: "services", Item: "service"}, s.Services, s.PruneServices)
	c.sync("interfaces", firewall.List{Heading: "interfaces", Item: "interface"}, s.Interfaces, s.PruneInterfaces)
	c.sync("sources", firewall.List{Heading: "sources", Item: "source"}, s.Sources, s.PruneSources)
	c.sync("rich_rules", firewall.List{Heading: "rich rules", Item: "rich-rule"}, s.RichRules, s.PruneRichRules)
	if !s.Default {
		return c.finish(nil, nil), nil
	}
	old, foreseen := conf.Foreseen[foreseenDefaultZone](env.Host, "")
	if !foreseen {
		words, err := firewall.Ask(ctx, env.Host, "--get-default-zone")
		if old = foreseenDefaultZone(strings.Join(words, "")); err != nil {
			return states.Plan{}, err
		}
	}
	if string(old) == s.Name {
		return c.finish(nil, nil), nil
	}
	return c.finish(states.Changed("default", string(old), s.Name),
		conf.Changes{firewall.Do("--set-default-zone=" + s.Name), conf.Note("", foreseenDefaultZone(s.Name))}), nil
}

// FirewalldService makes sure that a service of firewalld exists, with just these ports and protocols.
type FirewalldService struct {
	Name      string   `arg:"name,required"` // The service.
	Ports     []string `arg:"ports"`         // Its ports, such as 80/tcp.
	Protocols []string `arg:"protocols"`     // Its protocols, such as igmp.
}

// Plan implements states.State.
func (s FirewalldService) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	c, err := configure(ctx, env.Host, firewall.Object{Kind: "service", Name: s.Name})
	c.sync("ports", firewall.List{Heading: "ports", Item: "port"}, s.Ports, true)
	c.sync("protocols", firewall.List{Heading: "protocols", Item: "protocol"}, s.Protocols, true)
	return c.finish(nil, nil), err
}
