package plugin

import (
	"context"
	"fmt"
	"strings"

	"github.com/natron-cm/natron/grains"
	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/value"
)

// Begin implements call.Plugins.
func (j *Job) Begin(ctx context.Context, s *call.Scope, request call.Request) error {
	name := request.Function
	if call.ModuleOf(name) == "state" {
		j.chosen = request.Kwargs.Text("saltenv")
	}
	f, builtIn := s.Functions[name]
	refreshes := name == "saltutil.refresh_grains" || strings.HasPrefix(name, "saltutil.sync_")
	if builtIn && !refreshes && f.Needs&call.NeedsFiles == 0 && (!j.atHand.Load() || call.ModuleOf(name) == "test") {
		return nil
	}
	own, _, err := j.own(s)
	var e *environment
	if err == nil {
		e, err = j.environment(s, own)
	}
	if err != nil {
		// The function meets this itself if it needs the tree, and reports it in its own way.
		s.Log.DebugContext(ctx, "the tree's plugins cannot be listed", "error", err)
		return nil
	}
	return e.refreshGrains(ctx, s)
}

func (e *environment) refreshGrains(ctx context.Context, s *call.Scope) error {
	sources, err := e.index(grainKind)
	if err != nil {
		return err
	}
	given := value.NewMap(len(sources))
	for _, from := range sources {
		// As in Salt, grains come before pillar, which is compiled from them.
		own, err := errand{environment: e, scope: s.WithPillar(&value.Map{}), from: from}.grains(ctx)
		if given.Set(from.file, own); err != nil {
			s.Log.WarnContext(ctx, "a plugin's grains stay as they were", "plugin", from.file, "error", err)
			given.Set(from.file, nil)
		}
	}
	changed, err := grains.KeepFromPlugins(s.Config, given)
	if err != nil || !changed {
		return err
	}
	collected, err := grains.Collect(ctx, s.Config, s.Log)
	if err != nil {
		return err
	}
	s.Grains.Clear()
	s.Grains.Update(collected)
	if s.GrainsChanged == nil {
		return nil
	}
	return s.GrainsChanged(ctx)
}

func (r errand) grains(ctx context.Context) (*value.Map, error) {
	d, err := r.describe()
	if err != nil || d.Grains == nil {
		return &value.Map{}, err
	}
	answer, err := r.ask(ctx, "grains")
	own, ok := answer.(*value.Map)
	if err == nil && !ok {
		err = fmt.Errorf("want a mapping of grains, not a %s", value.TypeName(answer))
	}
	return own, err
}

// Pillar implements call.Plugins.
func (j *Job) Pillar(ctx context.Context, s *call.Scope, source call.Request, id string, soFar *value.Map) (result value.Value, failure error) {
	name := source.Function
	failure = fmt.Errorf("Natron has git, cmd_yaml and cmd_json, and no plugin %s/%s or %s/%s.py gives pillar", programFolder, name, pillarKind, name)
	err := j.search(s, pillarKind, only(name), func(r errand, d description, err error) bool {
		if err != nil {
			failure = err
		} else if d.Pillar != nil {
			result, failure = r.ask(ctx, "pillar", "id", id, "pillar", soFar, "args", value.Tuple(source.Args), "kwargs", source.Kwargs.Clone())
		}
		return d.Pillar == nil
	})
	if err != nil {
		return nil, err
	}
	return result, failure
}
