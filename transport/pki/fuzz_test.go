package pki_test

import (
	"maps"
	"os"
	"path/filepath"
	"testing"

	"github.com/natron-cm/natron/transport/pki"
)

// FuzzEnrolment takes the input as a join token, a fingerprint, a signing request, csr_attributes.yaml and the OID mapping.
func FuzzEnrolment(f *testing.F) {
	key, err := pki.NewKey()
	if err != nil {
		f.Fatal(err)
	}
	request, _ := pki.NewRequest("web1", key, pki.Attributes{Facts: pki.Facts{"1.2.3": "é"}})
	for _, seed := range []string{
		string(request), pki.JoinToken{Address: "[::1]:4505", Secret: "a"}.String(), pki.Fingerprint{1}.String(),
		"extension_requests:\n  pp_role: é\n  1.3.6.1.4.1.34380.1.2.1: 0644\ncustom_attributes:\n  1.2.840.113549.1.9.7: a\n", "oid_mapping:\n  1.2.3: {shortname: a}\n",
	} {
		f.Add(seed)
	}
	attributesDir, mappingDir := f.TempDir(), f.TempDir()
	f.Fuzz(func(t *testing.T, text string) {
		if token, err := pki.ParseJoinToken(text); err == nil {
			if back, err := pki.ParseJoinToken(token.String()); back != token {
				t.Errorf("%v reads back as %v, %v", token, back, err)
			}
		}
		if fingerprint, err := pki.ParseFingerprint(text); err == nil {
			if back, err := pki.ParseFingerprint(fingerprint.String()); back != fingerprint {
				t.Errorf("%v reads back as %v, %v", fingerprint, back, err)
			}
		}
		_, _ = pki.ParseRequest([]byte(text))
		for _, path := range []string{filepath.Join(attributesDir, "csr_attributes.yaml"), filepath.Join(mappingDir, "custom_trusted_oid_mapping.yaml")} {
			if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		_, _ = pki.LoadNames(mappingDir)
		attributes, err := pki.LoadAttributes(attributesDir)
		if err != nil || len(attributes.Facts)+len(attributes.Custom) == 0 {
			return
		}
		if der, err := pki.NewRequest("web1", key, attributes); err == nil {
			if got, err := pki.ParseRequest(der); err != nil || !maps.Equal(got.Facts, attributes.Facts) {
				t.Errorf("the master reads %v as %+v, %v", attributes.Facts, got, err)
			}
		}
	})
}
