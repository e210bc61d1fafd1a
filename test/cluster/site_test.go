//go:build hosts && linux

package cluster

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/natron-cm/natron/test/process"
)

// patience only keeps a failing test from hanging.
const patience = 90 * time.Second

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// site is masters and minions, with a folder for each.
type site struct {
	network
	dir     string
	masters []*master
	minions map[string]*daemon
}

func newSite(t *testing.T) *site {
	t.Parallel()
	return &site{network: newNetwork(t), dir: t.TempDir(), minions: map[string]*daemon{}}
}

// until waits for a condition, which says what is amiss or else "".
func (s *site) until(amiss func() string) {
	s.t.Helper()
	for began := time.Now(); ; time.Sleep(100 * time.Millisecond) {
		if problem := amiss(); problem == "" {
			return
		} else if time.Since(began) > patience {
			s.t.Fatal("gave up waiting: ", problem)
		}
	}
}

func (s *site) path(name string) string { return filepath.Join(s.dir, name) }

func (s *site) write(name, text string) {
	check(s.t, os.MkdirAll(filepath.Dir(s.path(name)), 0o755))
	check(s.t, os.WriteFile(s.path(name), []byte(text), 0o600))
}

func (s *site) read(name string) string {
	data, _ := os.ReadFile(s.path(name))
	return string(data)
}

// everywhere writes a file of each master's.
func (s *site) everywhere(name, text string) {
	for _, m := range s.masters {
		s.write(m.name+"/"+name, text)
	}
}

type daemon struct {
	*site
	*process.Daemon
	name, role string
	namespace  int
}

func (s *site) newDaemon(name, role string, namespace int) *daemon {
	d := &daemon{s, process.New(s.t, s.path(name+"/output")), name, role, namespace}
	d.Routine = isRoutine
	s.t.Cleanup(d.Kill) // It may be frozen, or cut off.
	return d
}

func isRoutine(line string) bool {
	return strings.Contains(line, "a job has started") || strings.Contains(line, "running a job")
}

func (d *daemon) command(words ...string) *exec.Cmd {
	return within(d.namespace, slices.Concat([]string{os.Getenv(programVariable), words[0], "-c", d.path(d.name)}, words[1:])...)
}

func (d *daemon) start() { d.Start(d.command(d.role, "-l", "info")) }

// try runs a natron command on the daemon's machine.
func (d *daemon) try(words ...string) (string, error) {
	var said strings.Builder
	cmd := d.command(words...)
	cmd.Stdout, cmd.Stderr = &said, &said
	check(d.t, cmd.Start())
	ctx, cancel := context.WithTimeout(d.t.Context(), patience)
	defer cancel()
	defer context.AfterFunc(ctx, func() { _ = cmd.Process.Kill() })()
	err := cmd.Wait()
	return strings.TrimSpace(said.String()), err
}

func (d *daemon) run(words ...string) string {
	d.t.Helper()
	said, err := d.try(words...)
	if err != nil {
		d.t.Fatalf("natron %s on %s: %v\n%s", words, d.name, err, said)
	}
	return said
}

// want runs a command whose output must have a text in it, whether or not it fails.
func (d *daemon) want(text string, words ...string) {
	d.t.Helper()
	if said, _ := d.try(words...); !strings.Contains(said, text) {
		d.t.Fatalf("natron %s on %s did not say %q:\n%s", words, d.name, text, said)
	}
}

type master struct {
	*daemon
	number   int
	settings string
}

// addMasters sets masters up, each with roots of its own. They are not yet a cluster, and are not started.
func (s *site) addMasters(count int, settings string) {
	for range count {
		number := len(s.masters) + 1
		m := &master{s.newDaemon(fmt.Sprint("m", number), "master", s.addHost(number)), number, settings}
		m.configure("")
		s.masters = append(s.masters, m)
	}
}

func (m *master) configure(more string) {
	m.write(m.name+"/master", fmt.Sprintf("root_dir: %s\npki_dir: /pki\nfile_roots: {base: [%[1]s/srv]}\npillar_roots: {base: [%[1]s/pillar]}\n%s\n%s\n",
		m.path(m.name), m.settings, more))
}

// enlist gives a master the key of the first, and the cluster's settings.
func (m *master) enlist() {
	if m.number > 1 {
		m.write(m.name+"/pki/cluster.pem", m.read("m1/pki/cluster.pem"))
	}
	peers := make([]string, max(3, len(m.masters)))
	for i := range peers {
		peers[i] = m.address(back, i+1)
	}
	m.configure(fmt.Sprintf("cluster_member: %s\ncluster_peers: [%s]", m.name, strings.Join(peers, ", ")))
}

// found follows the manual.
func (s *site) found() {
	s.masters[0].run("cluster", "init")
	for _, m := range slices.Backward(s.masters) {
		m.enlist()
		m.Stop()
		m.start()
	}
	s.awaitWhole()
}

// addMinion starts a minion that tries the given masters in order, or else all three in any.
func (s *site) addMinion(id, settings string, masters ...int) *daemon {
	if masters == nil {
		masters = []int{1, 2, 3}
	} else {
		settings += "\nmaster_type: failover"
	}
	var addresses []string
	for _, number := range masters {
		addresses = append(addresses, s.address(front, number))
	}
	s.write(id+"/minion", fmt.Sprintf("root_dir: %s\nid: %s\nmaster: [%s]\nacceptance_wait_time: 1\n%s\n", s.path(id), id, strings.Join(addresses, ", "), settings))
	s.minions[id] = s.newDaemon(id, "minion", 0)
	s.minions[id].start()
	return s.minions[id]
}

// awaitWhole returns the leader, once it has every running master and minion, and every copy is current.
func (s *site) awaitWhole() (leader *master) {
	s.t.Helper()
	running := slices.DeleteFunc(slices.Clone(s.masters), func(m *master) bool { return m.Cmd == nil })
	s.until(func() string {
		var status struct {
			Masters map[string]struct{ Role string }
			Copies  map[string]string
		}
		said, _ := running[0].try("cluster", "status", "--out=json")
		_ = json.Unmarshal([]byte(said), &status)
		for _, m := range running {
			if role := status.Masters[m.name].Role; role == "" || status.Copies[m.name] != "current" {
				return said
			} else if role == "leader" {
				leader = m
			}
		}
		return ""
	})
	s.awaitMinions(leader)
	return leader
}

func (s *site) awaitMinions(m *master) {
	s.t.Helper()
	s.until(func() string {
		said, _ := m.try("run", "manage.up", "--out=json")
		for id, minion := range s.minions {
			if minion.Cmd != nil && !strings.Contains(said, `"`+id+`"`) {
				return id + " is not among " + said
			}
		}
		return ""
	})
}

// besides returns the first master that is not this one.
func (m *master) besides() *master {
	return m.masters[slices.IndexFunc(m.masters, func(other *master) bool { return other != m })]
}
