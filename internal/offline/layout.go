package offline

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/config"
	"github.com/natron-cm/natron/internal/tree"
)

type layout struct {
	states, pillar config.Roots
	pillarFiles    []string
	bounds         []string // What may be read. A folder that was found, and not named, widens nothing: it may be a link.
}

func layoutOf(options Options, settings *config.Common) (l layout, err error) {
	dir, err := filepath.Abs(cmp.Or(options.Dir, "."))
	if err != nil {
		return l, err
	}
	if !isFolder(dir) {
		return l, fmt.Errorf("%s is not a folder", options.Dir)
	}
	if options.Dir != "" || options.ConfigDir == "" {
		l.bounds = []string{dir}
	}
	if options.States != nil {
		if l.states, _, err = l.named(options.States, false); err != nil {
			return l, err
		}
	} else if options.ConfigDir != "" {
		l.states = l.configured(settings.FileRoots)
	}
	if options.Pillar != nil {
		if l.pillar, l.pillarFiles, err = l.named(options.Pillar, true); err != nil {
			return l, err
		}
	} else if options.ConfigDir != "" {
		l.pillar = l.configured(settings.PillarRoots)
	}
	if l.states == nil || l.pillar == nil && l.pillarFiles == nil && options.Dir != "" {
		l.bounds = append(l.bounds, dir)
		l.discover(dir)
	}
	if l.states == nil && l.pillar == nil && l.pillarFiles == nil {
		return l, fmt.Errorf("there are no SLS files in %s: name the folders with --states and --pillar", cmp.Or(options.Dir, "this folder"))
	}
	return l, nil
}

func isFolder(parts ...string) bool {
	info, err := os.Stat(filepath.Join(parts...))
	return err == nil && info.IsDir()
}

// SplitRoot reads a folder that is given as DIR or ENV=DIR.
func SplitRoot(given string) (environment, path string) {
	if environment, path, found := strings.Cut(given, "="); found && !exists(given) {
		return environment, path
	}
	return "base", given
}

func (l *layout) named(given []string, takesFiles bool) (roots config.Roots, files []string, err error) {
	for _, name := range given {
		environment, name := SplitRoot(name)
		path, err := filepath.Abs(name)
		switch {
		case err != nil:
			return nil, nil, err
		case takesFiles && exists(path) && !isFolder(path):
			files = append(files, path)
			continue
		case !isFolder(path):
			return nil, nil, fmt.Errorf("%s is not a folder", name)
		}
		l.bounds = append(l.bounds, path)
		if i := slices.IndexFunc(roots, func(r tree.Root) bool { return r.Environment == environment }); i >= 0 {
			roots[i].Folders = append(roots[i].Folders, path)
		} else {
			roots = append(roots, tree.Root{Environment: environment, Folders: []string{path}})
		}
	}
	return roots, files, nil
}

// configured drops roots none of whose folders exist, as on a machine that is not the master.
func (l *layout) configured(roots config.Roots) config.Roots {
	before := len(l.bounds)
	for _, root := range roots {
		l.bounds = append(l.bounds, slices.DeleteFunc(slices.Clone(root.Folders), func(folder string) bool { return !isFolder(folder) })...)
	}
	if len(l.bounds) == before {
		return nil
	}
	return roots
}

// discover fills in the roots that were not named.
func (l *layout) discover(dir string) {
	states, pillar := usualFolders(dir)
	if states == dir {
		switch hasStates, hasSLS := survey(dir, pillar); {
		case pillar == "" && !hasStates && (exists(dir, "top.sls") || exists(dir, "hiera.yaml") || hasSLS && strings.Contains(filepath.Base(dir), "pillar")):
			states, pillar = "", dir
		case !hasSLS:
			states = ""
		}
	}
	if l.states == nil && states != "" && !(states == dir && slices.ContainsFunc(l.pillar, func(r tree.Root) bool { return r.Folders[0] == dir })) {
		l.states = environments(states)
		formulas, _ := filepath.Glob(filepath.Join(filepath.Dir(states), "formulas", "*"))
		if states == dir {
			formulas, _ = filepath.Glob(filepath.Join(dir, "*-formula"))
		}
		formulas = slices.DeleteFunc(formulas, func(f string) bool { return !isFolder(f) })
		for i := range l.states {
			l.states[i].Folders = append(l.states[i].Folders, formulas...)
		}
	}
	if l.pillar == nil && l.pillarFiles == nil && pillar != "" {
		l.pillar = environments(pillar)
	}
}

// usualFolders gives dir itself for the states if no folder in it is plainly theirs.
func usualFolders(dir string) (states, pillar string) {
	first := func(parent string, names ...string) string {
		for _, name := range names {
			if isFolder(dir, parent, name) {
				return filepath.Join(dir, parent, name)
			}
		}
		return ""
	}
	if !exists(dir, "top.sls") && !exists(dir, "FORMULA") && !exists(dir, "pillar.example") {
		for _, parent := range []string{".", "srv", "salt", "saltstack", "salt/roots"} {
			found, beside := first(parent, "salt", "states", "state"), first(parent, "pillar", "pillars")
			if found != "" && beside != "" {
				return found, beside
			}
			states = cmp.Or(states, found)
		}
	}
	if states != "" && !exists(states, "top.sls") && !exists(states, "base", "top.sls") {
		if deeper, _ := filepath.Glob(filepath.Join(states, "*", "base", "top.sls")); len(deeper) == 1 {
			states = filepath.Dir(filepath.Dir(deeper[0]))
		}
	}
	return cmp.Or(states, dir), first(".", "pillar", "pillars", "salt/pillar")
}

// survey looks at the SLS files of a folder, but for those below except.
func survey(dir, except string) (hasStates, hasSLS bool) {
	declaration := regexp.MustCompile(`(?m)(^|[ {])((pkg|file|service|cmd|user|group|test|module|git|cron|pkgrepo|archive)\.[a-z_]+:?(\s|$)|(pkg|file|service|cmd):\s+- (installed|managed|running|run)\b)`)
	ctx := context.Background()
	files, _ := Files(ctx, tree.Confined([]tree.Root{{Environment: "base", Folders: []string{dir}}}, []string{dir}), ".")
	for _, f := range files {
		if strings.HasSuffix(f.Name, ".sls") && (except == "" || !strings.HasPrefix(filepath.Join(dir, f.Name), except+string(filepath.Separator))) {
			if hasSLS = true; declaration.MatchString(f.Text(ctx)) {
				return true, true
			}
		}
	}
	return false, hasSLS
}

// environments takes a folder whose top file lies in base/ for one that holds a folder for each environment.
func environments(folder string) config.Roots {
	if exists(folder, "top.sls") || !exists(folder, "base", "top.sls") {
		return config.Roots{{Environment: "base", Folders: []string{folder}}}
	}
	roots := config.Roots{{Environment: "base", Folders: []string{filepath.Join(folder, "base")}}}
	children, _ := os.ReadDir(folder)
	for _, child := range children {
		if name := child.Name(); child.IsDir() && name != "base" && !strings.HasPrefix(name, ".") {
			roots = append(roots, tree.Root{Environment: name, Folders: []string{filepath.Join(folder, name)}})
		}
	}
	return roots
}
