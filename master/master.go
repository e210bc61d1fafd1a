// Package master is the master daemon.
package master

import (
	"context"
	"errors"
	"log/slog"

	"github.com/natron-cm/natron/internal/config"
)

// Run serves the fleet until ctx ends.
func Run(ctx context.Context, cfg *config.Master, log *slog.Logger) error {
	return errors.ErrUnsupported
}
