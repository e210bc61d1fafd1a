package transport_test

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/natron-cm/natron/transport"
)

func TestAnyNameIsOneTokenAndComesBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := transport.Minion(string(rapid.SliceOfN(rapid.Byte(), 1, 40).Draw(t, "id")))
		subject := p.From("result")
		if strings.Count(subject, ".") != 3 || strings.ContainsAny(subject, "*> \t\r\n") {
			t.Fatalf("the subject is %q", subject)
		}
		if got, kind, ok := transport.ParseFrom(subject); !ok || got != p || kind != "result" {
			t.Fatalf("%q gave %v, %q, %v", subject, got, kind, ok)
		}
	})
}

func TestNoNameHasASecondSpelling(t *testing.T) {
	for _, token := range []string{"", "_61", "_2E", "_2", "_", "a_", "_zz", "A", "*", "__2e"} {
		if id, ok := transport.DecodeID(token); ok {
			t.Errorf("%q decodes to %q", token, id)
		}
	}
}

func TestNamesThatCouldPassForPathsOptionsOrListsAreRefused(t *testing.T) {
	for _, id := range []string{"", "..", "../x", "a/b", `a\b`, "-rf", "a,b", "a\nb", "a\x1b[2J", "a\u202eb", "a\xff", " a", strings.Repeat("a", 254)} {
		if transport.ValidID(id) == nil {
			t.Errorf("%q is taken as valid", id)
		}
	}
	for _, id := range []string{"web-1.example.com", "WIN_7", "сервер", "10.0.0.1", "::1", "user@host"} {
		if err := transport.ValidID(id); err != nil {
			t.Error(err)
		}
	}
}
