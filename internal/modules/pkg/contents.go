package pkg

import (
	"context"
	"fmt"
	"slices"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/packages"
	"github.com/natron-cm/natron/internal/text/glob"
	"github.com/natron-cm/natron/internal/value"
)

// Installed holds the arguments that choose installed packages.
type Installed struct {
	Names []string `arg:"*"` // Packages or patterns; all if none is given.
}

// each visits the chosen packages, and returns a message for each name that is not installed.
func (f Installed) each(ctx context.Context, s *call.Scope, visit func(m packages.Manager, name string) error) (missing []string, err error) {
	m, err := packages.For(s.Host)
	if err != nil {
		return nil, err
	}
	db, err := m.Database(ctx, s.Host)
	if err != nil {
		return nil, err
	}
	if len(f.Names) == 0 {
		f.Names = []string{"*"}
	}
	for _, pattern := range f.Names {
		found := db.Find(m.Normalize(pattern))
		if len(found) == 0 && !glob.IsPattern(pattern) {
			missing = append(missing, "package "+pattern+" is not installed")
		}
		for _, name := range found {
			if err := visit(m, name); err != nil {
				return nil, err
			}
		}
	}
	return missing, nil
}

// FileList lists the paths of installed packages under files, and what is not installed under errors.
type FileList struct{ Installed }

// Call implements call.Query.
func (f FileList) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	var all []string
	missing, err := f.each(ctx, s, func(m packages.Manager, name string) error {
		paths, err := m.Contents(ctx, s.Host, name)
		all = append(all, paths...)
		return err
	})
	slices.Sort(all)
	return value.MapOf("errors", value.ListOf(missing), "files", value.ListOf(slices.Compact(all))), err
}

// FileDict is pkg.file_list with the paths by package, under packages.
type FileDict struct{ Installed }

// Call implements call.Query.
func (f FileDict) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	all := value.NewMap(len(f.Names))
	missing, err := f.each(ctx, s, func(m packages.Manager, name string) error {
		paths, err := m.Contents(ctx, s.Host, name)
		all.Set(name, value.ListOf(paths))
		return err
	})
	return value.MapOf("errors", value.ListOf(missing), "packages", all), err
}

// InfoInstalled describes installed packages, by name. apk and pacman do not have it.
type InfoInstalled struct {
	Installed
	FailHard bool `arg:"failhard" default:"true"` // Fail if a package is not installed.
}

// Call implements call.Query.
func (f InfoInstalled) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	all := value.NewMap(len(f.Names))
	missing, err := f.each(ctx, s, func(m packages.Manager, name string) error {
		details, err := m.Details(ctx, s.Host, name)
		all.Set(name, details)
		return err
	})
	if len(missing) > 0 && f.FailHard {
		return nil, host.Absentf("%s", missing[0])
	}
	return all, err
}

// Owner names the package that a path belongs to, or gives "". For several paths it gives a mapping.
type Owner struct {
	Path   string   `arg:"path,required"` // An absolute path.
	Others []string `arg:"*"`             // Further ones.
}

// Call implements call.Query.
func (f Owner) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	m, err := packages.For(s.Host)
	if err != nil {
		return nil, err
	}
	all := value.NewMap(0)
	for _, path := range append([]string{f.Path}, f.Others...) {
		name, err := m.Owner(ctx, s.Host, path)
		if err != nil || len(f.Others) == 0 {
			return name, err
		}
		all.Set(path, name)
	}
	return all, nil
}

// NormalizeName drops the host's own architecture from a package's name.
type NormalizeName struct {
	Name string `arg:"name,required"` // The package.
}

// Call implements call.Query.
func (f NormalizeName) Call(_ context.Context, s *call.Scope) (value.Value, error) {
	m, err := packages.For(s.Host)
	return m.Normalize(f.Name), err
}

// Autoremove removes the packages that were installed only for others that no longer need them,
// and maps each to its old and new version. yum and zypper do not have it.
type Autoremove struct {
	ListOnly bool `arg:"list_only"` // List them, and remove nothing.
	Purge    bool `arg:"purge"`     // Delete their configuration files too.
}

// Run implements call.Action.
func (f Autoremove) Run(ctx context.Context, _ *call.Scope, w host.Writer) (value.Value, error) {
	m, err := packages.For(w.Reader)
	if err != nil {
		return nil, err
	}
	names, err := m.Unneeded(ctx, w.Reader)
	if err != nil {
		return nil, fmt.Errorf("finding unneeded packages: %w", err)
	} else if f.ListOnly {
		return value.ListOf(names), nil
	}
	wants := make([]packages.Want, len(names))
	for i, name := range names {
		wants[i].Name = name
	}
	return m.Remove(ctx, w, wants, f.Purge, packages.Options{})
}
