package command

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// MaxOutput is the most that is kept of a program's standard output, and of its standard error.
const MaxOutput = 64 << 20

// A daemon that a program starts may inherit its output and never close it.
const outputGrace = time.Second

// System runs real programs.
type System struct{}

// LookPath implements Runner.
func (System) LookPath(program string) (string, error) {
	return lookPath(program, "", withSystemPath(os.Getenv("PATH")))
}

// Run implements Runner.
func (System) Run(ctx context.Context, spec Spec) (Result, error) {
	if len(spec.Argv) == 0 {
		return Result{}, errors.New("the command is empty")
	}
	if direct, ok := pastBash(spec); ok {
		// What cannot be started, such as a script with no #! line, is left to bash.
		if result, err := run(ctx, direct); result.PID != 0 {
			result.Program = spec.Argv[0]
			return result, err
		}
	}
	return run(ctx, spec)
}

func run(ctx context.Context, spec Spec) (Result, error) {
	result := Result{Program: spec.Argv[0]}
	limited := ctx
	switch {
	case spec.Background:
		limited = context.WithoutCancel(ctx)
	case spec.Timeout > 0:
		var cancel context.CancelFunc
		limited, cancel = context.WithTimeout(ctx, spec.Timeout)
		defer cancel()
	}
	child, err := launchOf(spec)
	if err != nil {
		return result, err
	}
	detached := false
	defer func() {
		if !detached {
			child.close()
		}
	}()
	cmd, err := prepare(limited, spec, child)
	if err != nil {
		return result, err
	}
	var stdout, stderr boundedBuffer
	if !spec.Background {
		cmd.Stdout, cmd.Stderr = &stdout, &stderr
		if spec.Stdout != nil {
			cmd.Stdout = spec.Stdout
		}
		if spec.Tee != nil {
			cmd.Stdout, cmd.Stderr = io.MultiWriter(cmd.Stdout, spec.Tee), io.MultiWriter(cmd.Stderr, spec.Tee)
		}
		if spec.MergeStderr {
			cmd.Stderr = cmd.Stdout
		}
	}
	finish, err := relayOutput(cmd, spec.MergeStderr)
	if err != nil {
		return result, err
	}
	if err := child.start(cmd); err != nil {
		_ = finish()
		return result, fmt.Errorf("cannot start %s: %w", result.Program, err)
	}
	result.PID = cmd.Process.Pid
	if spec.Background {
		detached = true
		go reap(cmd, child, spec.Timeout)
		return result, nil
	}
	err = cmp.Or(cmd.Wait(), finish())
	result.Code, result.Stdout, result.Stderr = exitCode(cmd.ProcessState), decode(stdout.text(), spec), decode(stderr.text(), spec)
	switch {
	case ctx.Err() != nil:
		return result, context.Cause(ctx)
	case limited.Err() != nil && err != nil:
		result.TimedOut = true
	case err != nil && !errors.As(err, new(*exec.ExitError)) && !errors.Is(err, exec.ErrWaitDelay):
		return result, fmt.Errorf("%s: %w", result.Program, err)
	}
	return result, nil
}

// reap waits for a background program, which by request outlives its job.
func reap(cmd *exec.Cmd, child *launch, timeout time.Duration) {
	defer child.close()
	if timeout > 0 {
		defer time.AfterFunc(timeout, func() { _ = cmd.Cancel() }).Stop()
	}
	_ = cmd.Wait()
}

func prepare(ctx context.Context, spec Spec, child *launch) (*exec.Cmd, error) {
	if spec.Dir != "" {
		if _, err := os.Stat(spec.Dir); err != nil {
			return nil, fmt.Errorf("working folder: %w", err)
		}
	}
	env := environment(spec, child)
	program, err := lookPath(spec.Argv[0], spec.Dir, lastValue(env, "PATH"))
	if err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, program, spec.Argv[1:]...)
	cmd.Args[0], cmd.Dir, cmd.Env, cmd.Stdin, cmd.WaitDelay = spec.Argv[0], spec.Dir, env, spec.Stdin, outputGrace
	return cmd, child.configure(cmd, spec)
}

// environment lists a program's variables. Of several with one name, the last counts.
func environment(spec Spec, child *launch) []string {
	env := []string{"PATH=" + withSystemPath("")}
	if !spec.CleanEnv {
		inherited := child.environ()
		env = slices.DeleteFunc(append(inherited, "PATH="+withSystemPath(lastValue(inherited, "PATH"))), func(pair string) bool {
			name, _, _ := strings.Cut(pair, "=")
			return slices.ContainsFunc(spec.Unset, func(unset string) bool { return sameVariable(unset, name) })
		})
	}
	env = slices.Concat(env, child.env, spec.Env)
	if spec.PrependPath != "" {
		env = append(env, "PATH="+spec.PrependPath+string(filepath.ListSeparator)+lastValue(env, "PATH"))
	}
	return env
}

func lastValue(env []string, key string) string {
	for _, pair := range slices.Backward(env) {
		if name, text, _ := strings.Cut(pair, "="); sameVariable(name, key) {
			return text
		}
	}
	return ""
}

// lookPath searches the PATH that the program will get, not our own. It skips relative entries.
func lookPath(program, dir, search string) (string, error) {
	if filepath.Base(program) != program {
		if !filepath.IsAbs(program) && dir != "" {
			program = filepath.Join(dir, program)
		}
		return exec.LookPath(program)
	}
	for _, folder := range filepath.SplitList(search) {
		if !filepath.IsAbs(folder) {
			continue
		}
		if found, err := exec.LookPath(filepath.Join(folder, program)); err == nil {
			return found, nil
		}
	}
	return "", &exec.Error{Name: program, Err: exec.ErrNotFound}
}

type boundedBuffer struct {
	kept    bytes.Buffer
	dropped int
}

func (b *boundedBuffer) Write(data []byte) (int, error) {
	room := min(len(data), MaxOutput-b.kept.Len())
	b.kept.Write(data[:room])
	b.dropped += len(data) - room
	return len(data), nil
}

func (b *boundedBuffer) text() string {
	if b.dropped > 0 {
		fmt.Fprintf(&b.kept, "\n[%d more bytes were dropped: the limit is %d MiB]", b.dropped, MaxOutput>>20)
	}
	return b.kept.String()
}
