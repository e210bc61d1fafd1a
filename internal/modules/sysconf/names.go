package sysconf

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/conf"
	"github.com/natron-cm/natron/internal/host/names"
	"github.com/natron-cm/natron/internal/value"
)

func nameFunctions() []call.Function {
	return []call.Function{
		call.Observer[ListHosts]("hosts.list_hosts"),
		call.Observer[HostAddress]("hosts.get_ip"),
		call.Observer[HostNames]("hosts.get_alias"),
		call.Observer[HasPair]("hosts.has_pair"),
		call.Changer[AddHost]("hosts.add_host"),
		call.Changer[RemoveHost]("hosts.rm_host"),
		call.Changer[SetHost]("hosts.set_host"),
		call.Observer[ListAliases]("aliases.list_aliases"),
		call.Observer[AliasTarget]("aliases.get_target"),
		call.Observer[HasTarget]("aliases.has_target"),
		call.Changer[SetTarget]("aliases.set_target"),
		call.Changer[RemoveAlias]("aliases.rm_alias"),
	}
}

func hostsPath(ctx context.Context, s *call.Scope) (string, error) {
	return option(ctx, s, "hosts.file", names.HostsPath(s.Host))
}

func readHosts(ctx context.Context, s *call.Scope) (names.Hosts, error) {
	path, err := hostsPath(ctx, s)
	if err != nil {
		return nil, err
	}
	return conf.Lines(s.Host, path)
}

// EditHosts returns what makes a change to the hosts file, which the setting hosts.file may name.
func EditHosts(ctx context.Context, s *call.Scope, change func(*names.Hosts) error, terms ...string) (conf.Changes, error) {
	path, err := hostsPath(ctx, s)
	if err != nil {
		return nil, err
	}
	return names.EditHosts(s.Host, path, change, terms...)
}

// Pair holds an address and one of its names.
type Pair struct {
	IP    string `arg:"ip,required"`    // The address.
	Alias string `arg:"alias,required"` // The name.
}

// ListHosts returns the names and comment of each address in the hosts file.
type ListHosts struct{}

func (ListHosts) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	table, err := readHosts(ctx, s)
	all := value.NewMap(0)
	for _, entry := range table.All() {
		described := value.MapOf("aliases", value.ListOf(entry.Names))
		if entry.Comment != "" {
			described.Set("comment", entry.Comment)
		}
		all.Set(entry.IP, described)
	}
	return all, err
}

// HostAddress returns the first address that the hosts file gives a name, or "".
type HostAddress struct {
	Host string `arg:"host,required"` // The name.
}

func (f HostAddress) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	table, err := readHosts(ctx, s)
	return cmp.Or(table.Addresses(f.Host)...), err
}

// HostNames lists the names that the hosts file gives an address.
type HostNames struct {
	IP string `arg:"ip,required"` // The address.
}

func (f HostNames) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	table, err := readHosts(ctx, s)
	return list(table.Find(f.IP).Names, err)
}

// HasPair says whether the hosts file gives an address a name.
type HasPair struct{ Pair }

func (f HasPair) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	table, err := readHosts(ctx, s)
	return slices.Contains(table.Addresses(f.Alias), f.IP), err
}

// AddHost gives an address a further name in the hosts file.
type AddHost struct{ Pair }

func (f AddHost) Run(ctx context.Context, s *call.Scope, h host.Writer) (value.Value, error) {
	return answering(ctx, h, true)(EditHosts(ctx, s, func(t *names.Hosts) error { _, err := t.Add(f.IP, f.Alias); return err }))
}

// RemoveHost takes a name from an address in the hosts file.
type RemoveHost struct{ Pair }

func (f RemoveHost) Run(ctx context.Context, s *call.Scope, h host.Writer) (value.Value, error) {
	return answering(ctx, h, true)(EditHosts(ctx, s, func(t *names.Hosts) error { t.Remove(f.IP, f.Alias); return nil }))
}

// SetHost replaces an address's names in the hosts file. alias may hold several, or none.
type SetHost struct {
	Pair
	Comment string `arg:"comment"` // A comment for its line.
}

func (f SetHost) Run(ctx context.Context, s *call.Scope, h host.Writer) (value.Value, error) {
	entry := names.Host{IP: f.IP, Names: strings.Fields(f.Alias), Comment: f.Comment}
	return answering(ctx, h, true)(EditHosts(ctx, s, func(t *names.Hosts) error { return t.Set(entry) }))
}

func readAliases(ctx context.Context, s *call.Scope) (*value.Map, error) {
	path, err := option(ctx, s, "aliases.file", names.AliasesPath)
	if err != nil {
		return nil, err
	}
	return names.Aliases(s.Host, path)
}

// SetAlias is names.SetAlias on the file that the setting aliases.file may name.
func SetAlias(ctx context.Context, s *call.Scope, name string, targets []string) (conf.Changes, error) {
	path, err := option(ctx, s, "aliases.file", names.AliasesPath)
	if err != nil {
		return nil, err
	}
	return names.SetAlias(s.Host, path, name, targets)
}

// Alias is the argument that names a mail alias.
type Alias struct {
	Name string `arg:"alias,required"` // The local address.
}

// Targeted holds a mail alias and its target.
type Targeted struct {
	Alias
	Target []string `arg:"target,required"` // Where its mail goes: one target or several.
}

// ListAliases returns the target of each mail alias.
type ListAliases struct{}

func (ListAliases) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	return readAliases(ctx, s)
}

// AliasTarget returns the target of a mail alias, or "".
type AliasTarget struct{ Alias }

func (f AliasTarget) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	all, err := readAliases(ctx, s)
	return all.Text(f.Name), err
}

// HasTarget says whether a mail alias has just this target.
type HasTarget struct{ Targeted }

func (f HasTarget) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	all, err := readAliases(ctx, s)
	return all.At(f.Name) == strings.Join(f.Target, ", "), err
}

// SetTarget gives a mail alias its target.
type SetTarget struct{ Targeted }

func (f SetTarget) Run(ctx context.Context, s *call.Scope, h host.Writer) (value.Value, error) {
	return answering(ctx, h, true)(SetAlias(ctx, s, f.Name, append([]string{}, f.Target...)))
}

// RemoveAlias removes a mail alias.
type RemoveAlias struct{ Alias }

func (f RemoveAlias) Run(ctx context.Context, s *call.Scope, h host.Writer) (value.Value, error) {
	return answering(ctx, h, true)(SetAlias(ctx, s, f.Name, nil))
}
