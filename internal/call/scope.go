package call

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"

	"github.com/natron-cm/natron/internal/config"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/command"
	"github.com/natron-cm/natron/internal/jinja"
	"github.com/natron-cm/natron/internal/memo"
	"github.com/natron-cm/natron/internal/secret"
	"github.com/natron-cm/natron/internal/tree"
	"github.com/natron-cm/natron/internal/value"
)

// PillarSource compiles or fetches a host's pillar for a pillarenv ("" for the default).
// The caller owns the result.
type PillarSource func(ctx context.Context, pillarenv string) (*value.Map, error)

// Setup is what the owner of a job supplies: a minion, a masterless call, the master
// when it compiles pillar, or the validator.
type Setup struct {
	Config    *config.Minion
	Grains    *value.Map // The job's own copy: templates may change it.
	Trusted   *value.Map // Facts from the host's certificate.
	Trees     tree.Environments
	Pillars   PillarSource
	Functions Table
	Templates *jinja.Cache // May be shared between jobs.
	Runner    command.Runner
	Log       *slog.Logger
	Plugins   Plugins // Nil if the job runs none of the tree's code.
	Offline   Offline // Set if the job may only read its trees.
	Uplink    Uplink  // Nil without a master.
	Fleet     Fleet   // Set only on the master, in an orchestration or a reaction.
	OnMinions Table   // Set only if Functions holds the runners, for advice.
	ForPillar bool    // Set while the host's pillar is compiled, so that Pillars gives none.
	// GrainsChanged, if set, is called after a function has stored new grains.
	GrainsChanged func(ctx context.Context) error
	// GrainsInMemory keeps functions from storing grains: the grains file here is not the host's.
	GrainsInMemory bool
	// Placement, if set, gets the master's decision, for Scope.Place.
	Placement func(ctx context.Context) (Placement, error)
	// Progress, if set, gets each state's result as it finishes.
	Progress func(key string, result *value.Map)
	// Output, if set, gets the lines that the job's own command prints, as they come.
	Output func(lines string)
}

// Scope is the world of one job. It is not for concurrent use.
type Scope struct {
	Setup
	Host    host.Reader
	Saltenv string      // The environment of salt:// names that give none.
	Test    bool        // Whether a dry run is under way. It is for templates' opts, never for plans.
	Memo    *memo.Store // For what a package keeps as long as the job lasts.
	Secrets *secret.Set
	Placed  Placement // Zero until Place.

	overridden *sync.Map // The environments that have been warned of.
	deferred   *deferredCalls
	revealed   *secret.Level
	writer     host.Writer
	pillar     *lazyPillar
	noPillar   *atomic.Bool // Whether the pillar that was last loaded, before any pillar=, is empty.
	retcode    *int
	observed   *atomic.Bool
	deferring  bool
	depth      int // How many functions are running, one within another.
}

type lazyPillar struct {
	loaded bool
	data   *value.Map
	err    error
}

// NewScope starts a job.
func NewScope(setup Setup) *Scope {
	s := &Scope{Setup: setup, Saltenv: setup.Config.Saltenv, Test: setup.Config.Test, Memo: &memo.Store{}, retcode: new(int), observed: &atomic.Bool{}}
	s.overridden, s.noPillar = &sync.Map{}, &atomic.Bool{}
	if s.Saltenv == "" {
		s.Saltenv = "base"
	}
	s.Secrets, s.deferred, s.revealed, s.pillar = &secret.Set{}, &deferredCalls{}, new(secret.Level), &lazyPillar{}
	if setup.Log != nil {
		s.Log = slog.New(s.Secrets.Handler(setup.Log.Handler()))
	}
	return s.WithHost(host.New(platformOf(setup.Grains), setup.Runner))
}

func platformOf(grains *value.Map) host.Platform {
	return host.Platform{
		Kernel: grains.Text("kernel"), OS: grains.Text("os"), OSFamily: grains.Text("os_family"),
		Release: grains.Text("osrelease"), Codename: grains.Text("oscodename"),
		Arch: grains.Text("osarch"), Init: grains.Text("init"),
	}
}

// Pillar returns the host's pillar, which is loaded on first use.
func (s *Scope) Pillar(ctx context.Context) (*value.Map, error) {
	if p := s.pillar; !p.loaded {
		p.data, p.err = s.LoadPillar(ctx, "")
		p.loaded = true
	}
	return s.pillar.data, s.pillar.err
}

// WithPillar returns a scope of the same job that sees another pillar.
func (s *Scope) WithPillar(pillar *value.Map) *Scope {
	derived := *s
	derived.pillar = &lazyPillar{loaded: true, data: pillar}
	return &derived
}

// WithSaltenv returns a scope of the same job in another environment.
func (s *Scope) WithSaltenv(saltenv string) *Scope {
	derived := *s
	derived.Saltenv = s.Environment(saltenv)
	return &derived
}

// WithHost returns a scope of the same job that reaches the host through h.
func (s *Scope) WithHost(h host.Writer) *Scope {
	derived := *s
	derived.Host, derived.writer = h.Reader, h
	return &derived
}

// Fork returns a scope of the same job that another goroutine may use beside this one.
func (s *Scope) Fork() *Scope {
	derived, pillar := *s, *s.pillar
	derived.Grains, derived.Memo, derived.retcode = s.Grains.Copy(), &memo.Store{}, new(int)
	pillar.data = pillar.data.Copy()
	derived.pillar = &pillar
	return &derived
}

// IsDirect reports whether the running function is the job's own, and not one that a template or state called.
func (s *Scope) IsDirect() bool { return s.depth == 1 }

// SetRetcode sets the exit code of the function that is running, as cmd.run does.
func (s *Scope) SetRetcode(code int) { *s.retcode = code }

// Observe records that the job has looked at the host, the clock, the network or randomness,
// so that what it has computed may not be cached. Invoke does so for a function that is not Pure.
func (s *Scope) Observe() { s.observed.Store(true) }

// Observed reports whether Observe has been called.
func (s *Scope) Observed() bool { return s.observed.Load() }
