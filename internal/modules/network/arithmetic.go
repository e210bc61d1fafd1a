package network

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/text/netaddr"
	"github.com/natron-cm/natron/internal/value"
)

// Network is an argument such as 10.0.0.0/8.
type Network struct{ netip.Prefix }

// DecodeArg implements args.Decoder.
func (n *Network) DecodeArg(v value.Value, _ string) (err error) {
	n.Prefix, err = netaddr.ParseNetwork(value.Str(v))
	return err
}

// Address is an argument such as 10.0.0.1.
type Address struct{ netip.Addr }

// DecodeArg implements args.Decoder.
func (a *Address) DecodeArg(v value.Value, _ string) (err error) {
	if a.Addr, err = netip.ParseAddr(value.Str(v)); err != nil {
		return fmt.Errorf("%s is not an IP address", value.Repr(v))
	}
	return nil
}

func netmask(prefix netip.Prefix) netip.Addr {
	mask, _ := netip.AddrFromSlice(net.CIDRMask(prefix.Bits(), prefix.Addr().BitLen()))
	return mask
}

func lastAddress(prefix netip.Prefix) netip.Addr {
	octets := prefix.Addr().AsSlice()
	for i, mask := range netmask(prefix).AsSlice() {
		octets[i] |= ^mask
	}
	last, _ := netip.AddrFromSlice(octets)
	return last
}

// IPInSubnet says whether an address is in a network.
type IPInSubnet struct {
	Addresses []Address `arg:"ip_addr,required"` // An address, or a list of which any will do.
	Network   Network   `arg:"cidr,required"`    // Such as 10.0.0.0/8.
}

func (f IPInSubnet) Call(context.Context, *call.Scope) (value.Value, error) {
	return slices.ContainsFunc(f.Addresses, func(a Address) bool { return f.Network.Contains(a.WithZone("")) }), nil
}

// CalcNet returns the network that an address is in, such as 10.1.0.0/16.
type CalcNet struct {
	Address string `arg:"ip_addr,required"` // An address, with or without a prefix length.
	Netmask string `arg:"netmask"`          // A netmask or a prefix length.
}

func (f CalcNet) Call(context.Context, *call.Scope) (value.Value, error) {
	prefix, err := netaddr.ParseNetwork(strings.TrimSuffix(f.Address+"/"+f.Netmask, "/"))
	return prefix.Masked().String(), err
}

// ConvertCIDR returns a network's first address, netmask and broadcast address.
type ConvertCIDR struct {
	Network Network `arg:"cidr,required"` // Such as 10.0.0.0/8.
}

func (f ConvertCIDR) Call(context.Context, *call.Scope) (value.Value, error) {
	prefix := f.Network.Masked()
	return value.MapOf("network", prefix.Addr().String(), "netmask", netmask(prefix).String(), "broadcast", lastAddress(prefix).String()), nil
}

// Subject is the argument of the functions about one address.
type Subject struct {
	Address Address `arg:"ip_addr,required"` // An IPv4 or IPv6 address.
}

// IsPrivate says whether an address is one that is not routed on the internet.
type IsPrivate struct{ Subject }

func (f IsPrivate) Call(context.Context, *call.Scope) (value.Value, error) {
	return netaddr.IsPrivate(f.Address.Addr), nil
}

// IsLoopback says whether an address is a loopback address.
type IsLoopback struct{ Subject }

func (f IsLoopback) Call(context.Context, *call.Scope) (value.Value, error) {
	return f.Address.IsLoopback(), nil
}

// ReverseIP returns the name of an address's PTR record.
type ReverseIP struct{ Subject }

func (f ReverseIP) Call(context.Context, *call.Scope) (value.Value, error) {
	var name strings.Builder
	for _, octet := range slices.Backward(f.Address.AsSlice()) {
		if f.Address.Is4() {
			fmt.Fprintf(&name, "%d.", octet)
		} else {
			fmt.Fprintf(&name, "%x.%x.", octet&0xf, octet>>4)
		}
	}
	if f.Address.Is4() {
		return name.String() + "in-addr.arpa", nil
	}
	return name.String() + "ip6.arpa", nil
}

// CheckIP says whether a text is an address or a network.
type CheckIP struct {
	Text string `arg:"ip_addr,required"` // The text to check.
}

func (f CheckIP) Call(context.Context, *call.Scope) (value.Value, error) {
	_, err := netaddr.ParseNetwork(f.Text)
	return err == nil, nil
}
