// Package enrol decides on minions' requests for certificates, by rule or on an operator's word.
package enrol

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"sync"
	"time"

	"github.com/natron-cm/natron/internal/config"
	"github.com/natron-cm/natron/master/ca"
	"github.com/natron-cm/natron/master/keys"
	"github.com/natron-cm/natron/transport"
	"github.com/natron-cm/natron/transport/enrolment"
	"github.com/natron-cm/natron/transport/pki"
)

// Service turns requests into stored keys, and accepted keys into certificates.
type Service struct {
	Config *config.Master
	CA     *ca.CA
	Keys   *keys.Store
	Tokens *keys.Tokens
	Names  pki.Names
	Log    *slog.Logger
	Send   func(transport.Applicant, enrolment.Answer)

	// waiting maps a claim to the transport.Applicant to tell when its key changes state.
	// Only stored keys are listed, which bounds it.
	waiting sync.Map
}

// claim is a key's claim to a name.
type claim struct {
	id  string
	key pki.Fingerprint
}

// Handle answers a request.
func (s *Service) Handle(ctx context.Context, a *enrolment.Application) {
	c := claim{a.Parsed.ID, pki.FingerprintOf(a.Parsed.PublicKey)}
	var note string
	var err error
	if !a.Renewal {
		note, err = s.submit(ctx, c, a)
	}
	if err != nil {
		s.Send(a.From, s.refusal(c, err))
		return
	}
	// An operator's decision must not overtake this answer, so it is sent under the name's lock.
	var answer enrolment.Answer
	err = s.Keys.Update(c.id, func(entry *keys.Entry) error {
		if err := s.renew(entry, c); err != nil {
			return err
		}
		if answer = s.answer(*entry, c); answer.Status == enrolment.Accepted {
			return nil
		}
		if a.Wait && entry.Find(c.key) != nil {
			s.waiting.Store(c, a.From)
		}
		answer.Reason = note
		s.Send(a.From, answer)
		return nil
	})
	if err != nil {
		s.Send(a.From, s.refusal(c, err))
	} else if answer.Status == enrolment.Accepted {
		s.Send(a.From, answer) // Only now that the certificate is stored.
	}
}

func (s *Service) refusal(c claim, err error) enrolment.Answer {
	s.Log.Warn("cannot take a request to enrol", "minion", c.id, "error", err)
	if errors.Is(err, keys.ErrFull) {
		return enrolment.Answer{Status: enrolment.Refused, Reason: err.Error()}
	}
	return enrolment.Answer{Status: enrolment.Refused, Reason: "the master has a fault, which is in its log"}
}

// Changed tells a waiting minion what has become of its key.
func (s *Service) Changed(change keys.Change) {
	c := claim{change.ID, change.Fingerprint}
	applicant, ok := s.waiting.Load(c)
	if !ok {
		return
	}
	if change.State == keys.Accepted || change.State == keys.Deleted {
		s.waiting.Delete(c)
	}
	s.Send(applicant.(transport.Applicant), s.answer(s.Keys.Entry(c.id), c))
}

func (s *Service) answer(entry keys.Entry, c claim) enrolment.Answer {
	key := entry.Find(c.key)
	if key == nil {
		return enrolment.Answer{Status: enrolment.Unknown}
	}
	answer := enrolment.Answer{Status: enrolment.Status(key.State), Certificate: key.Certificate, Names: pki.Names{}}
	for oid := range key.Facts {
		if name, ok := s.Names[oid]; ok {
			answer.Names[oid] = name
		}
	}
	return answer
}

// renew replaces an accepted key's certificate when it is due, with one of the same facts.
func (s *Service) renew(entry *keys.Entry, c claim) error {
	key := entry.Find(c.key)
	if key == nil || key.State != keys.Accepted {
		return nil
	}
	cert, err := x509.ParseCertificate(key.Certificate)
	if err != nil || time.Now().Before(pki.RenewalTime(cert)) && s.CA.Verify(cert) == nil {
		return err
	}
	entry.Holder, err = s.Certify(key, key.Facts, key.By)
	return err
}

// Certify returns an accepted copy of a key, with a new certificate that holds facts.
func (s *Service) Certify(key *keys.Key, facts pki.Facts, by string) (*keys.Key, error) {
	cert, err := s.CA.Issue(transport.Minion(key.ID), key.PublicKey, facts, time.Duration(s.Config.CertificateTTL)*time.Second)
	if err != nil {
		return nil, fmt.Errorf("signing the certificate of %s: %w", key.ID, err)
	}
	accepted := *key
	accepted.State, accepted.By, accepted.Certificate = keys.Accepted, by, cert.Raw
	return &accepted, nil
}

// submit stores a request in the state that the rules give it. The note tells the minion
// why its token did not help.
func (s *Service) submit(ctx context.Context, c claim, a *enrolment.Application) (note string, err error) {
	submitted := &keys.Key{
		ID: c.id, State: keys.Pending, Submitted: time.Now().UTC(),
		PublicKey: a.Parsed.PublicKey, Requested: a.Parsed.Facts, Grains: a.Grains,
	}
	var ruling verdict
	if undecided(s.Keys.Entry(c.id)) {
		ruling = s.judge(ctx, a.Parsed) // May run a program, so not under the lock.
	}
	err = s.Keys.Update(c.id, func(entry *keys.Entry) error {
		rival := entry.Holder != nil && entry.Holder.Fingerprint != c.key
		// A token outranks a pending rival, or anyone could block a name by asking for it first.
		if a.Token != "" && undecided(*entry) && !ruling.final() {
			if token, err := s.Tokens.Redeem(a.Token, c.id, c.key); err != nil {
				note = err.Error()
			} else {
				ruling, rival = verdict{keys.Accepted, "token " + token.ID(), token.Facts}, false
			}
		}
		if rival || !undecided(*entry) {
			deny(entry, c, submitted)
			return nil
		}
		return s.apply(ruling, entry, c, submitted)
	})
	return note, err
}

// undecided reports whether rules may still rule on a name. They never replace an accepted or rejected key.
func undecided(entry keys.Entry) bool {
	return entry.Holder == nil || entry.Holder.State == keys.Pending
}

func deny(entry *keys.Entry, c claim, submitted *keys.Key) {
	if entry.Find(c.key) == nil {
		submitted.State = keys.Denied
		entry.Denied = submitted
	}
}

func (s *Service) apply(ruling verdict, entry *keys.Entry, c claim, submitted *keys.Key) (err error) {
	if entry.Denied != nil && entry.Denied.Fingerprint == c.key {
		entry.Denied = nil
	}
	switch ruling.state {
	case keys.Accepted:
		if len(submitted.Requested) > 0 && !maps.Equal(submitted.Requested, ruling.facts) {
			s.Log.Warn("accepting a key without the trusted facts that it asks for", "minion", c.id, "by", ruling.by)
		}
		entry.Holder, err = s.Certify(submitted, ruling.facts, ruling.by)
	case keys.Rejected:
		submitted.State, submitted.By = keys.Rejected, ruling.by
		entry.Holder = submitted
	default:
		// The first request stands, so that an operator accepts the facts and grains that were shown.
		if entry.Holder == nil {
			entry.Holder = submitted
		}
	}
	return err
}
