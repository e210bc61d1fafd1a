package peers

import (
	"context"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/natron-cm/natron/transport"
	"github.com/natron-cm/natron/transport/wire"
)

// These travel in the store's account, where only masters are. Their subjects carry the protocol's version.
const (
	pollSubject      = "peers.1.poll"      // A follower's poll, answered with a grant.
	authorizeSubject = "peers.1.authorize" // A certificate, answered with a verdict.
	presenceSubject  = "peers.1.presence"
	orderPrefix      = "peers.1.order." // Then a follower's id.
	queryPrefix      = "peers.1.query."
)

const (
	pollInterval = 400 * time.Millisecond
	// grantLife is how long a follower that hears nothing keeps its clients, and so the longest that a revocation waits.
	grantLife = 5 * time.Second
)

type poll struct {
	ID      string `cbor:"1,keyasint"`
	Name    string `cbor:"2,keyasint"`
	Leaving bool   `cbor:"3,keyasint,omitempty"`
}

// grant lets a follower have clients for a while, counted from when it asked.
type grant struct {
	// Session changes whenever the follower's clients may have missed something, and must all connect again.
	Session string        `cbor:"1,keyasint"`
	Leader  string        `cbor:"2,keyasint"`
	Papers  Papers        `cbor:"3,keyasint"`
	Life    time.Duration `cbor:"4,keyasint"` // At most grantLife, and never beyond the lease.
}

// Papers are what each master needs of the CA, in PEM.
type Papers struct {
	Serial   uint64 `cbor:"1,keyasint"` // Rises with each change in a Term.
	Server   []byte `cbor:"2,keyasint"` // The key and chain that clients are shown.
	CA       []byte `cbor:"3,keyasint"`
	Operator []byte `cbor:"4,keyasint"` // The local operator's credentials.
}

// order has one field.
type order struct {
	Kick   transport.Principal `cbor:"1,keyasint,omitzero"`
	Papers Papers              `cbor:"2,keyasint,omitzero"`
	End    string              `cbor:"3,keyasint,omitempty"` // A session.
}

type verdict struct {
	Principal transport.Principal `cbor:"1,keyasint,omitzero"`
	Refusal   string              `cbor:"2,keyasint,omitempty"`
}

type presence struct {
	Principal transport.Principal `cbor:"1,keyasint"`
	Online    bool                `cbor:"2,keyasint,omitempty"`
}

func ask[Reply, Request any](ctx context.Context, conn *nats.Conn, subject string, request Request) (reply Reply, err error) {
	data, err := wire.Marshal(request)
	if err != nil {
		return reply, err
	}
	answer, err := conn.RequestWithContext(ctx, subject, data)
	if err != nil {
		return reply, err
	}
	return wire.Unmarshal[Reply](answer.Data)
}

// answering makes a handler that stays silent if handle reports false.
func answering[Request, Reply any](handle func(Request) (Reply, bool)) nats.MsgHandler {
	return func(m *nats.Msg) {
		request, err := wire.Unmarshal[Request](m.Data)
		if err != nil {
			return
		}
		if reply, ok := handle(request); ok && m.Reply != "" {
			if data, err := wire.Marshal(reply); err == nil {
				_ = m.Respond(data) // The asker times out.
			}
		}
	}
}

// subscribe runs each subject's handler, one message at a time, until stop is called.
func subscribe(conn *nats.Conn, handlers map[string]nats.MsgHandler) (stop func(), err error) {
	var subscriptions []*nats.Subscription
	var ended []chan struct{}
	stop = func() {
		for i, s := range subscriptions {
			_ = s.Unsubscribe()
			<-ended[i]
		}
	}
	for subject, handler := range handlers {
		s, err := conn.Subscribe(subject, handler)
		if err != nil {
			stop()
			return nil, err
		}
		done := make(chan struct{})
		s.SetClosedHandler(func(string) { close(done) })
		subscriptions, ended = append(subscriptions, s), append(ended, done)
	}
	return stop, nil
}
