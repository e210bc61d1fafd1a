//go:build hosts && linux

package cluster

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// lines waits until a file has at least so many, and returns them.
func (s *site) lines(name string, count int) (lines []string) {
	s.t.Helper()
	s.until(func() string {
		if lines = strings.Fields(s.read(name)); len(lines) < count {
			return fmt.Sprintf("%s has %q, and not %d lines", name, lines, count)
		}
		return ""
	})
	return lines
}

func (s *site) wantOnce(name string, want ...string) {
	s.t.Helper()
	if got := slices.Sorted(slices.Values(s.lines(name, len(want)))); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		s.t.Errorf("%s has %q, want each of %q once", name, got, want)
	}
}

func TestSchedulesReactionsAndRolloutsRunOnceAcrossALeadersDeath(t *testing.T) {
	s := newSite(t)
	const period = 3
	s.addMasters(3, fmt.Sprintf(`auto_accept: true
reactor: [{'test/*': [salt://react.sls]}]
schedule:
  tick: {function: state.orchestrate, args: [tick], seconds: %d}
  first: {function: state.orchestrate, args: [first], days: 1, run_on_start: true}`, period))
	note := func(text, file string) string { return fmt.Sprintf("echo %s >> %s", text, s.path(file)) }
	s.everywhere("srv/tick.sls", "tick: {cmd.run: [name: '"+note("$(date +%s)", "ticks")+"']}")
	s.everywhere("srv/first.sls", "first: {cmd.run: [name: '"+note("first", "started")+"']}")
	// The render is slow, so that events are waiting when the leader dies.
	s.everywhere("srv/react.sls", "{% do salt['test.sleep'](0.3) %}\njob: {local.cmd.run: [tgt: web1, arg: ['"+note("{{ data.data.n }}", "reactions")+"']]}")
	s.everywhere("srv/late.txt", "")
	s.everywhere("srv/big/late.bin", strings.Repeat("late", 100_000))
	s.everywhere("srv/slow.sls", fmt.Sprintf("wait: {cmd.run: [name: '%s; until test -e %s; do sleep 0.1; done']}\n%s: {file.managed: [source: salt://big/late.bin]}",
		note("in", "entered"), s.path("go"), s.path("fetched")))
	targets := []string{"web1", "web2", "web3", "web4"}
	for _, id := range append(targets, "away") {
		s.addMinion(id, "")
	}
	s.found()
	leader := s.awaitWhole()
	other := leader.besides()

	s.minions["away"].Stop()
	other.run("exec", "--async", "--queue=1h", "away", "cmd.run", note("queued", "queued"))
	other.run("exec", "--async", "-b", "1", "web*", "cmd.run", note("{{ grains.id }}", "rollout")+"; until test -e "+s.path("go")+"; do sleep 0.1; done", "template=jinja")
	var background sync.WaitGroup
	defer background.Wait()
	background.Go(func() { // Its operator's master lives on, so the command sees the run to its end.
		if said, err := other.try("exec", "web2", "state.apply", "slow"); err != nil {
			t.Errorf("the state run failed: %v\n%s", err, said)
		}
	})
	s.lines("rollout", 1)
	s.lines("entered", 1)
	s.lines("ticks", 2)
	var sent []string
	send := func(count int) {
		for range count {
			sent = append(sent, fmt.Sprint("e", len(sent)))
			s.minions["web3"].run("call", "event.send", "test/go", "n="+sent[len(sent)-1])
		}
	}
	send(12)
	s.lines("reactions", 1)
	leader.Kill()
	if before := len(s.lines("reactions", 1)); before == len(sent) {
		t.Log("every reaction had run before the leader died")
	}
	s.awaitWhole()
	send(2)
	s.wantOnce("rollout", "web1")
	s.write("go", "")
	s.minions["away"].start()

	background.Wait()
	if info, err := os.Stat(s.path("fetched")); err != nil || info.Size() != 400_000 {
		t.Errorf("the run did not get its file from the new leader: %v", err)
	}
	s.lines("reactions", len(sent))
	ticks := s.lines("ticks", len(s.lines("ticks", 0))+2) // Which leaves time for any repeat.
	s.wantOnce("entered", "in")
	s.wantOnce("rollout", targets...)
	s.wantOnce("queued", "queued")
	s.wantOnce("reactions", sent...)
	s.wantOnce("started", "first")
	var first int64
	_, err := fmt.Sscan(ticks[0], &first)
	check(t, err)
	if due := (time.Now().Unix()-first)/period + 2; int64(len(ticks)) > due {
		t.Errorf("the schedule ran %d times, and was due %d times at most: %q", len(ticks), due, ticks)
	}
}

func TestTheNextLeaderReactsOnceToResultsAndToAKeyThatWasBeingDeleted(t *testing.T) {
	s := newSite(t)
	s.addMasters(3, "auto_accept: true\nreactor: [{salt/key: [salt://key.sls]}, {'salt/job/*/ret/web1': [salt://result.sls]}]")
	const reaction = "{%% if %s %%}\njob: {local.cmd.run: [tgt: web1, arg: ['echo %s >> %s']]}\n{%% endif %%}"
	s.everywhere("srv/key.sls", fmt.Sprintf(reaction, "data.act == 'delete'", "{{ data.id }}", s.path("deleted")))
	s.everywhere("srv/result.sls", fmt.Sprintf(reaction, "data.fun == 'test.echo'", "{{ data.return }}", s.path("results")))
	s.addMinion("gone", "")
	s.found()
	leader := s.awaitWhole()
	frozen := leader.besides()
	s.addMinion("web1", "", 1+2+3-leader.number-frozen.number)
	s.awaitMinions(leader)
	leader.run("exec", "web1", "test.sleep", "4") // The leader takes the streams over, so that a write needs no election.
	s.minions["gone"].Stop()
	for _, word := range []string{"one", "two", "three"} {
		leader.run("exec", "web1", "test.echo", word)
	}
	// The leader stores the deletion, and then waits for the frozen master before it sends the event.
	frozen.Signal(syscall.SIGSTOP)
	var deleting sync.WaitGroup
	deleting.Go(func() { _, _ = leader.try("key", "delete", "--yes", "gone") }) // Its master dies.
	s.until(func() string {
		if said, err := leader.try("key", "list"); err != nil || strings.Contains(said, "gone") {
			return "the keys are " + said
		}
		return ""
	})
	if leader.Kill(); s.read("deleted") != "" {
		t.Log("the reaction had run before the leader died")
	}
	frozen.Signal(syscall.SIGCONT)
	deleting.Wait()
	s.awaitWhole().run("exec", "web1", "test.echo", "four")
	s.wantOnce("deleted", "gone")
	s.wantOnce("results", "one", "two", "three", "four")
}
