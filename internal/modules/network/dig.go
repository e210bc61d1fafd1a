package network

import (
	"context"
	"errors"
	"net"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/value"
)

// orNothing answers as Salt's dig module does when DNS does not. Formulas rely on that to run on isolated hosts.
func orNothing(ctx context.Context, s *call.Scope, lookup call.Query) (value.Value, error) {
	found, err := lookup.Call(ctx, s)
	if _, unanswered := errors.AsType[*net.DNSError](err); unanswered && ctx.Err() == nil {
		s.Log.WarnContext(ctx, "DNS gave no answer, so dig gives an empty list", "error", err)
		return value.NewList(), nil
	}
	return found, err
}

// DigA is dnsutil.A, but logs a warning and returns an empty list if DNS does not answer.
type DigA struct{ A }

func (f DigA) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	return orNothing(ctx, s, f.A)
}

// DigAAAA is dnsutil.AAAA, but logs a warning and returns an empty list if DNS does not answer.
type DigAAAA struct{ AAAA }

func (f DigAAAA) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	return orNothing(ctx, s, f.AAAA)
}

// DigNS is dnsutil.NS, but logs a warning and returns an empty list if DNS does not answer.
type DigNS struct{ NS }

func (f DigNS) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	return orNothing(ctx, s, f.NS)
}

// DigMX is dnsutil.MX, but logs a warning and returns an empty list if DNS does not answer.
type DigMX struct{ MX }

func (f DigMX) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	return orNothing(ctx, s, f.MX)
}
