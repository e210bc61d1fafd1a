//go:build linux

package rig

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// Process is a command and all that it starts.
type Process struct {
	bench *Bench
	pid   int
	log   string // Its output is in this path with .out and .err.

	ended  chan struct{} // Closed once these are set.
	lasted time.Duration
	exit   error
}

// Start starts a daemon in a home, which is its working folder. The tool is one of Salt's commands,
// which gets -c with that home; or "natron"; or an absolute path. It is stopped when the suite ends.
func (b *Bench) Start(tool, home string, args ...string) (*Process, error) {
	p, err := b.spawn("daemon", tool, home, args)
	if err == nil {
		b.daemons = append(b.daemons, p)
	}
	return p, err
}

// StartRole starts this program again, as the daemon that main knows by a name.
func (b *Bench) StartRole(role, home string, args ...string) (*Process, error) {
	return b.Start("/proc/self/exe", home, append([]string{role}, args...)...)
}

// StartMaster returns once the master that Master has configured listens.
func (b *Bench) StartMaster() (*Process, error) {
	p, err := b.Start("salt-master", "master")
	if err != nil {
		return nil, err
	}
	return p, b.Until(5*time.Millisecond, func() error {
		conn, err := net.Dial("tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(Port)))
		if err != nil {
			return err
		}
		return conn.Close()
	})
}

func (b *Bench) command(tool, home string, args []string) *exec.Cmd {
	switch {
	case filepath.IsAbs(tool):
		return exec.Command(tool, args...)
	case !strings.HasPrefix(tool, "salt"):
		return exec.Command(filepath.Join(b.Bin, tool), args...)
	}
	folder := filepath.Join(b.Bin, "compat")
	if b.IsSalt {
		folder = b.Salt
	}
	return exec.Command(filepath.Join(folder, tool), append([]string{"-c", home}, args...)...)
}

func (b *Bench) spawn(log, tool, home string, args []string) (*Process, error) {
	if b.unready != nil {
		return nil, b.unready
	}
	home = b.Path(home)
	p := &Process{bench: b, log: filepath.Join(home, log), ended: make(chan struct{})}
	if err := os.MkdirAll(home, 0o755); err != nil {
		return nil, err
	}
	out, err := os.Create(p.log + ".out")
	if err != nil {
		return nil, err
	}
	defer out.Close()
	complaints, err := os.Create(p.log + ".err")
	if err != nil {
		return nil, err
	}
	defer complaints.Close()
	cmd := b.command(tool, home, args)
	cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = home, out, complaints, &syscall.SysProcAttr{Setsid: true}
	cmd.Env = append(cmd.Environ(), "HOME="+home)
	began := time.Now()
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	p.pid = cmd.Process.Pid
	go func() {
		p.exit = cmd.Wait()
		p.lasted = time.Since(began)
		close(p.ended)
	}()
	return p, nil
}

// Stop kills the process and its family, with no warning.
func (p *Process) Stop() {
	for _, pid := range p.family(processes()) {
		_ = syscall.Kill(pid, syscall.SIGKILL) // It may have just ended.
	}
	<-p.ended
	p.bench.daemons = slices.DeleteFunc(p.bench.daemons, func(other *Process) bool { return other == p })
}

// StopAll stops every daemon.
func (b *Bench) StopAll() {
	for _, p := range slices.Clone(b.daemons) {
		p.Stop()
	}
}

// gone says how the process ended, if it has.
func (p *Process) gone() error {
	select {
	case <-p.ended:
		return fmt.Errorf("the daemon in %s has ended (%v): %s", filepath.Dir(p.log), p.exit, p.complaints()) //nolint:errorlint // It may be nil.
	default:
		return nil
	}
}

func (p *Process) complaints() []byte {
	said, _ := os.ReadFile(p.log + ".err")
	return said[max(0, len(said)-600):]
}
