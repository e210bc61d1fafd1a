//go:build hosts && linux

package cluster

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/client"
	"github.com/natron-cm/natron/internal/config"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/minion/enrol"
	"github.com/natron-cm/natron/transport"
)

// stream submits a job four times a second, to each master in turn. Every job leaves its number on each minion that runs it.
type stream struct {
	*site
	targets []string
	stop    func()

	mu       sync.Mutex
	accepted map[int]string                     // Each job's id, by its number.
	returned map[int]map[string]bool            // The minions whose results its operator saw.
	whole    []struct{ began, ended time.Time } // The jobs that every minion answered.
}

// dial connects from the tests' namespace, with the credentials that a master has for its own operator.
func (m *master) dial(ctx context.Context) (*client.Client, error) {
	cfg, err := config.LoadMaster(m.path(m.name))
	if err != nil {
		return nil, err
	}
	cfg.Interface = m.address(front, m.number)
	return client.Dial(ctx, cfg)
}

func (s *site) startStream(targets []string) *stream {
	st := &stream{site: s, targets: targets, accepted: map[int]string{}, returned: map[int]map[string]bool{}}
	ctx, cancel := context.WithCancel(s.t.Context())
	var jobs sync.WaitGroup
	jobs.Go(func() {
		for number := 0; ctx.Err() == nil; number++ {
			jobs.Go(func() { st.submit(ctx, number) })
			time.Sleep(250 * time.Millisecond)
		}
	})
	st.stop = func() { cancel(); jobs.Wait() }
	s.t.Cleanup(st.stop)
	return st
}

func (st *stream) submit(ctx context.Context, number int) {
	began := time.Now()
	dialing, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	operator, err := st.masters[number%len(st.masters)].dial(dialing)
	if err != nil {
		return
	}
	defer operator.Close()
	// It lasts long enough for every fault to catch some jobs in the middle.
	command := fmt.Sprintf("echo %d >> %s/{{ grains.id }}/ran; sleep 0.3; echo %[1]d", number, st.dir)
	job := client.Job{Target: strings.Join(st.targets, ","), Kind: "list",
		Request: call.Request{Function: "cmd.run", Args: []value.Value{command}, Kwargs: value.MapOf("template", "jinja")}}
	_ = operator.Exec(ctx, job, func(event client.Event) { // An operator whose master is gone cannot follow the job.
		st.mu.Lock()
		defer st.mu.Unlock()
		if event.Kind == client.Matched {
			st.accepted[number], st.returned[number] = event.Job, map[string]bool{}
		} else if event.Kind == client.Returned && event.Result.Value == fmt.Sprint(number) {
			if st.returned[number][event.Minion] = true; len(st.returned[number]) == len(st.targets) {
				st.whole = append(st.whole, struct{ began, ended time.Time }{began, time.Now()})
			}
		}
	})
}

// endure makes a change, and waits until eight jobs that were submitted after it have run on every minion.
// The gap is the longest time in which none did.
func (st *stream) endure(what string, change func()) {
	st.t.Helper()
	last := time.Now()
	change()
	changed, ends := time.Now(), []time.Time(nil)
	st.until(func() string {
		st.mu.Lock()
		defer st.mu.Unlock()
		ends = nil
		later := 0
		for _, job := range st.whole {
			if job.ended.After(last) {
				ends = append(ends, job.ended)
			}
			if job.began.After(changed) {
				later++
			}
		}
		if later < 8 {
			return "no jobs flow after " + what
		}
		return ""
	})
	var gap time.Duration
	for _, ended := range ends {
		gap, last = max(gap, ended.Sub(last)), ended
	}
	st.t.Logf("%s: a gap of %.1f s", what, gap.Seconds())
}

// audit holds the history against what the operators were told, and against what the minions did.
func (st *stream) audit(m *master) {
	operator, err := m.dial(st.t.Context())
	check(st.t, err)
	defer operator.Close()
	ends := map[int]map[string]client.Event{}
	for number, id := range st.accepted {
		ends[number] = map[string]client.Event{}
		st.until(func() string {
			check(st.t, operator.Attach(st.t.Context(), id, true, func(event client.Event) { ends[number][event.Minion] = event }))
			for _, minion := range st.targets {
				if ends[number][minion].Kind == client.Lost {
					return fmt.Sprintf("job %s is lost on %s", id, minion)
				}
			}
			return ""
		})
	}
	results, undelivered := 0, 0
	for _, minion := range st.targets {
		runs := map[string]int{}
		for number := range strings.FieldsSeq(st.read(minion + "/ran")) {
			if runs[number]++; runs[number] == 2 {
				st.t.Errorf("job number %s ran twice on %s", number, minion)
			}
		}
		for number, id := range st.accepted {
			switch end, ran := ends[number][minion], runs[fmt.Sprint(number)] > 0; {
			case end.Kind == client.Returned && end.Result.Value == fmt.Sprint(number) && ran:
				results++
			case end.Kind == client.Offline && !ran && !st.returned[number][minion]:
				undelivered++
			default:
				st.t.Errorf("job %s on %s: it ran: %t; its operator saw a result: %t; the history has %+v", id, minion, ran, st.returned[number][minion], end)
			}
		}
	}
	st.t.Logf("%d jobs were acknowledged: %d results, and %d rightly reported as undelivered", len(st.accepted), results, undelivered)
}

// knock connects to one master as a minion.
func (m *master) knock(identity *enrol.Identity, wait time.Duration) (*transport.Conn, error) {
	ctx, cancel := context.WithTimeout(m.t.Context(), wait)
	defer cancel()
	return transport.Dial(ctx, transport.Client{
		Master: m.address(front, m.number) + ":4506", TLS: identity.TLS(), Self: transport.NewAddress(transport.Minion("doomed")), Log: slog.New(slog.DiscardHandler),
	})
}

func TestJobsOutlastEachMastersDeathAndAPartition(t *testing.T) {
	s := newSite(t)
	s.addMasters(3, "autosign: ['web*']")
	targets := []string{"web1", "web2", "web3", "web4", "web5", "web6"}
	for i, id := range targets {
		s.addMinion(id, "", i%3+1, (i+1)%3+1, (i+2)%3+1)
	}
	s.found()
	doomed := s.addMinion("doomed", "")
	s.until(func() string {
		if said, _ := s.masters[1].try("key", "accept", "doomed", "-y"); doomed.read("doomed/etc/salt/pki/minion/minion.crt") == "" {
			return said
		}
		return ""
	})
	doomed.Stop()
	st := s.startStream(targets)

	// The first is a follower, and each later one the leader if it can be.
	for spared := slices.Clone(s.masters); len(spared) > 0; {
		victim, role := s.awaitWhole(), "the leader"
		if len(spared) == len(s.masters) {
			victim, role = victim.besides(), "a follower"
		} else if !slices.Contains(spared, victim) {
			victim, role = spared[0], "a follower"
		}
		spared = slices.DeleteFunc(spared, func(m *master) bool { return m == victim })
		st.endure("kill -9 of "+victim.name+", "+role, func() { victim.Kill() })
		st.endure("its return", func() { victim.start(); s.awaitWhole() })
	}

	leader := s.awaitWhole()
	st.endure("cutting off the leader from all", func() { s.unplug(leader.number, front, back) })
	st.endure("its return", func() { s.plug(leader.number, front, back); s.awaitWhole() })

	returned := leader

	cfg, err := config.LoadMinion(s.path("doomed"))
	check(t, err)
	identity, err := enrol.Obtain(t.Context(), cfg, slog.New(slog.DiscardHandler), enrol.Options{NoWait: true})
	check(t, err)
	leader = s.awaitWhole()
	conns := map[*master]*transport.Conn{}
	for _, m := range s.masters {
		conns[m], err = m.knock(identity, patience)
		check(t, err)
		defer conns[m].Close()
	}
	apart := leader.besides()
	if apart == returned { // Which has no minions yet.
		apart = s.masters[6-leader.number-apart.number-1]
	}
	st.endure("cutting off a follower from the other masters, and deleting a key", func() {
		s.unplug(apart.number, back)
		s.masters[6-leader.number-apart.number-1].run("key", "delete", "doomed", "-y")
		for m, conn := range conns {
			select {
			case <-conn.Done():
			case <-time.After(time.Second): // For the news to reach this end.
				t.Errorf("%s still has a connection with the deleted key", m.name)
			}
		}
	})
	wantRefused := func(m *master) {
		if _, err := m.knock(identity, patience); !errors.Is(err, transport.ErrRefused) {
			t.Errorf("%s answered the deleted key with %v", m.name, err)
		}
	}
	for _, m := range s.masters {
		if m != apart {
			wantRefused(m)
		} else if _, err := m.knock(identity, 3*time.Second); err == nil {
			t.Errorf("%s, which is cut off, took the deleted key", m.name)
		}
	}
	st.endure("its return", func() { s.plug(apart.number, back); s.awaitWhole() })
	wantRefused(apart)

	st.stop()
	st.audit(apart)
}

func TestAFrozenLeaderDoesNoHarmWhenItThaws(t *testing.T) {
	s := newSite(t)
	s.addMasters(3, "auto_accept: true")
	targets := []string{"web1", "web2", "web3"}
	for i, id := range targets {
		s.addMinion(id, "", i%3+1, (i+1)%3+1, (i+2)%3+1)
	}
	s.found()
	leader, st := s.awaitWhole(), s.startStream(targets)
	st.endure("nothing", func() {})
	st.endure("freezing the leader", func() { leader.Signal(syscall.SIGSTOP) })
	st.endure("thawing it", func() { leader.Signal(syscall.SIGCONT); s.awaitWhole() })
	leader = s.awaitWhole()
	st.endure("stopping the leader with SIGTERM", func() { leader.Stop() })
	st.stop()
	st.audit(leader.besides())
}

func TestFiveCopiesOutlastTwoDeathsAtOnce(t *testing.T) {
	s := newSite(t)
	s.addMasters(5, "auto_accept: true\ncluster_replicas: 5")
	s.addMinion("web1", "", 1, 2, 3, 4, 5)
	s.found()
	leader, st := s.awaitWhole(), s.startStream([]string{"web1"})
	st.endure("nothing", func() {})
	st.endure("killing the leader and a follower", func() { leader.besides().Kill(); leader.Kill() })
	st.stop()
	st.audit(s.awaitWhole())
}
