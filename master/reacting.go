package master

import (
	"context"
	"fmt"
	"time"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/daemon/schedule"
	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/master/access"
	"github.com/natron-cm/natron/master/classify"
	"github.com/natron-cm/natron/master/events"
	"github.com/natron-cm/natron/master/history"
	"github.com/natron-cm/natron/master/jobs"
	"github.com/natron-cm/natron/master/keys"
	"github.com/natron-cm/natron/master/mine"
	"github.com/natron-cm/natron/master/orchestrate"
	"github.com/natron-cm/natron/master/reactor"
	"github.com/natron-cm/natron/transport"
	"github.com/natron-cm/natron/transport/wire"
)

// reacting is events, and all that the master does by itself.
type reacting struct {
	bus          *events.Bus
	intake       *events.Intake
	streams      *events.Streams
	mine         *mine.Mine
	orchestrator *orchestrate.Master
	reactor      *reactor.Reactor
}

// openReacting readies the parts. Nothing reacts until startReacting.
func (m *master) openReacting() (err error) {
	if m.mine, err = mine.Open(m.cfg, m.term.Records, m.registry, m.classifier, m.log); err != nil {
		return err
	}
	m.classifier.Uplink = m.mine.ForPillar
	m.bus = events.NewBus(m.cfg.MaxEventSize)
	m.streams = &events.Streams{Bus: m.bus}
	m.intake = &events.Intake{
		Bus: m.bus, Rate: m.cfg.MinionEventRate, Log: m.log, Ran: m.scheduledRun,
		Cut: func(id string) { m.authority.Kick(transport.Minion(id)) },
	}
	m.orchestrator = &orchestrate.Master{
		Config: m.cfg, Log: m.log, Functions: m.functions, Roots: m.roots, Bus: m.bus, Mine: m.mine,
		RunJob: m.runJob, CallRunner: m.runRunner,
	}
	return nil
}

func own(name string) transport.Address {
	return transport.Address{Principal: transport.Operator(name)}
}

// listenToEvents has the reactor take every event until stop is called. In a cluster that must outlast
// all that acknowledges a fact, so that the next leader has its event.
func (m *master) listenToEvents(ctx context.Context) (stop func(), err error) {
	ledger, err := m.openLedger()
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	self := own(access.Reactor)
	m.reactor = &reactor.Reactor{
		Rules: m.rules, Name: self.Name, Log: m.log, Ledger: ledger,
		Scope: func(ctx context.Context) (*call.Scope, error) { return m.orchestrator.Scope(ctx, self) },
		Start: func(ctx context.Context, job call.FleetJob, cause string) error {
			accepted, err := m.startJob(ctx, self, job, true, cause)
			if err == nil && len(accepted.Minions) == 0 {
				m.log.Warn("a reaction's target means no minion", "function", job.Request.Function)
			}
			return err
		},
	}
	wait := m.reactor.Listen(ctx, m.bus)
	return func() {
		cancel()
		wait()
	}, nil
}

// startReacting starts the reactions, and keeps the schedule until stop is called.
func (m *master) startReacting(ctx context.Context) (stop func()) {
	m.reactor.Begin()
	ctx, cancel := context.WithCancel(ctx)
	var scheduled schedule.Group
	scheduled.Set(ctx, m.tasks())
	return func() {
		cancel()
		scheduled.Wait()
	}
}

func (m *master) tasks() []schedule.Task {
	tasks, _ := schedule.SharedTasks(m.cfg.Schedule, m.runners, m.diary(), func(ctx context.Context, job *schedule.Job) { // The daemon has checked it.
		result, err := m.runRunner(ctx, own(access.Scheduler), job.Request())
		if (err != nil || result.Retcode != 0) && ctx.Err() == nil {
			m.log.Error("a scheduled runner has failed", "schedule", job.Name, "error", err, "answer", fmt.Sprintf("%.2000s", value.Str(result.Value)))
		}
	})
	return tasks
}

func (m *master) runRunner(ctx context.Context, from transport.Address, request call.Request) (call.Result, error) {
	packed, err := wire.PackCall(request)
	if err != nil {
		return call.Result{}, err
	}
	answer, err := m.callRunner(ctx, from, packed)
	if err != nil {
		return call.Result{}, err
	}
	return answer.Result()
}

func (m *master) startJob(ctx context.Context, from transport.Address, job call.FleetJob, async bool, cause string) (wire.Accepted, error) {
	packed, err := wire.PackCall(job.Request)
	if err != nil {
		return wire.Accepted{}, err
	}
	s := wire.Submission{Target: job.Target, Kind: job.Kind, Call: packed, Timeout: job.Timeout, Async: async, Subset: job.Subset}
	if job.Batch != "" {
		if s.Rollout.Window, err = wire.ParseShare(job.Batch); err != nil {
			return wire.Accepted{}, fmt.Errorf("batch: %w", err)
		}
	}
	if job.Batch != "" && job.Failhard {
		s.Rollout.Failures = wire.Share{Amount: 1}
	}
	return m.start(ctx, jobs.Order{Submission: s, By: from.Principal, Cause: cause})
}

// runJob returns a job's ends, in the order of the minions' names.
func (m *master) runJob(ctx context.Context, from transport.Address, job call.FleetJob) ([]call.End, error) {
	accepted, err := m.startJob(ctx, from, job, false, "")
	byMinion := map[string]call.End{}
	for seen, done := 0, len(accepted.Minions) == 0; !done && err == nil; {
		var next wire.Events
		next, err = m.watch(ctx, from, wire.Watch{Job: accepted.Job, Feed: accepted.Feed, From: seen})
		for _, event := range next.Events {
			byMinion[event.Minion] = endOf(event)
		}
		seen, done = seen+len(next.Events), next.Done
	}
	ends := make([]call.End, len(accepted.Minions))
	for i, id := range accepted.Minions {
		ends[i] = byMinion[id]
	}
	return ends, err
}

func endOf(event wire.Event) call.End {
	end := call.End{Minion: event.Minion}
	result, err := event.Answer.Result()
	switch {
	case event.Kind != wire.Returned:
		end.Missing = wire.Absence(event.Kind, event.Reason)
	case err != nil:
		end.Missing = "Its answer cannot be read: " + err.Error()
	case result.Unmasked: // An orchestration's answer goes into events and logs.
		end.Missing = "Its answer is withheld: unmask works only on the command line"
	default:
		end.Result = result
	}
	return end
}

// announce sends the event of a job's start or of a result, which as stored has no secret in it.
func (m *master) announce(job *history.Job, entry history.Entry) {
	about := events.Job{ID: job.ID, Operator: job.By.Name, Target: job.Asked.Target, Kind: job.Asked.Kind, Call: job.Asked.Call}
	if entry.Start != nil {
		m.bus.JobStarted(about, job.Minions)
	} else if entry.Event.Kind == wire.Returned {
		m.bus.JobReturned(about, entry.Event.Minion, entry.Event.Answer)
	}
}

// scheduledRun puts a state run that a minion started by itself into natron status.
func (m *master) scheduledRun(job, minion, function string, succeeded bool, states wire.Tally) {
	if call.IsStateRun(function) {
		m.jobs.NoteRun(minion, history.Run{Job: job, At: time.Now().UnixMilli(), Kind: wire.Returned, Succeeded: succeeded, States: states, Function: function})
	}
}

func (m *master) keyChanged(change keys.Change) {
	if change.Revoked {
		m.dismiss(change.ID)
		m.mine.Forget(change.ID)
		m.intake.Forget(change.ID)
	}
	m.announceKey(change)
}

func (m *master) takeEvent(_ context.Context, from transport.Address, sent wire.Sent) (wire.Empty, error) {
	defer m.reactor.Settle(from.Name)
	return wire.Empty{}, m.intake.Take(from.Name, sent)
}

func (m *master) changeMine(_ context.Context, from transport.Address, change wire.MineChange) (wire.Empty, error) {
	return wire.Empty{}, m.mine.Change(from.Name, change)
}

func (m *master) readMine(ctx context.Context, from transport.Address, query wire.MineQuery) (wire.Data, error) {
	found, err := m.mine.ForMinion(ctx, from.Name, call.MineQuery(query))
	if err != nil {
		return nil, err
	}
	return wire.Pack(found)
}

// duties gives a daemon the keys of its pillar that say what it does by itself, and no others to keep.
func (m *master) duties(ctx context.Context, from transport.Address, _ wire.Empty) (duties wire.Pillar, err error) {
	var placed *classify.Placed
	if placed, err = decide(ctx, m, from, wire.Errand{}, m.classifier.Place); err != nil {
		return duties, err
	}
	pillar, err := m.classifier.Round().Pillar(ctx, placed)
	for _, problem := range diag.From(err) {
		duties.Errors = append(duties.Errors, problem.Error())
	}
	part := &value.Map{}
	for _, key := range []string{"schedule", "beacons", "mine_functions"} {
		if e := pillar.Entry(key); e != nil {
			part.Put(*e)
		}
	}
	duties.Data, err = wire.Pack(part)
	return duties, err
}
