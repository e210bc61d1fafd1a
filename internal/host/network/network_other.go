//go:build !linux

package network

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"runtime"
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

// Routes lists the main routing table, on Linux only.
func Routes() ([]Route, error) {
	return nil, fmt.Errorf("reading routes on %s: %w", runtime.GOOS, errors.ErrUnsupported)
}
