package enrol

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"net"
	"time"

	"github.com/natron-cm/natron/internal/clock"
	"github.com/natron-cm/natron/transport"
	"github.com/natron-cm/natron/transport/enrolment"
	"github.com/natron-cm/natron/transport/pki"
)

const shortestPause = 20 * time.Millisecond

// Renew asks the master for the key's current certificate, and waits until the key is accepted.
// It serves a new minion, and one whose certificate the broker has refused.
func (id *Identity) Renew(ctx context.Context) error {
	select {
	case id.renewing <- struct{}{}:
		defer func() { <-id.renewing }()
	case <-ctx.Done():
		return ctx.Err()
	}
	e := &enrolling{Identity: id, renewal: id.current.Load() != nil}
	longest := max(shortestPause, clock.Seconds(id.cfg.AcceptanceWaitTime))
	for began := time.Now(); ; {
		attempted := time.Now()
		if err := e.prepare(); err != nil {
			return err
		}
		answer, err := e.ask(ctx)
		switch {
		case err == nil:
			return nil
		case ctx.Err() != nil:
			return ctx.Err()
		case id.options.NoWait && answer.Status == enrolment.Unknown:
			continue
		case id.options.NoWait:
			return err
		}
		// A master that is only just starting is tried again at once, and without complaint. One that
		// has answered tells us of any change while we are connected, so we never stay away for long.
		pause := min(longest, shortestPause+time.Since(began)/4)
		if answer.Status == enrolment.Unknown {
			pause = longest
		} else if answer.Status != "" {
			pause = longest - time.Since(attempted)
		}
		if answer.Status != "" || time.Since(began) > time.Second || errors.Is(err, pki.ErrWrongMaster) {
			e.complain(err)
		}
		if clock.Sleep(ctx, jittered(pause)) != nil {
			return ctx.Err()
		}
	}
}

// enrolling is one run of Renew.
type enrolling struct {
	*Identity
	renewal   bool // Until the master says that it does not know the key.
	request   enrolment.Request
	facts     pki.Facts
	complaint string
}

// prepare reads csr_attributes.yaml afresh, unless renewing: facts are then already fixed.
func (e *enrolling) prepare() (err error) {
	var attributes pki.Attributes
	e.request = enrolment.Request{Renewal: e.renewal, Wait: !e.options.NoWait}
	if !e.renewal {
		if attributes, err = pki.LoadAttributes(e.cfg.Dir); err != nil {
			return err
		}
		e.request.Grains, e.request.Token, e.facts = e.options.Grains, e.token.Secret, attributes.Facts
	}
	e.request.CSR, err = pki.NewRequest(e.cfg.ID, e.key, attributes)
	return err
}

// ask makes one connection. It returns the last answer, and an error unless that was a certificate.
func (e *enrolling) ask(ctx context.Context) (last enrolment.Answer, err error) {
	err = enrolment.Apply(ctx, e.address, pki.ClientTLS(e.pins.verify), e.key, e.request, func(answer enrolment.Answer) bool {
		last = answer
		stored := answer.Status == enrolment.Pending || answer.Status == enrolment.Rejected || answer.Status == enrolment.Denied
		if stored && e.request.Wait {
			e.complain(e.explain(answer))
		}
		return stored && e.request.Wait
	})
	if err != nil {
		return last, fmt.Errorf("cannot enrol with the master at %s: %w", e.address, err)
	}
	if last.Status != enrolment.Accepted {
		e.renewal = false
		return last, e.explain(last)
	}
	return last, e.install(last)
}

func (e *enrolling) explain(answer enrolment.Answer) error {
	var text string
	switch answer.Status {
	case enrolment.Pending:
		text = fmt.Sprintf("the key of %s is waiting for `natron key accept` on the master", e.cfg.ID)
	case enrolment.Rejected:
		text = fmt.Sprintf("the master has rejected the key of %s", e.cfg.ID)
	case enrolment.Denied:
		text = fmt.Sprintf("the master has another key for %s; if this host replaces that one, run `natron key delete` there", e.cfg.ID)
	case enrolment.Unknown:
		text = fmt.Sprintf("the master has deleted the key of %s", e.cfg.ID)
	default:
		text = "the master refused the request to enrol"
	}
	if answer.Reason != "" {
		text += ": " + answer.Reason
	}
	return errors.New(text)
}

// complain logs a problem once, however long it lasts.
func (e *enrolling) complain(err error) {
	const advice = "; trying again. `natron-minion doctor` says what to do"
	text := err.Error()
	if lookup, ok := errors.AsType[*net.DNSError](err); ok {
		// The resolver's own words name a new port each time, which would repeat the warning.
		text = "cannot enrol: the master's name, " + lookup.Name + ", does not resolve" + advice
	} else if _, ok := errors.AsType[*net.OpError](err); ok {
		text += advice
	}
	if text != e.complaint {
		e.complaint = text
		e.log.Warn(e.complaint)
	}
}

func (e *enrolling) install(answer enrolment.Answer) error {
	cert, err := x509.ParseCertificate(answer.Certificate)
	if err != nil {
		return fmt.Errorf("the master's certificate for %s: %w", e.cfg.ID, err)
	}
	if !e.key.PublicKey.Equal(cert.PublicKey) || pki.PrincipalOf(cert) != transport.Minion(e.cfg.ID) {
		return errors.New("the master sent a certificate that is not this minion's")
	}
	if len(e.facts) > 0 && !maps.Equal(e.facts, pki.FactsIn(cert.Extensions)) {
		e.log.Warn("the certificate's trusted facts are not those that csr_attributes.yaml asks for")
	}
	g := &grant{cert: cert, Version: notesVersion, Names: answer.Names, TokenAddress: e.token.Address}
	if err := g.save(e.cfg); err != nil {
		return err
	}
	e.current.Store(g)
	e.log.Info("got a certificate", "expires", cert.NotAfter)
	return nil
}

// Maintain renews the certificate whenever it is due, until ctx ends.
func (id *Identity) Maintain(ctx context.Context) {
	for {
		// Waking now and then catches up with a clock that was set or a host that slept, spreads
		// a fleet's renewals, and limits how often a host whose clock is ahead asks in vain.
		cert := id.current.Load().cert
		if clock.Sleep(ctx, jittered(min(time.Hour, cert.NotAfter.Sub(cert.NotBefore)/20))) != nil {
			return
		}
		if time.Now().Before(pki.RenewalTime(id.current.Load().cert)) {
			continue
		}
		if err := id.Renew(ctx); err != nil && ctx.Err() == nil {
			id.log.Error("cannot renew the certificate", "error", err)
		}
	}
}

// jittered picks a time between half of d and d.
func jittered(d time.Duration) time.Duration {
	half := max(d, shortestPause) / 2
	return half + rand.N(half) // Spreads load; hides nothing.
}
