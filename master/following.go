package master

import (
	"context"
	"errors"
	"strings"
	"sync"

	"github.com/natron-cm/natron/master/access"
	"github.com/natron-cm/natron/master/api"
	"github.com/natron-cm/natron/master/cluster"
	"github.com/natron-cm/natron/master/monitor"
	"github.com/natron-cm/natron/transport"
	"github.com/natron-cm/natron/transport/broker"
	"github.com/natron-cm/natron/transport/peers"
	"github.com/natron-cm/natron/transport/wire"
)

// following is what a master does while another leads. Minions' and operators' messages reach
// the leader through the brokers alone, so only the API's requests need to be passed on.
func (d *daemon) following(ctx context.Context) cluster.Duties {
	return func(follower *peers.Follower) (func(), error) {
		r := &relay{daemon: d, follower: follower, conns: map[transport.Principal]relayed{}}
		return d.listen(ctx, front{
			metrics:     monitor.Following(func() error { _, err := follower.Session(); return err }),
			certificate: follower.Certificate,
			api: api.Master{
				Authorize: follower.Authorize, Submit: passOn(r, wire.SubmitJob), Attach: passOn(r, wire.AttachJob),
				Watch: passOn(r, wire.WatchJob), CallRunner: passOn(r, wire.CallRunner),
			},
		})
	}
}

// relay speaks to the leader in the names of operators whom the leader has authorized.
type relay struct {
	*daemon
	follower *peers.Follower

	mu    sync.Mutex
	conns map[transport.Principal]relayed
}

type relayed struct {
	conn    *transport.Conn
	session <-chan struct{}
}

// connection returns one that ends, as any client's does, when the leader is lost.
func (r *relay) connection(operator transport.Principal) (*transport.Conn, error) {
	session, err := r.follower.Session()
	if err != nil {
		return nil, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if kept := r.conns[operator]; kept.session == session.Done() {
		return kept.conn, nil
	}
	own, err := r.member.Broker.Connect(broker.Fleet)
	if err != nil {
		return nil, err
	}
	conn, err := transport.Over(own, transport.Client{Self: transport.NewAddress(operator), Log: r.log})
	if err == nil {
		r.conns[operator] = relayed{conn, session.Done()}
		context.AfterFunc(session, conn.Close)
	}
	return conn, err
}

func passOn[In, Out any](r *relay, verb wire.Verb[In, Out]) api.Request[In, Out] {
	return func(ctx context.Context, from transport.Address, request In) (reply Out, err error) {
		conn, err := r.connection(from.Principal)
		if err != nil {
			return reply, err
		}
		reply, err = transport.Ask(ctx, conn, transport.Master(), verb, request)
		if refusal, ok := errors.AsType[transport.Refusal](err); ok && strings.Contains(string(refusal), access.ErrDenied.Error()) {
			err = denial{refusal}
		}
		return reply, err
	}
}

// denial is the leader's access.ErrDenied, which travels only as text.
type denial struct{ error }

func (denial) Unwrap() error { return access.ErrDenied }
