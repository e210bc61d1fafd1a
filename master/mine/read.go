package mine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/match"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/master/access"
	"github.com/natron-cm/natron/master/classify"
	"github.com/natron-cm/natron/transport/wire"
)

// ForMinion answers a minion's query, as call.Uplink's Mine does.
func (m *Mine) ForMinion(ctx context.Context, reader string, query call.MineQuery) (*value.Map, error) {
	round := m.classifier.Round()
	return m.read(ctx, query, m.readableBy(ctx, round, reader), func(h *classify.Host) match.Host { return described(ctx, round, h, h.Grains.Upgraded) })
}

// ForOperator answers within the rights in ctx. An operator with limits does not read what allow_tgt guards.
func (m *Mine) ForOperator(ctx context.Context, query call.MineQuery) (*value.Map, error) {
	g, round := access.Of(ctx), m.classifier.Round()
	mayRead := func(owner string, entry wire.MineEntry) bool {
		return g.Sees(owner) && (entry.Readers == "" || g.SeesPillar(owner))
	}
	return m.read(ctx, query, mayRead, func(h *classify.Host) match.Host {
		host := described(ctx, round, h, h.Grains.Upgraded)
		if !g.SeesPillar(h.ID) {
			host.Pillar = nil
		}
		return host
	})
}

// readableBy judges allow_tgt by the reader's approved grains, so no claim of its own gets it in.
func (m *Mine) readableBy(ctx context.Context, round classify.Round, reader string) func(string, wire.MineEntry) bool {
	h, unknown := round.Classify(reader)
	var self match.Host
	if unknown == nil {
		self = described(ctx, round, h, h.Grains.Approved)
	}
	verdicts := map[[2]string]bool{}
	return func(_ string, entry wire.MineEntry) bool {
		rule := [2]string{entry.Readers, entry.ReadersKind}
		allowed, judged := verdicts[rule]
		if entry.Readers == "" || judged || unknown != nil {
			return allowed || entry.Readers == ""
		}
		target, err := match.ParseExact(entry.Readers, match.Kind(entry.ReadersKind), m.cfg.Nodegroups)
		if err == nil {
			allowed, err = target.Matches(self)
		}
		verdicts[rule] = allowed && err == nil
		return verdicts[rule]
	}
}

type compilingKey struct{}

var errCircular = errors.New("a pillar file cannot read the mine by a pillar target")

func described(ctx context.Context, round classify.Round, h *classify.Host, grains *value.Map) match.Host {
	return match.Host{ID: h.ID, Grains: grains, Trusted: h.Trusted, Pillar: sync.OnceValues(func() (*value.Map, error) {
		if ctx.Value(compilingKey{}) != nil {
			return nil, errCircular
		}
		placed, err := round.Place(ctx, h, classify.Asked{})
		if err != nil {
			return nil, err
		}
		return round.Pillar(ctx, placed)
	})}
}

func (m *Mine) read(ctx context.Context, query call.MineQuery, mayRead func(owner string, entry wire.MineEntry) bool,
	describe func(*classify.Host) match.Host,
) (*value.Map, error) {
	target, err := match.ParseExact(query.Target, match.Kind(query.Kind), m.cfg.Nodegroups)
	if err != nil {
		return nil, err
	} else if len(query.Functions) > maxEntries {
		return nil, fmt.Errorf("at most %d entries can be asked for", maxEntries)
	}
	names, found := slices.Compact(slices.Sorted(slices.Values(query.Functions))), &value.Map{}
	for _, id := range m.registry.IDs() {
		kept, ok := m.shelves.Load(id)
		if !ok {
			continue
		}
		r := kept.(*shelf).held.Load()
		var entries []wire.MineEntry
		for _, name := range names {
			if i := r.index(name); i >= 0 && mayRead(id, r.Entries[i]) {
				entries = append(entries, r.Entries[i])
			}
		}
		h, err := m.classifier.Classify(id)
		if len(entries) == 0 || err != nil {
			continue
		}
		// An answer that silently lacked a host could take it out of a load balancer. The cause may quote that host's pillar.
		if matched, err := target.Matches(describe(h)); errors.Is(err, errCircular) {
			return nil, err
		} else if err != nil {
			m.log.Warn("cannot tell whether a target in the mine means a minion", "minion", id, "error", err)
			return nil, fmt.Errorf("cannot tell whether the target means %s; the master's log says why", id)
		} else if matched {
			add(found, id, entries)
		}
	}
	return found, ctx.Err()
}

func add(found *value.Map, id string, entries []wire.MineEntry) {
	for _, entry := range entries {
		byMinion, ok := found.At(entry.Name).(*value.Map)
		if !ok {
			byMinion = &value.Map{}
			found.Set(entry.Name, byMinion)
		}
		data, _ := entry.Data.Value() // It was checked when it was stored.
		byMinion.Set(id, data)
	}
}

// ForPillar lets a host's pillar files read the mine, as that host.
func (m *Mine) ForPillar(id string) call.Uplink { return pillarUplink{m, id} }

type pillarUplink struct {
	mine *Mine
	id   string
}

var errInPillar = errors.New("a pillar file can read the mine, but cannot send or publish")

func (u pillarUplink) Mine(ctx context.Context, query call.MineQuery) (*value.Map, error) {
	return u.mine.ForMinion(context.WithValue(ctx, compilingKey{}, true), u.id, query)
}

func (pillarUplink) SendEvent(context.Context, string, *value.Map) error { return errInPillar }
func (pillarUplink) Publish(context.Context, call.MineChange) error      { return errInPillar }
func (pillarUplink) Reload(context.Context) error                        { return errInPillar }
