//go:build !linux

package network

import (
	"net"
	"net/netip"
)

func addresses(links []net.Interface) (map[int][]netip.Prefix, error) {
	byIndex := map[int][]netip.Prefix{}
	for _, link := range links {
		all, err := link.Addrs()
		if err != nil {
			return nil, err
		}
		for _, address := range all {
			if prefix, err := netip.ParsePrefix(address.String()); err == nil {
				byIndex[link.Index] = append(byIndex[link.Index], prefix)
			}
		}
	}
	return byIndex, nil
}
