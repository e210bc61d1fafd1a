// Package syspath owns the machine's PATH on Windows, which the registry keeps.
package syspath

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/windows/registry"
	"github.com/natron-cm/natron/internal/host/windows/win32"
)

const variable = "Path"

// Path is a list of folders, each as it is written.
type Path struct {
	Folders   []string
	variables map[string]string // By folded name.
}

// Read returns the machine's PATH.
func Read(h host.Reader) (Path, error) {
	p := Path{variables: map[string]string{}}
	for name, text := range h.Environ() {
		p.variables[win32.Fold(name)] = text
	}
	data, _, err := registry.Environment(true).Read(h, variable)
	p.Folders = split(data.Text())
	return p, err
}

// split parts a list at each semicolon that is not between quotes.
func split(text string) (folders []string) {
	start, quoted := 0, false
	for i, c := range text + ";" {
		if c == '"' && (quoted || strings.Contains(text[i+1:], `"`)) {
			quoted = !quoted
		} else if c == ';' && !quoted {
			folders, start = append(folders, text[start:i]), i+1
		}
	}
	return slices.DeleteFunc(folders, func(folder string) bool { return strings.TrimSpace(folder) == "" })
}

// Clean gives a folder's name with backslashes, and with none at its end but a drive's.
func Clean(folder string) string {
	folder = strings.TrimRight(strings.ReplaceAll(strings.Trim(folder, ` "`), "/", `\`), `\`)
	if strings.HasSuffix(folder, ":") {
		return folder + `\`
	}
	return folder
}

// expand replaces each %NAME% that is set.
func (p Path) expand(folder string) string {
	before, rest, _ := strings.Cut(folder, "%")
	name, after, closed := strings.Cut(rest, "%")
	if !closed {
		return folder
	}
	if text, isSet := p.variables[win32.Fold(name)]; isSet {
		return before + text + p.expand(after)
	}
	return before + "%" + name + p.expand("%"+after)
}

func (p Path) sameAs(folder string) func(string) bool {
	form := func(folder string) string { return win32.Fold(Clean(p.expand(folder))) }
	wanted := form(folder)
	return func(other string) bool { return form(other) == wanted }
}

// Index finds a folder however it is spelt, or gives -1.
func (p Path) Index(folder string) int { return slices.IndexFunc(p.Folders, p.sameAs(folder)) }

// Without returns the list with no mention of a folder.
func (p Path) Without(folder string) Path {
	p.Folders = slices.DeleteFunc(slices.Clone(p.Folders), p.sameAs(folder))
	return p
}

// With returns the list with a folder at an index, where -1 is last; one that is out of range means that end.
// With no index, a folder that is there stays where it is, and another goes last.
func (p Path) With(folder string, index *int) (Path, error) {
	written := Clean(folder)
	if written == "" || strings.ContainsAny(written, "\";\r\n") {
		return p, fmt.Errorf("%q is not the name of one folder", folder)
	}
	others, now := p.Without(folder), p.Index(folder)
	at := len(others.Folders)
	if index != nil && *index < 0 {
		at = max(at+1+*index, 0)
	} else if index != nil {
		at = min(at, *index)
	}
	if now >= 0 && (index == nil || now == at) {
		return p, nil
	} else if now >= 0 {
		written = p.Folders[now]
	}
	others.Folders = slices.Insert(others.Folders, at, written)
	return others, nil
}

// Store makes this the machine's PATH, of which one folder has changed. The job's own PATH follows for that folder.
func (p Path) Store(folder string) (win32.Change, error) {
	data, err := registry.Encode(registry.ExpandString, strings.Join(p.Folders, ";"), "")
	set := registry.Environment(true).Set(variable, &data)
	return win32.Change{Foresee: set.Foresee, Apply: func(ctx context.Context, w host.Writer) error {
		if err := set.Apply(ctx, w); err != nil {
			return err
		}
		own := Path{split(p.variables[win32.Fold(variable)]), p.variables}.Without(folder).Folders
		if at := p.Index(folder); at >= 0 {
			own = slices.Insert(own, min(at, len(own)), p.expand(p.Folders[at]))
		}
		w.Setenv(win32.Variable(w.Reader, variable), new(strings.Join(own, ";")))
		return nil
	}}, err
}
