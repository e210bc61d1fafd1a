package plugin

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states"
	"github.com/natron-cm/natron/states/builtin"
)

// This file has what only the Python bridge is asked, and the callbacks that only it makes.

// RunPython implements call.Plugins.
func (j *Job) RunPython(ctx context.Context, s *call.Scope, file *diag.File, vars *value.Map) (value.Value, error) {
	environments, err := j.searched(s)
	if err != nil {
		return nil, err
	}
	result, err := errand{environment: environments[0], scope: s, from: source{file: file.Name}}.ask(ctx, "render", "text", file.Text, "vars", vars)
	if problem, ok := errors.AsType[*diag.Diagnostic](err); ok && problem.Pos.File.Name == file.Name {
		problem.Pos.File = file // It may be of another tree than the plugins.
	}
	return result, err
}

func (r errand) get(ctx context.Context, name string) (value.Value, error) {
	switch name {
	case "grains":
		return r.scope.Grains, nil
	case "opts":
		return r.scope.Config.Opts, nil
	case "pillar":
		return r.scope.Pillar(ctx)
	}
	return nil, fmt.Errorf("there is no %q to get", name)
}

func (r errand) builtIn(k kind) []string {
	switch k {
	case functionKind:
		return slices.Collect(maps.Keys(r.scope.Functions))
	case stateKind:
		return slices.Collect(maps.Keys(builtin.Types()))
	}
	return nil
}

// find gives the file that has a name if the asking bridge can run it itself, and otherwise whether it exists.
func (r errand) find(k kind, name string) (value.Value, error) {
	builtIn := slices.Contains(r.builtIn(k), name) || k == functionKind && r.scope.Offline != nil && r.scope.Offline.Knows(name)
	m, found, err := r.Job.member(r.scope, k, name, builtIn)
	if found && !m.from.program && m.at == r.environment {
		return m.from.file, nil
	}
	return found || builtIn, err
}

func (r errand) names(k kind) value.Value {
	names := r.builtIn(k)
	for _, m := range r.members(r.scope, k, func(string) bool { return true }) {
		names = append(names, m.name)
	}
	slices.Sort(names)
	return value.ListOf(slices.Compact(names))
}

// runState serves __states__. Python passes on its own keyword arguments, the engine's among them.
func (r errand) runState(ctx context.Context, stateType string, named *value.Map) (value.Value, error) {
	arguments := value.NewList()
	for key, v := range named.All() {
		name := value.Str(key)
		if _, _, isRequisite := states.ParseRequisite(name); !isRequisite && !strings.HasPrefix(name, "__") && name != "state" && name != "fun" {
			arguments.Append(value.MapOf(key, v))
		}
	}
	s := r.scope.Nested()
	s.Progress = nil
	result, err := s.Invoke(ctx, call.Request{
		Function: "state.high", Args: []value.Value{value.MapOf(stateType, value.MapOf(stateType, arguments))},
		Kwargs: value.MapOf("test", s.Test, "concurrent", true),
	})
	if err != nil {
		return nil, err
	}
	results, _ := result.Value.(*value.Map)
	if results.Len() != 1 {
		return nil, fmt.Errorf("%s did not run: %s", stateType, value.Str(result.Value))
	}
	return results.Entries()[0].Value, nil
}
