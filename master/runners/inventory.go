package runners

import (
	"context"
	"slices"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/offline"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/master/classify"
)

// Inventory describes the accepted minions, up or down, for `natron validate --inventory`: the grains that the
// master goes by, trusted facts and environments. It holds no pillar, and leaves out the minions that have never reported.
type Inventory struct{ Targeted }

// Call implements call.Query.
func (f Inventory) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	up, down, err := f.split(ctx, s)
	if err != nil {
		return nil, err
	}
	hosts := value.NewMap(len(up) + len(down))
	for _, id := range slices.Sorted(slices.Values(slices.Concat(up, down))) {
		h, err := masterOf(s).Classifier.Classify(id)
		if err != nil {
			return nil, err
		}
		if !h.Grains.Upgraded.Has("os") {
			continue
		}
		placed, err := masterOf(s).Classifier.Place(ctx, h, classify.Asked{})
		if err != nil {
			return nil, err
		}
		hosts.Set(id, describe(placed))
	}
	return value.MapOf("version", offline.InventoryVersion, "hosts", hosts), nil
}

// describe gives only the names of the classifier's parameters, as an inventory is kept in a repository.
func describe(p *classify.Placed) *value.Map {
	chosen, parameters := p.Inputs()
	pillar := value.NewMap(parameters.Len())
	for name := range parameters.All() {
		pillar.Set(name, value.StandIn(offline.FromPillar))
	}
	host := value.MapOf("grains", p.Grains.Upgraded.Copy(), "trusted", p.Trusted.Copy())
	for key, v := range value.MapOf("saltenv", chosen.Saltenv, "pillarenv", chosen.Pillarenv, "pillar", pillar).All() {
		if value.Truthy(v) {
			host.Set(key, v)
		}
	}
	return host
}
