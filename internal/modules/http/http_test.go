package http

import (
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/natron-cm/natron/internal/call/calltest"
)

func TestQueriesOfALocalServer(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		user, password, _ := r.BasicAuth()
		switch r.URL.Path {
		case "/json":
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprint(w, `{"a":1}`)
		case "/echo":
			fmt.Fprint(w, strings.Join([]string{r.Method, r.URL.RawQuery, r.Header.Get("X-Key"), user, password, string(body)}, "|"))
		default:
			w.WriteHeader(http.StatusNotFound)
		}
	}))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	bundle := filepath.Join(t.TempDir(), "ca.pem")
	if err := os.WriteFile(bundle, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600); err != nil {
		t.Fatal(err)
	}
	calltest.Expect(t, calltest.New(t, nil, Functions()), strings.NewReplacer("URL", server.URL, "TRUST", "ca_bundle="+bundle).Replace(`
		http.query URL/json => {'error': 'tls: failed to verify certificate: x509: certificate signed by unknown authority'}
		http.query URL/json verify_ssl=False => {'body': '{"a":1}'}
		http.query URL/json TRUST decode=True status=True => {'body': '{"a":1}', 'status': 200, 'dict': {'a': 1}}
		http.query URL/echo?x POST TRUST params={"q":"a&b"} data={"k":1} header_dict={"X-Key":"v"} username=u password=p => {'body': 'POST|x&q=a%26b|v|u|p|k=1'}
		http.query URL/absent TRUST => {'body': '', 'status': 404, 'error': 'HTTP 404: Not Found'}
		http.query URL/absent TRUST raise_error=False => {'body': ''}
		http.query URL/json cookies=True => ERROR does not implement`))
}
