package pki

import (
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

const oidRole = "1.3.6.1.4.1.34380.1.1.13"

func TestFactsSurviveARequest(t *testing.T) {
	key, _ := NewKey()
	rapid.Check(t, func(t *rapid.T) {
		oids := rapid.StringMatching(`1\.3\.6\.1\.4\.1\.34380(\.[1-9][0-9]{0,5}){1,4}`)
		facts := Facts(rapid.MapOfN(oids, rapid.StringN(0, 200, 200), 0, 20).Draw(t, "facts"))
		der, err := NewRequest("web", key, Attributes{Facts: facts, Custom: map[string]string{oidChallengePassword: "é"}})
		if err != nil {
			t.Fatal(err)
		}
		if r, err := ParseRequest(der); err != nil || r.ID != "web" || !maps.Equal(r.Facts, facts) {
			t.Fatalf("got %+v, %v", r, err)
		}
		der[rapid.IntRange(8, len(der)-100).Draw(t, "damaged")] ^= 1
		if _, err := ParseRequest(der); err == nil {
			t.Fatal("a changed request is taken")
		}
	})
}

func TestARequestGetsNothingButANameAndFacts(t *testing.T) {
	key, _ := NewKey()
	name := pkix.Name{CommonName: "web"}
	role, _ := parseOID(oidRole)
	text := func(s string) []byte { der, _ := asn1.MarshalWithParams(s, "utf8"); return der }
	with := func(e ...pkix.Extension) x509.CertificateRequest {
		return x509.CertificateRequest{Subject: name, ExtraExtensions: e}
	}
	for what, template := range map[string]x509.CertificateRequest{
		"CA rights":        with(pkix.Extension{Id: []int{2, 5, 29, 19}, Value: []byte{0x30, 3, 1, 1, 0xff}}),
		"usage as text":    with(pkix.Extension{Id: []int{2, 5, 29, 37}, Value: text("server")}),
		"a critical fact":  with(pkix.Extension{Id: role, Critical: true, Value: text("db")}),
		"a binary fact":    with(pkix.Extension{Id: role, Value: []byte{4, 1, 0}}),
		"a fact twice":     with(pkix.Extension{Id: role, Value: text("web")}, pkix.Extension{Id: role, Value: text("db")}),
		"a huge fact":      with(pkix.Extension{Id: role, Value: text(strings.Repeat("x", maxFactBytes))}),
		"another DNS name": {Subject: name, DNSNames: []string{MasterName}},
		"an operator":      {Subject: pkix.Name{CommonName: "local", OrganizationalUnit: []string{"operator"}}},
		"a path":           {Subject: pkix.Name{CommonName: "../x"}},
		"no name":          {Subject: pkix.Name{Organization: []string{"web"}}},
	} {
		der, err := x509.CreateCertificateRequest(rand.Reader, &template, key)
		if err != nil {
			t.Fatal(what, err)
		}
		if _, err := ParseRequest(der); err == nil {
			t.Errorf("a request for %s is taken", what)
		}
	}
}

func loadAttributes(t *testing.T, file, text string) (Attributes, error) {
	t.Helper()
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, file), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return LoadAttributes(dir)
}

func TestAttributesAreReadHoweverTheFileWasSaved(t *testing.T) {
	const clean = "---\nextension_requests:\n  pp_role: é\ncustom_attributes:\n"
	for _, text := range []string{clean, "\ufeff" + clean, strings.ReplaceAll(clean, "\n", "\r\n"), strings.TrimSpace(clean), strings.ReplaceAll(clean, "\n", "\n\n")} {
		if a, err := loadAttributes(t, "csr_attributes.yaml", text); err != nil || !maps.Equal(a.Facts, Facts{oidRole: "é"}) {
			t.Errorf("%q gave %v, %v", text, a, err)
		}
	}
}

func TestMistakesInAttributesNameTheirLine(t *testing.T) {
	for _, c := range []struct{ file, text, line, want string }{
		{"csr_attributes.yaml", "extension_requests:\n  pp_rol: db", ":2", "pp_role"},
		{"csr_attributes.yaml", "extension_request:\n  pp_role: db", ":1", "expected extension_requests"},
		{"csr_attributes.yaml", "extension_requests:\n  pp_role: [a]", ":2", "must be text"},
		{"csr_attributes.yaml", "extension_requests:\n  pp_role:", ":2", "must be text"},
		{"csr_attributes.yaml", "extension_requests:\n  2.5.29.17: db", ":2", "meaning in X.509"},
		{"csr_attributes.yaml", "extension_requests:\n  pp_role: a\n  " + oidRole + ": b", ":3", "twice"},
		{"csr_attributes.yaml", "extension_requests: db", ":1", "must be a mapping"},
		{"csr_attributes.yaml", "custom_attributes:\n  " + oidExtensionRequest + ": x", ":2", "made from extension_requests"},
		{mappingFile, "oid_mapping:\n  1.3.6.1.4.1.9.1: {shortname: pp_role}", ":2", "already stands for"},
		{mappingFile, "oid_mapping:\n  " + oidRole + ": {shortname: job}", ":2", "already named"},
		{mappingFile, "oid_mapping:\n  1.3.6.1.4.1.9.1: rack", ":2", "no shortname"},
		{mappingFile, "oid_mapping:\n  rack: {shortname: rack}", ":2", "not an OID"},
	} {
		_, err := loadAttributes(t, c.file, c.text)
		if err == nil || !strings.Contains(err.Error(), c.file+c.line) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q gave %v, want %s%s and %q", c.text, err, c.file, c.line, c.want)
		}
	}
}
