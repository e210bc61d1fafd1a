package classify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/natron-cm/natron/internal/match"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/master/access"
	"github.com/natron-cm/natron/master/approval"
	"github.com/natron-cm/natron/master/registry"
)

// Target is a target expression, as an operator gave it.
type Target struct {
	Expression string
	Kind       match.Kind
	Delimiter  string
	// Strict makes it a problem if a host matches only by grains that are not approved.
	Strict bool
}

// Selection is who a target means.
type Selection struct {
	IDs []string // Sorted.
	// Problems says why some of IDs must not get the job. Leaving them out would hide from
	// the operator a name that is misspelt, or a host whose broken pillar might have matched.
	Problems map[string]error
}

// Select resolves a target among the accepted minions.
func (r Round) Select(ctx context.Context, t Target) (Selection, error) {
	target, err := match.ParseDelimited(t.Expression, t.Kind, r.cfg.Nodegroups, cmp.Or(t.Delimiter, ":"))
	if err != nil {
		return Selection{}, err
	}
	accepted, grant := r.registry.IDs(), access.Of(ctx)
	if grant.IsLimited() {
		accepted = slices.DeleteFunc(slices.Clone(accepted), func(id string) bool { return !grant.Sees(id) })
	}
	if named, ok := target.IDs(); ok {
		return selectNamed(named, accepted), nil
	}
	matched, problems := make([]bool, len(accepted)), make([]error, len(accepted))
	var next atomic.Int64
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), len(accepted)) {
		workers.Go(func() {
			for i := next.Add(1) - 1; i < int64(len(accepted)) && ctx.Err() == nil; i = next.Add(1) - 1 {
				matched[i], problems[i] = r.matches(ctx, target, accepted[i], t.Strict)
			}
		})
	}
	workers.Wait()
	selection := Selection{Problems: map[string]error{}}
	for i, id := range accepted {
		if _, refused := errors.AsType[*approval.Refusal](problems[i]); refused {
			selection.Problems[id] = problems[i]
		} else if problems[i] != nil && !errors.Is(problems[i], registry.ErrUnknown) {
			selection.Problems[id] = fmt.Errorf("cannot tell whether the target means this minion: %w", problems[i])
		} else if !matched[i] {
			continue
		}
		selection.IDs = append(selection.IDs, id)
	}
	return selection, ctx.Err()
}

// matches goes by the grains that a host claims, as Salt does, but by the pillar that its approved grains give it.
func (r Round) matches(ctx context.Context, target *match.Target, id string, strict bool) (bool, error) {
	h, err := r.Classify(id)
	if err != nil {
		return false, err
	}
	compile := sync.OnceValues(func() (*value.Map, error) {
		if !access.Of(ctx).SeesPillar(id) {
			return nil, fmt.Errorf("%w: targeting by pillar needs a rule with pillar: True", access.ErrDenied)
		}
		placed, err := r.Place(ctx, h, Asked{})
		if err != nil {
			return nil, err
		}
		c, _ := r.check(ctx, placed)
		if c.err != nil {
			return nil, c.err
		}
		return c.data.Map()
	})
	by := func(grains *value.Map) (bool, error) {
		return target.Matches(match.Host{ID: id, Grains: grains, Trusted: h.Trusted, Pillar: compile})
	}
	matched, err := by(h.Grains.Claimed)
	if !matched || err != nil || !strict {
		return matched, err
	}
	if matched, err = by(h.Grains.Approved); matched || err != nil {
		return matched, err
	}
	changes := slices.Concat(h.Grains.others, h.Grains.platform)
	return false, &approval.Refusal{Minion: id, Effect: "make it a target of this job", Changes: changes}
}

// selectNamed matches nothing if it knows none of the names.
func selectNamed(named, accepted []string) Selection {
	selection := Selection{IDs: slices.Compact(slices.Sorted(slices.Values(named))), Problems: map[string]error{}}
	for _, id := range selection.IDs {
		if _, ok := slices.BinarySearch(accepted, id); !ok {
			selection.Problems[id] = fmt.Errorf("%s %w", id, registry.ErrUnknown)
		}
	}
	if len(selection.Problems) == len(selection.IDs) {
		return Selection{}
	}
	return selection
}
