package grains

import (
	"net/netip"
	"os"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/host/hostname"
	"github.com/natron-cm/natron/internal/host/network"
	"github.com/natron-cm/natron/internal/value"
)

func names(g *value.Map) {
	local, _ := os.Hostname()
	fqdn := hostname.FQDN()
	host, domain, _ := strings.Cut(fqdn, ".")
	setAll(g, "nodename", local, "localhost", local, "fqdn", fqdn, "host", host, "domain", domain, "fqdns", value.NewList())
}

func interfaces(g *value.Map) {
	all, _ := network.Interfaces()
	hosts, _ := os.ReadFile(hostname.HostsFile())
	addresses(g, all, string(hosts))
}

func addresses(g *value.Map, all []network.Interface, hostsFile string) {
	both, only4, only6, hardware := value.NewMap(len(all)), value.NewMap(len(all)), value.NewMap(len(all)), value.NewMap(len(all))
	var every []netip.Addr
	for _, link := range all {
		var own []netip.Addr
		for _, prefix := range link.Addresses {
			own = append(own, prefix.Addr())
		}
		v4, v6 := byFamily(own)
		both.Set(link.Name, value.NewList(slices.Concat(v4.Items, v6.Items)...))
		only4.Set(link.Name, v4)
		only6.Set(link.Name, v6)
		if mac := link.MAC(); mac != "" {
			hardware.Set(link.Name, mac)
		}
		every = append(every, own...)
	}
	slices.SortFunc(every, netip.Addr.Compare)
	every = slices.Compact(every)
	v4, v6 := byFamily(every)
	named := listedAddresses(hostsFile, g.Text("fqdn"))
	if named == nil { // DNS would be asked here; the host's own addresses are its likeliest answer.
		named = slices.DeleteFunc(every, func(a netip.Addr) bool { return !a.IsGlobalUnicast() })
	}
	named4, named6 := byFamily(named)
	setAll(g, "ipv4", v4, "ipv6", v6, "fqdn_ip4", named4, "fqdn_ip6", named6,
		"ip_interfaces", both, "ip4_interfaces", only4, "ip6_interfaces", only6, "hwaddr_interfaces", hardware)
}

func byFamily(all []netip.Addr) (v4, v6 *value.List) {
	v4, v6 = value.NewList(), value.NewList()
	for _, address := range all {
		if address.Is4() {
			v4.Append(address.String())
		} else {
			v6.Append(address.String())
		}
	}
	return v4, v6
}

func listedAddresses(hostsFile, name string) (listed []netip.Addr) {
	for line := range strings.Lines(hostsFile) {
		line, _, _ = strings.Cut(line, "#")
		if !strings.Contains(line, name) {
			continue
		}
		if fields := strings.Fields(line); len(fields) > 1 && slices.Contains(fields[1:], name) {
			if address, err := netip.ParseAddr(fields[0]); err == nil && !slices.Contains(listed, address) {
				listed = append(listed, address)
			}
		}
	}
	return listed
}

// gateways gives each family's gateway, True for a default route with none, or False.
func gateways(g *value.Map) {
	routes, err := network.Routes()
	if err != nil {
		return
	}
	setAll(g, "ip_gw", false, "ip4_gw", false, "ip6_gw", false)
	for _, route := range slices.Backward(routes) {
		if route.Destination.Bits() != 0 {
			continue
		}
		grain := "ip6_gw"
		if route.Destination.Addr().Is4() {
			grain = "ip4_gw"
		}
		setAll(g, "ip_gw", true, grain, true)
		if route.Gateway.IsValid() {
			g.Set(grain, route.Gateway.String())
		}
	}
}

func (r root) resolver(g *value.Map) {
	var servers []netip.Addr
	all, domain := value.NewList(), ""
	var search, sortlist, options []string
	for line := range strings.Lines(r.read("etc/resolv.conf")) {
		if comment := strings.IndexAny(line, "#;"); comment >= 0 {
			line = line[:comment]
		}
		fields := strings.Fields(line)
		if len(fields) < 2 {
			continue
		}
		switch fields[0] {
		case "nameserver":
			if address, err := netip.ParseAddr(fields[1]); err == nil && !slices.Contains(servers, address) {
				servers = append(servers, address)
				all.Append(address.String())
			}
		case "domain":
			domain = fields[1]
		case "search":
			search = fields[1:]
		case "sortlist":
			sortlist = append(sortlist, fields[1:]...)
		case "options":
			options = append(options, fields[1:]...)
		}
	}
	v4, v6 := byFamily(servers)
	g.Set("dns", value.MapOf("nameservers", all, "ip4_nameservers", v4, "ip6_nameservers", v6,
		"sortlist", value.ListOf(sortlist), "domain", domain, "search", value.ListOf(search), "options", value.ListOf(options)))
}
