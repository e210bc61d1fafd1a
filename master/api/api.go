// Package api is the HTTPS JSON interface. It makes the same requests of the master as
// the command line does, as the operator whose certificate the client shows.
package api

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	_ "embed" // For the OpenAPI file.
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/call/args"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/master/access"
	"github.com/natron-cm/natron/transport"
	"github.com/natron-cm/natron/transport/broker"
	"github.com/natron-cm/natron/transport/wire"
)

//go:embed openapi.yaml
var description []byte

const maxBody = 16 << 20

// Request is one of the requests that an operator can make of the master.
type Request[In, Out any] func(context.Context, transport.Address, In) (Out, error)

// Master is what the API passes requests on to.
type Master struct {
	Authorize  func(*x509.Certificate) (transport.Principal, error)
	Submit     Request[wire.Submission, wire.Accepted]
	Attach     Request[wire.Attachment, wire.Accepted]
	Watch      Request[wire.Watch, wire.Events]
	CallRunner Request[wire.Call, wire.Answer]
}

// TLS returns the server's settings. A client's certificate is judged for each request, so a removed operator is out at once.
func TLS(certificate func() *tls.Certificate) *tls.Config {
	return &tls.Config{
		MinVersion: tls.VersionTLS13, ClientAuth: tls.RequireAnyClientCert,
		GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return certificate(), nil },
	}
}

// exchange is one request from a known operator.
type exchange struct {
	Master
	w    http.ResponseWriter
	r    *http.Request
	from transport.Address
}

// Handler serves the API.
func (m Master) Handler() http.Handler {
	mux := http.NewServeMux()
	for pattern, handle := range map[string]func(exchange) error{
		"POST /v1/jobs":            exchange.submit,
		"GET /v1/jobs":             func(x exchange) error { return x.runner("jobs.list_jobs", queryOf(x.r)) },
		"GET /v1/jobs/{id}":        func(x exchange) error { return x.runner("jobs.list_job", value.MapOf("jid", x.r.PathValue("id"))) },
		"GET /v1/jobs/{id}/events": exchange.attach,
		"GET /v1/minions":          func(x exchange) error { return x.runner("manage.status", queryOf(x.r)) },
		"POST /v1/runners/{name}":  exchange.callRunner,
		"GET /v1/openapi.yaml":     exchange.describe,
	} {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) { m.serve(w, r, handle) })
	}
	// A browser that holds an operator's certificate must not be steered here by another site.
	return http.NewCrossOriginProtection().Handler(mux)
}

func (m Master) serve(w http.ResponseWriter, r *http.Request, handle func(exchange) error) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Cache-Control", "no-store")
	x, status := exchange{Master: m, w: w, r: r}, http.StatusUnauthorized
	err := x.authorize()
	if err == nil {
		err, status = handle(x), http.StatusBadRequest
	}
	if errors.Is(err, access.ErrDenied) {
		status = http.StatusForbidden
	} else if errors.Is(err, broker.ErrUndecided) || errors.Is(err, transport.ErrDisconnected) {
		status = http.StatusServiceUnavailable
	}
	if err != nil {
		w.WriteHeader(status)
		_ = x.send(value.MapOf("error", err.Error())) // There is no one left to tell.
	}
}

func (x *exchange) authorize() error {
	operator, err := x.Authorize(x.r.TLS.PeerCertificates[0])
	if errors.Is(err, broker.ErrUndecided) {
		return err
	} else if err != nil || operator.Role != transport.RoleOperator {
		return errors.New("the certificate is not an operator's")
	}
	x.from = transport.NewAddress(operator)
	return nil
}

func (x exchange) send(v value.Value) error {
	line, err := value.AppendJSON(nil, v, value.JSONOptions{})
	if err == nil {
		_, err = x.w.Write(append(line, '\n'))
	}
	return err
}

// read binds the JSON object in the request's body.
func read[T any](x exchange) (target T, err error) {
	text, err := io.ReadAll(http.MaxBytesReader(x.w, x.r.Body, maxBody))
	if err != nil {
		return target, err
	}
	parsed, err := value.ParseJSON(string(text))
	fields, ok := parsed.(*value.Map)
	if len(text) > 0 && !ok {
		return target, errors.Join(errors.New("the body must be a JSON object"), err)
	}
	err = args.Bind(&target, nil, fields)
	return target, err
}

func queryOf(r *http.Request) *value.Map {
	named := &value.Map{}
	for name, texts := range r.URL.Query() {
		if named.Set(name, value.ListOf(texts)); len(texts) == 1 {
			named.Set(name, texts[0])
		}
	}
	return named
}

// Arguments are a function's.
type Arguments struct {
	Args   []value.Value `arg:"args"`
	Kwargs *value.Map    `arg:"kwargs"`
}

func (x exchange) callRunner() error {
	body, err := read[Arguments](x)
	if err != nil {
		return err
	}
	return x.runner(x.r.PathValue("name"), body.Kwargs, body.Args...)
}

func (x exchange) runner(name string, kwargs *value.Map, positional ...value.Value) error {
	packed, err := wire.PackCall(call.Request{Function: name, Args: positional, Kwargs: kwargs})
	if err != nil {
		return err
	}
	answer, err := x.CallRunner(x.r.Context(), x.from, packed)
	if err != nil {
		return err
	}
	result, err := answer.Result()
	if err != nil {
		return fmt.Errorf("the answer cannot be read: %w", err)
	}
	if result.Retcode != 0 {
		x.w.WriteHeader(http.StatusUnprocessableEntity)
	}
	return x.send(value.MapOf("return", result.Value, "retcode", result.Retcode))
}

func (x exchange) describe() error {
	x.w.Header().Set("Content-Type", "application/yaml")
	_, err := x.w.Write(description)
	return err
}
