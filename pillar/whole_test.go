package pillar

import (
	"fmt"
	"strconv"
	"testing"

	"github.com/natron-cm/natron/internal/tree"
	"github.com/natron-cm/natron/internal/value"
)

// encoded is compile, by way of Recall and Encoded.
func (f *fixture) encoded(id string, extra ...value.Value) string {
	s := f.host(id, extra...)
	data, ok := Recall(f.t.Context(), id, s.Grains, s.Trusted, f.Request)
	if !ok {
		var err error
		if data, err = Encoded(f.t.Context(), s, f.Request); err != nil {
			return err.Error()
		}
	}
	decoded, err := value.Decode(data)
	if err != nil {
		f.t.Fatal(err)
	}
	return value.Repr(decoded)
}

func TestAFinishedPillarFollowsAllThatItWasMadeFrom(t *testing.T) {
	f, other := newFixture(t, "-- top.sls --\nbase: {'*': [a, 'd.*'], 'G@role:db': [db]}\n-- a.sls --\nme: {{ grains.id }}\n-- d/one.sls --\n-- db.sls --\ndb: 1\n"), newFixture(t, "-- a.sls --\ngit: 1\n")
	f.Cache = &Cache{}
	var grains []value.Value
	seen := map[string]bool{}
	for i, change := range []func(){
		func() {},
		func() { f.write("-- d/two.sls --\nglobbed: 1\n") },
		func() { f.write("-- hiera.yaml --\nversion: 5\n-- data/common.yaml --\nh: 1\n") },
		func() { f.write("-- data/common.yaml --\nh: 2\n") },
		func() { grains = []value.Value{"role", "db"} },
		func() { f.Classifier = value.MapOf("c", 1) },
		func() { f.Override = value.MapOf("c", 2) },
		func() { f.External = other.Trees },
		func() { other.write("-- a.sls --\ngit: 2\n") },
		func() { f.Trees = tree.Local([]tree.Root{{Environment: "base", Folders: []string{other.root}}}) },
		func() { other.write("-- a.sls --\n{{ broken }}\n") },
	} {
		change()
		plain := *f
		plain.Cache = nil
		want := plain.compile("web", grains...)
		if first, second := f.encoded("web", grains...), f.encoded("web", grains...); first != want || second != want || seen[want] {
			t.Fatalf("after change %d: got %s and %s, want %s", i, first, second, want)
		}
		seen[want] = true
	}
}

func TestAHostsOwnRendersAreKeptOnlyIfItsWholePillarCannotBe(t *testing.T) {
	for b, want := range map[string]string{"1": "5 wholes, 2 renders", "{{ salt['random.rand_int']() }}": "0 wholes, 6 renders"} {
		f := newFixture(t, "-- top.sls --\nbase: {'*': [a, b]}\n-- a.sls --\nme: {{ grains.id }}\n-- b.sls --\nb: "+b)
		f.Cache = &Cache{}
		for i := range 10 {
			f.encoded("h" + strconv.Itoa(i%5))
		}
		s := f.host("h0")
		if _, recalled := Recall(t.Context(), "h0", s.Grains, s.Trusted, f.Request); recalled != (b == "1") {
			t.Errorf("with %s: recalled is %t", b, recalled)
		}
		if got := fmt.Sprintf("%d wholes, %d renders", len(f.Cache.wholes.byHost), len(f.Cache.young.results)); got != want {
			t.Errorf("with %s: got %s, want %s", b, got, want)
		}
	}
}

func TestAFinishedPillarStillSaysWhichGrainsItRead(t *testing.T) {
	f := newFixture(t, "-- a.sls --\nk: {{ grains.os }}\n")
	f.Cache = &Cache{}
	f.encoded("web")
	for range 2 {
		f.Reads = &Reads{}
		if f.encoded("web"); !f.Reads.Grain("os") || f.Reads.Grain("role") {
			t.Errorf("it read %v", f.Reads.inputs)
		}
	}
}

func TestFinishedPillarsAreBounded(t *testing.T) {
	cache, large := &Cache{}, make([]byte, wholesBytes/20)
	for i := range byte(200) {
		cache.wholes.put(strconv.Itoa(int(i/10)), &whole{request: [32]byte{i}, compressed: large})
		if cache.wholes.bytes > wholesBytes || len(cache.wholes.byHost[strconv.Itoa(int(i/10))]) > maxWholes {
			t.Fatalf("%d bytes are kept", cache.wholes.bytes)
		}
	}
	for host := range 20 {
		cache.Forget(strconv.Itoa(host))
	}
	if cache.wholes.bytes != 0 {
		t.Errorf("%d bytes are left", cache.wholes.bytes)
	}
}
