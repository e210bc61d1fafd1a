// Package classify is the one place that decides what a minion is: the facts that it is judged by,
// the environments that it may read, its pillar, and whether a target means it.
package classify

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/config"
	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/host/command"
	"github.com/natron-cm/natron/internal/jinja"
	"github.com/natron-cm/natron/internal/tree"
	"github.com/natron-cm/natron/internal/tree/snapshot"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/master/registry"
	"github.com/natron-cm/natron/pillar"
	"github.com/natron-cm/natron/transport/wire"
)

// Classifier is safe for concurrent use.
type Classifier struct {
	cfg          *config.Master
	registry     *registry.Registry
	functions    call.Table
	log          *slog.Logger
	environments []string
	templates    jinja.Cache
	rendered     pillar.Cache
}

// New makes a Classifier whose pillar templates can call the given functions.
func New(cfg *config.Master, minions *registry.Registry, functions call.Table, log *slog.Logger) *Classifier {
	return &Classifier{cfg: cfg, registry: minions, functions: functions, log: log, environments: tree.Local(cfg.FileRoots).Names()}
}

// Host is the master's verdict on one minion. Nothing in it may be changed.
type Host struct {
	ID           string
	Grains       *value.Map
	Trusted      *value.Map
	Environments []string // Those whose files it may read.
	wishes       wire.Wishes
}

// Classify judges a minion by its key and by what it has reported.
func (c *Classifier) Classify(id string) (*Host, error) {
	key, report, err := c.registry.Lookup(id)
	if err != nil {
		return nil, err
	}
	grains, err := report.Grains()
	if err != nil {
		return nil, fmt.Errorf("the grains of %s cannot be read: %w", id, err)
	}
	if grains.At("id") != id {
		grains = grains.Clone()
		grains.Set("id", id)
	}
	return &Host{ID: id, Grains: grains, Trusted: key.Trusted(), Environments: c.environments, wishes: report.Wishes}, nil
}

// Round is the pillar tree as one job or request sees it: each file is read once, and no earlier than the Round began.
type Round struct {
	*Classifier
	trees tree.Environments
}

// Round begins one.
func (c *Classifier) Round() Round { return Round{c, snapshot.Lazy(tree.Local(c.cfg.PillarRoots))} }

// Pillar compiles a host's pillar. What a job asks for goes before the minion's own settings.
func (r Round) Pillar(ctx context.Context, h *Host, asked wire.Wishes) (compiled *value.Map, err error) {
	defer func() {
		if fault := recover(); fault != nil {
			err = fmt.Errorf("compiling the pillar hit a fault in Natron: %v", fault)
		}
	}()
	scope := call.NewScope(call.Setup{
		Config: r.cfg.ForHost(h.ID), Grains: h.Grains, Trusted: h.Trusted, Trees: r.trees,
		Pillars:   func(context.Context, string) (*value.Map, error) { return value.NewMap(0), nil },
		Functions: r.functions, Templates: &r.templates, Runner: command.System{}, Log: r.log,
	})
	compiled, err = pillar.Compile(ctx, scope, pillar.Request{
		Trees: r.trees, Cache: &r.rendered, PinID: true,
		Pillarenv: cmp.Or(asked.Pillarenv, h.wishes.Pillarenv), Saltenv: cmp.Or(asked.Saltenv, h.wishes.Saltenv),
	})
	if err == nil {
		return compiled, nil
	}
	var masked diag.List
	for _, problem := range diag.From(err) {
		masked = append(masked, &diag.Diagnostic{Message: scope.Secrets.Text(problem.Error())})
	}
	return nil, masked
}

// PackedPillar is Pillar as it is sent to the host.
func (r Round) PackedPillar(ctx context.Context, h *Host, asked wire.Wishes) wire.Pillar {
	var packed wire.Pillar
	compiled, err := r.Pillar(ctx, h, asked)
	if err == nil {
		packed.Data, err = wire.Pack(compiled)
	}
	if err != nil {
		r.log.Warn("a minion's pillar cannot be compiled", "minion", h.ID, "error", err)
	}
	for _, problem := range diag.From(err) {
		packed.Errors = append(packed.Errors, problem.Error())
	}
	return packed
}
