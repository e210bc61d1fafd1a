//go:build unix

package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	urfave "github.com/urfave/cli/v2"

	"github.com/natron-cm/natron/internal/cli"
	"github.com/natron-cm/natron/internal/cli/doctor"
	"github.com/natron-cm/natron/internal/cli/keycmd"
	"github.com/natron-cm/natron/internal/cli/minioncmd"
	"github.com/natron-cm/natron/test/process"
)

// inThePast runs a command line in a bubble, whose clock starts in the year 2000, once some time has passed there.
// A process cannot be given a clock of its own.
func inThePast(t *testing.T, after time.Duration, command *urfave.Command, words ...string) string {
	defer process.Alone()()
	var said strings.Builder
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(after)
		cli.Program{Name: "natron", Commands: []*urfave.Command{command}}.
			Run(t.Context(), append([]string{"natron", command.Name}, words...), cli.Streams{Out: &said, Err: &said})
	})
	return said.String()
}

func expectAll(t *testing.T, said string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !strings.Contains(strings.Join(strings.Fields(said), " "), text) {
			t.Errorf("want %q in:\n%s", text, said)
		}
	}
}

func TestDoctorFindsAMinionWhoseClockIsWrong(t *testing.T) {
	dir := configureFleet(t, process.FreePort(), "a")
	startMaster(t, dir, "natron run -c . manage.up")
	said := inThePast(t, 0, doctor.Command("natron", minioncmd.Doctor()), "-c", dir+"/a")
	expectAll(t, said, "PROBLEM clock", "behind the master's", doctor.ClockCommand())
}

func TestDoctorFindsAMasterWhoseClockHasGoneBack(t *testing.T) {
	dir := configureFleet(t, process.FreePort())
	inThePast(t, 100*365*24*time.Hour, keycmd.Command(), "finger", "-c", dir)
	startMaster(t, dir, "natron doctor -c . | grep refuses")
	expectAll(t, succeed(t, dir, "! natron doctor -c ."), "PROBLEM clock", "valid from 2099", doctor.ClockCommand())
}

func TestDoctorFindsAnotherProgramOnThePort(t *testing.T) {
	t.Parallel()
	listener, port := listen(t)
	go func() { _ = http.Serve(listener, nil) }() // It ends with the listener.
	dir := configureFleet(t, port, "a")
	expectAll(t, succeed(t, dir, "! natron-minion doctor -c a"), "PROBLEM port what listens", "Set master_port")
	expectAll(t, succeed(t, dir, "! natron doctor -c ."), "PROBLEM port what listens", "set another ret_port")
}

func TestDoctorFindsAFolderThatTheDaemonCannotUse(t *testing.T) {
	t.Parallel()
	dir := configureFleet(t, process.FreePort(), "a")
	succeed(t, dir, "mkdir -p a/etc/salt/pki/minion a/var/cache/salt/minion a/var/run/salt/minion a/var/log/salt; chmod 500 a/etc/salt/pki/minion")
	if os.Geteuid() == 0 {
		succeed(t, dir, "echo 'user: nobody' >>a/minion; chmod 755 . ..")
	}
	expectAll(t, succeed(t, dir, "! natron-minion doctor -c a"),
		"PROBLEM permissions", "write in "+filepath.Join(dir, "a/etc/salt/pki/minion")+": permission denied", "chown -R")
}

func TestDoctorFindsAMasterThatCannotReachItsCluster(t *testing.T) {
	t.Parallel()
	dir, own, other := configureFleet(t, process.FreePort()), process.FreePort(), process.FreePort()
	succeed(t, dir, fmt.Sprintf(`natron cluster -c . init
		printf 'cluster_pool_port: %d\ncluster_peers: [127.0.0.1, "127.0.0.1:%d", "127.0.0.1:%d"]\n' >>master`, own, other, process.FreePort()))
	startMaster(t, dir, fmt.Sprintf("! natron doctor -c . | grep -e 'master at 127.0.0.1:%d: dial' -e 'nothing answers'", own))
	expectAll(t, succeed(t, dir, "! natron doctor -c ."), fmt.Sprint("PROBLEM cluster cannot connect to the master at 127.0.0.1:", other), "It has no leader")
}
