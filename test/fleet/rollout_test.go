//go:build unix

package fleet

import (
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/natron-cm/natron/internal/client"
	"github.com/natron-cm/natron/transport/wire"
)

func numbered(count int) (ids []string) {
	for i := range count {
		ids = append(ids, fmt.Sprintf("h%03d", i))
	}
	return ids
}

func rolled(job client.Job, rollout wire.Rollout) client.Job {
	job.Rollout = rollout
	return job
}

func TestABadCanaryTouchesNoOtherOfFiftyHosts(t *testing.T) {
	t.Parallel()
	ids := numbered(50)
	f := startFleet(t, "", ids...)
	rollout := wire.Rollout{Canaries: wire.Share{Amount: 1}, Window: wire.Share{Amount: 20, Percent: true}}
	got := f.finish(f.start(rolled(marking("*", "bad", "false"), rollout), nil))
	want := []string{ids[0], "failed: "}
	for _, id := range ids[1:] {
		want = append(want, id, "skipped")
		f.wantMarks(id, "")
	}
	got.want(t, want...)

	subset := marking("*", "some", "true")
	subset.Subset = 3
	if got := f.finish(f.start(subset, nil)); len(got) != 3 {
		t.Errorf("a subset of 3: %v", got)
	}
}

func TestARolloutSlidesAndOutlivesTheMaster(t *testing.T) {
	t.Parallel()
	f := startFleet(t, "", "a", "b", "c", "d")
	for _, id := range []string{"a", "c"} {
		f.write("hosts/"+id+"/hold", "")
	}
	id := f.submit(rolled(marking("*", "x", "while test -e hold; do sleep 0.02; done"), wire.Rollout{Window: wire.Share{Amount: 2}}))
	const stuck = "{'a': 'running', 'b': 'returned', 'c': 'running', 'd': 'queued'}"
	f.awaitStatus(id, stuck)
	f.restartMaster()
	f.awaitUp("a", "b", "c", "d")
	f.awaitStatus(id, stuck)
	f.wantMarks("d", "")
	must(t, os.Remove(f.path("hosts", "c", "hold")))
	f.awaitStatus(id, "{'a': 'running', 'b': 'returned', 'c': 'returned', 'd': 'returned'}")
	f.run("jobs.cancel", id)
	f.watch(id).want(t, "a", "killed", "b", "", "c", "", "d", "")
	for host := range f.minions {
		f.wantMarks(host, "x")
	}
}

func TestARolloutWaitsBetweenHostsAndStopsAfterItsFailures(t *testing.T) {
	t.Parallel()
	f := startFleet(t, "", "a", "b", "c", "d")
	f.minions["a"].Stop()
	f.awaitUp("b", "c", "d")
	const wait = 300 * time.Millisecond
	rollout, started := wire.Rollout{Window: wire.Share{Amount: 1}, Wait: wait, Failures: wire.Share{Amount: 50, Percent: true}}, time.Now()
	f.finish(f.start(rolled(compound("*", "cmd.run", "false"), rollout), nil)).want(t, "a", "skipped", "b", "failed: ", "c", "failed: ", "d", "skipped")
	if took := time.Since(started); took < wait {
		t.Errorf("it took only %s", took)
	}
	f.finish(f.start(rolled(compound("*", "test.ping"), wire.Rollout{Canaries: wire.Share{Amount: 1}}), nil)).
		want(t, "a", "offline", "b", "True", "c", "True", "d", "True")
}
