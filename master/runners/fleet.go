package runners

import (
	"context"
	"slices"
	"time"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/master/access"
	"github.com/natron-cm/natron/master/history"
	"github.com/natron-cm/natron/transport/wire"
)

// Fleet says of each minion whether it is up, and how its last state run went: ok, changed, drifted (a dry
// run found something to change), failed, interrupted or killed. It is what `natron status` shows.
type Fleet struct{ Targeted }

func (f Fleet) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	up, down, err := f.split(ctx, s)
	fleet := value.NewMap(len(up) + len(down))
	for _, id := range slices.Sorted(slices.Values(slices.Concat(up, down))) {
		_, isUp := slices.BinarySearch(up, id)
		row := value.MapOf("up", isUp, "last_run", nil)
		if run, ok := masterOf(s).Jobs.LastRun(id); ok && access.Of(ctx).MayRead(id, run.Function) {
			row.Update(value.MapOf(
				"last_run", verdict(run), "time", time.UnixMilli(run.At).UTC().Format(time.RFC3339), "jid", run.Job,
				"states", run.States.Total, "failed", run.States.Failed, "changed", run.States.Changed, "pending", run.States.Pending,
			))
		}
		fleet.Set(id, row)
	}
	return fleet, err
}

func verdict(run history.Run) string {
	switch {
	case run.Kind != wire.Returned:
		return run.Kind.String()
	case !run.Succeeded:
		return "failed"
	case run.States.Pending > 0:
		return "drifted"
	case run.States.Changed > 0:
		return "changed"
	}
	return "ok"
}
