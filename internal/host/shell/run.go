package shell

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/kballard/go-shellquote"

	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/accounts"
	"github.com/natron-cm/natron/internal/host/command"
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

// RunArgv is Run for a program and its arguments.
func (o Options) RunArgv(ctx context.Context, w host.Writer, argv []string) (Result, error) {
	return o.runArgv(ctx, w.Reader, w.Run, argv)
}

func (o Options) run(ctx context.Context, h host.Reader, run runFunc, line string) (Result, error) {
	if !o.NoShell {
		return o.runArgv(ctx, h, run, command.Shell(o.Shell, line))
	}
	argv, err := shellquote.Split(line)
	if err != nil {
		return Result{}, fmt.Errorf("cannot split the command into words: %w", err)
	}
	return o.runArgv(ctx, h, run, argv)
}

func (o Options) runArgv(ctx context.Context, h host.Reader, run runFunc, argv []string) (Result, error) {
	spec, err := o.spec(ctx, h, argv)
	if err != nil {
		return Result{}, err
	}
	result, err := run(ctx, spec)
	if err != nil {
		return Result{}, err
	}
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

func (o Options) spec(ctx context.Context, h host.Reader, argv []string) (command.Spec, error) {
	spec := command.Spec{
		Argv: argv, Dir: o.Cwd, Env: o.Env, CleanEnv: o.CleanEnv, PrependPath: o.PrependPath,
		MergeStderr: o.MergeStderr, RunAs: cmp.Or(o.RunAs, h.Defaults.RunAs), Group: o.Group, Umask: o.Umask.Umask(),
		Timeout: time.Duration(o.Timeout * float64(time.Second)), Background: o.Background,
	}
	if !o.HideOutput {
		spec.Tee = o.Tee
	}
	if o.ResetSystemLocale {
		spec.Env = append(cLocale(), o.Env...)
	}
	if o.Stdin != nil {
		text := *o.Stdin
		if !o.StdinRawNewlines {
			text = strings.ReplaceAll(text, `\n`, "\n")
		}
		spec.Stdin = strings.NewReader(text)
	}
	if o.Root != "" {
		spec.Argv = append([]string{"chroot", "--", o.Root}, argv...)
	}
	home := os.Getenv("HOME")
	if spec.RunAs != "" {
		user, err := accounts.RequireUser(ctx, h, spec.RunAs)
		if err != nil {
			return spec, err
		}
		home = user.Home
	}
	if spec.Dir == "" {
		spec.Dir = string(os.PathSeparator)
		if info, err := os.Stat(home); err == nil && info.IsDir() {
			spec.Dir = home
		}
	}
	return spec, nil
}

// cLocale leaves LC_ALL and LANG alone, as Salt does, so that a host's own choice of them holds.
func cLocale() []string {
	return []string{
		"LC_CTYPE=C", "LC_NUMERIC=C", "LC_TIME=C", "LC_COLLATE=C", "LC_MONETARY=C", "LC_MESSAGES=C", "LC_PAPER=C",
		"LC_NAME=C", "LC_ADDRESS=C", "LC_TELEPHONE=C", "LC_MEASUREMENT=C", "LC_IDENTIFICATION=C", "LANGUAGE=C",
	}
}
