//go:build unix

package command

import (
	"os"
	"syscall"
)

// pipeCapacity is the most that a pipe can hold, unless root has raised the limit.
const pipeCapacity = 1 << 20

func outputPipe() (from, into *os.File, err error) { return os.Pipe() }

// leftIn takes what a pipe holds, without waiting for more.
func leftIn(pipe *os.File) ([]byte, error) {
	raw, err := pipe.SyscallConn()
	if err != nil {
		return nil, err
	}
	rest, n := make([]byte, pipeCapacity), 0
	err = raw.Control(func(fd uintptr) { n, _ = syscall.Read(int(fd), rest) }) // The pipe does not block.
	return rest[:max(n, 0)], err
}

func decode(output string, _ Spec) string { return output }
