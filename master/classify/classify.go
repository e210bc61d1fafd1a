// Package classify is the one place that decides what a minion is: the facts that it is judged by,
// the environments that it may read, its pillar, and whether a target means it.
package classify

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/config"
	"github.com/natron-cm/natron/internal/jinja"
	"github.com/natron-cm/natron/internal/match"
	"github.com/natron-cm/natron/internal/tree"
	"github.com/natron-cm/natron/internal/tree/snapshot"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/master/gitroots"
	"github.com/natron-cm/natron/master/keys"
	"github.com/natron-cm/natron/master/registry"
	"github.com/natron-cm/natron/pillar"
)

// Classifier is safe for concurrent use.
type Classifier struct {
	// Uplink, if set before first use, lets a host's pillar files read the mine.
	Uplink func(id string) call.Uplink

	cfg       *config.Master
	keys      *keys.Store
	registry  *registry.Registry
	functions call.Table
	log       *slog.Logger
	roots     *gitroots.Roots
	program   *program      // Nil without external_nodes.
	choosers  *match.Target // Nil without environment_override.
	templates jinja.Cache
	shelf     snapshot.Shelf
	rendered  pillar.Cache
	memories  sync.Map // A minion's id to its *memory.
}

// memory is what is kept of a minion between its requests.
type memory struct {
	host      atomic.Pointer[Host]
	recent    atomic.Pointer[recent]
	lastOrder atomic.Value // The id of the last job that changed its approved grains.
	turn      sync.Mutex   // Held while external_nodes runs for it.
}

// New makes a Classifier whose pillar templates can call the given functions.
func New(cfg *config.Master, store *keys.Store, minions *registry.Registry, roots *gitroots.Roots, functions call.Table, log *slog.Logger) (c *Classifier, err error) {
	c = &Classifier{cfg: cfg, keys: store, registry: minions, functions: functions, log: log, roots: roots}
	if cfg.ExternalNodesTimeout <= 0 {
		return nil, errors.New("external_nodes_timeout must be above 0")
	}
	if cfg.ExternalNodes != "" {
		c.program = newProgram(cfg)
	}
	if cfg.EnvironmentOverride != "" {
		if c.choosers, err = match.Parse(cfg.EnvironmentOverride, match.Compound, cfg.Nodegroups); err != nil {
			return nil, fmt.Errorf("environment_override: %w", err)
		}
	}
	return c, nil
}

// Host is what the master knows of one minion. Nothing in it may be changed.
type Host struct {
	ID      string
	Trusted *value.Map
	Grains  Grains

	key    *keys.Key
	report *registry.Report
	memory *memory
}

// Classify judges a minion by its key and by what it has reported. It does so again only when one of them changes.
func (c *Classifier) Classify(id string) (*Host, error) {
	key, report, err := c.registry.Lookup(id)
	if err != nil {
		return nil, err
	}
	kept, ok := c.memories.Load(id)
	if !ok {
		kept, _ = c.memories.LoadOrStore(id, &memory{})
	}
	m := kept.(*memory)
	if h := m.host.Load(); h != nil && h.key == key && h.report == report {
		return h, nil
	}
	grains, err := c.sortGrains(key, report)
	if err != nil {
		return nil, fmt.Errorf("the grains of %s cannot be read: %w", id, err)
	}
	h := &Host{ID: id, Trusted: key.Trusted(), Grains: grains, key: key, report: report, memory: m}
	m.host.Store(h)
	return h, nil
}

// Forget drops all that is kept of a minion.
func (c *Classifier) Forget(id string) {
	c.memories.Delete(id)
	c.rendered.Forget(id)
}

// Round is the pillar tree as one job or request sees it: each file is read once, and no earlier than the Round began.
type Round struct {
	*Classifier
	trees tree.Environments
	git   *gitPillar
}

// gitPillar is the commits that a Round sees, chosen when it first needs them.
type gitPillar struct {
	once sync.Once
	gitroots.Version
	trees tree.Environments // Nil without git pillar.
}

// Round begins one.
func (c *Classifier) Round() Round {
	return Round{c, c.shelf.Lazy(tree.Local(c.cfg.PillarRoots)), &gitPillar{}}
}

func (r Round) fromGit(ctx context.Context) *gitPillar {
	r.git.once.Do(func() {
		if r.git.Version = r.roots.Pillar(ctx); len(r.git.Roots) > 0 {
			r.git.trees = r.shelf.Lazy(tree.Local(r.git.Roots))
		}
	})
	return r.git
}
