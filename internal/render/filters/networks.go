package filters

import (
	"cmp"
	"errors"
	"fmt"
	"math/big"
	"net"
	"net/netip"
	"slices"

	"github.com/natron-cm/natron/internal/jinja"
	"github.com/natron-cm/natron/internal/text/netaddr"
	"github.com/natron-cm/natron/internal/value"
)

// Arithmetic on networks.
func networkFilters() table {
	return table{
		"filter_by_networks":   binary("networks", filterByNetworks),
		"cidr_to_ipv4_netmask": total(netmask),
		"ip_to_int":            unary(addressToNumber),
		"int_to_ipv4":          numberToAddress(32),
		"int_to_ipv6":          numberToAddress(128),
		"nth_host":             binary("nth", nthHost),
		"network_subnets":      subnets,
		"cidr_merge":           binary("action?", mergeNetworks),
		"slaac":                binary("mac", autoconfigured),
	}
}

func toBig(v value.Value) (*big.Int, error) {
	switch number, _ := toNumber(v); number := number.(type) {
	case int:
		return big.NewInt(int64(number)), nil
	case *big.Int:
		return new(big.Int).Set(number), nil
	}
	return nil, fmt.Errorf("%s is not a whole number", value.Repr(v))
}

func numberOf(a netip.Addr) *big.Int { return new(big.Int).SetBytes(a.AsSlice()) }

func addressAt(number *big.Int, bits int) (netip.Addr, error) {
	if number.Sign() < 0 || number.BitLen() > bits {
		return netip.Addr{}, fmt.Errorf("%s does not fit an address of %d bits", number, bits)
	}
	a, _ := netip.AddrFromSlice(number.FillBytes(make([]byte, bits/8)))
	return a, nil
}

func powerOfTwo(exponent int) *big.Int { return new(big.Int).Lsh(big.NewInt(1), uint(exponent)) }

func sizeOf(network netip.Prefix) *big.Int {
	return powerOfTwo(network.Addr().BitLen() - network.Bits())
}

func parseNetworks(items []value.Value) (networks []netip.Prefix, err error) {
	for _, item := range items {
		network, err := netaddr.ParseNetwork(value.Str(item))
		if err != nil {
			return nil, err
		}
		networks = append(networks, network.Masked())
	}
	return networks, nil
}

// filterByNetworks takes a list of addresses, or a mapping of interfaces to such lists.
func filterByNetworks(subject, wanted value.Value) (value.Value, error) {
	if wanted == nil {
		return subject, nil
	}
	items, err := jinja.Iterate(asSequence(wanted))
	networks, parseErr := parseNetworks(items)
	if err := errors.Join(err, parseErr); err != nil {
		return nil, err
	}
	interfaces, isMap := subject.(*value.Map)
	if !isMap {
		return addressesIn(subject, networks)
	}
	kept := value.NewMap(interfaces.Len())
	for name, addresses := range interfaces.All() {
		inside, err := addressesIn(addresses, networks)
		if err != nil {
			return nil, err
		}
		kept.Set(name, inside)
	}
	return kept, nil
}

func addressesIn(addresses value.Value, networks []netip.Prefix) (*value.List, error) {
	items, err := jinja.Iterate(addresses)
	inside := value.NewList()
	for _, item := range items {
		a, err := netip.ParseAddr(value.Str(item))
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(networks, func(network netip.Prefix) bool { return network.Contains(a.WithZone("")) }) {
			inside.Append(item)
		}
	}
	return inside, err
}

// netmask is "" for what is not a length from 1 to 32, as in Salt.
func netmask(v value.Value) string {
	number, _ := toNumber(v)
	if bits, _ := number.(int); bits >= 1 && bits <= 32 {
		return net.IP(net.CIDRMask(bits, 32)).String()
	}
	return ""
}

func addressToNumber(text string) (value.Value, error) {
	a, err := netip.ParseAddr(text)
	return value.FromBig(numberOf(a)), err
}

func numberToAddress(bits int) jinja.Function {
	return unary(func(v value.Value) (string, error) {
		number, err := toBig(v)
		if err != nil {
			return "", err
		}
		a, err := addressAt(number, bits)
		return a.String(), err
	})
}

// subnetAt returns one of a network's subnets of a length. A negative index counts from the end.
func subnetAt(network netip.Prefix, length int, at value.Value) (netip.Prefix, error) {
	index, err := toBig(at)
	if err != nil {
		return netip.Prefix{}, err
	}
	count, bits := powerOfTwo(length-network.Bits()), network.Addr().BitLen()
	if index.Sign() < 0 {
		index.Add(index, count)
	}
	if index.Sign() < 0 || index.Cmp(count) >= 0 {
		return netip.Prefix{}, fmt.Errorf("index %s is outside %s", value.Str(at), network.Masked())
	}
	first, err := addressAt(index.Lsh(index, uint(bits-length)).Add(index, numberOf(network.Masked().Addr())), bits)
	return netip.PrefixFrom(first, length), err
}

func nthHost(text string, index value.Value) (string, error) {
	network, err := netaddr.ParseNetwork(text)
	if err != nil {
		return "", err
	}
	host, err := subnetAt(network, network.Addr().BitLen(), index)
	return host.Addr().String(), err
}

// subnets counts a network's subnets of a length, or picks one.
func subnets(c *jinja.Call) (value.Value, error) {
	var text string
	var prefix, index value.Value
	if err := c.Unpack("value", &text, "prefix", &prefix, "index?", &index); err != nil {
		return nil, err
	}
	network, err := netaddr.ParseNetwork(text)
	number, _ := toNumber(prefix)
	switch length, ok := number.(int); {
	case err != nil:
		return nil, err
	case !ok || length < network.Bits() || length > network.Addr().BitLen():
		return nil, fmt.Errorf("%s has no subnets of length %s", network, value.Str(prefix))
	case index == nil:
		return value.FromBig(powerOfTwo(length - network.Bits())), nil
	default:
		subnet, err := subnetAt(network, length, index)
		return subnet.String(), err
	}
}

func parentOf(network netip.Prefix) netip.Prefix {
	return netip.PrefixFrom(network.Addr(), network.Bits()-1).Masked()
}

// mergeNetworks gives the fewest networks that hold the same addresses, or with "span" the smallest one that holds all.
func mergeNetworks(items []value.Value, action string) (value.Value, error) {
	networks, err := parseNetworks(items)
	if err != nil {
		return nil, err
	}
	slices.SortFunc(networks, func(a, b netip.Prefix) int { return cmp.Or(a.Addr().Compare(b.Addr()), a.Bits()-b.Bits()) })
	if len(networks) == 0 || networks[0].Addr().Is4() != networks[len(networks)-1].Addr().Is4() {
		return nil, errors.New("expected one or more networks, all IPv4 or all IPv6")
	}
	switch action {
	case "", "merge":
		return collapse(networks), nil
	case "span":
		span := networks[0]
		for !span.Contains(networks[len(networks)-1].Addr()) {
			span = parentOf(span)
		}
		return span.String(), nil
	}
	return nil, fmt.Errorf("the action must be merge or span, not %q", action)
}

func collapse(sorted []netip.Prefix) *value.List {
	var merged []netip.Prefix
	for _, network := range sorted {
		if len(merged) > 0 && merged[len(merged)-1].Contains(network.Addr()) {
			continue
		}
		for len(merged) > 0 && parentOf(merged[len(merged)-1]) == parentOf(network) {
			network, merged = parentOf(network), merged[:len(merged)-1]
		}
		merged = append(merged, network)
	}
	list := value.NewList()
	for _, network := range merged {
		list.Append(network.String())
	}
	return list
}

// autoconfigured is the address that an interface takes in an IPv6 network, by EUI-64.
func autoconfigured(text, hardware string) (string, error) {
	network, err := netaddr.ParseNetwork(text)
	if err != nil || !network.Addr().Is6() {
		return "", fmt.Errorf("%q is not an IPv6 network", text)
	}
	mac, err := parseMAC(hardware)
	if err != nil {
		return "", err
	}
	octets := network.Masked().Addr().As16()
	for i, octet := range []byte{mac[0] ^ 2, mac[1], mac[2], 0xff, 0xfe, mac[3], mac[4], mac[5]} {
		octets[8+i] |= octet
	}
	return netip.AddrFrom16(octets).String(), nil
}
