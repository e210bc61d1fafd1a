package pkg

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/call/args"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/packages"
	"github.com/natron-cm/natron/internal/value"
)

// RefreshDB fetches the lists of what the repositories offer.
type RefreshDB struct{ packages.Options }

// Run implements call.Action.
func (f RefreshDB) Run(ctx context.Context, s *call.Scope, _ host.Writer) (value.Value, error) {
	_, err := Lookup{Refresh: true, Options: f.Options}.manager(ctx, s)
	return err == nil, err
}

// Selection holds the arguments that say which packages a function acts on.
type Selection struct {
	Name    string         `arg:"name"`    // The package, or several between commas.
	Others  []string       `arg:"*"`       // Further packages.
	Pkgs    packages.Pairs `arg:"pkgs"`    // Several packages, each a name or name: version.
	Version args.Text      `arg:"version"` // The version of the package that name gives.
}

func (f Selection) wants(h host.Reader) (packages.Manager, []packages.Want, error) {
	m, err := packages.For(h)
	if err != nil {
		return m, nil, err
	}
	if f.Name == "" && !f.Pkgs.Given {
		return m, nil, errors.New(`"name" or "pkgs" is required`)
	}
	wants, err := m.Wants(f.Pkgs, string(f.Version), append(strings.Split(f.Name, ","), f.Others...)...)
	return m, wants, err
}

// Install installs packages, and maps each one that changed to its old and new version.
type Install struct {
	Selection
	Sources packages.Pairs `arg:"sources"` // Package files, each as name: URL or path.
	Refresh bool           `arg:"refresh"` // Refresh the package index first.
	packages.Options
}

// Run implements call.Action.
func (f Install) Run(ctx context.Context, s *call.Scope, w host.Writer) (value.Value, error) {
	f.Pkgs.Given = f.Pkgs.Given || f.Sources.Given
	m, wants, err := f.wants(w.Reader)
	if err == nil && f.Refresh {
		err = m.Refresh(ctx, w.Reader, f.Options)
	}
	if err != nil {
		return nil, err
	}
	files, err := m.Files(ctx, s, f.Sources, false)
	if err != nil {
		return nil, err
	}
	return m.Install(ctx, w, append(wants, files...), f.Options)
}

// Removal holds the arguments that pkg.remove and pkg.purge share.
type Removal struct {
	Selection
	packages.Options
}

func (f Removal) run(ctx context.Context, w host.Writer, purge bool) (value.Value, error) {
	m, wants, err := f.wants(w.Reader)
	if err == nil {
		wants, err = m.Removable(ctx, w.Reader, wants, purge, f.Options)
	}
	if err != nil {
		return nil, err
	}
	return m.Remove(ctx, w, wants, purge, f.Options)
}

// Remove removes packages, and maps each one that changed to its old and new version.
type Remove struct{ Removal }

// Run implements call.Action.
func (f Remove) Run(ctx context.Context, _ *call.Scope, w host.Writer) (value.Value, error) {
	return f.run(ctx, w, false)
}

// Purge is pkg.remove that also deletes the packages' configuration files.
type Purge struct{ Removal }

// Run implements call.Action.
func (f Purge) Run(ctx context.Context, _ *call.Scope, w host.Writer) (value.Value, error) {
	return f.run(ctx, w, true)
}

// Upgrade upgrades every package, and maps each one that changed to its old and new version.
type Upgrade struct {
	Lookup
	DistUpgrade bool `arg:"dist_upgrade"` // Let the manager add and remove packages to upgrade others.
}

// Run implements call.Action.
func (f Upgrade) Run(ctx context.Context, s *call.Scope, w host.Writer) (value.Value, error) {
	m, err := f.manager(ctx, s)
	if err != nil {
		return nil, err
	}
	return m.Upgrade(ctx, w, f.DistUpgrade, f.Options)
}

func (f Selection) setHeld(ctx context.Context, w host.Writer, hold bool) (value.Value, error) {
	m, wants, err := f.wants(w.Reader)
	if err != nil {
		return nil, err
	}
	held, err := m.Held(ctx, w.Reader)
	if err != nil {
		return nil, err
	}
	results, changing := value.NewMap(len(wants)), []string{}
	for _, name := range packages.Names(wants) {
		changed := slices.Contains(held, name) != hold
		if results.Set(name, packages.HoldResult(name, hold, changed)); changed {
			changing = append(changing, name)
		}
	}
	return results, m.SetHeld(ctx, w, changing, hold)
}

// Hold holds packages at their versions.
type Hold struct{ Selection }

// Run implements call.Action.
func (f Hold) Run(ctx context.Context, _ *call.Scope, w host.Writer) (value.Value, error) {
	return f.setHeld(ctx, w, true)
}

// Unhold lets held packages go.
type Unhold struct{ Selection }

// Run implements call.Action.
func (f Unhold) Run(ctx context.Context, _ *call.Scope, w host.Writer) (value.Value, error) {
	return f.setHeld(ctx, w, false)
}
