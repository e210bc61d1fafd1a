// Package http holds the function that makes a web request.
package http

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/clock"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/internal/yaml/saltyaml"
)

const (
	maxBody        = 100 << 20
	connectTimeout = 20 * time.Second
)

// Functions lists http.query. A POST is not safe to repeat, so it counts as a change.
func Functions() []call.Function { return []call.Function{call.Changer[Query]("http.query")} }

// Query makes a request, and returns the answer under body. A failure is returned under error, with exit code 1.
type Query struct {
	URL        string      `arg:"url,required"`                                              // An http or https address.
	Method     string      `arg:"method" default:"GET"`                                      // Such as POST.
	Params     *value.Map  `arg:"params"`                                                    // Added to the address as its query.
	Data       value.Value `arg:"data"`                                                      // The body to send: text, or a mapping to send as a form.
	DataFile   string      `arg:"data_file"`                                                 // A file on the host to send as the body.
	Headers    *value.Map  `arg:"header_dict"`                                               // Headers to send, by name.
	HeaderList []string    `arg:"header_list"`                                               // Headers to send, each as "Name: value".
	Username   string      `arg:"username"`                                                  // For basic authentication.
	Password   string      `arg:"password,secret"`                                           // For basic authentication.
	Decode     bool        `arg:"decode"`                                                    // Parse the answer, and return it under dict.
	DecodeType string      `arg:"decode_type" default:"auto" choices:"auto,json,yaml,plain"` // The answer's format; auto goes by its Content-Type.
	Status     bool        `arg:"status"`                                                    // Return the status code too.
	WithHeader bool        `arg:"headers"`                                                   // Return the answer's headers too.
	Text       bool        `arg:"text"`                                                      // Return the answer under text too.
	RaiseError bool        `arg:"raise_error" default:"true"`                                // Take a status of 400 or more as a failure.
	VerifySSL  bool        `arg:"verify_ssl" default:"true"`                                 // Check the server's certificate.
	CABundle   string      `arg:"ca_bundle"`                                                 // A file of the authorities to trust, in place of the system's.
	Cert       []string    `arg:"cert"`                                                      // A client certificate: one file, or a certificate file and a key file.
	Agent      string      `arg:"agent" default:"Natron"`                                    // The User-Agent header.
	Timeout    float64     `arg:"timeout" default:"3600"`                                    // Seconds for the whole request.
	_          struct{}    `inert:"backend,node,hide_fields,port,decode_body"`
	_          struct{}    `unsupported:"auth,header_file,cookies,cookie_jar,cookie_format,persist_session,session_cookie_jar,data_render,data_renderer,header_render,header_renderer,template_dict,test,test_url,opts,text_out,headers_out,decode_out,stream,handle,formdata,formdata_fieldname,formdata_filename"`
}

func (f Query) Run(ctx context.Context, s *call.Scope, _ host.Writer) (value.Value, error) {
	request, err := f.request(ctx)
	if err != nil {
		return nil, err
	}
	trust, err := f.trust()
	if err != nil {
		return nil, err
	}
	client := http.Client{Timeout: clock.Seconds(f.Timeout), Transport: &http.Transport{
		Proxy: http.ProxyFromEnvironment, DialContext: (&net.Dialer{Timeout: connectTimeout}).DialContext,
		TLSHandshakeTimeout: connectTimeout, TLSClientConfig: trust, DisableKeepAlives: true,
	}}
	answer := value.NewMap(4)
	if err := f.exchange(&client, request, answer); err != nil {
		answer.Set("error", err.Error())
		s.SetRetcode(1)
	}
	return answer, nil
}

func (f Query) request(ctx context.Context) (*http.Request, error) {
	body := ""
	form, isForm := f.Data.(*value.Map)
	switch {
	case f.DataFile != "":
		data, err := os.ReadFile(f.DataFile)
		if err != nil {
			return nil, err
		}
		body = string(data)
	case isForm:
		body = encodeForm(form)
	case f.Data != nil:
		body = plainText(f.Data)
	}
	request, err := http.NewRequestWithContext(ctx, strings.ToUpper(f.Method), f.URL, strings.NewReader(body))
	if err != nil {
		return nil, cmp.Or(errors.Unwrap(err), err) // Without the address, which can hold a token.
	}
	request.URL.RawQuery = strings.Trim(request.URL.RawQuery+"&"+encodeForm(f.Params), "&")
	request.Header.Set("User-Agent", f.Agent)
	if request.Method == http.MethodPost || isForm {
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	}
	if f.Username != "" {
		request.SetBasicAuth(f.Username, f.Password)
	}
	for name, v := range f.Headers.All() {
		request.Header.Set(value.Str(name), value.Str(v))
	}
	for _, line := range f.HeaderList {
		name, text, _ := strings.Cut(line, ":")
		request.Header.Set(name, strings.TrimSpace(text))
	}
	request.Host = cmp.Or(request.Header.Get("Host"), request.Host)
	return request, nil
}

func plainText(v value.Value) string {
	if raw, ok := v.(value.Bytes); ok {
		return string(raw)
	}
	return value.Str(v)
}

func encodeForm(fields *value.Map) string {
	var pairs []string
	for name, v := range fields.All() {
		pairs = append(pairs, url.QueryEscape(value.Str(name))+"="+url.QueryEscape(plainText(v)))
	}
	return strings.Join(pairs, "&")
}

func (f Query) trust() (*tls.Config, error) {
	trust := &tls.Config{InsecureSkipVerify: !f.VerifySSL} //nolint:gosec // Only with verify_ssl=False.
	if f.CABundle != "" {
		bundle, err := os.ReadFile(f.CABundle)
		if err != nil {
			return nil, err
		}
		if trust.RootCAs = x509.NewCertPool(); !trust.RootCAs.AppendCertsFromPEM(bundle) {
			return nil, fmt.Errorf("%s holds no certificate", f.CABundle)
		}
	}
	if len(f.Cert) == 0 {
		return trust, nil
	}
	pair, err := tls.LoadX509KeyPair(f.Cert[0], f.Cert[len(f.Cert)-1])
	trust.Certificates = []tls.Certificate{pair}
	return trust, err
}

// exchange puts into answer as much as arrives.
func (f Query) exchange(client *http.Client, request *http.Request, answer *value.Map) error {
	response, err := client.Do(request)
	if err != nil {
		return errors.Unwrap(err)
	}
	defer response.Body.Close()
	data, err := io.ReadAll(io.LimitReader(response.Body, maxBody+1))
	if err != nil {
		return err
	} else if len(data) > maxBody {
		return fmt.Errorf("the answer is longer than %d MiB", maxBody>>20)
	}
	var body value.Value = string(data)
	if !utf8.Valid(data) {
		body = value.Bytes(data)
	}
	answer.Set("body", body)
	failed := f.RaiseError && response.StatusCode >= http.StatusBadRequest
	if f.Status || failed {
		answer.Set("status", response.StatusCode)
	}
	if f.WithHeader {
		headers := value.NewMap(len(response.Header))
		for _, name := range slices.Sorted(maps.Keys(response.Header)) {
			headers.Set(name, strings.Join(response.Header[name], ","))
		}
		answer.Set("headers", headers)
	}
	if failed {
		return fmt.Errorf("HTTP %d: %s", response.StatusCode, http.StatusText(response.StatusCode))
	}
	parse := f.parser(response.Header.Get("Content-Type"))
	if f.Text || f.Decode && parse == nil {
		answer.Set("text", body)
	}
	if !f.Decode || parse == nil {
		return nil
	}
	parsed, err := parse(string(data))
	if err == nil {
		answer.Set("dict", parsed)
	}
	return err
}

func (f Query) parser(contentType string) func(string) (value.Value, error) {
	format := f.DecodeType
	if format == "auto" {
		format = cmp.Or(contentType, "json")
	}
	switch {
	case strings.Contains(format, "json"):
		return value.ParseJSON
	case strings.Contains(format, "yaml"):
		return saltyaml.LoadForeign
	}
	return nil
}
