package call

import (
	"context"
	"errors"

	"github.com/natron-cm/natron/internal/jinja"
	"github.com/natron-cm/natron/internal/value"
)

// Offline takes the place of the host in a job that may only read its trees.
// Whatever would reach further asks it first, or fails with ErrOffline.
type Offline interface {
	jinja.Guide
	// Knows reports whether a function that is not in the table exists elsewhere. A name that ends in a dot is a module.
	Knows(function string) bool
	// Answer gives what stands in for a call's result. It declines only calls whose Effect is Computes, and those of plugins that may run.
	Answer(ctx context.Context, s *Scope, request Request) (answer value.Value, ok bool)
}

// ErrOffline is the error for what cannot be had without a live host.
var ErrOffline = errors.New("it needs a live host: " + value.StandIn("host"))

// Has reports whether Invoke knows a function.
func (s *Scope) Has(function string) bool {
	_, ok := s.Functions[function]
	if !ok {
		_, ok, _ = s.plugged(function) // As in Salt, what cannot be loaded is not there.
	}
	return ok || s.Offline != nil && s.Offline.Knows(function)
}

func (s *Scope) standIn(ctx context.Context, request Request) (Result, bool) {
	if s.Offline == nil || !s.Has(request.Function) {
		return Result{}, false
	}
	answer, ok := s.Offline.Answer(ctx, s, request)
	if ok {
		s.Observe()
	}
	return Result{Value: answer}, ok
}
