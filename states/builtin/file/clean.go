package file

import (
	"context"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/call/args"
	"github.com/natron-cm/natron/internal/host/files"
	"github.com/natron-cm/natron/internal/text/glob"
	"github.com/natron-cm/natron/internal/text/pyre"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states"
)

// patterns is an include_pat or exclude_pat argument.
type patterns struct {
	globs       []string
	expressions []*pyre.Regexp
	fromStart   bool // Whether the expressions match only at the start of a name.
}

func compilePatterns(given []string) (p patterns, err error) {
	for _, text := range given {
		if expression, ok := strings.CutPrefix(text, "E@"); ok {
			re, err := pyre.Compile(expression, 0)
			if err != nil {
				return p, fmt.Errorf("pattern %s: %w", text, err)
			}
			p.expressions = append(p.expressions, re)
		} else if text != "" {
			p.globs = append(p.globs, text)
		}
	}
	return p, nil
}

func (p patterns) isEmpty() bool { return len(p.globs)+len(p.expressions) == 0 }

func (p patterns) match(name string) (bool, error) {
	for _, re := range p.expressions {
		find := re.Search
		if p.fromStart {
			find = re.Match
		}
		if m, err := find(name); m != nil || err != nil {
			return m != nil, err
		}
	}
	return slices.ContainsFunc(p.globs, func(pattern string) bool {
		return glob.Match(files.Key(filepath.ToSlash(pattern)), files.Key(filepath.ToSlash(name)))
	}), nil
}

// cleaning is what a clean argument removes.
type cleaning struct {
	all       []string // Parents first.
	outermost map[string]bool
}

func (c cleaning) has(path string) bool { return c.outermost[path] }

// remove returns the change, and lists it in described.
func (c cleaning) remove(described *value.Map) files.Change {
	var changes []files.Change
	removed := value.NewList()
	for _, path := range c.all {
		if c.has(path) {
			changes = append(changes, files.Remove(path))
			removed.Append(path)
		}
	}
	if removed.Len() > 0 {
		described.Set("removed", removed)
	}
	return files.Sequence(changes...)
}

// findUnwanted lists what is below top and is not kept, required, excluded, or a folder that holds any of those.
// keep says of each path, by its files.Key, whether what is below it is kept too.
func findUnwanted(ctx context.Context, env states.Env, top string, keep map[string]bool, exclude []string) (c cleaning, err error) {
	excluded, err := compilePatterns(exclude)
	if err != nil {
		return c, err
	}
	if err := keepRequired(ctx, env, top, keep); err != nil || keep[files.Key(top)] {
		return c, err
	}
	needed := map[string]bool{files.Key(top): true}
	need := func(path string) {
		for path = files.Key(path); !needed[path] && files.Within(top, path); path = filepath.Dir(path) {
			needed[path] = true
		}
	}
	for path := range keep {
		need(path)
	}
	var present []string
	err = files.Walk(env.Host, top, func(path string, _ files.Info) error {
		if keep[files.Key(path)] {
			return fs.SkipDir
		}
		present = append(present, path)
		spared, err := excluded.match(filepath.ToSlash(strings.TrimLeft(path[len(top):], `/\`)))
		if spared {
			need(path)
		}
		return err
	})
	c.outermost = map[string]bool{}
	for _, path := range present {
		if key := files.Key(path); !needed[key] {
			c.all, c.outermost[path] = append(c.all, path), needed[filepath.Dir(key)]
		}
	}
	return c, err
}

func keepRequired(ctx context.Context, env states.Env, top string, keep map[string]bool) error {
	for ref := range env.Required {
		if ref.Module != "file" {
			continue
		}
		path, err := Path(ctx, env.Host, ref.Name)
		switch {
		case err != nil: // Its name is no path, as an accumulator's is not.
		case ref.Function == "recurse" && (files.Within(top, path) || files.Within(path, top)):
			if err := keepRecursed(ctx, env, ref, path, keep); err != nil {
				return err
			}
		case files.Within(top, path):
			keep[files.Key(path)] = true
		}
	}
	return nil
}

func keepRecursed(ctx context.Context, env states.Env, ref *states.Ref, path string, keep map[string]bool) error {
	var required Recurse
	if _, problems := args.BindKnown(&required, []value.Value{ref.Name}, ref.Args.Entries()); len(problems) > 0 {
		return problems
	}
	listed, err := required.list(ctx, env.WithSaltenv(ref.Saltenv))
	listed.keep(path, keep)
	return err
}
