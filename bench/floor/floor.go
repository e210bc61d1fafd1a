//go:build linux

// Package floor measures what NATS alone takes for a ping of a fleet: a bare request to each of as many
// TLS connections, and then storing the answers in JetStream in synced batches. None of Natron's transport is in it.
package floor

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"os"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/natron-cm/natron/bench/rig"
)

// The roles.
const (
	ServerRole  = "floor-server"
	ClientsRole = "floor-clients"
)

const (
	port            = 4222
	patience        = time.Minute
	certificateFile = "certificate.der"
	measureSubject  = "measure"
)

func clientSubject(number int) string { return "client." + strconv.Itoa(number) }

// Figures are the two parts of one sample.
type Figures struct{ Requests, Storing time.Duration }

// Floor is a running server and its clients.
type Floor struct {
	conn    *nats.Conn
	count   int
	daemons []*rig.Process
}

// Start returns once all the clients, so many to a process, answer. The Floor must be stopped.
func Start(b *rig.Bench, count, perProcess int) (*Floor, error) {
	certificate := b.Path("floor", certificateFile)
	server, err := b.StartRole(ServerRole, "floor")
	if err != nil {
		return nil, err
	}
	f := &Floor{count: count, daemons: []*rig.Process{server}}
	if err := b.Until(10*time.Millisecond, func() (err error) { f.conn, err = connect(certificate); return err }); err != nil {
		return nil, err
	}
	for first := 0; first < count; first += perProcess {
		clients, err := b.StartRole(ClientsRole, fmt.Sprint("floor/", first), certificate, strconv.Itoa(first), strconv.Itoa(min(count, first+perProcess)))
		if err != nil {
			return nil, err
		}
		f.daemons = append(f.daemons, clients)
	}
	return f, b.Until(time.Duration(count)*200*time.Microsecond, func() error { _, err := f.Measure(); return err })
}

// Measure takes one sample.
func (f *Floor) Measure() (figures Figures, err error) {
	reply, err := f.conn.Request(measureSubject, []byte(strconv.Itoa(f.count)), 2*patience)
	if err == nil && json.Unmarshal(reply.Data, &figures) != nil {
		err = fmt.Errorf("the floor: %s", reply.Data)
	}
	return figures, err
}

// Stop ends its processes.
func (f *Floor) Stop() {
	f.conn.Close()
	for _, daemon := range f.daemons {
		daemon.Stop()
	}
}

func connect(certificatePath string) (*nats.Conn, error) {
	der, err := os.ReadFile(certificatePath)
	if err != nil {
		return nil, err
	}
	certificate, err := x509.ParseCertificate(der)
	if err != nil {
		return nil, err
	}
	config := &tls.Config{MinVersion: tls.VersionTLS13, RootCAs: x509.NewCertPool()}
	config.RootCAs.AddCert(certificate)
	return nats.Connect(fmt.Sprint("tls://127.0.0.1:", port), nats.Secure(config), nats.Timeout(patience), nats.NoReconnect())
}

// Answer is the role of some clients. Its arguments are the server's certificate, the first client's number, and the one after the last.
func Answer(args []string) error {
	var first, end int
	if _, err := fmt.Sscan(args[1]+" "+args[2], &first, &end); err != nil {
		return err
	}
	answer := make([]byte, answerSize)
	for number := first; number < end; number++ {
		conn, err := connect(args[0])
		if err == nil {
			_, err = conn.Subscribe(clientSubject(number), func(m *nats.Msg) { _ = m.Respond(answer) })
		}
		if err != nil {
			return err
		}
	}
	select {}
}
