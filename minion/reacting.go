package minion

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/config"
	"github.com/natron-cm/natron/internal/daemon/restart"
	"github.com/natron-cm/natron/internal/daemon/schedule"
	"github.com/natron-cm/natron/internal/modules/saltutil"
	"github.com/natron-cm/natron/internal/modules/state"
	"github.com/natron-cm/natron/internal/secret"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/minion/beacons"
	"github.com/natron-cm/natron/minion/link"
	"github.com/natron-cm/natron/transport/wire"
)

// pillarRetry is the wait before a daemon asks again for a pillar that was broken when it started.
const pillarRetry = 5 * time.Minute

// duties is what a daemon does by itself: startup states, its schedule, its beacons and the mine.
type duties struct {
	*daemon
	startup *call.Request // Nil without startup_states.
	// apply makes the tasks those of the settings and of this pillar, for as long as the daemon runs.
	apply func(pillar *value.Map) error

	mu    sync.Mutex // Held through a reload, so that an older pillar cannot come after a newer one.
	tasks schedule.Group
}

// checkDuties refuses bad settings before the daemon waits to be accepted.
func checkDuties(h *host) error {
	_, err := startupRequest(h.cfg)
	_, problems := (&duties{daemon: &daemon{member: &member{host: h}}}).plan(nil)
	if !(h.cfg.MineInterval >= 0.001 && h.cfg.MineInterval <= 1e7) {
		return errors.New("mine_interval must be from 0.001 to 10,000,000 minutes")
	}
	return errors.Join(err, problems)
}

func startupRequest(cfg *config.Minion) (*call.Request, error) {
	switch kind := cfg.StartupStates; {
	case kind == "" || strings.EqualFold(kind, "false"):
		return nil, nil
	case kind == "highstate":
		return &call.Request{Function: "state.highstate"}, nil
	case kind == "sls" && len(cfg.SLSList) > 0:
		return &call.Request{Function: "state.sls", Args: []value.Value{strings.Join(cfg.SLSList, ",")}}, nil
	case kind == "top" && cfg.TopFile != "":
		return &call.Request{Function: "state.top", Args: []value.Value{cfg.TopFile}}, nil
	}
	return nil, errors.New("startup_states must be highstate, or sls with an sls_list, or top with a top_file")
}

// startDuties returns at once. The function that it returns does them until ctx ends.
// A job that is running then is drained like any other, and so goes by life.
func (d *daemon) startDuties(life, ctx context.Context) (run func()) {
	du := &duties{daemon: d}
	du.startup, _ = startupRequest(d.cfg) // checkDuties has passed it.
	du.apply = func(pillar *value.Map) error {
		tasks, err := du.plan(pillar)
		if ctx.Err() == nil {
			du.tasks.Set(life, tasks)
		}
		return err
	}
	_ = du.apply(nil) // The settings' own do not wait for the master.
	d.duties.Store(du)
	return func() {
		du.begin(life, ctx)
		<-ctx.Done()
		du.mu.Lock()
		du.tasks.Set(life, nil)
		du.mu.Unlock()
		du.tasks.Wait()
	}
}

func (du *duties) begin(life, ctx context.Context) {
	if du.link.Await(ctx) != nil {
		return
	}
	err := du.reload(ctx)
	started := &value.Map{}
	for _, name := range du.cfg.StartEventGrains {
		if v, ok := du.grains.Load().Get(name); ok {
			started.Set(name, v)
		}
	}
	du.report(ctx, wire.Sent{Kind: wire.Started}, started)
	if ctx.Err() == nil && !du.resume(life) && du.startup != nil && ctx.Err() == nil {
		du.runJob(life, &schedule.Job{Name: "startup_states", Function: du.startup.Function, Args: du.startup.Args, ReturnJob: true}, &secret.Set{})
	}
	for ; err != nil && ctx.Err() == nil; err = du.reload(ctx) {
		du.log.Warn("pillar's schedule, beacons and mine_functions are not all in force", "error", err)
		if !errors.Is(err, errNoPillar) {
			return
		}
		select {
		case <-time.After(pillarRetry):
		case <-ctx.Done():
		}
	}
}

var errNoPillar = errors.New("cannot get the pillar")

// reload keeps the tasks as they are if there is no pillar to be had.
func (du *duties) reload(ctx context.Context) error {
	if du.cfg.FileClient == "local" {
		return nil
	}
	du.mu.Lock()
	defer du.mu.Unlock()
	packed, err := link.Ask(ctx, du.link, wire.GetDuties, wire.Empty{})
	var pillar *value.Map
	if err == nil && len(packed.Errors) > 0 {
		err = errors.New(strings.Join(packed.Errors, "\n"))
	} else if err == nil {
		pillar, err = packed.Data.Map()
	}
	if err != nil {
		return fmt.Errorf("%w: %w", errNoPillar, err)
	}
	return du.apply(pillar)
}

// plan returns the tasks that are right, and the problems of the others. As in Salt, a setting comes before pillar's entry of that name.
func (du *duties) plan(pillar *value.Map) ([]schedule.Task, error) {
	secrets := &secret.Set{}
	var problems []error
	merged := func(key string, setting *value.Map) *value.Map {
		listed := call.ListedRequest("", pillar.At(key))
		if len(listed.Args) > 0 && key != "mine_functions" {
			problems = append(problems, fmt.Errorf("%s in pillar must be a mapping", key))
		}
		listed.Kwargs.Update(setting.Copy())
		value.Walk(listed.Kwargs, func(key, v value.Value, origin *value.Origin) value.Value {
			secrets.Learn(key, v, origin)
			return v
		})
		return listed.Kwargs
	}
	runJob := func(ctx context.Context, job *schedule.Job) { du.runJob(ctx, job, secrets) }
	tasks, err := schedule.Tasks(merged("schedule", du.cfg.Schedule), du.functions, runJob)
	watchers, otherErr := beacons.Tasks(merged("beacons", du.cfg.Beacons), beacons.Host{
		Call: du.call, Log: du.log, InStateRun: func() bool { return state.IsRunning(du.cfg.CacheDir) },
		Send: func(ctx context.Context, tag string, data *value.Map) {
			du.report(ctx, wire.Sent{Kind: wire.Beacon, Tag: tag}, data)
		},
	})
	tasks = append(tasks, watchers...)
	if inPillar := pillar.At("mine_functions"); du.cfg.MineEnabled && (value.Truthy(inPillar) || du.cfg.MineFunctions.Len() > 0) {
		update := &schedule.Job{Name: "__mine_interval", Function: "mine.update", Minutes: du.cfg.MineInterval, RunOnStart: true, MaxRunning: 1}
		tasks = append(tasks, update.Task(inPillar, func(ctx context.Context, job *schedule.Job) {
			if du.link.Await(ctx) == nil {
				runJob(ctx, job)
			}
		}))
	}
	if err := errors.Join(append(problems, err, otherErr)...); err != nil {
		return tasks, errors.New(secrets.Text(err.Error()))
	}
	return tasks, nil
}

func (du *duties) call(ctx context.Context, request call.Request) call.Result {
	return du.execute(ctx, wire.Job{ID: rand.Text()}, request, nil)
}

func (du *duties) runJob(ctx context.Context, job *schedule.Job, secrets *secret.Set) {
	du.runJobFrom(ctx, job, secrets, nil)
}

// runJobFrom leaves out the states that finished earlier, and reports whether the host is going down.
func (du *duties) runJobFrom(ctx context.Context, job *schedule.Job, secrets *secret.Set, earlier map[string]restart.Finished) bool {
	id := rand.Text()
	run := restartable(du.cfg, id, false, func() (wire.Call, error) { return wire.PackCall(job.Request()) })
	run.Earlier = earlier
	if du.runAndReport(restart.With(ctx, run), id, job, secrets); run.Suspended() {
		du.goDown(ctx, id)
	}
	return run.Suspended()
}

// runAndReport masks the secrets of the job's definition too, which the job itself knows only as arguments.
func (du *duties) runAndReport(ctx context.Context, id string, job *schedule.Job, secrets *secret.Set) {
	// In the ledger, it shows in saltutil.running and can be killed.
	running, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	_, draining := du.ledger.begin(id, job.Function, stop)
	defer du.ledger.end(id, false)
	if draining {
		return
	}
	defer du.busy()()
	du.log.Info("running a scheduled job", "schedule", job.Name, "function", job.Function)
	result := du.call(saltutil.WithJobs(running, du.ledger, id), job.Request())
	du.ledger.finish(id)
	if ctx.Err() != nil {
		return
	} else if result.Unmasked {
		result.Value = secret.Mask
	}
	answer := secrets.Value(result.Value, secret.Guessed)
	if result.Retcode != 0 {
		du.log.Warn("a scheduled job has failed", "schedule", job.Name, "function", job.Function, "answer", fmt.Sprintf("%.2000s", value.Str(answer)))
	}
	if !job.ReturnJob {
		return
	}
	data := value.MapOf("fun", job.Function, "return", answer, "retcode", result.Retcode, "success", result.Retcode == 0)
	if job.Metadata != nil {
		data.Set("metadata", secrets.Value(job.Metadata, secret.Guessed))
	}
	packed := wire.PackResult(job.Function, call.Result{Value: answer})
	if packed.Retcode != 0 || packed.Size() > maxAnswer {
		data.Set("return", wire.Trimmed)
	}
	du.report(ctx, wire.Sent{Kind: wire.Scheduled, Tag: job.Name, States: packed.States}, data)
}

// maxAnswer keeps a scheduled job's event within the master's usual max_event_size.
const maxAnswer = 1<<20 - 16<<10

func (du *duties) report(ctx context.Context, event wire.Sent, data *value.Map) {
	if err := (uplink{du.member}).send(ctx, event, data); err != nil && ctx.Err() == nil {
		du.log.Warn("an event is lost", "tag", event.Tag, "error", err)
	}
}
