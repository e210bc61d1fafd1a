// Package saltutil holds the functions that keep a Salt minion's caches fresh. Natron has no
// such caches, so they have little to do, but trees and scripts call them.
package saltutil

import (
	"context"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/value"
)

func extensionKinds() []string {
	return []string{
		"beacons", "clouds", "engines", "executors", "grains", "log_handlers", "matchers", "modules", "output",
		"pillar", "proxymodules", "renderers", "returners", "sdb", "serializers", "states", "thorium", "utils",
	}
}

// Functions lists saltutil.sync_*, saltutil.refresh_* and mine.get.
func Functions() []call.Function {
	functions := []call.Function{
		call.Pure[SyncAll]("saltutil.sync_all"), call.Pure[Refresh]("saltutil.refresh_pillar"), call.Pure[Refresh]("saltutil.refresh_modules"),
		call.Pure[Refresh]("saltutil.refresh_matchers"), call.Changer[RefreshGrains]("saltutil.refresh_grains"),
		call.Observer[MineGet]("mine.get"),
	}
	for _, kind := range extensionKinds() {
		functions = append(functions, call.Pure[Sync]("saltutil.sync_"+kind))
	}
	return functions
}

// Sync returns an empty list: Natron runs no Python extensions, so it has none to fetch.
type Sync struct {
	Saltenv value.Value `arg:"saltenv"` // Has no effect.
	_       struct{}    `inert:"refresh,extmod_whitelist,extmod_blacklist,clean_pillar_cache"`
}

func (Sync) Call(context.Context, *call.Scope) (value.Value, error) { return value.NewList(), nil }

// SyncAll returns an empty list for each kind of Python extension.
type SyncAll struct{ Sync }

func (SyncAll) Call(context.Context, *call.Scope) (value.Value, error) {
	synced := value.NewMap(0)
	for _, kind := range extensionKinds() {
		synced.Set(kind, value.NewList())
	}
	return synced, nil
}

// Refresh returns True: every job already gets the current pillar.
type Refresh struct {
	_ struct{} `inert:"wait,timeout,clean_cache,async"`
}

func (Refresh) Call(context.Context, *call.Scope) (value.Value, error) { return true, nil }

// RefreshGrains makes a running minion read its grains again.
type RefreshGrains struct {
	_ struct{} `inert:"refresh_pillar,clean_pillar_cache"`
}

func (RefreshGrains) Run(ctx context.Context, s *call.Scope, _ host.Writer) (value.Value, error) {
	if s.GrainsChanged == nil {
		return true, nil
	}
	return true, s.GrainsChanged(ctx)
}

// MineGet returns an empty mapping, as a Salt minion does when no host has published anything: Natron has no mine.
type MineGet struct {
	Target   value.Value `arg:"tgt,required"`       // The hosts to ask about.
	Function value.Value `arg:"fun,required"`       // The name of what they published.
	Kind     string      `arg:"tgt_type|expr_form"` // The kind of the target.
	_        struct{}    `inert:"exclude_minion"`
}

func (f MineGet) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	s.Log.WarnContext(ctx, "mine.get gives nothing, as there is no mine", "fun", value.Str(f.Function))
	return value.NewMap(0), nil
}
