// Package network reads the host's interfaces and routes, without starting a program.
package network

import (
	"fmt"
	"net"
	"net/netip"
)

// Interface is a network interface and its addresses.
type Interface struct {
	net.Interface
	Addresses []netip.Prefix
}

// Interfaces lists the interfaces in the system's order.
func Interfaces() ([]Interface, error) {
	links, err := net.Interfaces()
	if err != nil {
		return nil, fmt.Errorf("listing network interfaces: %w", err)
	}
	byIndex, err := addresses(links)
	if err != nil {
		return nil, fmt.Errorf("listing network addresses: %w", err)
	}
	interfaces := make([]Interface, len(links))
	for i, link := range links {
		interfaces[i] = Interface{link, byIndex[link.Index]}
	}
	return interfaces, nil
}

// MAC gives the hardware address. As in Salt, it is all zeros for the loopback interface.
func (i Interface) MAC() string {
	if i.Flags&net.FlagLoopback != 0 && len(i.HardwareAddr) == 0 {
		return "00:00:00:00:00:00"
	}
	return i.HardwareAddr.String()
}

// Route is one entry of the routing table.
type Route struct {
	Destination netip.Prefix
	Gateway     netip.Addr // Not valid if the destination is on the link.
	Interface   string
}
