package classify

import (
	"bytes"
	"context"
	"fmt"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/host/command"
	"github.com/natron-cm/natron/internal/plugin"
	"github.com/natron-cm/natron/internal/tree"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/master/approval"
	"github.com/natron-cm/natron/master/gitroots"
	"github.com/natron-cm/natron/pillar"
	"github.com/natron-cm/natron/transport/wire"
)

// compiled is a host's pillar under one set of grains.
type compiled struct {
	data  wire.Data
	err   error
	reads *pillar.Reads // Nil if the host's grains are all approved.
}

// Pillar compiles a host's pillar. Its error is an *approval.Refusal if grains that are not approved would change it.
func (r Round) Pillar(ctx context.Context, p *Placed) (*value.Map, error) {
	data, err := r.encoded(ctx, p)
	if err != nil {
		return nil, err
	}
	return data.Map()
}

func (r Round) encoded(ctx context.Context, p *Placed) (wire.Data, error) {
	if p.unapproved != nil {
		return nil, &approval.Refusal{Minion: p.ID, Effect: "change what the classifier answers", Changes: p.unapproved}
	}
	c, refusal := r.check(ctx, p)
	if refusal != nil {
		return nil, refusal
	}
	return c.data, c.err
}

// check returns the pillar that a host has a right to, and why it may not have it as things are. A pillar that read
// none of the changed grains is compiled once. Nothing that comes of a refused claim leaves here, not even an error.
func (r Round) check(ctx context.Context, p *Placed) (compiled, *approval.Refusal) {
	c := r.compile(ctx, p, p.Grains.Approved)
	if changes := c.dependsOn(p.Grains.platform); len(changes) > 0 {
		upgraded := r.compile(ctx, p, p.Grains.Upgraded)
		if upgraded.reads.Beyond(ctx, c.reads, tree.Local(gitroots.Overlay(r.cfg.PillarRoots, r.fromGit(ctx).Roots))) {
			return c, &approval.Refusal{Minion: p.ID, Effect: "select other pillar files", Changes: changes}
		}
		c = upgraded
	}
	if changes := c.dependsOn(p.Grains.others); len(changes) > 0 {
		claimed := r.compile(ctx, p, p.Grains.others.Apply(p.Grains.Upgraded))
		if fmt.Sprint(claimed.err) != fmt.Sprint(c.err) || !bytes.Equal(claimed.data, c.data) {
			return c, &approval.Refusal{Minion: p.ID, Effect: "change its pillar", Changes: changes}
		}
	}
	return c, nil
}

func (c compiled) dependsOn(changes approval.Changes) approval.Changes {
	return changes.Where(func(change approval.Change) bool { return c.reads.Grain(change.Grain) })
}

func (r Round) compile(ctx context.Context, p *Placed, grains *value.Map) (c compiled) {
	defer func() {
		if fault := recover(); fault != nil {
			c.err = fmt.Errorf("compiling the pillar hit a fault in Natron: %v", fault)
		}
	}()
	git := r.fromGit(ctx)
	if git.Err != nil {
		return compiled{err: fmt.Errorf("git pillar: %w", git.Err), reads: &pillar.Reads{}}
	}
	if len(p.Grains.platform)+len(p.Grains.others) > 0 {
		c.reads = &pillar.Reads{}
	}
	request := pillar.Request{
		Trees: r.trees, External: git.trees, Cache: &r.rendered, PinID: true, Reads: c.reads,
		Pillarenv: p.chosen.Pillarenv, Saltenv: p.chosen.Saltenv, Classifier: p.parameters,
	}
	if data, ok := pillar.Recall(ctx, p.ID, grains, p.Trusted, request); ok {
		c.data = data
		return c
	}
	// The base environment alone, so that no host can choose which code the master runs.
	plugins := plugin.Open(ctx, plugin.Options{Trees: tree.Local(r.roots.Files(ctx).Roots), Environment: "base", Beside: true})
	defer plugins.Close()
	scope := call.NewScope(call.Setup{
		Config: r.cfg.ForHost(p.ID), Grains: grains, Trusted: p.Trusted, Trees: r.trees, GrainsInMemory: true,
		Pillars:   func(context.Context, string) (*value.Map, error) { return value.NewMap(0), nil },
		Functions: r.functions, Templates: &r.templates, Runner: command.System{}, Log: r.log, Plugins: plugins,
	})
	if r.Uplink != nil {
		scope.Uplink = r.Uplink(p.ID)
	}
	data, err := pillar.Encoded(ctx, scope, request)
	var masked diag.List
	for _, problem := range diag.From(err) {
		masked = append(masked, &diag.Diagnostic{Message: scope.Secrets.Text(problem.Error())})
	}
	c.data, c.err = data, masked.Err()
	return c
}

// PackedPillar is Pillar as it is sent to the host.
func (r Round) PackedPillar(ctx context.Context, p *Placed) wire.Pillar {
	data, err := r.encoded(ctx, p)
	packed := wire.Pillar{Data: data, Notice: p.Notice}
	if err != nil {
		r.log.Warn("a minion gets no pillar", "minion", p.ID, "error", err)
	}
	for _, problem := range diag.From(err) {
		packed.Errors = append(packed.Errors, problem.Error())
	}
	return packed
}
