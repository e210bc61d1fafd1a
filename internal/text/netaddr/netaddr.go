// Package netaddr reads IP networks in the forms that Python's ipaddress takes.
package netaddr

import (
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"
)

// ParseNetwork reads 10.0.0.0/8, 10.0.0.0/255.0.0.0 or a single address. Host bits are kept.
func ParseNetwork(text string) (netip.Prefix, error) {
	if prefix, err := netip.ParsePrefix(text); err == nil {
		return prefix, nil
	}
	host, maskText, hasMask := strings.Cut(text, "/")
	if address, err := netip.ParseAddr(host); err == nil {
		if !hasMask {
			return netip.PrefixFrom(address, address.BitLen()), nil
		}
		if mask, err := netip.ParseAddr(maskText); err == nil {
			if ones, bits := net.IPMask(mask.AsSlice()).Size(); bits == address.BitLen() {
				return netip.PrefixFrom(address, ones), nil
			}
		}
	}
	return netip.Prefix{}, fmt.Errorf("%q is not an IP address or a network such as 10.0.0.0/8", text)
}

// IsPrivate is Python's is_private, which takes in every range that is not routed on the internet.
func IsPrivate(address netip.Addr) bool {
	address = address.Unmap().WithZone("")
	return address.IsPrivate() || address.IsLoopback() || address.IsLinkLocalUnicast() || address.IsUnspecified() ||
		slices.ContainsFunc([]string{
			"0.0.0.0/8", "192.0.0.0/24", "192.0.2.0/24", "198.18.0.0/15", "198.51.100.0/24", "203.0.113.0/24", "240.0.0.0/4",
			"64:ff9b:1::/48", "100::/64", "2001::/23", "2001:db8::/32", "2002::/16",
		}, func(network string) bool { return netip.MustParsePrefix(network).Contains(address) })
}
