package packages

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/text/glob"
	"github.com/natron-cm/natron/internal/value"
)

// Database is what is installed. It is read only.
type Database struct {
	Installed map[string][]string // Versions by name. RPM can have several, as of the kernel.
	Residual  map[string]string   // Packages that are removed but for their configuration, or half installed.
	origins   map[string]string   // FreeBSD's names, by origins such as www/nginx.
	provided  map[string]string   // Names, by what they provide, where the listing tells.
	held      []string            // Likewise.
}

func newDatabase() *Database {
	return &Database{Installed: map[string][]string{}, Residual: map[string]string{}, origins: map[string]string{}, provided: map[string]string{}}
}

func (d *Database) add(name, version string) { d.Installed[name] = append(d.Installed[name], version) }

// Find lists the installed packages that a name, an origin or a pattern stands for.
func (d *Database) Find(name string) []string {
	if origin, ok := d.origins[name]; ok {
		name = origin
	}
	return matching(d.Installed, name)
}

// FindResidual is Find for the packages that only a purge removes.
func (d *Database) FindResidual(name string) []string { return matching(d.Residual, name) }

func matching[V any](packages map[string]V, pattern string) []string {
	if _, ok := packages[pattern]; ok {
		return []string{pattern}
	} else if !glob.IsPattern(pattern) {
		return nil
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(packages)), func(name string) bool { return !glob.Match(pattern, name) })
}

// Versions lists the installed versions of what Find finds.
func (d *Database) Versions(name string) (versions []string) {
	for _, found := range d.Find(name) {
		versions = append(versions, d.Installed[found]...)
	}
	return versions
}

// Version is Versions as Salt prints them.
func (d *Database) Version(name string) string { return strings.Join(d.Versions(name), ",") }

// Changes describes, as Salt does, how a later database differs.
func (d *Database) Changes(later *Database) *value.Map {
	changes := value.NewMap(0)
	names := slices.Concat(slices.Collect(maps.Keys(d.Installed)), slices.Collect(maps.Keys(later.Installed)), slices.Collect(maps.Keys(d.Residual)))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		from, to := d.Version(name), later.Version(name)
		if from == "" && to == "" && later.Residual[name] == "" {
			from = d.Residual[name]
		}
		if from != to {
			changes.Set(name, value.MapOf("old", from, "new", to))
		}
	}
	return changes
}

// Database reads what is installed: once, and again only after a program has run that may have changed it.
func (m Manager) Database(ctx context.Context, h host.Reader) (*Database, error) {
	if foreseen := host.Forecast[forecast](h).database; foreseen != nil {
		return foreseen, nil
	}
	return host.Cached(h, func() (*Database, error) { return m.p.list(ctx, h) })
}

type heldNames []string

// Held lists the packages that the manager is told to leave as they are.
func (m Manager) Held(ctx context.Context, h host.Reader) ([]string, error) {
	held, err := host.Cached(h, func() (heldNames, error) { return m.p.holds(ctx, h) })
	foreseen := host.Forecast[forecast](h).held
	held = slices.DeleteFunc(slices.Concat(held, slices.Collect(maps.Keys(foreseen))), func(name string) bool {
		is, known := foreseen[name]
		return known && !is
	})
	slices.Sort(held)
	return slices.Compact(held), err
}

type forecast struct {
	database *Database
	held     map[string]bool
}

// Foresee records, in a dry run, that packages would have these versions; "" is removed.
func (d *Database) Foresee(h host.Reader, versions map[string]string, purged bool) {
	f := host.Forecast[forecast](h)
	if f.database == nil {
		own := *d
		own.Installed, own.Residual = maps.Clone(d.Installed), maps.Clone(d.Residual)
		f.database = &own
	}
	for name, version := range versions {
		if delete(f.database.Installed, name); version != "" {
			f.database.add(name, version)
		}
		if purged || version != "" {
			delete(f.database.Residual, name)
		}
	}
}

// ForeseeHold records, in a dry run, what SetHeld would do.
func ForeseeHold(h host.Reader, names []string, held bool) {
	f := host.Forecast[forecast](h)
	if f.held == nil {
		f.held = map[string]bool{}
	}
	for _, name := range names {
		f.held[name] = held
	}
}
