// Package netaddr reads IP networks in the forms that Python's ipaddress takes.
package netaddr

import (
	"fmt"
	"net"
	"net/netip"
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
