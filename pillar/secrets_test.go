package pillar

import (
	"fmt"
	"testing"

	"github.com/natron-cm/natron/internal/value"
)

func TestMarksAndDeferredValuesSurviveEveryMerge(t *testing.T) {
	f := newFixture(t, `-- hiera.yaml --
version: 5
hierarchy: [{name: all, paths: [one.yaml, two.yaml]}]
-- data/one.yaml --
lookup_options: {merged: {merge: unique}}
merged: [!secret hunter2, !deferred [test.echo, x]]
url: "db://%{lookup('merged.0')}@host"
-- data/two.yaml --
merged: [plain]
-- top.sls --
base: {'*': [a, b]}
-- a.sls --
joined: [!secret swordfish, !deferred [test.echo, y]]
-- b.sls --
joined: [plain, !deferred [test.echo, z]]
`)
	f.Cache, f.setup.Config.PillarMergeLists = &Cache{}, true
	for range 2 {
		data, err := Compile(t.Context(), f.host("web"), f.Request)
		if err != nil {
			t.Fatal(err)
		}
		deferred := 0
		value.Walk(data, func(_, v value.Value, _ *value.Origin) value.Value {
			if _, ok := v.(*value.Deferred); ok {
				deferred++
			}
			return v
		})
		if got := fmt.Sprint(markedIn(data)); got != "[hunter2 db://hunter2@host swordfish]" || deferred != 3 {
			t.Errorf("marked %s, with %d deferred values", got, deferred)
		}
	}
}
