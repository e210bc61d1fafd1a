package config

import (
	"errors"
	"math/rand/v2"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/value"
)

// MasterCluster holds the settings of a master that is one of several.
type MasterCluster struct {
	ClusterPeers    []string `arg:"cluster_peers"`                                      // The masters of the cluster, each as HOST or HOST:PORT. This one may be among them.
	ClusterPoolPort int      `arg:"cluster_pool_port" default:"4520"`                   // The port on which masters connect to one another.
	ClusterID       string   `arg:"cluster_id" default:"natron"`                        // The cluster's name, which is the same on each master.
	ClusterMember   string   `arg:"cluster_member"`                                     // This master's name in the cluster, which must be its own and must not change; its host name if unset.
	ClusterReplicas int      `arg:"cluster_replicas" default:"3"`                       // How many masters keep a copy of the keys and jobs: 3 outlast the loss of one, and 5 of two.
	ClusterTrees    string   `arg:"cluster_trees" default:"same" choices:"same,leader"` // With same, a job that needs files or pillar is refused while the masters' roots differ. With leader, it gets those of the master that leads.
	NATSServers     []string `arg:"nats_servers"`                                       // The servers of an external NATS cluster, each as HOST or HOST:PORT; the usual port is 4222. The master then has no broker of its own, and commands connect to these.
}

// Clustered reports whether the master's keys and jobs are where other masters can share them.
func (m *Master) Clustered() bool { return len(m.ClusterPeers) > 0 || m.External() }

// External reports whether the broker is a NATS cluster that others run.
func (m *Master) External() bool { return len(m.NATSServers) > 0 }

// NATSPort is the usual port of an external NATS server.
const NATSPort = 4222

func (m *Master) checkExternal(given *value.Map) (err error) {
	if !m.External() {
		return nil
	}
	if m.NATSServers, err = Addresses(m.NATSServers, NATSPort); err != nil {
		return diag.Errorf(given.Entry("nats_servers").Origin.Pos(), `setting "nats_servers": %v`, err)
	}
	for _, name := range []string{"interface", "ret_port", "cluster_peers", "cluster_pool_port", "cluster_id"} {
		if entry := given.Entry(name); entry != nil {
			return diag.Errorf(entry.Origin.Pos(), "setting %q is for the master's own broker, which it does not have with nats_servers; remove one of the two", name)
		}
	}
	return nil
}

// Addresses makes HOST:PORT of each address, some of which may lack the port.
func Addresses(given []string, usual int) (addresses []string, err error) {
	for _, address := range given {
		if address, err = withPort(strings.TrimSpace(address), usual); err != nil {
			return nil, err
		}
		addresses = append(addresses, address)
	}
	return addresses, nil
}

func (m *Master) checkCluster(given *value.Map) error {
	if m.ClusterReplicas < 1 || m.ClusterReplicas > 5 {
		return diag.Errorf(given.Entry("cluster_replicas").Origin.Pos(), `setting "cluster_replicas": want a number from 1 to 5`)
	}
	err := m.checkExternal(given)
	if err != nil {
		return err
	}
	if m.ClusterPeers, err = Addresses(m.ClusterPeers, m.ClusterPoolPort); err != nil {
		return diag.Errorf(given.Entry("cluster_peers").Origin.Pos(), `setting "cluster_peers": %v`, err)
	}
	for _, name := range []string{"cluster_pool_port", "cluster_id", "cluster_member", "cluster_replicas", "cluster_trees"} {
		if entry := given.Entry(name); entry != nil && entry.Value != nil && !m.Clustered() {
			m.Warnings = append(m.Warnings, diag.Warningf(entry.Origin.Pos(), "setting %q has no effect: without cluster_peers or nats_servers, this is a single master", name))
		}
	}
	if len(m.ClusterPeers) == 1 {
		return diag.Errorf(given.Entry("cluster_peers").Origin.Pos(), `setting "cluster_peers": a cluster needs three masters, so that two can go on without the third`)
	}
	return checkPort(given, "cluster_pool_port", m.ClusterPoolPort)
}

// withPort makes HOST:PORT of an address that may lack the port.
func withPort(address string, usual int) (string, error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		host, port = strings.Trim(address, "[]"), strconv.Itoa(usual)
	}
	_, notIP := netip.ParseAddr(host)
	if n, err := strconv.ParseUint(port, 10, 16); err != nil || n == 0 || host == "" || strings.ContainsAny(host, ", /@") || notIP != nil && strings.Contains(host, ":") {
		return "", errors.New(strconv.Quote(address) + " is not HOST or HOST:PORT")
	}
	return net.JoinHostPort(host, port), nil
}

// takeMasters leaves the first of a list of masters as the setting, and returns the entry with them all.
func takeMasters(given *value.Map) *value.Entry {
	master := given.Entry("master")
	if master == nil {
		return nil
	}
	items, ok := value.Sequence(master.Value)
	if !ok || len(items) < 2 {
		return nil
	}
	listed := *master
	master.Value = value.Str(items[0])
	return &listed
}

func (m *Minion) readMasters(listed *value.Entry) error {
	items, _ := value.Sequence(listed.Value)
	for _, item := range items {
		address, err := withPort(value.Str(item), m.MasterPort)
		if err != nil {
			return diag.Errorf(listed.Origin.Pos(), `setting "master": %v`, err)
		}
		m.Masters = append(m.Masters, address)
	}
	m.Opts.Put(*listed)
	return nil
}

// MasterAddress is HOST:PORT of the master, or of several with commas between them.
func (m *Minion) MasterAddress() string {
	if len(m.Masters) == 0 {
		return net.JoinHostPort(m.Master, strconv.Itoa(m.MasterPort))
	}
	return strings.Join(m.Masters, ",")
}

// InTurn puts the masters of an address in the order in which this minion tries them.
// A random one spreads a fleet over its masters.
func (m *Minion) InTurn(address string) string {
	masters := slices.Collect(strings.SplitSeq(address, ","))
	if m.MasterType != "failover" || m.RandomMaster {
		rand.Shuffle(len(masters), func(a, b int) { masters[a], masters[b] = masters[b], masters[a] })
	}
	return strings.Join(masters, ",")
}

// LocalAddress is HOST:PORT at which a command on this machine reaches the master, or several with commas between them.
func (m *Master) LocalAddress() string {
	if m.External() {
		return strings.Join(m.NATSServers, ",")
	}
	host := m.Interface
	if net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	return net.JoinHostPort(host, strconv.Itoa(m.RetPort))
}
