package registry

import (
	"fmt"
	"testing"

	"github.com/natron-cm/natron/internal/value"
)

func TestHostsShareOnlyGrainsThatAreTheSame(t *testing.T) {
	var p pool
	var flags value.Value
	for i := range 100_000 {
		given := value.MapOf("id", fmt.Sprint("host", i), "flags", value.NewList("fpu", "sse"), "one", []value.Value{1, 1.0, true, "1"}[i%4])
		want := value.Repr(given)
		shared := p.share(given)
		if i == 0 {
			flags = shared.At("flags")
		}
		if got := value.Repr(shared); got != want || shared.At("flags") != flags {
			t.Fatalf("host %d has %s, not %s, or a list of its own", i, got, want)
		}
	}
	if kept := len(p.young) + len(p.old); kept > 60_000 {
		t.Errorf("%d values are kept", kept)
	}
}
