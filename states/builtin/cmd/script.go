package cmd

import (
	"cmp"
	"context"
	"strings"

	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/shell"
	"github.com/natron-cm/natron/internal/tree/source"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states"
)

// Script fetches a script and runs it, every time. It leaves no copy behind.
type Script struct {
	Name     string          `arg:"name,required"` // The source if none is given. What follows its first space is the arguments if none are given.
	Source   string          `arg:"source"`        // A salt:// or http(s) URL, or a path.
	Args     shell.Arguments `arg:"args"`          // The script's arguments: a line as a shell reads it, or a list.
	Template string          `arg:"template"`      // Render the script with this engine first.
	Defaults *value.Map      `arg:"defaults"`      // Variables for the template.
	Context  *value.Map      `arg:"context"`       // Variables for the template, over defaults.
	Extra    *value.Map      `arg:"**"`            // Further variables for the template.
	Execution
}

func (s Script) find(ctx context.Context, env states.Env) (*source.File, error) {
	first, _, _ := strings.Cut(s.Name, " ")
	variables := s.Extra.Clone()
	variables.Update(s.Defaults)
	variables.Update(s.Context)
	url := cmp.Or(s.Source, first)
	return source.Find(ctx, env.Scope, source.Spec{Source: url, SkipVerify: true, Discard: true, Template: s.Template, Vars: variables})
}

// Preview implements states.Previewer.
func (s Script) Preview(ctx context.Context, env states.Env) ([]states.Written, error) {
	file, err := s.find(ctx, env)
	if err != nil {
		return nil, err
	}
	content, err := file.Content(ctx)
	if err != nil {
		return nil, err
	}
	data, err := content.Read(ctx)
	return []states.Written{{Path: file.URL, Content: string(data), Partial: true}}, err
}

// Plan implements states.State.
func (s Script) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	_, arguments, _ := strings.Cut(s.Name, " ")
	file, err := s.find(ctx, env)
	if err != nil {
		return states.Plan{}, err
	}
	script := shell.Script{Name: file.Name(), Arguments: s.Args}
	if s.Args.Line == "" && s.Args.Words == nil {
		script.Arguments.Line = arguments
	}
	// A download waits for the real run; anything else is rendered now, so that a dry run finds its mistakes.
	if !file.IsRemote() {
		if script.Content, err = file.Content(ctx); err != nil {
			return states.Plan{}, err
		}
	}
	return s.plan(env, s.Name, func(ctx context.Context, h host.Writer, options shell.Options) (shell.Result, error) {
		if file.IsRemote() {
			if script.Content, err = file.Content(ctx); err != nil {
				return shell.Result{}, err
			}
		}
		return options.RunScript(ctx, h, script)
	}).WithoutPreview(), nil
}

// React implements states.Reactor.
func (s Script) React(ctx context.Context, env states.Env) (states.Plan, error) {
	return s.Plan(ctx, env)
}

// WaitScript runs a script only when a state that it watches or listens to has changed.
type WaitScript struct{ Script }

// Plan implements states.State.
func (WaitScript) Plan(context.Context, states.Env) (states.Plan, error) { return states.Plan{}, nil }
