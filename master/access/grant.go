package access

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/call/args"
	"github.com/natron-cm/natron/internal/match"
	"github.com/natron-cm/natron/internal/text/glob"
	"github.com/natron-cm/natron/internal/value"
)

// ErrDenied is the cause of every refusal.
var ErrDenied = errors.New("not allowed")

// Grant is one operator's rights. The zero Grant is the local operator's and the master's own: no limit.
type Grant struct {
	limited bool
	name    string
	rules   []rule
	trusted func(minion string) *value.Map
}

type grantKey struct{}

// Context makes g the rights of all that is done with the context.
func (g Grant) Context(ctx context.Context) context.Context {
	return context.WithValue(ctx, grantKey{}, g)
}

// Of returns the rights of the operator whose request ctx belongs to.
func Of(ctx context.Context) Grant {
	g, _ := ctx.Value(grantKey{}).(Grant)
	return g
}

// IsLimited reports whether there is anything that the operator may not do.
func (g Grant) IsLimited() bool { return g.limited }

func (g Grant) denied(format string, operands ...any) error {
	return fmt.Errorf("%w: operator %s may not %s", ErrDenied, g.name, fmt.Sprintf(format, operands...))
}

func anyMatches(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return glob.Match(pattern, name) })
}

// grants reports whether some rule covers the minion and is wanted.
func (g Grant) grants(minion string, wanted func(rule) bool) bool {
	if !g.limited {
		return true
	}
	host := match.Host{ID: minion, Trusted: g.trusted(minion)}
	return slices.ContainsFunc(g.rules, func(r rule) bool {
		return wanted(r) && slices.ContainsFunc(r.Targets, func(t target) bool {
			matched, err := t.Matches(host)
			return matched && err == nil
		})
	})
}

// Sees reports whether a minion is in the operator's fleet. Targets are resolved within that
// fleet, so no answer, and no refusal, tells anything of another host.
func (g Grant) Sees(minion string) bool { return g.grants(minion, func(rule) bool { return true }) }

// SeesPillar reports whether the operator may read a minion's secrets, and target it by pillar.
func (g Grant) SeesPillar(minion string) bool {
	return g.grants(minion, func(r rule) bool { return r.Pillar })
}

// MayRead reports whether the operator may see a job of the function, and its result, on the minion.
func (g Grant) MayRead(minion, function string) bool {
	return g.grants(minion, func(r rule) bool { return anyMatches(r.Functions, function) })
}

// MayCall checks a runner.
func (g Grant) MayCall(runner string) error {
	if g.limited && !slices.ContainsFunc(g.rules, func(r rule) bool { return anyMatches(r.Runners, runner) }) {
		return g.denied("call the runner %s", runner)
	}
	return nil
}

// MayRun checks a job. One rule must allow all of it on each minion. f is the zero Function if the master does not know it.
func (g Grant) MayRun(minions []string, request call.Request, f call.Function) error {
	if !g.limited {
		return nil
	}
	if !slices.ContainsFunc(g.rules, func(r rule) bool { return len(r.Targets) > 0 }) {
		return g.denied("run anything: the master's operators.yaml gives that name no targets")
	}
	given := namedArguments(request, f)
	for _, minion := range minions {
		allows := func(r rule) bool { return anyMatches(r.Functions, request.Function) }
		if !g.grants(minion, allows) {
			return g.denied("run %s on %s", request.Function, minion)
		}
		if !g.grants(minion, func(r rule) bool { return allows(r) && r.allowsArguments(given) }) {
			return g.denied("run %s on %s with that saltenv, pillarenv or unmask", request.Function, minion)
		}
	}
	return nil
}

// MayUse reports whether a job of the function may be given an environment's files on the minion.
func (g Grant) MayUse(minion, function, environment string) bool {
	return g.grants(minion, func(r rule) bool { return anyMatches(r.Functions, function) && anyMatches(r.Environments, environment) })
}

// MayOpen reports whether any of the operator's rules names an environment, as an orchestration's files need.
func (g Grant) MayOpen(environment string) bool {
	return !g.limited || slices.ContainsFunc(g.rules, func(r rule) bool { return anyMatches(r.Environments, environment) })
}

func (r rule) allowsArguments(given *value.Map) bool {
	for _, name := range []string{"saltenv", "pillarenv"} {
		if environment := given.At(name); environment != nil && !anyMatches(r.Environments, value.Str(environment)) {
			return false
		}
	}
	return r.Pillar || !value.Truthy(given.At("unmask"))
}

// namedArguments gives positional arguments their names too.
func namedArguments(request call.Request, f call.Function) *value.Map {
	named := request.Kwargs.Clone()
	if f.Type != nil {
		for i, param := range args.Describe(f.Type).Leading() {
			if i < len(request.Args) && request.Args[i] != nil {
				named.Set(param.Name, request.Args[i])
			}
		}
	}
	return named
}
