//go:build unix

package fleet

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/natron-cm/natron/internal/config"
	"github.com/natron-cm/natron/internal/host/power"
	"github.com/natron-cm/natron/master"
	"github.com/natron-cm/natron/minion"
)

const roleVariable = "NATRON_TEST_ROLE"

// TestMain lets the test binary be a daemon too, so the race detector covers both ends.
func TestMain(m *testing.M) {
	role := os.Getenv(roleVariable)
	if role == "" {
		os.Exit(m.Run())
	}
	if err := runDaemon(role, os.Args[1]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func runDaemon(role, dir string) error {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	go func() { // Standard input ends if the tests die.
		_, _ = io.Copy(io.Discard, os.Stdin)
		stop()
	}()
	log := slog.New(slog.NewTextHandler(os.Stderr, nil))
	if role == "master" {
		cfg, err := config.LoadMaster(dir)
		if err != nil {
			return err
		}
		return master.Run(ctx, cfg, log)
	}
	cfg, err := config.LoadMinion(dir)
	if err != nil {
		return err
	}
	return minion.Run(power.With(ctx, paperMachine(dir)), cfg, log)
}

// process is a daemon, which can be started again after it has ended.
type process struct {
	t         testing.TB
	role, dir string
	cmd       *exec.Cmd
}

func newProcess(t testing.TB, role, dir, settings string) *process {
	p := &process{t: t, role: role, dir: dir}
	write(t, filepath.Join(dir, role), "root_dir: "+dir+"\n"+settings)
	t.Cleanup(func() {
		p.stop()
		if t.Failed() {
			t.Logf("the log of %s:\n%s", dir, p.log())
		}
	})
	return p
}

func (p *process) start() *process {
	p.t.Helper()
	log, err := os.OpenFile(filepath.Join(p.dir, "output"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	must(p.t, err)
	defer log.Close()
	self, err := os.Executable()
	must(p.t, err)
	p.cmd = exec.Command(self, p.dir)
	p.cmd.Env = append(os.Environ(), roleVariable+"="+p.role, "AWS_EC2_METADATA_DISABLED=true", "GORACE=halt_on_error=1 atexit_sleep_ms=0")
	p.cmd.Stdout, p.cmd.Stderr = log, log
	_, err = p.cmd.StdinPipe()
	must(p.t, err)
	must(p.t, p.cmd.Start())
	return p
}

func (p *process) signal(s syscall.Signal) { must(p.t, p.cmd.Process.Signal(s)) }

func (p *process) kill() {
	p.signal(syscall.SIGKILL)
	_ = p.cmd.Wait()
	p.cmd = nil
}

// stop also shows that the daemon ends cleanly when asked.
func (p *process) stop() {
	if p.cmd == nil {
		return
	}
	running := p.cmd.Process
	_ = running.Signal(syscall.SIGCONT)
	_ = running.Signal(syscall.SIGTERM)
	defer time.AfterFunc(patience, func() { _ = running.Signal(syscall.SIGQUIT) }).Stop()
	// One that has only just started has no handler yet.
	if err := p.cmd.Wait(); err != nil && p.cmd.ProcessState.Sys().(syscall.WaitStatus).Signal() != syscall.SIGTERM {
		p.t.Errorf("%s did not end cleanly: %v", p.dir, err)
	}
	p.cmd = nil
}

func (p *process) log() string {
	data, _ := os.ReadFile(filepath.Join(p.dir, "output"))
	return string(data)
}

// patience only keeps a failing test from hanging.
const patience = time.Minute

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t testing.TB, path, text string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(t, os.WriteFile(path, []byte(text), 0o644))
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
