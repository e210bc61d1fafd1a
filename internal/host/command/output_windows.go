package command

import "os/exec"

// relayOutput leaves the output to package exec, as a pipe here takes no deadline.
func relayOutput(*exec.Cmd, bool) (finish func() error, err error) {
	return func() error { return nil }, nil
}
