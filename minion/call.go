package minion

import (
	"cmp"
	"context"
	"crypto/rand"
	"log/slog"
	"sync"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/config"
	"github.com/natron-cm/natron/internal/plugin"
	"github.com/natron-cm/natron/internal/tree"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/minion/enrol"
	"github.com/natron-cm/natron/pillar"
	"github.com/natron-cm/natron/transport/wire"
)

// Call runs one function on this host, with the master's files and pillar or, if local, with its own.
// Progress, which may be nil, gets each state's result. A function that fails is a Result, not an error.
func Call(ctx context.Context, cfg *config.Minion, log *slog.Logger, local bool, request call.Request, progress func(key string, result *value.Map)) (call.Result, error) {
	if local && cfg.FileClient != "local" {
		cfg = new(*cfg)
		cfg.FileClient, cfg.Opts = "local", cfg.Opts.Clone()
		cfg.Opts.Set("file_client", "local")
	}
	h, err := newHost(ctx, cfg, log)
	if err != nil {
		return call.Result{}, err
	}
	if cfg.FileClient == "local" {
		return h.executeLocal(ctx, h.setup(progress), request), nil
	}
	m, err := join(ctx, h, nil)
	if err == nil {
		err = m.link.Connect(ctx)
	}
	if err != nil {
		return call.Result{}, err
	}
	defer m.files.Flush()
	linkCtx, disconnect := context.WithCancel(ctx)
	var keeper sync.WaitGroup
	defer keeper.Wait()
	defer disconnect()
	keeper.Go(func() { m.link.Keep(linkCtx) })
	return m.execute(ctx, wire.Job{ID: rand.Text()}, request, &follower{state: progress}), nil
}

// executeLocal runs a function with this host's own file_roots and pillar_roots.
func (h *host) executeLocal(ctx context.Context, setup call.Setup, request call.Request) call.Result {
	var job *call.Scope
	trusted, err := enrol.Trusted(h.cfg)
	if err != nil {
		return call.Result{Value: "ERROR: " + err.Error(), Retcode: 1}
	}
	setup.Trusted, setup.Trees = trusted, tree.Local(h.cfg.FileRoots)
	setup.Pillars = func(ctx context.Context, pillarenv string) (*value.Map, error) {
		// As on a master, pillar templates have a scope of their own, in which salt:// is the pillar tree.
		inner := h.setup(nil)
		inner.Trusted, inner.Trees = setup.Trusted, tree.Local(h.cfg.PillarRoots)
		inner.Pillars = func(context.Context, string) (*value.Map, error) { return value.NewMap(0), nil }
		defer withPlugins(ctx, &inner, plugin.Options{Trees: setup.Trees, Environment: cmp.Or(h.cfg.Saltenv, "base"), Beside: true}).Close()
		scope := call.NewScope(inner)
		scope.Secrets = job.Secrets // An error may quote one.
		return pillar.Compile(ctx, scope, pillar.Request{
			Trees: inner.Trees, Pillarenv: pillarenv, Saltenv: cmp.Or(request.Kwargs.Text("saltenv"), h.cfg.Saltenv),
		})
	}
	defer withPlugins(ctx, &setup, plugin.Options{AtHand: true}).Close()
	job = call.NewScope(setup)
	return job.Execute(ctx, request)
}
