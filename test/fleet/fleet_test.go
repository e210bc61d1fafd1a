//go:build unix

package fleet

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/call/cliarg"
	"github.com/natron-cm/natron/internal/client"
	"github.com/natron-cm/natron/internal/config"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/minion"
	"github.com/natron-cm/natron/test/natstest"
	"github.com/natron-cm/natron/test/process"
)

// fleet is a master with its roots in srv/ and pillar/, and its minions.
type fleet struct {
	t        testing.TB
	dir      string
	port     int
	master   *daemon
	minions  map[string]*daemon
	operator *client.Client
	server   *natstest.Server // Nil if the broker is embedded.
}

func newFleet(t testing.TB) *fleet {
	f := &fleet{t: t, dir: t.TempDir(), port: process.FreePort(), minions: map[string]*daemon{}}
	if natstest.Wanted(t) {
		f.server = natstest.New(t)
		f.port, f.server.Dir = f.server.Port, f.path("nats") // Where tests look for secrets.
		must(t, os.Mkdir(f.server.Dir, 0o700))
	}
	return f
}

// broker gives the master's settings for it.
func (f *fleet) broker() string {
	if f.server != nil {
		return fmt.Sprintf("nats_servers: ['%s']\ncluster_replicas: 1\n", f.server.Address())
	}
	return fmt.Sprintf("interface: 127.0.0.1\nret_port: %d\n", f.port)
}

func startMaster(t testing.TB, settings string) *fleet {
	f := newFleet(t)
	f.master = newDaemon(t, "master", f.path("master"), fmt.Sprintf(
		"%sfile_roots: {base: [%s]}\npillar_roots: {base: [%s]}\n%s\n",
		f.broker(), f.path("srv"), f.path("pillar"), settings))
	f.resume()
	return f
}

// startFleet returns once the minions are up. Each has its id as the grain "role", less any digits.
func startFleet(t testing.TB, settings string, ids ...string) *fleet {
	f := startMaster(t, "auto_accept: true\n"+settings)
	for _, id := range ids {
		f.minion(id, id).start()
	}
	f.awaitUp(ids...)
	return f
}

// resume starts the master, and connects to it.
func (f *fleet) resume() {
	cfg, err := config.LoadMaster(f.master.dir)
	if must(f.t, err); f.server != nil && !exists(cfg.PKIDir) { // A new master gets a new server.
		f.server.Kill()
		must(f.t, os.RemoveAll(filepath.Join(f.server.Dir, "store")))
		f.server.Provide(cfg.PKIDir).Start()
	}
	f.master.start()
	f.connect(cfg)
}

func (f *fleet) connect(cfg *config.Master) {
	var err error
	process.Eventually(f.t, "the master answers", func() bool {
		f.operator, err = client.Dial(f.t.Context(), cfg)
		return err == nil
	})
	f.t.Cleanup(f.operator.Close)
}

// minion sets up a host in a folder of the given name.
func (f *fleet) minion(folder, id string) *daemon {
	f.minions[folder] = newDaemon(f.t, "minion", f.path("hosts", folder), fmt.Sprintf(
		"id: '%s'\nmaster: 127.0.0.1\nmaster_port: %d\nacceptance_wait_time: 1\ngrains: {role: '%s', home: '%s'}\n",
		id, f.port, strings.TrimRight(id, "0123456789"), f.path("hosts", folder)))
	return f.minions[folder]
}

func (f *fleet) config(folder string) *config.Minion {
	cfg, err := config.LoadMinion(f.path("hosts", folder))
	must(f.t, err)
	return cfg
}

func (f *fleet) path(names ...string) string { return filepath.Join(f.dir, filepath.Join(names...)) }

func (f *fleet) write(name, text string) { write(f.t, f.path(name), text) }

func (f *fleet) awaitUp(ids ...string) {
	f.t.Helper()
	want := value.Repr(value.ListOf(slices.Sorted(slices.Values(ids))))
	process.Eventually(f.t, want+" are up", func() bool { return f.run("manage.up") == want })
}

func request(words ...string) call.Request {
	positional, named := cliarg.Parse(words[1:])
	return call.Request{Function: words[0], Args: positional, Kwargs: named}
}

// run calls a runner that must succeed.
func (f *fleet) run(words ...string) string {
	f.t.Helper()
	result, err := f.operator.Run(f.t.Context(), request(words...))
	if must(f.t, err); result.Retcode != 0 {
		f.t.Fatalf("%s: %s", words, value.Str(result.Value))
	}
	return value.Repr(result.Value)
}

// call is `natron call` on a host.
func (f *fleet) call(folder string, words ...string) (call.Result, error) {
	return minion.Call(f.t.Context(), f.config(folder), slog.New(slog.DiscardHandler), false, request(words...), nil)
}

// ends is how a job ended on each minion.
type ends map[string]client.Event

// start returns once the master has the job. The function that it returns waits for the end.
func (f *fleet) start(job client.Job, progressed func(client.Event)) func() (ends, error) {
	got, started, done := ends{}, make(chan struct{}), make(chan struct{})
	var err error
	go func() {
		defer close(done)
		ctx, cancel := context.WithTimeout(f.t.Context(), process.Patience)
		defer cancel()
		err = f.operator.Exec(ctx, job, func(event client.Event) {
			switch _, again := got[event.Minion]; {
			case event.Kind == client.Matched:
				close(started)
			case event.Kind == client.Reconnecting:
			case again:
				f.t.Errorf("an event after the end: %+v", event)
			case event.Kind == client.Progressed:
				progressed(event)
			default:
				got[event.Minion] = event
			}
		})
	}()
	select {
	case <-started:
	case <-done:
	}
	return func() (ends, error) { <-done; return got, err }
}

func (f *fleet) finish(wait func() (ends, error)) ends {
	f.t.Helper()
	got, err := wait()
	must(f.t, err)
	return got
}

// compound has a timeout that no test outlasts, so nothing that it shows comes from waiting.
func compound(target string, words ...string) client.Job {
	return client.Job{Target: target, Kind: "compound", Request: request(words...), Timeout: time.Hour}
}

func (f *fleet) exec(target string, words ...string) ends {
	f.t.Helper()
	return f.finish(f.start(compound(target, words...), nil))
}

func describe(event client.Event) string {
	switch {
	case event.Kind == client.Offline:
		return "offline"
	case event.Kind > client.Returned:
		return event.Kind.String()
	case event.Result.Retcode != 0:
		return "failed: " + value.Str(event.Result.Value)
	}
	return value.Str(event.Result.Value)
}

// want takes each minion's id and then its end. An end with a * in it gives the start and a later part.
func (got ends) want(t testing.TB, pairs ...string) {
	t.Helper()
	if len(got) != len(pairs)/2 {
		t.Errorf("got %d ends, want %q: %.2000v", len(got), pairs, fmt.Sprint(got))
		return
	}
	for pair := range slices.Chunk(pairs, 2) {
		text := describe(got[pair[0]])
		start, part, loose := strings.Cut(pair[1], "*")
		if text != pair[1] && (!loose || !strings.HasPrefix(text, start) || !strings.Contains(text, part)) {
			t.Errorf("%s: got %.2000s %s, want %.200s", pair[0], text, got[pair[0]].Reason, pair[1])
		}
	}
}

// gate is a command that runs until the test lets it end.
type gate struct {
	t    testing.TB
	path string
}

func (f *fleet) gate() gate {
	g := gate{f.t, filepath.Join(f.t.TempDir(), "gate")}
	write(f.t, g.path, "")
	return g
}

func (g gate) command() string {
	return fmt.Sprintf("echo >> %s.entered; while test -e %[1]s; do sleep 0.02; done; echo through", g.path)
}

func (g gate) awaitEntry() {
	process.Eventually(g.t, "the command starts", func() bool { return exists(g.path + ".entered") })
}
func (g gate) open() { must(g.t, os.Remove(g.path)) }

func (g gate) entries() int {
	marks, _ := os.ReadFile(g.path + ".entered")
	return len(marks)
}

// submit starts a job that no one watches.
func (f *fleet) submit(job client.Job) string {
	f.t.Helper()
	id, err := f.operator.Submit(f.t.Context(), job)
	must(f.t, err)
	return id
}

// watch waits for a job's end on every minion.
func (f *fleet) watch(id string) ends {
	f.t.Helper()
	ctx, cancel := context.WithTimeout(f.t.Context(), process.Patience)
	defer cancel()
	got := ends{}
	must(f.t, f.operator.Attach(ctx, id, true, func(event client.Event) {
		if event.Kind >= client.Returned {
			got[event.Minion] = event
		}
	}))
	return got
}

func (f *fleet) status(id string) *value.Map {
	f.t.Helper()
	result, err := f.operator.Run(f.t.Context(), request("jobs.list_job", id))
	if must(f.t, err); result.Retcode != 0 {
		f.t.Fatal(result.Value)
	}
	return result.Value.(*value.Map).At("Status").(*value.Map)
}

func (f *fleet) awaitStatus(id, want string) {
	f.t.Helper()
	process.Eventually(f.t, "the job is "+want, func() bool { return value.Repr(f.status(id)) == want })
}
