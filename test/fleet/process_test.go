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

	"github.com/natron-cm/natron/internal/config"
	"github.com/natron-cm/natron/internal/host/power"
	"github.com/natron-cm/natron/master"
	"github.com/natron-cm/natron/minion"
	"github.com/natron-cm/natron/test/process"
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

// daemon is a master or a minion, with its folder.
type daemon struct {
	*process.Daemon
	t         testing.TB
	role, dir string
}

func newDaemon(t testing.TB, role, dir, settings string) *daemon {
	write(t, filepath.Join(dir, role), "root_dir: "+dir+"\n"+settings)
	return &daemon{process.New(t, filepath.Join(dir, "output")), t, role, dir}
}

func (d *daemon) start() *daemon {
	d.t.Helper()
	self, err := os.Executable()
	must(d.t, err)
	cmd := exec.Command(self, d.dir)
	cmd.Env = append(os.Environ(), roleVariable+"="+d.role, "AWS_EC2_METADATA_DISABLED=true", "GORACE=halt_on_error=1 atexit_sleep_ms=0")
	_, err = cmd.StdinPipe()
	must(d.t, err)
	d.Start(cmd)
	return d
}

// freeze returns once the daemon has stopped running. SIGCONT thaws it.
func (d *daemon) freeze() {
	d.Signal(syscall.SIGSTOP)
	_, err := syscall.Wait4(d.Cmd.Process.Pid, new(syscall.WaitStatus), syscall.WUNTRACED, nil)
	must(d.t, err)
	frozen := d.Cmd.Process
	d.t.Cleanup(func() { _ = frozen.Signal(syscall.SIGCONT) })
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
