package hiera

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/text/glob"
	"github.com/natron-cm/natron/internal/value"
)

// locate lists the files that a level names for this host, whether or not they exist.
func (h *hierarchy) locate(ctx context.Context, l level) []string {
	var names []string
	add := func(template string, item *value.Map) {
		name, err := h.fillPath(l, template, item)
		switch {
		case err != nil || name == "":
		case l.Globs != nil:
			var matched []string
			matched, err = h.glob(ctx, name)
			names = append(names, matched...)
		default:
			names = append(names, name)
		}
		h.problems.Add(l.origin.Pos(), err)
	}
	for _, template := range slices.Concat(l.Paths, l.Globs) {
		add(template, nil)
	}
	if l.Mapped != nil {
		collection, err := h.variable(l.Mapped[0], nil)
		h.problems.Add(l.origin.Pos(), err)
		for _, item := range itemsOf(collection) {
			add(l.Mapped[2], value.MapOf(l.Mapped[1], item))
		}
	}
	return names
}

func itemsOf(collection value.Value) []value.Value {
	items, isList := value.Sequence(collection)
	if m, isMap := collection.(*value.Map); isMap {
		for key, v := range m.All() {
			items = append(items, value.NewList(key, v))
		}
	} else if !isList && collection != nil && collection != "" {
		items = []value.Value{collection}
	}
	return items
}

// fillPath gives a name in the tree, or "" if an empty variable has left a path that starts with a slash.
// What a variable holds can neither climb to another folder nor act as a wildcard.
func (h *hierarchy) fillPath(l level, template string, item *value.Map) (string, error) {
	if path.IsAbs(l.Datadir) || path.IsAbs(template) {
		return "", errors.New("datadir and paths must be relative to the pillar root")
	}
	whole := l.Datadir + "\x00" + template
	filled, err := substitute(whole, func(expression string) (string, error) {
		if _, _, isCall := parseCall(expression); isCall {
			return "", fmt.Errorf("%%{%s}: only variables can be used in %s", expression, configName)
		}
		v, err := h.variable(expression, item)
		text := rubyText(v)
		if strings.ContainsAny(text, "\\\x00") || l.Globs != nil && strings.ContainsAny(text, "*?[]{},") {
			err = fmt.Errorf("the value of %%{%s} has a character that is not allowed in this path", expression)
		}
		return text, err
	})
	if err != nil || strings.Contains(filled, "\x00/") {
		return "", err
	}
	name := path.Join(strings.Split(filled, "\x00")...)
	if climbs(filled) > climbs(whole) {
		return "", fmt.Errorf(`a variable in %q has ".." in it, which could lead outside the data folder`, template)
	}
	return name, nil
}

func climbs(name string) (count int) {
	for part := range strings.FieldsFuncSeq(name, func(r rune) bool { return r == '/' || r == 0 }) {
		if part == ".." {
			count++
		}
	}
	return count
}

// glob follows Ruby's Dir.glob: {a,b} gives each in turn, ** spans folders, and wildcards pass over hidden files.
func (h *hierarchy) glob(ctx context.Context, pattern string) ([]string, error) {
	var names []string
	if end := strings.IndexByte(pattern, '}'); end >= 0 && strings.Contains(pattern[:end], "{") {
		start := strings.LastIndexByte(pattern[:end], '{')
		for choice := range strings.SplitSeq(pattern[start+1:end], ",") {
			matched, err := h.glob(ctx, pattern[:start]+choice+pattern[end+1:])
			if err != nil {
				return nil, err
			}
			names = append(names, matched...)
		}
		return names, nil
	}
	wildcard := strings.IndexAny(pattern, "*?[")
	if wildcard < 0 {
		return []string{pattern}, nil
	}
	entries, err := h.Tree.List(ctx, path.Dir(pattern[:wildcard]+"x"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	parts := strings.Split(pattern, "/")
	for _, entry := range entries {
		if matchParts(parts, strings.Split(entry.Name, "/")) {
			names = append(names, entry.Name)
		}
	}
	return names, nil
}

func matchParts(pattern, name []string) bool {
	if len(pattern) == 0 || len(name) == 0 {
		return len(pattern) == len(name)
	}
	visible := !strings.HasPrefix(name[0], ".") || strings.HasPrefix(pattern[0], ".")
	if pattern[0] == "**" && len(pattern) > 1 {
		return matchParts(pattern[1:], name) || visible && matchParts(pattern, name[1:])
	}
	return visible && glob.Match(strings.ReplaceAll(pattern[0], "[^", "[!"), name[0]) && matchParts(pattern[1:], name[1:])
}
