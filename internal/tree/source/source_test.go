package source

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/call/calltest"
	"github.com/natron-cm/natron/internal/value"
)

func digest(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

func serve(t *testing.T) (url string, requests *atomic.Int32) {
	requests = new(atomic.Int32)
	pages := map[string]string{"/app": "payload", "/SUMS": digest("other") + "  my-app\n" + digest("payload") + " *app\n"}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		page, ok := pages[r.URL.Path]
		if !ok {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("ETag", `"1"`)
		http.ServeContent(w, r, "", time.Time{}, strings.NewReader(page))
	}))
	t.Cleanup(server.Close)
	return server.URL, requests
}

func fetched(t *testing.T, s *call.Scope, spec Spec) string {
	content, err := Fetch(t.Context(), s, spec)
	var data []byte
	if err == nil {
		data, err = content.Read(t.Context())
	}
	if err != nil {
		return "error: " + err.Error()
	}
	return string(data)
}

func TestDownloadsAreChecked(t *testing.T) {
	url, _ := serve(t)
	s := calltest.New(t, map[string]string{"local": "{{ 1 + 1 }}"})
	withToken := strings.Replace(url, "//", "//me:hunter2@", 1) + "/gone?token=hunter2"
	for _, c := range []struct {
		spec Spec
		want string
	}{
		{Spec{Source: url + "/app"}, "unable to verify"},
		{Spec{Source: url + "/app", Hash: digest("other")}, "does not match"},
		{Spec{Source: url + "/app", Hash: "sha1=" + digest("payload")}, "is not a digest"},
		{Spec{Source: url + "/app", Hash: url + "/SUMS"}, "payload"},
		{Spec{Source: url + "/app", Hash: url + "/SUMS", HashName: "my-app"}, "does not match"},
		{Spec{Source: url + "/app", UseETag: true}, "payload"},
		{Spec{Source: url + "/app", UseETag: true, Discard: true}, "payload"},
		{Spec{Source: withToken, SkipVerify: true}, "404"},
		{Spec{Source: value.NewList(url+"/gone", "salt://gone", value.MapOf(url+"/app", digest("payload")))}, "payload"},
		{Spec{Source: "salt://local", Template: "jinja"}, "2"},
		{Spec{Source: "salt://../local"}, "outside"},
	} {
		if got := fetched(t, s, c.spec); !strings.Contains(got, c.want) || strings.Contains(got, "hunter2") {
			t.Errorf("%+v: got %q, want %q", c.spec, got, c.want)
		}
	}
}

func TestACachedCopyWithTheHashCostsNoRequest(t *testing.T) {
	url, requests := serve(t)
	s := calltest.New(t, nil)
	for range 2 {
		if got := fetched(t, s, Spec{Source: url + "/app", Hash: digest("payload")}); got != "payload" || requests.Load() != 1 {
			t.Errorf("got %q after %d requests", got, requests.Load())
		}
	}
}
