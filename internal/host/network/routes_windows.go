package network

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"net"
	"net/netip"
	"slices"
	"unsafe"

	"golang.org/x/sys/windows"

	"github.com/natron-cm/natron/internal/host/windows/win32"
)

// Routes lists the routing table, lowest metric first.
func Routes() (routes []Route, err error) {
	links, err := net.Interfaces()
	var table *windows.MibIpForwardTable2
	if err == nil {
		err = windows.GetIpForwardTable2(windows.AF_UNSPEC, &table)
	}
	if errors.Is(err, windows.ERROR_NOT_FOUND) { // There are none.
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("reading routes: %w", err)
	}
	defer windows.FreeMibTable(unsafe.Pointer(table))
	names := map[uint32]string{}
	for _, link := range links {
		names[uint32(link.Index)] = link.Name
	}
	rows := table.Rows()
	for i, row := range rows { // A route's own metric is only an offset to its interface's.
		rows[i].Metric = uint32(min(uint64(row.Metric)+uint64(interfaceMetric(row)), math.MaxUint32))
	}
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

// interfaceMetric gives 0 for an interface that has just gone. Wine lacks the call, at which x/sys would panic.
func interfaceMetric(route windows.MibIpForwardRow2) uint32 {
	link := windows.MibIpInterfaceRow{Family: route.DestinationPrefix.Prefix.Family, InterfaceLuid: route.InterfaceLuid}
	_ = win32.Status("iphlpapi.dll", "GetIpInterfaceEntry", uintptr(unsafe.Pointer(&link)))
	return link.Metric
}

func addressOf(raw *windows.RawSockaddrInet) netip.Addr {
	if raw.Family == windows.AF_INET6 {
		return netip.AddrFrom16((*windows.RawSockaddrInet6)(unsafe.Pointer(raw)).Addr)
	}
	return netip.AddrFrom4((*windows.RawSockaddrInet4)(unsafe.Pointer(raw)).Addr)
}
