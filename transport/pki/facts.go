package pki

import (
	"crypto/x509/pkix"
	"encoding/asn1"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/natron-cm/natron/internal/value"
)

// A certificate travels in every handshake, so its facts are few and short.
const (
	maxFacts     = 64
	maxFactBytes = 16 << 10
)

// Facts are a certificate's trusted facts: text by dotted OID.
type Facts map[string]string

// reservedArcs hold the extensions to which TLS software gives a meaning: X.509's, PKIX's, PKCS's,
// Netscape's, Microsoft's, and those of Certificate Transparency.
func reservedArcs() []string {
	return []string{"2.5.", "1.3.6.1.5.5.7.", "1.2.840.113549.", "2.16.840.1.113730.", "1.3.6.1.4.1.311.", "1.3.6.1.4.1.11129."}
}

func reserved(oid string) bool {
	return slices.ContainsFunc(reservedArcs(), func(arc string) bool { return strings.HasPrefix(oid, arc) })
}

func parseOID(dotted string) (asn1.ObjectIdentifier, error) {
	var oid asn1.ObjectIdentifier
	for part := range strings.SplitSeq(dotted, ".") {
		n, _ := strconv.ParseUint(part, 10, 31)
		oid = append(oid, int(n))
	}
	if _, err := asn1.Marshal(oid); err != nil || oid.String() != dotted {
		return nil, fmt.Errorf("%q is not an OID", dotted)
	}
	return oid, nil
}

func checkFact(oid, text string) error {
	if reserved(oid) {
		return fmt.Errorf("the extension %s cannot be a trusted fact: it has a meaning in X.509", oid)
	}
	if !utf8.ValidString(text) {
		return fmt.Errorf("the trusted fact %s is not UTF-8", oid)
	}
	return nil
}

// Extensions encodes the facts as Puppet does and Vault expects: non-critical UTF8Strings.
// It is the only way into a certificate for anything that a minion asked for.
func (f Facts) Extensions() ([]pkix.Extension, error) {
	var extensions []pkix.Extension
	size := 0
	for _, dotted := range slices.Sorted(maps.Keys(f)) {
		oid, err := parseOID(dotted)
		if err != nil {
			return nil, err
		}
		if err := checkFact(dotted, f[dotted]); err != nil {
			return nil, err
		}
		der, err := asn1.MarshalWithParams(f[dotted], "utf8")
		if err != nil {
			return nil, err
		}
		size += len(dotted) + len(der)
		extensions = append(extensions, pkix.Extension{Id: oid, Value: der})
	}
	if len(f) > maxFacts || size > maxFactBytes {
		return nil, fmt.Errorf("%d trusted facts of %d bytes are over the limit of %d facts and %d bytes", len(f), size, maxFacts, maxFactBytes)
	}
	return extensions, nil
}

// FactsIn picks the trusted facts out of a certificate's or a request's extensions.
func FactsIn(extensions []pkix.Extension) Facts {
	var facts Facts
	for _, extension := range extensions {
		var text string
		oid := extension.Id.String()
		if reserved(oid) || extension.Critical {
			continue
		}
		if rest, err := asn1.Unmarshal(extension.Value, &text); err == nil && len(rest) == 0 {
			if facts == nil {
				facts = Facts{}
			}
			facts[oid] = text
		}
	}
	return facts
}

// Named lists the facts under their short names, in order of name.
func (f Facts) Named(names Names) *value.Map {
	named := value.NewMap(len(f))
	for _, oid := range slices.SortedFunc(maps.Keys(f), func(a, b string) int { return strings.Compare(names.Name(a), names.Name(b)) }) {
		named.Set(names.Name(oid), f[oid])
	}
	return named
}

// Trusted is the `trusted` variable of the host whose certificate has this name and these facts.
func Trusted(certname string, facts Facts, names Names) *value.Map {
	hostname, domain, qualified := strings.Cut(certname, ".")
	trusted := value.MapOf("authenticated", "remote", "certname", certname, "hostname", hostname,
		"domain", nil, "extensions", facts.Named(names))
	if qualified {
		trusted.Set("domain", domain)
	}
	return trusted
}
