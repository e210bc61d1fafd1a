package libraries

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/argv"
)

// Gem is the RubyGems of one Ruby.
type Gem struct{ Program }

// CheckGemName refuses a name that gem would read as an option. To gem, -- starts a build's options, so it is no protection.
func CheckGemName(name string) error {
	if name == "" || strings.HasPrefix(name, "-") {
		return fmt.Errorf("%q is not the name of a gem", name)
	}
	return nil
}

// List implements Manager.
func (g Gem) List(ctx context.Context, h host.Reader) (Installed, error) {
	result, err := g.list(ctx, h, "list", "--local")
	installed := Installed{}
	for line := range strings.Lines(result.Stdout) { // Such as: json (2.7.1 ruby java, default: 2.6.1)
		if name, versions, found := strings.Cut(strings.TrimSuffix(strings.TrimSpace(line), ")"), " ("); found {
			for version := range strings.SplitSeq(versions, ", ") {
				version, _, _ = strings.Cut(strings.TrimPrefix(version, "default: "), " ")
				installed[name] = append(installed[name], version)
			}
		}
	}
	return installed, cmp.Or(err, result.Err())
}

// Find implements Manager. A request is a name, or a name, a colon and conditions such as "~> 1.2, < 1.5".
func (g Gem) Find(ctx context.Context, h host.Reader, request string) (string, error) {
	name, conditions, _ := strings.Cut(request, ":")
	if err := CheckGemName(name); err != nil {
		return "", err
	}
	installed, err := g.List(ctx, h)
	if err != nil || installed[name] == nil {
		return "", err
	} else if conditions == "" || slices.Contains(installed[name], conditions) {
		return name, nil
	}
	result, err := g.list(ctx, h, "list", "--local", "--installed", "--exact", "--version="+conditions, name)
	if err != nil || strings.TrimSpace(result.Stdout) == "false" {
		return "", err
	}
	return name, result.Err()
}

// Remove implements Manager. It removes every version, with its programs.
func (g Gem) Remove(ctx context.Context, w host.Writer, names ...string) error {
	return w.Do(ctx, g.Spec(argv.Of("uninstall", "--all", "--executables", "--abort-on-dependent").Add(names...)...))
}
