//go:build hosts && linux

package cluster

import (
	"crypto/tls"
	"errors"
	"io"
	"net"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/natron-cm/natron/transport/pki"
)

// route starts TLS on a master's port for other masters, and says nothing.
func (m *master) route(certificates ...tls.Certificate) (hungUp bool) {
	conn, err := net.Dial("tcp", m.address(front, m.number)+":4520")
	check(m.t, err)
	defer conn.Close()
	check(m.t, conn.SetDeadline(time.Now().Add(3*time.Second)))
	_, err = io.ReadAll(tls.Client(conn, &tls.Config{InsecureSkipVerify: true, Certificates: certificates}))
	return !errors.Is(err, os.ErrDeadlineExceeded)
}

func TestOnlyTheClustersKeyJoinsAndOneMasterAloneServesNoOne(t *testing.T) {
	s := newSite(t)
	s.addMasters(3, "auto_accept: true\nmetrics_address: ':9100'")
	first, second := s.masters[0], s.masters[1]
	second.configure("cluster_peers: [" + s.address(back, 1) + ", " + s.address(back, 3) + "]")
	second.want("run `natron cluster init` on the first master", "master")
	s.addMinion("web", "")
	s.found()
	second.want("already has a cluster's key", "cluster", "init")
	second.want("m1 is running", "cluster", "remove", "m1")

	own, err := pki.ReadKey(s.path("m1/pki/cluster.pem"), 1)
	check(t, err)
	operator, err := pki.ReadKey(s.path("m1/pki/operator.pem"), 1)
	check(t, err)
	minion, err := tls.LoadX509KeyPair(s.path("web/etc/salt/pki/minion/minion.crt"), s.path("web/etc/salt/pki/minion/minion.key"))
	check(t, err)
	if first.route(*own.TLS()) || !first.route() || !first.route(minion) || !first.route(*operator.TLS()) {
		t.Error("the port for masters does not take the cluster's key, and that alone")
	}

	wantHealth := func(m *master, status string) {
		s.until(func() string {
			if got := m.fetch("http", ":9100/health", nil); !strings.HasPrefix(got, status) {
				return m.name + "'s health is " + got
			}
			return ""
		})
	}
	for _, m := range s.masters {
		wantHealth(m, "200")
	}
	// The leader is left alone, and then all are down.
	leader := s.awaitWhole()
	job := leader.run("exec", "-v", "web", "test.echo", "kept")
	for _, m := range s.masters {
		if m != leader {
			m.Kill()
		}
	}
	wantHealth(leader, "503")
	leader.Kill()
	for _, m := range s.masters {
		m.start()
	}
	s.awaitWhole().want("kept", "run", "jobs.lookup_jid", jobID(job))
}
