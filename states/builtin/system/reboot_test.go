package system

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/natron-cm/natron/internal/daemon/restart"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/power"
	"github.com/natron-cm/natron/states/engine"
	"github.com/natron-cm/natron/states/statetest"
)

// job is a test whose runs have a restart.Run, and a machine that needs a reboot until one is ordered.
type job struct {
	*testing.T
	run *restart.Run
}

func newJob(t *testing.T) job {
	return job{t, &restart.Run{Store: restart.Store(t.TempDir()), Origin: func() (restart.Origin, error) { return restart.Origin{Job: "1"}, nil }}}
}

func (j job) Context() context.Context { return restart.With(power.With(j.T.Context(), j), j.run) }
func (job) BootID() (string, error)    { return "first", nil }

func (j job) Pending(context.Context, host.Reader) (reasons []string, _ error) {
	if j.run.OrderedBy() == "" {
		reasons = []string{"an update"}
	}
	return reasons, nil
}

func (j job) Shutdown(context.Context, power.Order) error {
	j.Error("a state shut the host down by itself")
	return nil
}

func TestAStateOnlyGivesTheOrder(t *testing.T) {
	for sls, want := range map[string]power.Order{
		"a: system.reboot": {Reboot: true, Delay: 5 * time.Minute, Force: true},
		"a: {system.shutdown: [only_on_pending_reboot: True, timeout: 9, in_seconds: True, message: bye, force_close: False]}": {Delay: 9 * time.Second, Message: "bye"},
	} {
		j := newJob(t)
		statetest.New(j, nil, Types()).Conform(sls)
		if err := j.run.Suspend(nil); err != nil {
			t.Fatal(err)
		}
		if got, err := j.run.Store.Owed(j, "1"); got == nil || *got != want {
			t.Errorf("%s: the order is %+v, %v", sls, got, err)
		}
	}
}

func TestABadOrderFails(t *testing.T) {
	for want, results := range map[string][]*engine.Result{
		"from 0 to a week":    statetest.New(newJob(t), nil, Types()).Apply("a: {system.reboot: [timeout: -1]}"),
		"only a minion's own": statetest.New(t, nil, Types()).Apply("a: system.shutdown"),
	} {
		if results[0].Status != engine.Failed || !strings.Contains(results[0].Comment, want) {
			t.Error(statetest.Describe(results[0]))
		}
	}
}
