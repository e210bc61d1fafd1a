// Package library owns the state types for the packages of programming languages: pip.*, virtualenv.*, npm.* and gem.*.
package library

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/libraries"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states"
)

// Types lists the package's state types.
func Types() []states.Type {
	return []states.Type{
		states.Define[PipInstalled]("pip.installed"), states.Define[PipRemoved]("pip.removed"),
		states.Define[Virtualenv]("virtualenv.managed"), states.Define[Virtualenv]("virtualenv.manage"), states.Define[Virtualenv]("virtualenv_mod.managed"),
		states.Define[NpmInstalled]("npm.installed"), states.Define[NpmRemoved]("npm.removed"), states.Define[NpmBootstrap]("npm.bootstrap"),
		states.Define[GemInstalled]("gem.installed"), states.Define[GemRemoved]("gem.removed"),
	}
}

// unsatisfied returns the requests that nothing installed satisfies.
func unsatisfied(ctx context.Context, h host.Reader, m libraries.Manager, requests []string) (missing []string, err error) {
	for _, request := range requests {
		if strings.HasPrefix(request, "-") {
			return nil, fmt.Errorf("%q is not a package: it starts with -", request)
		}
		if name, err := m.Find(ctx, h, request); err != nil {
			return nil, err
		} else if name == "" {
			missing = append(missing, request)
		}
	}
	return missing, nil
}

// difference is the packages, each a name and a version, that a command added and removed.
type difference struct{ added, removed [][2]string }

func (d difference) isEmpty() bool { return len(d.added)+len(d.removed) == 0 }

// observe runs change, and tells what that did to the installed packages, even if it failed.
func observe(ctx context.Context, w host.Writer, m libraries.Manager, change func() error) (difference, error) {
	before, err := m.List(ctx, w.Reader)
	if err != nil {
		return difference{}, err
	}
	failure := change()
	after, err := m.List(ctx, w.Reader)
	if err != nil {
		return difference{}, errors.Join(failure, err)
	}
	return difference{after.Without(before), before.Without(after)}, failure
}

// remove plans to uninstall the requests that are installed. noun is Package or Gem.
func remove(ctx context.Context, h host.Reader, m libraries.Manager, noun string, requests ...string) (plan states.Plan, err error) {
	var names []string
	changes := &value.Map{}
	for _, request := range requests {
		if name, err := m.Find(ctx, h, request); err != nil {
			return plan, err
		} else if name != "" {
			names = append(names, name)
			changes.Set(request, "Removed")
		}
	}
	if names == nil {
		return states.Plan{Comment: noun + " is not installed."}, nil
	}
	plan.Comment, plan.Pending = noun+" was successfully removed.", noun+" "+strings.Join(names, ", ")+" is set to be removed"
	plan.Add(changes, func(ctx context.Context, w host.Writer) error {
		// pip and gem succeed without removing a package that is the system's own.
		done, err := observe(ctx, w, m, func() error { return m.Remove(ctx, w, names...) })
		if err == nil && done.isEmpty() {
			return fmt.Errorf("%s is still installed: it may belong to the system, or to another user", strings.Join(names, ", "))
		}
		return err
	})
	return plan, nil
}

// variables lists a mapping as an environment does.
func variables(m *value.Map) (env []string) {
	for name, v := range m.All() {
		env = append(env, value.Str(name)+"="+value.Str(v))
	}
	return env
}

// withoutLogin takes the user and password out of a request that holds a URL. A user alone may be a token, but for ssh.
func withoutLogin(request string) string {
	for word := range strings.FieldsSeq(request) {
		if parsed, err := url.Parse(word); err == nil && parsed.User != nil && strings.Contains(parsed.Scheme, "http") {
			parsed.User = nil
			return strings.Replace(request, word, parsed.String(), 1)
		}
	}
	return request
}

func shown(requests []string) []string {
	clean := make([]string, len(requests))
	for i, request := range requests {
		clean[i] = withoutLogin(request)
	}
	return clean
}
