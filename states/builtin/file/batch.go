package file

import (
	"context"
	"errors"

	"golang.org/x/sync/errgroup"

	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/files"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states"
)

// workers is how many files are compared or written at once. Most of a write is waiting for the disk.
const workers = 8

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
	err := inParallel(ctx, workers, len(b.paths), func(i int) error {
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

// inParallel calls do for 0 to count-1, and starts no more calls once one has failed.
func inParallel(ctx context.Context, limit, count int, do func(i int) error) error {
	stride := func(ctx context.Context, first int) error {
		for i := first; i < count && ctx.Err() == nil; i += limit {
			if err := do(i); err != nil {
				return err
			}
		}
		return nil
	}
	if limit == 1 { // On the caller's goroutine, which catches the failure of a deferred value.
		return errors.Join(stride(ctx, 0), ctx.Err())
	}
	group, failed := errgroup.WithContext(ctx)
	for first := range min(limit, count) {
		group.Go(func() error { return stride(failed, first) })
	}
	return errors.Join(group.Wait(), ctx.Err())
}
