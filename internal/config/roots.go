package config

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/tree"
	"github.com/natron-cm/natron/internal/value"
)

// Roots is a setting such as file_roots.
type Roots []tree.Root

// DecodeArg implements args.Decoder.
func (r *Roots) DecodeArg(v value.Value, _ string) error {
	environments, ok := v.(*value.Map)
	if !ok {
		return fmt.Errorf("want a list of folders for each environment, such as {base: [/srv/salt]}, not a %s", value.TypeName(v))
	}
	for name, listed := range environments.All() {
		root := tree.Root{Environment: value.Str(name)}
		for _, item := range oneOrMany(listed) {
			pattern, isText := item.(string)
			if !isText || pattern == "" {
				return fmt.Errorf("%s in environment %s is not a folder's name", value.Repr(item), root.Environment)
			}
			folders, err := expand(pattern)
			if err != nil {
				return err
			}
			root.Folders = append(root.Folders, folders...)
		}
		*r = append(*r, root)
	}
	return nil
}

func (r Roots) asValue() *value.Map {
	environments := value.NewMap(len(r))
	for _, root := range r {
		environments.Set(root.Environment, value.ListOf(root.Folders))
	}
	return environments
}

func oneOrMany(v value.Value) []value.Value {
	if items, ok := value.Sequence(v); ok || v == nil {
		return items
	}
	return []value.Value{v}
}

// expand returns the absolute paths that a glob matches, in order. As in a shell, a wildcard
// does not match a leading dot. A plain name stands for itself, whether or not it exists.
func expand(pattern string) ([]string, error) {
	absolute, err := filepath.Abs(pattern)
	if err != nil || !strings.ContainsAny(pattern, "*?[") {
		return []string{absolute}, err
	}
	matches, err := filepath.Glob(strings.ReplaceAll(absolute, "[!", "[^"))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", pattern, err)
	}
	hidden := string(filepath.Separator) + "."
	return slices.DeleteFunc(matches, func(match string) bool {
		return strings.Count(match, hidden) > strings.Count(absolute, hidden)
	}), nil
}

// SetRoots replaces file_roots and pillar_roots, for templates too.
func (c *Common) SetRoots(files, pillar Roots) {
	c.FileRoots, c.PillarRoots = files, pillar
	c.Opts.Set("file_roots", files.asValue())
	c.Opts.Set("pillar_roots", pillar.asValue())
}
