package call

import (
	"context"
	"fmt"
	"strings"
	"sync"

	"github.com/natron-cm/natron/internal/secret"
	"github.com/natron-cm/natron/internal/value"
)

// deferredCalls holds the answers of a job's deferred calls, so that each is made once.
type deferredCalls struct{ answers sync.Map }

// Adopt makes data this job's own: it learns the secrets in it, and binds its deferred values.
func (s *Scope) Adopt(ctx context.Context, data *value.Map) {
	value.Walk(data, func(key, v value.Value, origin *value.Origin) value.Value {
		if d, ok := v.(*value.Deferred); ok {
			return d.BoundTo(func() (value.Value, error) { return s.Resolve(ctx, d) })
		}
		s.Secrets.Learn(key, v, origin)
		return v
	})
}

// LoadPillar returns the host's pillar for a pillarenv, compiled anew.
func (s *Scope) LoadPillar(ctx context.Context, pillarenv string) (*value.Map, error) {
	pillar, err := s.Pillars(ctx, pillarenv)
	if err == nil {
		s.noPillar.Store(pillar.Len() == 0)
		s.Adopt(ctx, pillar)
	}
	return pillar, err
}

// Resolve makes a deferred call, or returns its earlier answer. A mapping
// among its arguments holds named ones, and any may be deferred itself.
func (s *Scope) Resolve(ctx context.Context, d *value.Deferred) (value.Value, error) {
	once, _ := s.deferred.answers.LoadOrStore(d.Notation(), sync.OnceValues(func() (value.Value, error) {
		request := ListedRequest(d.Function, value.Copy(value.Tuple(d.Args)))
		all := value.MapOf("args", &value.List{Items: request.Args}, "kwargs", request.Kwargs)
		s.Adopt(ctx, all)
		// The value may be first used by a parallel state, or in the midst of another function.
		caller := *s
		caller.retcode, caller.depth, caller.deferring = new(int), 1, true
		result, err := caller.Invoke(ctx, request)
		if err == nil && result.Retcode != 0 {
			err = fmt.Errorf("exit code %d", result.Retcode)
		}
		if err != nil {
			// The cause is not wrapped: a dry run must not take a missing secret for one that is about to be made.
			return nil, fmt.Errorf("deferred %s failed: %s", d.Function, strings.TrimPrefix(err.Error(), d.Function+": "))
		}
		s.Secrets.Add(result.Value, secret.Fetched)
		return result.Value, nil
	}))
	answer, err := once.(func() (value.Value, error))()
	return value.Copy(answer), err
}

// IsDeferred reports whether the running function is the one that a deferred value names.
func (s *Scope) IsDeferred() bool { return s.deferring && s.depth == 2 }

// Reveal lets the job's answer show secrets up to a level. It holds only for the job's own
// function, so no template or state can ask for it, and never for secret.Fetched.
func (s *Scope) Reveal(level secret.Level) {
	if s.IsDirect() {
		*s.revealed = min(level, secret.Marked)
	}
}

// Masked returns v as it may leave the job.
func (s *Scope) Masked(v value.Value) value.Value { return s.Secrets.Value(v, secret.Guessed) }
