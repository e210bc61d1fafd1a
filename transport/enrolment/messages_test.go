package enrolment

import (
	"testing"

	"github.com/natron-cm/natron/transport/pki"
)

func TestARequestIsGoodOnlyFromItsKeyAndItsConnection(t *testing.T) {
	key, _ := pki.NewKey()
	thief, _ := pki.NewKey()
	csr, err := pki.NewRequest("web", key, pki.Attributes{})
	if err != nil {
		t.Fatal(err)
	}
	sealed, _ := seal("own", key, Request{CSR: csr})
	if a, err := open("own", sealed); err != nil || a.Parsed.ID != "web" {
		t.Errorf("got %+v, %v", a, err)
	}
	if _, err := open("other", sealed); err == nil {
		t.Error("a replayed request is taken")
	}
	sealed, _ = seal("other", thief, Request{CSR: csr, Grains: []byte("forged")})
	if _, err := open("other", sealed); err == nil {
		t.Error("another's CSR is taken")
	}
}
