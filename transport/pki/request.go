package pki

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/transport"
)

const (
	oidExtensionRequest  = "1.2.840.113549.1.9.14"
	oidChallengePassword = "1.2.840.113549.1.9.7"
)

// Attributes are what csr_attributes.yaml adds to a request.
type Attributes struct {
	Facts  Facts             // extension_requests: asked for in the certificate.
	Custom map[string]string // custom_attributes, by OID: for the policy executable alone.
}

// LoadAttributes reads the csr_attributes.yaml in a configuration folder, if there is one.
func LoadAttributes(dir string) (Attributes, error) {
	names, err := LoadNames(dir)
	if err != nil {
		return Attributes{}, err
	}
	sections, err := readSections(filepath.Join(dir, "csr_attributes.yaml"), "extension_requests", "custom_attributes")
	if err != nil {
		return Attributes{}, err
	}
	names[oidChallengePassword] = "challengePassword"
	names["1.2.840.113549.1.9.2"] = "unstructuredName"
	var problems diag.List
	a := Attributes{
		Facts:  textByOID(sections["extension_requests"], names, checkFact, &problems),
		Custom: textByOID(sections["custom_attributes"], names, checkCustom, &problems),
	}
	return a, problems.Err()
}

func checkCustom(oid, _ string) error {
	if oid == oidExtensionRequest {
		return errors.New("this attribute is made from extension_requests")
	}
	return nil
}

func textByOID(section *value.Map, names Names, check func(oid, text string) error, problems *diag.List) map[string]string {
	texts := map[string]string{}
	for _, entry := range section.Entries() {
		oid, err := names.OID(value.Str(entry.Key))
		text, scalar := asTyped(entry)
		_, repeated := texts[oid]
		switch {
		case err != nil:
		case !scalar:
			err = fmt.Errorf("%s must be text, not %s", names.Name(oid), value.TypeName(entry.Value))
		case repeated:
			err = fmt.Errorf("%s is given twice", names.Name(oid))
		default:
			texts[oid], err = text, check(oid, text)
		}
		if err != nil {
			problems.Add(entry.Origin.Pos(), err)
		}
	}
	return texts
}

// asTyped keeps a version such as 1.10 or an account such as 012345 as it was written.
func asTyped(entry value.Entry) (string, bool) {
	if text, ok := entry.Value.(string); ok {
		return text, true
	}
	return entry.Origin.Typed, entry.Origin.Typed != ""
}

// The structures of RFC 2986. crypto/x509 cannot write an attribute that is plain text.
type (
	requestAttribute struct {
		Type   asn1.ObjectIdentifier
		Values []asn1.RawValue `asn1:"set"`
	}
	requestInfo struct {
		Version    int
		Subject    pkix.RDNSequence
		PublicKey  asn1.RawValue
		Attributes []requestAttribute `asn1:"tag:0,set"`
	}
	signedRequest struct {
		Info      asn1.RawValue
		Algorithm pkix.AlgorithmIdentifier
		Signature asn1.BitString
	}
)

func (a Attributes) encode() ([]requestAttribute, error) {
	values := map[string]asn1.RawValue{}
	for oid, text := range a.Custom {
		values[oid] = asn1.RawValue{Tag: asn1.TagUTF8String, Bytes: []byte(text)}
	}
	if len(a.Facts) > 0 {
		extensions, err := a.Facts.Extensions()
		if err != nil {
			return nil, err
		}
		der, err := asn1.Marshal(extensions)
		if err != nil {
			return nil, err
		}
		values[oidExtensionRequest] = asn1.RawValue{FullBytes: der}
	}
	var attributes []requestAttribute
	for _, dotted := range slices.Sorted(maps.Keys(values)) {
		oid, err := parseOID(dotted)
		if err != nil {
			return nil, err
		}
		attributes = append(attributes, requestAttribute{oid, []asn1.RawValue{values[dotted]}})
	}
	return attributes, nil
}

// NewRequest makes a DER certificate signing request.
func NewRequest(id string, key *ecdsa.PrivateKey, a Attributes) ([]byte, error) {
	attributes, err := a.encode()
	if err != nil {
		return nil, err
	}
	publicKey, err := x509.MarshalPKIXPublicKey(key.Public())
	if err != nil {
		return nil, err
	}
	info, err := asn1.Marshal(requestInfo{
		Subject: pkix.Name{CommonName: id}.ToRDNSequence(), PublicKey: asn1.RawValue{FullBytes: publicKey}, Attributes: attributes,
	})
	if err != nil {
		return nil, err
	}
	digest := sha256.Sum256(info)
	signature, err := ecdsa.SignASN1(rand.Reader, key, digest[:])
	if err != nil {
		return nil, err
	}
	ecdsaWithSHA256 := asn1.ObjectIdentifier{1, 2, 840, 10045, 4, 3, 2}
	return asn1.Marshal(signedRequest{
		Info:      asn1.RawValue{FullBytes: info},
		Algorithm: pkix.AlgorithmIdentifier{Algorithm: ecdsaWithSHA256},
		Signature: asn1.BitString{Bytes: signature, BitLength: 8 * len(signature)},
	})
}

// Request is a signing request that asks for nothing but a valid name and trusted facts.
type Request struct {
	ID        string
	Key       *ecdsa.PublicKey
	PublicKey []byte // Key, as a DER SubjectPublicKeyInfo.
	Facts     Facts
	DER       []byte
}

// ParseRequest checks a request from a stranger.
func ParseRequest(der []byte) (*Request, error) {
	csr, err := x509.ParseCertificateRequest(der)
	if err != nil {
		return nil, err
	}
	key, ok := csr.PublicKey.(*ecdsa.PublicKey)
	if !ok || key.Curve != elliptic.P256() {
		return nil, errors.New("the key is not an ECDSA P-256 key")
	}
	if err := csr.CheckSignature(); err != nil {
		return nil, err
	}
	if len(csr.Subject.Names) != 1 {
		return nil, errors.New("the subject must be a common name alone")
	}
	r := &Request{ID: csr.Subject.CommonName, Key: key, Facts: FactsIn(csr.Extensions), DER: der}
	if err := transport.ValidID(r.ID); err != nil {
		return nil, err
	}
	for _, extension := range csr.Extensions {
		if _, ok := r.Facts[extension.Id.String()]; !ok {
			return nil, fmt.Errorf("the extension %s is not a trusted fact", extension.Id)
		}
	}
	if _, err := r.Facts.Extensions(); err != nil {
		return nil, err
	}
	r.PublicKey, err = x509.MarshalPKIXPublicKey(key)
	return r, err
}
