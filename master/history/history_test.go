package history

import (
	"errors"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/call/cliarg"
	"github.com/natron-cm/natron/internal/catalog"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/master/records"
	"github.com/natron-cm/natron/transport/broker/brokertest"
	"github.com/natron-cm/natron/transport/journal"
	"github.com/natron-cm/natron/transport/wire"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t testing.TB) (*Store, journal.Backend) {
	backend := brokertest.Storage(t)
	s, err := Open(backend, journal.Limits{}, records.Folders{PKIDir: t.TempDir()})
	must(t, err)
	t.Cleanup(s.Close)
	return s, backend
}

func add(t testing.TB, s *Store, entries ...Entry) {
	var stored sync.WaitGroup
	for _, entry := range entries {
		stored.Add(1)
		must(t, s.Add(entry, func(err error) {
			if err != nil {
				t.Error(err)
			}
			stored.Done()
		}))
	}
	stored.Wait()
}

func started(at time.Time, minions ...string) Entry {
	return Entry{ID: IDAt(at), Start: &Job{ID: IDAt(at), Minions: minions}}
}

func answered(id, text string) Entry {
	return Entry{ID: id, Event: wire.Event{Kind: wire.Returned, Minion: "a", Answer: wire.PackAnswer(call.Result{Value: text})}}
}

func TestAFinalEventStandsAndTheStoreSurvivesARepair(t *testing.T) {
	s, backend := open(t)
	now, large := time.Now(), strings.Repeat("x", 6<<20)
	job, other := started(now, "a", "b"), started(now.Add(time.Microsecond), "a")
	lost := Entry{ID: job.ID, Event: wire.Event{Kind: wire.Lost, Minion: "a"}}
	add(t, s, job, other)
	add(t, s, lost, answered(other.ID, "other"), answered(job.ID, large))
	must(t, backend.Repair())
	add(t, s, lost, answered(job.ID, "again"))

	found, err := s.Find(t.Context(), job.ID)
	must(t, err)
	events, err := s.Events(t.Context(), found)
	must(t, err)
	if result, _ := events["a"].Answer.Result(); len(events) != 1 || result.Value != large {
		t.Errorf("got %d events, and %.20v", len(events), result.Value)
	}
	state, err := s.Recover(t.Context())
	must(t, err)
	if p := state.Open[job.ID]; len(state.Open) != 1 || p.Ended != 1 || state.LastID != other.ID {
		t.Errorf("got %+v", state)
	}
	for _, id := range []string{"", ">", "2027010210520456018*", IDAt(now.Add(time.Millisecond))} {
		if _, err := s.Find(t.Context(), id); err == nil || !strings.Contains(err.Error(), "unknown") {
			t.Errorf("%q: %v", id, err)
		}
	}
}

func TestJobsAreListedNewestFirstWithinTheirTimes(t *testing.T) {
	s, _ := open(t)
	epoch := time.Unix(1_800_000_000, 0)
	at := func(n int) time.Time { return epoch.Add(time.Duration(n) * 3 * time.Second) }
	for _, n := range rand.New(rand.NewPCG(1, 1)).Perm(20) {
		add(t, s, started(at(n), "a"))
	}
	for _, c := range []struct {
		from, until    time.Time
		newest, oldest int
	}{{newest: 19}, {from: at(5), newest: 19, oldest: 5}, {until: at(7), newest: 7}, {at(4).Add(time.Microsecond), at(9).Add(-time.Microsecond), 8, 5}} {
		next := c.newest
		for job, err := range s.Newest(t.Context(), c.from, c.until) {
			if must(t, err); job.ID != IDAt(at(next)) {
				t.Fatalf("%+v: got %s in place of job %d", c, job.ID, next)
			}
			next--
		}
		if next != c.oldest-1 {
			t.Errorf("%+v: it stopped before job %d", c, next)
		}
	}
}

func TestCrowdedResultsShareASyncAndAreAllStored(t *testing.T) {
	s, _ := open(t)
	job := started(time.Now(), "a")
	result := answered(job.ID, "True")
	result.Crowded = true
	add(t, s, job, result) // Nothing follows this one.
	stored, before := 0, s.Position()
	for range 100 {
		must(t, s.Add(result, func(err error) {
			if err == nil {
				stored++
			}
		}))
		time.Sleep(200 * time.Microsecond)
	}
	if s.Close(); stored != 100 || s.Position()-before > 50 {
		t.Errorf("%d results were stored, with %d syncs", stored, s.Position()-before)
	}
}

func TestSecretArgumentsAreMaskedAndComeBack(t *testing.T) {
	s, functions := &Store{sealer: sealer{store: records.Folders{PKIDir: t.TempDir()}}}, catalog.Functions()
	for line, want := range map[string]string{
		"test.echo plain": "['plain'] {}",
		"state.apply web pillar={\"k\":\"hunter2\"}":   "['web'] {'pillar': '********'}",
		"shadow.set_password root hunter2":             "['root', '********'] {}",
		"cmd.run cat /tmp hunter2":                     "['cat', '/tmp', '********'] {}",
		"state.single user.present u password=hunter2": "['user.present', 'u'] {'password': '********'}",
		"newer.function pillar=hunter2 n=1":            "[] {'pillar': '********', 'n': 1}",
	} {
		words := strings.Split(line, " ")
		positional, named := cliarg.Parse(words[1:])
		plain, err := wire.PackCall(call.Request{Function: words[0], Args: positional, Kwargs: named})
		must(t, err)
		job := &Job{ID: IDAt(time.Now()), Asked: wire.Submission{Call: plain}}
		must(t, s.Seal(job, functions[words[0]]))
		shown, err := job.Asked.Call.Request()
		must(t, err)
		stored, err := wire.Marshal(job)
		must(t, err)
		if got := value.Repr(value.NewList(shown.Args...)) + " " + value.Repr(shown.Kwargs); got != want || strings.Contains(string(stored), "hunter2") {
			t.Errorf("%s: shown as %s, stored as %q", line, got, stored)
		}
		if back, err := s.Unseal(job); err != nil || string(back.Args) != string(plain.Args) || string(back.Kwargs) != string(plain.Kwargs) {
			t.Errorf("%s: came back as %+v, %v", line, back, err)
		}
	}
}

func BenchmarkAHistoryOf100000Jobs(b *testing.B) {
	s, _ := open(b)
	var starts, results []Entry
	for i := range 100_000 {
		job := started(time.Unix(1_800_000_000, 0).Add(time.Duration(i)*50*time.Millisecond), "a")
		starts, results = append(starts, job), append(results, answered(job.ID, "True"))
	}
	add(b, s, append(starts, results...)...)
	b.Run("lookup", func(b *testing.B) {
		for b.Loop() {
			job, err := s.Find(b.Context(), starts[50_150].ID)
			must(b, err)
			_, err = s.Events(b.Context(), job)
			must(b, err)
		}
	})
	b.Run("list", func(b *testing.B) {
		for b.Loop() {
			for _, err := range s.Newest(b.Context(), time.Time{}, time.Time{}) {
				must(b, err)
			}
		}
	})
}

func TestANewerEntryOrCheckpointIsRefused(t *testing.T) {
	newer := []byte{0xa2, 1, formatVersion + 1, 2, 0x80} // {1: 2, 2: []}
	for _, store := range []func(*Store) error{
		func(s *Store) error { return s.Checkpoint(newer) },
		func(s *Store) error { return s.entries.Replace("start", newer) },
	} {
		s, _ := open(t)
		must(t, store(s))
		if _, err := s.Recover(t.Context()); !errors.Is(err, records.ErrNewer) {
			t.Errorf("got %v", err)
		}
	}
}

func TestSinceGivesLaterStartsAndResultsWithTheirJobs(t *testing.T) {
	s, backend := open(t)
	now := time.Now()
	ended, late := started(now, "a"), started(now.Add(time.Second), "a")
	add(t, s, ended)
	s.Close()
	s, err := Open(backend, journal.Limits{}, nil)
	must(t, err)
	defer s.Close()
	position := s.Position()
	add(t, s, answered(ended.ID, "x"), answered(IDAt(now.Add(-time.Hour)), "its job has left the history"))
	add(t, s, late)
	add(t, s, Entry{ID: late.ID, Event: wire.Event{Kind: wire.Lost, Minion: "a"}})
	var got []string
	must(t, s.Since(t.Context(), position, func(job *Job, entry Entry) { got = append(got, job.ID+entry.Event.Minion) }))
	if want := ended.ID + "a " + late.ID; strings.Join(got, " ") != want {
		t.Errorf("got %q, want %s", got, want)
	}
}
