package settings

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/argv"
	"github.com/natron-cm/natron/internal/host/command"
	"github.com/natron-cm/natron/internal/host/conf"
	"github.com/natron-cm/natron/internal/host/files"
)

// Alternative is a generic name, such as editor, and the programs that it may stand for.
type Alternative struct {
	Name       string
	Current    string // The selected path, or "".
	Manual     bool
	Priorities map[string]int // By path.
	Display    string         // As the tool describes it.
	tool       string
}

// CurrentAlternative returns the path that a name selects, or "".
func CurrentAlternative(h host.Reader, name string) (string, error) {
	if a, found := conf.Foreseen[Alternative](h, name); found {
		return a.Current, nil
	}
	target, err := files.Readlink(h, filepath.Join("/etc/alternatives", name))
	if files.IsMissing(err) {
		return "", nil
	}
	return target, err
}

// Red Hat's tool may name a family before the priority.
var candidateLine = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^(/.*) - (?:family \S+ )?priority (-?\d+)$`) })

// ReadAlternative describes a name. One that is not registered has no paths.
func ReadAlternative(ctx context.Context, h host.Reader, name string) (Alternative, error) {
	if a, found := conf.Foreseen[Alternative](h, name); found {
		return a, nil
	}
	a := Alternative{Name: name, Priorities: map[string]int{}, tool: "update-alternatives"}
	if h.Platform.OSFamily == "RedHat" {
		a.tool = "alternatives"
	}
	if err := conf.CheckWords("alternative", name); err != nil {
		return a, err
	}
	result, err := conf.Ask(ctx, h, a.tool, "--display", name)
	if err != nil || result.Code == 2 && (result.Stderr == "" || strings.Contains(result.Stderr, "no alternatives for")) {
		return a, err
	}
	heading, _, _ := strings.Cut(strings.TrimPrefix(result.Stdout, name), "\n")
	a.Display, a.Manual = strings.TrimSpace(result.Stdout), strings.Contains(heading, "manual")
	for _, found := range candidateLine().FindAllStringSubmatch(result.Stdout, -1) {
		a.Priorities[found[1]], _ = strconv.Atoi(found[2]) // The pattern takes only digits.
	}
	a.Current, err = CurrentAlternative(h, name)
	return a, cmp.Or(result.Err(), err)
}

// Has reports whether a path is registered.
func (a Alternative) Has(path string) bool { _, found := a.Priorities[path]; return found }

// Install registers a path. Like the methods below, it updates a to what the change will leave.
func (a *Alternative) Install(link, path string, priority int) (conf.Changes, error) {
	if !strings.HasPrefix(link, "/") || !strings.HasPrefix(path, "/") {
		return nil, fmt.Errorf("the link %q and the path %q must be absolute", link, path)
	}
	a.Priorities = maps.Clone(a.Priorities)
	a.Priorities[path] = priority
	// The link is new, and later states may need it.
	return conf.Changes{conf.Run(a.command("--install", link, a.Name, path, strconv.Itoa(priority))), conf.Note(a.Name, *a)}, nil
}

// Remove unregisters a path.
func (a *Alternative) Remove(path string) conf.Changes {
	if !a.Has(path) {
		return nil
	}
	a.Priorities = maps.Clone(a.Priorities)
	if delete(a.Priorities, path); a.Current == path {
		a.Current, a.Manual = "", false
	}
	return a.change("--remove", a.Name, path)
}

// Select chooses a registered path, whatever its priority.
func (a *Alternative) Select(path string) (conf.Changes, error) {
	if !a.Has(path) {
		return nil, host.Absentf("Alternative %s for %s doesn't exist", path, a.Name)
	}
	a.Current, a.Manual = path, true
	return a.change("--set", a.Name, path), nil
}

// Automate leaves the choice to the priorities.
func (a *Alternative) Automate() (conf.Changes, error) {
	if len(a.Priorities) == 0 {
		return nil, host.Absentf("Alternative for %s doesn't exist", a.Name)
	} else if !a.Manual {
		return nil, nil
	}
	a.Manual = false
	return a.change("--auto", a.Name), nil
}

func (a *Alternative) change(arguments ...string) conf.Changes {
	spec := a.command(arguments...)
	return conf.Changes{conf.Set(spec, a.Name, *a)}
}

// command also settles which path the tool will select.
func (a *Alternative) command(arguments ...string) command.Spec {
	for _, path := range slices.Sorted(maps.Keys(a.Priorities)) {
		if !a.Manual && (!a.Has(a.Current) || a.Priorities[path] > a.Priorities[a.Current]) {
			a.Current = path
		}
	}
	return argv.Of(a.tool).Add(arguments...).Tool()
}
