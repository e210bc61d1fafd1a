//go:build unix

package command

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"
)

func TestATimeoutKillsTheChildrenToo(t *testing.T) {
	pipe := t.TempDir() + "/pipe"
	if err := exec.Command("mkfifo", pipe).Run(); err != nil {
		t.Fatal(err)
	}
	closed := make(chan error)
	go func() {
		_, err := os.ReadFile(pipe) // Returns once the child that holds it open is gone.
		closed <- err
	}()
	result, err := System{}.Run(t.Context(), Spec{Argv: Shell("", "exec 3>"+pipe+"; sleep 600 & wait"), Timeout: time.Second})
	if err != nil || !result.TimedOut || <-closed != nil {
		t.Errorf("got %+v, %v", result, err)
	}
}

func TestOptionsReachTheProgram(t *testing.T) {
	t.Setenv("GONE", "here")
	result, err := System{}.Run(t.Context(), Spec{
		Argv: Shell("", `echo "$A ${GONE-unset} $(umask) $(cat) $PWD"; echo e >&2; exit 3`), Dir: "/",
		Env: []string{"A=1"}, Unset: []string{"GONE"}, Umask: new(fs.FileMode(0o27)), Stdin: strings.NewReader("in"),
	})
	if err != nil || result.Stdout != "1 unset 0027 in /\n" || result.Err().Error() != "/bin/sh exited with 3: e" {
		t.Errorf("got %+v, %v", result, err)
	}
	if _, err := (System{}).Run(t.Context(), Spec{Argv: []string{"no-such-program"}}); !errors.Is(err, exec.ErrNotFound) {
		t.Errorf("a missing program gave %v", err)
	}
}

func TestRunAsTakesOnlyThatUsersGroups(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("needs root")
	}
	result, err := System{}.Run(t.Context(), Spec{Argv: Shell("", `echo $(id -un) $USER $(id -G)`), RunAs: "nobody"})
	if err != nil || result.Stdout != "nobody nobody 65534\n" {
		t.Errorf("got %+v, %v", result, err)
	}
}

// stalled takes its first write as slowly as an overloaded host can.
type stalled struct{ text, gate string }

func (s *stalled) Write(data []byte) (int, error) {
	if s.text == "" {
		_ = os.Remove(s.gate)
		time.Sleep(outputGrace + outputGrace/2)
	}
	s.text += string(data)
	return len(data), nil
}

func TestOutputThatIsReadLateIsKeptAndADaemonIsNotWaitedFor(t *testing.T) {
	out, held := &stalled{gate: t.TempDir() + "/gate"}, t.TempDir()
	script := "touch " + out.gate + "; echo first; while test -e " + out.gate + "; do sleep 0.01; done; echo last; while test -e " + held + "; do sleep 0.1; done &"
	if _, err := (System{}).Run(t.Context(), Spec{Argv: Shell("", script), Stdout: out}); err != nil || out.text != "first\nlast\n" {
		t.Errorf("got %q, %v", out.text, err)
	}
}
