package sysconf

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/argv"
	"github.com/natron-cm/natron/internal/host/conf"
	"github.com/natron-cm/natron/internal/host/firewall"
	"github.com/natron-cm/natron/internal/modules/config"
	"github.com/natron-cm/natron/internal/text/pyre"
	"github.com/natron-cm/natron/internal/value"
)

func firewallFunctions() []call.Function {
	return []call.Function{
		call.Observer[CheckRule]("iptables.check"),
		call.Changer[AppendRule]("iptables.append"),
		call.Changer[InsertRule]("iptables.insert"),
		call.Changer[DeleteRule]("iptables.delete"),
		call.Observer[CheckChain]("iptables.check_chain"),
		call.Changer[NewChain]("iptables.new_chain"),
		call.Changer[DeleteChain]("iptables.delete_chain"),
		call.Changer[FlushChain]("iptables.flush"),
		call.Observer[GetPolicy]("iptables.get_policy"),
		call.Changer[SetPolicy]("iptables.set_policy"),
		call.Changer[SaveRules]("iptables.save"),
		call.Observer[DefaultZone]("firewalld.default_zone"),
		call.Observer[GetZones]("firewalld.get_zones"),
		call.Observer[GetServices]("firewalld.get_services"),
		call.Observer[ZoneServices]("firewalld.list_services"),
		call.Observer[ZonePorts]("firewalld.list_ports"),
		call.Changer[AddService]("firewalld.add_service"),
		call.Changer[RemoveService]("firewalld.remove_service"),
		call.Changer[AddPort]("firewalld.add_port"),
		call.Changer[RemovePort]("firewalld.remove_port"),
		call.Changer[ReloadRules]("firewalld.reload_rules"),
	}
}

// Family is the argument that chooses between iptables and ip6tables.
type Family struct {
	Family string `arg:"family" default:"ipv4" choices:"ipv4,ipv6"` // The version of IP.
}

// IsIPv6 reports whether ip6tables is meant.
func (f Family) IsIPv6() bool { return f.Family == "ipv6" }

// Saved returns the file that keeps the rules, the system's usual one by default, with the setting iptables.save_filters.
func (f Family) Saved(ctx context.Context, s *call.Scope, path string) (saved firewall.Saved, err error) {
	if saved = (firewall.Saved{IPv6: f.IsIPv6(), Path: path}); path == "" {
		if saved.Path, err = firewall.DefaultSaved(s.Host, f.IsIPv6()); err != nil {
			return saved, err
		}
	}
	filters, err := config.Option{Key: "iptables.save_filters"}.Call(ctx, s)
	patterns, _ := value.Sequence(filters)
	for _, pattern := range patterns {
		filter, err := pyre.Compile(value.Str(pattern), 0)
		if err != nil {
			return saved, fmt.Errorf("iptables.save_filters: %w", err)
		}
		saved.Filters = append(saved.Filters, filter)
	}
	return saved, err
}

// Chain holds the arguments that name a chain of iptables.
type Chain struct {
	Table string `arg:"table" default:"filter"` // The table.
	Name  string `arg:"chain"`                  // The chain.
}

func (c Chain) in(f Family) firewall.Chain {
	return firewall.Chain{IPv6: f.IsIPv6(), Table: c.Table, Name: c.Name}
}

// RuleText is a rule as it would be typed after its chain.
type RuleText firewall.Rule

// DecodeArg implements args.Decoder.
func (r *RuleText) DecodeArg(v value.Value, _ string) (err error) {
	*r, err = shellquote.Split(value.Str(v))
	return err
}

// ChainRule holds a chain and a rule.
type ChainRule struct {
	Chain
	Rule RuleText `arg:"rule,required"` // The rule, such as '-p tcp --dport 22 -j ACCEPT'.
	Family
}

// WholeChain holds a chain.
type WholeChain struct {
	Chain
	Family
}

// CheckRule says whether a chain has a rule.
type CheckRule struct{ ChainRule }

func (f CheckRule) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	return f.in(f.Family).Has(ctx, s.Host, firewall.Rule(f.Rule))
}

// AppendRule adds a rule at the end of a chain, and returns False if the chain has it already.
type AppendRule struct{ ChainRule }

func (f AppendRule) Run(ctx context.Context, _ *call.Scope, h host.Writer) (value.Value, error) {
	if has, err := f.in(f.Family).Has(ctx, h.Reader, firewall.Rule(f.Rule)); has || err != nil {
		return false, err
	}
	return answering(ctx, h, true)(f.in(f.Family).Append(firewall.Rule(f.Rule)))
}

// PlacedRule holds a chain, a position in it and a rule.
type PlacedRule struct {
	Chain
	Position int      `arg:"position"` // The rule's place, from 1.
	Rule     RuleText `arg:"rule"`     // The rule, such as '-p tcp --dport 22 -j ACCEPT'.
	Family
}

// InsertRule adds a rule at a position.
type InsertRule struct{ PlacedRule }

func (f InsertRule) Run(ctx context.Context, _ *call.Scope, h host.Writer) (value.Value, error) {
	if f.Position == 0 || len(f.Rule) == 0 {
		return nil, errors.New("give a position and a rule")
	}
	return answering(ctx, h, "")(f.in(f.Family).Insert(ctx, h.Reader, f.Position, firewall.Rule(f.Rule)))
}

// DeleteRule deletes a rule, or the one at a position.
type DeleteRule struct{ PlacedRule }

func (f DeleteRule) Run(ctx context.Context, _ *call.Scope, h host.Writer) (value.Value, error) {
	if (f.Position == 0) == (len(f.Rule) == 0) {
		return nil, errors.New("give either a position or a rule")
	} else if f.Position != 0 {
		f.Rule = RuleText{strconv.Itoa(f.Position)}
	}
	return answering(ctx, h, "")(f.in(f.Family).Delete(firewall.Rule(f.Rule)))
}

// CheckChain says whether a chain exists.
type CheckChain struct{ WholeChain }

func (f CheckChain) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	listing, err := f.in(f.Family).List(ctx, s.Host)
	return listing.Exists && f.Name != "", err
}

// NewChain makes a chain.
type NewChain struct{ WholeChain }

func (f NewChain) Run(ctx context.Context, _ *call.Scope, h host.Writer) (value.Value, error) {
	return answering(ctx, h, true)(f.in(f.Family).Create())
}

// DeleteChain deletes an empty chain.
type DeleteChain struct{ WholeChain }

func (f DeleteChain) Run(ctx context.Context, _ *call.Scope, h host.Writer) (value.Value, error) {
	return answering(ctx, h, true)(f.in(f.Family).Drop())
}

// FlushChain deletes the rules of a chain, or of a whole table.
type FlushChain struct{ WholeChain }

func (f FlushChain) Run(ctx context.Context, _ *call.Scope, h host.Writer) (value.Value, error) {
	return answering(ctx, h, "")(f.in(f.Family).Flush())
}

// GetPolicy returns the policy of a built-in chain.
type GetPolicy struct{ WholeChain }

func (f GetPolicy) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	listing, err := f.in(f.Family).List(ctx, s.Host)
	return value.OrNone(listing.Policy), cmp.Or(conf.CheckWords("chain", f.Name), err)
}

// SetPolicy sets the policy of a built-in chain.
type SetPolicy struct {
	Chain
	Policy string `arg:"policy,required" choices:"ACCEPT,DROP"` // The policy.
	Family
}

func (f SetPolicy) Run(ctx context.Context, _ *call.Scope, h host.Writer) (value.Value, error) {
	return answering(ctx, h, "")(f.in(f.Family).SetPolicy(f.Policy))
}

// SaveRules saves the rules for the next boot.
type SaveRules struct {
	File string `arg:"filename"` // The file; the system's usual one by default.
	Family
}

func (f SaveRules) Run(ctx context.Context, s *call.Scope, h host.Writer) (value.Value, error) {
	saved, err := f.Saved(ctx, s, f.File)
	if err != nil {
		return nil, err
	}
	return answering(ctx, h, "Saved the rules in "+saved.Path)(saved.Update(ctx, h.Reader))
}

// Permanence is the argument that chooses one of firewalld's two configurations.
type Permanence struct {
	Permanent bool `arg:"permanent" default:"true"` // Use the permanent configuration, and not the running one.
}

func (p Permanence) with(options ...string) []string {
	return argv.Of().If(p.Permanent, "--permanent").Add(options...)
}

// DefaultZone returns firewalld's default zone.
type DefaultZone struct{}

func (DefaultZone) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	words, err := firewall.Ask(ctx, s.Host, "--get-default-zone")
	return strings.Join(words, ""), err
}

// GetZones lists firewalld's zones.
type GetZones struct{ Permanence }

func (f GetZones) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	return list(firewall.Ask(ctx, s.Host, f.with("--get-zones")...))
}

// GetServices lists the services that firewalld knows.
type GetServices struct{ Permanence }

func (f GetServices) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	return list(firewall.Ask(ctx, s.Host, f.with("--get-services")...))
}

// InZone holds the arguments that name a zone of firewalld.
type InZone struct {
	Zone string `arg:"zone"` // The zone; the default one if not given.
	Permanence
}

func (z InZone) option(option string) []string {
	return argv.Of(z.with(option)...).If(z.Zone != "", "--zone="+z.Zone)
}

func (z InZone) do(ctx context.Context, h host.Writer, option string) (value.Value, error) {
	return "success", firewall.Do(z.option(option)...).Apply(ctx, h)
}

// ZoneServices lists the services that a zone allows.
type ZoneServices struct{ InZone }

func (f ZoneServices) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	return list(firewall.Ask(ctx, s.Host, f.option("--list-services")...))
}

// ZonePorts lists the ports that a zone has open.
type ZonePorts struct{ InZone }

func (f ZonePorts) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	return list(firewall.Ask(ctx, s.Host, f.option("--list-ports")...))
}

// ZoneService holds a service and a zone.
type ZoneService struct {
	Service string `arg:"service,required"` // The service.
	InZone
}

// AddService allows a service in a zone.
type AddService struct{ ZoneService }

func (f AddService) Run(ctx context.Context, _ *call.Scope, h host.Writer) (value.Value, error) {
	return f.do(ctx, h, "--add-service="+f.Service)
}

// RemoveService stops allowing a service in a zone.
type RemoveService struct{ ZoneService }

func (f RemoveService) Run(ctx context.Context, _ *call.Scope, h host.Writer) (value.Value, error) {
	return f.do(ctx, h, "--remove-service="+f.Service)
}

// ZonePort holds a zone and a port.
type ZonePort struct {
	Zone string `arg:"zone,required"` // The zone.
	Port string `arg:"port,required"` // The port, such as 80/tcp.
	Permanence
	_ struct{} `unsupported:"force_masquerade"`
}

// AddPort opens a port in a zone.
type AddPort struct{ ZonePort }

func (f AddPort) Run(ctx context.Context, _ *call.Scope, h host.Writer) (value.Value, error) {
	return InZone{f.Zone, f.Permanence}.do(ctx, h, "--add-port="+f.Port)
}

// RemovePort closes a port in a zone.
type RemovePort struct{ ZonePort }

func (f RemovePort) Run(ctx context.Context, _ *call.Scope, h host.Writer) (value.Value, error) {
	return InZone{f.Zone, f.Permanence}.do(ctx, h, "--remove-port="+f.Port)
}

// ReloadRules puts firewalld's permanent configuration into effect.
type ReloadRules struct{}

func (ReloadRules) Run(ctx context.Context, _ *call.Scope, h host.Writer) (value.Value, error) {
	return InZone{}.do(ctx, h, "--reload")
}
