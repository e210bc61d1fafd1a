// Package network holds the functions that look at the host's network, work on addresses, and ask DNS.
package network

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/clock"
	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/host/hostname"
	"github.com/natron-cm/natron/internal/host/network"
	"github.com/natron-cm/natron/internal/text/glob"
	"github.com/natron-cm/natron/internal/text/netaddr"
	"github.com/natron-cm/natron/internal/value"
)

// Functions lists network.* and dnsutil.*.
func Functions() []call.Function {
	return []call.Function{
		call.Observer[Interfaces]("network.interfaces"), call.Observer[Interface]("network.interface"),
		call.Observer[InterfaceIP]("network.interface_ip"), call.Observer[HardwareAddress]("network.hw_addr"), call.Observer[HardwareAddress]("network.hwaddr"),
		call.Observer[Addresses]("network.ip_addrs"), call.Observer[Addresses]("network.ipaddrs"),
		call.Observer[Addresses6]("network.ip_addrs6"), call.Observer[Addresses6]("network.ipaddrs6"),
		call.Observer[Subnets]("network.subnets"), call.Observer[Subnets6]("network.subnets6"), call.Observer[InSubnet]("network.in_subnet"),
		call.Observer[Routes]("network.routes"), call.Observer[DefaultRoute]("network.default_route"),
		call.Observer[Hostname]("network.get_hostname"), call.Observer[FQDN]("network.get_fqdn"), call.Observer[Connect]("network.connect"),
		call.Observer[Netstat]("network.netstat"), call.Observer[ActiveTCP]("network.active_tcp"), call.Observer[ARP]("network.arp"),
		call.Observer[Ping]("network.ping"), call.Observer[Dig]("network.dig"), call.Observer[GetRoute]("network.get_route"),
		call.Pure[IPInSubnet]("network.ip_in_subnet"), call.Pure[CalcNet]("network.calc_net"), call.Pure[ConvertCIDR]("network.convert_cidr"),
		call.Pure[IsPrivate]("network.is_private"), call.Pure[IsLoopback]("network.is_loopback"), call.Pure[ReverseIP]("network.reverse_ip"),
		call.Observer[A]("dnsutil.A"), call.Observer[AAAA]("dnsutil.AAAA"), call.Observer[NS]("dnsutil.NS"), call.Observer[MX]("dnsutil.MX"),
		call.Observer[DigA]("dig.A"), call.Observer[DigAAAA]("dig.AAAA"), call.Observer[DigNS]("dig.NS"), call.Observer[DigMX]("dig.MX"),
		call.Pure[CheckIP]("dnsutil.check_ip"), call.Changer[Serial]("dnsutil.serial"),
	}
}

// Interfaces returns each interface's state, hardware address and IP addresses.
type Interfaces struct{}

func (Interfaces) Call(context.Context, *call.Scope) (value.Value, error) {
	links, err := network.Interfaces()
	all := value.NewMap(len(links))
	for _, link := range links {
		all.Set(link.Name, describe(link))
	}
	return all, err
}

func describe(link network.Interface) *value.Map {
	v4, v6 := value.NewList(), value.NewList()
	for _, prefix := range link.Addresses {
		address := prefix.Addr()
		if address.Is6() {
			v6.Append(value.MapOf("address", address.String(), "prefixlen", strconv.Itoa(prefix.Bits()), "scope", scopeOf(address)))
			continue
		}
		var broadcast value.Value
		if link.Flags&net.FlagBroadcast != 0 {
			broadcast = lastAddress(prefix).String()
		}
		v4.Append(value.MapOf("address", address.String(), "netmask", netmask(prefix).String(), "broadcast", broadcast, "label", link.Name))
	}
	info := value.MapOf("up", link.Flags&net.FlagUp != 0, "hwaddr", link.MAC())
	if v4.Len() > 0 {
		info.Set("inet", v4)
	}
	if v6.Len() > 0 {
		info.Set("inet6", v6)
	}
	return info
}

func scopeOf(address netip.Addr) string {
	switch {
	case address.IsLoopback():
		return "host"
	case address.IsLinkLocalUnicast():
		return "link"
	}
	return "global"
}

// Named is the argument of the functions about one interface.
type Named struct {
	Name string `arg:"iface,required"` // Such as eth0.
}

// get returns part of an interface's description, or "" if it has no such part.
func (f Named) get(ctx context.Context, s *call.Scope, path string) (value.Value, error) {
	all, err := Interfaces{}.Call(ctx, s)
	if err != nil {
		return nil, err
	}
	info, found := value.Step(all, f.Name)
	if !found {
		return nil, diag.Errorf(diag.Pos{}, "there is no interface %q", f.Name).WithHelp(diag.DidYouMean(f.Name, all.(*value.Map).Names()))
	}
	if v, found := value.Traverse(info, path, ":"); found {
		return v, nil
	}
	return "", nil
}

// Interface returns an interface's IPv4 addresses, with their netmasks.
type Interface struct{ Named }

func (f Interface) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	return f.get(ctx, s, "inet")
}

// InterfaceIP returns an interface's first IPv4 address.
type InterfaceIP struct{ Named }

func (f InterfaceIP) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	return f.get(ctx, s, "inet:0:address")
}

// HardwareAddress returns an interface's MAC address.
type HardwareAddress struct{ Named }

func (f HardwareAddress) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	return f.get(ctx, s, "hwaddr")
}

// prefixes lists the addresses of so many bits on the interfaces that match, or on all, sorted.
func prefixes(patterns []string, bits int, loopback bool) ([]netip.Prefix, error) {
	patterns = strings.FieldsFunc(strings.Join(patterns, ","), func(r rune) bool { return r == ',' || r == ' ' })
	links, err := network.Interfaces()
	var found []netip.Prefix
	for _, link := range links {
		if len(patterns) == 0 || slices.ContainsFunc(patterns, func(pattern string) bool { return glob.Match(pattern, link.Name) }) {
			found = append(found, link.Addresses...)
		}
	}
	slices.SortFunc(found, func(a, b netip.Prefix) int { return a.Addr().Compare(b.Addr()) })
	return slices.DeleteFunc(found, func(p netip.Prefix) bool { return p.Addr().BitLen() != bits || p.Addr().IsLoopback() && !loopback }), err
}

// Selection is the arguments that choose among the host's addresses.
type Selection struct {
	Interfaces []string `arg:"interface"`                     // Only those of these interfaces, which may be globs.
	Loopback   bool     `arg:"include_loopback"`              // Loopback addresses too.
	CIDR       string   `arg:"cidr"`                          // Only those in this network.
	Type       string   `arg:"type" choices:"public,private"` // Only those of this kind.
}

func (f Selection) addresses(bits int) (value.Value, error) {
	found, err := prefixes(f.Interfaces, bits, f.Loopback)
	var within netip.Prefix
	if f.CIDR != "" && err == nil {
		within, err = netaddr.ParseNetwork(f.CIDR)
	}
	var texts []string
	for _, prefix := range found {
		if a := prefix.Addr(); (f.CIDR == "" || within.Contains(a)) && (f.Type == "" || netaddr.IsPrivate(a) == (f.Type == "private")) {
			texts = append(texts, a.String())
		}
	}
	return value.ListOf(slices.Compact(texts)), err
}

// Addresses returns the host's IPv4 addresses, sorted.
type Addresses struct{ Selection }

func (f Addresses) Call(context.Context, *call.Scope) (value.Value, error) { return f.addresses(32) }

// Addresses6 returns the host's IPv6 addresses, sorted.
type Addresses6 struct{ Selection }

func (f Addresses6) Call(context.Context, *call.Scope) (value.Value, error) { return f.addresses(128) }

// Subnets returns the IPv4 networks that the host is on.
type Subnets struct {
	Interfaces []string `arg:"interfaces"` // Only those of these interfaces.
}

func (f Subnets) Call(context.Context, *call.Scope) (value.Value, error) { return f.networks(32) }

func (f Subnets) networks(bits int) (value.Value, error) {
	found, err := prefixes(f.Interfaces, bits, false)
	var texts []string
	for _, prefix := range found {
		if text := prefix.Masked().String(); !slices.Contains(texts, text) {
			texts = append(texts, text)
		}
	}
	return value.ListOf(texts), err
}

// Subnets6 returns the IPv6 networks that the host is on.
type Subnets6 struct{ Subnets }

func (f Subnets6) Call(context.Context, *call.Scope) (value.Value, error) { return f.networks(128) }

// InSubnet says whether the host has an address in a network, loopback aside.
type InSubnet struct {
	Network Network `arg:"cidr,required"` // Such as 10.0.0.0/8.
}

func (f InSubnet) Call(context.Context, *call.Scope) (value.Value, error) {
	found, err := prefixes(nil, f.Network.Addr().BitLen(), false)
	return slices.ContainsFunc(found, func(p netip.Prefix) bool { return f.Network.Contains(p.Addr()) }), err
}

// Routes returns the main routing table, on Linux.
type Routes struct {
	Family string `arg:"family" choices:"inet,inet6"` // Only the routes of this family.
}

func (f Routes) Call(context.Context, *call.Scope) (value.Value, error) { return f.list(false) }

func (f Routes) list(onlyDefault bool) (value.Value, error) {
	routes, err := network.Routes()
	list := value.NewList()
	for _, route := range routes {
		family, destination, mask, gateway, flags := "inet6", route.Destination.String(), "", "::", "U"
		if route.Destination.Addr().Is4() {
			family, destination, mask, gateway = "inet", route.Destination.Addr().String(), netmask(route.Destination).String(), "0.0.0.0"
		}
		if route.Gateway.IsValid() {
			gateway, flags = route.Gateway.String(), "UG"
		}
		if (f.Family == "" || f.Family == family) && (!onlyDefault || route.Destination.Bits() == 0) {
			list.Append(value.MapOf("addr_family", family, "destination", destination, "gateway", gateway, "netmask", mask, "flags", flags, "interface", route.Interface))
		}
	}
	return list, err
}

// DefaultRoute returns the default routes, on Linux and Windows.
type DefaultRoute struct{ Routes }

func (f DefaultRoute) Call(context.Context, *call.Scope) (value.Value, error) { return f.list(true) }

// Hostname returns the name that the kernel has for the host.
type Hostname struct{}

func (Hostname) Call(context.Context, *call.Scope) (value.Value, error) { return os.Hostname() }

// FQDN returns the host's full name, from its own name and the hosts file.
type FQDN struct{}

func (FQDN) Call(context.Context, *call.Scope) (value.Value, error) { return hostname.FQDN(), nil }

// Connect tries to open a TCP connection. It returns result and comment.
type Connect struct {
	Host    string  `arg:"host,required"`                     // A name or address.
	Port    int     `arg:"port,required"`                     // The port.
	Proto   string  `arg:"proto" default:"tcp" choices:"tcp"` // The protocol.
	Timeout float64 `arg:"timeout" default:"5"`               // Seconds to wait.
	Family  string  `arg:"family" choices:"ipv4,ipv6"`        // Use only this family.
}

func (f Connect) Call(ctx context.Context, _ *call.Scope) (value.Value, error) {
	dialer := net.Dialer{Timeout: clock.Seconds(f.Timeout)}
	connection, err := dialer.DialContext(ctx, f.Proto+strings.TrimPrefix(f.Family, "ipv"), net.JoinHostPort(f.Host, strconv.Itoa(f.Port)))
	if err != nil {
		return value.MapOf("result", false, "comment", fmt.Sprintf("Unable to connect to %s on tcp port %d: %v", f.Host, f.Port, err)), nil
	}
	address, _, _ := net.SplitHostPort(connection.RemoteAddr().String())
	return value.MapOf("result", true, "comment", fmt.Sprintf("Successfully connected to %s (%s) on tcp port %d", f.Host, address, f.Port)), connection.Close()
}
