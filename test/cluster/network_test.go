//go:build hosts && linux

package cluster

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	_ "github.com/natron-cm/natron/master" // So that go test's cache knows what the built program is made of.
)

// programVariable names the built natron. It is set once the tests are in their own namespace.
const programVariable = "NATRON_TEST_PROGRAM"

// TestMain runs the tests again in a network namespace, so that they change nothing on this machine, and reach nothing else.
func TestMain(m *testing.M) {
	if os.Getenv(programVariable) != "" || lacking() != "" {
		os.Exit(m.Run())
	}
	if err := runInside(); err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
}

func lacking() string {
	if os.Geteuid() != 0 {
		return "network namespaces need root"
	}
	for _, program := range []string{"ip", "nsenter"} {
		if _, err := exec.LookPath(program); err != nil {
			return err.Error()
		}
	}
	probe := exec.Command("ip", "link", "add", "probe", "type", "veth")
	probe.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNET}
	if said, err := probe.CombinedOutput(); err != nil {
		return fmt.Sprintf("cannot make a network namespace with a veth pair: %v %s", err, said)
	}
	return ""
}

func runInside() error {
	folder, err := os.MkdirTemp("", "natron-cluster-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	program := filepath.Join(folder, "natron")
	if said, err := exec.Command("go", "build", "-ldflags=-s -w", "-o", program, "../../cmd/natron").CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, said)
	}
	tests := exec.Command(os.Args[0], os.Args[1:]...)
	tests.Env, tests.Stdout, tests.Stderr = append(os.Environ(), programVariable+"="+program), os.Stdout, os.Stderr
	tests.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNET, Pdeathsig: syscall.SIGKILL}
	return tests.Run()
}

// Each master has two links: one to the minions and operators, who are in the tests' namespace, and one to the other masters.
const (
	front = 1
	back  = 2
)

var networks atomic.Int32

// network is one test's two bridges.
type network struct {
	t      testing.TB
	number int32
}

func newNetwork(t testing.TB) network {
	if reason := lacking(); reason != "" {
		t.Skip(reason)
	}
	n := network{t, networks.Add(1)}
	n.ip(0, "link set lo up\nlink add %s up type bridge\nlink add %s up type bridge\naddress add %s/24 dev %[1]s", n.bridge(front), n.bridge(back), n.address(front, 254))
	return n
}

func (n network) bridge(side int) string     { return fmt.Sprintf("br%d-%d", n.number, side) }
func (n network) link(side, host int) string { return fmt.Sprintf("ve%d-%d-%d", n.number, side, host) }
func (n network) address(side, host int) string {
	return fmt.Sprintf("10.%d.%d.%d", n.number, side, host)
}

// within makes a command for the network namespace of a process, or with 0 for that of the tests.
func within(pid int, words ...string) *exec.Cmd {
	if pid != 0 {
		words = append([]string{"nsenter", "-n", "-t", fmt.Sprint(pid)}, words...)
	}
	cmd := exec.Command(words[0], words[1:]...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	return cmd
}

func (n network) ip(pid int, format string, arguments ...any) {
	n.t.Helper()
	cmd := within(pid, "ip", "-batch", "-")
	cmd.Stdin = strings.NewReader(fmt.Sprintf(format, arguments...) + "\n")
	if said, err := cmd.CombinedOutput(); err != nil {
		n.t.Fatalf("ip: %v: %s", err, said)
	}
}

// addHost makes a namespace, and returns the process that holds it.
func (n network) addHost(host int) (pid int) {
	holder := within(0, "sleep", "infinity")
	holder.SysProcAttr.Cloneflags = syscall.CLONE_NEWNET
	check(n.t, holder.Start())
	n.t.Cleanup(func() { _ = holder.Process.Kill(); _ = holder.Wait() })
	pid = holder.Process.Pid
	for _, side := range []int{front, back} {
		n.ip(0, "link add %s up type veth peer name eth%d netns %d", n.link(side, host), side, pid)
		n.ip(pid, "link set lo up\naddress add %s/24 dev eth%d\nlink set eth%[2]d up", n.address(side, host), side)
	}
	n.plug(host, front, back)
	return pid
}

func (n network) plug(host int, sides ...int) {
	for _, side := range sides {
		n.ip(0, "link set %s master %s", n.link(side, host), n.bridge(side))
	}
}

// unplug drops packets in silence: neither end sees its link go down.
func (n network) unplug(host int, sides ...int) {
	for _, side := range sides {
		n.ip(0, "link set %s nomaster", n.link(side, host))
	}
}
