package cluster

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/memo"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/internal/version"
	"github.com/natron-cm/natron/transport/broker"
)

// Functions lists the runners behind `natron cluster`. They need a scope from Term.Attach.
func Functions() []call.Function {
	return []call.Function{call.Observer[Status]("cluster.status"), call.Changer[Remove]("cluster.remove")}
}

// Attach makes s a scope that the runners can be called in.
func (t *Term) Attach(s *call.Scope) { *memo.Of[*Term](s.Memo) = t }

func termOf(s *call.Scope) (*Term, error) {
	if t := *memo.Of[*Term](s.Memo); t != nil && t.Shared() {
		return t, nil
	}
	return nil, errors.New("this master is not in a cluster: `natron cluster init` is the first step to one, and `natron status` shows its minions")
}

// Status describes a cluster: under masters, the role and release of each that is up, and whether its files and pillar are
// the leader's; and under copies, whether each server that keeps the keys and jobs has all of them.
type Status struct{}

// Call implements call.Query.
func (Status) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	t, err := termOf(s)
	if err != nil {
		return nil, err
	}
	compared, err := t.compare(ctx)
	if err != nil {
		return nil, err
	}
	masters := value.MapOf(t.member.Name, value.MapOf("role", "leader", "release", version.Number()))
	for _, name := range slices.Sorted(maps.Keys(compared)) {
		c := compared[name]
		if c.difference == "" {
			c.difference = "same"
		}
		masters.Set(name, value.MapOf("role", "follower", "release", c.release, "trees", c.difference))
	}
	kept, err := t.member.peer.Copies(ctx, streams())
	copies := &value.Map{}
	for _, server := range slices.Sorted(maps.Keys(kept)) {
		copies.Set(server, map[bool]string{true: "current", false: "behind"}[kept[server]])
	}
	return value.MapOf("masters", masters, "copies", copies), err
}

// Remove takes a master that is gone for good out of the cluster, so that another takes over its copy of the keys and jobs.
type Remove struct {
	Name string `arg:"name,required"` // Its cluster_member, as cluster.status lists it.
}

// Run answers True.
func (r Remove) Run(ctx context.Context, s *call.Scope, _ host.Writer) (value.Value, error) {
	t, err := termOf(s)
	if err != nil {
		return nil, err
	}
	embedded, ok := t.member.Broker.(*broker.Embedded)
	if !ok {
		return nil, errors.New("these masters keep no copies; remove a server with the tools of its NATS cluster")
	}
	if _, up := t.ask(ctx, question{})[r.Name]; up || r.Name == t.member.Name {
		return nil, fmt.Errorf("%s is running; stop it first", r.Name)
	}
	return true, embedded.Evict(ctx, r.Name)
}
