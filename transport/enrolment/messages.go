// Package enrolment carries a minion's request for a certificate, and the master's answers,
// over a connection that has no certificate yet.
package enrolment

import (
	"crypto/ecdsa"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/natron-cm/natron/transport"
	"github.com/natron-cm/natron/transport/pki"
)

// protocol changes only when an older peer could not work by ignoring what it does not know.
const protocol = 1

// MaxRequest is the size in bytes of the largest request.
const MaxRequest = 256 << 10

// Request asks for a certificate.
type Request struct {
	CSR     []byte `json:"csr"`
	Grains  []byte `json:"grains,omitempty"`  // To be approved with the key.
	Token   string `json:"token,omitempty"`   // A join token's secret.
	Renewal bool   `json:"renewal,omitempty"` // Ask about an accepted key; do not submit a new one.
	Wait    bool   `json:"wait,omitempty"`    // Answer again when an operator decides.
}

// Status is what has become of a key.
type Status string

// The statuses. Refused is about the request, which was not stored; Unknown means that the
// master no longer has the key.
const (
	Accepted Status = "accepted"
	Pending  Status = "pending"
	Rejected Status = "rejected"
	Denied   Status = "denied"
	Refused  Status = "refused"
	Unknown  Status = "unknown"
)

// Answer is the master's word on a request.
type Answer struct {
	Status      Status    `json:"status"`
	Reason      string    `json:"reason,omitempty"`
	Certificate []byte    `json:"certificate,omitempty"`
	Names       pki.Names `json:"names,omitempty"` // What the master calls the certificate's facts.
	Time        time.Time `json:"time,omitzero"`   // By the master's clock. A refusal has none.
}

// envelope ties a request to its key and its connection, so that one who has seen a minion's
// CSR cannot submit it with other grains.
type envelope struct {
	Protocol  int             `json:"protocol"`
	Request   json.RawMessage `json:"request"`
	Signature []byte          `json:"signature"`
}

func digest(from transport.Applicant, request []byte) []byte {
	sum := sha256.Sum256(append([]byte(from.From()+"\n"), request...))
	return sum[:]
}

func seal(from transport.Applicant, key *ecdsa.PrivateKey, request Request) ([]byte, error) {
	body, err := json.Marshal(request)
	if err != nil {
		return nil, err
	}
	signature, err := ecdsa.SignASN1(rand.Reader, key, digest(from, body))
	if err != nil {
		return nil, err
	}
	sealed, err := json.Marshal(envelope{protocol, body, signature})
	if len(sealed) > MaxRequest {
		return nil, fmt.Errorf("the request to enrol has %d bytes with its grains and attributes, and the limit is %d", len(sealed), MaxRequest)
	}
	return sealed, err
}

// Application is a request whose sender has proved that it holds the key.
type Application struct {
	Request
	Parsed *pki.Request
	From   transport.Applicant
}

func open(from transport.Applicant, data []byte) (*Application, error) {
	var e envelope
	if err := json.Unmarshal(data, &e); err != nil {
		return nil, err
	}
	if e.Protocol != protocol {
		return nil, fmt.Errorf("the minion speaks enrolment protocol %d and the master %d: upgrade the older one", e.Protocol, protocol)
	}
	a := &Application{From: from}
	err := json.Unmarshal(e.Request, &a.Request)
	if err != nil {
		return nil, err
	}
	if a.Parsed, err = pki.ParseRequest(a.CSR); err != nil {
		return nil, err
	}
	if !ecdsa.VerifyASN1(a.Parsed.Key, digest(from, e.Request), e.Signature) {
		return nil, errors.New("the request is not signed by its key")
	}
	return a, nil
}
