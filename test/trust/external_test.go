package trust

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/natron-cm/natron/test/natstest"
	"github.com/natron-cm/natron/test/process"
	"github.com/natron-cm/natron/transport"
	"github.com/natron-cm/natron/transport/enrolment"
	"github.com/natron-cm/natron/transport/external"
	"github.com/natron-cm/natron/transport/pki"
)

func TestOnAnExternalServer(t *testing.T) {
	t.Parallel()
	natstest.Again(t,
		TestAMinionHearsAndSpeaksOnlyAsItself, TestAClientWithoutACertificateCanOnlyEnrol, TestAnApplicantIsCapped, TestTheBrokerSaysNothingWithoutTLS,
		TestAcceptanceIsOfAKeyAndNotOfAName, TestNoConnectionSlipsPastADeletion, TestRejectingAnAcceptedKeyCutsItOff,
		TestACertificateWithFactsThatWereWithdrawnIsRefused, TestACertificateThatAMinionSignedIsRefused, TestOnlyTheCertificateOfTheClientsOwnKeyCounts,
		TestAMinionRefusesAMasterWithAnotherCA, TestKeysAreForTheirOwnerAlone, TestTrustedFactsReadBackWithOpenSSL,
		TestCertificatesRenewWithTheSameFactsBeforeAndAfterExpiry, TestTheCARotatesWithoutEnrollingAgain,
		TestAPendingMinionIsToldOfItsAcceptanceWithoutAskingAgain, TestAMinionWaitsForItsMasterAndKeysOutliveARestart,
		TestGlobsAcceptNamesButGrantNoFacts, TestNoRuleReplacesAnAcceptedKey, TestATokenFixesFactsAndNamesAndRunsOut,
		TestExpiredRevokedAndMalformedTokensAdmitNobody, TestPendingRequestsAreBounded)
}

func TestAnApplicantIsCapped(t *testing.T) {
	t.Parallel()
	m := startMaster(t)
	self := transport.Applicant(strings.Repeat("a", 26))
	conn := m.connect(anonymous(), nats.UserInfo(string(self), ""))
	for range 3 {
		subscribe(t, conn, self.To())
	}
	if err := conn.LastError(); !errors.Is(err, nats.ErrMaxSubscriptionsExceeded) {
		t.Errorf("a third subscription gave %v", err)
	}
	// The client library refuses it if the server has told it of the limit.
	if err := conn.Publish(self.From(), make([]byte, enrolment.MaxRequest+1)); !errors.Is(err, nats.ErrMaxPayload) {
		process.Eventually(t, "the connection is cut", conn.IsClosed)
	}
}

func TestOnlyTheCertificateOfTheClientsOwnKeyCounts(t *testing.T) {
	t.Parallel()
	m := startMaster(t, autoAccept)
	host := m.minion("web")
	own, err := host.enrolled().TLS().GetClientCertificate(nil)
	check(t, err)
	operator, err := pki.ReadCertificate(m.cfg.OperatorPath())
	check(t, err)
	showing := func(chain ...[]byte) *tls.Config {
		config := anonymous()
		config.Certificates = []tls.Certificate{{PrivateKey: own.PrivateKey, Certificate: chain}}
		return config
	}
	if _, err := m.dial(showing(operator.Raw, own.Certificate[0])); err == nil {
		t.Error("a certificate was taken without its key")
	}
	conn, heard := m.connect(showing(own.Certificate[0], operator.Raw)), subscribe(t, m.Conn(), ">")
	check(t, conn.Publish(transport.Operator(transport.LocalOperator).From("exec"), []byte("forged")))
	check(t, conn.Publish(transport.Minion("web").From("result"), []byte("own")))
	wantNext(t, heard, transport.Minion("web").From("result"), "own")
}

func TestAnExternalServerLetsNobodyInWithoutAMaster(t *testing.T) {
	t.Parallel()
	m := startMaster(t, autoAccept, func(m *master) { m.server.Edit(external.MainFile, "timeout: 35\n  include", "timeout: 2\n  include") })
	identity := m.minion("web").enrolled()
	conn := m.connect(identity.TLS())
	m.Close()
	process.Eventually(t, "the connection is cut", conn.IsClosed)
	if _, err := m.dial(identity.TLS()); err == nil {
		t.Error("a minion got in")
	}
	if _, err := m.dial(anonymous(), nats.UserInfo(strings.Repeat("a", 26), "")); err == nil {
		t.Error("an applicant got in")
	}
}

// shared is a server that had a tenant, a certificate and a system account before Natron came, as in docs/external-nats.md.
const shared = `
tls {
  certs: [ { cert_file: %[1]q, key_file: %[1]q }, { cert_file: %[2]q, key_file: %[2]q } ]
  ca_file: %[3]q
  verify: optional
  handshake_first: "300ms"
  timeout: 35
}
jetstream { sync_interval: always }
system_account: OPS
no_auth_user: guest
accounts {
  OPS { users: [ { user: admin, password: secret }, { include natron/system-user.conf } ] }
  SHOP { users: [ { user: shop, password: secret }, { user: guest, password: guest } ], jetstream: enabled }
  include natron/accounts.conf
}
authorization {
  timeout: 35
  include natron/callout.conf
}
`

func TestAnExternalServerKeepsItsOtherTenants(t *testing.T) {
	t.Parallel()
	theirs := &tls.Config{RootCAs: x509.NewCertPool()}
	m := startMaster(t, autoAccept, func(m *master) {
		own := m.server.OwnCertificate()
		m.server.Settings = fmt.Sprintf(shared, own, m.server.File(external.ServerFile), m.server.File(external.ClientsFile))
		cert, err := pki.ReadCertificate(own)
		check(t, err)
		theirs.RootCAs.AddCert(cert)
	})
	tenant := func(user, password string) (*nats.Conn, error) {
		conn, err := nats.Connect(m.server.Address(), nats.Secure(theirs), nats.UserInfo(user, password), nats.NoReconnect(), nats.Timeout(patience))
		t.Cleanup(conn.Close)
		return conn, err
	}
	shop, err := tenant("shop", "secret")
	check(t, err)
	if _, err := tenant("shop", "wrong"); !errors.Is(err, nats.ErrAuthorization) {
		t.Errorf("a wrong password gave %v", err)
	}
	tap, web := subscribe(t, shop, ">"), transport.Minion("web")
	conn, err := transport.Connect(t.Context(), m.server.Address(), m.minion("web").enrolled().TLS())
	check(t, err)
	defer conn.Close()
	jobs := subscribe(t, conn, web.To(">"))
	check(t, errors.Join(shop.Publish(web.To("job"), []byte("theirs")), shop.Flush(), m.Conn().Publish(web.To("job"), []byte("ours"))))
	wantNext(t, jobs, web.To("job"), "ours")
	wantNext(t, tap, web.To("job"), "theirs")
	js, err := shop.JetStream()
	check(t, err)
	if info, err := js.AccountInfo(); err != nil || info.Streams != 0 {
		t.Errorf("the tenant's JetStream: %+v, %v", info, err)
	}

	m.Close()
	m.start()
	m.Close()
	check(t, shop.Flush())
	for _, login := range [][2]string{{"shop", "secret"}, {"", ""}, {"admin", "secret"}} {
		_, err := tenant(login[0], login[1])
		check(t, err)
	}
	for message, err := tap.NextMsg(0); err == nil; message, err = tap.NextMsg(0) {
		if !strings.HasPrefix(message.Subject, "$JS.") && !strings.HasPrefix(message.Subject, "_INBOX.") {
			t.Errorf("the tenant heard %s", message.Subject)
		}
	}
}

func TestAnExternalServerGetsNoSecretOfTheMasters(t *testing.T) {
	t.Parallel()
	m := startMaster(t)
	for _, name := range []string{external.MainFile, external.AccountsFile, external.SystemUserFile, external.CalloutFile, external.ClientsFile} {
		text := read(t, m.server.File(name))
		if strings.Contains(text, "PRIVATE") || strings.Contains(text, "password") || strings.Contains(text, ": SU") || strings.Contains(text, ": SA") {
			t.Errorf("%s has a secret:\n%s", name, text)
		}
	}
	// Nor is a user's public key, or the cluster's certificate, a way in.
	public := strings.Fields(strings.SplitN(read(t, m.server.File(external.AccountsFile)), "nkey:", 2)[1])[0]
	m.wantShutOut(anonymous(), nats.Nkey(public, func([]byte) ([]byte, error) { return make([]byte, 64), nil }))
	m.wantShutOut(anonymous(), nats.UserInfo(public, ""))
	key, err := pki.ReadKey(filepath.Join(m.cfg.PKIDir, "cluster.pem"), 1)
	check(t, err)
	config := anonymous()
	config.Certificates = []tls.Certificate{*key.TLS()}
	m.wantShutOut(config)
}

func TestAUserThatIsAddedToTheFleetOnAnExternalServerIsCutOff(t *testing.T) {
	t.Parallel()
	m := startMaster(t, func(m *master) {
		m.server.Edit(external.AccountsFile, "NATRON_FLEET { users: [", "NATRON_FLEET { users: [ { user: debug, password: debug },")
	})
	conn, err := m.dial(anonymous(), nats.UserInfo("debug", "debug"))
	process.Eventually(t, "the connection is cut", func() bool { return err != nil || conn.IsClosed() })
}
