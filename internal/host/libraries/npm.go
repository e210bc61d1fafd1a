package libraries

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/argv"
	"github.com/natron-cm/natron/internal/host/files"
)

// Npm installs into the project in Dir, or globally if there is none.
type Npm struct{ Program }

// NewNpm returns the npm for program's folder.
func NewNpm(program Program) Npm {
	// Without a prefix, npm would look for a project in the folders above.
	program.Argv = argv.Of("npm").If(program.Dir == "", "--global").Joined("--prefix", program.Dir)
	program.Env = append([]string{"npm_config_update_notifier=false", "npm_config_audit=false", "npm_config_fund=false"}, program.Env...)
	return Npm{program}
}

type npmPackage struct{ Version, Resolved string }

func (n Npm) packages(ctx context.Context, h host.Reader, only ...string) (map[string]npmPackage, error) {
	if n.Dir != "" && !filepath.IsAbs(n.Dir) {
		return nil, fmt.Errorf("'%s' is not an absolute path", n.Dir)
	} else if n.Dir != "" && !files.IsDir(h, n.Dir) {
		return nil, host.Absentf("there is no folder %s", n.Dir)
	}
	// It exits with 1 for a package that is missing or extraneous too, and still lists them all.
	result, err := n.list(ctx, h, argv.Of("ls", "--json", "--depth=0", "--").Add(only...)...)
	if err != nil {
		return nil, err
	}
	var listed struct {
		Dependencies map[string]npmPackage
		Error        struct{ Code string }
	}
	if err := json.Unmarshal([]byte(result.Stdout), &listed); err != nil {
		return nil, cmp.Or(result.Err(), fmt.Errorf("the answer of npm ls: %w", err))
	} else if code := listed.Error.Code; code != "" && code != "ELSPROBLEMS" && code != "ENOENT" { // A new prefix has no lib folder.
		return nil, result.Err()
	}
	return listed.Dependencies, nil
}

// List implements Manager.
func (n Npm) List(ctx context.Context, h host.Reader) (Installed, error) {
	packages, err := n.packages(ctx, h)
	installed := Installed{}
	for name, one := range packages {
		if one.Version != "" {
			installed[name] = []string{one.Version}
		}
	}
	return installed, err
}

// Find implements Manager. A tag, such as latest, is satisfied by nothing: only the registry knows what it means.
func (n Npm) Find(ctx context.Context, h host.Reader, request string) (string, error) {
	packages, err := n.packages(ctx, h)
	if err != nil {
		return "", err
	}
	name, version := request, ""
	if at := strings.LastIndexByte(request, '@'); at > 0 {
		name, version = request[:at], request[at+1:]
	}
	switch have := packages[name].Version; {
	case have != "" && (version == "" || version == have):
		return name, nil
	case have != "" && strings.ContainsAny(version[:1], "0123456789^~<>=*"): // npm judges a range.
		if packages, err = n.packages(ctx, h, request); packages[name].Version != "" {
			return name, err
		}
		return "", err
	}
	for name, one := range packages {
		if origin, _, _ := strings.Cut(one.Resolved, "#"); one.Version != "" && (one.Resolved == request || origin == request) {
			return name, nil
		}
	}
	return "", nil
}

// Install installs packages, or with none what the project's package.json asks for.
func (n Npm) Install(ctx context.Context, w host.Writer, requests ...string) error {
	return w.Do(ctx, n.Spec(argv.Of("install", "--").Add(requests...)...))
}

// IsComplete reports whether a project has all that its package.json asks for.
func (n Npm) IsComplete(ctx context.Context, h host.Reader) (bool, error) {
	if !files.Exists(h, filepath.Join(n.Dir, "package.json")) {
		return false, host.Absentf("there is no package.json in %s", n.Dir)
	}
	result, err := n.list(ctx, h, "ls", "--json", "--all")
	return result.Code == 0, err
}

// Remove implements Manager.
func (n Npm) Remove(ctx context.Context, w host.Writer, names ...string) error {
	return w.Do(ctx, n.Spec(argv.Of("uninstall", "--").Add(names...)...))
}
