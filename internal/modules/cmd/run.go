// Package cmd holds the functions that run commands and scripts.
package cmd

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/shell"
	"github.com/natron-cm/natron/internal/render"
	"github.com/natron-cm/natron/internal/value"
)

// Functions lists the cmd functions.
func Functions() []call.Function {
	return []call.Function{
		call.Changer[Run]("cmd.run"),
		call.Changer[Shell]("cmd.shell"),
		call.Changer[RunStdout]("cmd.run_stdout"),
		call.Changer[RunStderr]("cmd.run_stderr"),
		call.Changer[RunAll]("cmd.run_all"),
		call.Changer[RunBackground]("cmd.run_bg"),
		call.Changer[Retcode]("cmd.retcode"),
		call.Changer[PowerShell]("cmd.powershell"),
		call.Changer[PowerShellAll]("cmd.powershell_all"),
		call.Changer[Script]("cmd.script").Needing(call.NeedsFiles),
		call.Changer[ScriptRetcode]("cmd.script_retcode").Needing(call.NeedsFiles),
		call.Changer[ExecCode]("cmd.exec_code"),
		call.Changer[ExecCodeAll]("cmd.exec_code_all"),
		call.Observer[Which]("cmd.which"),
		call.Observer[WhichBin]("cmd.which_bin"),
		call.Observer[HasExec]("cmd.has_exec"),
	}
}

// Command holds the arguments of the functions that run one command.
type Command struct {
	Cmd value.Value `arg:"cmd,required"` // A command line, or a list of a program and its arguments.
	shell.Options
	PythonShell   *bool  `arg:"python_shell"`   // Run it in a shell. True on the command line, false in templates and states.
	Template      string `arg:"template"`       // Render cmd and cwd with this engine first.
	Saltenv       string `arg:"saltenv"`        // Where that template's imports come from.
	IgnoreRetcode bool   `arg:"ignore_retcode"` // Do not let the exit code fail the job.
	RaiseErr      bool   `arg:"raise_err"`      // Make an exit code other than 0 an error.
}

func (c Command) execute(ctx context.Context, s *call.Scope, h host.Writer) (shell.Result, error) {
	c.Options = c.OrShell(s.Grains.Text("shell"))
	c.NoShell, c.Tee = !s.IsDirect() && !s.IsDeferred(), s.Follower()
	if c.PythonShell != nil {
		c.NoShell = !*c.PythonShell
	}
	items, isList := value.Sequence(c.Cmd)
	if !isList {
		items = []value.Value{c.Cmd}
	}
	words, err := c.rendered(ctx, s, append([]value.Value{c.Cwd}, items...))
	if err != nil {
		return shell.Result{}, err
	}
	var result shell.Result
	if c.Cwd = words[0]; isList {
		result, err = c.RunArgv(ctx, h, words[1:])
	} else {
		result, err = c.Options.Run(ctx, h, words[1])
	}
	if missing, ok := errors.AsType[*fs.PathError](err); ok && s.IsDirect() && missing.Path == c.Cwd && !filepath.IsAbs(c.Cwd) {
		err = fmt.Errorf("%w; the second argument is cwd, so a command of several words needs quotes", err)
	}
	if !c.IgnoreRetcode {
		s.SetRetcode(result.Code)
	}
	if err == nil && c.RaiseErr {
		err = result.Err()
	}
	return result, err
}

func (c Command) rendered(ctx context.Context, s *call.Scope, items []value.Value) (texts []string, err error) {
	for _, item := range items {
		text := value.Str(item)
		if flag, ok := item.(bool); ok {
			text = fmt.Sprint(flag) // The programs true and false, which the command line reads as YAML.
		}
		if c.Template != "" && text != "" {
			if text, err = render.Template(ctx, s, render.Text{Engine: c.Template, Saltenv: c.Saltenv, Name: "cmd", Source: []byte(text)}); err != nil {
				return nil, err
			}
		}
		texts = append(texts, text)
	}
	return texts, nil
}

// Run runs a command and returns its standard output and error together.
type Run struct{ Command }

// Run implements call.Action.
func (f Run) Run(ctx context.Context, s *call.Scope, h host.Writer) (value.Value, error) {
	f.MergeStderr = true
	return RunStdout(f).Run(ctx, s, h)
}

// Shell is cmd.run, always in a shell.
type Shell struct{ Command }

// Run implements call.Action.
func (f Shell) Run(ctx context.Context, s *call.Scope, h host.Writer) (value.Value, error) {
	if f.PythonShell == nil {
		f.PythonShell = new(true)
	}
	return Run(f).Run(ctx, s, h)
}

// RunStdout runs a command and returns its standard output.
type RunStdout struct{ Command }

// Run implements call.Action.
func (f RunStdout) Run(ctx context.Context, s *call.Scope, h host.Writer) (value.Value, error) {
	result, err := f.execute(ctx, s, h)
	return result.Stdout, err
}

// RunStderr runs a command and returns its standard error.
type RunStderr struct{ Command }

// Run implements call.Action.
func (f RunStderr) Run(ctx context.Context, s *call.Scope, h host.Writer) (value.Value, error) {
	result, err := f.execute(ctx, s, h)
	return result.Stderr, err
}

// RunAll runs a command and returns its pid, retcode, stdout and stderr.
type RunAll struct {
	Command
	RedirectStderr bool `arg:"redirect_stderr"` // Put standard error into stdout.
}

// Run implements call.Action.
func (f RunAll) Run(ctx context.Context, s *call.Scope, h host.Writer) (value.Value, error) {
	f.MergeStderr = f.RedirectStderr
	result, err := f.execute(ctx, s, h)
	return result.Value(), err
}

// RunBackground starts a command and returns its pid.
type RunBackground struct{ Command }

// Run implements call.Action.
func (f RunBackground) Run(ctx context.Context, s *call.Scope, h host.Writer) (value.Value, error) {
	f.Background = true
	result, err := f.execute(ctx, s, h)
	return value.MapOf("pid", result.PID), err
}

// Retcode runs a command and returns its exit code.
type Retcode struct{ Command }

// Run implements call.Action.
func (f Retcode) Run(ctx context.Context, s *call.Scope, h host.Writer) (value.Value, error) {
	result, err := f.execute(ctx, s, h)
	return result.Code, err
}
