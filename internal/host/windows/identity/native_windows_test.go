package identity

import (
	"testing"

	"golang.org/x/sys/windows"

	"github.com/natron-cm/natron/test/windows/wintest"
)

func TestAliasesAgreeWithWindows(t *testing.T) {
	compared := 0
	for _, b := range builtIns {
		raw, err := windows.SecurityDescriptorFromString("O:" + b.alias)
		if b.alias == "" || err != nil && wintest.UnderWine() { // Wine lacks the newer ones.
			continue
		} else if err != nil {
			t.Fatalf("%s: %v", b.alias, err)
		}
		if owner, _, err := raw.Owner(); err != nil || SID(owner.String()) != b.sid {
			t.Errorf("%s is %s, and to Windows %s, %v", b.alias, b.sid, owner, err)
		}
		compared++
	}
	if compared < 20 {
		t.Errorf("only %d aliases were compared", compared)
	}
}

func TestEachSpellingOfAUserIsFound(t *testing.T) {
	self, err := Self()
	if err != nil {
		t.Fatal(err)
	}
	domain, name, err := self.Account()
	if err != nil {
		t.Fatal(err)
	}
	for spelling, want := range map[string]SID{
		string(self): self, name: self, domain + `\` + name: self, "no such user": "",
		"system": System, "LocalSystem": System, "Local System": System, `NT AUTHORITY\LocalSystem`: System,
		"LocalService": LocalService, `nt authority\network service`: NetworkService,
	} {
		if got, err := Find(Native{}, spelling); got != want || err != nil {
			t.Errorf("%s is %q, %v; want %q", spelling, got, err, want)
		}
	}
}
