package offline

import (
	"context"
	_ "embed"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/plugin"
)

// The names of Salt's state types and functions: on each line a module, then its functions.
var (
	//go:embed salt_states.txt
	saltStates string
	//go:embed salt_functions.txt
	saltFunctions string
)

// Owner says who has a state type or a function.
type Owner int

// The owners.
const (
	Nobody   Owner = iota
	Natron         // It is built in.
	SaltOnly       // Salt has it and Natron lacks it.
	Tree           // The tree defines it, in _states, _modules or _plugins.
)

// owners is keyed by module.function, and by module with its dot.
type owners map[string]Owner

// anyFunction stands for the functions of a module that is not Python source.
const anyFunction = "*"

func (o owners) of(name string) Owner {
	module, _, _ := strings.Cut(name, ".")
	return max(o[name], o[module+"."+anyFunction])
}

func (o owners) add(owner Owner, module string, functions []string) {
	o[module+"."] = owner
	for _, function := range functions {
		o[module+"."+function] = owner
	}
}

func (s *Site) ownersOf(ctx context.Context, salt, folder string) owners {
	o := owners{}
	for line := range strings.Lines(salt) {
		names := strings.Fields(line)
		o.add(SaltOnly, names[0], names[1:])
	}
	defined := regexp.MustCompile(`(?m)^(?:(?:async )?def (\w+)|(\w+) *=|from \S+ import (.+))`)
	virtual := regexp.MustCompile(`(?m)^(?:__virtualname__ *=|def __virtual__.*\n(?:[ \t].*\n|\r?\n)*?\s+return) *['"](\w+)['"]`)
	alias, word := regexp.MustCompile(`__func_alias__ *= *\{[^}]*\}`), regexp.MustCompile(`\w+|\*`)
	files, _ := Files(ctx, s.States, folder) // What cannot be listed defines nothing.
	for _, f := range files {
		first, _, _ := strings.Cut(strings.TrimPrefix(f.Name, folder+"/"), "/")
		modules, functions := []string{strings.TrimSuffix(first, path.Ext(first))}, []string{anyFunction}
		if path.Ext(f.Name) == ".py" {
			text := f.Text(ctx)
			functions = word.FindAllString(alias.FindString(text), -1)
			for _, found := range defined.FindAllStringSubmatch(text, -1) {
				functions = slices.Concat(functions, word.FindAllString(strings.Join(found[1:], " "), -1))
			}
			for _, found := range virtual.FindAllStringSubmatch(text, -1) {
				modules = append(modules, found[1])
			}
		}
		for _, module := range modules {
			o.add(Tree, module, functions)
		}
	}
	for _, environment := range s.States.Names() {
		if t, err := s.States.Tree(ctx, environment); err == nil {
			for _, module := range plugin.Modules(ctx, t) {
				o.add(Tree, module, []string{anyFunction})
			}
		}
	}
	return o
}

// StateOwner says whose state type, such as file.managed, a run would use.
func (s *Site) StateOwner(name string) Owner {
	_, builtIn := s.Types[name]
	return ownerOf(s.stateOwners(), name, builtIn)
}

// FunctionOwner says whose function a run would call.
func (s *Site) FunctionOwner(name string) Owner {
	_, builtIn := s.functions[name]
	return ownerOf(s.functionOwners(), name, builtIn)
}

func ownerOf(others owners, name string, builtIn bool) Owner {
	if owner := others.of(name); owner == Tree || !builtIn {
		return owner
	}
	return Natron
}

func (s *Site) readGrainSources(ctx context.Context) (texts []string) {
	for _, folder := range []string{"_grains", "_plugins/grains"} {
		files, _ := Files(ctx, s.States, folder) // What cannot be listed defines nothing.
		for _, f := range files {
			texts = append(texts, f.Text(ctx))
		}
	}
	return texts
}

// MayGiveGrain reports whether one of the tree's grain plugins, which only a live host runs, has name as a word.
func (s *Site) MayGiveGrain(name string) bool {
	word, err := regexp.Compile(`(?:^|\W)` + regexp.QuoteMeta(name) + `(?:\W|$)`)
	return err == nil && slices.ContainsFunc(s.grainSources(), word.MatchString)
}
