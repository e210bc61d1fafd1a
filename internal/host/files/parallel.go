package files

import (
	"context"
	"errors"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/natron-cm/natron/internal/host"
)

// Workers is how many files are compared or written at once. Most of a write is waiting for the disk.
const Workers = 8

// Together is Sequence for changes that do not depend on each other.
func Together(changes ...Change) Change {
	all := Sequence(changes...)
	all.Apply = func(ctx context.Context, w host.Writer) error {
		return InParallel(ctx, Workers, len(changes), func(i int) error { return changes[i].Apply(ctx, w) })
	}
	return all
}

// InParallel calls do for 0 to count-1, and starts no more calls once one has failed.
func InParallel(ctx context.Context, limit, count int, do func(i int) error) error {
	var taken atomic.Int64
	work := func(ctx context.Context) error {
		for ctx.Err() == nil {
			i := int(taken.Add(1)) - 1
			if i >= count {
				break
			}
			if err := do(i); err != nil {
				return err
			}
		}
		return nil
	}
	if limit == 1 { // On the caller's goroutine, which catches the failure of a deferred value.
		return errors.Join(work(ctx), ctx.Err())
	}
	group, failed := errgroup.WithContext(ctx)
	for range min(limit, count) {
		group.Go(func() error { return work(failed) })
	}
	return errors.Join(group.Wait(), ctx.Err())
}
