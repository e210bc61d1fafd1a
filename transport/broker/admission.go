package broker

import (
	"crypto/x509"
	"errors"
	"time"

	"github.com/natron-cm/natron/transport"
	"github.com/natron-cm/natron/transport/enrolment"
)

// Limits that every Broker sets.
const (
	MaxApplicants          = 4096
	ApplicantSubscriptions = 2
	MaxSubscriptions       = 1024 // For each connection.
)

// Admission is where a client is put, and what it may do there.
type Admission struct {
	Account     Account
	Principal   transport.Principal // Zero for an applicant.
	Permissions transport.Permissions
	Until       time.Time
}

// ErrNoIdentity is Decide's error for a client that has neither a certificate nor an applicant's name.
var ErrNoIdentity = errors.New("it has no certificate")

// Decide is the one decision on a client, whichever server asks. The certificate is nil, or the client has proved
// that it holds the key. The user is whatever the client says, and now is by the server's clock.
func (p *Policy) Decide(cert *x509.Certificate, user string, now time.Time) (Admission, error) {
	if cert == nil {
		permissions, ok := transport.Applicant(user).Permissions()
		if !ok {
			return Admission{}, ErrNoIdentity
		}
		return Admission{Account: Enrolment, Permissions: permissions, Until: now.Add(enrolment.ConnectionLife)}, nil
	}
	principal, err := p.Authorize(cert)
	if err != nil {
		return Admission{}, err
	}
	return Admission{Account: Fleet, Principal: principal, Permissions: principal.Permissions(), Until: cert.NotAfter}, nil
}

// Announce tells Presence, if p is a minion. The Policy may be nil.
func (p *Policy) Announce(principal transport.Principal, online bool) {
	if p != nil && p.Presence != nil && principal.Role == transport.RoleMinion {
		p.Presence(principal, online)
	}
}
