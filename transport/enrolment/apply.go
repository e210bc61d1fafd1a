package enrolment

import (
	"context"
	"crypto/ecdsa"
	"crypto/rand"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/natron-cm/natron/transport"
)

// ConnectionLife is how long the broker lets a client without a certificate stay.
const ConnectionLife = time.Minute

// Apply sends a request over a new connection, and passes on each answer until heard returns
// false or the master hangs up. It is an error to get no answer at all.
func Apply(ctx context.Context, address string, config *tls.Config, key *ecdsa.PrivateKey, request Request, heard func(Answer) bool) error {
	self := transport.Applicant(strings.ToLower(rand.Text()))
	sealed, err := seal(self, key, request)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, 2*ConnectionLife)
	defer cancel()
	conn, err := transport.Connect(ctx, address, config, nats.UserInfo(string(self), ""),
		nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {})) // Or it prints the end of the stay.
	if err != nil {
		return err
	}
	defer conn.Close()
	answers, err := conn.SubscribeSync(self.To())
	if err != nil {
		return err
	}
	if err := conn.Publish(self.From(), sealed); err != nil {
		return err
	}
	for answered := false; ; answered = true {
		message, err := answers.NextMsgWithContext(ctx)
		if err != nil && answered {
			return nil // Every wait ends with the master hanging up.
		} else if err != nil {
			return fmt.Errorf("the master did not answer: %w", err)
		}
		var answer Answer
		if err := json.Unmarshal(message.Data, &answer); err != nil || !heard(answer) {
			return err
		}
	}
}
