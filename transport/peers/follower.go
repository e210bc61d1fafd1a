package peers

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/natron-cm/natron/internal/clock"
	"github.com/natron-cm/natron/transport"
	"github.com/natron-cm/natron/transport/broker"
	"github.com/natron-cm/natron/transport/wire"
)

// Door is the part of a broker.Broker that lets clients in and out.
type Door interface {
	Admit(broker.Policy)
	Shut()
	Kick(transport.Principal)
}

// Follower is a master that does not lead. It has clients only while it hears from the leader,
// so those of a master that is cut off go to another.
type Follower struct {
	Peer *Peer
	Door Door
	Log  *slog.Logger
	// Install puts new papers to use, and returns the chain that clients are shown.
	Install func(Papers) (*tls.Certificate, error)
	// Answer answers the leader's Followers.Query.
	Answer func(ctx context.Context, question []byte) []byte

	session     atomic.Pointer[session] // Nil while the door is shut.
	certificate atomic.Pointer[tls.Certificate]

	mu     sync.Mutex // Held while either of those changes.
	serial uint64     // Of the papers that are installed.
	ended  string     // The last session that a leader has ended.
}

type session struct {
	id    string
	ctx   context.Context //nolint:containedctx // It is the session's life.
	end   context.CancelFunc
	pacer *pacer
}

// Session returns a context that ends when this master next loses its leader, or ErrUndecided if it has none.
func (f *Follower) Session() (context.Context, error) {
	if s := f.session.Load(); s != nil {
		return s.ctx, nil
	}
	return nil, broker.ErrUndecided
}

// Certificate is the chain that clients are shown, or nil if there has been no leader yet.
func (f *Follower) Certificate() *tls.Certificate { return f.certificate.Load() }

// Authorize asks the leader.
func (f *Follower) Authorize(cert *x509.Certificate) (transport.Principal, error) {
	ctx, err := f.Session()
	if err != nil {
		return transport.Principal{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, 2*grantLife)
	defer cancel()
	v, err := ask[verdict](ctx, f.Peer.backend.Conn, authorizeSubject, wire.Raw(cert.Raw))
	if err != nil {
		err = fmt.Errorf("%w: %w", broker.ErrUndecided, err)
	} else if v.Refusal != "" {
		err = errors.New(v.Refusal)
	}
	return v.Principal, err
}

func (f *Follower) presence(p transport.Principal, online bool) {
	if data, err := wire.Marshal(presence{p, online}); err == nil {
		_ = f.Peer.backend.Conn.Publish(presenceSubject, data) // The leader takes it only as a reason to look.
	}
}

// Run follows whichever master leads, until ctx ends. It leaves the door shut.
func (f *Follower) Run(ctx context.Context) error {
	self, conn := poll{ID: rand.Text(), Name: f.Peer.name}, f.Peer.backend.Conn
	var answers sync.WaitGroup
	defer answers.Wait()
	query := answering(func(question wire.Raw) (wire.Raw, bool) { return f.Answer(ctx, question), true })
	stop, err := subscribe(conn, map[string]nats.MsgHandler{
		orderPrefix + self.ID: answering(f.obey),
		queryPrefix + self.ID: func(m *nats.Msg) { answers.Go(func() { query(m) }) },
	})
	if err != nil {
		return err
	}
	defer stop()
	for pause, until := time.Duration(0), (time.Time{}); clock.Sleep(ctx, pause) == nil; {
		asked := time.Now()
		switch life, err := f.poll(ctx, self, until); {
		case err == nil:
			pause, until = min(pollInterval-time.Since(asked), life/2), asked.Add(life)
		case ctx.Err() == nil:
			pause, until = lookInterval, time.Time{}
			if f.shut() {
				f.Log.Warn("this master has lost the leader, and has sent its clients away", "cause", err)
			}
		}
	}
	f.shut()
	self.Leaving = true
	farewell, err := wire.Marshal(self)
	if err != nil {
		return err
	}
	return conn.Publish(pollSubject, farewell)
}

// poll returns the life of a new grant. It gives up by when the last ends, if there is one.
func (f *Follower) poll(ctx context.Context, self poll, until time.Time) (time.Duration, error) {
	if until.IsZero() {
		until = time.Now().Add(askTimeout)
	}
	patience, cancel := context.WithDeadline(ctx, until)
	defer cancel()
	done := func() {}
	if s := f.session.Load(); s != nil {
		done = s.pacer.measure()
	}
	g, err := ask[grant](patience, f.Peer.backend.Conn, pollSubject, self)
	done()
	if err != nil {
		return 0, err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if s := f.session.Load(); s != nil && s.id == g.Session {
		return g.Life, f.install(g.Papers, false)
	} else if g.Session == f.ended { // The order overtook the grant.
		return 0, broker.ErrUndecided
	}
	f.endSession()
	if err := f.install(g.Papers, true); err != nil {
		return 0, err
	}
	s := &session{id: g.Session, pacer: newPacer()}
	s.ctx, s.end = context.WithCancel(ctx)
	f.session.Store(s)
	f.Door.Admit(broker.Policy{Certificate: s.pacer.paced(s.ctx, f.Certificate), Authorize: f.Authorize, Presence: f.presence})
	f.Log.Info("this master follows another, and is ready", "leader", g.Leader)
	return g.Life, nil
}

func (f *Follower) shut() (wasOpen bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.endSession()
}

// endSession and install need the lock.
func (f *Follower) endSession() (wasOpen bool) {
	s := f.session.Swap(nil)
	if s != nil {
		s.end()
		f.Door.Shut()
	}
	return s != nil
}

func (f *Follower) install(papers Papers, anew bool) error {
	if !anew && papers.Serial <= f.serial {
		return nil
	}
	certificate, err := f.Install(papers)
	if err != nil {
		f.Log.Error("the CA's files cannot be brought up to date", "error", err)
		return err
	}
	f.serial = papers.Serial
	f.certificate.Store(certificate)
	return nil
}

func (f *Follower) obey(o order) (wire.Empty, bool) {
	if o.Kick != (transport.Principal{}) {
		f.Door.Kick(o.Kick)
		return wire.Empty{}, true
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if o.End != "" {
		f.ended = o.End
		f.endSession()
	}
	return wire.Empty{}, f.install(o.Papers, false) == nil
}
