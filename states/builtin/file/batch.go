package file

import (
	"context"

	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/files"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states"
)

// batch is one step that updates many paths at once.
type batch struct {
	paths   []string
	updates []update
}

func (b batch) addTo(plan *states.Plan) {
	if len(b.paths) == 0 {
		return
	}
	preview := value.NewMap(len(b.paths))
	changes := make([]files.Change, len(b.paths))
	for i, u := range b.updates {
		if changes[i] = u.change; u.preview == nil {
			u.preview = u.described
		}
		preview.Set(b.paths[i], u.preview)
	}
	plan.AddReporting(preview, b.apply).Foresee = files.Sequence(changes...).Foresee
}

// apply reports what was done even if some of it fails.
func (b batch) apply(ctx context.Context, w host.Writer) (states.Outcome, error) {
	done := make([]bool, len(b.paths))
	err := files.InParallel(ctx, files.Workers, len(b.paths), func(i int) error {
		err := b.updates[i].change.Apply(ctx, w)
		done[i] = err == nil
		return err
	})
	described := value.NewMap(len(b.paths))
	for i, path := range b.paths {
		if done[i] {
			described.Set(path, b.updates[i].described)
		}
	}
	return states.Outcome{Changes: described}, err
}
