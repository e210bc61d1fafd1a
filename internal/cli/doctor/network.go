package doctor

import (
	"context"
	"net"
	"strings"
	"time"
)

// Patience is how long each step over the network may take.
const Patience = 5 * time.Second

// Resolve gives a host's addresses, in one line.
func Resolve(ctx context.Context, host string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, Patience)
	defer cancel()
	addresses, err := net.DefaultResolver.LookupHost(ctx, host)
	return strings.Join(addresses, ", "), err
}

// Knock finds out whether anything takes connections at a host and port.
func Knock(ctx context.Context, address string) error {
	conn, err := (&net.Dialer{Timeout: Patience}).DialContext(ctx, "tcp", address)
	if err != nil {
		return err
	}
	return conn.Close()
}
