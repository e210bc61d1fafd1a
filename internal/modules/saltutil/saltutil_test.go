package saltutil

import (
	"context"
	"testing"

	"github.com/natron-cm/natron/internal/call/calltest"
)

func TestRefreshesSucceed(t *testing.T) {
	s, refreshed := calltest.New(t, nil, Functions()), false
	s.GrainsChanged = func(context.Context) error { refreshed = true; return nil }
	calltest.Expect(t, s, `
		saltutil.sync_modules refresh=True => []
		saltutil.refresh_pillar wait=True => True
		saltutil.refresh_grains => True`)
	if !refreshed {
		t.Error("the grains were not read again")
	}
}
