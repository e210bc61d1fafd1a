package command

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"time"
)

// relayOutput carries a command's output to its writers, until finish is called after the command has ended.
// Package exec would drop what is still in a pipe after outputGrace, which on an overloaded host can be all of it.
func relayOutput(cmd *exec.Cmd, merged bool) (finish func() error, err error) {
	var stops []func() error
	var ends [][2]*os.File
	finish = func() (err error) {
		for _, end := range ends {
			_, _ = end[0].SetReadDeadline(time.Now().Add(outputGrace)), end[1].Close() // They fail only if the relay has ended.
		}
		for _, stop := range stops {
			err = errors.Join(err, stop())
		}
		return err
	}
	for _, output := range []*io.Writer{&cmd.Stdout, &cmd.Stderr} {
		to := *output
		if _, direct := to.(*os.File); to == nil || direct {
			continue
		}
		from, into, err := outputPipe()
		if err != nil {
			return nil, errors.Join(err, finish())
		}
		done := make(chan error, 1)
		go func() { done <- relay(to, from) }()
		ends, stops = append(ends, [2]*os.File{from, into}), append(stops, func() error { return <-done })
		if *output = into; merged {
			cmd.Stderr = into
		}
	}
	return finish, nil
}

func relay(to io.Writer, from *os.File) error {
	defer from.Close()
	if _, err := io.Copy(to, from); !errors.Is(err, os.ErrDeadlineExceeded) {
		return err
	}
	rest, err := leftIn(from)
	if len(rest) > 0 {
		_, err = to.Write(rest)
	}
	return err
}
