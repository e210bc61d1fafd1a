// Package commandtest stands in for programs that a test machine cannot run.
package commandtest

import (
	"context"
	"io"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/natron-cm/natron/internal/host/command"
)

// Exchange is one expected command and its answer.
type Exchange struct {
	Command string // The arguments, joined by spaces.
	Stdin   string
	Stdout  string
	Stderr  string
	Code    int
}

// Script is a command.Runner that expects exactly its exchanges, in order.
type Script struct {
	Missing []string // Programs that LookPath does not find.
	t       testing.TB
	left    []Exchange
}

// Expect makes a Script. The test fails on any other command, or if one is left over.
func Expect(t testing.TB, exchanges ...Exchange) *Script {
	s := &Script{t: t, left: exchanges}
	t.Cleanup(func() {
		if len(s.left) > 0 {
			t.Errorf("never ran: %s", s.left[0].Command)
		}
	})
	return s
}

// Run implements command.Runner.
func (s *Script) Run(_ context.Context, spec command.Spec) (command.Result, error) {
	s.t.Helper()
	got := Exchange{Command: strings.Join(spec.Argv, " ")}
	if spec.RawArgs != "" {
		got.Command += " " + spec.RawArgs
	}
	if spec.Stdin != nil {
		input, err := io.ReadAll(spec.Stdin)
		if err != nil {
			return command.Result{}, err
		}
		got.Stdin = string(input)
	}
	if len(s.left) == 0 {
		s.t.Fatalf("unexpected command: %s", got.Command)
	}
	want := s.left[0]
	s.left = s.left[1:]
	if got.Command != want.Command || got.Stdin != want.Stdin {
		s.t.Fatalf("ran:  %s (input %q)\nwant: %s (input %q)", got.Command, got.Stdin, want.Command, want.Stdin)
	}
	return command.Result{Program: spec.Argv[0], Code: want.Code, Stdout: want.Stdout, Stderr: want.Stderr}, nil
}

// LookPath implements command.Runner.
func (s *Script) LookPath(program string) (string, error) {
	if slices.Contains(s.Missing, program) {
		return "", &exec.Error{Name: program, Err: exec.ErrNotFound}
	}
	return program, nil
}
