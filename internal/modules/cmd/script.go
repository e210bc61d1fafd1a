package cmd

import (
	"context"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/files"
	"github.com/natron-cm/natron/internal/host/shell"
	"github.com/natron-cm/natron/internal/tree/source"
	"github.com/natron-cm/natron/internal/value"
)

// Script fetches a script, runs it, and returns its pid, retcode, stdout and stderr.
type Script struct {
	Source string          `arg:"source,required"` // A salt:// or http(s) URL, or a path.
	Args   shell.Arguments `arg:"args"`            // Its arguments: a line as a shell reads it, or a list.
	shell.Options
	Template string     `arg:"template"` // Render it with this engine first.
	Saltenv  string     `arg:"saltenv"`  // The environment of a salt:// source.
	Context  *value.Map `arg:"context"`  // Variables for the template.
}

func (f Script) execute(ctx context.Context, s *call.Scope, h host.Writer) (shell.Result, error) {
	if f.Saltenv != "" {
		s = s.WithSaltenv(f.Saltenv)
	}
	content, err := source.Fetch(ctx, s, source.Spec{Source: f.Source, SkipVerify: true, Discard: true, Template: f.Template, Vars: f.Context})
	if err != nil {
		return shell.Result{}, err
	}
	result, err := f.OrShell(s.Grains.Text("shell")).RunScript(ctx, h, shell.Script{Name: f.Source, Content: content, Arguments: f.Args})
	s.SetRetcode(result.Code)
	return result, err
}

// Run implements call.Action.
func (f Script) Run(ctx context.Context, s *call.Scope, h host.Writer) (value.Value, error) {
	result, err := f.execute(ctx, s, h)
	return result.Value(), err
}

// ScriptRetcode is cmd.script, but returns only the exit code.
type ScriptRetcode struct{ Script }

// Run implements call.Action.
func (f ScriptRetcode) Run(ctx context.Context, s *call.Scope, h host.Writer) (value.Value, error) {
	result, err := f.execute(ctx, s, h)
	return result.Code, err
}

// ExecCodeAll runs source code with an interpreter, and returns its pid, retcode, stdout and stderr.
type ExecCodeAll struct {
	Lang string `arg:"lang,required"` // The interpreter, such as python3.
	Code string `arg:"code,required"` // The program's text.
	shell.Options
	Args shell.Arguments `arg:"args"` // The program's arguments.
}

func (f ExecCodeAll) execute(ctx context.Context, s *call.Scope, h host.Writer) (shell.Result, error) {
	result, err := f.RunScript(ctx, h, shell.Script{Content: files.Text(f.Code), Interpreter: f.Lang, Arguments: f.Args})
	s.SetRetcode(result.Code)
	return result, err
}

// Run implements call.Action.
func (f ExecCodeAll) Run(ctx context.Context, s *call.Scope, h host.Writer) (value.Value, error) {
	result, err := f.execute(ctx, s, h)
	return result.Value(), err
}

// ExecCode is cmd.exec_code_all, but returns only standard output.
type ExecCode struct{ ExecCodeAll }

// Run implements call.Action.
func (f ExecCode) Run(ctx context.Context, s *call.Scope, h host.Writer) (value.Value, error) {
	result, err := f.execute(ctx, s, h)
	return result.Stdout, err
}

// WhichBin returns the path of the first of several programs that is installed, or None.
type WhichBin struct {
	Programs []string `arg:"cmds,required"` // Their names.
}

// Call implements call.Query.
func (f WhichBin) Call(_ context.Context, s *call.Scope) (value.Value, error) {
	for _, program := range f.Programs {
		if path, err := s.Host.LookPath(program); err == nil {
			return path, nil
		}
	}
	return nil, nil
}

// Which returns the path of a program, or None.
type Which struct {
	Program string `arg:"cmd,required"` // Its name.
}

// Call implements call.Query.
func (f Which) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	return WhichBin{[]string{f.Program}}.Call(ctx, s)
}

// HasExec reports whether a program is installed.
type HasExec struct{ Which }

// Call implements call.Query.
func (f HasExec) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	path, err := f.Which.Call(ctx, s)
	return path != nil, err
}
