// Package minion is the minion daemon.
package minion

import (
	"context"
	"errors"
	"log/slog"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/config"
	"github.com/natron-cm/natron/internal/value"
)

// Run takes jobs from the master until ctx ends.
func Run(ctx context.Context, cfg *config.Minion, log *slog.Logger) error {
	return errors.ErrUnsupported
}

// Call runs one function on this host.
func Call(ctx context.Context, cfg *config.Minion, log *slog.Logger, local bool, request call.Request, progress func(key string, result *value.Map)) (call.Result, error) {
	return call.Result{}, errors.ErrUnsupported
}
