package shell

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/clock"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/command"
	"github.com/natron-cm/natron/internal/host/command/powershell"
	"github.com/natron-cm/natron/internal/text/edit"
	"github.com/natron-cm/natron/internal/value"
)

// Result is how a command ended, after the options have had their say.
type Result struct {
	command.Result
	background bool
}

// Value gives the result as cmd.run_all does.
func (r Result) Value() *value.Map {
	if r.background {
		return value.MapOf("pid", r.PID, "retcode", nil, "stdout", "", "stderr", "")
	}
	return value.MapOf("pid", r.PID, "retcode", r.Code, "stdout", r.Stdout, "stderr", r.Stderr)
}

type runFunc func(context.Context, command.Spec) (command.Result, error)

// Run runs a command line that may change the host.
func (o Options) Run(ctx context.Context, w host.Writer, line string) (Result, error) {
	return o.run(ctx, w.Reader, w.Run, line)
}

// Query runs a command line that its author says only looks, such as a condition.
func (o Options) Query(ctx context.Context, h host.Reader, line string) (Result, error) {
	return o.run(ctx, h, h.Query, line)
}

// RunArgv is Run for a program and its arguments. As in Salt, for PowerShell they are the parts of a line.
func (o Options) RunArgv(ctx context.Context, w host.Writer, argv []string) (Result, error) {
	if powershell.Is(o.Shell) {
		return o.Run(ctx, w, strings.Join(argv, " "))
	}
	return o.runProgram(ctx, w.Reader, w.Run, command.Spec{Argv: argv})
}

func (o Options) run(ctx context.Context, h host.Reader, run runFunc, line string) (_ Result, err error) {
	var program command.Spec
	switch {
	case powershell.Is(o.Shell):
		if o.EncodedCmd {
			line, err = powershell.Decode(line)
		}
		program = powershell.Command(o.Shell, line)
	case o.EncodedCmd:
		err = errors.New("encoded_cmd needs the shell powershell or pwsh")
	case o.NoShell:
		program, err = withoutShell(line)
	default:
		program.Argv = command.Shell(o.Shell, line)
	}
	if err != nil {
		return Result{}, err
	}
	return o.runProgram(ctx, h, run, program)
}

func (o Options) runProgram(ctx context.Context, h host.Reader, run runFunc, program command.Spec) (Result, error) {
	spec, err := o.spec(ctx, h, program)
	if err != nil {
		return Result{}, err
	}
	if _, err := edit.Decode("", o.OutputEncoding); err != nil {
		return Result{}, err
	}
	result, err := run(ctx, spec)
	if err != nil {
		return Result{}, err
	}
	result.Stdout, _ = edit.Decode(result.Stdout, o.OutputEncoding) // Only a name can be wrong, and that was tried above.
	result.Stderr, _ = edit.Decode(result.Stderr, o.OutputEncoding)
	if o.Rstrip {
		const blank = " \t\n\r\v\f"
		result.Stdout, result.Stderr = strings.TrimRight(result.Stdout, blank), strings.TrimRight(result.Stderr, blank)
	}
	holds := func(output string, marks []string) bool {
		return slices.ContainsFunc(marks, func(mark string) bool { return strings.Contains(output, mark) })
	}
	if slices.Contains(o.SuccessRetcodes, result.Code) || holds(result.Stdout, o.SuccessStdout) || holds(result.Stderr, o.SuccessStderr) {
		result.Code = 0
	}
	if o.HideOutput {
		result.Stdout, result.Stderr = "", ""
	}
	if result.TimedOut {
		result.Code, result.Stdout = 1, strings.TrimPrefix(fmt.Sprintf("%s\nTimed out after %g seconds", result.Stdout, o.Timeout), "\n")
	}
	return Result{result, o.Background}, nil
}

func (o Options) spec(ctx context.Context, h host.Reader, program command.Spec) (command.Spec, error) {
	spec := command.Spec{
		Argv: program.Argv, RawArgs: program.RawArgs, Dir: o.Cwd, Env: slices.Concat(program.Env, o.Env), CleanEnv: o.CleanEnv, PrependPath: o.PrependPath,
		MergeStderr: o.MergeStderr, RunAs: cmp.Or(o.RunAs, h.Defaults.RunAs), Group: o.Group, Umask: o.Umask.Umask(),
		Timeout: clock.Seconds(o.Timeout), Background: o.Background,
		Password: string(o.Password), CodePage: uint32(o.WindowsCodepage), Undecoded: o.OutputEncoding != "",
	}
	if !o.HideOutput {
		spec.Tee = o.Tee
	}
	if o.Stdin != nil {
		text := *o.Stdin
		if !o.StdinRawNewlines {
			text = strings.ReplaceAll(text, `\n`, "\n")
		}
		spec.Stdin = strings.NewReader(text)
	}
	err := o.settle(ctx, h, &spec)
	return spec, err
}

func homeOrRoot(home string) string {
	if info, err := os.Stat(home); err == nil && info.IsDir() {
		return home
	}
	return string(os.PathSeparator)
}
