package cluster

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/natron-cm/natron/master/history"
	"github.com/natron-cm/natron/master/records"
	"github.com/natron-cm/natron/transport"
	"github.com/natron-cm/natron/transport/broker"
	"github.com/natron-cm/natron/transport/external"
	"github.com/natron-cm/natron/transport/journal"
	"github.com/natron-cm/natron/transport/peers"
	"github.com/natron-cm/natron/transport/pki"
)

// ErrDeposed means that a Term has ended before the master was asked to stop.
var ErrDeposed = errors.New("this master no longer leads")

// Term is a master's turn to lead: to decide on keys, run jobs, and react. Only one master has one at a time.
type Term struct {
	Fleet, Enrolment broker.Conn
	Records          records.Store
	Storage          journal.Backend

	member    *Member
	lease     *peers.Term // Nil for a single master, as are the rest.
	followers *peers.Followers
	shared    *records.Shared
	policy    broker.Policy
	closing   chan struct{}
	doorman   sync.WaitGroup
}

func streams() []string { return append(history.Journals(), records.Journal) }

func (m *Member) open(ctx context.Context, lease *peers.Term) (*Term, error) {
	t := &Term{member: m, lease: lease, Records: records.FoldersOf(m.cfg), closing: make(chan struct{})}
	if lease != nil {
		m.Broker.Shut() // Before anything listens, since no client of an earlier Term's will say hello to this one.
	}
	if servers, ok := m.Broker.(*external.Broker); ok {
		if err := servers.Begin(lease.Resign); err != nil {
			lease.Resign(err)
			defer t.Close()
			return nil, t.Err()
		}
	}
	// All at once, as each waits 50 ms for an embedded server to see that it does not start with TLS.
	var opening errgroup.Group
	opening.Go(func() (err error) { t.Fleet, err = m.Broker.Connect(broker.Fleet); return err })
	opening.Go(func() (err error) { t.Enrolment, err = m.Broker.Connect(broker.Enrolment); return err })
	opening.Go(func() (err error) {
		if t.Storage, err = m.Broker.Storage(); err != nil || lease == nil {
			return err
		}
		t.Storage.Term, t.followers = lease, lease.Followers()
		if t.shared, err = records.OpenShared(ctx, t.Storage); err == nil {
			t.Records = t.shared
		}
		return err
	})
	if err := opening.Wait(); err != nil {
		defer t.Close()
		return nil, errors.Join(t.Err(), err)
	}
	return t, nil
}

// Context ends if the master is deposed. From then on it can store nothing, and must send nothing.
func (t *Term) Context() context.Context {
	if t.lease == nil {
		return context.Background()
	}
	return t.lease.Context()
}

// Err is ErrDeposed, with its cause, once Context has ended.
func (t *Term) Err() error {
	if cause := context.Cause(t.Context()); cause != nil {
		return fmt.Errorf("%w: %w", ErrDeposed, cause)
	}
	return nil
}

// Shared reports whether there are other masters, one of which may lead next.
func (t *Term) Shared() bool { return t.lease != nil }

// Addr is where this master's clients connect.
func (t *Term) Addr() net.Addr { return t.member.Broker.Addr() }

// Admit lets clients in, at every master. The master calls it once it has subscribed to all that it serves.
func (t *Term) Admit(policy broker.Policy) error {
	authorize := policy.Authorize
	policy.Authorize = func(cert *x509.Certificate) (transport.Principal, error) {
		if t.Err() != nil { // The next leader may have deleted the key.
			return transport.Principal{}, broker.ErrUndecided
		}
		return authorize(cert)
	}
	t.policy = policy
	if err := t.Publish(); err != nil {
		return err
	}
	if t.lease != nil {
		policy.Certificate = t.lease.Paced(policy.Certificate)
	}
	if t.member.Broker.Admit(policy); t.lease == nil {
		return nil
	}
	stop, err := t.followers.Admit(policy)
	t.doorman.Go(func() {
		select {
		case <-t.Context().Done():
		case <-t.closing:
		}
		if t.member.Broker.Shut(); err == nil {
			stop()
		}
	})
	t.lease.Tend(streams(), t.member.complainer("the cluster does not have as many copies as cluster_replicas says"))
	return err
}

// Kick returns once p has no connection to any master. Call it after the policy has begun to refuse p.
func (t *Term) Kick(p transport.Principal) {
	if t.member.Broker.Kick(p); t.lease != nil {
		t.followers.Kick(p)
	}
}

// Publish gives every master what it needs of the CA. Call it after the CA has changed.
func (t *Term) Publish() error {
	if t.lease == nil {
		return nil
	}
	var papers peers.Papers
	var problems [4]error
	papers.Server, problems[0] = pki.EncodeTLS(t.policy.Certificate())
	papers.CA, problems[1] = t.Records.Read(records.CACertificate)
	papers.Operator, problems[2] = t.Records.Read(records.LocalOperator)
	if errors.Join(problems[:]...) == nil {
		_, problems[3] = t.member.install(papers)
		t.followers.Publish(papers)
	}
	return errors.Join(problems[:]...)
}

// install keeps the copies in pki_dir that the operator's commands use.
func (m *Member) install(papers peers.Papers) (*tls.Certificate, error) {
	local := records.FoldersOf(m.cfg)
	for name, data := range map[string][]byte{records.CACertificate: papers.CA, records.LocalOperator: papers.Operator} {
		if old, _ := local.Read(name); !bytes.Equal(old, data) {
			if err := local.Write(name, data); err != nil {
				return nil, err
			}
		}
	}
	server, err := pki.ParseKey("the leader's certificate", papers.Server, 2)
	if err == nil && m.cfg.External() {
		err = keepServerFile(m.cfg, server)
	}
	if err != nil {
		return nil, err
	}
	return server.TLS(), nil
}

// Close ends the Term. All that used it must have stopped.
func (t *Term) Close() {
	close(t.closing)
	t.doorman.Wait()
	for _, conn := range []broker.Conn{t.Fleet, t.Enrolment} {
		if conn != nil {
			conn.Close()
		}
	}
	if t.shared != nil {
		t.shared.Close()
	}
	if t.lease != nil {
		t.member.Broker.Shut() // In case it ends before Admit.
		t.lease.Close()
	}
}
