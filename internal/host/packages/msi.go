package packages

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/command"
	"github.com/natron-cm/natron/internal/host/windows/msi"
	"github.com/natron-cm/natron/internal/text/glob"
)

// installer is Windows Installer. It has files and no repositories, and a package's name is the one that Windows displays.
type installer struct{}

var (
	errNoRepositories = errors.New("Windows has no package repository: give an MSI file in sources, or use chocolatey")
	errNoInventory    = errors.New("Windows does not list the files of a package")
)

// noVersion is Salt's word for the version of software that states none.
const noVersion = "Not Found"

func (installer) list(_ context.Context, h host.Reader) (*Database, error) {
	products, err := msi.Installed(h)
	db := newDatabase()
	for _, p := range products {
		if version := cmp.Or(p.Version, noVersion); !slices.Contains(db.Installed[p.Name], version) {
			db.add(p.Name, version)
		}
	}
	return db, err
}

// compare takes 1.2 for 1.2.0.
func (installer) compare(_ context.Context, _ host.Reader, a, b string) (int, error) {
	pad := func(version, other string) string {
		return version + strings.Repeat(".0", max(strings.Count(other, ".")-strings.Count(version, "."), 0))
	}
	return compareRPM(pad(a, b), pad(b, a)), nil
}

func (installer) offers(context.Context, host.Reader, []string, Options) (map[string]Offer, error) {
	return nil, errNoRepositories
}

func (installer) provider(context.Context, host.Reader, string) (string, error) { return "", nil }

func (installer) inspect(_ context.Context, h host.Reader, file string) (string, error) {
	p, err := msi.Inspect(h, file)
	return p.Version, err
}

func (installer) holds(context.Context, host.Reader) ([]string, error) { return nil, errNoHolds }

// command has none: msiexec takes one package at a time, and the other operations have no meaning.
func (installer) command(operation, []target, Options) command.Spec { return command.Spec{} }

func (installer) verdict(result command.Result) verdict { return verdictBy(result) }

func (installer) contents(string) command.Spec { return command.Spec{} }

func (installer) owner(context.Context, host.Reader, string) (string, error) {
	return "", errNoInventory
}

func (installer) details(string) ([]string, func(string) command.Spec) { return nil, nil }

// install checks every file's name before it installs one: under another name, each run would install it again.
func (installer) install(ctx context.Context, w host.Writer, wants []Want, o Options) error {
	paths, products := make([]string, len(wants)), make([]msi.Product, len(wants))
	for i, want := range wants {
		if want.Source == nil {
			return errNoRepositories
		}
		var err error
		if paths[i], err = localPath(ctx, want.Source); err != nil {
			return err
		} else if products[i], err = msi.Inspect(w.Reader, paths[i]); err != nil {
			return err
		} else if name := products[i].Name; name != want.Name && !glob.Match(want.Name, name) {
			return fmt.Errorf("%s installs %q, so that must be its name in sources, and not %q", want.Source, name, want.Name)
		}
	}
	for i, product := range products {
		installed, err := msi.Installed(w.Reader)
		if err != nil {
			return err
		}
		// A small update keeps its product's code, and goes in only as a repair.
		repair := slices.ContainsFunc(installed, func(p msi.Product) bool { return strings.EqualFold(p.Code, product.Code) })
		if err := msi.Install(ctx, w, filepath.Clean(paths[i]), repair, msi.Options{Flags: o.InstallFlags, ReportReboot: o.ReportReboot}); err != nil {
			return err
		}
	}
	return nil
}

func (installer) remove(ctx context.Context, w host.Writer, found []Want, o Options) error {
	installed, err := msi.Installed(w.Reader)
	for _, p := range installed {
		if slices.Contains(found, Want{Name: p.Name, Version: cmp.Or(p.Version, noVersion)}) {
			err = errors.Join(err, p.Uninstall(ctx, w, msi.Options{Flags: o.UninstallFlags, ReportReboot: o.ReportReboot}))
		}
	}
	return err
}
