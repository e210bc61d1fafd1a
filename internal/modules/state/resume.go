package state

import (
	"context"
	"fmt"

	"github.com/natron-cm/natron/internal/daemon/restart"
	"github.com/natron-cm/natron/states/engine"
)

// spanReboot lets a run take over from before a reboot, and end early for one. The function
// that it returns stores the run if a state has ordered one.
func spanReboot(ctx context.Context, options *engine.Options) func([]*engine.Result) {
	run := restart.From(ctx)
	if run == nil {
		return func([]*engine.Result) {}
	}
	options.Paused = func() bool { return run.OrderedBy() != "" }
	if len(run.Earlier) > 0 {
		options.Earlier = func(key string) *engine.Outcome {
			if earlier, ok := run.Earlier[key]; ok {
				return engine.Recalled(earlier.Failed, earlier.Changed, "before the reboot")
			}
			return nil
		}
	}
	return func(results []*engine.Result) {
		orderer := run.OrderedBy()
		if orderer == "" || len(results) == 0 {
			return
		}
		last, finished := results[len(results)-1], map[string]restart.Finished{}
		for _, result := range results {
			finished[result.Key()] = restart.Finished{Failed: result.Status == engine.Failed, Changed: result.SetsOffWatchers()}
		}
		if _, own := finished[orderer]; !own {
			delete(finished, last.Key()) // It started the run that gave the order, which has states left.
		}
		err := context.Cause(ctx)
		if err == nil {
			err = run.Suspend(finished)
		}
		if err != nil {
			last.Status, last.Comment = engine.Failed, fmt.Sprint("The host does not go down: ", err)
		}
	}
}
