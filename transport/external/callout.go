package external

import (
	"crypto/x509"
	"encoding/pem"
	"errors"
	"time"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nats.go"

	"github.com/natron-cm/natron/transport/broker"
	"github.com/natron-cm/natron/transport/enrolment"
)

// Only a server can publish here.
const calloutSubject = "$SYS.REQ.USER.AUTH"

// request is a server's question about a client.
type request struct {
	*jwt.AuthorizationRequestClaims
	message *nats.Msg
}

func readRequest(m *nats.Msg) (request, error) {
	claims, err := jwt.DecodeAuthorizationRequestClaims(string(m.Data))
	return request{claims, m}, err
}

func (r request) client() client { return client{r.Server.ID, r.ClientInformation.ID} }

// now is by the server's clock, which is the one that ends a stay.
func (r request) now() time.Time { return time.Unix(r.IssuedAt, 0) }

// certificate returns the one whose key the client has proved that it holds, or nil if it showed none.
// That is the first of a verified chain; the others are public.
func (r request) certificate() (*x509.Certificate, error) {
	switch {
	case r.ClientInformation.Kind != "Client" || r.ClientInformation.Type != "nats" || r.TLS == nil || r.TLS.Version != "1.3":
		return nil, errors.New("it is not a NATS client with TLS 1.3")
	case len(r.TLS.Certs) > 0:
		return nil, errors.New("the server has not verified its certificate")
	case len(r.TLS.VerifiedChains) == 0 || len(r.TLS.VerifiedChains[0]) == 0:
		return nil, nil
	}
	block, _ := pem.Decode([]byte(r.TLS.VerifiedChains[0][0]))
	if block == nil {
		return nil, errors.New("its certificate is not PEM")
	}
	return x509.ParseCertificate(block.Bytes)
}

// answer admits the client, or gives the server's log the reason not to. It is good for this one connection.
func (r request) answer(issuer key, a broker.Admission, refused error) (err error) {
	response := jwt.NewAuthorizationResponseClaims(r.UserNkey)
	response.Audience = r.Server.ID
	if refused != nil {
		response.Error = refused.Error()
	} else if response.Jwt, err = userOf(r.UserNkey, a).Encode(issuer); err != nil {
		return err
	}
	signed, err := response.Encode(issuer)
	if err != nil {
		return err
	}
	return r.message.Respond([]byte(signed))
}

// userOf carries the limits too, so that they do not rest on the servers' configuration.
func userOf(nkey string, a broker.Admission) *jwt.UserClaims {
	user := jwt.NewUserClaims(nkey)
	user.Audience, user.Expires = string(accountOf(a.Account)), a.Until.Unix()
	user.Pub.Allow, user.Sub.Allow = jwt.StringList{a.Permissions.Publish}, jwt.StringList{a.Permissions.Subscribe}
	if a.Account == broker.Enrolment {
		user.Name, user.Subs, user.NatsLimits.Payload = "applicant", broker.ApplicantSubscriptions, enrolment.MaxRequest
	} else {
		user.Name, user.Subs, user.NatsLimits.Payload = a.Principal.String(), broker.MaxSubscriptions, minPayload
	}
	return user
}
