package master

import (
	"maps"
	"slices"
	"testing"

	"github.com/natron-cm/natron/internal/call"
)

func TestMinionsKnowTheNameOfEachRunner(t *testing.T) {
	if want := slices.Sorted(maps.Keys(Runners())); !slices.Equal(call.RunnerNames(), want) {
		t.Errorf("call.RunnerNames gives %v, want %v", call.RunnerNames(), want)
	}
}
