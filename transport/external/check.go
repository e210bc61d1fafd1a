package external

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/natron-cm/natron/transport"
	"github.com/natron-cm/natron/transport/broker"
	"github.com/natron-cm/natron/transport/pki"
)

// minPayload is the servers' default, which frames and the journals' pieces are cut to fit.
const minPayload = 1 << 20

// fault is a mistake in the servers' configuration, with what to change.
type fault string

func (f fault) Error() string { return string(f) }

func faultf(format string, a ...any) error { return fault(fmt.Sprintf(format, a...)) }

func isFault(err error) bool {
	_, is := errors.AsType[fault](err)
	return is
}

// check tries all that can be tried before there is a leader.
func (b *Broker) check(ctx context.Context) error {
	conns := map[account]*nats.Conn{}
	for _, as := range append(ownAccounts(), system) {
		conn, err := b.dial(as, nil)
		if err != nil {
			return err
		}
		defer conn.Close()
		conns[as] = conn
	}
	for _, as := range ownAccounts() {
		user, err := ask[struct{ Account string }](ctx, conns[as], userInfoSubject, "")
		if err != nil {
			return err
		} else if user.Account != string(as) {
			return faultf("the NATS server has this master's user for %s in the account %s: include %s as it was written", as, user.Account, AccountsFile)
		}
	}
	servers, err := rollCall(ctx, conns[system])
	if errors.Is(err, nats.ErrNoResponders) {
		return faultf("the user in %s is not in the NATS server's system account: move it there", SystemUserFile)
	}
	for _, id := range servers {
		err = errors.Join(err, b.inspect(ctx, conns[system], id))
	}
	if err != nil {
		return err
	}
	if err := b.checkStorage(ctx, conns[store]); err != nil {
		return err
	}
	for _, address := range b.Servers {
		if err := b.probe(ctx, conns[callout], address); isFault(err) {
			return fmt.Errorf("%s: %w", address, err)
		} else if err != nil {
			b.Log.Warn("a NATS server could not be tried as a minion would", "server", address, "cause", err)
		}
	}
	return nil
}

func (b *Broker) checkStorage(ctx context.Context, conn *nats.Conn) error {
	if conn.ConnectedClusterName() == "" && b.Replicas > 1 {
		return faultf("the NATS server is not in a cluster, and cluster_replicas is %d: set cluster_replicas: 1 to keep only one copy of the keys and jobs", b.Replicas)
	}
	js, err := conn.JetStream()
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, beatInterval)
	defer cancel()
	if _, err = js.AccountInfo(nats.Context(ctx)); errors.Is(err, nats.ErrJetStreamNotEnabled) || errors.Is(err, nats.ErrJetStreamNotEnabledForAccount) {
		return faultf("the account %s has no JetStream: give the NATS servers the jetstream block of %s, and include %s as it was written", store, MainFile, AccountsFile)
	}
	return nil // JetStream may be holding an election, which the lease waits for.
}

// settings are from VARZ.
type settings struct {
	Name       string `json:"server_name"`
	MaxPayload int    `json:"max_payload"`
	Remotes    int    `json:"remotes"`
	Cluster    struct {
		Port int  `json:"cluster_port"`
		TLS  bool `json:"tls_required"`
	}
	Gateway struct {
		Port int  `json:"port"`
		TLS  bool `json:"tls_required"`
	}
	JetStream struct {
		Config *struct {
			SyncAlways bool `json:"sync_always"`
		}
	}
}

// accountDetail is from ACCOUNTZ.
type accountDetail struct {
	System string `json:"system_account"`
	Detail struct {
		JetStream bool `json:"jetstream_enabled"`
		Leaves    int  `json:"leafnode_connections"`
		Mappings  map[string][]struct{}
		Exports   []struct{}
		Imports   []struct{ Account string }
	} `json:"account_detail"`
}

// inspect finds what would weaken isolation or durability at one server.
func (b *Broker) inspect(ctx context.Context, conn *nats.Conn, id string) error {
	s, err := ask[settings](ctx, conn, serverSubject(id, varz), "")
	if err != nil {
		return err
	}
	var faults []error
	refuse := func(wrong bool, format string, a ...any) {
		if wrong {
			faults = append(faults, faultf("the NATS server %s %s", s.Name, fmt.Sprintf(format, a...)))
		}
	}
	refuse(s.MaxPayload < minPayload, "takes messages of only %d bytes: set max_payload to 1MB or more", s.MaxPayload)
	refuse(s.JetStream.Config != nil && !s.JetStream.Config.SyncAlways,
		"acknowledges what is not yet on disk: set `sync_interval: always` in its jetstream block, and restart it")
	refuse(s.Cluster.Port != 0 && !s.Cluster.TLS, "has routes without TLS, which would carry every host's pillar: add tls to its cluster block")
	refuse(s.Gateway.Port != 0 && !s.Gateway.TLS, "has gateways without TLS, which would carry every host's pillar: add tls to its gateway block")
	for _, name := range ownAccounts() {
		a, err := ask[accountDetail](ctx, conn, serverSubject(id, accountz), fmt.Sprintf(`{"account":%q}`, name))
		if refuse(isRefusal(err), "has no account %s: include %s in its accounts block", name, AccountsFile); isRefusal(err) {
			continue
		} else if err != nil {
			return err
		}
		imports := slices.ContainsFunc(a.Detail.Imports, func(i struct{ Account string }) bool { return i.Account != a.System })
		refuse(imports || len(a.Detail.Exports)+len(a.Detail.Mappings) > 0, "has exports, imports or mappings in the account %s: remove them", name)
		refuse(a.Detail.Leaves > 0, "has a leaf node in the account %s: bind it to another", name)
		refuse(a.Detail.JetStream && name != store, "has JetStream in the account %s, where a stream could keep pillar: turn it off there", name)
	}
	for _, name := range []account{store, callout} {
		open, err := connections(ctx, conn, id, name)
		if err != nil {
			return err
		}
		refuse(slices.ContainsFunc(open, func(c connection) bool { return c.User != b.keys.users[name].public }),
			"has a client in the account %s that is not a master: remove its user", name)
	}
	return errors.Join(faults...)
}

// probe applies to a server as a new minion would, and answers the callout itself. No request shows these settings.
func (b *Broker) probe(ctx context.Context, conn *nats.Conn, address string) error {
	ca, err := pki.ReadCertificate(b.CAFile)
	if err != nil {
		return err
	}
	name := strings.ToLower(rand.Text())
	var calledOut, trusted atomic.Bool
	callouts, err := conn.Subscribe(calloutSubject, func(m *nats.Msg) {
		if r, err := readRequest(m); err == nil && r.ConnectOptions.Username == name {
			calledOut.Store(true)
			admission, err := new(broker.Policy).Decide(nil, name, r.now())
			_ = r.answer(b.keys.issuer, admission, err) // The connection then fails.
		}
	})
	if err != nil {
		return err
	}
	defer callouts.Unsubscribe() //nolint:errcheck // It fails only on a closed connection.
	config := b.tls()
	config.GetClientCertificate = func(request *tls.CertificateRequestInfo) (*tls.Certificate, error) {
		trusted.Store(slices.ContainsFunc(request.AcceptableCAs, func(subject []byte) bool { return slices.Equal(subject, ca.RawSubject) }))
		return &tls.Certificate{}, nil
	}
	if err := awaitInterest(conn); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	applicant, err := transport.Connect(ctx, address, config, nats.UserInfo(name, ""))
	if err == nil {
		applicant.Close()
	}
	// A leader may have answered before this master heard the request.
	for giveUp := time.Now().Add(beatInterval); (err == nil || errors.Is(err, nats.ErrAuthorization)) && !calledOut.Load(); time.Sleep(time.Millisecond) {
		if time.Now().After(giveUp) {
			return faultf("the NATS server does not ask the masters about its clients: include %s in its authorization block", CalloutFile)
		}
	}
	switch {
	case errors.Is(err, nats.ErrAuthorization):
		return faultf("the NATS server does not accept the masters' answers: include %s as it was written", CalloutFile)
	case err == nil && !trusted.Load():
		return faultf("the NATS server does not take certificates from this master's CA: set `verify: optional` in its tls block, and put %s in its ca_file", ClientsFile)
	}
	return explain(callout, err)
}

// awaitInterest gives a new subscription time to reach the other servers, which do not confirm it.
func awaitInterest(conn *nats.Conn) error {
	err := conn.FlushTimeout(patience)
	if err == nil && conn.ConnectedClusterName() != "" {
		time.Sleep(100 * time.Millisecond)
	}
	return err
}
