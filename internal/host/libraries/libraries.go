// Package libraries drives the package managers of programming languages: pip, npm and gem.
package libraries

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/argv"
	"github.com/natron-cm/natron/internal/host/command"
)

// Installed maps the names of packages to their versions. Only a gem can have several.
type Installed map[string][]string

// Manager is a package manager, with the place that it installs to.
type Manager interface {
	// List reads what is installed. The caller must not change the result.
	List(ctx context.Context, h host.Reader) (Installed, error)
	// Find returns the installed package that satisfies a request in the manager's own syntax, or "".
	Find(ctx context.Context, h host.Reader, request string) (name string, err error)
	Remove(ctx context.Context, w host.Writer, names ...string) error
}

// Program is how a manager is run.
type Program struct {
	Argv argv.List
	User string
	Dir  string
	Env  []string
}

// Spec is the command with further arguments.
func (p Program) Spec(arguments ...string) command.Spec {
	// The locale stays, as builds need it. What is parsed is not translated.
	spec := command.Spec{Argv: p.Argv.Add(arguments...), RunAs: p.User, Dir: p.Dir, Env: p.Env}
	if p.Dir == "" {
		spec.Dir = "/" // The user may not be able to enter ours, and Python would import from it.
	}
	return spec
}

// listings holds what the managers printed. They take long to start, and a tree may have a hundred states for one.
type listings struct{ sync.Map }

// list runs a command that only reads, unless it has run since anything last changed.
func (p Program) list(ctx context.Context, h host.Reader, arguments ...string) (command.Result, error) {
	known, err := host.Cached(h, func() (*listings, error) { return &listings{}, nil })
	if err != nil {
		return command.Result{}, err
	}
	key := fmt.Sprintf("%q %q %q %q", p, arguments, h.Defaults.RunAs, h.Environ())
	if result, found := known.Load(key); found {
		return result.(command.Result), nil
	}
	result, err := h.Query(ctx, p.Spec(arguments...))
	if err == nil && result.Code == 0 {
		known.Store(key, result)
	}
	return result, err
}

// Without lists, in order, each package and version that other does not have.
func (i Installed) Without(other Installed) (packages [][2]string) {
	for name, versions := range i {
		for _, version := range versions {
			if !slices.Contains(other[name], version) {
				packages = append(packages, [2]string{name, version})
			}
		}
	}
	slices.SortFunc(packages, func(a, b [2]string) int { return slices.Compare(a[:], b[:]) })
	return packages
}
