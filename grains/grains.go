// Package grains owns the facts about a host: those that it detects, under Salt's names,
// and those from facts.d, the grains file and the configuration.
package grains

import (
	"context"
	"log/slog"

	"github.com/natron-cm/natron/internal/config"
	"github.com/natron-cm/natron/internal/value"
)

// A collector adds the grains that it can find, and may read those of the collectors before it.
// None starts a program or asks DNS, so that every call can afford them all.
type collector func(g *value.Map)

// Collect returns a host's grains. From weakest to strongest they are the detected ones,
// external facts, those of plugins, the grains file, and the grains setting. An external fact that cannot be
// read is logged and left out, as Facter does, so that it cannot take a host out of reach.
func Collect(ctx context.Context, cfg *config.Minion, log *slog.Logger) (*value.Map, error) {
	g := value.NewMap(96)
	g.Update(value.MapOf("id", cfg.ID, "master", cfg.Master, "server_id", serverID(cfg.ID)))
	for _, collect := range append(platformCollectors(), names, interfaces, gateways, process, locale, compatibility) {
		collect(g)
	}
	facts, problems := externalFacts(ctx, cfg)
	for _, problem := range problems {
		log.WarnContext(ctx, "external facts left out", "error", problem)
	}
	g.Update(facts)
	plugins, err := readPluginGrains(cfg)
	if err != nil {
		log.WarnContext(ctx, "the grains of plugins are left out", "error", err)
	}
	for _, given := range plugins.All() {
		own, _ := given.(*value.Map)
		g.Update(own)
	}
	stored, err := readFile(cfg)
	if err != nil {
		return nil, err
	}
	strategy := value.MergeOptions{Strategy: "overwrite"}
	if cfg.GrainsDeepMerge {
		strategy.Strategy = "recurse"
	}
	for _, layer := range []*value.Map{stored, cfg.Grains.Copy()} {
		if err := value.Merge(g, layer, strategy); err != nil {
			return nil, err
		}
	}
	return g, nil
}

func setAll(g *value.Map, pairs ...value.Value) {
	for i := 0; i < len(pairs); i += 2 {
		g.Set(pairs[i], pairs[i+1])
	}
}
