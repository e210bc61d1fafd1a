// Package orchestrate owns what the master runs on an operator's behalf: orchestrations,
// and the runners of events and the mine. The reactor and the master's schedule are such operators too.
package orchestrate

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/natron-cm/natron/grains"
	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/config"
	"github.com/natron-cm/natron/internal/host/command"
	"github.com/natron-cm/natron/internal/host/hostname"
	"github.com/natron-cm/natron/internal/jinja"
	"github.com/natron-cm/natron/internal/render"
	"github.com/natron-cm/natron/internal/tree"
	"github.com/natron-cm/natron/internal/tree/snapshot"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/master/access"
	"github.com/natron-cm/natron/master/events"
	"github.com/natron-cm/natron/master/gitroots"
	"github.com/natron-cm/natron/master/mine"
	"github.com/natron-cm/natron/pillar"
	"github.com/natron-cm/natron/transport"
)

// Master is the parts of the master that this package works with.
type Master struct {
	Config    *config.Master
	Log       *slog.Logger
	Functions call.Table // What templates can call.
	Roots     *gitroots.Roots
	Bus       *events.Bus
	Mine      *mine.Mine
	// RunJob and CallRunner are the ways that an operator's own requests take, with all their checks.
	RunJob     func(ctx context.Context, from transport.Address, job call.FleetJob) ([]call.End, error)
	CallRunner func(ctx context.Context, from transport.Address, request call.Request) (call.Result, error)

	templates jinja.Cache
	described sync.Once
	self      *config.Minion
	grains    *value.Map
	grainsErr error
}

// maxNesting bounds runners that call runners, such as an orchestration that names itself.
const maxNesting = 16

type callerKey struct{}

type caller struct {
	*Master
	from  transport.Address
	depth int
}

// Execute runs a runner in s for an operator, whose rights are in ctx, and sends the events of that.
func (m *Master) Execute(ctx context.Context, from transport.Address, s *call.Scope, request call.Request) call.Result {
	outer, _ := ctx.Value(callerKey{}).(caller)
	if outer.depth >= maxNesting {
		return call.Result{Value: fmt.Sprintf("ERROR: runners call one another more than %d levels deep", maxNesting), Retcode: 1}
	}
	s.Uplink = uplink{m}
	returned := m.Bus.RunnerStarted(from.Name, request.Function)
	result := s.Execute(context.WithValue(ctx, callerKey{}, caller{m, from, outer.depth + 1}), request)
	returned(result)
	return result
}

// Scope returns the world of an SLS file that is rendered on the master for an operator.
//
// The reactor's files, and what they start, hold minions' data, and an operator with limits can pass
// any pillar: for those, no value is read as YAML. Such an operator's files also change nothing on the master.
func (m *Master) Scope(ctx context.Context, from transport.Address) (*call.Scope, error) {
	m.described.Do(func() {
		m.self = m.Config.ForHost(hostname.FQDN() + "_master")
		m.grains, m.grainsErr = grains.Collect(context.WithoutCancel(ctx), m.self, m.Log)
	})
	files := m.Roots.Files(ctx)
	if err := errors.Join(m.grainsErr, files.Err); err != nil {
		return nil, err
	}
	g := access.Of(ctx)
	setup := m.setup(slices.DeleteFunc(slices.Clone(files.Roots), func(root tree.Root) bool { return !g.MayOpen(root.Environment) }))
	setup.Fleet, setup.Pillars = &fleet{Master: m, from: from}, m.pillar
	limited := g.IsLimited()
	if limited {
		setup.Functions, setup.Runner, setup.Pillars = maps.Clone(m.Functions), noCommands{}, noPillar
		maps.DeleteFunc(setup.Functions, func(name string, f call.Function) bool {
			return f.Effect != call.Computes && name != "saltutil.runner" && name != "mine.get"
		})
	}
	s := call.NewScope(setup)
	if limited || from.Name == access.Reactor {
		render.Shield(s)
	}
	return s, nil
}

func (m *Master) setup(roots []tree.Root) call.Setup {
	return call.Setup{
		Config: m.self, Grains: m.grains.Copy(), GrainsInMemory: true, Trusted: &value.Map{}, Trees: snapshot.Lazy(tree.Local(roots)),
		Pillars: noPillar, Functions: m.Functions, Templates: &m.templates, Runner: command.System{}, Log: m.Log, Uplink: uplink{m},
	}
}

// pillar is that of a host named after the master, with _master at its end, as in Salt.
func (m *Master) pillar(ctx context.Context, pillarenv string) (*value.Map, error) {
	s, git := call.NewScope(m.setup(m.Config.PillarRoots)), m.Roots.Pillar(ctx)
	if git.Err != nil {
		return nil, fmt.Errorf("git pillar: %w", git.Err)
	}
	request := pillar.Request{Trees: s.Trees, Pillarenv: pillarenv}
	if len(git.Roots) > 0 {
		request.External = tree.Local(git.Roots)
	}
	data, err := pillar.Compile(ctx, s, request)
	if err != nil {
		return nil, errors.New(s.Secrets.Text(err.Error()))
	}
	return data, nil
}

func noPillar(context.Context, string) (*value.Map, error) { return &value.Map{}, nil }

type noCommands struct{}

func (noCommands) Run(context.Context, command.Spec) (command.Result, error) {
	return command.Result{}, fmt.Errorf("a command on the master is %w", access.ErrDenied)
}

func (noCommands) LookPath(string) (string, error) {
	return "", fmt.Errorf("a command on the master is %w", access.ErrDenied)
}

// uplink serves event.send and mine.get on the master, within the rights in ctx.
type uplink struct{ *Master }

func (u uplink) SendEvent(ctx context.Context, tag string, data *value.Map) error {
	if access.Of(ctx).IsLimited() {
		return fmt.Errorf("sending an event as the master is %w", access.ErrDenied)
	} else if err := events.CheckText(tag); err != nil {
		return err
	}
	u.Bus.Publish(tag, events.Origin{}, data.Clone)
	return nil
}

func (u uplink) Mine(ctx context.Context, query call.MineQuery) (*value.Map, error) {
	return u.Master.Mine.ForOperator(ctx, query)
}

func (uplink) Publish(context.Context, call.MineChange) error {
	return errors.New("only minions publish in the mine")
}

func (uplink) Reload(context.Context) error { return nil }

// fleet is one orchestration's call.Fleet.
type fleet struct {
	*Master
	from transport.Address
	// recent holds the events since the last job or runner began, which may have caused them.
	recent events.Queue
}

// remember keeps recent filled until stop is called. It leaves out the events of jobs and
// runners, or a wait for a job's result would be met by that of the step before.
func (f *fleet) remember() (stop func()) {
	return f.Bus.Listen(func(tag string) bool {
		return !strings.HasPrefix(tag, "salt/job/") && !strings.HasPrefix(tag, "salt/run/")
	}, f.recent.Add)
}

func (f *fleet) Run(ctx context.Context, job call.FleetJob) ([]call.End, error) {
	f.recent.Drain()
	return f.RunJob(ctx, f.from, job)
}

func (f *fleet) Call(ctx context.Context, request call.Request) (call.Result, error) {
	f.recent.Drain()
	result, err := f.CallRunner(ctx, f.from, request)
	if result.Unmasked {
		return call.Result{}, errors.New("unmask works only on the command line")
	}
	return result, err
}

func (f *fleet) Await(ctx context.Context, pattern string, done func(*value.Map) bool) error {
	return f.await(ctx, pattern, f.recent.Peek, func(_ string, data *value.Map) bool { return done(data) })
}

// await shows done the earlier events and then new ones, as far as the rights in ctx allow. One may come twice.
func (m *Master) await(ctx context.Context, pattern string, earlier func() []events.Event, done func(tag string, data *value.Map) bool) error {
	var queue events.Queue
	wanted := events.Matching(pattern)
	defer m.Bus.Listen(wanted, queue.Add)()
	for batch := earlier(); ; batch, _ = queue.Drain() {
		for _, e := range batch {
			e, visible := events.Visible(access.Of(ctx), e)
			if !visible || !wanted(e.Tag) {
				continue
			}
			if data, err := e.Data.Map(); err == nil && done(e.Tag, data) {
				return nil
			}
		}
		if err := queue.Wait(ctx); err != nil {
			return err
		}
	}
}
