package network

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/value"
)

// Server is the argument that says whom to ask.
type Server struct {
	Nameserver string `arg:"nameserver"` // The server to ask, with or without a port; the host's own if not given.
}

func (f Server) resolver() *net.Resolver {
	if f.Nameserver == "" {
		return net.DefaultResolver
	}
	server := f.Nameserver
	if _, _, err := net.SplitHostPort(server); err != nil {
		server = net.JoinHostPort(server, "53")
	}
	return &net.Resolver{PreferGo: true, Dial: func(ctx context.Context, network, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, network, server)
	}}
}

// unlessAbsent tells a name that has no such records, which is an answer, from a server that gives none.
func unlessAbsent(err error) error {
	lookup, isLookup := errors.AsType[*net.DNSError](err)
	if _, otherFamily := errors.AsType[*net.AddrError](err); otherFamily || isLookup && lookup.IsNotFound {
		return nil
	}
	return err
}

func (f Server) addresses(ctx context.Context, family, name string) (*value.List, error) {
	found, err := f.resolver().LookupNetIP(ctx, family, name)
	list := value.NewList()
	for _, address := range found {
		list.Append(address.Unmap().String())
	}
	return list, unlessAbsent(err)
}

// shown gives a server's name, or else its first IPv4 address if it has one.
func (f Server) shown(ctx context.Context, name string, resolve bool) (value.Value, error) {
	if !resolve {
		return name, nil
	}
	found, err := f.addresses(ctx, "ip4", name)
	if found.Len() == 0 {
		return name, err
	}
	return found.Items[0], nil
}

// A returns a name's IPv4 addresses. It fails if DNS does not answer.
type A struct {
	Host string `arg:"host,required"` // The name.
	Server
}

func (f A) Call(ctx context.Context, _ *call.Scope) (value.Value, error) {
	return f.addresses(ctx, "ip4", f.Host)
}

// AAAA returns a name's IPv6 addresses. It fails if DNS does not answer.
type AAAA struct{ A }

func (f AAAA) Call(ctx context.Context, _ *call.Scope) (value.Value, error) {
	return f.addresses(ctx, "ip6", f.Host)
}

// NS returns a domain's name servers.
type NS struct {
	Domain  string `arg:"domain,required"`        // The domain.
	Resolve bool   `arg:"resolve" default:"true"` // Give addresses, not names.
	Server
}

func (f NS) Call(ctx context.Context, _ *call.Scope) (value.Value, error) {
	records, err := f.resolver().LookupNS(ctx, f.Domain)
	list := value.NewList()
	for _, record := range records {
		server, err := f.shown(ctx, record.Host, f.Resolve)
		if err != nil {
			return nil, err
		}
		list.Append(server)
	}
	return list, unlessAbsent(err)
}

// MX returns a domain's mail servers, as pairs of a preference and a name.
type MX struct {
	Domain  string `arg:"domain,required"` // The domain.
	Resolve bool   `arg:"resolve"`         // Give addresses, not names.
	Server
}

func (f MX) Call(ctx context.Context, _ *call.Scope) (value.Value, error) {
	records, err := f.resolver().LookupMX(ctx, f.Domain)
	list := value.NewList()
	for _, record := range records {
		server, err := f.shown(ctx, record.Host, f.Resolve)
		if err != nil {
			return nil, err
		}
		list.Append(value.NewList(strconv.Itoa(int(record.Pref)), server))
	}
	return list, unlessAbsent(err)
}

// Serial returns a zone's serial number, such as 2026013101, which is kept in a grain.
type Serial struct {
	Zone   string `arg:"zone"`   // The zone, if the host has several.
	Update bool   `arg:"update"` // Store and return the next number.
}

func (f Serial) Run(ctx context.Context, s *call.Scope, _ host.Writer) (value.Value, error) {
	grain, next := strings.TrimSuffix("dnsserial_"+f.Zone, "_"), time.Now().Format("20060102")+"01"
	if stored := s.Grains.At(grain); value.Truthy(stored) {
		if !f.Update {
			return stored, nil
		}
		number, err := strconv.Atoi(value.Str(stored))
		if err != nil {
			return nil, fmt.Errorf("grain %s is not a number", grain)
		}
		next = max(next, fmt.Sprintf("%010d", number+1))
	}
	if !f.Update {
		return next, nil
	}
	_, err := s.Invoke(ctx, call.Request{Function: "grains.setval", Args: []value.Value{grain, next}})
	return next, err
}
