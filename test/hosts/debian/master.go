//go:build hosts && linux

package debian

import (
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
)

// The two ends of the cable between a master and its host, from a range kept for documentation.
const (
	MasterAddress = "192.0.2.1"
	HostAddress   = "192.0.2.2"
)

// Master is a real master in a network namespace of its own, whose one minion is a Host.
type Master struct {
	t           testing.TB
	bin, config string
	namespace   string // A process that is in it.
}

// Enrol starts a master that serves the given folders, cables the host to it,
// starts the minion there as a service with the id host, and accepts its key.
func (h *Host) Enrol(states, pillar string) *Master {
	t := h.t
	t.Helper()
	m := &Master{t: t, bin: h.bin, config: t.TempDir(), namespace: strconv.Itoa(start(t, "unshare", "--net", "sleep", "infinity"))}
	Await(t, "the master's namespace", func() bool {
		name, _ := os.ReadFile("/proc/" + m.namespace + "/comm")
		return string(name) == "sleep\n"
	})
	cable(t, m.namespace, h.pid)
	write(t, m.config+"/master", fmt.Sprintf("root_dir: %s/root\nfile_roots: {base: [%q]}\npillar_roots: {base: [%q]}\n", m.config, states, pillar), 0o600)
	start(t, m.inside(m.bin+"/natron", "master", "-c", m.config)...)
	Await(t, "the master to listen", func() bool { _, ok := m.Try("run", "manage.status"); return ok })
	h.Write("/etc/natron/minion", "id: host\nmaster: "+MasterAddress+"\n")
	h.Sh("systemd-run --quiet --unit=natron-minion -p KillMode=process natron-minion -c /etc/natron")
	Await(t, "the host's key", func() bool {
		out, _ := m.Try("key", "list", "--out=json")
		return strings.Contains(out, `"host"`)
	})
	if out, ok := m.Try("key", "accept", "host", "-y"); !ok {
		t.Fatalf("accepting the key: %s", out)
	}
	Await(t, "the minion to answer", func() bool { _, ok := m.Try("exec", "host", "test.ping"); return ok })
	return m
}

// Cable connects a host, at MasterAddress, to another, at HostAddress.
func (h *Host) Cable(other *Host) {
	h.t.Helper()
	cable(h.t, h.pid, other.pid)
}

// cable joins the network namespaces of two processes.
func cable(t testing.TB, master, host string) {
	t.Helper()
	run(t, "nsenter", "--target", master, "--net", "ip", "link", "add", "eth0", "type", "veth", "peer", "name", "eth0", "netns", host)
	for pid, address := range map[string]string{master: MasterAddress, host: HostAddress} {
		run(t, "nsenter", "--target", pid, "--net", "sh", "-ec", "ip link set lo up; ip address add "+address+"/24 dev eth0; ip link set eth0 up")
	}
}

func (m *Master) inside(argv ...string) []string {
	return append([]string{"nsenter", "--target", m.namespace, "--net"}, argv...)
}

// Try runs natron beside the master, as an operator would.
func (m *Master) Try(words ...string) (output string, succeeded bool) {
	argv := m.inside(append(append([]string{m.bin + "/natron"}, words...), "-c", m.config)...)
	out, err := exec.Command(argv[0], argv[1:]...).Output()
	return string(out), err == nil
}

// Apply runs state.apply on the host, through the master.
func (m *Master) Apply(arguments ...string) Results {
	m.t.Helper()
	out, _ := m.Try(append([]string{"exec", "host", "--out=json", "--static", "state.apply"}, arguments...)...)
	return results(m.t, out)
}
