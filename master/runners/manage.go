package runners

import (
	"context"
	"fmt"
	"strings"

	"golang.org/x/mod/semver"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/match"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/internal/version"
	"github.com/natron-cm/natron/master/classify"
	"github.com/natron-cm/natron/master/registry"
)

// Targeted holds the arguments that choose minions.
type Targeted struct {
	Target []string `arg:"tgt"`                     // Which minions to report on; all if unset.
	Kind   string   `arg:"tgt_type" default:"glob"` // The kind of target.
	_      struct{} `inert:"timeout,gather_job_timeout"`
}

// split sorts the chosen minions by whether they would get a job.
func (t Targeted) split(ctx context.Context, s *call.Scope) (up, down []string, err error) {
	master := masterOf(s)
	target := classify.Target{Expression: "*"}
	if t.Target != nil {
		target = classify.Target{Expression: strings.Join(t.Target, ","), Kind: match.Kind(t.Kind)}
	}
	selection, err := master.Classifier.Round().Select(ctx, target)
	for _, id := range selection.IDs {
		if problem := selection.Problems[id]; problem != nil {
			return nil, nil, fmt.Errorf("%s: %w", id, problem)
		}
		if _, presence := master.Registry.Locate(id); presence == registry.Present {
			up = append(up, id)
		} else {
			down = append(down, id)
		}
	}
	return up, down, err
}

// Status lists the minions that are up and those that are down. It answers at once, from the master's own knowledge.
type Status struct {
	_ struct{} `inert:"output"`
	Targeted
}

// Call implements call.Query.
func (f Status) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	up, down, err := f.split(ctx, s)
	return value.MapOf("up", value.ListOf(up), "down", value.ListOf(down)), err
}

// Up lists the minions that are connected and answering.
type Up struct{ Targeted }

// Call implements call.Query.
func (f Up) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	up, _, err := f.split(ctx, s)
	return value.ListOf(up), err
}

// Down lists the accepted minions that are not connected, or have stopped answering.
type Down struct {
	_ struct{} `unsupported:"removekeys"`
	Targeted
}

// Call implements call.Query.
func (f Down) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	_, down, err := f.split(ctx, s)
	return value.ListOf(down), err
}

// Versions groups the minions by how their release of Natron compares with the master's.
type Versions struct{}

// Call implements call.Query.
func (Versions) Call(_ context.Context, s *call.Scope) (value.Value, error) {
	minions, groups := masterOf(s).Registry, value.NewMap(0)
	for _, id := range minions.IDs() {
		label, release := "Minion offline", value.Value(false)
		if _, presence := minions.Locate(id); presence == registry.Present {
			if _, report, err := minions.Lookup(id); err == nil {
				label, release = compareRelease(report.Release), report.Release
			}
		}
		group, ok := groups.At(label).(*value.Map)
		if !ok {
			group = value.NewMap(0)
			groups.Set(label, group)
		}
		group.Set(id, release)
	}
	groups.Set("Master", version.Number())
	return groups, nil
}

// compareRelease gives Salt's labels.
func compareRelease(release string) string {
	switch semver.Compare("v"+release, "v"+version.Number()) {
	case -1:
		return "Minion requires update"
	case 1:
		return "Minion newer than master"
	}
	return "Up to date"
}
