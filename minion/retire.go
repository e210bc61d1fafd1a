package minion

import (
	"context"
	"log/slog"
	"os"
	"os/signal"
	"time"
)

// awaitRetirement returns when ctx ends, or at the first moment with no job running after the daemon has been
// asked to retire. An upgrade asks so: unlike SIGTERM, that sets no deadline for the job that is upgrading.
func awaitRetirement(ctx context.Context, jobs *ledger, log *slog.Logger) {
	asked := make(chan os.Signal, 1)
	notifyOfRetirement(asked)
	defer signal.Stop(asked)
	select {
	case <-asked:
		log.Warn("stopping as soon as no job is running")
	case <-ctx.Done():
	}
	for ctx.Err() == nil && len(jobs.Running()) > 0 {
		time.Sleep(100 * time.Millisecond)
	}
}
