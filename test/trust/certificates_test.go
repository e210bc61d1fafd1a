package trust

import (
	"context"
	"crypto/tls"
	"errors"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/master/ca"
	"github.com/natron-cm/natron/test/process"
	"github.com/natron-cm/natron/transport/pki"
)

func needOpenSSL(t *testing.T) {
	t.Helper()
	if _, err := exec.LookPath("openssl"); err != nil {
		t.Skip("needs openssl")
	}
}

func openssl(t *testing.T, arguments ...string) string {
	t.Helper()
	said, err := exec.CommandContext(t.Context(), "openssl", arguments...).CombinedOutput()
	if err != nil {
		t.Fatalf("openssl %v: %v: %s", arguments, err, said)
	}
	return string(said)
}

func TestTrustedFactsReadBackWithOpenSSL(t *testing.T) {
	t.Parallel()
	needOpenSSL(t)
	const mapping = "oid_mapping:\n  1.3.6.1.4.1.34380.1.2.1:\n    shortname: rack\n    longname: Rack\n"
	m := startMaster(t, autoAccept, func(m *master) {
		write(t, m.cfg.Dir, "custom_trusted_oid_mapping.yaml", mapping+"  1.3.6.1.4.1.34380.1.2.2: {shortname: row}\n")
	})
	host := m.minion("db1.example.com", asksDB+`  pp_software_version: 1.10
  rack: r7
  1.3.6.1.4.1.34380.1.2.2: Zürich
  1.3.6.1.4.1.99999.1: 007
custom_attributes:
  challengePassword: sesame
`)
	write(t, host.cfg.Dir, "custom_trusted_oid_mapping.yaml", mapping)
	identity := host.enrolled()

	path := host.cfg.CertificateFile()
	text := openssl(t, "x509", "-in", path, "-noout", "-text", "-certopt", "ext_parse")
	for _, want := range []string{
		`OU ?= ?minion, CN ?= ?db1\.example\.com\n`, `CA:FALSE`, `Usage: ?\n\s*TLS Web Client Authentication\n`,
		oidRole + `: \n.*UTF8STRING +:db\n`, `34380\.1\.1\.14: \n.*UTF8STRING +:1\.10\n`,
		`34380\.1\.2\.1: \n.*UTF8STRING +:r7\n`, `34380\.1\.2\.2: \n.*UTF8STRING +:Zürich\n`,
	} {
		if !regexp.MustCompile(want).MatchString(text) {
			t.Errorf("no %q in:\n%s", want, text)
		}
	}
	if regexp.MustCompile("sesame|challenge").MatchString(text) {
		t.Errorf("a custom attribute is in:\n%s", text)
	}
	openssl(t, "verify", "-x509_strict", "-purpose", "sslclient", "-CAfile", filepath.Join(m.cfg.PKIDir, ca.CertificateFile), path)

	const want = "{'authenticated': 'remote', 'certname': 'db1.example.com', 'hostname': 'db1', 'domain': 'example.com', 'extensions': " +
		"{'1.3.6.1.4.1.99999.1': '007', 'pp_role': 'db', 'pp_software_version': '1.10', 'rack': 'r7', 'row': 'Zürich'}}"
	key, _ := m.Keys.Get("db1.example.com")
	for where, got := range map[string]*value.Map{"master": key.Trusted(), "minion": identity.Trusted(), "restarted minion": host.enrolled().Trusted()} {
		if value.Repr(got) != want {
			t.Errorf("the %s has %s", where, value.Repr(got))
		}
	}
}

func (m *master) expiry(id string) time.Time {
	key, _ := m.Keys.Get(id)
	return key.Expires
}

func TestCertificatesRenewWithTheSameFactsBeforeAndAfterExpiry(t *testing.T) {
	t.Parallel()
	m := startMaster(t, func(m *master) { m.cfg.CertificateTTL = 3 })
	off, on := m.minion("off", asksDB), m.minion("on", asksDB)
	off.refused("waiting")
	on.refused("waiting")
	m.run("key.accept", "match", "off,on")
	lapsing, maintained, first := off.enrolled(), on.enrolled(), m.expiry("on")
	conn := m.connect(lapsing.TLS())
	for _, host := range []*minion{off, on} {
		write(t, host.cfg.Dir, "csr_attributes.yaml", "extension_requests: {pp_role: admin}")
	}
	ctx, stop := context.WithCancel(t.Context())
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		maintained.Maintain(ctx)
	}()
	defer func() { stop(); <-stopped }()

	process.Eventually(t, "the running minion renews", func() bool { return m.expiry("on").After(first) })
	process.Eventually(t, "the expired certificate is cut off", conn.IsClosed)
	m.wantShutOut(lapsing.TLS())
	m.connect(off.enrolled().TLS())
	m.wantFacts("off", "{'pp_role': 'db'}")
	m.wantFacts("on", "{'pp_role': 'db'}")
}

func TestTheCARotatesWithoutEnrollingAgain(t *testing.T) {
	t.Parallel()
	m := startMaster(t)
	oldChain := m.chain()
	oldOperator, err := pki.OperatorTLS(m.cfg.OperatorPath())
	check(t, err)
	token := m.run("key.token", "uses", 3, "facts", "pp_role=db")
	online, offline := m.minion("online").withToken(token).enrolled(), m.minion("offline").withToken(token)
	offline.enrolled()
	conn := m.connect(online.TLS())

	m.rotate()
	process.Eventually(t, "the minion is made to reconnect", conn.IsClosed)
	m.wantShutOut(online.TLS())
	m.wantShutOut(oldOperator)
	check(t, online.Renew(t.Context()))
	m.connect(online.TLS())
	if err := online.TLS().VerifyConnection(tls.ConnectionState{PeerCertificates: oldChain}); !errors.Is(err, pki.ErrWrongMaster) {
		t.Errorf("after the rotation, a master with the old CA's key gave %v", err)
	}

	m.rotate()
	m.Close()
	m.start()
	back := offline.enrolled()
	check(t, back.Renew(t.Context()))
	m.connect(back.TLS())
	m.wantFacts("offline", "{'pp_role': 'db'}")
	m.connect(m.minion("new").withToken(token).enrolled().TLS())
	if len(m.chain()) != 4 {
		t.Error("the master does not present its three CAs")
	}
}

func BenchmarkOperatorConnects(b *testing.B) {
	m := startMaster(b)
	for b.Loop() {
		config, err := pki.OperatorTLS(m.cfg.OperatorPath())
		check(b, err)
		m.connect(config).Close()
	}
}
