package broker

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/natron-cm/natron/transport"
	"github.com/natron-cm/natron/transport/journal"
)

// Cluster joins an embedded server to those of other masters.
type Cluster struct {
	Name, Member string
	Port         int
	Peers        []string // Each is HOST:PORT.
	Replicas     int
	// Key is what every master holds, and both ends of a route must show. No CA has a part in
	// this, so nothing that is issued to a minion or an operator can pass for a master.
	Key *tls.Certificate
}

// A route that stays silent for three pings is closed.
const routePing = 2 * time.Second

func (c *Cluster) configure(options *server.Options) {
	options.ServerName = c.Member
	for _, peer := range c.Peers {
		options.Routes = append(options.Routes, &url.URL{Scheme: "nats-route", Host: peer})
	}
	options.Cluster = server.ClusterOpts{
		Name: c.Name, Host: options.Host, Port: c.Port, NoAdvertise: true,
		PingInterval: routePing, MaxPingsOut: 2, TLSTimeout: 5, AuthTimeout: 5,
		PoolSize:    1, // So that a follower whose clients' messages are lost loses its polls too, and knows.
		Compression: server.CompressionOpts{Mode: server.CompressionOff},
		TLSConfig: &tls.Config{
			MinVersion: tls.VersionTLS13, Certificates: []tls.Certificate{*c.Key}, SessionTicketsDisabled: true,
			ClientAuth: tls.RequireAnyClientCert, InsecureSkipVerify: true, // VerifyConnection checks both ends.
			VerifyConnection: func(state tls.ConnectionState) error {
				if len(state.PeerCertificates) == 0 || !c.owns(state.PeerCertificates[0]) {
					return errOtherCluster
				}
				return nil
			},
		},
	}
}

var errOtherCluster = errors.New("the other end does not have this cluster's key")

func (c *Cluster) owns(cert *x509.Certificate) bool {
	return c != nil && slices.Equal(cert.Raw, c.Key.Certificate[0])
}

// DialStorage gives a command on a master's machine the cluster's JetStream. The settings must present the cluster's key.
// The caller closes the connection.
func DialStorage(ctx context.Context, address string, config *tls.Config, replicas int) (journal.Backend, error) {
	conn, err := transport.Connect(ctx, address, config)
	return journal.Backend{Conn: conn, Replicas: replicas}, err
}

// Evict takes a server out of JetStream's cluster, which gives its copies to others.
func (b *Embedded) Evict(ctx context.Context, member string) error {
	conn, err := b.connect(system)
	if err != nil {
		return err
	}
	defer conn.Close()
	request, err := json.Marshal(server.JSApiMetaServerRemoveRequest{Server: member})
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, handshakeSeconds*time.Second)
	defer cancel()
	reply, err := conn.RequestWithContext(ctx, server.JSApiRemoveServer, request)
	if err != nil {
		return err
	}
	var outcome server.JSApiMetaServerRemoveResponse
	if err := json.Unmarshal(reply.Data, &outcome); err != nil || outcome.Error == nil {
		return err
	}
	return fmt.Errorf("%s cannot be removed: %s", member, outcome.Error.Description)
}
