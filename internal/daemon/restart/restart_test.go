package restart

import (
	"strings"
	"testing"
	"time"

	"github.com/natron-cm/natron/internal/host/power"
)

// boot is a machine that can only say which boot it is in.
type boot struct {
	power.Machine
	id string
}

func (b boot) BootID() (string, error) { return b.id, nil }

func anyOrigin(Origin) bool { return true }

func order(t *testing.T, store Store, in string, age time.Duration) {
	t.Helper()
	run := &Run{Store: store, Origin: func() (Origin, error) { return Origin{Job: "1"}, nil }, Earlier: map[string]Finished{"old": {Changed: true}}}
	err := run.Order(boot{id: in}, "state", power.Order{Reboot: true}, true)
	if err == nil {
		run.ordered.At = run.ordered.At.Add(-age)
		err = run.Suspend(map[string]Finished{"new": {Failed: true}})
	}
	if err != nil {
		t.Fatal(err)
	}
}

func TestARunIsResumedOnceAndOnlyAfterABoot(t *testing.T) {
	store := Store(t.TempDir())
	order(t, store, "a", 0)
	if owed, _ := store.Owed(boot{id: "b"}, "1"); owed != nil {
		t.Error("a result that came back to life would reboot the host again")
	}
	for i, c := range []struct {
		boot string
		want bool
	}{{"a", false}, {"b", true}, {"b", false}} {
		run, err := store.Take(boot{id: c.boot}, anyOrigin)
		if err != nil || (run != nil) != c.want || c.want && (!run.Finished["old"].Changed || !run.Finished["new"].Failed) {
			t.Errorf("%d: got %+v, %v", i, run, err)
		}
	}
	order(t, store, "b", window+time.Hour)
	if run, err := store.Take(boot{id: "c"}, anyOrigin); run != nil || err == nil || !strings.Contains(err.Error(), "over a day ago") {
		t.Errorf("a stale run: got %+v, %v", run, err)
	}
}

func TestOnlyTheLastDaysRebootsCountAndEachBootOnce(t *testing.T) {
	store := Store(t.TempDir())
	order(t, store, "a", window+time.Hour)
	order(t, store, "b", -window)
	order(t, store, "c", 0)
	order(t, store, "c", 0)
	run := &Run{Store: store}
	for _, c := range []struct {
		boot, state string
		limit       int
		allowed     bool
	}{{"c", "state", 2, true}, {"d", "state", 2, false}, {"d", "state", 3, true}, {"d", "other", 1, true}} {
		if err := run.Allow(boot{id: c.boot}, c.state, c.limit); (err == nil) != c.allowed {
			t.Errorf("%+v: %v", c, err)
		}
	}
}
