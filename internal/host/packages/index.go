package packages

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/natron-cm/natron/internal/host"
)

// Index remembers, for one run, whether the lists of what the repositories offer are known to be current.
type Index struct{ Fresh bool }

// Ensure refreshes the index as a state's refresh argument asks: always, never, or if unset once in a run.
func (i *Index) Ensure(ctx context.Context, h host.Reader, m Manager, asked *bool, o Options) error {
	if !*cmp.Or(asked, new(!i.Fresh)) {
		return nil
	}
	err := m.Refresh(ctx, h, o)
	i.Fresh = err == nil
	return err
}

// Refresh fetches the lists of what the repositories offer. They are only the manager's cache, so a
// Reader may: without them no plan could tell what is out of date. Salt's dry runs fetch them too.
func (m Manager) Refresh(ctx context.Context, h host.Reader, o Options) error {
	if info, err := os.Stat(aptLists); m.p == (apt{}) && err == nil && time.Since(info.ModTime()) < time.Duration(o.CacheValidTime)*time.Second {
		return nil
	}
	clear(knownOffers(h))
	return m.run(ctx, h.Query, refresh, nil, o)
}

// offerCache holds offers by name, for each choice of repositories.
type offerCache map[string]map[string]Offer

func knownOffers(h host.Reader) offerCache {
	cache, _ := host.Cached(h, func() (offerCache, error) { return offerCache{}, nil }) // Loading cannot fail.
	return cache
}

// Offer says what the repositories have of a package. Asking about one that is installed asks
// about all that are, so that a run of many pkg.latest states starts one process.
func (m Manager) Offer(ctx context.Context, h host.Reader, name string, o Options) (Offer, error) {
	if err := m.Ask(ctx, h, []string{name}, o); err != nil {
		return Offer{}, err
	}
	offer := knownOffers(h)[o.repositories()][name]
	if offer.Candidate != "" || m.p == (apt{}) { // apt names its own, and may have none.
		return offer, nil
	}
	var err error
	offer.Candidate, err = m.highest(ctx, h, offer.Versions)
	return offer, err
}

func (o Options) repositories() string {
	return fmt.Sprint(o.FromRepo, o.EnableRepo, o.DisableRepo, o.DisableExcludes, o.SetOpt)
}

// Ask loads the offers for several names with one process.
func (m Manager) Ask(ctx context.Context, h host.Reader, names []string, o Options) error {
	cache := knownOffers(h)
	if cache[o.repositories()] == nil {
		cache[o.repositories()] = map[string]Offer{}
	}
	known := cache[o.repositories()]
	names = slices.DeleteFunc(slices.Clone(names), func(name string) bool { _, ok := known[name]; return ok })
	if len(names) == 0 {
		return nil
	}
	db, err := m.Database(ctx, h)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(names, func(name string) bool { return db.Installed[name] != nil }) {
		names = slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(names, maps.Keys(db.Installed)))))
	}
	offers, err := m.p.offers(ctx, h, names, o)
	if err != nil {
		return err
	}
	for _, name := range names {
		known[name] = offers[name]
	}
	return nil
}

func (m Manager) highest(ctx context.Context, h host.Reader, versions []string) (best string, err error) {
	for _, version := range versions {
		order := 1
		if best != "" {
			if order, err = m.Compare(ctx, h, version, best, false); err != nil {
				return "", err
			}
		}
		if order > 0 {
			best = version
		}
	}
	return best, nil
}

// Newer returns the version that the manager would install, or "" if nothing newer than the installed one is on offer.
func (m Manager) Newer(ctx context.Context, h host.Reader, name string, o Options) (string, error) {
	offer, err := m.Offer(ctx, h, name, o)
	if err != nil {
		return "", err
	}
	db, err := m.Database(ctx, h)
	if err != nil {
		return "", err
	}
	installed := db.Versions(name)
	best, err := m.highest(ctx, h, append(installed, offer.Candidate))
	if slices.Contains(installed, best) {
		return "", err
	}
	return best, err
}

// Choose picks the version to install: the manager's own choice if it is wanted, or else the highest that is.
func (m Manager) Choose(ctx context.Context, h host.Reader, w Want, o Options) (string, error) {
	offer, err := m.Offer(ctx, h, w.Name, o)
	if err != nil {
		return "", err
	}
	var allowed []string
	for _, version := range offer.Versions {
		if ok, err := m.Allows(ctx, h, w.Version, version, o); err != nil {
			return "", err
		} else if ok {
			allowed = append(allowed, version)
		}
	}
	switch {
	case slices.Contains(allowed, offer.Candidate):
		return offer.Candidate, nil
	case len(offer.Versions) == 0:
		return "", host.Absentf("No information found for '%s'", w.Name)
	case len(allowed) == 0:
		return "", host.Absentf("no repository offers %s; they have %s", w, strings.Join(offer.Versions, ", "))
	}
	return m.highest(ctx, h, allowed)
}

// Upgrades gives the versions, by name, that Upgrade would install.
func (m Manager) Upgrades(ctx context.Context, h host.Reader, dist bool, o Options) (map[string]string, error) {
	if p, ok := m.p.(apt); ok { // It keeps back what would need other packages added or removed.
		return p.simulate(ctx, h, upgradeOperation(dist), o)
	}
	db, err := m.Database(ctx, h)
	if err != nil {
		return nil, err
	}
	held, upgrades := m.heldIfAny(ctx, h), map[string]string{}
	for name := range db.Installed {
		if version, err := m.Newer(ctx, h, name, o); err != nil {
			return nil, err
		} else if version != "" && !slices.Contains(held, name) {
			upgrades[name] = version
		}
	}
	return upgrades, nil
}

// heldIfAny is Held for a caller that does not need holds to work: a manager that lacks them has none.
func (m Manager) heldIfAny(ctx context.Context, h host.Reader) []string {
	held, _ := m.Held(ctx, h)
	return held
}
