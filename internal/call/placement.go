package call

import (
	"context"

	"github.com/natron-cm/natron/internal/tree"
)

// Placement is what the master has decided about a host, for one job.
type Placement struct {
	Environment string   // If set, it serves in place of any other that is named.
	Classes     []string // SLS names to add to the top file's.
	Notice      string   // Says which choice of the host's was overridden, if one was.
}

// Place returns a scope of the same job that has Placed set, and that is in the environment that the master names.
func (s *Scope) Place(ctx context.Context) (*Scope, error) {
	if s.Placement == nil {
		return s, nil
	}
	placed, err := s.Placement(ctx)
	if err != nil {
		return nil, err
	}
	derived := *s
	derived.Placement, derived.Placed = nil, placed
	if name := placed.Environment; name != "" {
		settings := *s.Config
		settings.Saltenv, settings.Opts = name, settings.Opts.Clone()
		settings.Opts.Set("saltenv", name)
		derived.Config, derived.Saltenv = &settings, name
	}
	return &derived, nil
}

// Environment returns the environment that serves for a name.
func (s *Scope) Environment(name string) string {
	bound := s.Placed.Environment
	if bound == "" || name == bound {
		return name
	}
	if name != "" {
		if _, said := s.overridden.LoadOrStore(name, true); !said {
			s.Log.Warn("an environment was overridden by the master", "named", name, "environment", bound)
		}
	}
	return bound
}

// Tree returns an environment's files; "" means the scope's own.
func (s *Scope) Tree(ctx context.Context, saltenv string) (tree.Tree, error) {
	s, err := s.Place(ctx)
	if err != nil {
		return nil, err
	}
	if saltenv == "" {
		saltenv = s.Saltenv
	}
	return s.Trees.Tree(ctx, s.Environment(saltenv))
}
