package pillar

import (
	"context"
	"strings"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/memo"
	"github.com/natron-cm/natron/internal/render"
	"github.com/natron-cm/natron/internal/secret/seal"
	"github.com/natron-cm/natron/internal/value"
)

// render returns a file's data, which is only to be read.
func (c *compiler) render(ctx context.Context, file render.File) (value.Value, error) {
	vars, err := value.Encode(file.Vars.Clone())
	if err != nil {
		return nil, err
	}
	identity := strings.Join([]string{"sls", file.Saltenv, file.Name, file.SLS, string(vars)}, "\x00")
	return c.cachedFile(ctx, identity, isLarge(ctx, file.Tree, file.Name), func(r *recorder) (value.Value, error) { return c.renderInto(ctx, r, file) })
}

func (c *compiler) renderInto(ctx context.Context, r *recorder, file render.File) (value.Value, error) {
	s, recorded := c.isolate(r, file, c.grains.Copy())
	data, err := render.SLS(ctx, s, recorded)
	r.volatile = r.volatile || s.Observed()
	if err != nil {
		return nil, err
	}
	return data, c.guard(ctx, r, file, data, memo.Of[seal.Opened](s.Memo))
}

// isolate makes the world of one render. What the template changes stays in it, and r learns all that it reads.
func (c *compiler) isolate(r *recorder, file render.File, grains *value.Map) (*call.Scope, render.File) {
	if c.opts == nil {
		c.opts = c.scope.Config.Opts.Clone()
	}
	settings, setup := *c.scope.Config, c.scope.Setup
	// Reading this field cannot be recorded, so the host's name is offered only in opts and grains.
	settings.ID, settings.Opts = "", c.opts
	setup.Config, setup.Grains, setup.Trusted = &settings, grains, setup.Trusted.Copy()
	setup.Trees, setup.GrainsChanged, setup.ForPillar = recordedTrees{c.Trees, r}, nil, true
	setup.Pillars = func(context.Context, string) (*value.Map, error) { return value.NewMap(0), nil }
	s := call.NewScope(setup).WithSaltenv(file.Saltenv).Nested()
	s.Grains.Watch(watcher{r, grainInput})
	s.Trusted.Watch(watcher{r, trustedInput})
	c.opts.Watch(watcher{r, optionInput})
	file.Tree, file.Vars = recordedTree{file.Tree, file.Saltenv, r}, file.Vars.Copy()
	return s, file
}
