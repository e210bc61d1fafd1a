package alternatives

import (
	"os"
	"testing"

	"github.com/natron-cm/natron/internal/call/calltest"
)

func TestUnknownAlternativeIsFalse(t *testing.T) {
	if got, err := (ShowCurrent{"no-such-program"}).Call(t.Context(), calltest.New(t, nil)); got != false || err != nil {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestSelectedPathIsInstalled(t *testing.T) {
	target, err := os.Readlink("/etc/alternatives/awk")
	if err != nil {
		t.Skip("this host has no alternative for awk")
	}
	for path, want := range map[string]bool{target: true, "/no/such/awk": false} {
		if got, err := (CheckInstalled{ShowCurrent{"awk"}, path}).Call(t.Context(), calltest.New(t, nil)); got != want || err != nil {
			t.Errorf("%s: got %v, %v", path, got, err)
		}
	}
}
