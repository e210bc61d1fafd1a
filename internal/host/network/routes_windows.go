package network

import (
	"cmp"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"unsafe"

	"golang.org/x/sys/windows"
)

// Routes lists the routing table, lowest metric first.
func Routes() (routes []Route, err error) {
	links, err := net.Interfaces()
	var table *windows.MibIpForwardTable2
	if err == nil {
		err = windows.GetIpForwardTable2(windows.AF_UNSPEC, &table)
	}
	if err != nil {
		return nil, fmt.Errorf("reading routes: %w", err)
	}
	defer windows.FreeMibTable(unsafe.Pointer(table))
	names := map[uint32]string{}
	for _, link := range links {
		names[uint32(link.Index)] = link.Name
	}
	rows := table.Rows()
	slices.SortStableFunc(rows, func(a, b windows.MibIpForwardRow2) int { return cmp.Compare(a.Metric, b.Metric) })
	for _, row := range rows {
		route := Route{Destination: netip.PrefixFrom(addressOf(&row.DestinationPrefix.Prefix), int(row.DestinationPrefix.PrefixLength)), Interface: names[row.InterfaceIndex]}
		if next := addressOf(&row.NextHop); !next.IsUnspecified() {
			route.Gateway = next
		}
		routes = append(routes, route)
	}
	return routes, nil
}

func addressOf(raw *windows.RawSockaddrInet) netip.Addr {
	if raw.Family == windows.AF_INET6 {
		return netip.AddrFrom16((*windows.RawSockaddrInet6)(unsafe.Pointer(raw)).Addr)
	}
	return netip.AddrFrom4((*windows.RawSockaddrInet4)(unsafe.Pointer(raw)).Addr)
}
