// Package pkg owns the pkg.* functions.
package pkg

import (
	"context"
	"maps"
	"slices"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/call/args"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/packages"
	"github.com/natron-cm/natron/internal/text/glob"
	"github.com/natron-cm/natron/internal/value"
)

// Functions lists the package's functions.
func Functions() []call.Function {
	return []call.Function{
		call.Observer[Version]("pkg.version"),
		call.Observer[VersionCmp]("pkg.version_cmp"),
		call.Observer[ListPkgs]("pkg.list_pkgs"),
		call.Observer[LatestVersion]("pkg.latest_version"),
		call.Observer[LatestVersion]("pkg.available_version"),
		call.Observer[UpgradeAvailable]("pkg.upgrade_available"),
		call.Observer[ListUpgrades]("pkg.list_upgrades"),
		call.Observer[ListRepoPkgs]("pkg.list_repo_pkgs"),
		call.Observer[ListHolds]("pkg.list_holds"),
		call.Observer[ListRepos]("pkg.list_repos"),
		call.Observer[GetRepo]("pkg.get_repo"),
		call.Observer[FileList]("pkg.file_list"),
		call.Observer[FileDict]("pkg.file_dict"),
		call.Observer[InfoInstalled]("pkg.info_installed"),
		call.Observer[Owner]("pkg.owner"),
		call.Observer[NormalizeName]("pkg.normalize_name"),
		call.Changer[ModRepo]("pkg.mod_repo"),
		call.Changer[DelRepo]("pkg.del_repo"),
		call.Changer[Autoremove]("pkg.autoremove"),
		call.Changer[RefreshDB]("pkg.refresh_db"),
		call.Changer[Install]("pkg.install"),
		call.Changer[Remove]("pkg.remove"),
		call.Changer[Purge]("pkg.purge"),
		call.Changer[Upgrade]("pkg.upgrade"),
		call.Changer[Hold]("pkg.hold"),
		call.Changer[Unhold]("pkg.unhold"),
	}
}

// Listing says how installed versions are reported.
type Listing struct {
	AsList bool `arg:"versions_as_list"` // Give each package's versions as a list, not as text with commas.
}

func (l Listing) versions(db *packages.Database, name string) value.Value {
	if l.AsList {
		return value.ListOf(db.Versions(name))
	}
	return db.Version(name)
}

func database(ctx context.Context, s *call.Scope) (*packages.Database, error) {
	m, err := packages.For(s.Host)
	if err != nil {
		return nil, err
	}
	return m.Database(ctx, s.Host)
}

// Version gives a package's installed version, or "" if it is not installed.
// For several names, or a pattern, it gives a mapping.
type Version struct {
	Names []string `arg:"*"` // The packages.
	Listing
}

// Call implements call.Query.
func (f Version) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	db, err := database(ctx, s)
	if err != nil {
		return nil, err
	}
	if len(f.Names) == 1 && !glob.IsPattern(f.Names[0]) {
		return f.versions(db, f.Names[0]), nil
	}
	all := value.NewMap(len(f.Names))
	for _, pattern := range f.Names {
		names := []string{pattern}
		if glob.IsPattern(pattern) {
			names = db.Find(pattern)
		}
		for _, name := range names {
			all.Set(name, f.versions(db, name))
		}
	}
	return all, nil
}

// VersionCmp compares two versions by the package manager's rules, and gives -1, 0 or 1.
// Where the manager's own program must be asked and is missing, it gives None, as Salt does.
type VersionCmp struct {
	First       args.Text `arg:"pkg1"`         // One version.
	Second      args.Text `arg:"pkg2"`         // The other.
	IgnoreEpoch bool      `arg:"ignore_epoch"` // Leave out their epochs.
}

// Call implements call.Query.
func (f VersionCmp) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	m, err := packages.For(s.Host)
	if err != nil {
		return nil, err
	}
	order, err := m.Compare(ctx, s.Host, string(f.First), string(f.Second), f.IgnoreEpoch)
	if host.IsAbsent(err) {
		return nil, nil
	}
	return order, err
}

// ListPkgs maps every installed package to its version.
type ListPkgs struct {
	Listing
	Removed bool `arg:"removed"` // List instead the packages that are removed but for their configuration.
}

// Call implements call.Query.
func (f ListPkgs) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	db, err := database(ctx, s)
	if err != nil {
		return nil, err
	}
	if f.Removed {
		left := &packages.Database{Installed: map[string][]string{}}
		for name, version := range db.Residual {
			left.Installed[name] = []string{version}
		}
		db = left
	}
	all := value.NewMap(len(db.Installed))
	for _, name := range db.Find("*") {
		all.Set(name, f.versions(db, name))
	}
	return all, nil
}

// Lookup holds the arguments of the functions that consult the repositories.
type Lookup struct {
	Refresh bool `arg:"refresh" default:"true"` // Refresh the package index first.
	packages.Options
}

func (l Lookup) manager(ctx context.Context, s *call.Scope) (packages.Manager, error) {
	m, err := packages.For(s.Host)
	if err == nil && l.Refresh {
		err = m.Refresh(ctx, s.Host, l.Options)
	}
	return m, err
}

// LatestVersion gives the version of a package that would be installed, or "" if nothing
// newer than the installed one is on offer. For several names it gives a mapping.
type LatestVersion struct {
	Names         []string `arg:"*"`              // The packages.
	ShowInstalled bool     `arg:"show_installed"` // Give the version even if it is installed.
	Lookup
}

// Call implements call.Query.
func (f LatestVersion) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	m, err := f.manager(ctx, s)
	if err != nil {
		return nil, err
	}
	offers, err := offered(ctx, s, m, f.Names, f.Options)
	all := value.NewMap(len(f.Names))
	for i, offer := range offers {
		version := offer.Candidate
		if !f.ShowInstalled {
			if version, err = m.Newer(ctx, s.Host, m.Normalize(f.Names[i]), f.Options); err != nil {
				return nil, err
			}
		}
		if len(f.Names) == 1 {
			return version, nil
		}
		all.Set(f.Names[i], version)
	}
	return all, err
}

func offered(ctx context.Context, s *call.Scope, m packages.Manager, names []string, o packages.Options) ([]packages.Offer, error) {
	wants, err := m.Wants(packages.Pairs{}, "", names...)
	if err == nil {
		err = m.Ask(ctx, s.Host, packages.Names(wants), o)
	}
	offers := make([]packages.Offer, len(wants))
	for i := 0; i < len(wants) && err == nil; i++ {
		offers[i], err = m.Offer(ctx, s.Host, wants[i].Name, o)
	}
	if err != nil {
		return nil, err
	}
	return offers, nil
}

// UpgradeAvailable tells whether a newer version of a package is on offer.
type UpgradeAvailable struct {
	Name string `arg:"name,required"` // The package.
	Lookup
}

// Call implements call.Query.
func (f UpgradeAvailable) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	version, err := LatestVersion{Names: []string{f.Name}, Lookup: f.Lookup}.Call(ctx, s)
	return value.Truthy(version), err
}

// ListUpgrades maps each package that can be upgraded to its new version.
type ListUpgrades struct {
	Lookup
	DistUpgrade bool `arg:"dist_upgrade" default:"true"` // apt: include upgrades that add or remove other packages.
}

// Call implements call.Query.
func (f ListUpgrades) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	m, err := f.manager(ctx, s)
	if err != nil {
		return nil, err
	}
	upgrades, err := m.Upgrades(ctx, s.Host, f.DistUpgrade, f.Options)
	all := value.NewMap(len(upgrades))
	for _, name := range slices.Sorted(maps.Keys(upgrades)) {
		all.Set(name, upgrades[name])
	}
	return all, err
}

// ListRepoPkgs maps packages to all their versions that the repositories offer.
type ListRepoPkgs struct {
	Name   string   `arg:"name,required"` // A package.
	Others []string `arg:"*"`             // Further ones.
	packages.Options
}

// Call implements call.Query.
func (f ListRepoPkgs) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	m, err := packages.For(s.Host)
	if err != nil {
		return nil, err
	}
	names := append([]string{f.Name}, f.Others...)
	offers, err := offered(ctx, s, m, names, f.Options)
	all := value.NewMap(len(names))
	for i, offer := range offers {
		if len(offer.Versions) > 0 {
			all.Set(names[i], value.ListOf(offer.Versions))
		}
	}
	return all, err
}

// ListHolds lists the held packages.
type ListHolds struct{}

// Call implements call.Query.
func (ListHolds) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	m, err := packages.For(s.Host)
	if err != nil {
		return nil, err
	}
	held, err := m.Held(ctx, s.Host)
	return value.ListOf(held), err
}
