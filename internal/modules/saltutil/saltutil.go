// Package saltutil holds the functions that keep a Salt minion's caches fresh. Natron has no
// such caches, so they have little to do, but trees and scripts call them.
package saltutil

import (
	"context"
	"errors"
	"fmt"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/render"
	"github.com/natron-cm/natron/internal/value"
)

func extensionKinds() []string {
	return []string{
		"beacons", "clouds", "engines", "executors", "grains", "log_handlers", "matchers", "modules", "output",
		"pillar", "proxymodules", "renderers", "returners", "sdb", "serializers", "states", "thorium", "utils",
	}
}

// Functions lists saltutil.sync_*, saltutil.refresh_* and saltutil.runner.
func Functions() []call.Function {
	functions := []call.Function{
		call.Pure[SyncAll]("saltutil.sync_all"), call.Pure[Refresh]("saltutil.refresh_modules"),
		call.Pure[Refresh]("saltutil.refresh_matchers"), call.Changer[RefreshGrains]("saltutil.refresh_grains"),
		call.Changer[RefreshPillar]("saltutil.refresh_pillar"), call.Changer[RefreshPillar]("saltutil.refresh_beacons"),
		call.Pure[Refresh]("sys.reload_modules"), call.Pure[Refresh]("saltutil.clear_cache"),
		call.Changer[Runner]("saltutil.runner"),
	}
	for _, kind := range extensionKinds() {
		functions = append(functions, call.Pure[Sync]("saltutil.sync_"+kind))
	}
	return functions
}

// Sync returns an empty list: plugins arrive with the tree, so there is nothing to fetch.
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

// Refresh returns True: there is nothing to reload, and cached files are found by their content, so none is ever stale.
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

// RefreshPillar makes a running minion read its schedule, beacons and mine_functions from pillar again.
// Jobs need no refresh: each gets the current pillar.
type RefreshPillar struct{ Refresh }

func (RefreshPillar) Run(ctx context.Context, s *call.Scope, _ host.Writer) (value.Value, error) {
	if s.Uplink == nil {
		return true, nil
	}
	return true, s.Uplink.Reload(ctx)
}

// Runner calls a runner from an orchestration or a reaction. A pillar file can call only mine.get, as its host.
type Runner struct {
	Name   string        `arg:"name,required"` // The runner.
	Args   []value.Value `arg:"arg"`           // Its positional arguments.
	Kwargs *value.Map    `arg:"kwarg"`         // Its named arguments.
	Extra  *value.Map    `arg:"**"`            // Further named arguments.
}

func (f Runner) Run(ctx context.Context, s *call.Scope, _ host.Writer) (value.Value, error) {
	f.Extra.Update(f.Kwargs)
	request, invoke := call.Request{Function: f.Name, Args: f.Args, Kwargs: f.Extra}, s.Invoke
	if s.Fleet != nil {
		invoke = s.Fleet.Call
	} else if f.Name != "mine.get" {
		return nil, errors.New("saltutil.runner works only in an orchestration or a reaction")
	}
	result, err := invoke(ctx, request)
	if err == nil && result.Retcode != 0 {
		err = fmt.Errorf("%s failed: %s", f.Name, value.Str(result.Value))
	}
	if f.Name == "mine.get" {
		render.ShieldFrom(s, result.Value)
	}
	return result.Value, err
}
