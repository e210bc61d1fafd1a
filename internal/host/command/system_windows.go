package command

import (
	"cmp"
	"errors"
	"os"
	"os/exec"
)

// Shell returns the arguments that run a command line in a shell; "" means cmd.exe.
func Shell(shell, line string) []string { return []string{cmp.Or(shell, "cmd.exe"), "/c", line} }

func withSystemPath(search string) string { return search }

// identity is who a program runs as.
type identity struct{ env []string }

func identityOf(spec Spec) (identity, error) {
	if spec.RunAs != "" || spec.Group != "" {
		return identity{}, errors.New("runas and group are not available on Windows")
	}
	return identity{}, nil
}

func configure(_ *exec.Cmd, spec Spec, _ identity) error {
	if spec.Umask != nil {
		return errors.New("there is no umask on Windows")
	}
	return nil
}

func exitCode(state *os.ProcessState) int { return state.ExitCode() }
