package network

import (
	"encoding/binary"
	"net"
	"net/netip"
	"syscall"
)

// dump asks the kernel for a whole table, and calls visit with each row's header and attributes.
func dump(request int, row uint16, visit func(header []byte, attributes map[uint16][]byte)) error {
	table, err := syscall.NetlinkRIB(request, syscall.AF_UNSPEC)
	if err != nil {
		return err
	}
	messages, err := syscall.ParseNetlinkMessage(table)
	if err != nil {
		return err
	}
	byType := map[uint16][]byte{}
	for _, m := range messages {
		if m.Header.Type != row {
			continue
		}
		attributes, err := syscall.ParseNetlinkRouteAttr(&m)
		if err != nil {
			return err
		}
		clear(byType)
		for _, a := range attributes {
			byType[a.Attr.Type] = a.Value
		}
		visit(m.Data, byType)
	}
	return nil
}

// addresses reads the table once; net.Interface.Addrs would read it for each of a container host's many links.
func addresses([]net.Interface) (map[int][]netip.Prefix, error) {
	byIndex := map[int][]netip.Prefix{}
	return byIndex, dump(syscall.RTM_GETADDR, syscall.RTM_NEWADDR, func(header []byte, attributes map[uint16][]byte) {
		// On a point-to-point link IFA_ADDRESS is the peer's.
		raw, ok := attributes[syscall.IFA_LOCAL]
		if !ok {
			raw = attributes[syscall.IFA_ADDRESS]
		}
		if address, ok := netip.AddrFromSlice(raw); ok {
			index := int(binary.NativeEndian.Uint32(header[4:]))
			byIndex[index] = append(byIndex[index], netip.PrefixFrom(address, int(header[1])))
		}
	})
}

// Routes lists the main routing table.
func Routes() ([]Route, error) {
	links, err := net.Interfaces()
	if err != nil {
		return nil, err
	}
	names := map[int]string{}
	for _, link := range links {
		names[link.Index] = link.Name
	}
	var routes []Route
	err = dump(syscall.RTM_GETROUTE, syscall.RTM_NEWROUTE, func(header []byte, attributes map[uint16][]byte) {
		family, bits, table, kind := header[0], header[1], header[4], header[7]
		if table != syscall.RT_TABLE_MAIN || kind != syscall.RTN_UNICAST {
			return
		}
		destination, ok := netip.AddrFromSlice(attributes[syscall.RTA_DST])
		if !ok {
			destination = netip.IPv6Unspecified()
			if family == syscall.AF_INET {
				destination = netip.IPv4Unspecified()
			}
		}
		route := Route{Destination: netip.PrefixFrom(destination, int(bits))}
		route.Gateway, _ = netip.AddrFromSlice(attributes[syscall.RTA_GATEWAY])
		if index := attributes[syscall.RTA_OIF]; len(index) == 4 {
			route.Interface = names[int(binary.NativeEndian.Uint32(index))]
		}
		routes = append(routes, route)
	})
	return routes, err
}
