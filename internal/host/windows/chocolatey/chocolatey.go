// Package chocolatey owns Chocolatey's packages and sources. It reads only exit codes,
// and the listings that --limit-output makes for programs.
package chocolatey

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"unicode"

	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/argv"
	"github.com/natron-cm/natron/internal/host/command"
	"github.com/natron-cm/natron/internal/host/windows/win32"
)

// ErrMissing is host.IsAbsent.
var ErrMissing = host.Absentf("Chocolatey is not installed: see chocolatey.bootstrapped")

// program also looks where Chocolatey installs itself, as the minion's PATH may be older than that.
func program(h host.Reader) (string, error) {
	if !win32.Is(h) {
		return "", win32.ErrNotWindows
	}
	variables := h.Environ()
	home := cmp.Or(variables["ChocolateyInstall"], filepath.Join(cmp.Or(variables["ProgramData"], `C:\ProgramData`), "chocolatey"))
	path, err := h.LookPath("choco.exe")
	if err != nil {
		if path, err = h.LookPath(filepath.Join(home, "bin", "choco.exe")); err != nil {
			return "", ErrMissing
		}
	}
	return path, nil
}

type runFunc func(context.Context, command.Spec) (command.Result, error)

func choco(ctx context.Context, h host.Reader, run runFunc, arguments argv.List) (command.Result, error) {
	path, err := program(h)
	if err != nil {
		return command.Result{}, err
	}
	result, err := run(ctx, command.Spec{Argv: argv.Of(path).With(arguments)})
	if errors.Is(err, exec.ErrNotFound) {
		err = ErrMissing
	}
	return result, err
}

// rows gives the fields of a listing's lines. A warning may be among them, and has no bar after its first word.
func rows(ctx context.Context, h host.Reader, arguments argv.List) (all [][]string, err error) {
	const noResults = 2
	result, err := choco(ctx, h, h.Query, arguments.Add("--limit-output"))
	if err == nil && result.Code != noResults {
		err = result.Err()
	}
	for line := range strings.Lines(result.Stdout) {
		if fields := strings.Split(strings.TrimSpace(line), "|"); len(fields) > 1 {
			all = append(all, fields)
		}
	}
	return all, err
}

type ownVersion string

// Version gives Chocolatey's own version.
func Version(ctx context.Context, h host.Reader) (string, error) {
	version, err := host.Cached(h, func() (ownVersion, error) {
		result, err := choco(ctx, h, h.Query, argv.Of("--version"))
		lines := strings.Split(strings.TrimSpace(result.Stdout), "\n")
		return ownVersion(lines[len(lines)-1]), cmp.Or(err, result.Err())
	})
	return string(version), err
}

// CheckName refuses text that choco would read as an option, a file or several packages.
func CheckName(name string) error {
	isOdd := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("._-+", r)
	}
	if name == "" || name[0] == '-' || strings.ContainsFunc(name, isOdd) {
		return fmt.Errorf("%q is not the name of a Chocolatey package", name)
	}
	return nil
}

// Package is one version of a package.
type Package struct{ Name, Version string }

// Search holds the arguments that say what to list.
type Search struct {
	Narrow      string `arg:"narrow"`       // A word to search for.
	AllVersions bool   `arg:"all_versions"` // List every version, and not only the newest.
	PreVersions bool   `arg:"pre_versions"` // List prereleases too.
	Source      string `arg:"source"`       // The repository to ask, in place of the configured ones.
	LocalOnly   bool   `arg:"local_only"`   // List what is installed.
	Exact       bool   `arg:"exact"`        // The word is a package's whole name.
}

// List gives the packages that are found.
func (s Search) List(ctx context.Context, h host.Reader) (found []Package, err error) {
	if strings.HasPrefix(s.Narrow, "-") || strings.HasPrefix(s.Narrow, "/") {
		return nil, fmt.Errorf("%q would be read as an option", s.Narrow)
	}
	arguments := argv.Of("search")
	if s.LocalOnly {
		version, err := Version(ctx, h)
		if err != nil {
			return nil, err
		}
		arguments = argv.Of("list").If(Compare(version, "2") < 0, "--local-only")
	}
	listed, err := rows(ctx, h, arguments.If(s.Narrow != "", s.Narrow).If(s.AllVersions, "--all-versions").
		If(s.PreVersions, "--prerelease").Joined("--source", s.Source).If(s.Exact, "--exact"))
	for _, fields := range listed {
		if CheckName(fields[0]) == nil {
			found = append(found, Package{fields[0], fields[1]})
		}
	}
	return found, err
}

type installedList []Package

// Installed lists what is installed: once, and again only after a program has run that may have changed it.
func Installed(ctx context.Context, h host.Reader) ([]Package, error) {
	return host.Cached(h, func() (installedList, error) { return Search{LocalOnly: true}.List(ctx, h) })
}

// VersionsOf picks out one package's versions.
func VersionsOf(all []Package, name string) (versions []string) {
	for _, p := range all {
		if win32.Fold(p.Name) == win32.Fold(name) {
			versions = append(versions, p.Version)
		}
	}
	return versions
}

// InstalledVersions gives the versions of one package, as they would be in a dry run.
func InstalledVersions(ctx context.Context, h host.Reader, name string) ([]string, error) {
	if foreseen, ok := win32.Foreseen[Package](h, name); foreseen != nil {
		return []string{foreseen.Version}, nil
	} else if ok {
		return nil, nil
	}
	all, err := Installed(ctx, h)
	return VersionsOf(all, name), errors.Join(CheckName(name), err)
}

// Compare orders versions as NuGet does: 1.0 is 1.0.0, a prerelease comes before its release, and +build is ignored.
func Compare(a, b string) int {
	parse := func(version string) (numbers, labels []string) {
		version, _, _ = strings.Cut(strings.ToLower(version), "+")
		release, label, _ := strings.Cut(version, "-")
		return append(strings.Split(release, "."), "0", "0", "0")[:4], strings.FieldsFunc(label, func(r rune) bool { return r == '.' })
	}
	aNumbers, aLabels := parse(a)
	bNumbers, bLabels := parse(b)
	return cmp.Or(compareParts(aNumbers, bNumbers), min(len(bLabels), 1)-min(len(aLabels), 1), compareParts(aLabels, bLabels))
}

func compareParts(a, b []string) int {
	for i := range min(len(a), len(b)) {
		x, xErr := strconv.Atoi(a[i])
		y, yErr := strconv.Atoi(b[i])
		order := cmp.Compare(x, y)
		switch {
		case xErr != nil && yErr != nil:
			order = strings.Compare(a[i], b[i])
		case xErr != nil:
			order = 1
		case yErr != nil:
			order = -1
		}
		if order != 0 {
			return order
		}
	}
	return cmp.Compare(len(a), len(b))
}
