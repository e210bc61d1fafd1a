package filters

import (
	"encoding/hex"
	"fmt"
	"maps"
	"math/big"
	"net/netip"
	"slices"
	"strings"
	"sync"

	"github.com/natron-cm/natron/internal/jinja"
	"github.com/natron-cm/natron/internal/text/netaddr"
	"github.com/natron-cm/natron/internal/value"
)

const anyVersion = 0

func addressFilters() table {
	return table{
		"is_ip":            isAddress(anyVersion),
		"is_ipv4":          isAddress(4),
		"is_ipv6":          isAddress(6),
		"ipaddr":           eachAddress(anyVersion, describe),
		"ipv4":             eachAddress(4, describe),
		"ipv6":             eachAddress(6, describe),
		"ip_host":          eachAddress(anyVersion, func(a address) (value.Value, error) { return a.String(), nil }),
		"network_hosts":    eachAddress(anyVersion, hosts),
		"network_size":     eachAddress(anyVersion, func(a address) (value.Value, error) { return value.FromBig(sizeOf(a.Prefix)), nil }),
		"ipwrap":           total(wrapIPv6),
		"mac_str_to_bytes": unary(parseMAC),
	}
}

// address is an IP address, perhaps with the length of its network.
type address struct {
	netip.Prefix
	written string // In its normal form, with a length only if it had one.
}

// parseAddress also takes a number, as Python does.
func parseAddress(v value.Value) (address, bool) {
	switch v := v.(type) {
	case string:
		if single, err := netip.ParseAddr(v); err == nil {
			return address{netip.PrefixFrom(single, single.BitLen()), single.String()}, true
		}
		prefix, err := netaddr.ParseNetwork(v)
		return address{prefix, prefix.String()}, err == nil
	case int, *big.Int:
		number, _ := toBig(v)
		for _, bits := range []int{32, 128} {
			if single, err := addressAt(number, bits); err == nil {
				return parseAddress(single.String())
			}
		}
	}
	return address{}, false
}

func (a address) version() int {
	if a.Addr().Is4() {
		return 4
	}
	return 6
}

func describe(a address) (value.Value, error) { return a.written, nil }

func within(networks string) func(netip.Addr) bool {
	var prefixes []netip.Prefix
	for network := range strings.FieldsSeq(networks) {
		prefixes = append(prefixes, netip.MustParsePrefix(network))
	}
	return func(a netip.Addr) bool {
		return slices.ContainsFunc(prefixes, func(p netip.Prefix) bool { return p.Contains(a) })
	}
}

// addressKinds are the options of the filters. Reserved is as Python has it, from IANA's registries.
var addressKinds = sync.OnceValue(func() map[string]func(netip.Addr) bool {
	public := func(a netip.Addr) bool { return !netaddr.IsPrivate(a) }
	linkLocal, siteLocal := within("169.254.0.0/16 fe80::/10"), within("fec0::/10")
	return map[string]func(netip.Addr) bool{
		"private": netaddr.IsPrivate, "public": public, "global": public,
		"link-local": linkLocal, "link_local": linkLocal, "linklocal": linkLocal, "ll": linkLocal,
		"site-local": siteLocal, "site_local": siteLocal, "sl": siteLocal,
		"loopback": netip.Addr.IsLoopback, "lo": netip.Addr.IsLoopback,
		"multicast": netip.Addr.IsMulticast, "unspecified": netip.Addr.IsUnspecified,
		"reserved": within("240.0.0.0/4 ::/3 4000::/2 8000::/2 c000::/3 e000::/4 f000::/5 f800::/6 fe00::/9"),
	}
})

// selectAddresses returns those of the filter's value, or of its items, that have the version and options.
func selectAddresses(c *jinja.Call, version int) (selected []address, isList bool, err error) {
	var subject value.Value
	var options string
	if err := c.Unpack("value", &subject, "options?", &options, "version?", &version); err != nil {
		return nil, false, err
	}
	items, isList := value.Sequence(subject)
	if !isList {
		items = []value.Value{subject}
	}
	for _, item := range items {
		if a, ok := parseAddress(item); ok && (version == anyVersion || version == a.version()) {
			selected = append(selected, a)
		}
	}
	for option := range strings.FieldsSeq(strings.ReplaceAll(options, ",", " ")) {
		has, known := addressKinds()[option]
		if !known {
			return nil, false, fmt.Errorf("option %q is not one of %s", option, strings.Join(slices.Sorted(maps.Keys(addressKinds())), ", "))
		}
		selected = slices.DeleteFunc(selected, func(a address) bool { return !has(a.Addr()) })
	}
	slices.SortStableFunc(selected, func(a, b address) int { return a.version() - b.version() })
	return selected, isList, nil
}

func isAddress(version int) jinja.Function {
	return func(c *jinja.Call) (value.Value, error) {
		selected, isList, err := selectAddresses(c, version)
		return !isList && len(selected) > 0, err
	}
}

// eachAddress gives a list for a list, and for one value its result or None.
func eachAddress(version int, convert func(address) (value.Value, error)) jinja.Function {
	return func(c *jinja.Call) (value.Value, error) {
		selected, isList, err := selectAddresses(c, version)
		switch {
		case err != nil, !isList && len(selected) == 0:
			return nil, err
		case !isList:
			return convert(selected[0])
		}
		results := make([]value.Value, len(selected))
		for i, a := range selected {
			if results[i], err = convert(a); err != nil {
				return nil, err
			}
		}
		return value.NewList(results...), nil
	}
}

func hosts(a address) (value.Value, error) {
	if sizeOf(a.Prefix).Cmp(big.NewInt(maxItems)) > 0 {
		return nil, errTooMany
	}
	var all []string
	for host := a.Masked().Addr(); a.Contains(host); host = host.Next() {
		all = append(all, host.String())
	}
	switch {
	case len(all) <= 2:
	case a.Addr().Is4():
		all = all[1 : len(all)-1]
	default:
		all = all[1:]
	}
	return value.ListOf(all), nil
}

func bracketed(a netip.Addr) string {
	if a.Is6() {
		return "[" + a.String() + "]"
	}
	return a.String()
}

func wrapIPv6(v value.Value) value.Value {
	wrap := func(v value.Value) value.Value {
		text, _ := v.(string)
		if a, err := netip.ParseAddr(text); err == nil {
			return bracketed(a)
		}
		return v
	}
	items, isList := value.Sequence(v)
	if !isList {
		return wrap(v)
	}
	wrapped := value.NewList()
	for _, item := range items {
		wrapped.Append(wrap(item))
	}
	return wrapped
}

func parseMAC(text string) (value.Bytes, error) {
	data, err := hex.DecodeString(strings.NewReplacer(":", "", "-", "", ".", "").Replace(text))
	if err != nil || len(data) != 6 {
		return "", fmt.Errorf("%q is not a MAC address", text)
	}
	return value.Bytes(data), nil
}
