// Package process runs the daemons of a test: it gives them ports, keeps their logs, waits on them and ends them.
package process

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// Patience only keeps a failing test from hanging.
const Patience = time.Minute

// Eventually waits until a condition holds.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(Patience); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// Daemon is a process that can be started again after it has ended.
type Daemon struct {
	Cmd *exec.Cmd // Nil unless it is running.
	// Routine, if set, picks the lines to leave out when the log is shown.
	Routine func(line string) bool

	t   testing.TB
	log string
}

// shownLines is how much of the end of a log a failed test shows.
const shownLines = 200

// New makes a daemon that writes to the file log. It is stopped when the test ends, and its log shown if that has failed.
// A data race that it reports fails the test.
func New(t testing.TB, log string) *Daemon {
	d := &Daemon{t: t, log: log}
	t.Cleanup(func() {
		d.Stop()
		text := d.Log()
		if strings.Contains(text, "DATA RACE") {
			t.Errorf("%s has a data race:\n%s", log, text)
		} else if t.Failed() {
			lines := strings.Split(text, "\n")
			if d.Routine != nil {
				lines = slices.DeleteFunc(lines, d.Routine)
			}
			t.Logf("%s:\n%s", log, strings.Join(lines[max(0, len(lines)-shownLines):], "\n"))
		}
	})
	return d
}

// Start runs a command as the daemon.
func (d *Daemon) Start(cmd *exec.Cmd) {
	d.t.Helper()
	log, err := os.OpenFile(d.log, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err == nil {
		defer log.Close()
		cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = log, log, endingWithParent()
		err = cmd.Start()
	}
	if err != nil {
		d.t.Fatal(err)
	}
	d.Cmd = cmd
}

// Signal sends one to a daemon that is running.
func (d *Daemon) Signal(s syscall.Signal) {
	d.t.Helper()
	if err := d.Cmd.Process.Signal(s); err != nil {
		d.t.Fatal(err)
	}
}

// Kill ends the daemon with no warning, if it is running.
func (d *Daemon) Kill() {
	if d.Cmd != nil {
		_ = d.Cmd.Process.Kill()
		_ = d.Cmd.Wait()
		d.Cmd = nil
	}
}

// Stop also shows that the daemon ends cleanly when asked.
func (d *Daemon) Stop() {
	if d.Cmd == nil {
		return
	}
	running := d.Cmd.Process
	_ = running.Signal(syscall.SIGTERM)
	defer time.AfterFunc(Patience, func() { _ = running.Signal(syscall.SIGQUIT) }).Stop()
	// One that has only just started has no handler yet.
	if err := d.Cmd.Wait(); err != nil && d.Cmd.ProcessState.Sys().(syscall.WaitStatus).Signal() != syscall.SIGTERM {
		d.t.Errorf("the daemon of %s did not end cleanly: %v", d.log, err)
	}
	d.Cmd = nil
}

// Log is all that the daemon has written.
func (d *Daemon) Log() string {
	text, _ := os.ReadFile(d.log)
	return string(text)
}

var commandLine sync.Mutex

// Alone is for a command that runs in the test's own process: urfave/cli writes to its one help flag on each run.
func Alone() (done func()) {
	commandLine.Lock()
	return commandLine.Unlock
}
