package network

import (
	"errors"
	"fmt"
)

// Routes lists the main routing table, on Linux and Windows only.
func Routes() ([]Route, error) {
	return nil, fmt.Errorf("reading routes on freebsd: %w", errors.ErrUnsupported)
}
