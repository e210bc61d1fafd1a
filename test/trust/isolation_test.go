package trust

import (
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io"
	"io/fs"
	"net"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/master/keys"
	"github.com/natron-cm/natron/master/trust"
	"github.com/natron-cm/natron/test/process"
	"github.com/natron-cm/natron/transport"
	"github.com/natron-cm/natron/transport/pki"
)

func anonymous() *tls.Config { return pki.ClientTLS(func([]*x509.Certificate) error { return nil }) }

func TestAMinionHearsAndSpeaksOnlyAsItself(t *testing.T) {
	t.Parallel()
	m := startMaster(t, autoAccept)
	other, operator := transport.Minion("b"), transport.Operator(transport.LocalOperator)
	m.minion("b").enrolled()
	heard := subscribe(t, m.Conn(), ">")
	for _, id := range []string{"a", "*", ">", "b.job", "B", "_62", "local", "b b"} {
		self := transport.Minion(id)
		conn := m.connect(m.minion(id).enrolled().TLS(), nats.UserInfo("SYS", "guess"))

		for _, subject := range []string{other.From("result"), other.To("job"), self.To("job"), operator.From("exec"), "$SYS.REQ.SERVER.PING", "$JS.API.INFO", "enrol.x"} {
			check(t, conn.Publish(subject, []byte("forged")))
		}
		check(t, conn.PublishMsg(&nats.Msg{Subject: self.From("x"), Header: nats.Header{"Nats-Trace-Dest": {other.To("job")}, "Nats-Trace-Only": {"true"}}}))
		check(t, conn.Publish(self.From("result"), []byte("own")))
		wantNext(t, heard, self.From("result"), "own")

		var taps []*nats.Subscription
		for _, subject := range []string{">", "to.>", "to.minion.*.job", "*.*.*.*", other.To("job"), operator.To(">"), "from.>", "$SYS.>", "_INBOX.>"} {
			taps = append(taps, subscribe(t, conn, subject))
		}
		own := subscribe(t, conn, self.To(">"))
		for _, subject := range []string{other.To("job"), operator.To("event"), other.From("result"), self.To("job")} {
			check(t, m.Conn().Publish(subject, []byte("job")))
			wantNext(t, heard, subject, "job")
		}
		wantNext(t, own, self.To("job"), "job")
		for _, tap := range taps {
			if count, _, _ := tap.Pending(); count > 0 {
				t.Errorf("minion %q heard %d messages on %s", id, count, tap.Subject)
			}
		}
	}
}

func TestAClientWithoutACertificateCanOnlyEnrol(t *testing.T) {
	t.Parallel()
	m := startMaster(t)
	for _, name := range []string{"", "*", "short", "FLEET", strings.Repeat("a", 30) + ".>"} {
		m.wantShutOut(anonymous(), nats.UserInfo(name, ""))
	}
	self, other := transport.Applicant(strings.Repeat("a", 26)), transport.Applicant(strings.Repeat("b", 26))
	conn := m.connect(anonymous(), nats.UserInfo(string(self), ""))
	heard, tap, own := subscribe(t, m.Conn(), ">"), subscribe(t, conn, ">"), subscribe(t, conn, self.To())
	check(t, conn.Publish(transport.Minion("a").From("result"), []byte("forged")))
	check(t, conn.Publish(other.From(), []byte("forged")))
	check(t, conn.PublishRequest(self.From(), transport.Minion("a").To("job"), []byte(`{"protocol": 99}`)))
	answer, err := own.NextMsg(patience)
	if check(t, err); !strings.Contains(string(answer.Data), `"the minion speaks enrolment protocol 99 and the master 1: upgrade the older one"`) {
		t.Errorf("got %s", answer.Data)
	}
	check(t, m.Conn().Publish("marker", nil))
	wantNext(t, heard, "marker", "")
	if count, _, _ := tap.Pending(); count > 0 {
		t.Errorf("an applicant heard %d messages on >", count)
	}
}

func TestTheBrokerSaysNothingWithoutTLS(t *testing.T) {
	t.Parallel()
	conn, err := (&net.Dialer{}).DialContext(t.Context(), "tcp", startMaster(t).Addr().String())
	check(t, err)
	_, err = conn.Write([]byte("CONNECT {\"user\":\"FLEET\"}\r\nPING\r\n"))
	check(t, errors.Join(err, conn.SetDeadline(time.Now().Add(patience))))
	said, _ := io.ReadAll(conn)
	check(t, conn.Close())
	if strings.Contains(string(said), "INFO") || strings.Contains(string(said), "PONG") {
		t.Fatalf("the broker said %q", said)
	}
}

func TestAcceptanceIsOfAKeyAndNotOfAName(t *testing.T) {
	t.Parallel()
	changes, presence := make(chan keys.Change, 9), make(chan bool, 9)
	m := startMaster(t, autoAccept, func(m *master) {
		m.hooks = trust.Hooks{
			KeyChanged: func(c keys.Change) { changes <- c },
			Presence:   func(_ transport.Principal, online bool) { presence <- online },
		}
	})
	old := m.minion("web").enrolled()
	first, second := m.connect(old.TLS()), m.connect(old.TLS())
	m.run("key.delete", "match", "web")
	if len(presence) != 2 || !<-presence || <-presence {
		t.Error("two connections and a deletion did not give one arrival and one departure")
	}
	if accepted, deleted := <-changes, <-changes; accepted.Revoked || !deleted.Revoked {
		t.Errorf("got the changes %+v and %+v", accepted, deleted)
	}
	process.Eventually(t, "both connections are cut", func() bool { return first.IsClosed() && second.IsClosed() })
	m.wantShutOut(old.TLS())

	conn := m.connect(m.minion("web").enrolled().TLS())
	m.wantShutOut(old.TLS())
	wantError(t, old.Renew(t.Context()), "another key for web")
	conn.Close()
	process.Eventually(t, "the departure is seen", func() bool { return len(presence) == 2 && <-presence && !<-presence })
}

func TestNoConnectionSlipsPastADeletion(t *testing.T) {
	t.Parallel()
	m := startMaster(t, autoAccept)
	for range 10 {
		identity := m.minion("web").enrolled()
		conns := make(chan *nats.Conn)
		for range 8 {
			go func() {
				conn, _ := m.dial(identity.TLS())
				conns <- conn
			}()
		}
		racing := []*nats.Conn{<-conns}
		m.run("key.delete", "match", "web")
		for range 7 {
			racing = append(racing, <-conns)
		}
		for _, conn := range racing {
			process.Eventually(t, "the connection is cut", func() bool { return conn == nil || conn.IsClosed() })
		}
	}
}

func TestRejectingAnAcceptedKeyCutsItOff(t *testing.T) {
	t.Parallel()
	m := startMaster(t, autoAccept)
	identity := m.minion("web").enrolled()
	conn := m.connect(identity.TLS())
	m.run("key.reject", "match", "web")
	m.wantState("web", keys.Accepted)
	m.run("key.reject", "match", "web", "include_accepted", true)
	process.Eventually(t, "the connection is cut", conn.IsClosed)
	m.wantShutOut(identity.TLS())
	wantError(t, identity.Renew(t.Context()), "rejected")
}

func TestACertificateWithFactsThatWereWithdrawnIsRefused(t *testing.T) {
	t.Parallel()
	m := startMaster(t, autoAccept)
	host := m.minion("web", asksDB)
	stale, fresh := host.enrolled(), host.enrolled()
	m.run("key.delete", "match", "web")
	write(t, host.cfg.Dir, "csr_attributes.yaml", "")
	check(t, fresh.Renew(t.Context()))
	m.connect(fresh.TLS())
	m.wantShutOut(stale.TLS())
}

func TestACertificateThatAMinionSignedIsRefused(t *testing.T) {
	t.Parallel()
	m := startMaster(t, autoAccept)
	host := m.minion("web")
	host.enrolled()
	own, err := pki.ReadKey(host.cfg.KeyFile(), 0)
	check(t, err)
	cert, err := pki.ReadCertificate(host.cfg.CertificateFile())
	check(t, err)
	operator, err := pki.ReadCertificate(filepath.Join(m.cfg.PKIDir, pki.OperatorFile))
	check(t, err)
	ca := m.chain()[1]
	for _, template := range []*x509.Certificate{cert, operator, m.chain()[0]} {
		der, err := x509.CreateCertificate(rand.Reader, template, cert, own.Key.Public(), own.Key)
		check(t, err)
		config := anonymous()
		config.Certificates = []tls.Certificate{{PrivateKey: own.Key, Certificate: [][]byte{der, cert.Raw}}}
		m.wantShutOut(config)

		// Nor can it pose as the master to other minions.
		forged, err := x509.ParseCertificate(der)
		check(t, err)
		for _, chain := range [][]*x509.Certificate{{forged, cert, ca}, {forged, ca}, {cert, ca}, {ca}} {
			if err := pki.VerifyMaster(chain, pki.FingerprintOf(ca.RawSubjectPublicKeyInfo)); !errors.Is(err, pki.ErrWrongMaster) {
				t.Errorf("a minion's chain gave %v", err)
			}
		}
	}
}

func (m *master) chain() []*x509.Certificate {
	config, err := pki.OperatorTLS(m.cfg.OperatorPath())
	check(m.t, err)
	conn, err := (&tls.Dialer{Config: config}).DialContext(m.t.Context(), "tcp", m.Addr().String())
	check(m.t, err)
	defer conn.Close()
	return conn.(*tls.Conn).ConnectionState().PeerCertificates
}

func TestAMinionRefusesAMasterWithAnotherCA(t *testing.T) {
	t.Parallel()
	right, wrong := startMaster(t), startMaster(t, autoAccept)
	pinned := right.minion("pinned")
	pinned.refused("waiting")
	pinned.cfg.MasterPort = wrong.cfg.RetPort

	fingered := wrong.minion("fingered")
	fingered.cfg.MasterFinger = pki.FingerprintOf(right.chain()[1].RawSubjectPublicKeyInfo).String()
	token := wrong.minion("token").withToken(right.run("key.token", "master", wrong.Addr().String()))
	for _, host := range []*minion{pinned, fingered, token} {
		if _, err := host.try(); !errors.Is(err, pki.ErrWrongMaster) {
			t.Errorf("%s got %v", host.cfg.ID, err)
		}
	}
	if all := wrong.Keys.All(); len(all) > 0 {
		t.Errorf("the other master got a request from %s", all[0].ID)
	}

	fingered.cfg.MasterPort = right.cfg.RetPort
	fingered.refused("waiting")
	right.run("key.accept", "match", "fingered")
	if _, err := wrong.dial(fingered.enrolled().TLS()); !errors.Is(err, pki.ErrWrongMaster) {
		t.Errorf("an enrolled minion got %v", err)
	}
}

func TestKeysAreForTheirOwnerAlone(t *testing.T) {
	t.Parallel()
	m := startMaster(t)
	host := m.minion("web").withToken(m.run("key.token", "uses", 2, "facts", value.NewList("pp_role=web")))
	host.enrolled()
	for _, dir := range []string{m.cfg.PKIDir, host.cfg.PKIDir} {
		check(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
			check(t, err)
			info, err := entry.Info()
			if err == nil && info.Mode()&0o077 != 0 {
				t.Errorf("%s has the mode %v", path, info.Mode())
			}
			return err
		}))
	}
}
