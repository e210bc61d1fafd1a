package external_test

import (
	"crypto/x509"
	"path/filepath"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/natron-cm/natron/transport"
	"github.com/natron-cm/natron/transport/broker"
	"github.com/natron-cm/natron/transport/external"
	"github.com/natron-cm/natron/transport/pki"
)

func TestAServerThatWasCutOffLosesItsClientsWhenItIsBack(t *testing.T) {
	t.Parallel()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	s := newSite(t)
	s.Start()
	b, err := external.Start(t.Context(), s.options)
	must(err)
	defer b.Close()
	must(b.Begin(func(err error) { t.Error(err) }))
	presence := make(chan bool, 9)
	b.Admit(broker.Policy{
		Authorize: func(*x509.Certificate) (transport.Principal, error) { return transport.Minion("a"), nil },
		Presence:  func(_ transport.Principal, online bool) { presence <- online },
	})
	credentials, err := pki.OperatorTLS(filepath.Join(filepath.Dir(s.options.CAFile), pki.OperatorFile))
	must(err)
	closed := make(chan struct{})
	conn, err := transport.Connect(t.Context(), s.Address(), credentials, nats.ClosedHandler(func(*nats.Conn) { close(closed) }))
	must(err)
	defer conn.Close()

	b.LoseTouch(conn.ConnectedServerId())
	if len(presence) != 2 || !<-presence || <-presence {
		t.Error("the minion did not arrive and leave")
	}
	select {
	case <-closed:
	case <-time.After(20 * time.Second):
		t.Error("the connection is still open")
	}
}
