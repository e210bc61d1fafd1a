package network

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/host/argv"
	"github.com/natron-cm/natron/internal/host/command"
	"github.com/natron-cm/natron/internal/value"
)

var errNotOnWindows = errors.New("this is not available on Windows")

// Remote is the argument that names another host.
type Remote struct {
	Host string `arg:"host,required"` // A name or address.
}

// probe runs a program on the host's name, and gives all that it printed and whether it succeeded.
func (f Remote) probe(ctx context.Context, s *call.Scope, program argv.List) (string, bool, error) {
	if f.Host == "" || strings.ContainsAny(f.Host[:1], "-+@") { // To dig, the last two start an option too.
		return "", false, fmt.Errorf("%q cannot be the name of a host", f.Host)
	}
	result, err := s.Host.Query(ctx, program.Add(f.Host).Tool())
	return strings.TrimSpace(result.Stdout + result.Stderr), result.Code == 0, err
}

// Ping sends four echo requests, and returns what ping printed.
type Ping struct {
	Remote
	Timeout int  `arg:"timeout"`        // Seconds to wait for an answer.
	Boolean bool `arg:"return_boolean"` // Return only whether one came.
}

func (f Ping) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	count, wait, limit := "-c", "-W", f.Timeout
	switch s.Host.Platform.Kernel { // These two wait for milliseconds.
	case "Windows":
		count, wait, limit = "-n", "-w", limit*1000
	case "FreeBSD":
		limit *= 1000
	}
	out, answered, err := f.probe(ctx, s, argv.Of("ping", count, "4").If(limit > 0, wait, strconv.Itoa(limit)))
	if f.Boolean {
		return answered, err
	}
	return out, err
}

// Dig returns what dig prints about a name.
type Dig struct{ Remote }

func (f Dig) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	out, _, err := f.probe(ctx, s, argv.Of("dig"))
	return out, err
}

// ARP maps the hardware address of each neighbour to its IPv4 address.
type ARP struct{}

func (ARP) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	if runtime.GOOS == "linux" {
		table, err := os.ReadFile("/proc/net/arp")
		return neighbours(string(table), 0), err
	}
	if runtime.GOOS == "windows" {
		return nil, errNotOnWindows
	}
	table, err := s.Host.Output(ctx, command.Tool("arp", "-an"))
	return neighbours(table, 1), err
}

// neighbours reads a table whose fourth column is the hardware address, as both Linux's and arp's is.
func neighbours(table string, addressColumn int) *value.Map {
	all := value.NewMap(0)
	for line := range strings.Lines(table) {
		if fields := strings.Fields(line); len(fields) > 3 && strings.Contains(fields[3], ":") && fields[3] != "00:00:00:00:00:00" {
			all.Set(fields[3], strings.Trim(fields[addressColumn], "()"))
		}
	}
	return all
}

// GetRoute returns the gateway, interface and source address by which the host would reach an address.
type GetRoute struct {
	IP string `arg:"ip,required"` // The address.
}

func (f GetRoute) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	if _, err := netip.ParseAddr(f.IP); err != nil {
		return nil, fmt.Errorf("%q is not an IP address", f.IP)
	} else if runtime.GOOS == "windows" {
		return nil, errNotOnWindows
	}
	program, labels := argv.Of("ip", "route", "get"), []string{"via", "dev", "src"}
	if s.Host.Platform.Kernel == "FreeBSD" {
		program, labels = argv.Of("route", "-n", "get").If(strings.Contains(f.IP, ":"), "-inet6"), []string{"gateway:", "interface:", "address:"}
	}
	out, err := s.Host.Output(ctx, program.Add(f.IP).Tool())
	route, words := value.MapOf("destination", f.IP), strings.Fields(out)
	for i, key := range []string{"gateway", "interface", "source"} {
		route.Set(key, nil)
		if at := slices.Index(words, labels[i]); at >= 0 && at+1 < len(words) {
			route.Set(key, words[at+1])
		}
	}
	return route, err
}
