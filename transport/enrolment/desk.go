package enrolment

import (
	"context"
	"encoding/json"
	"time"

	"github.com/nats-io/nats.go"
	"golang.org/x/sync/errgroup"

	"github.com/natron-cm/natron/transport"
)

// Strangers can make the master work on this many requests at once, and queue this many
// bytes of them. The broker's client drops the rest, whose senders try again.
const (
	maxInHand = 64
	maxQueued = 32 << 20
)

// Desk is the master's end of enrolment.
type Desk struct {
	conn     *nats.Conn
	requests *nats.Subscription
}

// Listen starts to queue requests from the broker's enrolment account.
func Listen(conn *nats.Conn) (*Desk, error) {
	requests, err := conn.SubscribeSync(transport.FromApplicants)
	if err != nil {
		return nil, err
	}
	if err := requests.SetPendingLimits(-1, maxQueued); err != nil {
		return nil, err
	}
	return &Desk{conn, requests}, conn.Flush()
}

// Serve passes each well-formed request to handle and refuses the others, until ctx ends.
func (d *Desk) Serve(ctx context.Context, handle func(context.Context, *Application)) {
	var handlers errgroup.Group
	handlers.SetLimit(maxInHand)
	for ctx.Err() == nil && d.requests.IsValid() {
		message, err := d.requests.NextMsgWithContext(ctx)
		if err != nil {
			continue // The end, or notice of dropped requests.
		}
		handlers.Go(func() error {
			from := transport.ApplicantOf(message.Subject)
			if application, err := open(from, message.Data); err != nil {
				d.Answer(from, Answer{Status: Refused, Reason: err.Error()})
			} else {
				handle(ctx, application)
			}
			return nil
		})
	}
	_ = handlers.Wait()
}

// Answer sends an answer. One that is lost is made up for when the applicant asks again.
func (d *Desk) Answer(to transport.Applicant, answer Answer) {
	if answer.Status != Refused {
		answer.Time = time.Now()
	}
	if data, err := json.Marshal(answer); err == nil {
		_ = d.conn.Publish(to.To(), data)
	}
}
